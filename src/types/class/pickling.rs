//! How `pickle` and `copy` take apart an object whose class says nothing about it.

use std::ptr;

use crate::object::flags;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::NativeFunction;

#[methods(PICKLING)]
impl Object {
    /// Describes the object to pickle, for the given protocol.
    #[method]
    fn __reduce_ex__(&self, protocol: i32) -> PyResult<Owned> {
        if let Some(reduce) = self.find_attr(name!("__reduce__"))? {
            let plain = Object::type_object().lookup(name!("__reduce__"));
            let of_class = self.class().retain().get_attr(name!("__reduce__"))?;
            if plain.is_none_or(|plain| !plain.is(&of_class)) {
                return reduce.call(&[]);
            }
        }
        reduce(self, protocol)
    }

    /// Describes the object to pickle.
    #[method(name = "__reduce__")]
    fn reduce_plainly(&self) -> PyResult<Owned> {
        reduce(self, 0)
    }

    /// The object's attributes, in the form that pickle restores.
    #[method]
    fn __getstate__(&self) -> PyResult<Owned> {
        default_state(self, false)
    }
}

fn cannot_pickle(object: &Object) -> Raised {
    raise!(TypeError, "cannot pickle '{}' object", object.type_name())
}

fn reduce(object: &Object, protocol: i32) -> PyResult<Owned> {
    if protocol < 2 {
        return import_from("copyreg", name!("_reduce_ex"))?.call(&[object, &*protocol.into_py()?]);
    }
    let class = object.class().retain();
    class.new.get().ok_or_else(|| cannot_pickle(object))?;
    let arguments = new_arguments(object)?;
    let (constructor, passed) = match &arguments {
        Some((positional, Some(keywords))) if !keywords.is_empty() => {
            (name!("__newobj_ex__"), Tuple::new(&[&class, positional, keywords])?)
        }
        _ => {
            let positional = arguments.iter().flat_map(|(positional, _)| positional.iter());
            (name!("__newobj__"), Tuple::try_collect([class.as_object()].into_iter().chain(positional))?)
        }
    };
    let constructor = import_from("copyreg", constructor)?;
    let (is_list, is_dict) = (object.is_a::<List>(), object.is_a::<Dict>());
    let state = state_of(object, arguments.is_none() && !is_list && !is_dict)?;
    let items = is_list.then(|| object.get_iter()).transpose()?;
    let pairs = is_dict.then(|| object.call_method(name!("items"), &[])?.get_iter()).transpose()?;
    (constructor, passed, state, items, pairs).into_py()
}

type NewArguments = (Owned<Tuple>, Option<Owned<Dict>>);

fn new_arguments(object: &Object) -> PyResult<Option<NewArguments>> {
    fn expect<T: Class>(value: &Object, complaint: &str) -> PyResult<Owned<T>> {
        value.downcast().map(T::retain).ok_or_else(|| raise!(TypeError, "{complaint}, not '{}'", value.type_name()))
    }
    let Some(both) = object.call_special(name!("__getnewargs_ex__"), &[])? else {
        let Some(positional) = object.call_special(name!("__getnewargs__"), &[])? else { return Ok(None) };
        return Ok(Some((expect(&positional, "__getnewargs__ should return a tuple")?, None)));
    };
    let both = expect::<Tuple>(&both, "__getnewargs_ex__ should return a tuple")?;
    let &[positional, keywords] = both.as_slice() else {
        return Err(raise!(ValueError, "__getnewargs_ex__ should return a tuple of len 2, not {}", both.len()));
    };
    let positional = expect(positional, "first item of the tuple returned by __getnewargs_ex__ must be a tuple")?;
    let keywords = expect(keywords, "second item of the tuple returned by __getnewargs_ex__ must be a dict")?;
    Ok(Some((positional, Some(keywords))))
}

/// `is_all` means that nothing but the state will restore the object, so native fields would be lost.
fn state_of(object: &Object, is_all: bool) -> PyResult<Owned> {
    let method = object.get_attr(name!("__getstate__"))?;
    let is_default = method.exact::<NativeFunction>().is_some_and(|function| {
        PICKLING.methods.iter().any(|it| it.name() == "__getstate__" && ptr::eq(it, function.definition()))
            && function.first_argument().is_some_and(|receiver| receiver.is(object))
    });
    if is_default { default_state(object, is_all) } else { method.call(&[]) }
}

fn slot_names(class: &Type) -> PyResult<Option<Owned<List>>> {
    let cached = class.attributes().get_str(name!("__slotnames__"));
    let is_cached = cached.is_some();
    let names = cached.map_or_else(|| import_from("copyreg", name!("_slotnames"))?.call(&[class]), Ok)?;
    match names.downcast_into::<List>() {
        Ok(names) => Ok(Some(names)),
        Err(other) if other.is_none() => Ok(None),
        Err(other) if is_cached => {
            Err(raise!(TypeError, "{}.__slotnames__ should be a list or None, not {}", class.name(), other.type_name()))
        }
        Err(_) => Err(raise!(TypeError, "copyreg._slotnames didn't return a list or None")),
    }
}

fn default_state(object: &Object, is_all: bool) -> PyResult<Owned> {
    let class = object.class().retain();
    if is_all && class.item_size.get() != 0 {
        return Err(raise!(TypeError, "cannot pickle {} objects", class.name()));
    }
    let dict = object.dict_field().is_some().then(|| object.dict_attribute().catch(exc::AttributeError)).transpose()?;
    let dict = dict.flatten().filter(|dict| !dict.is_empty());
    let names = slot_names(&class)?;
    let count = names.as_ref().map_or(0, |names| names.len());
    let has_dict_word = class.dict_offset.get() != 0 && !class.has(flags::MANAGED_DICT);
    let words = count + usize::from(has_dict_word) + usize::from(class.weaklist_offset.get() > 0);
    if is_all && class.basic_size.get() > size_of::<Object>() + words * size_of::<Field>() {
        return Err(cannot_pickle(object));
    }
    let slots = Dict::new()?;
    for name in names.iter().flat_map(|names| names.iter()) {
        if let Some(value) = object.find_attr(crate::object::attribute::attribute_name(&name)?)? {
            slots.set(&name, &value)?;
        }
        if names.as_ref().is_some_and(|names| names.len() != count) {
            return Err(raise!(RuntimeError, "__slotnames__ changed size during iteration"));
        }
    }
    if slots.is_empty() { dict.into_py() } else { (dict, slots).into_py() }
}
