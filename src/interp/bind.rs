//! Building the frame of a call: arguments go to parameters, or give CPython's errors.

use std::ptr::NonNull;

use rvm_bytecode::code_flag;

use super::slot::Slot;
use super::{Frame, Function};
use crate::object::ThreadState;
use crate::object::plural;
use crate::prelude::*;
use crate::types::Code;

/// A call's arguments in vectorcall's order.
pub(super) struct Arguments<'a> {
    pub positional: usize,
    /// Strings.
    pub names: &'a [&'a Object],
    /// Hands over the value at an index, at most once. It is neither null nor tagged, and outlives the frame.
    pub take: &'a mut dyn FnMut(usize) -> Slot,
}

#[cold]
pub(super) fn too_deep() -> Raised {
    raise!(RecursionError, "maximum recursion depth exceeded")
}

/// Pushes the frame for a call, which may go one level deeper.
///
/// # Safety
/// The slot is a function, and is taken over even on failure. The caller pops the frame as
/// [`Frame::new_on_datastack`] requires.
pub(super) unsafe fn push_frame(
    thread: &ThreadState,
    function: Slot,
    arguments: Arguments<'_>,
) -> PyResult<NonNull<Frame>> {
    // SAFETY: as the caller promises. The code is prepared and has room before the frame is pushed.
    unsafe {
        let code = function.object().cast::<Function>().code.get();
        let ready = if thread.recursion_remaining.get() <= 0 { Err(too_deep()) } else { code.prepare() };
        ready
            .and_then(|()| thread.data_stack.reserve(code.executable.frame_size()))
            .inspect_err(|_| function.release())?;
        let frame = Frame::new_on_datastack(thread, function, &code, 0);
        if !code.has(code_flag::OPTIMIZED) {
            frame.as_ref().locals.set(frame.as_ref().globals().to_object());
        }
        bind(frame.as_ref(), arguments).map(|()| frame).inspect_err(|_| frame.as_ref().pop_from_datastack(thread))
    }
}

impl Function {
    /// The values that a call would start the function's parameters with, in the order of its variables.
    pub fn bind_arguments(&self, args: Args<'_>) -> PyResult<HeapVec<Owned>> {
        let (thread, names) = (thread(), args.names().map_or(&[][..], Tuple::as_slice));
        let take = &mut |index: usize| Slot::borrowed(args.values()[index]);
        // SAFETY: the caller keeps the function and the arguments alive, and the frame is popped before this returns.
        unsafe {
            let frame = push_frame(
                thread,
                Slot::borrowed(self),
                Arguments { positional: args.positional().len(), names, take },
            )?
            .as_ref();
            let values = HeapVec::try_collect(
                (0..frame.variables().len()).filter_map(|index| frame.variable(index).transpose()),
            );
            frame.pop_from_datastack(thread);
            values
        }
    }
}

fn bind(frame: &Frame, arguments: Arguments<'_>) -> PyResult<()> {
    let Arguments { positional, names, take } = arguments;
    let (code, variables) = (frame.code(), frame.variables());
    let expected = code.argument_count as usize;
    let named = expected + code.keyword_only_count as usize;
    (0..positional.min(expected)).for_each(|index| variables[index].set(take(index)));
    // SAFETY: `take` gives live objects, each once.
    let into_owned = |slot: Slot| unsafe { slot.into_owned() };
    let has_rest = code.has(code_flag::VARARGS);
    if has_rest {
        variables[named].set(Slot::owned(Tuple::collect((expected..positional).map(&mut *take).map(into_owned))?));
    }
    let surplus = code.has(code_flag::VARKEYWORDS).then(Dict::new).transpose()?;
    if let Some(surplus) = &surplus {
        variables[named + usize::from(has_rest)].set(Slot::owned(surplus.clone()));
    }
    for (index, name) in (positional..).zip(names) {
        match (find_parameter(code, name)?, &surplus) {
            (Some(at), _) if variables[at].get().is_null() => variables[at].set(take(index)),
            (Some(_), _) => {
                return Err(complain(frame, &format!("got multiple values for argument '{}'", name.str()?)));
            }
            (None, Some(surplus)) => drop(surplus.replace(name, into_owned(take(index)))?),
            (None, None) => return Err(unexpected_keyword(frame, name, names).unwrap_or_else(|raised| raised)),
        }
    }
    if positional > expected && !has_rest {
        return Err(too_many_positional(frame, positional));
    }
    if positional < expected {
        let defaults = frame.function().defaults.get();
        let defaults = defaults.as_deref().map_or(&[][..], Tuple::items);
        for (variable, default) in variables[positional..expected].iter().rev().zip(defaults.iter().rev()) {
            if variable.get().is_null() {
                variable.set(Slot::owned(default.clone()));
            }
        }
        require(frame, positional..expected, "positional")?;
    }
    if named > expected {
        if let Some(defaults) = frame.function().keyword_defaults.get() {
            for index in (expected..named).filter(|&index| variables[index].get().is_null()) {
                variables[index].set(Slot::optional(defaults.get(code.variable_names()[index])?));
            }
        }
        require(frame, expected..named, "keyword-only")?;
    }
    Ok(())
}

