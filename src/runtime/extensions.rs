//! Loading extension modules, and making modules from their definitions.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicIsize, AtomicPtr, Ordering};

use crate::object::boundary::checked;
use crate::object::{Instance, MethodDef, instance, state};
use crate::os::library::{self, Library};
use crate::prelude::*;
use crate::types::exception::import_error;
use crate::types::{NativeFunction, codecs};

/// The one instance that may load extensions, since they keep objects in statics. It is never freed.
static OWNER: AtomicPtr<Instance> = AtomicPtr::new(ptr::null_mut());

/// The instance that C code means when it names none.
pub fn owner() -> Option<&'static Instance> {
    // SAFETY: the instance that is stored here is never freed.
    unsafe { OWNER.load(Ordering::Acquire).as_ref() }
}

pub(super) fn are_loaded() -> bool {
    owner().is_some_and(|owner| ptr::eq(owner, instance()))
}

pub struct Loader {
    /// `sys.getdlopenflags()`.
    pub flags: Cell<i32>,
    /// The full name of the module whose init function is running, which knows only the last part.
    loading: Field<Str>,
    /// The modules that were made in one phase, by the index of their definition.
    by_index: Field<Dict>,
}

impl Default for Loader {
    fn default() -> Self {
        Self { flags: Cell::new(library::DEFAULT_FLAGS), loading: Field::empty(), by_index: Field::empty() }
    }
}

/// `PyModuleDef_Slot`.
#[repr(C)]
pub struct ModuleSlot {
    kind: i32,
    value: *mut c_void,
}

impl ModuleSlot {
    const CREATE: i32 = 1;
    const EXEC: i32 = 2;
    const LAST: i32 = 4;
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
    state_size: isize,
    methods: *const MethodDef,
    slots: *const ModuleSlot,
    /// `m_traverse`, `m_clear` and `m_free`. A module's state lasts as long as the process, so none is called.
    state_functions: [*const c_void; 3],
}

pin_layout!(ModuleDef: 104, index @ 24, name @ 40, state_size @ 56, methods @ 64, slots @ 72);

impl Traverse for ModuleDef {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut crate::object::Visitor) {}
}

/// The definition of an extension module.
#[class(name = "moduledef", export = "PyModuleDef_Type")]
impl ModuleDef {}

/// What ties a module to its definition.
#[layout]
pub struct Extension {
    base: Object,
    pub definition: Owned<ModuleDef>,
    #[untraced]
    pub state: Cell<Option<NonNull<u8>>>,
    is_executed: Cell<bool>,
}

/// What ties a module to its definition.
#[class(name = "extension")]
impl Extension {}

impl Extension {
    pub fn of(module: &Module) -> Option<Owned<Self>> {
        module.extension.get()?.downcast_into().ok()
    }
}

/// # Safety
/// `text` is null or a C string that is never freed.
unsafe fn static_text(text: *const c_char) -> Option<std::borrow::Cow<'static, str>> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// Sets an attribute of `module` for each function.
///
/// # Safety
/// `methods` is null or a table that ends with a null name and is never freed.
pub unsafe fn add_functions(module: &Object, name: &Object, methods: *const MethodDef) -> PyResult<()> {
    // SAFETY: as the caller promises.
    let entries = NonNull::new(methods.cast_mut())
        .into_iter()
        .flat_map(|first| (0..).map(move |at| unsafe { first.add(at).as_ref() }));
    for method in entries.take_while(|method| !method.name.is_null()) {
        if method.flags & (MethodDef::CLASS | MethodDef::STATIC) != 0 {
            return Err(raise!(ValueError, "module functions cannot set METH_CLASS or METH_STATIC"));
        }
        module.set_attr(
            &*Str::interned(method.name())?,
            &*NativeFunction::new(method, Some(module), Some(name), None)?,
        )?;
    }
    Ok(())
}

impl ModuleDef {
    /// Makes the static an object, the first time.
    pub fn initialize(&self) {
        static LAST_INDEX: AtomicIsize = AtomicIsize::new(0);
        if self.index.get() == 0 {
            self.index.set(LAST_INDEX.fetch_add(1, Ordering::Relaxed) + 1);
            // SAFETY: the static has this layout.
            unsafe { self.base.set_class(Self::type_object()) };
            self.immortalize();
        }
    }

