//! Making modules from the definitions that extensions give, and keeping their state.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicIsize, Ordering};

use super::{Loader, is_owner, short_name};
use crate::object::slots::VisitFunction;
use crate::object::{MethodDef, Visitor, instance, named_rows, rows, state};
use crate::prelude::*;
use crate::types::NativeFunction;

/// `PyModuleDef_Slot`.
#[repr(C)]
pub struct ModuleSlot {
    kind: i32,
    value: *mut c_void,
}

impl ModuleSlot {
    const CREATE: i32 = 1;
    const EXEC: i32 = 2;
    const INTERPRETERS: i32 = 3;
    const GIL: i32 = 4;
    /// `Py_MOD_PER_INTERPRETER_GIL_SUPPORTED`.
    const ISOLATED: usize = 2;
}

/// `PyModuleDef`: a static of the extension.
#[layout(custom_traverse)]
pub struct ModuleDef {
    base: Object,
    unused_init: *const c_void,
    index: Cell<isize>,
    unused_copy: *const c_void,
    name: *const c_char,
    doc: *const c_char,
    /// Negative if the module keeps its state in statics.
    pub(super) state_size: isize,
    methods: *const MethodDef,
    slots: *const ModuleSlot,
    traverse_state: Option<unsafe extern "C" fn(&Module, VisitFunction, *mut c_void) -> i32>,
    clear_state: Option<unsafe extern "C" fn(&Module) -> i32>,
    free_state: Option<unsafe extern "C" fn(&Module)>,
}

pin_layout!(ModuleDef: 104, index @ 24, name @ 40, state_size @ 56, methods @ 64, slots @ 72);

impl Traverse for ModuleDef {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}

/// The definition of an extension module.
#[class(name = "moduledef", export = "PyModuleDef_Type")]
impl ModuleDef {}

/// What ties a module to its definition.
#[layout]
pub struct Extension {
    base: Object,
    #[untraced]
    pub definition: Owned<ModuleDef>,
    #[untraced]
    pub state: Cell<Option<NonNull<u8>>>,
    is_executed: Cell<bool>,
}

/// What ties a module to its definition.
#[class(name = "extension")]
impl Extension {}

impl Extension {
    #[inline]
    pub fn of(module: &Module) -> Option<Owned<Self>> {
        module.extension.get()?.exact().map(Self::retain)
    }

    /// The definition, unless the module has yet to get the state that its functions expect.
    fn with_state(module: &Module) -> Option<Owned<ModuleDef>> {
        Self::of(module)
            .filter(|it| it.definition.state_size <= 0 || it.state.get().is_some())
            .map(|it| it.definition.clone())
    }

    pub fn traverse_state(module: &Module, visit: &mut Visitor) {
        unsafe extern "C" fn relay(object: &Object, visit: *mut c_void) -> i32 {
            // SAFETY: it is the visitor from below.
            unsafe { (*visit.cast::<Visitor>()).object(object) };
            0
        }
        if let Some(traverse) = Self::with_state(module).and_then(|definition| definition.traverse_state) {
            // SAFETY: the function is the module's own.
            unsafe { traverse(module, relay, ptr::from_mut(visit).cast()) };
        }
    }

    pub fn clear_state(module: &Module) {
        if let Some(clear) = Self::with_state(module).and_then(|definition| definition.clear_state) {
            // SAFETY: the function is the module's own.
            unsafe { clear(module) };
        }
    }

    /// For a module that is being freed.
    pub fn free_state(module: &Module) {
        if let Some(free) = Self::with_state(module).and_then(|definition| definition.free_state) {
            // SAFETY: the function is the module's own. The count keeps it from freeing the module again.
            unsafe {
                module.set_reference_count(1);
                free(module);
            }
        }
    }
}

impl Drop for Extension {
    fn drop(&mut self) {
        // SAFETY: the block is this object's own.
        self.state.take().into_iter().for_each(|block| unsafe { crate::heap::free(block) });
    }
}

