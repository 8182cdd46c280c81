//! The embedded standard library, and the few modules of it that are frozen: importable before `sys.path` works.

use crate::prelude::*;
use crate::types::{Code, marshal};

pub fn code_of(module: &rvm_stdlib::Module) -> PyResult<Owned<Code>> {
    let code = marshal::loads_trusted(module.code())?.downcast_into();
    // The system maps a module's neighbours along with it, and none is read again. A host may have been unpacked into
    // memory that no file backs, so only the command lets go.
    if super::settings().owns_process {
        // SAFETY: the command's constants are mapped from its file.
        unsafe { crate::os::memory::unload(rvm_stdlib::CODE) };
    }
    code.map_err(|_| raise!(SystemError, "the embedded module {} is not code", module.name))
}

pub struct Frozen {
    pub name: &'static str,
    /// Its name in the library.
    pub original: &'static str,
}

impl Frozen {
    pub const ALL: &[Self] = &[
        Self { name: "_frozen_importlib", original: "importlib._bootstrap" },
        Self { name: "_frozen_importlib_external", original: "importlib._bootstrap_external" },
        Self { name: "_rvm_library", original: "_rvm_library" },
        Self { name: "zipimport", original: "zipimport" },
    ];

    pub fn find(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|frozen| frozen.name == name)
    }

    pub fn module(&self) -> &'static rvm_stdlib::Module {
        rvm_stdlib::find(self.original).expect("frozen modules are in the library")
    }

    pub fn code(&self) -> PyResult<Owned<Code>> {
        let code = code_of(self.module())?;
        rename_file(&code, &*Str::format(format_args!("<frozen {}>", self.original))?)?;
        Ok(code)
    }
}

/// Visits a code object and all that are nested in it.
pub fn for_each_code(code: &Code, visit: &mut dyn FnMut(&Code)) -> PyResult<()> {
    crate::object::check_stack("")?;
    visit(code);
    code.constants.iter().filter_map(Object::exact::<Code>).try_for_each(|nested| for_each_code(nested, visit))
}

/// Gives a new `co_filename` to a code object, and to the nested ones that share its old one.
pub fn rename_file(code: &Code, new: &Str) -> PyResult<()> {
    let old = code.filename.get();
    for_each_code(code, &mut |code| {
        if *code.filename.get() == *old {
            code.filename.set(new.retain());
        }
    })
}
