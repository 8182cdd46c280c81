//! Objects whose attributes are different in each thread.
//!
//! A local owns one dict for each thread that has used it. Each thread owns its [`Footprints`] in turn, which take
//! its dicts away when the thread ends.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::address_of;
use crate::heap::Charge;
use crate::object::{Visitor, attribute};
use crate::prelude::*;

/// By the address of the thread's state.
type Dicts = RefCell<FxHashMap<usize, Owned<Dict>>>;

/// About what the system's allocator gives for the table of a local that a few threads use.
const TABLE_SIZE: usize = 192;

/// The locals that one thread has used.
#[layout]
struct Footprints {
    base: Object,
    thread: usize,
    #[untraced]
    locals: RefCell<HeapVec<Weak<Dicts>>>,
}

#[class(name = "_thread._localdummy", flags(DISALLOW_INSTANTIATION))]
impl Footprints {}

impl Footprints {
    fn record(dicts: &Rc<Dicts>) -> PyResult<()> {
        let (storage, key) = (thread().dict.get_or_try_init(Dict::new)?, name!("_thread._local"));
        let footprints = match storage.get_str(key).and_then(|found| found.downcast_into().ok()) {
            Some(footprints) => footprints,
            None => {
                Self { base: Object::blank(), thread: address_of(thread()), locals: RefCell::default() }.allocate()?
            }
        };
        storage.set(key, &footprints)?;
        let mut locals = footprints.locals.borrow_mut();
        if locals.len() == locals.capacity() {
            *locals = HeapVec::collect(locals.iter().filter(|local| local.strong_count() > 0).cloned())?;
            let count = locals.len();
            locals.reserve(count)?;
        }
        locals.push(Rc::downgrade(dicts))
    }
}

impl Drop for Footprints {
    fn drop(&mut self) {
        for dicts in self.locals.take().iter().filter_map(Weak::upgrade) {
            let dict = dicts.borrow_mut().remove(&self.thread);
            drop(dict);
        }
    }
}

#[layout(custom_traverse)]
pub struct Local {
    base: Object,
    /// What `__init__` is called with in each thread.
    args: Field<Tuple>,
    kwargs: Field<Dict>,
    dicts: Rc<Dicts>,
    _charge: Charge,
    #[weaklist]
    weaklist: WeakList,
}

impl Traverse for Local {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.args.traverse(visit);
        self.kwargs.traverse(visit);
        self.dicts.try_borrow().iter().flat_map(|dicts| dicts.values()).for_each(|dict| dict.traverse(visit));
    }

    fn break_cycles(&self) {
        self.args.set(None);
        self.kwargs.set(None);
        drop(self.dicts.take());
    }
}

impl Local {
    fn add_dict(&self) -> PyResult<Owned<Dict>> {
        let dict = Dict::new()?;
        Footprints::record(&self.dicts)?;
        self.dicts.borrow_mut().insert(address_of(thread()), dict.clone());
        Ok(dict)
    }

    fn dict(&self) -> PyResult<Owned<Dict>> {
        if let Some(dict) = self.dicts.borrow().get(&address_of(thread())) {
            return Ok(dict.clone());
        }
        let dict = self.add_dict()?;
        if let Some(args) = self.args.get()
            && let Err(raised) =
                Args::from_tuple_and_dict(&args, self.kwargs.get().as_deref(), &mut |args| self.initialize(args))
        {
            self.dicts.borrow_mut().remove(&address_of(thread()));
            return Err(raised);
        }
        Ok(dict)
    }
}

/// An object whose attributes each thread sets for itself.
#[class(name = "_thread._local", flags(BASE_TYPE))]
impl Local {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let initializer = |class: &Type| class.lookup(name!("__init__")).map(|found| found.id());
        let has_initializer = initializer(class) != initializer(Object::type_object());
        if !has_initializer && !args.is_empty() {
            return Err(raise!(TypeError, "Initialization arguments are not supported"));
        }
        let (args, kwargs) = args.to_tuple_and_dict()?;
        let (args, kwargs) = (Field::new(has_initializer.then_some(args)), Field::new(kwargs));
        let (_charge, dicts) = (Charge::new(TABLE_SIZE)?, Rc::default());
        let local = Self { base: Object::blank(), args, kwargs, dicts, _charge, weaklist: WeakList::empty() };
        let local = local.allocate_as(class)?;
        local.add_dict().map(|_| local)
    }

    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        let (dict, name) = (self.dict()?, attribute::attribute_name(name)?);
        if *name == *"__dict__" {
            return dict.into_py();
        }
        let inherited = self.class().lookup(name);
        if !inherited.as_ref().is_some_and(|found| found.is_data_descriptor())
            && let Some(value) = dict.get(name)?
        {
            return Ok(value);
        }
        inherited.ok_or_else(|| attribute::no_attribute(self, name))?.bind(Some(self), self.class())
    }

    #[slot]
    fn setattr(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        let (dict, name) = (self.dict()?, attribute::attribute_name(name)?);
        if *name == *"__dict__" {
            return Err(raise!(AttributeError, "'{}' object attribute '__dict__' is read-only", self.type_name()));
        }
        match value {
            _ if self.class().lookup(name).is_some_and(|found| found.is_data_descriptor()) => {
                self.set_generic_attribute(name, value)
            }
            Some(value) => dict.set(name, value),
            None => dict.remove(name)?.map(drop).ok_or_else(|| attribute::no_attribute(self, name)),
        }
    }
}
