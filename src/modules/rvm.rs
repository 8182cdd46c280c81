//! `_rvm`: what rvm's own Python modules need from the runtime.

use crate::prelude::*;
use crate::runtime::library;
use crate::types::Code;

fn required(name: &str) -> PyResult<&'static rvm_stdlib::Module> {
    rvm_stdlib::find(name).ok_or_else(|| raise!(ImportError, "no module named '{name}' is embedded"))
}

pub struct Rvm;

/// The embedded standard library, and what the prompt needs.
#[module(name = "_rvm", exec = |module| module.add("LIBRARY_ROOT", rvm_stdlib::ROOT))]
impl Rvm {
    /// An embedded module's (path under the root, whether it is a package), or None.
    #[function]
    fn library_entry(name: &Str) -> Option<(&'static str, bool)> {
        name.as_ascii().and_then(rvm_stdlib::find).map(|module| (module.path, module.is_package))
    }

    /// An embedded module's code, or None if this build has only its source.
    #[function]
    fn library_code(name: &str) -> PyResult<Option<Owned<Code>>> {
        required(name)?.code().map(|code| library::load(&code)).transpose()
    }

    /// Hands an exception to sys.excepthook, as the command does when one ends a program.
    #[function]
    fn report_uncaught(exception: &BaseException) -> PyResult<()> {
        crate::runtime::reporting::report_uncaught(exception, true).map_err(|exit| exit.restore())
    }
}
