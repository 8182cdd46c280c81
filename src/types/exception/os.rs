//! `OSError`, which picks its subclass by the error's number.

use std::cell::Cell;

use crate::os::Errno;
use crate::prelude::*;

#[layout]
pub struct OSError {
    base: BaseException,
    pub errno: Field,
    pub description: Field,
    pub filename: Field,
    pub second_filename: Field,
    /// `winerror`, which only Windows has.
    native_code: [Field; cfg!(windows) as usize],
    /// How much a `BlockingIOError` says was written, or -1.
    pub written: Cell<isize>,
}

/// Raises the error for a number from the system, about up to two files.
#[cold]
pub fn os_error(number: i32, files: &[&Object]) -> Raised {
    os_error_as(exc::OSError, number, files)
}

/// The same with another class, which is called as `OSError` would be.
#[cold]
pub fn os_error_as(class: &Type, number: i32, files: &[&Object]) -> Raised {
    let raise = || {
        let description = match number {
            0 => Str::new("Error"),
            _ => crate::types::codecs::fs_decode(&Errno(number).describe()),
        };
        let (code, description) = (Errno(number).number().into_py()?, description.into_py()?);
        #[cfg(windows)]
        if let Some(native) = Errno(number).native_code() {
            let file = |index| files.get(index).copied().unwrap_or(none());
            return Ok(class.raise(&[&code, &description, file(0), &*native.into_py()?, file(1)]));
        }
        Ok(match *files {
            [] => class.raise(&[&code, &description]),
            [file] => class.raise(&[&code, &description, file]),
            [first, second, ..] => class.raise(&[&code, &description, first, none(), second]),
        })
    };
    raise().unwrap_or_else(|raised: Raised| raised)
}

fn class_for(number: i32) -> &'static Type {
    match Errno(number) {
        error if [Errno::AGAIN, Errno::WOULD_BLOCK].contains(&error) => exc::BlockingIOError,
        Errno::ALREADY | Errno::IN_PROGRESS => exc::BlockingIOError,
        Errno::BROKEN_PIPE | Errno::SHUT_DOWN => exc::BrokenPipeError,
        Errno::NO_CHILD => exc::ChildProcessError,
        Errno::NO_PROCESS => exc::ProcessLookupError,
        Errno::ABORTED => exc::ConnectionAbortedError,
        Errno::REFUSED => exc::ConnectionRefusedError,
        Errno::RESET => exc::ConnectionResetError,
        Errno::EXISTS => exc::FileExistsError,
        Errno::NOT_FOUND => exc::FileNotFoundError,
        Errno::IS_DIRECTORY => exc::IsADirectoryError,
        Errno::NOT_DIRECTORY => exc::NotADirectoryError,
        Errno::INTERRUPTED => exc::InterruptedError,
        Errno::ACCESS | Errno::NOT_PERMITTED => exc::PermissionError,
        Errno::TIMED_OUT => exc::TimeoutError,
        _ => exc::OSError,
    }
}

/// `errno`, from two or more arguments. On Windows it follows from the system's own code, if that is given.
fn number_among(arguments: &[&Object]) -> PyResult<Owned> {
    #[cfg(windows)]
    if let Some(code) = arguments.get(3).filter(|code| code.is_a::<Int>()) {
        return Errno::native(code.extract::<i32>()?.cast_unsigned()).number().into_py();
    }
    Ok(arguments[0].retain())
}

/// The arguments are read by `__new__`, unless a subclass overrides only `__init__` and so has other ones.
fn is_filled_by_init(class: &Type) -> bool {
    let (own, built_in) = (class.construction(), exc::OSError.construction());
    own.0 == built_in.0 && own.1 != built_in.1
}