/// The position of the parameter that a keyword names.
#[inline]
fn find_parameter(code: &Code, name: &Object) -> PyResult<Option<usize>> {
    let mut candidates = code.positional_only_count as usize..(code.argument_count + code.keyword_only_count) as usize;
    let names = code.variable_names();
    if let Some(index) = candidates.clone().find(|&index| names[index].is(name)) {
        return Ok(Some(index));
    }
    // So many comparisons for each of as many keywords can take long.
    if candidates.len() > 256 {
        poll()?;
    }
    candidates.find_map(|index| name.equals(names[index]).map(|equal| equal.then_some(index)).transpose()).transpose()
}

#[cold]
fn complain(frame: &Frame, complaint: &str) -> Raised {
    raise!(TypeError, "{}() {complaint}", frame.function().qualified_name.get())
}

/// Fails if any of these parameters has no value.
#[inline]
fn require(frame: &Frame, parameters: std::ops::Range<usize>, kind: &str) -> PyResult<()> {
    let mut missing = parameters.filter(|&index| frame.variables()[index].get().is_null()).peekable();
    if missing.peek().is_none() {
        return Ok(());
    }
    let names = missing.map(|index| Ok(frame.code().variable_names()[index].repr()?.to_string()));
    let names = names.collect::<PyResult<Vec<_>>>()?;
    let listed = match names.as_slice() {
        [first, second] => format!("{first} and {second}"),
        [most @ .., last] if !most.is_empty() => format!("{}, and {last}", most.join(", ")),
        _ => names.concat(),
    };
    Err(complain(frame, &format!("missing {} required {kind} argument{}: {listed}", names.len(), plural(names.len()))))
}

#[cold]
fn too_many_positional(frame: &Frame, given: usize) -> Raised {
    let most = frame.code().argument_count as usize;
    let takes = match frame.function().defaults.get().map_or(0, |defaults| defaults.len()) {
        0 => format!("{most} positional argument{}", plural(most)),
        optional => format!("from {} to {most} positional arguments", most as isize - optional as isize),
    };
    let keyword_only = &frame.variables()[most..][..frame.code().keyword_only_count as usize];
    let got = match keyword_only.iter().filter(|variable| !variable.get().is_null()).count() {
        0 => format!("{given} {}", if given == 1 { "was" } else { "were" }),
        count => format!(
            "{given} positional argument{} (and {count} keyword-only argument{}) were",
            plural(given),
            plural(count)
        ),
    };
    complain(frame, &format!("takes {takes} but {got} given"))
}

#[cold]
fn unexpected_keyword(frame: &Frame, name: &Object, names: &[&Object]) -> PyResult<Raised> {
    let code = frame.code();
    let parameters = &code.variable_names()[..(code.argument_count + code.keyword_only_count) as usize];
    let (positional_only, named) = parameters.split_at(code.positional_only_count as usize);
    let is_given = |parameter: &&&Str| names.iter().any(|name| name.downcast::<Str>() == Some(**parameter));
    let misplaced: Vec<_> = positional_only.iter().filter(is_given).map(ToString::to_string).collect();
    if !misplaced.is_empty() {
        let listed = misplaced.join(", ");
        return Ok(complain(
            frame,
            &format!("got some positional-only arguments passed as keyword arguments: '{listed}'"),
        ));
    }
    let name = name.str()?;
    let hint = crate::runtime::closest_name(&name, named.iter().copied())
        .map(|it| format!(". Did you mean '{it}'?"))
        .unwrap_or_default();
    Ok(raise!(
        TypeError,
        "{}() got an unexpected keyword argument '{name}'{hint}",
        frame.function().qualified_name.get()
    ))
}
