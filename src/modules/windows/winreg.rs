//! `winreg`: reading the registry.

use std::cell::Cell;
use std::ffi::CStr;

use super::Text;
use crate::modules::arguments::{Decoded, add_constants};
use crate::object::Mismatch;
use crate::os::Errno;
use crate::os::constants::various::{REGISTRY_ROOTS, WINREG};
use crate::os::handle::Handle;
use crate::os::registry::{KEY_READ, Key, Value};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

#[layout]
struct OpenKey {
    base: Object,
    /// Zero once it is closed.
    handle: Cell<usize>,
}

/// An open key of the registry. It is closed when it is dropped, or at the end of a `with`.
#[class(name = "winreg.PyHKEY", flags(DISALLOW_INSTANTIATION))]
impl OpenKey {
    #[slot]
    fn finalize(&self) {
        self.Close().unwrap_or_else(Raised::clear);
    }

    #[slot(truth)]
    fn is_open(&self) -> bool {
        self.handle.get() != 0
    }

    /// The handle, as a number.
    #[getter]
    #[slot(int)]
    fn handle(&self) -> usize {
        self.handle.get()
    }

    /// Closes the key, unless it is closed already.
    #[method]
    fn Close(&self) -> PyResult<()> {
        match self.Detach() {
            0 => Ok(()),
            handle => Ok(Key(Handle(handle)).close()?),
        }
    }

    /// Returns the handle, which the caller then has to close.
    #[method]
    fn Detach(&self) -> usize {
        self.handle.take()
    }

    #[method]
    fn __enter__(&self) -> &Self {
        self
    }

    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.Close()
    }
}

impl FromPy<'_> for Key {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        match object.downcast::<OpenKey>() {
            Some(key) => Ok(Key(Handle(key.handle()))),
            None if object.is_a::<Int>() => Handle::from_py(object).map(Key),
            None => Err(raise!(TypeError, "The object is not a PyHKEY object").into()),
        }
    }
}

impl IntoPy for Value {
    fn into_py(self) -> PyResult<Owned> {
        match self {
            Value::Text(text) => Decoded(text).into_py(),
            Value::Texts(texts) => List::collect(texts.into_iter().map(Decoded)).into_py(),
            Value::Number(number) => number.into_py(),
            Value::Bytes(bytes) => (!bytes.is_empty()).then_some(&bytes[..]).into_py(),
        }
    }
}

/// A name, where None is the empty one.
fn name_of(name: &Object) -> PyResult<Text> {
    name.unless_none().map_or_else(|| Ok(Text(c"".into())), Object::extract)
}

fn query(key: Key, name: &CStr) -> PyResult<(Value, u32)> {
    blocking::call(|| key.value(name))
}

pub struct WinReg;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, WINREG)?;
    REGISTRY_ROOTS.iter().try_for_each(|&(name, handle)| module.add(name, handle.cast_unsigned()))?;
    module.add("error", exc::OSError)?;
    module.add("HKEYType", OpenKey::type_object())
}

/// The registry of Windows. rvm can only read it.
#[module(name = "winreg", exec = exec)]
impl WinReg {
    /// Opens a key below another.
    #[function]
    #[function(name = "OpenKeyEx")]
    fn OpenKey(
        #[named] key: Key,
        sub_key: &Object,
        #[default(0)] reserved: u32,
        #[default(KEY_READ)] access: u32,
    ) -> PyResult<Owned<OpenKey>> {
        audit("winreg.OpenKey", || (key.0, sub_key, access))?;
        let (path, opened) = (name_of(sub_key)?, OpenKey { base: Object::blank(), handle: Cell::new(0) }.allocate()?);
        opened.handle.set(blocking::call(|| key.open(&path.0, reserved, access))?.0.0);
        audit("winreg.OpenKey/result", || (opened.handle(),)).map(|()| opened.clone())
    }

    /// Closes a key.
    #[function]
    fn CloseKey(hkey: &Object) -> PyResult<()> {
        hkey.downcast::<OpenKey>().map_or_else(|| Ok(hkey.extract::<Key>()?.close()?), OpenKey::Close)
    }

    /// How many keys and values a key has, and when it last changed, in ticks of 100 ns since 1601.
    #[function]
    fn QueryInfoKey(key: Key) -> PyResult<(u32, u32, u64)> {
        audit("winreg.QueryInfoKey", || (key.0,))?;
        blocking::call(|| key.summary())
    }

    /// The name of one of the keys below a key. Past the last, it raises OSError.
    #[function]
    fn EnumKey(key: Key, index: u32) -> PyResult<Decoded<Vec<u8>>> {
        audit("winreg.EnumKey", || (key.0, index))?;
        blocking::call(|| key.key_name(index)).map(Decoded)
    }

    /// The name, data and kind of one of a key's values. Past the last, it raises OSError.
    #[function]
    fn EnumValue(key: Key, index: u32) -> PyResult<(Decoded<Vec<u8>>, Value, u32)> {
        audit("winreg.EnumValue", || (key.0, index))?;
        let name = blocking::call(|| key.value_name(index))?;
        let (value, kind) = query(key, &std::ffi::CString::new(name.clone()).map_err(|_| Errno::INVALID)?)?;
        Ok((Decoded(name), value, kind))
    }

    /// The data and the kind of a value.
    #[function]
    fn QueryValueEx(key: Key, name: &Object) -> PyResult<(Value, u32)> {
        audit("winreg.QueryValue", || (key.0, (), name))?;
        query(key, &name_of(name)?.0)
    }

    /// The text of the value without a name, in a key below another.
    #[function]
    fn QueryValue(key: Key, sub_key: &Object) -> PyResult<Value> {
        audit("winreg.QueryValue", || (key.0, sub_key, ()))?;
        let below = Self::OpenKey(key, sub_key, 0, KEY_READ)?;
        let found = query(Key(Handle(below.handle())), c"").catch(exc::FileNotFoundError)?;
        Ok(found.map_or(Value::Text(Vec::new()), |(value, _)| value))
    }
}
