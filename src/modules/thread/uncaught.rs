//! Reporting the exception that has ended a thread.

use super::Thread;
use crate::prelude::*;
use crate::runtime::{rendering, reporting, stops, streams};

struct_sequence! {
    /// What `threading.excepthook` is given.
    ExceptHookArgs "_thread._ExceptHookArgs" [exc_type exc_value exc_traceback thread] []
}

#[methods(FUNCTIONS)]
impl Thread {
    /// Writes the exception that has ended a thread to standard error, unless it is SystemExit or a stop.
    #[function]
    fn _excepthook(args: &Object) -> PyResult<()> {
        let Some(&[class, value, traceback, ended]) = args.exact::<ExceptHookArgs>().map(|args| args.as_slice()) else {
            return Err(raise!(TypeError, "_thread.excepthook argument type must be ExceptHookArgs"));
        };
        if stops::is_stopping() || class.downcast::<Type>().is_some_and(|class| class.is_subtype(exc::SystemExit)) {
            return Ok(());
        }
        let (current, ended) = (streams::find(name!("stderr"))?, ended.unless_none());
        // A thread remembers the stream that there was when it was made.
        let remembered = ended.filter(|_| current.is_none()).map(|it| it.get_attr(name!("_stderr"))).transpose()?;
        let Some(stream) = current.as_deref().or(remembered.as_deref()).and_then(Object::unless_none) else {
            return Ok(());
        };
        let name = ended.map(|ended| ended.find_attr(name!("name"))).transpose()?.flatten();
        let name = name.map_or_else(|| Self::get_ident().into_py(), Ok)?.str()?;
        stream.call_method(name!("write"), &[&*name!("Exception in thread ").concat(&name)?.concat(name!(":\n"))?])?;
        stream.call_method(name!("flush"), &[])?;
        let exception = value.downcast::<BaseException>();
        if let Some(exception) = exception.filter(|exception| exception.traceback.get_or_none().is_none()) {
            exception.set___traceback__(Some(traceback)).unwrap_or_else(Raised::clear);
        }
        match exception.filter(|_| current.is_none()) {
            Some(exception) => streams::write(stream, &rendering::render(exception))?,
            None => reporting::display_exception(value),
        }
        stream.call_method(name!("flush"), &[]).map(drop)
    }
}
