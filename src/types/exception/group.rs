//! Groups of exceptions, and how `except*` takes them apart and puts them together again.

use rustc_hash::FxHashSet;

use crate::object::{check_stack, state};
use crate::prelude::*;
use crate::types::class::new_class;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[layout]
pub struct BaseExceptionGroup {
    base: BaseException,
    message: Field,
    members: Field<Tuple>,
    /// The `repr` of the members as they were given, if that was neither a list nor a tuple.
    shown_members: Field<Str>,
}

/// The class `ExceptionGroup`. It has two bases, so each instance makes its own.
pub fn exception_group() -> PyResult<Owned<Type>> {
    #[derive(Default)]
    struct Made(Field<Type>);
    let doc = "Several errors that are raised together.";
    state::<Made>()
        .0
        .get_or_try_init(|| new_class("builtins", "ExceptionGroup", &[exc::BaseExceptionGroup, exc::Exception], doc))
}

type Predicate<'a> = &'a dyn Fn(&BaseException) -> PyResult<bool>;

/// What of an exception a predicate accepts, and what it does not.
type Parts = (Option<Owned>, Option<Owned>);

fn split(exception: &BaseException, accepts: Predicate<'_>, wants_rest: bool) -> PyResult<Parts> {
    if accepts(exception)? {
        return Ok((Some(exception.to_object()), None));
    }
    let Some(group) = exception.downcast::<BaseExceptionGroup>() else {
        return Ok((None, wants_rest.then(|| exception.to_object())));
    };
    check_stack(" in exceptiongroup_split_recursive")?;
    let (mut matched, mut rest) = (HeapVec::new(), HeapVec::new());
    for member in group.member_tuple().iter().filter_map(Object::downcast) {
        poll()?;
        let parts = split(member, accepts, wants_rest)?;
        matched.extend(parts.0)?;
        rest.extend(parts.1)?;
    }
    Ok((group.subset(matched)?, group.subset(rest)?))
}

