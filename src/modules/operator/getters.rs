//! Callables that take an item or an attribute from their argument, or call one of its methods.

use std::mem::offset_of;

use crate::object::slots::VectorcallFunction;
use crate::object::{unless_being_shown, within};
use crate::prelude::*;

/// The one argument of a call to a getter of this kind.
#[inline(always)]
fn subject<'a>(kind: &str, args: Args<'a>) -> PyResult<&'a Object> {
    match args.reject_keywords(kind)? {
        [only] => Ok(only),
        other => Err(raise!(TypeError, "{kind} expected 1 argument, got {}", other.len())),
    }
}

/// The arguments for making a getter, of which there must be at least one.
fn selectors(kind: &str, args: Args<'_>) -> PyResult<Owned<Tuple>> {
    match args.reject_keywords(kind)? {
        [] => Err(raise!(TypeError, "{kind} expected 1 argument, got 0")),
        given => Tuple::new(given),
    }
}

/// What `select` gives for a lone selector, or a tuple of that for several.
#[inline(always)]
fn select_each(selectors: &Tuple, select: impl Fn(&Object) -> PyResult<Owned>) -> PyResult<Owned> {
    match selectors.as_slice() {
        [only] => select(only),
        [first, second] => (select(first)?, select(second)?).into_py(),
        many => Tuple::try_collect(many.iter().map(|selector| select(selector))).into_py(),
    }
}

/// A getter as the call that made it.
fn show_call(getter: &Object, args: Args<'_>) -> PyResult<Owned<Str>> {
    let shown = unless_being_shown(getter, || {
        let positional = args.positional().iter().map(|value| value.repr());
        let named = args.keywords().map(|(name, value)| Str::format(format_args!("{name}={}", value.repr()?)));
        Str::join(name!(", "), HeapVec::try_collect(positional.chain(named))?.iter().map(|part| &**part))
    })?;
    Str::format(format_args!("{}({})", getter.type_name(), shown.as_deref().unwrap_or(name!("..."))))
}

#[layout]
pub struct ItemGetter {
    base: Object,
    #[untraced]
    call: VectorcallFunction,
    keys: Owned<Tuple>,
}

/// A callable that gives obj[item], or a tuple of that for each of several items.
#[class(name = "operator.itemgetter", doc_signature = "(item, /, *items)", vectorcall_offset = offset_of!(ItemGetter, call))]
impl ItemGetter {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), call: vectorcall!(ItemGetter::get), keys: selectors("itemgetter", args)? }
            .allocate()
    }

    fn get(&self, args: Args<'_>) -> PyResult<Owned> {
        let container = subject("itemgetter", args)?;
        select_each(&self.keys, |key| {
            let of_tuple = || {
                let items = container.exact::<Tuple>()?.items();
                Some(items[within(key.exact::<Int>()?.compact()? as isize, items.len())?].clone())
            };
            of_tuple().map_or_else(|| container.get_item(key), Ok)
        })
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        show_call(self, Args::new(self.keys.as_slice()))
    }

    /// Describes the getter to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), &self.keys).into_py()
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }
}

#[layout]
pub struct AttributeGetter {
    base: Object,
    #[untraced]
    call: VectorcallFunction,
    names: Owned<Tuple>,
    /// For each name, a tuple of its parts.
    paths: Owned<Tuple>,
}

/// A callable that gives obj.attr, or a tuple of that for each of several names. A name may have dots.
#[class(name = "operator.attrgetter", doc_signature = "(attr, /, *attrs)", vectorcall_offset = offset_of!(AttributeGetter, call))]
impl AttributeGetter {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let names = selectors("attrgetter", args)?;
        let paths = Tuple::try_collect(names.iter().map(|name| {
            let name = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "attribute name must be a string"))?;
            let parts = name.to_exact()?.call_method(name!("split"), &[name!(".")])?.to_tuple()?;
            Tuple::try_collect(parts.iter().filter_map(Object::downcast).map(Str::intern))
        }))?;
        Self { base: Object::blank(), call: vectorcall!(AttributeGetter::get), names, paths }.allocate()
    }

    fn get(&self, args: Args<'_>) -> PyResult<Owned> {
        let start = subject("attrgetter", args)?;
        select_each(&self.paths, |path| {
            let mut parts = path.extract::<&Tuple>()?.iter();
            parts.try_fold(start.retain(), |object, name| object.get_attr(name.extract()?))
        })
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        show_call(self, Args::new(self.names.as_slice()))
    }

    /// Describes the getter to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), &self.names).into_py()
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }
}

#[layout]
pub struct MethodCaller {
    base: Object,
    #[untraced]
    call: VectorcallFunction,
    name: Owned<Str>,
    /// The name and then the method's arguments, the last of which have the `keywords`.
    values: Owned<Tuple>,
    keywords: Option<Owned<Tuple>>,
}

/// A callable that gives obj.name(*args, **kwargs).
#[class(
    name = "operator.methodcaller", doc_signature = "(name, /, *args, **kwargs)",
    vectorcall_offset = offset_of!(MethodCaller, call)
)]
impl MethodCaller {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let name = args.positional().first();
        let name =
            name.ok_or_else(|| raise!(TypeError, "methodcaller needs at least one argument, the method name"))?;
        let name = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "method name must be a string"))?.intern()?;
        let (values, keywords) = (Tuple::new(args.values())?, args.names().map(Tuple::retain));
        Self { base: Object::blank(), call: vectorcall!(MethodCaller::get), name, values, keywords }.allocate()
    }

    /// The arguments from position `first` on.
    fn arguments(&self, first: usize) -> Args<'_> {
        Args::with_names(&self.values.as_slice()[first..], self.keywords.as_deref())
    }

    fn get(&self, args: Args<'_>) -> PyResult<Owned> {
        let object = subject("methodcaller", args)?;
        object.get_method(&self.name)?.call(object, self.arguments(1))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        show_call(self, self.arguments(0))
    }

    /// Describes the caller to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let Some(keywords) = self.arguments(0).keyword_dict()? else { return (self.class(), &self.values).into_py() };
        let partial = crate::runtime::import_from("functools", name!("partial"))?;
        let constructor = partial.call_unpacked(&*Tuple::new(&[self.class(), &self.name])?, Some(&keywords))?;
        (constructor, Tuple::new(self.arguments(1).positional())).into_py()
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }
}
