//! `collections.defaultdict`.

use crate::object::unless_being_shown;
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[layout]
pub struct DefaultDict {
    base: Dict,
    factory: Field,
}

impl DefaultDict {
    /// A new one of the same class and factory, with these items.
    fn with_items(&self, items: &Object) -> PyResult<Owned> {
        self.class().to_object().call(&[&self.factory.get_or_none(), items])
    }
}

/// A dict in which looking up a missing key stores and returns `default_factory()`. The other arguments are those of dict.
#[class(
    name = "collections.defaultdict", base = Dict, flags(BASE_TYPE), include(SUBSCRIPTABLE),
    fields = fields!(DefaultDict: c"default_factory" writable factory), ends_quietly = true
)]
impl DefaultDict {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Dict::unallocated(), factory: Field::empty() }.allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let (factory, args) = args.split_first().unwrap_or((none(), args));
        if !factory.is_none() && !factory.is_callable() {
            return Err(raise!(TypeError, "first argument must be callable or None"));
        }
        self.factory.set(factory.retain());
        if args.is_empty() { Ok(()) } else { self.update_from_arguments("dict", args) }
    }

    /// Gives a missing key the factory's result and returns that, or without a factory raises KeyError.
    #[method]
    fn __missing__(&self, key: &Object) -> PyResult<Owned> {
        let factory = self.factory.get().filter(|factory| !factory.is_none());
        let value = factory.ok_or_else(|| crate::object::key_error(key))?.call(&[])?;
        // The factory may have set the key itself.
        self.set_default(key, &value)
    }

    /// One of the same class with the same factory and items.
    #[method]
    #[method(name = "__copy__")]
    fn copy(&self) -> PyResult<Owned> {
        self.with_items(self)
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let items = Dict::type_object().attributes().get_item(name!("__repr__"))?.call(&[self])?.str()?;
        let factory = self.factory.get_or_none();
        let factory = unless_being_shown(&factory, || factory.repr())?;
        Str::format(format_args!(
            "{}({}, {items})",
            self.class().short_name(),
            factory.as_deref().unwrap_or(name!("..."))
        ))
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        let model =
            left.downcast::<Self>().or(right.downcast()).filter(|_| left.is_a::<Dict>() && right.is_a::<Dict>());
        or_not_implemented(model.map(|model| {
            let union = model.with_items(left)?;
            union.extract::<&Dict>()?.update(right).map(|()| union.clone())
        }))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let arguments = Tuple::collect(self.factory.get().filter(|factory| !factory.is_none()))?;
        (self.class().retain(), arguments, (), (), self.call_method(name!("items"), &[])?.get_iter()).into_py()
    }
}