    fn slots(&self) -> impl Iterator<Item = &ModuleSlot> {
        // SAFETY: the table ends with a slot of kind zero.
        let all = NonNull::new(self.slots.cast_mut())
            .into_iter()
            .flat_map(|first| (0..).map(move |at| unsafe { first.add(at).as_ref() }));
        all.take_while(|slot| slot.kind != 0)
    }

    fn fill(&self, module: &Object, name: &Str) -> PyResult<()> {
        if let Some(module) = module.downcast::<Module>() {
            let (state, is_executed) = (Cell::new(None), Cell::new(false));
            module.extension.set(
                Extension { base: Object::blank(), definition: self.retain(), state, is_executed }
                    .allocate()?
                    .into_object(),
            );
        }
        // SAFETY: both are the extension's statics.
        unsafe {
            add_functions(module, name, self.methods)?;
            static_text(self.doc).map_or(Ok(()), |doc| module.set_attr(name!("__doc__"), &*Str::new(&doc)?))
        }
    }

    /// The module of an extension that initializes in one phase.
    pub fn create_whole(&self) -> PyResult<Owned<Module>> {
        self.initialize();
        // SAFETY: the name is the extension's static.
        let short = unsafe { static_text(self.name) }.unwrap_or_default();
        if self.slots().next().is_some() {
            return Err(raise!(SystemError, "module {short}: PyModule_Create is incompatible with m_slots"));
        }
        let full = state::<Loader>().loading.get().filter(|full| full.to_string().rsplit('.').next() == Some(&short));
        let name = full.map_or_else(|| Str::new(&short), Ok)?;
        let module = Module::new(&name)?;
        self.fill(&module, &name)?;
        execute(&module).map(|()| module)
    }

    /// The first of two phases.
    pub fn create(&self, spec: &Object) -> PyResult<Owned> {
        self.initialize();
        let name = spec.get_attr(name!("name"))?.str()?;
        if let Some(slot) = self.slots().find(|slot| !(1..=ModuleSlot::LAST).contains(&slot.kind)) {
            return Err(raise!(SystemError, "module {name} uses unknown slot ID {}", slot.kind));
        }
        let module = match self.slots().find(|slot| slot.kind == ModuleSlot::CREATE) {
            // SAFETY: a slot of this kind holds such a function.
            Some(slot) => checked(&name, unsafe {
                std::mem::transmute::<*mut c_void, extern "C" fn(&Object, &Self) -> PyResult<Owned>>(slot.value)(
                    spec, self,
                )
            })?,
            None => Module::new(&name)?.into_object(),
        };
        if !module.is_a::<Module>() && (self.state_size > 0 || self.slots().any(|slot| slot.kind == ModuleSlot::EXEC)) {
            return Err(raise!(SystemError, "module {name} is not a module object, but requests module state"));
        }
        self.fill(&module, &name).map(|()| module)
    }

    /// `PyState_FindModule`.
    pub fn find_module(&self) -> PyResult<Option<Owned>> {
        state::<Loader>().by_index.get_or_try_init(Dict::new)?.get(&*self.index.get().into_py()?)
    }

    /// `PyState_AddModule`.
    pub fn remember_module(&self, module: &Object) -> PyResult<()> {
        state::<Loader>().by_index.get_or_try_init(Dict::new)?.set(&*self.index.get().into_py()?, module)
    }
}

/// Gives an extension's module its state and runs its exec slots, unless that has been done.
pub fn execute(module: &Module) -> PyResult<()> {
    let Some(extension) = Extension::of(module).filter(|it| !it.is_executed.replace(true)) else { return Ok(()) };
    let definition = &extension.definition;
    if definition.state_size > 0 {
        extension.state.set(Some(crate::heap::allocate_zeroed(definition.state_size as usize)?));
    }
    for slot in definition.slots().filter(|slot| slot.kind == ModuleSlot::EXEC) {
        // SAFETY: a slot of this kind holds such a function.
        let status = unsafe { std::mem::transmute::<*mut c_void, extern "C" fn(&Module) -> i32>(slot.value) }(module);
        checked(module, if status == 0 { Ok(none().retain()) } else { Err(Raised) })?;
    }
    Ok(())
}

