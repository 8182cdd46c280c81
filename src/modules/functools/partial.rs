//! `functools.partial`, and the placeholder for the arguments that it leaves open.

use std::mem::offset_of;

use crate::object::slots::VectorcallFunction;
use crate::object::{Shared, borrow_all, release::never_dealloc, unless_being_shown};
use crate::prelude::*;
use crate::types::class::instance::DICT_PROPERTY;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[layout]
pub struct Placeholder {
    base: Object,
}

static PLACEHOLDER: Shared<Placeholder> = Shared(Placeholder { base: Object::of_static::<Placeholder>() });

pub fn placeholder() -> &'static Object {
    &PLACEHOLDER.0
}

/// The type of the one object that holds a place among the arguments of a partial.
#[class(name = "functools._PlaceholderType", dealloc = never_dealloc)]
impl Placeholder {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<&'static Object> {
        if args.is_empty() { Ok(placeholder()) } else { Err(raise!(TypeError, "PlaceholderType takes no arguments")) }
    }

    #[slot(repr)]
    #[method(name = "__reduce__")]
    fn name(&self) -> &'static str {
        "Placeholder"
    }
}

#[layout]
pub struct Partial {
    base: Object,
    /// Missing only after the collector has broken a cycle.
    function: Field,
    arguments: Field<Tuple>,
    keywords: Held<Dict>,
    #[dict]
    dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

fn open_places(arguments: &[&Object]) -> usize {
    arguments.iter().filter(|argument| argument.is(placeholder())).count()
}

/// The frozen arguments with their open places filled from `given`, and then the rest of that.
fn fill<'a>(frozen: &[&'a Object], given: &[&'a Object]) -> PyResult<HeapVec<&'a Object>> {
    let (mut all, mut given) = (HeapVec::with_capacity(frozen.len() + given.len())?, given.iter());
    all.extend(frozen.iter().map(|it| *if it.is(placeholder()) { given.next().unwrap_or(it) } else { it }))?;
    all.extend(given.copied()).map(|()| all)
}

fn refuse_trailing_placeholder(arguments: &[&Object]) -> PyResult<()> {
    match arguments.last() {
        Some(last) if last.is(placeholder()) => Err(raise!(TypeError, "trailing Placeholders are not allowed")),
        _ => Ok(()),
    }
}

impl Partial {
    fn arguments(&self) -> Owned<Tuple> {
        self.arguments.get().unwrap_or_else(|| Tuple::empty().retain())
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let (function, frozen, keywords) = (self.function.get_or_none(), self.arguments(), self.keywords.get());
        let (needed, given) = (open_places(frozen.as_slice()), args.positional().len());
        if given < needed {
            let expected = format_args!("expected at least {needed}, got {given}");
            return Err(raise!(TypeError, "missing positional arguments in 'partial' call; {expected}"));
        }
        if keywords.is_empty() {
            return match frozen.as_slice() {
                [] => function.call_with(args),
                [first] => args.with_first(first, |args| function.call_with(args)),
                frozen => function.call_with(Args::with_names(&fill(frozen, args.values())?, args.names())),
            };
        }
        let keywords = if args.has_keywords() { keywords.duplicate()? } else { keywords };
        args.keywords().try_for_each(|(name, value)| keywords.set(name, value))?;
        let positional = Tuple::new(&fill(frozen.as_slice(), args.positional())?)?;
        Args::from_tuple_and_dict(&positional, Some(&keywords), &mut |args| function.call_with(args))
    }

    fn describe(&self) -> PyResult<Owned<Str>> {
        let (function, arguments, keywords) = (self.function.get_or_none(), self.arguments(), self.keywords.get());
        let mut text = StrBuilder::new();
        for argument in arguments.iter() {
            text.push_text(", ")?;
            text.push_str(&*argument.repr()?)?;
        }
        for (name, value) in HeapVec::collect(keywords.entries())? {
            write!(text, ", {}={}", name.str()?, value.repr()?)?;
        }
        let class = self.class().retain();
        let (module, name) = (class.as_object().get_attr(name!("__module__"))?.str()?, class.qualified_name()?);
        Str::format(format_args!("{module}.{name}({}{})", function.repr()?, text.finish()?))
    }
}

/// A function with some of its arguments given in advance.
#[class(
    name = "functools.partial", flags(BASE_TYPE), include(SUBSCRIPTABLE, DICT_PROPERTY),
    vectorcall_offset = offset_of!(Partial, vectorcall), doc_signature = "(func, /, *args, **keywords)",
    fields = fields!(Partial: c"func" readonly function, c"args" readonly arguments, c"keywords" readonly keywords),
    ends_quietly = true
)]
impl Partial {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let (function, args) =
            args.split_first().ok_or_else(|| raise!(TypeError, "type 'partial' takes at least one argument"))?;
        if !function.is_callable() {
            return Err(raise!(TypeError, "the first argument must be callable"));
        }
        refuse_trailing_placeholder(args.positional())?;
        if args.keywords().any(|(_, value)| value.is(placeholder())) {
            return Err(raise!(TypeError, "Placeholder cannot be passed as a keyword argument"));
        }
        // A partial of a plain partial becomes one.
        let is_plain = |it: &&Self| !it.dict.is_set() && it.vectorcall_function().is_some();
        let (function, arguments, keywords) = match function.downcast::<Self>().filter(is_plain) {
            Some(inner) => {
                let arguments = Tuple::new(&fill(borrow_all(inner.arguments().items()), args.positional())?)?;
                (inner.function.get_or_none(), arguments, inner.keywords.get().duplicate()?)
            }
            None => (function.retain(), Tuple::new(args.positional())?, Dict::new()?),
        };
        args.keywords().try_for_each(|(name, value)| keywords.set(name, value))?;
        let (function, arguments, keywords) = (Field::new(function), Field::new(arguments), Held::new(keywords));
        let (dict, weaklist, vectorcall) = (Field::empty(), WeakList::empty(), vectorcall!(Partial::invoke));
        Self { base: Object::blank(), function, arguments, keywords, dict, weaklist, vectorcall }.allocate_as(class)
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        super::bind_as_method(self, instance)
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        unless_being_shown(self, || self.describe())?.map_or_else(|| Str::new("..."), Ok)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let state = (self.function.get(), self.arguments(), self.keywords.get(), self.dict.get());
        (self.class(), (self.function.get(),), state).into_py()
    }

    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        let invalid = || raise!(TypeError, "invalid partial state");
        let Some(&[function, arguments, keywords, dict]) = state.downcast().map(Tuple::as_slice) else {
            return Err(invalid());
        };
        let [keywords, dict] =
            [keywords, dict].map(|it| it.unless_none().map(|it| it.downcast::<Dict>().ok_or_else(invalid)));
        let (keywords, dict) = (keywords.transpose()?, dict.transpose()?);
        let arguments = arguments.downcast::<Tuple>().filter(|_| function.is_callable()).ok_or_else(invalid)?;
        refuse_trailing_placeholder(arguments.as_slice())?;
        let arguments = arguments.to_tuple()?;
        let keywords = keywords
            .map_or_else(Dict::new, |it| if it.is_exact::<Dict>() { Ok(it.retain()) } else { it.duplicate() })?;
        self.function.set(function.retain());
        self.arguments.set(arguments);
        self.keywords.set(keywords);
        self.dict.set(dict.map(Dict::retain));
        Ok(())
    }
}
