//! The `builtins` module: its types, its constants, and the functions that are one protocol call each.

mod class_statement;
mod console;
mod execution;
mod reductions;

use crate::object::attribute::attribute_name;
use crate::object::number;
use crate::prelude::*;
use crate::types::class::Super;
use crate::types::descriptor::{ClassMethod, Property, StaticMethod};
use crate::types::iterator::{self, Enumerate, Filter, Map, Reversed, Zip};
use crate::types::{
    ByteArray, Complex, FrozenSet, MemoryView, Range, Set, Slice, ellipsis, exception, not_implemented,
};

pub struct Builtins;

fn add_names(module: &Module) -> PyResult<()> {
    macro_rules! add_classes {
        ($($class:ty)*) => { $(module.add_class::<$class>()?;)* };
    }
    module.add("None", ())?;
    module.add("Ellipsis", ellipsis())?;
    module.add("NotImplemented", not_implemented())?;
    module.add("False", false)?;
    module.add("True", true)?;
    add_classes!(
        Bool MemoryView ByteArray Bytes ClassMethod Complex Dict Enumerate Filter Float FrozenSet Property Int List Map
        Object Range Reversed Set Slice StaticMethod Str Super Tuple Type Zip
    );
    exc::ALL.iter().try_for_each(|&class| module.add(class.name(), class))?;
    module.add("ExceptionGroup", exception::exception_group())?;
    #[cfg(windows)]
    module.add("WindowsError", exc::OSError)?;
    ["EnvironmentError", "IOError"].iter().try_for_each(|alias| module.add(alias, exc::OSError))
}

/// The functions, types, exceptions and constants that all code can name without importing them.
#[module(name = "builtins", exec = add_names, include(console::CONSOLE, execution::EVALUATION, reductions::REDUCTIONS))]
impl Builtins {
    /// A number's distance from zero.
    #[function]
    fn abs(x: &Object) -> PyResult<Owned> {
        number::absolute(x)
    }

    /// The floor of x / y, and the remainder.
    #[function]
    fn divmod(x: &Object, y: &Object) -> PyResult<Owned> {
        number::divmod(x, y)
    }

