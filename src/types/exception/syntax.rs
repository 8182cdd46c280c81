//! `SyntaxError`, which says where in the source it is.

use crate::prelude::*;

#[layout]
pub struct SyntaxError {
    base: BaseException,
    pub message: Field,
    pub filename: Field,
    pub line: Field,
    pub offset: Field,
    pub end_line: Field,
    pub end_offset: Field,
    pub text: Field,
    print_file_and_line: Field,
    /// The source and the place where its last statement starts, from which tracebacks suggest keywords.
    pub metadata: Field,
}

/// The source is not valid Python.
#[class(
    name = "SyntaxError", base_object = exc::Exception, flags(BASE_TYPE),
    fields = fields!(
        SyntaxError: c"msg" writable message, c"filename" writable filename, c"lineno" writable line,
        c"offset" writable offset, c"text" writable text, c"end_lineno" writable end_line,
        c"end_offset" writable end_offset, c"print_file_and_line" writable print_file_and_line,
        c"_metadata" writable metadata
    ),
    ends_quietly = true
)]
impl SyntaxError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_plain(args)?;
        args.positional().first().inspect(|message| self.message.set(message.to_object()));
        let [_, place] = args.positional() else { return Ok(()) };
        let place = place.to_tuple()?;
        match place.len() {
            count @ ..=3 => return Err(raise!(TypeError, "function takes at least 4 arguments ({count} given)")),
            count @ 8.. => return Err(raise!(TypeError, "function takes at most 7 arguments ({count} given)")),
            5 => return Err(raise!(TypeError, "end_offset must be provided when end_lineno is provided")),
            _ => {}
        }
        let fields =
            [&self.filename, &self.line, &self.offset, &self.text, &self.end_line, &self.end_offset, &self.metadata];
        fields.into_iter().enumerate().for_each(|(index, field)| field.set(place.items().get(index).cloned()));
        Ok(())
    }

    #[slot(str)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        let message = self.message.get_or_none().str()?;
        let file = self.filename.get().and_then(|path| path.downcast_into::<Str>().ok()).map(|path| {
            let start = path.chars().rposition(|code| code == std::path::MAIN_SEPARATOR.into()).map_or(0, |at| at + 1);
            path.substring(start..path.len())
        });
        let line = self.line.get().and_then(|line| Some(line.exact::<Int>()?.to_i64().unwrap_or(-1)));
        match (file.transpose()?, line) {
            (Some(file), Some(line)) => Str::format(format_args!("{message} ({file}, line {line})")),
            (Some(file), None) => Str::format(format_args!("{message} ({file})")),
            (None, Some(line)) => Str::format(format_args!("{message} (line {line})")),
            (None, None) => Ok(message),
        }
    }
}
