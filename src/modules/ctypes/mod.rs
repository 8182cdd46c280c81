//! `_ctypes`: C data and foreign functions.
//!
//! Each class of C data has a [`ctype::Description`], and each instance is a [`data::Data`] over some memory. Only
//! `memory` reads and writes that, and only `foreign` knows libffi, and only `library` opens shared libraries.

mod array;
mod call;
mod callback;
mod ctype;
mod data;
mod field;
#[allow(unsafe_code)]
mod foreign;
mod function;
#[allow(unsafe_code)]
mod layouts;
#[allow(unsafe_code)]
mod library;
#[allow(unsafe_code)]
mod memory;
mod parameter;
mod pointer;
mod record;
mod scalar;
mod simple;

use ctype::Description;
use data::Data;
use memory::Address;

use crate::object::boundary::contain;
use crate::os;
use crate::prelude::*;
use crate::runtime::audit;

/// Raises `class` in place of the raised exception, with that one's type and message after `prefix`.
fn reword(raised: Raised, class: &Type, prefix: &str) -> Raised {
    if !raised.is(exc::Exception) {
        return raised;
    }
    let exception = raised.take();
    match exception.as_object().str() {
        Ok(message) => class.raise_message(format_args!("{prefix}{}: {message}", exception.class().short_name())),
        Err(raised) => raised,
    }
}

/// The description of a C type, or of an instance's type.
fn description_of(object: &Object) -> Option<Owned<Description>> {
    Description::of(object).or_else(|| Description::of(object.class()))
}

pub struct Ctypes;

/// The native half of `ctypes`.
#[module(name = "_ctypes", exec = fill, include(library::LIBRARIES))]
impl Ctypes {
    /// The size in bytes of a C type or an instance.
    #[function]
    fn sizeof(obj: &Object) -> PyResult<usize> {
        let size = obj.downcast().map(Data::size).or_else(|| Some(Description::of(obj)?.size.get()));
        size.ok_or_else(|| raise!(TypeError, "this type has no size"))
    }

    /// The alignment in bytes of a C type or an instance.
    #[function]
    fn alignment(obj: &Object) -> PyResult<usize> {
        description_of(obj).map(|it| it.alignment.get()).ok_or_else(|| raise!(TypeError, "no alignment info"))
    }

    /// The format, the number of dimensions and the shape that a C type has as a buffer.
    #[function]
    fn buffer_info(obj: &Object) -> PyResult<Owned> {
        let description = description_of(obj).ok_or_else(|| raise!(TypeError, "not a ctypes type or object"))?;
        let format = crate::types::codecs::fs_decode(description.format.get().as_slice())?;
        (format, description.shape.len(), Tuple::try_collect(description.shape.iter().copied())?).into_py()
    }

    /// A pointer into an instance that serves only as an argument, and is cheaper than `pointer`.
    #[function]
    fn byref(obj: &Data, #[default(0)] offset: isize) -> PyResult<Owned> {
        parameter::Parameter::reference(obj, offset)
    }

    /// Where an instance's memory is.
    #[function]
    fn addressof(obj: &Data) -> PyResult<Address> {
        audit("ctypes.addressof", || (obj,)).map(|()| obj.address())
    }

    /// Changes how much memory an instance has, which may move it.
    #[function]
    fn resize(obj: &Data, size: isize) -> PyResult<()> {
        obj.resize(size)
    }

    /// This thread's private copy of `errno`.
    #[function]
    fn get_errno() -> PyResult<i32> {
        audit("ctypes.get_errno", || ()).map(|()| foreign::PRIVATE_ERRNO.get())
    }

    /// Sets this thread's private copy of `errno`, and returns the old value.
    #[function]
    fn set_errno(value: i32) -> PyResult<i32> {
        audit("ctypes.set_errno", || (value,)).map(|()| foreign::PRIVATE_ERRNO.replace(value))
    }

    /// Calls the function at an address, which returns an `int`.
    #[function]
    #[function(name = "call_cdeclfunction")]
    fn call_function(func: Address, arguments: &Tuple) -> PyResult<Owned> {
        call::Call { function: func, flags: function::CDECL, converters: None, result_type: None }
            .run(arguments.as_slice())
    }

    #[function]
    fn _unpickle(class: &Object, state: &Tuple) -> PyResult<Owned> {
        let instance = class.call_method(name!("__new__"), &[class])?;
        instance.call_method(name!("__setstate__"), state.as_slice()).map(|_| instance)
    }

