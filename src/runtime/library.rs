//! The embedded standard library, and the few modules of it that are frozen: importable before `sys.path` works.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::prelude::*;
use crate::types::{Code, marshal};

/// Loads an embedded module's marshalled code.
pub fn load(marshalled: &[u8]) -> PyResult<Owned<Code>> {
    let code = marshal::loads_trusted(marshalled)?.downcast_into();
    // The system maps a module's neighbours along with it, and none is read again. A host may have been unpacked into
    // memory that no file backs, so only the command lets go.
    if super::settings().owns_process {
        // SAFETY: the command's constants are mapped from its file.
        unsafe { crate::os::memory::unload(rvm_stdlib::CODE) };
    }
    code.map_err(|_| raise!(SystemError, "an embedded module is not code"))
}

/// `struct _frozen`: a module that a host has compiled into itself.
#[repr(C)]
struct HostModule {
    name: *const c_char,
    code: *const u8,
    size: i32,
    is_package: i32,
}

/// Null, or a table of constants that ends with a null name.
#[unsafe(export_name = "PyImport_FrozenModules")]
static HOST_MODULES: AtomicPtr<HostModule> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Clone, Copy)]
pub struct Frozen {
    pub name: &'static str,
    /// Its name in the library.
    pub original: &'static str,
    /// For a host's module, its marshalled code and whether it is a package.
    of_host: Option<(&'static [u8], bool)>,
}

impl Frozen {
    pub const OWN: &[Self] = &[
        Self { name: "_frozen_importlib", original: "importlib._bootstrap", of_host: None },
        Self { name: "_frozen_importlib_external", original: "importlib._bootstrap_external", of_host: None },
        Self { name: "_rvm_library", original: "_rvm_library", of_host: None },
        Self { name: "zipimport", original: "zipimport", of_host: None },
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        // SAFETY: the table is as its comment says.
        let rows = unsafe { crate::object::named_rows(HOST_MODULES.load(Ordering::Relaxed)) };
        // SAFETY: a row has a C string, and code of that size.
        let of_host = rows.filter(|row| !row.code.is_null()).map(|row| unsafe {
            let name = CStr::from_ptr(row.name).to_str().unwrap_or_default();
            let code = std::slice::from_raw_parts(row.code, row.size.unsigned_abs() as usize);
            Self { name, original: name, of_host: Some((code, row.is_package != 0 || row.size < 0)) }
        });
        Self::OWN.iter().copied().chain(of_host)
    }

    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|frozen| frozen.name == name)
    }

    fn module(&self) -> &'static rvm_stdlib::Module {
        rvm_stdlib::find(self.original).expect("frozen modules are in the library")
    }

    pub fn is_package(&self) -> bool {
        self.of_host.map_or_else(|| self.module().is_package, |(_, is_package)| is_package)
    }

    pub fn marshalled(&self) -> Cow<'static, [u8]> {
        let own = || self.module().code().expect("frozen modules are among the common ones");
        self.of_host.map_or_else(own, |(code, _)| code.into())
    }

    /// Runs the code in the module of that name, which is made if need be.
    pub fn run(&self) -> PyResult<Owned<Module>> {
        let module = super::importing::add_module(&*Str::new(self.name)?)?;
        if self.is_package() {
            module.add("__path__", List::new())?;
        }
        module.add("__origname__", self.original)?;
        super::run_code(&*self.code()?, &*module.namespace()?, None).map(|_| module)
    }

    pub fn code(&self) -> PyResult<Owned<Code>> {
        if let Some((code, _)) = self.of_host {
            let not_code = |_| raise!(TypeError, "frozen object '{}' is not a code object", self.name);
            return marshal::loads(code)?.downcast_into().map_err(not_code);
        }
        let code = load(&self.marshalled())?;
        code.rename_file(&*Str::format(format_args!("<frozen {}>", self.original))?)?;
        Ok(code)
    }
}
