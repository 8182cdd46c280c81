//! `super`: attribute look-up that starts part of the way along a resolution order.

use crate::interp::super_arguments;
use crate::object::attribute::{Callee, attribute_name, no_attribute};
use crate::object::flags;
use crate::prelude::*;

#[layout]
pub struct Super {
    base: Object,
    /// The search starts after this class.
    after: Field<Type>,
    receiver: Field,
    /// The class whose order is searched: the receiver's, or the receiver itself.
    searched: Field<Type>,
}

/// The class whose order `super(after, receiver)` searches.
#[inline]
fn searched_class(after: &Type, receiver: &Object) -> PyResult<Owned<Type>> {
    let as_class = receiver.downcast::<Type>();
    if let Some(class) = as_class.into_iter().chain([receiver.class()]).find(|class| class.is_subtype(after)) {
        return Ok(class.retain());
    }
    let claimed = receiver.find_attr(name!("__class__"))?.and_then(|class| class.downcast_into::<Type>().ok());
    claimed.filter(|class| class.is_subtype(after)).ok_or_else(|| {
        let (kind, name) = as_class.map_or(("instance of", receiver.type_name()), |class| ("type", class.name()));
        raise!(
            TypeError,
            "super(type, obj): obj ({kind} {name}) is not an instance or subtype of type ({}).",
            after.name()
        )
    })
}

/// The attribute from the classes that follow `after`. `__class__` is always the proxy's own.
#[inline]
fn inherited(searched: &Type, after: &Type, name: &Str) -> Option<Owned> {
    let order = searched.mro.get().filter(|_| *name != *"__class__")?;
    let rest = &order.as_slice()[order.iter().position(|class| class.is(after))? + 1..];
    // Mostly the rest is just the order of the next class, whose look-ups are cached.
    let is_whole = |own: Owned<Tuple>| own.len() == rest.len() && own.iter().zip(rest).all(|(own, it)| own.is(it));
    if let Some(next) = rest.first()?.downcast::<Type>().filter(|next| next.mro.get().is_some_and(is_whole)) {
        return next.lookup(name);
    }
    rest.iter().filter_map(|class| class.downcast::<Type>()).find_map(|class| class.own_entry(name))
}

fn bind(attribute: &Object, receiver: &Object, searched: &Type) -> PyResult<Owned> {
    attribute.bind(Some(receiver).filter(|receiver| !receiver.is(searched)), searched)
}

/// A proxy that finds the attributes which the classes after a given one have. In a method it needs no arguments.
#[class(
    name = "super", export = "PySuper_Type", flags(BASE_TYPE),
    fields = fields!(Super: c"__thisclass__" readonly after, c"__self__" readonly receiver, c"__self_class__" readonly searched),
    ends_quietly = true
)]
impl Super {
    /// The plain method that `super(after, instance)` finds for every instance of a class that is not a metaclass.
    pub fn method_of(class: &Type, after: &Type, name: &Str) -> Option<Owned> {
        let is_usual = class.is_subtype(after) && !class.has(flags::TYPE_SUBCLASS);
        inherited(class, after, name).filter(|it| is_usual && it.class().has(flags::METHOD_DESCRIPTOR))
    }

    /// `super(after, receiver).name`, without making the proxy or, where that can be avoided, a bound method.
    pub fn lookup(after: &Type, receiver: &Object, name: &Str) -> PyResult<Callee> {
        if !receiver.is_none() {
            let searched = searched_class(after, receiver)?;
            match inherited(&searched, after, name) {
                Some(function) if function.class().has(flags::METHOD_DESCRIPTOR) && !receiver.is(&searched) => {
                    return Ok(Callee::Unbound(function));
                }
                Some(attribute) => return bind(&attribute, receiver, &searched).map(Callee::Bound),
                None => {}
            }
        }
        Object::call(Self::type_object(), &[after, receiver])?.get_attr(name).map(Callee::Bound)
    }

    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), after: Field::empty(), receiver: Field::empty(), searched: Field::empty() }
            .allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let (after, receiver) = match args.reject_keywords("super")? {
            [] => super_arguments()?,
            given @ [_, _, _, ..] => {
                return Err(raise!(TypeError, "super() expected at most 2 arguments, got {}", given.len()));
            }
            [after, rest @ ..] => {
                let wrong = || raise!(TypeError, "super() argument 1 must be a type, not {}", after.type_name());
                (after.downcast::<Type>().ok_or_else(wrong)?.retain(), rest.first().unwrap_or(&none()).to_object())
            }
        };
        let receiver = Some(receiver).filter(|receiver| !receiver.is_none());
        self.searched.set(receiver.as_ref().map(|receiver| searched_class(&after, receiver)).transpose()?);
        self.receiver.set(receiver);
        self.after.set(after);
        Ok(())
    }

    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        let name = attribute_name(name)?;
        if let (Some(after), Some(receiver), Some(searched)) =
            (self.after.get(), self.receiver.get(), self.searched.get())
            && let Some(attribute) = inherited(&searched, &after, name)
        {
            return bind(&attribute, &receiver, &searched);
        }
        self.generic_attribute(name)?.ok_or_else(|| no_attribute(self, name))
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        match instance.and_then(Object::unless_none).filter(|_| !self.receiver.is_set()) {
            Some(instance) => self.class().to_object().call(&[&self.after.get_or_none(), instance]),
            None => self.into_py(),
        }
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let after = self.after.get();
        let after = after.as_ref().map_or("NULL", |after| after.name());
        match self.searched.get() {
            Some(searched) => Str::format(format_args!("<super: <class '{after}'>, <{} object>>", searched.name())),
            None => Str::format(format_args!("<super: <class '{after}'>, NULL>")),
        }
    }
}
