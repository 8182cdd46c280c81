//! `Pickler`: its settings and its memo.

use std::cell::{Cell, RefCell};

use super::HIGHEST_PROTOCOL;
use super::dump::Dumper;
use super::errors::pickling_error;
use super::hooks::{exclusively, hook_or_attribute, overridden, set_hook_or_attribute};
use super::memo::Numbers;
use crate::object::boundary::assigned_number;
use crate::prelude::*;

#[layout]
pub struct Pickler {
    base: Object,
    pub memo: RefCell<Numbers>,
    /// The file's method.
    pub write: Field,
    pub buffer_callback: Field,
    pub dispatch_table: Field,
    /// What was assigned to `persistent_id`.
    persistent_id: Field,
    pub protocol: Cell<u8>,
    pub binary: Cell<i32>,
    /// Keep no memo.
    pub fast: Cell<i32>,
    pub fix_imports: Cell<bool>,
    is_running: Cell<bool>,
}

fn set_switch(switch: &Cell<i32>, value: Option<&Object>) -> PyResult<()> {
    let value = assigned_number(value)?;
    value.extract().map(|value| switch.set(value))
}

/// Writes pickles to a binary file.
#[class(
    name = "_pickle.Pickler",
    flags(BASE_TYPE),
    doc_signature = "(file, protocol=None, fix_imports=True, buffer_callback=None)"
)]
impl Pickler {
    pub fn blank(class: &Type) -> PyResult<Owned<Self>> {
        let (memo, write, buffer_callback, dispatch_table, persistent_id) = Default::default();
        let (protocol, binary, fast, fix_imports, is_running) = Default::default();
        let base = Object::blank();
        Self {
            base,
            memo,
            write,
            buffer_callback,
            dispatch_table,
            persistent_id,
            protocol,
            binary,
            fast,
            fix_imports,
            is_running,
        }
        .allocate_as(class)
    }

    pub fn configure(
        &self,
        file: Option<&Object>,
        protocol: Option<i64>,
        fix_imports: bool,
        buffer_callback: Option<&Object>,
    ) -> PyResult<()> {
        let protocol = match protocol {
            None | Some(..0) => HIGHEST_PROTOCOL,
            Some(protocol) if protocol <= HIGHEST_PROTOCOL.into() => protocol as u8,
            Some(_) => return Err(raise!(ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}")),
        };
        let write = |file: &Object| {
            file.find_attr(name!("write"))?.ok_or_else(|| raise!(TypeError, "file must have a 'write' attribute"))
        };
        let write = file.map(write).transpose()?;
        if buffer_callback.is_some() && protocol < 5 {
            return Err(raise!(ValueError, "buffer_callback needs protocol >= 5"));
        }
        self.write.set(write);
        self.buffer_callback.set(buffer_callback.map(Object::retain));
        self.protocol.set(protocol);
        self.binary.set((protocol > 0).into());
        self.fast.set(0);
        self.fix_imports.set(fix_imports && protocol < 3);
        Ok(())
    }

    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::blank(class)
    }

    #[slot]
    fn init(
        &self,
        #[named] file: &Object,
        #[default(None)] protocol: Option<i64>,
        #[default(true)] fix_imports: bool,
        #[default(None)] buffer_callback: Option<&Object>,
    ) -> PyResult<()> {
        exclusively(&self.is_running, "Pickler", || {
            if self.write.is_set() {
                self.clear_memo();
                self.dispatch_table.set(None);
                self.persistent_id.set(None);
            }
            self.configure(Some(file), protocol, fix_imports, buffer_callback)?;
            if !self.dispatch_table.is_set() {
                self.dispatch_table.set(self.find_attr(name!("dispatch_table"))?);
            }
            Ok(())
        })
    }