/// The base of the errors that the operating system reports.
#[class(
    name = "OSError", base_object = exc::Exception, flags(BASE_TYPE), include(#[cfg(windows)] NATIVE_CODE),
    fields = fields!(
        OSError: c"errno" writable errno, c"strerror" writable description, c"filename" writable filename,
        c"filename2" writable second_filename
    ),
    ends_quietly = true
)]
impl OSError {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let class = match args.positional() {
            given @ [_, _, ..] if given.len() <= 5 && class.is(exc::OSError) => number_among(given)?
                .downcast()
                .and_then(Int::to_i64)
                .and_then(|it| it.try_into().ok())
                .map_or(class, |it| class_for(it)),
            _ => class,
        };
        let error = super::allocate::<Self>(class, &[])?;
        error.written.set(-1);
        if is_filled_by_init(class) { Ok(error) } else { error.fill(args).map(|()| error) }
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        if is_filled_by_init(self.class()) { self.fill(args) } else { Ok(()) }
    }

    fn fill(&self, args: Args<'_>) -> PyResult<()> {
        self.init_plain(args)?;
        let given @ [_, description, rest @ ..] = args.positional() else { return Ok(()) };
        if given.len() > 5 {
            return Ok(());
        }
        let number = number_among(given)?;
        if let ([native_code], Some(code)) = (&self.native_code[..], rest.get(1)) {
            native_code.set(code.to_object());
            self.keep_arguments(&[&[&*number], &given[1..]].concat())?;
        }
        self.errno.set(number.clone());
        self.description.set(description.to_object());
        let Some(file) = rest.first().and_then(|file| file.unless_none()) else { return Ok(()) };
        if self.class().is(exc::BlockingIOError) && file.is_real_number() {
            return self.set_characters_written(Some(file));
        }
        self.filename.set(file.retain());
        self.second_filename.set(rest.get(2).and_then(|file| file.unless_none()).map(Object::retain));
        self.keep_arguments(&[&number, description])
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        if !(self.filename.is_set() || self.errno.is_set() && self.description.is_set()) {
            return self.plain_text();
        }
        let mut text = StrBuilder::new();
        let native = self.native_code.first().and_then(Field::get).map(|code| ("WinError", code));
        let (label, number) = native.unwrap_or_else(|| ("Errno", self.errno.get_or_none()));
        write!(text, "[{label} {}] {}", number.str()?, self.description.get_or_none().str()?)?;
        let files = [(": ", &self.filename), (" -> ", &self.second_filename)];
        for (separator, file) in files.into_iter().map_while(|(separator, file)| Some((separator, file.get()?))) {
            write!(text, "{separator}{}", file.repr()?)?;
        }
        text.finish()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let kept = self.arguments();
        let arguments = match (kept.as_slice(), self.filename.get(), self.second_filename.get()) {
            (&[number, text], Some(first), Some(second)) => Tuple::new(&[number, text, &first, none(), &second])?,
            (&[number, text], Some(file), None) => Tuple::new(&[number, text, &file])?,
            _ => kept.clone(),
        };
        self.reduce_to(&arguments, self.dict.get())
    }

    #[getter]
    fn characters_written(&self) -> PyResult<isize> {
        Some(self.written.get())
            .filter(|&count| count != -1)
            .ok_or_else(|| raise!(AttributeError, "characters_written"))
    }

    #[setter]
    fn set_characters_written(&self, value: Option<&Object>) -> PyResult<()> {
        let count =
            value.map_or_else(|| self.characters_written().map(|_| -1), |it| it.to_isize_or(exc::ValueError))?;
        self.written.set(count);
        Ok(())
    }
}

#[cfg(windows)]
#[methods(NATIVE_CODE)]
impl OSError {
    /// Windows' own code for the error, or None.
    #[getter]
    fn winerror(&self) -> Owned {
        self.native_code[0].get_or_none()
    }

    #[setter]
    fn set_winerror(&self, value: Option<&Object>) -> PyResult<()> {
        self.native_code[0].set(value.map(Object::retain));
        Ok(())
    }
}