/// # Safety
/// `text` is null or a C string that is never freed.
unsafe fn static_text(text: *const c_char) -> Option<Cow<'static, str>> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// Sets an attribute of `module` for each function.
///
/// # Safety
/// `methods` is null or a table that ends with a null name and is never freed.
pub unsafe fn add_functions(module: &Object, name: &Object, methods: *const MethodDef) -> PyResult<()> {
    // SAFETY: as the caller promises.
    for method in unsafe { named_rows(methods) } {
        if method.flags & (MethodDef::CLASS | MethodDef::STATIC) != 0 {
            return Err(raise!(ValueError, "module functions cannot set METH_CLASS or METH_STATIC"));
        }
        // SAFETY: the table is this module's, and is never freed.
        let function = unsafe { NativeFunction::new(method, Some(module), Some(name), None) }?;
        module.set_attr(&*Str::interned(method.name())?, &function)?;
    }
    Ok(())
}

/// Holds a step in making a module to the rule that it succeeds or sets an exception, and never both or neither.
pub(super) fn checked_step<T>(step: std::fmt::Arguments<'_>, result: PyResult<T>) -> PyResult<T> {
    match (result, thread().exception.take()) {
        (Ok(value), None) => Ok(value),
        (Err(Raised), Some(exception)) => Err(exception.restore()),
        (Ok(_), Some(cause)) => Err(raise!(SystemError, "{step} raised unreported exception").caused_by(cause)),
        (Err(Raised), None) => Err(raise!(SystemError, "{step} failed without setting an exception")),
    }
}

impl ModuleDef {
    /// Makes the static an object, the first time.
    pub fn initialize(&self) -> PyResult<()> {
        static LAST_INDEX: AtomicIsize = AtomicIsize::new(0);
        // SAFETY: the header has that many bytes. Where ours has half of its type's address, a free-threaded build's
        // has the count of an immortal.
        if unsafe { self.at_offset::<u32>(12).read() } == u32::MAX {
            return Err(raise!(ImportError, "cannot load the extension: {}", super::diagnosis::FREE_THREADED));
        }
        if self.index.get() == 0 {
            self.index.set(LAST_INDEX.fetch_add(1, Ordering::Relaxed) + 1);
            // SAFETY: the static has this layout.
            unsafe { self.base.set_class(Self::type_object()) };
            self.immortalize();
        }
        Ok(())
    }

    fn slots(&self) -> impl Iterator<Item = &ModuleSlot> {
        // SAFETY: the table ends with a slot of kind zero.
        unsafe { rows(self.slots) }.take_while(|slot| slot.kind != 0)
    }

    fn slots_of(&self, kind: i32) -> impl Iterator<Item = *mut c_void> {
        self.slots().filter(move |slot| slot.kind == kind).map(|slot| slot.value)
    }

    pub fn has_slots(&self) -> bool {
        !self.slots.is_null()
    }

    /// Whether instances that run in parallel can each have the module.
    pub(super) fn is_isolated(&self) -> bool {
        self.slots_of(ModuleSlot::INTERPRETERS).any(|value| value.addr() == ModuleSlot::ISOLATED)
    }

    fn bind(&self, module: &Module) -> PyResult<Owned<Extension>> {
        let (state, is_executed) = (Cell::new(None), Cell::new(false));
        let extension =
            Extension { base: Object::blank(), definition: self.retain(), state, is_executed }.allocate()?;
        module.extension.set(extension.to_object());
        Ok(extension)
    }

    fn fill(&self, module: &Object, name: &Str) -> PyResult<()> {
        module.downcast().map(|module| self.bind(module)).transpose()?;
        // SAFETY: both are the extension's statics.
        unsafe {
            add_functions(module, name, self.methods)?;
            static_text(self.doc).map_or(Ok(()), |doc| module.set_attr(name!("__doc__"), &*Str::new(&doc)?))
        }
    }

    /// The module of an extension that initializes in one phase.
    pub fn create_whole(&self) -> PyResult<Owned<Module>> {
        self.initialize()?;
        let loader = state::<Loader>();
        if loader.probing_thread.get() == thread().ident.get() && is_owner(instance()) {
            return Err(raise!(ImportError, "the module is wanted for another instance"));
        }
        // SAFETY: the name is the extension's static.
        let short = unsafe { static_text(self.name) }.unwrap_or_default();
        if self.has_slots() {
            return Err(raise!(SystemError, "module {short}: PyModule_Create is incompatible with m_slots"));
        }
        let full = loader.loading.get().filter(|full| short_name(&full.to_string()) == short);
        let name = full.map_or_else(|| Str::new(&short), Ok)?;
        let module = Module::new(&name)?;
        self.fill(&module, &name)?;
        self.execute(&module).map(|()| module)
    }

