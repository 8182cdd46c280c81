//! The built-in functions that talk to the user.

use super::Builtins;
use crate::prelude::*;
use crate::runtime::{audit, required_sys_attribute, streams};

fn text_or<'a>(value: Option<&'a Object>, default: &'a Str, name: &str) -> PyResult<&'a Str> {
    let wrong = |value: &Object| raise!(TypeError, "{name} must be None or a string, not {}", value.type_name());
    value.map_or(Ok(default), |value| value.downcast().ok_or_else(|| wrong(value)))
}

fn required_stream(name: &Str) -> PyResult<Owned> {
    streams::find(name)?.ok_or_else(|| raise!(RuntimeError, "lost sys.{name}"))
}

#[methods(CONSOLE)]
impl Builtins {
    /// Writes the values as text to `file`, or to sys.stdout, with `sep` between them and `end` after.
    #[function]
    fn print(
        #[rest] args: &[&Object],
        #[keyword]
        #[default(None)]
        sep: Option<&Object>,
        #[default(None)] end: Option<&Object>,
        #[default(None)] file: Option<&Object>,
        #[default(false)] flush: bool,
    ) -> PyResult<()> {
        let file = file.map_or_else(|| required_sys_attribute(name!("stdout")), |file| Ok(file.retain()))?;
        if file.is_none() {
            return Ok(());
        }
        let (separator, end) = (text_or(sep, name!(" "), "sep")?, text_or(end, name!("\n"), "end")?);
        let write = |value: &Object| file.call_method(name!("write"), &[&*value.str()?]).map(drop);
        for (index, value) in args.iter().enumerate() {
            if index > 0 {
                write(separator)?;
            }
            write(value)?;
        }
        write(end)?;
        if flush { file.call_method(name!("flush"), &[]).map(drop) } else { Ok(()) }
    }

    /// Writes the prompt, and returns the next line of sys.stdin without its newline. At the end, raises EOFError.
    #[function]
    fn input(prompt: Option<&Object>) -> PyResult<Owned> {
        let (input, output) = (required_stream(name!("stdin"))?, required_stream(name!("stdout"))?);
        required_stream(name!("stderr"))?.call_method(name!("flush"), &[]).map(drop).unwrap_or_else(Raised::clear);
        audit("builtins.input", || (prompt,))?;
        let (prompt, editor) = (prompt.map(Object::str).transpose()?, line_editor(&input, &output)?);
        if let (Some(prompt), None) = (&prompt, &editor) {
            output.call_method(name!("write"), &[prompt])?;
        }
        output.call_method(name!("flush"), &[]).map(drop).unwrap_or_else(Raised::clear);
        let line = match editor {
            Some(editor) => editor.call(&[prompt.as_deref().unwrap_or(name!(""))])?,
            None => crate::runtime::streams::read_entry(&input)?.to_object(),
        };
        audit("builtins.input/result", || (&line,)).map(|()| line.clone())
    }

    /// Enters the debugger, by way of sys.breakpointhook.
    #[function]
    fn breakpoint(args: Args<'_>) -> PyResult<Owned> {
        let hook = required_sys_attribute(name!("breakpointhook"))?;
        audit("builtins.breakpoint", || (&hook,))?;
        hook.call_with(args)
    }
}

/// The function that edits a line, if `readline` has been imported and the streams are those of the terminal.
fn line_editor(input: &Object, output: &Object) -> PyResult<Option<Owned>> {
    let is_terminal = |stream: &Object, fd: i32| {
        let own = stream.call_method(name!("fileno"), &[]).and_then(|number| number.extract::<i32>());
        own.map_err(Raised::clear) == Ok(fd) && crate::os::terminal::isatty(fd) != 0
    };
    let readline = crate::runtime::importing::loaded(name!("readline"));
    let readline = readline.filter(|_| is_terminal(input, 0) && is_terminal(output, 1));
    readline.map_or(Ok(None), |readline| readline.find_attr(name!("_edit")))
}
