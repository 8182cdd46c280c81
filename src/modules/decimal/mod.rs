//! `_decimal`: the objects around the arithmetic of `rvm_decimal`.

mod context;
mod conversion;
mod format;
mod number;
mod operations;
mod signals;

use rvm_decimal::{Context as Settings, Host, MAX_EXPONENT, MAX_PRECISION, Status, Stopped};

use self::context::{Context, ROUNDINGS, Template, optional_context};
use self::number::Decimal;
use crate::object::state;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::context::ContextVar;

const MOST_INTERCHANGE_BITS: i64 = 512;

/// Gives long numbers the instance's memory, and lets the instance interrupt long work.
pub struct Instance;

impl Host for Instance {
    type Words = HeapVec<u64>;

    fn allocate(count: usize) -> Result<HeapVec<u64>, Stopped> {
        Ok(HeapVec::filled(count, 0)?)
    }

    #[inline]
    fn poll() -> Result<(), Stopped> {
        Ok(poll()?)
    }
}

impl From<Raised> for Stopped {
    fn from(_: Raised) -> Self {
        Self
    }
}

impl From<Stopped> for Raised {
    fn from(_: Stopped) -> Self {
        Self
    }
}

type Value = rvm_decimal::Decimal<Instance>;
type Natural = rvm_decimal::Natural<Instance>;

/// What each instance makes for itself, when it is first needed.
#[derive(Default)]
struct Made {
    variable: Field<ContextVar>,
    templates: [Field<Context>; 3],
    exceptions: Field<Dict>,
    signal_dict: Field<Type>,
    tuple: Field,
    rational: Field,
}

fn variable() -> PyResult<Owned<ContextVar>> {
    let make = || ContextVar::new(ContextVar::type_object(), name!("current_context"), None);
    state::<Made>().variable.get_or_try_init(make)
}

/// The class `DecimalTuple`.
fn tuple_class() -> PyResult<Owned> {
    state::<Made>().tuple.get_or_try_init(|| {
        let namedtuple = import_from("collections", name!("namedtuple"))?;
        let class = namedtuple.call(&[name!("DecimalTuple"), name!("sign digits exponent")])?;
        class.set_attr(name!("__module__"), name!("decimal")).map(|()| class)
    })
}

#[layout]
struct Manager {
    base: Object,
    inner: Owned<Context>,
    outer: Owned<Context>,
}

#[class(name = "decimal.ContextManager", flags(DISALLOW_INSTANTIATION))]
impl Manager {
    /// Makes the new context current, and returns it.
    #[method]
    fn __enter__(&self) -> PyResult<&Context> {
        Decimals::setcontext(&self.inner).map(|()| &*self.inner)
    }

    /// Goes back to the context that was current when this was made.
    #[method]
    fn __exit__(&self, #[rest] _details: &[&Object]) -> PyResult<()> {
        Decimals::setcontext(&self.outer)
    }
}

pub struct Decimals;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Decimal>()?;
    module.add_class::<Context>()?;
    module.add("DecimalTuple", tuple_class())?;
    import_from("numbers", name!("Number"))?.call_method(name!("register"), &[Decimal::type_object()])?;
    signals::exceptions()?.entries().try_for_each(|(name, class)| module.set_attr(name.extract()?, &class))?;
    module.add("DefaultContext", Template::Default.context())?;
    module.add("BasicContext", Template::Basic.context())?;
    module.add("ExtendedContext", Template::Extended.context())?;
    ROUNDINGS.iter().try_for_each(|(name, _)| module.add(name, Str::interned(name)))?;
    module.add("MAX_PREC", MAX_PRECISION)?;
    module.add("MAX_EMAX", MAX_EXPONENT)?;
    module.add("MIN_EMIN", -MAX_EXPONENT)?;
    module.add("MIN_ETINY", Settings::WIDEST.etiny())?;
    module.add("IEEE_CONTEXT_MAX_BITS", MOST_INTERCHANGE_BITS)?;
    module.add("HAVE_CONTEXTVAR", true)?;
    module.add("HAVE_THREADS", true)?;
    // The version of the specification, and that of the library whose behaviour CPython's `decimal` has.
    module.add("__version__", "1.70")?;
    module.add("__libmpdec_version__", "4.0.0")
}

/// The native implementation of `decimal`.
#[module(name = "_decimal", exec = exec)]
impl Decimals {
    /// The current context. A thread starts with a copy of `DefaultContext`.
    #[function]
    #[inline]
    fn getcontext() -> PyResult<Owned<Context>> {
        let variable = variable()?;
        if let Some(Ok(context)) = variable.find(None)?.map(Owned::downcast_into) {
            return Ok(context);
        }
        let context = Template::Default.context()?.fresh_copy()?;
        variable.set(&context).map(|_| context)
    }

    /// Makes a context the current one. One of the module's own three is copied first.
    #[function]
    fn setcontext(context: &Object) -> PyResult<()> {
        let context = context.downcast::<Context>().ok_or_else(|| raise!(TypeError, "argument must be a context"))?;
        let is_template = state::<Made>().templates.iter().any(|template| template.holds(context));
        variable()?.set(&*if is_template { context.fresh_copy()? } else { context.retain() }).map(drop)
    }

    /// localcontext($module, /, ctx=None, **kwargs)
    /// --
    ///
    /// A context manager for working in a copy of a context, by default the current one. Keywords set the copy's
    /// attributes.
    #[function]
    fn localcontext(args: Args<'_>) -> PyResult<Owned<Manager>> {
        let [model, attributes @ ..] = context::LOCAL_SIGNATURE.bind::<9>(args)?;
        let (inner, outer) = (optional_context(model)?.copy()?, Self::getcontext()?);
        inner.configure(attributes)?;
        Manager { base: Object::blank(), inner, outer }.allocate()
    }

    /// A context for the IEEE 754 interchange format of so many bits.
    #[function(name = "IEEEContext")]
    fn interchange_context(bits: isize) -> PyResult<Owned<Context>> {
        let bits = bits as i64;
        if !(1..=MOST_INTERCHANGE_BITS).contains(&bits) || bits % 32 != 0 {
            return Err(raise!(
                ValueError,
                "argument must be a multiple of 32, with a maximum of {MOST_INTERCHANGE_BITS}"
            ));
        }
        let emax = 3 << (bits / 16 + 3);
        let settings = Settings::new(bits / 32 * 9 - 2, emax, 1 - emax);
        Context::with(Context::type_object(), Settings { clamp: true, ..settings }, true, Status::NONE)
    }
}