const TAKEN: &str = "another instance has loaded extensions, and a process has only one that can";

/// Why this instance cannot load extensions, if it cannot.
fn obstacle() -> Option<&'static str> {
    let own_type = Int::TYPE.cast::<c_void>();
    library::make_global(own_type.addr());
    match Library::GLOBAL.symbol(c"PyLong_Type") {
        None => return Some("the host does not export the Python C API: link it with -rdynamic, or use librvm.so"),
        Some(found) if !ptr::eq(found.as_ptr(), own_type) => {
            return Some("it would bind to another Python in this process, or the host was compiled without -fPIC");
        }
        Some(_) => {}
    }
    (owner().is_some() && !are_loaded()).then_some(TAKEN)
}

/// Makes this the instance that loads extensions, unless another has just become that.
fn claim() -> bool {
    _ = OWNER.compare_exchange(
        ptr::null_mut(),
        ptr::from_ref(instance()).cast_mut(),
        Ordering::AcqRel,
        Ordering::Acquire,
    );
    are_loaded()
}

/// Loads the library that a spec names, and has it create its module.
pub fn create(spec: &Object) -> PyResult<Owned> {
    let (name, path) = (spec.get_attr(name!("name"))?, spec.get_attr(name!("origin"))?);
    let (name, path) = (name.extract::<&Str>()?, path.extract::<&Str>()?);
    let refuse = |message: &Str| {
        import_error(exc::ImportError, message, Some(name), Some(path)).map_or_else(|it| it, |it| it.raise())
    };
    let cannot = |reason| Err(refuse(&*Str::format(format_args!("cannot load the extension {name}: {reason}"))?));
    if name.chars().any(|code| code == 0) {
        return Err(raise!(ValueError, "embedded null character"));
    }
    if let Some(reason) = obstacle() {
        return cannot(reason);
    }
    super::audit("import", || (name, path, (), (), ()))?;
    crate::types::prepare_exported_types();
    let c_text = |bytes: Vec<u8>| CString::new(bytes).map_err(|_| raise!(ValueError, "embedded null character"));
    let file = codecs::fs_encode(path)?;
    // A bare file name would be searched for among the system's libraries.
    let folder: &[u8] = if file.as_slice().contains(&b'/') { b"" } else { b"./" };
    let loader = state::<Loader>();
    // SAFETY: the script has asked for this library, and so trusts it.
    let library = match unsafe { Library::open(&c_text([folder, file.as_slice()].concat())?, loader.flags.get()) } {
        Ok(library) => library,
        Err(complaint) => return Err(refuse(&*codecs::fs_decode(&complaint)?)),
    };
    let short = name.to_str()?.rsplit('.').next().unwrap_or_default();
    let symbol = match short.is_ascii() {
        true => format!("PyInit_{short}"),
        false => format!(
            "PyInitU_{}",
            String::from_utf8_lossy(codecs::encode(&*Str::new(short)?, "punycode", "strict")?.as_slice())
        ),
    };
    let Some(init) = library.symbol(&c_text(symbol.replace('-', "_").into_bytes())?) else {
        return Err(refuse(&*Str::format(format_args!(
            "dynamic module does not define module export function ({symbol})"
        ))?));
    };
    if !claim() {
        return cannot(TAKEN);
    }
    let outer = loader.loading.replace(name.retain());
    // SAFETY: a symbol of that name is such a function.
    let made = unsafe { std::mem::transmute::<NonNull<c_void>, extern "C" fn() -> PyResult<Owned>>(init) }();
    loader.loading.set(outer);
    let made = checked(name, made)?;
    if let Some(definition) = made.exact::<ModuleDef>() {
        return definition.create(spec);
    }
    let extension = made.downcast().and_then(Extension::of);
    let extension =
        extension.ok_or_else(|| raise!(SystemError, "initialization of {short} did not return an extension module"))?;
    made.set_attr(name!("__file__"), path)?;
    extension.definition.remember_module(&made).map(|()| made)
}