    fn check_slots(&self, name: &Str) -> PyResult<()> {
        if self.state_size < 0 {
            return Err(raise!(
                SystemError,
                "module {name}: m_size may not be negative for multi-phase initialization"
            ));
        }
        if let Some(slot) = self.slots().find(|slot| !(ModuleSlot::CREATE..=ModuleSlot::GIL).contains(&slot.kind)) {
            return Err(raise!(SystemError, "module {name} uses unknown slot ID {}", slot.kind));
        }
        let singles = [
            (ModuleSlot::CREATE, "multiple create slots"),
            (ModuleSlot::INTERPRETERS, "more than one 'multiple interpreters' slots"),
            (ModuleSlot::GIL, "more than one 'gil' slot"),
        ];
        let repeated = singles.into_iter().find(|&(kind, _)| self.slots_of(kind).count() > 1);
        repeated.map_or(Ok(()), |(_, surplus)| Err(raise!(SystemError, "module {name} has {surplus}")))
    }

    /// The first of two phases.
    pub fn create(&self, spec: &Object) -> PyResult<Owned> {
        type Create = extern "C" fn(&Object, &ModuleDef) -> PyResult<Owned>;
        self.initialize()?;
        let name = spec.get_attr(name!("name"))?.str()?;
        self.check_slots(&name)?;
        let module = match self.slots_of(ModuleSlot::CREATE).find(|function| !function.is_null()) {
            Some(function) => {
                // SAFETY: a slot of this kind holds such a function.
                let create = unsafe { transmute::<*mut c_void, Create>(function) };
                checked_step(format_args!("creation of module {name}"), create(spec, self))?
            }
            None => Module::new(&name)?.into_object(),
        };
        if !module.is_a::<Module>() {
            let has_hooks = self.traverse_state.is_some() || self.clear_state.is_some() || self.free_state.is_some();
            if self.state_size > 0 || has_hooks {
                return Err(raise!(SystemError, "module {name} is not a module object, but requests module state"));
            }
            if self.slots_of(ModuleSlot::EXEC).next().is_some() {
                let complaint = "specifies execution slots, but did not create a ModuleType instance";
                return Err(raise!(SystemError, "module {name} {complaint}"));
            }
        }
        self.fill(&module, &name).map(|()| module)
    }

    /// The second phase: gives the module its state, and runs the exec slots.
    pub fn execute(&self, module: &Module) -> PyResult<()> {
        let name = module.name()?;
        let extension = Extension::of(module).map_or_else(|| self.bind(module), Ok)?;
        extension.is_executed.set(true);
        if (self.state_size > 0 || self.state_size == 0 && self.has_slots()) && extension.state.get().is_none() {
            extension.state.set(Some(crate::heap::allocate_zeroed(self.state_size as usize)?));
        }
        self.slots_of(ModuleSlot::EXEC).try_for_each(|function| {
            // SAFETY: a slot of this kind holds such a function.
            let status = unsafe { transmute::<*mut c_void, extern "C" fn(&Module) -> i32>(function) }(module);
            checked_step(format_args!("execution of module {name}"), if status == 0 { Ok(()) } else { Err(Raised) })
        })
    }

    /// `PyState_FindModule`.
    pub fn find_module(&self) -> Option<Owned> {
        state::<Loader>().by_index.borrow().get(self.index.get() as usize)?.clone()
    }

    /// `PyState_AddModule`, or with none `PyState_RemoveModule`.
    pub fn remember_module(&self, module: Option<&Object>) -> PyResult<()> {
        self.initialize()?;
        let (loader, index) = (state::<Loader>(), self.index.get() as usize);
        let mut modules = loader.by_index.borrow_mut();
        (modules.len()..=index).try_for_each(|_| modules.push(None))?;
        let _replaced = std::mem::replace(&mut modules[index], module.map(Object::retain));
        drop(modules);
        Ok(())
    }
}

/// Runs the second phase of an extension's module, unless that has been done.
pub fn execute(module: &Module) -> PyResult<()> {
    Extension::of(module).filter(|it| !it.is_executed.get()).map_or(Ok(()), |it| it.definition.execute(module))
}
