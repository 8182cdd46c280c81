//! The host's classes, whose objects each carry a pointer of the host's.

use std::cell::{OnceCell, RefCell};
use std::ffi::{c_char, c_void};
use std::iter;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arguments::{self, Outcome, known_flags, misuse, word};
use super::data::{Data, Use};
use super::functions::HostFunction;
use super::vm::{answer, call, produce};
use super::*;
use crate::object::{Visitor, flags};
use crate::prelude::*;
use crate::types::MemoryView;

/// Neither scripts nor the host can derive from the class.
pub const RVM_CLASS_FINAL: u32 = 1;
/// Its objects have a `__dict__`, and so take any attribute.
pub const RVM_CLASS_DICT: u32 = 2;

/// Gives the pointer that a base class expects, for an object's data. It must not call rvm.
pub type rvm_upcast = Option<unsafe extern "C" fn(data: *mut c_void) -> *mut c_void>;

/// Describes a class. Its address is how the host names the class from then on, in any instance, so make it static; or
/// see `identity`.
#[repr(C)]
pub struct rvm_class {
    pub struct_size: usize,
    /// With its module, if it has one: "game.Player".
    pub name: *const c_char,
    /// The docstring, or NULL.
    pub doc: *const c_char,
    /// A class that the instance has already, or NULL.
    pub base: *const rvm_class,
    /// NULL if this class's pointers do for its base as they are.
    pub to_base: rvm_upcast,
    /// Any of `RVM_CLASS_*`.
    pub flags: u32,
    /// Must be zero.
    pub reserved: u32,
    /// NULL, or another address to name the class by, which is never read. The description may then be a temporary.
    pub identity: *const rvm_class,
}

struct HostClass {
    description: *const rvm_class,
    name: String,
    /// The Python class, which stays until `rvm_free`.
    class: rvm_value,
    base: Option<Rc<HostClass>>,
    to_base: rvm_upcast,
}

/// An instance's classes, by the addresses of their descriptions.
#[derive(Default)]
pub(super) struct Classes(RefCell<FxHashMap<*const rvm_class, Rc<HostClass>>>);

impl Classes {
    fn find(&self, description: *const rvm_class, role: &str) -> Outcome<Rc<HostClass>> {
        let complaint = if description.is_null() { "is NULL" } else { "has not been given to rvm_class_new" };
        self.0.borrow().get(&description).cloned().ok_or_else(|| misuse(format_args!("{role} {complaint}")))
    }
}

impl HostClass {
    fn class(&self, vm: &rvm_vm) -> Outcome<Owned<Type>> {
        // SAFETY: it is a reference.
        unsafe { vm.typed(&self.class, "the class") }
    }
}

/// The class is recorded here, since a script can change the object's own and derive from several at once.
struct Attachment {
    class: Rc<HostClass>,
    data: Data,
}

#[layout(custom_traverse)]
struct HostObject {
    base: Object,
    #[weaklist]
    weaklist: WeakList,
    attachment: OnceCell<Attachment>,
    /// The handles from `rvm_object_hold`. The host may have released some.
    held: RefCell<Vec<rvm_value>>,
}

/// An object of the program that embeds Python.
#[class(name = "host_object", flags(BASE_TYPE))]
impl HostObject {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let (attachment, held) = (OnceCell::new(), RefCell::default());
        Self { base: Object::blank(), weaklist: WeakList::empty(), attachment, held }.allocate_as(class)
    }

    /// A class that has a constructor overrides this.
    #[slot]
    fn init(&self, _args: Args<'_>) -> PyResult<()> {
        Err(raise!(TypeError, "cannot create '{}' instances", self.type_name()))
    }
}

impl HostObject {
    fn vm(&self) -> Option<&rvm_vm> {
        self.attachment.get()?.data.vm()
    }

    fn attach(&self, attachment: Attachment) -> PyResult<()> {
        let refused = self.attachment.set(attachment);
        refused.map_err(|_| raise!(TypeError, "this '{}' object is initialized already", self.type_name()))
    }

    fn live_attachment(&self) -> PyResult<&Attachment> {
        match self.attachment.get() {
            None => Err(raise!(TypeError, "this '{}' object has not been initialized", self.type_name())),
            Some(attachment) if attachment.data.vm().is_some() => Ok(attachment),
            Some(_) => Err(raise!(ReferenceError, "the host has revoked this '{}' object", self.type_name())),
        }
    }

