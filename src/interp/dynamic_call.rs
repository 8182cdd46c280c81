//! Calls from compiled code to what it does not know.

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::bind::{arguments_in, push_call};
use super::run::run_and_pop;
use super::slot::{Slot, few};
use super::{Function, Method};
use crate::prelude::*;
use crate::types::NativeFunction;

/// `callable, first argument or null, arguments`.
///
/// # Safety
/// The slots are live and none is tagged. They are all taken over, and the last are for `names`.
#[inline(always)]
pub(crate) unsafe fn call_slots(operands: &[Cell<Slot>], names: Option<&Tuple>) -> PyResult<Slot> {
    // SAFETY: as the caller promises. Each slot is emptied as it is moved.
    unsafe {
        let [callable, first, ..] = operands else { std::hint::unreachable_unchecked() };
        Method::unbind(callable, first).into_iter().for_each(|method| method.release());
        let arguments = &operands[1 + usize::from(first.get().is_null())..];
        if Function::if_plain(callable.get().object()).is_none() {
            return call_native(callable.get(), arguments, names).map(Slot::owned);
        }
        let (thread, names) = (thread(), names.map_or(&[][..], Tuple::as_slice));
        match push_call(thread, callable.get(), arguments_in(arguments, names)) {
            Ok(frame) => run_and_pop(thread, frame.as_ref()),
            Err(raised) => {
                arguments.iter().rev().for_each(|argument| argument.get().release());
                Err(raised)
            }
        }
    }
}

/// The most arguments that [`call_slots`] takes.
pub(crate) const MOST_ARGUMENTS: usize = 32;

/// # Safety
/// As for [`call_slots`].
#[inline(never)]
unsafe fn call_native(callable: Slot, arguments: &[Cell<Slot>], names: Option<&Tuple>) -> PyResult<Owned> {
    let mut values = [MaybeUninit::<&Object>::uninit(); MOST_ARGUMENTS];
    // SAFETY: as the caller promises.
    unsafe {
        few(values.iter_mut().zip(arguments)).for_each(|(value, it)| _ = value.write(it.get().object()));
        let positional = arguments.len() - names.map_or(0, Tuple::len);
        let (object, args) = (callable.object(), Args::from_raw(values.as_ptr().cast(), positional, names));
        let result = match object.exact::<NativeFunction>() {
            Some(function) => function.definition().call(object, function.first_argument(), None, args),
            None => object.call_with(args),
        };
        arguments.iter().rev().for_each(|argument| argument.get().release());
        callable.release();
        result
    }
}