    /// The object at an address.
    #[function(name = "PyObj_FromPtr")]
    fn object_at(address: Address) -> PyResult<Owned> {
        let object = address.object()?;
        audit("ctypes.PyObj_FromPtr", || (&object,)).map(|()| object)
    }

    /// Adds a reference to an object that nothing holds.
    #[function(name = "Py_INCREF")]
    fn add_reference(obj: &Object) -> &Object {
        obj.increment();
        obj
    }

    /// Takes away a reference that nothing holds.
    #[function(name = "Py_DECREF")]
    fn remove_reference(obj: &Object) -> Owned {
        let result = obj.retain();
        Address::of(obj).release_object();
        result
    }
}

// The library wraps the following as foreign functions, so that their arguments are converted as pointers are.

extern "C" fn memmove(target: Address, source: Address, count: usize) -> Address {
    target.copy_from(source, count);
    target
}

extern "C" fn memset(target: Address, byte: i32, count: usize) -> Address {
    target.fill(byte as u8, count);
    target
}

extern "C" fn cast(target: Address, source: &Object, class: &Object) -> PyResult<Owned> {
    contain(|| pointer::cast(target, source, class))
}

/// Checks a request for `size` characters at an address. A size of -1 asks for those up to a zero, and gives `None`.
fn string_size(event: &str, start: Address, size: i32) -> PyResult<Option<usize>> {
    audit(event, || (start, size))?;
    match size {
        ..-1 => Err(raise!(SystemError, "Negative size passed to PyBytes_FromStringAndSize")),
        -1 | 1.. if start == Address::NULL => Err(raise!(ValueError, "NULL pointer access")),
        _ => Ok(usize::try_from(size).ok()),
    }
}

extern "C" fn string_at(start: Address, size: i32) -> PyResult<Owned<Bytes>> {
    let read = |size: Option<usize>| size.map_or_else(|| start.terminated_bytes(usize::MAX), |size| start.bytes(size));
    contain(|| string_size("ctypes.string_at", start, size).and_then(read))
}

extern "C" fn wstring_at(start: Address, size: i32) -> PyResult<Owned<Str>> {
    let read =
        |size: Option<usize>| size.map_or_else(|| start.terminated_wide_text(usize::MAX), |it| start.wide_text(it));
    contain(|| string_size("ctypes.wstring_at", start, size).and_then(read))
}

extern "C" fn memoryview_at(start: Address, size: isize, is_readonly: i32) -> PyResult<Owned> {
    contain(|| {
        audit("ctypes.memoryview_at", || (start, size, is_readonly))?;
        let negative = |_| raise!(ValueError, "memoryview_at: size is negative (or overflowed): {size}");
        start.view(usize::try_from(size).map_err(negative)?, is_readonly != 0).into_py()
    })
}

fn fill(module: &Module) -> PyResult<()> {
    module.add_class::<array::Array>()?;
    module.add_class::<field::Member>()?;
    module.add_class::<function::Function>()?;
    module.add_class::<pointer::Pointer>()?;
    module.add_class::<record::Structure>()?;
    module.add_class::<record::Union>()?;
    module.add_class::<simple::Simple>()?;
    module.add("ArgumentError", call::argument_error()?)?;
    module.add("__version__", "1.1.0")?;
    let constants = [
        ("CTYPES_MAX_ARGCOUNT", call::MOST_ARGUMENTS as i32),
        ("FUNCFLAG_CDECL", function::CDECL),
        ("FUNCFLAG_PYTHONAPI", function::PYTHON_API),
        ("FUNCFLAG_USE_ERRNO", function::USE_ERRNO),
        ("FUNCFLAG_USE_LASTERROR", function::USE_LAST_ERROR),
        ("RTLD_GLOBAL", os::library::GLOBAL),
        ("RTLD_LOCAL", os::library::LOCAL),
        ("SIZEOF_TIME_T", size_of::<i64>() as i32),
    ];
    constants.into_iter().try_for_each(|(name, value)| module.add(name, value))?;
    let functions = [
        ("_cast_addr", cast as *const ()),
        ("_memmove_addr", memmove as *const ()),
        ("_memoryview_at_addr", memoryview_at as *const ()),
        ("_memset_addr", memset as *const ()),
        ("_string_at_addr", string_at as *const ()),
        ("_wstring_at_addr", wstring_at as *const ()),
    ];
    functions.into_iter().try_for_each(|(name, code)| module.add(name, Address::of(code)))
}
