//! Context variables, and the contexts that hold their values.
//!
//! A context is a dict from variables to values. Copies and iterators share it, and whoever then changes it takes a
//! copy first. So starting a task copies nothing.

use std::cell::Cell;

use super::generic_alias::SUBSCRIPTABLE;
use crate::object::{Shared, key_error, release::never_dealloc};
use crate::prelude::*;
use crate::runtime::watchers;

#[layout]
pub struct Context {
    base: Object,
    /// While it is entered, the context that was current before. C code finds it here, as `ctx_prev`.
    outer: Field,
    values: Held<Dict>,
    #[weaklist]
    weaklist: WeakList,
    is_entered: Cell<bool>,
}

fn variable_key(key: &Object) -> PyResult<&ContextVar> {
    key.exact().map_or_else(|| Err(raise!(TypeError, "a ContextVar key was expected, got {}", key.repr()?)), Ok)
}

impl Context {
    fn with_values(values: Owned<Dict>) -> PyResult<Owned<Self>> {
        let (values, outer, weaklist) = (Held::new(values), Field::empty(), WeakList::empty());
        Self { base: Object::blank(), values, outer, weaklist, is_entered: Cell::new(false) }.allocate()
    }

    pub fn empty() -> PyResult<Owned<Self>> {
        Self::with_values(Dict::new()?)
    }

    /// The thread's context, made now if it has none.
    pub fn current() -> PyResult<Owned<Self>> {
        let context = thread().context.get_or_try_init(|| Self::empty().into_py())?;
        Ok(context.extract::<&Self>()?.retain())
    }

    pub fn enter(&self) -> PyResult<()> {
        if self.is_entered.replace(true) {
            return Err(raise!(RuntimeError, "cannot enter context: {} is already entered", self.repr()?));
        }
        self.outer.set(thread().context.replace(self.to_object()));
        watchers::CONTEXT_SWITCHED.announce(self, None);
        Ok(())
    }

    pub fn exit(&self) -> PyResult<()> {
        if !self.is_entered.get() {
            return Err(raise!(RuntimeError, "cannot exit context: {} has not been entered", self.repr()?));
        }
        if !thread().context.holds(self) {
            return Err(raise!(
                RuntimeError,
                "cannot exit context: thread state references a different context object"
            ));
        }
        self.is_entered.set(false);
        thread().context.set(self.outer.take());
        if watchers::are_in_use() {
            watchers::CONTEXT_SWITCHED.announce(&thread().context.get_or_none(), None);
        }
        Ok(())
    }

    #[inline]
    fn value_of(&self, variable: &ContextVar) -> PyResult<Option<Owned>> {
        self.values.get().get_hashed(variable, variable.identity_hash())
    }

    /// Sets or removes a variable's value, and gives the old one.
    fn exchange(&self, variable: &ContextVar, value: Option<Owned>) -> PyResult<Option<Owned>> {
        /// The context's own reference, and the one taken to count them.
        const UNSHARED: u32 = 2;
        if self.values.get().reference_count() > UNSHARED {
            self.values.set(self.values.get().duplicate()?);
        }
        match value {
            Some(value) => self.values.get().replace(variable, value),
            None => self.values.get().remove(variable),
        }
    }

    fn walk(&self) -> Walk {
        Walk { base: Object::blank(), values: self.values.get(), position: Cell::new(0) }
    }
}

/// The values of context variables, as a mapping that cannot be assigned to.
#[class(name = "_contextvars.Context", export = "PyContext_Type")]
impl Context {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        if args.is_empty() { Self::empty() } else { Err(raise!(TypeError, "Context() does not accept any arguments")) }
    }

    /// Calls a function with this context as the current one, and returns its result.
    #[method]
    fn run(&self, args: Args<'_>) -> PyResult<Owned> {
        let (function, args) =
            args.split_first().ok_or_else(|| raise!(TypeError, "run() missing 1 required positional argument"))?;
        self.enter()?;
        let result = function.call_with(args);
        self.exit().and(result)
    }

    /// A context with the same values.
    #[method]
    pub fn copy(&self) -> PyResult<Owned<Self>> {
        Self::with_values(self.values.get())
    }

    /// A variable's value, or `default` if it has none here.
    #[method]
    fn get(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        Ok(self.value_of(variable_key(key)?)?.unwrap_or_else(|| default.retain()))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        self.value_of(variable_key(key)?)?.ok_or_else(|| key_error(key))
    }

    #[slot(contains)]
    fn has(&self, key: &Object) -> PyResult<bool> {
        Ok(self.value_of(variable_key(key)?)?.is_some())
    }

    #[slot]
    fn mapping_length(&self) -> usize {
        self.values.get().len()
    }

    #[slot(compare)]
    fn compare_values(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.exact::<Self>().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| self.values.get().as_object().compare(&other.values.get(), op)))
    }

    /// The variables that have a value.
    #[method]
    #[slot(iter)]
    fn keys(&self) -> PyResult<Owned<Keys>> {
        Keys { base: self.walk() }.allocate()
    }

    /// The values.
    #[method]
    fn values(&self) -> PyResult<Owned<Values>> {
        Values { base: self.walk() }.allocate()
    }

    /// Each variable with its value.
    #[method]
    fn items(&self) -> PyResult<Owned<Items>> {
        Items { base: self.walk() }.allocate()
    }
}

#[layout]
struct Walk {
    base: Object,
    values: Owned<Dict>,
    position: Cell<usize>,
}

impl Walk {
    fn step(&self) -> Option<(Owned, Owned)> {
        let position = self.values.next_position(self.position.get())?;
        self.position.set(position + 1);
        self.values.key_at(position).zip(self.values.value_at(position))
    }
}