/// Several exceptions that are raised together.
#[class(
    name = "BaseExceptionGroup", base = BaseException, flags(BASE_TYPE),
    fields = fields!(BaseExceptionGroup: c"message" readonly message, c"exceptions" readonly members),
    include(SUBSCRIPTABLE), ends_quietly = true
)]
impl BaseExceptionGroup {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let &[message, sequence] = args.positional() else {
            let count = args.positional().len();
            return Err(raise!(TypeError, "BaseExceptionGroup.__new__() takes exactly 2 arguments ({count} given)"));
        };
        if !message.is_a::<Str>() {
            let found = if message.is_none() { "None" } else { message.type_name() };
            return Err(raise!(TypeError, "BaseExceptionGroup.__new__() argument 1 must be str, not {found}"));
        }
        if !sequence.is_sequence() {
            return Err(raise!(TypeError, "second argument (exceptions) must be a sequence"));
        }
        let shown = (!sequence.is_a::<List>() && !sequence.is_a::<Tuple>()).then(|| sequence.repr()).transpose()?;
        let members = sequence.to_tuple()?;
        if members.is_empty() {
            return Err(raise!(ValueError, "second argument (exceptions) must be a non-empty sequence"));
        }
        if let Some(index) = members.iter().position(|member| !member.is_a::<BaseException>()) {
            return Err(raise!(ValueError, "Item {index} of second argument (exceptions) is not an exception"));
        }
        let narrower = exception_group()?;
        let class = match members.iter().all(|member| member.has_type(exc::Exception)) {
            true if class.is(Self::type_object()) => &narrower,
            false if class.is(&narrower) => {
                return Err(raise!(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup"));
            }
            false if class.is_subtype(exc::Exception) => {
                return Err(raise!(TypeError, "Cannot nest BaseExceptions in '{}'", class.name()));
            }
            _ => class,
        };
        let group = super::allocate::<Self>(class, args.positional())?;
        group.message.set(message.retain());
        group.members.set(members);
        group.shown_members.set(shown);
        Ok(group)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_plain(args)
    }

    pub fn member_tuple(&self) -> Owned<Tuple> {
        self.members.get().unwrap_or_else(|| Tuple::empty().retain())
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        let count = self.member_tuple().len();
        let plural = if count > 1 { "s" } else { "" };
        Str::format(format_args!("{} ({count} sub-exception{plural})", self.message.get_or_none().str()?))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let members = match (self.shown_members.get(), self.arguments().as_slice()) {
            (Some(shown), _) => shown,
            (None, [_, given]) if given.is_a::<List>() => self.member_tuple().to_list()?.as_object().repr()?,
            (None, _) => self.member_tuple().as_object().repr()?,
        };
        let message = self.message.get_or_none().repr()?;
        Str::format(format_args!("{}({message}, {members})", self.class().short_name()))
    }

    /// A group with the same message and other members. Subclasses override it to keep their class.
    #[method]
    fn derive(&self, excs: &Object) -> PyResult<Owned> {
        Object::call(Self::type_object(), &[&self.message.get_or_none(), excs])
    }

    /// A group of some of the members, with this one's history.
    fn subset(&self, members: HeapVec<Owned>) -> PyResult<Option<Owned>> {
        if members.is_empty() {
            return Ok(None);
        }
        let derived = self.call_method(name!("derive"), &[&*members.into_py()?])?;
        let group = derived.downcast::<Self>();
        let group = group.ok_or_else(|| raise!(TypeError, "derive must return an instance of BaseExceptionGroup"))?;
        self.traceback.get().inspect(|traceback| group.traceback.set(traceback.clone()));
        group.context.set(self.context.get());
        group.cause.set(self.cause.get());
        group.suppress_context.set(true);
        if let Some(notes) = self.find_attr(name!("__notes__"))?.filter(|notes| notes.is_sequence()) {
            group.set_attr(name!("__notes__"), &*notes.to_list()?)?;
        }
        Ok(Some(derived))
    }

    fn split_by(&self, condition: &Object, wants_rest: bool) -> PyResult<Parts> {
        let is_class = |it: &Object| it.downcast().is_some_and(Type::is_exception_class);
        if condition.is_callable() && !condition.is_a::<Type>() {
            split(self, &|exception| condition.call(&[exception])?.is_true(), wants_rest)
        } else if is_class(condition) || condition.exact::<Tuple>().is_some_and(|classes| classes.iter().all(is_class))
        {
            split(self, &|exception| Ok(exception.matches(condition)), wants_rest)
        } else {
            Err(raise!(
                TypeError,
                "expected an exception type, a tuple of exception types, or a callable (other than a class)"
            ))
        }
    }

    /// The part that matches a class, a tuple of classes or a predicate, and the rest. An empty part is None.
    #[method]
    fn split(&self, matcher_value: &Object) -> PyResult<Parts> {
        self.split_by(matcher_value, true)
    }

    /// The first of what split() gives.
    #[method]
    fn subgroup(&self, matcher_value: &Object) -> PyResult<Option<Owned>> {
        Ok(self.split_by(matcher_value, false)?.0)
    }
}

fn group_of(members: &Object) -> PyResult<Owned> {
    Object::call(exc::BaseExceptionGroup, &[Str::empty(), members])
}

/// What an `except*` clause catches of an exception or of `None`, and what it leaves. Either may be `None`.
pub fn match_group(raised: &Object, pattern: &Object) -> PyResult<(Owned, Owned)> {
    let is_match = raised.downcast::<BaseException>().is_some_and(|exception| exception.matches(pattern));
    match (is_match, raised.is_a::<BaseExceptionGroup>()) {
        (true, true) => Ok((raised.retain(), none().retain())),
        (true, false) => Ok((group_of(&*Tuple::new(&[raised])?)?, none().retain())),
        (false, false) => Ok((none().retain(), raised.retain())),
        (false, true) => {
            let (parts, class) = (raised.call_method(name!("split"), &[pattern])?, raised.type_name());
            match parts.exact::<Tuple>().map(Tuple::items) {
                Some([matched, rest, ..]) => Ok((matched.clone(), rest.clone())),
                Some(few) => {
                    Err(raise!(TypeError, "{class}.split must return a 2-tuple, got tuple of size {}", few.len()))
                }
                None => Err(raise!(TypeError, "{class}.split must return a tuple, not {}", parts.type_name())),
            }
        }
    }
}

fn gather_leaves(exception: &Object, leaves: &mut FxHashSet<usize>) -> PyResult<()> {
    let Some(group) = exception.downcast::<BaseExceptionGroup>() else {
        leaves.insert(exception.id());
        return Ok(());
    };
    check_stack(" in collect_exception_group_leaf_ids")?;
    poll()?;
    group.member_tuple().iter().try_for_each(|member| gather_leaves(member, leaves))
}

/// What a `try` with `except*` clauses raises in the end, or `None`. `outcomes` has what each clause raised, or `None`,
/// and what none of them caught. Parts of the original that were raised again go back into its shape.
pub fn prepare_reraise_star(original: &Object, outcomes: &List) -> PyResult<Owned> {
    let Some(original) = original.downcast::<BaseExceptionGroup>() else { return outcomes.get(0).into_py() };
    let history = |it: &BaseException| [&it.traceback, &it.cause, &it.context].map(|field| field.get_or_none().id());
    let (mut raised, mut leaves) = (HeapVec::new(), FxHashSet::default());
    for outcome in outcomes.iter().filter_map(|outcome| outcome.downcast_into::<BaseException>().ok()) {
        match history(&outcome) == history(original) {
            true => gather_leaves(&outcome, &mut leaves)?,
            false => raised.push(outcome.into_object())?,
        }
    }
    raised.extend(split(original, &|exception| Ok(leaves.contains(&exception.id())), false)?.0)?;
    if raised.len() > 1 { group_of(&*raised.into_py()?) } else { raised.pop().into_py() }
}
