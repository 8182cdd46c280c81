//! `types.SimpleNamespace`.

use crate::object::unless_being_shown;
use crate::prelude::*;

#[layout]
pub struct SimpleNamespace {
    base: Object,
    #[dict]
    dict: Field<Dict>,
}

/// An object that is nothing but its attributes.
#[class(
    name = "types.SimpleNamespace", export = "_PyNamespace_Type", flags(BASE_TYPE),
    doc_signature = "(mapping_or_iterable=(), /, **kwargs)",
    fields = fields!(SimpleNamespace: c"__dict__" readonly dict), ends_quietly = true
)]
impl SimpleNamespace {
    pub fn new() -> PyResult<Owned<Self>> {
        Self::construct(Self::type_object(), Args::default())
    }

    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), dict: Field::new(Dict::new()?) }.allocate_as(class)
    }

    fn attributes(&self) -> PyResult<Owned<Dict>> {
        self.dict.get_or_try_init(Dict::new)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let given = Dict::new()?;
        given.update_from_arguments(self.class().retain().short_name(), args)?;
        if given.entries().any(|(name, _)| !name.is_a::<Str>()) {
            return Err(raise!(TypeError, "keywords must be strings"));
        }
        self.attributes()?.update(&given)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let shown = unless_being_shown(self, || {
            let mut text = StrBuilder::new();
            for (name, value) in self.attributes()?.duplicate()?.entries() {
                if let Some(name) = name.downcast::<Str>().filter(|name| !name.is_empty()) {
                    let separator = if text.is_empty() { "" } else { ", " };
                    write!(text, "{separator}{name}={}", value.repr()?)?;
                }
            }
            text.finish()
        })?;
        let class = if self.is_exact::<Self>() { "namespace" } else { self.type_name() };
        Str::format(format_args!("{class}({})", shown.as_deref().unwrap_or(name!("..."))))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.downcast::<Self>().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| self.attributes()?.compare(&*other.attributes()?, op)))
    }

    /// Describes the namespace to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), Tuple::empty(), self.attributes()).into_py()
    }

    /// A copy in which the named attributes have other values.
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned<Self>> {
        if !args.positional().is_empty() {
            return Err(raise!(TypeError, "__replace__() takes no positional arguments"));
        }
        let made = Object::call(&self.class().retain(), &[])?;
        let Some(copy) = made.downcast::<Self>() else {
            let (class, found) = (self.class().full_name()?, made.class().full_name()?);
            return Err(raise!(
                TypeError,
                "expect types.SimpleNamespace type, but {class}() returned '{found}' object"
            ));
        };
        copy.attributes()?.update(&*self.attributes()?)?;
        copy.attributes()?.update_from_arguments("__replace__", args).map(|()| copy.retain())
    }
}