    /// `persistent_id` is a method, and yet can be assigned to on an instance that has no dict.
    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        hook_or_attribute(self, name, name!("persistent_id"), &self.persistent_id)
    }

    #[slot]
    fn setattr(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        set_hook_or_attribute(self, name, value, name!("persistent_id"), &self.persistent_id)
    }

    /// Writes the pickle of an object to the file.
    #[method]
    fn dump(&self, obj: &Object) -> PyResult<()> {
        if !self.write.is_set() {
            return Err(pickling_error(format_args!(
                "Pickler.__init__() was not called by {}.__init__()",
                self.type_name()
            )));
        }
        exclusively(&self.is_running, "Pickler", || {
            let mut dumper = Dumper::new(self)?;
            dumper.persistent_id = overridden(self, name!("persistent_id"))?;
            dumper.reducer_override = self.find_attr(name!("reducer_override"))?;
            dumper.dump(obj).map(drop)
        })
    }

    /// None, so that every object is pickled. A subclass can return an ID to be written in an object's place.
    #[method]
    fn persistent_id(&self, #[name("obj")] _object: &Object) {}

    /// Forgets which objects have been written.
    #[method]
    fn clear_memo(&self) {
        drop(self.memo.take());
    }

    #[getter]
    fn bin(&self) -> i32 {
        self.binary.get()
    }

    #[setter]
    fn set_bin(&self, value: Option<&Object>) -> PyResult<()> {
        set_switch(&self.binary, value)
    }

    #[getter]
    fn fast(&self) -> i32 {
        self.fast.get()
    }

    #[setter]
    fn set_fast(&self, value: Option<&Object>) -> PyResult<()> {
        set_switch(&self.fast, value)
    }

    #[getter]
    fn dispatch_table(&self) -> PyResult<Owned> {
        self.dispatch_table.get().ok_or_else(|| crate::object::attribute::no_attribute(self, name!("dispatch_table")))
    }

    #[setter]
    fn set_dispatch_table(&self, table: Option<&Object>) {
        self.dispatch_table.set(table.map(Object::retain));
    }

    #[getter]
    fn memo(&self) -> PyResult<Owned<MemoProxy>> {
        MemoProxy { base: Object::blank(), pickler: self.retain() }.allocate()
    }

    #[setter]
    fn set_memo(&self, memo: Option<&Object>) -> PyResult<()> {
        let memo = memo.ok_or_else(|| raise!(TypeError, "attribute deletion is not supported"))?;
        let wrong = || {
            raise!(TypeError, "'memo' attribute must be a PicklerMemoProxy object or dict, not {}", memo.type_name())
        };
        let entries = memo
            .exact::<MemoProxy>()
            .map_or_else(|| memo.downcast().map(Dict::retain).ok_or_else(wrong), MemoProxy::copy)?;
        let mut numbers = Numbers::default();
        for (_, entry) in entries.entries() {
            let Some(&[number, object]) = entry.downcast::<Tuple>().map(Tuple::as_slice) else {
                return Err(raise!(TypeError, "'memo' values must be 2-item tuples"));
            };
            numbers.set(object, number.extract()?)?;
        }
        drop(self.memo.replace(numbers));
        Ok(())
    }
}

#[layout]
pub struct MemoProxy {
    base: Object,
    pickler: Owned<Pickler>,
}

/// A pickler's memo.
#[class(name = "_pickle.PicklerMemoProxy", flags(DISALLOW_INSTANTIATION))]
impl MemoProxy {
    /// Empties it.
    #[method]
    fn clear(&self) {
        self.pickler.clear_memo();
    }

    /// A dict from each object's id() to its number and the object.
    #[method]
    fn copy(&self) -> PyResult<Owned<Dict>> {
        let (entries, dict) = (self.pickler.memo.borrow().entries()?, Dict::new()?);
        entries.into_iter().try_for_each(|entry| dict.set(&*entry.1.id().into_py()?, &*entry.into_py()?)).map(|()| dict)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (Dict::type_object(), (self.copy()?,)).into_py()
    }
}