macro_rules! iterators {
    ($($class:ident $name:literal $pick:expr;)*) => {$(
        #[layout]
        struct $class {
            base: Walk,
        }

        #[class(name = $name, flags(DISALLOW_INSTANTIATION))]
        impl $class {
            #[slot]
            fn next(&self) -> PyResult<Option<impl IntoPy + use<>>> {
                Ok(self.step().map($pick))
            }

            #[slot]
            fn mapping_length(&self) -> usize {
                self.values.len()
            }
        }
    )*};
}

iterators! {
    Keys "keys" |entry| entry.0;
    Values "values" |entry| entry.1;
    Items "items" |entry| entry;
}

#[layout]
pub struct ContextVar {
    base: Object,
    name: Owned<Str>,
    default: Field,
}

/// A variable that has a value of its own in each context.
#[class(name = "_contextvars.ContextVar", export = "PyContextVar_Type", include(SUBSCRIPTABLE))]
impl ContextVar {
    #[slot]
    pub fn new(class: &Type, name: &Object, #[keyword] default: Option<&Object>) -> PyResult<Owned<Self>> {
        let text = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "context variable name must be a str"))?;
        name.hash()?;
        let default = Field::new(default.map(Object::retain));
        Self { base: Object::blank(), name: text.retain(), default }.allocate_as(class)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        write!(text, "<ContextVar name={}", self.name.as_object().repr()?)?;
        if let Some(default) = self.default.get() {
            write!(text, " default={}", default.repr()?)?;
        }
        write!(text, " at {self:p}>")?;
        text.finish()
    }

    /// The value in the current context, or else `default`, or else the variable's own default.
    pub fn find(&self, default: Option<&Object>) -> PyResult<Option<Owned>> {
        let context = thread().context.get();
        let value = context.as_deref().and_then(Object::exact::<Context>).map_or(Ok(None), |it| it.value_of(self))?;
        Ok(value.or_else(|| default.map(Object::retain)).or_else(|| self.default.get()))
    }

    /// The value in the current context, or else `default`, or else the variable's own. Raises LookupError for none.
    #[method]
    fn get(&self, default: Option<&Object>) -> PyResult<Owned> {
        self.find(default)?.ok_or_else(|| exc::LookupError.raise(&[self]))
    }

    /// Sets the value in the current context, and returns a token with which to undo that.
    #[method]
    pub fn set(&self, value: &Object) -> PyResult<Owned<Token>> {
        let (context, variable) = (Context::current()?, self.retain());
        let token = Token { base: Object::blank(), context, variable, old: Field::empty(), is_used: Cell::new(false) };
        let token = token.allocate()?;
        token.old.set(token.context.exchange(self, Some(value.retain()))?);
        Ok(token)
    }

    /// Puts back the value that the variable had before the `set` that gave the token.
    #[method]
    pub fn reset(&self, token: &Object) -> PyResult<()> {
        match token.exact::<Token>() {
            None => Err(raise!(TypeError, "expected an instance of Token, got {}", token.repr()?)),
            Some(it) if it.is_used.get() => Err(raise!(RuntimeError, "{} has already been used once", token.repr()?)),
            Some(it) if !it.variable.is(self) => {
                Err(raise!(ValueError, "{} was created by a different ContextVar", token.repr()?))
            }
            Some(it) if !thread().context.holds(&it.context) => {
                Err(raise!(ValueError, "{} was created in a different Context", token.repr()?))
            }
            Some(token) => {
                token.is_used.set(true);
                token.context.exchange(self, token.old.get()).map(drop)
            }
        }
    }

    /// The name that the variable was given.
    #[getter]
    fn name(&self) -> &Str {
        &self.name
    }
}

#[layout]
pub struct Token {
    base: Object,
    context: Owned<Context>,
    variable: Owned<ContextVar>,
    old: Field,
    is_used: Cell<bool>,
}

/// What undoes the setting of a context variable. As a context manager, it does so on leaving.
#[class(
    name = "_contextvars.Token", export = "PyContextToken_Type", include(SUBSCRIPTABLE),
    setup = |class| {
        class.hash.set(Some(crate::object::unhashable));
        class.attributes().set_str("MISSING", missing())
    }
)]
impl Token {
    #[slot]
    fn new(_class: &Type, _args: Args<'_>) -> PyResult<()> {
        Err(raise!(RuntimeError, "Tokens can only be created by ContextVars"))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let used = if self.is_used.get() { " used" } else { "" };
        Str::format(format_args!("<Token{used} var={} at {self:p}>", self.variable.repr()?))
    }

    #[method]
    fn __enter__(&self) -> &Self {
        self
    }

    #[method]
    fn __exit__(&self, _type: &Object, _val: &Object, _tb: &Object) -> PyResult<()> {
        self.variable.reset(self)
    }

    /// The variable that was set.
    #[getter]
    fn var(&self) -> &ContextVar {
        &self.variable
    }

    /// The value that it had before, or Token.MISSING.
    #[getter]
    fn old_value(&self) -> Owned {
        self.old.get().unwrap_or_else(|| missing().retain())
    }
}

#[layout]
struct Missing {
    base: Object,
}

fn missing() -> &'static Object {
    static VALUE: Shared<Object> = Shared(Object::of_static::<Missing>());
    Missing::type_object();
    &VALUE.0
}

#[class(name = "Token.MISSING", flags(DISALLOW_INSTANTIATION), dealloc = never_dealloc)]
impl Missing {
    #[slot]
    fn repr(&self) -> &'static Str {
        name!("<Token.MISSING>")
    }
}
