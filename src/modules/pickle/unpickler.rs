//! `Unpickler`: its settings and its memo.

use std::cell::{Cell, RefCell};

use super::errors::{malformed, unpickling_error};
use super::hooks::{exclusively, hook_or_attribute, overridden, set_hook_or_attribute};
use super::input::Input;
use super::load::Loader;
use super::memo::Objects;
use super::names;
use crate::prelude::*;

#[layout]
pub struct Unpickler {
    base: Object,
    pub memo: RefCell<Objects>,
    file: Field,
    /// An iterator of the out-of-band buffers.
    pub buffers: Field,
    /// What was assigned to `persistent_load`.
    persistent_load: Field,
    /// The encoding and the error handler for Python 2's strings.
    #[untraced]
    pub decoding: RefCell<(String, String)>,
    /// That of the pickle being read.
    pub protocol: Cell<u8>,
    fix_imports: Cell<bool>,
    is_running: Cell<bool>,
}

/// Reads pickles from a binary file.
#[class(
    name = "_pickle.Unpickler",
    flags(BASE_TYPE),
    doc_signature = "(file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())"
)]
impl Unpickler {
    pub fn blank(class: &Type) -> PyResult<Owned<Self>> {
        let (memo, file, buffers, persistent_load, decoding, protocol, fix_imports, is_running) = Default::default();
        Self {
            base: Object::blank(),
            memo,
            file,
            buffers,
            persistent_load,
            decoding,
            protocol,
            fix_imports,
            is_running,
        }
        .allocate_as(class)
    }

    pub fn configure(&self, fix_imports: bool, encoding: &str, errors: &str, buffers: Option<&Object>) -> PyResult<()> {
        self.buffers.set(buffers.map(Object::get_iter).transpose()?);
        self.decoding.replace((encoding.into(), errors.into()));
        self.fix_imports.set(fix_imports);
        self.protocol.set(0);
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
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default("ASCII")] encoding: &str,
        #[default("strict")] errors: &str,
        #[default(None)] buffers: Option<&Object>,
    ) -> PyResult<()> {
        exclusively(&self.is_running, "Unpickler", || {
            Input::of_file(file)?;
            drop(self.memo.take());
            if self.file.replace(file.retain()).is_some() {
                self.persistent_load.set(None);
            }
            self.configure(fix_imports, encoding, errors, buffers)
        })
    }

    /// `persistent_load` is a method, and yet can be assigned to on an instance that has no dict.
    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        hook_or_attribute(self, name, name!("persistent_load"), &self.persistent_load)
    }

    #[slot]
    fn setattr(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        set_hook_or_attribute(self, name, value, name!("persistent_load"), &self.persistent_load)
    }

    /// Reads the next pickled object from the file.
    #[method]
    fn load(&self) -> PyResult<Owned> {
        let unready =
            || unpickling_error(format_args!("Unpickler.__init__() was not called by {}.__init__()", self.type_name()));
        let file = self.file.get().ok_or_else(unready)?;
        exclusively(&self.is_running, "Unpickler", || {
            let mut loader = Loader::new(self, Input::of_file(&file)?);
            loader.find_class = overridden(self, name!("find_class"))?;
            loader.load()
        })
    }

    /// Raises UnpicklingError. A subclass can return the object that an ID stands for.
    #[method]
    fn persistent_load(&self, #[name("pid")] _id: &Object) -> PyResult<()> {
        let complaint =
            "A load persistent id instruction was encountered, but no persistent_load function was specified.";
        Err(malformed(complaint))
    }

    /// Imports a module and returns a class or function from it. A subclass can restrict what pickles may name.
    #[method]
    pub fn find_class(&self, module_name: &Object, global_name: &Object) -> PyResult<Owned> {
        crate::runtime::audit("pickle.find_class", || (module_name, global_name))?;
        let mut name = names::Global { module: module_name.retain(), name: global_name.retain() };
        if self.protocol.get() < 3 && self.fix_imports.get() {
            name = name.translated(name!("NAME_MAPPING"), name!("IMPORT_MAPPING"))?;
        }
        name.resolve(self.protocol.get() >= 4)
    }

    #[getter]
    fn memo(&self) -> PyResult<Owned<MemoProxy>> {
        MemoProxy { base: Object::blank(), unpickler: self.retain() }.allocate()
    }

    #[setter]
    fn set_memo(&self, memo: Option<&Object>) -> PyResult<()> {
        let memo = memo.ok_or_else(|| raise!(TypeError, "attribute deletion is not supported"))?;
        let wrong = || {
            raise!(TypeError, "'memo' attribute must be an UnpicklerMemoProxy object or dict, not {}", memo.type_name())
        };
        let entries = memo
            .exact::<MemoProxy>()
            .map_or_else(|| memo.downcast().map(Dict::retain).ok_or_else(wrong), MemoProxy::copy)?;
        let mut objects = Objects::default();
        for (number, object) in entries.entries() {
            if !number.is_a::<Int>() {
                return Err(raise!(TypeError, "memo key must be integers"));
            }
            let number = usize::try_from(number.extract::<isize>()?);
            objects.replace(number.map_err(|_| raise!(ValueError, "memo key must be positive integers."))?, object)?;
        }
        drop(self.memo.replace(objects));
        Ok(())
    }
}

#[layout]
pub struct MemoProxy {
    base: Object,
    unpickler: Owned<Unpickler>,
}

/// An unpickler's memo.
#[class(name = "_pickle.UnpicklerMemoProxy", flags(DISALLOW_INSTANTIATION))]
impl MemoProxy {
    /// Empties it.
    #[method]
    fn clear(&self) {
        drop(self.unpickler.memo.take());
    }

    /// A dict from each number to its object.
    #[method]
    fn copy(&self) -> PyResult<Owned<Dict>> {
        let (entries, dict) = (self.unpickler.memo.borrow().entries()?, Dict::new()?);
        entries.into_iter().try_for_each(|(number, object)| dict.set(&*number.into_py()?, &object)).map(|()| dict)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (Dict::type_object(), (self.copy()?,)).into_py()
    }
}
