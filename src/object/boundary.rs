//! The edge between Rust and the C ABI: panics stop here, and results take the forms that slots return.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use super::{Args, IntoPy, Layout, Object, Owned, PyResult, Raised, Sent, ThreadState, Type, thread};
use crate::types::{Bool, Dict, Tuple};

/// A C result type, and its value for "an exception is set".
pub trait Failure {
    const FAILED: Self;
}

macro_rules! failures {
    ($($(for<$generics:ident>)? ($result:ty) = $value:expr),* $(,)?) => {$(
        impl<$($generics)?> Failure for $result {
            const FAILED: Self = $value;
        }
    )*};
}

failures!(
    (()) = (), (i32) = -1, (i64) = -1, (isize) = -1, (u32) = u32::MAX, (u64) = u64::MAX, (usize) = usize::MAX,
    (f64) = -1.0, for<T> (PyResult<T>) = Err(Raised), for<T> (Option<T>) = None,
    for<T> (*mut T) = ptr::null_mut(), for<T> (*const T) = ptr::null(),
);

/// Runs the body of a function that C may call. A panic poisons the instance and becomes an error.
#[inline(always)]
pub fn contain<R: Failure>(body: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        poison(payload);
        R::FAILED
    })
}

/// Records a caught panic in the current instance, which from now on only unwinds.
#[cold]
#[inline(never)]
pub fn poison(payload: Box<dyn Any + Send>) {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    if let Some(thread) = ThreadState::current() {
        thread.instance().poison(text.unwrap_or("unknown cause"));
        let _: Raised = thread.raise_poisoned();
    }
}

/// A `T`, or a result of one: what a slot's Rust function may return.
pub trait Fallible<T> {
    fn into_result(self) -> PyResult<T>;
}

macro_rules! fallible {
    ($($plain:ty),*) => {$(
        impl Fallible<$plain> for $plain {
            #[inline(always)]
            fn into_result(self) -> PyResult<$plain> {
                Ok(self)
            }
        }

        impl Fallible<$plain> for PyResult<$plain> {
            #[inline(always)]
            fn into_result(self) -> Self {
                self
            }
        }
    )*};
}

fallible!((), bool, usize, isize);

#[inline(always)]
pub fn status(result: impl Fallible<()>) -> i32 {
    result.into_result().map_or(-1, |()| 0)
}

#[inline(always)]
pub fn truth(result: impl Fallible<bool>) -> i32 {
    result.into_result().map_or(-1, i32::from)
}

#[inline(always)]
pub fn length(result: impl Fallible<usize>) -> isize {
    result.into_result().map_or(-1, |length| length as isize)
}

#[inline(always)]
pub fn hash(result: impl Fallible<isize>) -> isize {
    result.into_result().map_or(-1, |hash| if hash == -1 { -2 } else { hash })
}

#[inline(always)]
pub fn next(result: PyResult<Option<impl IntoPy>>) -> PyResult<Owned> {
    result?.ok_or(Raised)?.into_py()
}

/// # Safety
/// `out` may be written, and holds nothing that needs dropping.
#[inline(always)]
pub unsafe fn sent(result: PyResult<Sent>, out: *mut Option<Owned>) -> i32 {
    let (status, value) = match result {
        Ok(Sent::Returned(value)) => (0, Some(value)),
        Ok(Sent::Yielded(value)) => (1, Some(value)),
        Err(Raised) => (-1, None),
    };
    // SAFETY: as the caller promises.
    unsafe { out.write(value) };
    status
}

/// The reverse of [`status`] and [`truth`].
#[inline(always)]
pub fn check(status: i32) -> PyResult<bool> {
    if status < 0 { Err(Raised) } else { Ok(status > 0) }
}

/// The value for a setter that does not allow deletion.
pub fn assigned<'a>(this: &Object, name: &str, value: Option<&'a Object>) -> PyResult<&'a Object> {
    value
        .ok_or_else(|| raise!(AttributeError, "attribute '{name}' of '{}' objects cannot be deleted", this.type_name()))
}

/// The value for an attribute that is stored as a number, and so cannot be deleted.
pub fn assigned_number(value: Option<&Object>) -> PyResult<&Object> {
    value.ok_or_else(|| raise!(TypeError, "can't delete numeric/char attribute"))
}