    fn hold(&self, vm: &rvm_vm, object: &Object) -> PyResult<rvm_value> {
        self.live_attachment()?;
        let mut held = self.held.borrow_mut();
        // Released handles are weeded out whenever the array would have to grow.
        if held.len() == held.capacity() {
            held.retain(|value| vm.handles.peek(value).is_some());
            let live = held.len();
            held.reserve(live);
        }
        vm.handles.export(object).inspect(|&value| held.push(value))
    }

    fn release_held(&self, vm: &rvm_vm) {
        self.held.take().iter().for_each(|value| vm.handles.release(value));
    }

    /// The destructor runs first, so that it can still use what the object holds.
    fn revoke(&self) {
        if let Some((vm, attachment)) = self.vm().zip(self.attachment.get()) {
            attachment.data.revoke();
            self.release_held(vm);
        }
    }
}

impl Traverse for HostObject {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        let Some(vm) = self.vm() else { return };
        for object in self.held.borrow().iter().filter_map(|value| vm.handles.peek(value)) {
            // SAFETY: the handle keeps the object, and a visit runs nothing that could release it.
            visit.object(unsafe { object.as_ref() });
        }
    }

    fn break_cycles(&self) {
        self.vm().inspect(|vm| self.release_held(vm));
    }
}

impl Drop for HostObject {
    fn drop(&mut self) {
        self.revoke();
    }
}

/// # Safety
/// The description's strings are as the header says.
unsafe fn make_class(description: &rvm_class, name: &str, base: &Type) -> Outcome<Owned> {
    let (module, short_name) = name.rsplit_once('.').unwrap_or(("__main__", name));
    if name.split('.').any(str::is_empty) {
        return Err(misuse(format_args!("'{name}' is not the name of a class")));
    }
    let namespace = Dict::new()?;
    namespace.set_str("__module__", module)?;
    if !description.doc.is_null() {
        // SAFETY: as the caller promises.
        namespace.set_str("__doc__", unsafe { word(description.doc, "the docstring") }?)?;
    }
    if description.flags & RVM_CLASS_DICT == 0 {
        namespace.set_str("__slots__", Tuple::empty())?;
    }
    let (short_name, bases) = (Str::new(short_name)?, Tuple::new(&[base])?);
    let class = Type::type_object().instantiate(Args::new(&[short_name.as_object(), &bases, &namespace]))?;
    if description.flags & RVM_CLASS_FINAL != 0 {
        class.extract::<&Type>()?.remove_flags(flags::BASE_TYPE);
    }
    Ok(class)
}

/// Makes a class, which the instance keeps until `rvm_free`. Give it methods and properties with `rvm_define`, and to
/// scripts with `rvm_set_attr` or `rvm_set_global`. They can call it if it has an `__init__`, and can derive from it.
///
/// Giving one instance the same description twice is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_class_new(
    vm: *mut rvm_vm,
    description: *const rvm_class,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let given = arguments::extensible(description, "the class")?;
            let description = if given.identity.is_null() { description } else { given.identity };
            let name = word(given.name, "the class's name")?;
            known_flags(given.flags, RVM_CLASS_FINAL | RVM_CLASS_DICT)?;
            if given.reserved != 0 {
                return Err(misuse(format_args!("the reserved field of the class is not zero")));
            }
            if let Some(earlier) = vm.classes.0.borrow().get(&description) {
                return Err(misuse(format_args!(
                    "the description at this address is that of {} already",
                    earlier.name
                )));
            }
            let base = (!given.base.is_null()).then(|| vm.classes.find(given.base, "the base")).transpose()?;
            let base_class = base.as_ref().map(|base| base.class(vm)).transpose()?;
            let class = make_class(&given, name, base_class.as_deref().unwrap_or(HostObject::type_object()))?;
            let (name, to_base) = (name.to_owned(), given.to_base);
            let record = HostClass { description, name, class: vm.handles.export(&class)?, base, to_base };
            vm.classes.0.borrow_mut().insert(description, Rc::new(record));
            Ok(class)
        })
    }
}