    /// base ** exp, and then the remainder by `mod` if that is given, which for ints is far quicker than in two steps.
    #[function]
    fn pow(#[named] base: &Object, exp: &Object, #[default(none())] r#mod: &Object) -> PyResult<Owned> {
        number::power(base, exp, r#mod)
    }

    /// The nearest int, or the nearest number with that many decimal places. A tie goes to the even one.
    #[function]
    fn round(#[named] number: &Object, #[default(None)] ndigits: Option<&Object>) -> PyResult<Owned> {
        let rounded = number.call_special(name!("__round__"), ndigits.as_slice())?;
        rounded.ok_or_else(|| raise!(TypeError, "type {} doesn't define __round__ method", number.type_name()))
    }

    /// An integer in base 2.
    ///
    /// >>> bin(5)
    /// '0b101'
    #[function]
    fn bin(number: &Object) -> PyResult<Owned<Str>> {
        number.to_index()?.to_text(2)
    }

    /// An integer in base 8.
    ///
    /// >>> oct(15)
    /// '0o17'
    #[function]
    fn oct(number: &Object) -> PyResult<Owned<Str>> {
        number.to_index()?.to_text(8)
    }

    /// An integer in base 16.
    ///
    /// >>> hex(255)
    /// '0xff'
    #[function]
    fn hex(number: &Object) -> PyResult<Owned<Str>> {
        number.to_index()?.to_text(16)
    }

    /// The character with this code point.
    #[function]
    fn chr(i: &Object) -> PyResult<Owned<Str>> {
        Str::from_ordinal(i.to_isize_clamped()?)
    }

    /// The code point of a character, or the value of a single byte.
    #[function]
    fn ord(character: &Object) -> PyResult<u32> {
        let (length, first) = if let Some(text) = character.downcast::<Str>() {
            (text.len(), text.char_at(0))
        } else if let Some(bytes) = character.downcast::<Bytes>() {
            (bytes.as_slice().len(), bytes.as_slice().first().map(|&byte| byte.into()))
        } else if let Some(bytes) = character.downcast::<ByteArray>() {
            (bytes.len(), bytes.get(0).map(u32::from))
        } else {
            return Err(raise!(TypeError, "ord() expected string of length 1, but {} found", character.type_name()));
        };
        let only = first.filter(|_| length == 1);
        only.ok_or_else(|| raise!(TypeError, "ord() expected a character, but string of length {length} found"))
    }

    /// The object as text for a programmer: often an expression that would make it again.
    #[function]
    fn repr(obj: &Object) -> PyResult<Owned<Str>> {
        obj.repr()
    }

    /// Like repr(), with escapes for the characters outside ASCII.
    #[function]
    fn ascii(obj: &Object) -> PyResult<Owned<Str>> {
        obj.ascii()
    }

    /// The value as text, laid out as the specification asks: what its __format__ gives.
    #[function]
    fn format(value: &Object, #[default(Str::empty())] format_spec: &Str) -> PyResult<Owned<Str>> {
        value.format(format_spec)
    }

    /// Whether the object's type lets it be called.
    #[function]
    fn callable(obj: &Object) -> bool {
        obj.is_callable()
    }

    /// The number that dicts and sets file the object under. Equal objects have the same one.
    #[function]
    fn hash(obj: &Object) -> PyResult<isize> {
        obj.hash()
    }

    /// A number that no other object has while this one lives: its address.
    #[function]
    fn id(obj: &Object) -> PyResult<usize> {
        crate::runtime::audit("builtins.id", || (obj.id(),)).map(|()| obj.id())
    }

    /// How many items a container has.
    #[function]
    fn len(obj: &Object) -> PyResult<usize> {
        obj.length()
    }

    /// Whether the object is an instance of a class, or of any in a tuple or union of classes.
    #[function]
    fn isinstance(obj: &Object, class_or_tuple: &Object) -> PyResult<bool> {
        obj.is_instance(class_or_tuple)
    }

    /// Whether a class is, or derives from, another class, or any in a tuple or union of classes.
    #[function]
    fn issubclass(cls: &Object, class_or_tuple: &Object) -> PyResult<bool> {
        cls.is_subclass(class_or_tuple)
    }

    /// The attribute of that name. A missing one gives the default, or raises AttributeError if there is none.
    #[function]
    fn getattr(object: &Object, name: &Object, default: Option<&Object>) -> PyResult<Owned> {
        let name = attribute_name(name)?;
        match default {
            Some(default) => Ok(object.find_attr(name)?.unwrap_or_else(|| default.retain())),
            None => object.get_attr(name),
        }
    }

    /// Whether reading the attribute of that name gives a value, rather than AttributeError.
    #[function]
    fn hasattr(obj: &Object, name: &Object) -> PyResult<bool> {
        obj.has_attr(attribute_name(name)?)
    }

    /// Sets the attribute of that name.
    #[function]
    fn setattr(obj: &Object, name: &Object, value: &Object) -> PyResult<()> {
        obj.set_attr(attribute_name(name)?, value)
    }

    /// Deletes the attribute of that name.
    #[function]
    fn delattr(obj: &Object, name: &Object) -> PyResult<()> {
        obj.del_attr(attribute_name(name)?)
    }

    /// An iterable's iterator. With a sentinel, an iterator of what calling the object gives, until it gives that.
    #[function]
    fn iter(object: &Object, sentinel: Option<&Object>) -> PyResult<Owned> {
        match sentinel {
            None => object.get_iter(),
            Some(sentinel) if object.is_callable() => iterator::until_sentinel(object, sentinel),
            Some(_) => Err(raise!(TypeError, "iter(v, w): v must be callable")),
        }
    }

    /// An iterator's next item. At the end it gives the default, or raises StopIteration if there is none.
    #[function]
    fn next(iterator: &Object, default: Option<&Object>) -> PyResult<Owned> {
        if !iterator.is_iterator() {
            return Err(raise!(TypeError, "'{}' object is not an iterator", iterator.type_name()));
        }
        match default {
            Some(default) => Ok(iterator.next_item()?.unwrap_or_else(|| default.retain())),
            None => iterator.next_or_stop().map_err(Raised::or_stop_iteration),
        }
    }

    /// An asynchronous iterable's iterator.
    #[function]
    fn aiter(async_iterable: &Object) -> PyResult<Owned> {
        async_iterable.get_async_iter()
    }

    /// An awaitable for an asynchronous iterator's next item. At the end it gives the default, or raises
    /// StopAsyncIteration if there is none.
    #[function]
    fn anext(aiterator: &Object, default: Option<&Object>) -> PyResult<Owned> {
        let refuse = || Err(raise!(TypeError, "'{}' object is not an async iterator", aiterator.type_name()));
        let awaitable = aiterator.call_async_slot(|slots| slots.anext.get()).unwrap_or_else(refuse)?;
        if let Some(default) = default { iterator::with_default(awaitable, default) } else { Ok(awaitable) }
    }
}