/// The value for an attribute that takes only `True` or `False`.
pub fn assigned_flag(value: Option<&Object>) -> PyResult<bool> {
    let value = assigned_number(value)?;
    if value.is_exact::<Bool>() { value.is_true() } else { Err(raise!(TypeError, "attribute value type must be bool")) }
}

/// The body of a `new`, `init` or `call` slot, from which both the tuple-and-dict form and the vectorcall form derive.
pub trait CallSlot<R> {
    /// # Safety
    /// `this` is an instance of the type, or for `new` the type or a subclass.
    unsafe fn call(this: &Object, args: Args<'_>) -> PyResult<R>;
}

/// The arguments for a built-in `__new__` or `__init__` that has no keywords. If `class` overrides the other of the
/// two, whose address `other` gives, any keywords are meant for that.
#[inline(always)]
pub fn without_foreign_keywords<'a>(class: &Type, other: fn(&Type) -> Option<usize>, args: Args<'a>) -> Args<'a> {
    if args.has_keywords() && other(class) != other(class.built_in_base().0) {
        Args::new(args.positional())
    } else {
        args
    }
}

pub fn install_call<B: CallSlot<Owned>>(class: &Type) {
    unsafe extern "C" fn slot<B: CallSlot<Owned>>(
        this: &Object,
        args: &Tuple,
        named: Option<&Dict>,
    ) -> PyResult<Owned> {
        // SAFETY: a slot is given an instance of its type.
        contain(|| Args::from_tuple_and_dict(args, named, &mut |args| unsafe { B::call(this, args) }))
    }
    class.call.set(Some(slot::<B>));
}

pub fn install_new<B: CallSlot<Owned>>(class: &Type) {
    unsafe extern "C" fn slot<B: CallSlot<Owned>>(
        class: &Type,
        args: Option<&Tuple>,
        named: Option<&Dict>,
    ) -> PyResult<Owned> {
        let args = args.unwrap_or(Tuple::empty());
        // SAFETY: `tp_new` is given its type or a subclass.
        contain(|| Args::from_tuple_and_dict(args, named, &mut |args| unsafe { B::call(class, args) }))
    }
    unsafe extern "C" fn construct<B: CallSlot<Owned>>(
        class: &Object,
        values: *const &Object,
        count: usize,
        names: Option<&Tuple>,
    ) -> PyResult<Owned> {
        // SAFETY: `tp_vectorcall` is not inherited, so it is given its own type and well-formed arguments.
        contain(|| unsafe {
            let args = Args::from_raw(values, count, names);
            let object = B::call(class, args)?;
            if object.has_type(class.cast()) {
                object.initialize(args)?;
            }
            Ok(object)
        })
    }
    class.new.set(Some(slot::<B>));
    class.vectorcall.set(Some(construct::<B>));
    class.direct_slots().inspect(|direct| direct.new.set(Some(B::call)));
}

pub fn install_init<B: CallSlot<()>>(class: &Type) {
    unsafe extern "C" fn slot<B: CallSlot<()>>(this: &Object, args: &Tuple, named: Option<&Dict>) -> i32 {
        // SAFETY: a slot is given an instance of its type.
        contain(|| status(Args::from_tuple_and_dict(args, named, &mut |args| unsafe { B::call(this, args) })))
    }
    class.init.set(Some(slot::<B>));
    class.direct_slots().inspect(|direct| direct.init.set(Some(B::call)));
}

/// Holds C code to the rule that it returns a value or sets an exception, and never both or neither.
#[inline]
pub fn checked<T: Layout>(callable: &Object, result: PyResult<Owned<T>>) -> PyResult<Owned<T>> {
    #[cold]
    fn complain(callable: &Object, complaint: &str) -> Raised {
        let cause = thread().exception.take();
        let raised = callable.repr().map_or_else(|raised| raised, |name| raise!(SystemError, "{name} {complaint}"));
        cause.map_or(raised, |cause| raised.caused_by(cause))
    }
    match (result.is_ok(), thread().exception.is_set()) {
        (true, true) => Err(complain(callable, "returned a result with an exception set")),
        (false, false) => Err(complain(callable, "returned NULL without setting an exception")),
        _ => result,
    }
}