/// Makes an object of a class around `data`, without calling `__init__`. `free_data` is its destructor, or NULL if the
/// host goes on owning the data. Each call makes a new object, even for the same pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_object_new(
    vm: *mut rvm_vm,
    description: *const rvm_class,
    data: *mut c_void,
    free_data: rvm_destructor,
    out: *mut rvm_value,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let data = data.register(vm, Use::Callback);
            let class = vm.classes.find(description, "the class")?;
            let object = HostObject::new(&*class.class(vm)?, Args::default())?;
            object.attach(Attachment { class, data })?;
            Ok(object.into_object())
        })
    }
}

#[cold]
fn not_of(class: &HostClass, object: &Object) -> Raised {
    raise!(TypeError, "expected {}, not {}", class.name, object.type_name())
}

/// For a class's `__init__`: gives its first argument the data, and `free_data` as its destructor. An object of another
/// class, or one that has been given data before, raises `TypeError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_object_init(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    description: *const rvm_class,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let data = data.register(vm, Use::Callback);
            let (object, class) = (vm.object(object, "the object")?, vm.classes.find(description, "the class")?);
            let is_of_class = object.has_type(&*class.class(vm)?);
            let this =
                object.downcast::<HostObject>().filter(|_| is_of_class).ok_or_else(|| not_of(&class, &object))?;
            Ok(this.attach(Attachment { class, data })?)
        })
    }
}

/// Gives the data of an object of that class, or of one that derives from it. Scripts can pass anything, even as
/// `self`: any other value raises `TypeError`, as does an object that has no data yet. A revoked one raises
/// `ReferenceError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_object_data(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    description: *const rvm_class,
    out: *mut *mut c_void,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. Each upcast is given a pointer of its own class.
    unsafe {
        answer(vm, out, |vm| {
            let object = vm.object(object, "the object")?;
            if let Some(this) = object.downcast::<HostObject>() {
                let Attachment { class, data } = this.live_attachment()?;
                let lineage = || iter::successors(Some(&**class), |class| class.base.as_deref());
                if let Some(steps) = lineage().position(|class| class.description == description) {
                    let upcasts = lineage().take(steps).filter_map(|class| class.to_base);
                    return Ok(upcasts.fold(data.pointer(), |pointer, upcast| upcast(pointer)));
                }
            }
            Err(not_of(&*vm.classes.find(description, "the class")?, &object).into())
        })
    }
}

/// Copies a value as `rvm_retain` does, and tells the collector that the copy is held by one of the host's objects. Use
/// it for a value that the object's data keeps, such as a listener: a cycle through it is then collected.
///
/// The host may release the copy, and else rvm does once the object has gone or been revoked. If the object was in a
/// cycle, its destructor may find the copy stale. With NULL for `out`, the object simply keeps the value alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_object_hold(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    value: *const rvm_value,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        answer(vm, out, |vm| {
            let (object, value) = (vm.typed::<HostObject>(object, "the object")?, vm.object(value, "the value")?);
            Ok(object.hold(vm, &value)?)
        })
    }
}

/// Takes back what the host has lent to scripts, and runs its `free_data` now. From then on, using an object of a
/// host's class or calling a host's function raises `ReferenceError`, and using a view from `rvm_buffer_new`
/// `ValueError`. Any other value raises `TypeError`. Revoking twice does no harm, and the value still has to be
/// released. A function's `free_data` waits until its calls that are under way have returned. An object's does not, so
/// a method must not use the data after revoking it.
///
/// If scripts have made other views or arrays of a buffer's memory, the status is `RVM_BUSY` and the memory must stay.
/// The view itself may have been released by then. Try again when the others have gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_revoke(vm: *mut rvm_vm, value: *const rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let value = vm.object(value, "the value")?;
            if let Some(object) = value.downcast::<HostObject>() {
                object.live_attachment().catch(exc::ReferenceError)?;
                object.revoke();
            } else if let Some(function) = value.exact::<HostFunction>() {
                function.data.revoke();
            } else if let Some(view) = value.exact::<MemoryView>() {
                super::buffers::revoke(view)?;
            } else {
                return Err(raise!(TypeError, "a '{}' object cannot be revoked", value.type_name()).into());
            }
            Ok(())
        })
    }
}
