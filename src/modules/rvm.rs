//! `_rvm`: what rvm's own Python modules need from the runtime.

use crate::prelude::*;
use crate::runtime::library;
use crate::types::Code;

fn required(name: &str) -> PyResult<&'static rvm_stdlib::Module> {
    rvm_stdlib::find(name).ok_or_else(|| raise!(ImportError, "no module named '{name}' is embedded"))
}

pub struct Rvm;

/// Access to the embedded standard library.
#[module(name = "_rvm", exec = |module| module.add("LIBRARY_ROOT", rvm_stdlib::ROOT))]
impl Rvm {
    /// The dotted names of all the embedded modules.
    #[function]
    fn library_names() -> PyResult<Owned<List>> {
        List::collect(rvm_stdlib::MODULES.iter().map(|module| module.name))
    }

    /// An embedded module's (path under the root, whether it is a package), or None.
    #[function]
    fn library_entry(name: &Str) -> Option<(&'static str, bool)> {
        name.as_ascii().and_then(rvm_stdlib::find).map(|module| (module.path, module.is_package))
    }

    /// An embedded module's code.
    #[function]
    fn library_code(name: &str) -> PyResult<Owned<Code>> {
        library::code_of(required(name)?)
    }

    /// An embedded module's source.
    #[function]
    fn library_source(name: &str) -> PyResult<Owned<Bytes>> {
        Bytes::new(&required(name)?.source())
    }
}
