//! Building the frame of a call: arguments go to parameters, or give CPython's errors.

use std::cell::Cell;
use std::ptr::NonNull;

use rvm_bytecode::code_flag;

use super::slot::{Slot, few};
use super::{Frame, Function};
use crate::object::ThreadState;
use crate::object::plural;
use crate::prelude::*;
use crate::types::Code;

/// A call's arguments in vectorcall's order.
pub(super) struct Arguments<'a, F: FnMut(usize) -> Slot> {
    pub positional: usize,
    /// Strings.
    pub names: &'a [&'a Object],
    /// Hands over the value at an index, at most once. It is neither null nor tagged, and outlives the frame.
    pub take: F,
}

/// The arguments of native code, after `first` if there is one. The frame counts each, since C passes references
/// that it has only borrowed, from places that the call may empty.
#[inline(always)]
pub(super) fn arguments_of<'a>(first: Option<&'a Object>, args: Args<'a>) -> Arguments<'a, impl FnMut(usize) -> Slot> {
    let (skipped, values) = (usize::from(first.is_some()), args.values());
    let take = move |index: usize| {
        Slot::owned(first.filter(|_| index == 0).unwrap_or_else(|| values[index - skipped]).retain())
    };
    Arguments { positional: skipped + args.positional().len(), names: args.names().map_or(&[], Tuple::as_slice), take }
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
#[inline(never)]
pub(super) unsafe fn push_frame(
    thread: &ThreadState,
    function: Slot,
    arguments: Arguments<'_, impl FnMut(usize) -> Slot>,
) -> PyResult<NonNull<Frame>> {
    #[cold]
    fn make_room(thread: &ThreadState, code: &Code) -> PyResult<()> {
        if thread.recursion_remaining.get() <= 0 { Err(too_deep()) } else { code.prepare() }?;
        thread.data_stack.reserve(code.executable.frame_size())
    }
    // SAFETY: as the caller promises. The code is prepared and has room before the frame is pushed, and nothing up to
    // there could replace it.
    unsafe {
        let code = function.object().cast::<Function>().code.peek();
        if code.executable.start().is_null() || !has_room_for(thread, code) {
            make_room(thread, code).inspect_err(|_| function.release())?;
        }
        let frame = Frame::new_on_datastack(thread, function, code, 0);
        if !code.has(code_flag::OPTIMIZED) {
            frame.as_ref().locals.set(frame.as_ref().globals().to_object());
        }
        bind(frame.as_ref(), arguments).map(|()| frame).inspect_err(|_| frame.as_ref().pop_from_datastack(thread))
    }
}

/// [`push_frame`] for arguments that move, and are emptied as they do. The last are for `names`.
///
/// # Safety
/// As for that.
#[inline(never)]
pub(super) unsafe fn push_from_slots(
    function: Slot,
    slots: &[Cell<Slot>],
    names: &[&Object],
) -> PyResult<NonNull<Frame>> {
    // SAFETY: as the caller promises.
    unsafe { push_call(thread(), function, arguments_in(slots, names)) }
}

#[inline(always)]
pub(super) fn arguments_in<'a>(
    slots: &'a [Cell<Slot>],
    names: &'a [&'a Object],
) -> Arguments<'a, impl FnMut(usize) -> Slot> {
    // SAFETY: `take` is asked only for as many as there are.
    let take = move |index: usize| unsafe { slots.get_unchecked(index) }.replace(Slot::NULL);
    Arguments { positional: slots.len() - names.len(), names, take }
}

/// Whether a frame for prepared code can be pushed with no failure.
#[inline(always)]
fn has_room_for(thread: &ThreadState, code: &Code) -> bool {
    thread.recursion_remaining.get() > 0 && thread.data_stack.has_room(code.executable.frame_size())
}

/// Whether a frame for `count` positional arguments can be pushed with no binding and no failure.
#[inline(always)]
pub(super) fn can_push_exactly(thread: &ThreadState, code: &Code, count: usize) -> bool {
    code.executable.takes_exactly(count) && has_room_for(thread, code)
}

/// [`push_frame`], with a short way for positional arguments that fit as they are, or with defaults after them.
///
/// # Safety
/// As for that.
#[inline(always)]
pub(super) unsafe fn push_call(
    thread: &ThreadState,
    function: Slot,
    mut arguments: Arguments<'_, impl FnMut(usize) -> Slot>,
) -> PyResult<NonNull<Frame>> {
    // SAFETY: as the caller promises. Nothing here could replace the code or the defaults.
    unsafe {
        let (callee, count) = (function.object().cast::<Function>(), arguments.positional);
        let (code, mut defaults) = (callee.code.peek(), &[][..]);
        if !code.executable.takes_exactly(count) {
            let all = callee.defaults.peek().map_or(defaults, Tuple::items);
            defaults = all.get((all.len() + count).wrapping_sub(code.argument_count as usize)..).unwrap_or_default();
        }
        if !arguments.names.is_empty() || !can_push_exactly(thread, code, count + defaults.len()) {
            return push_frame(thread, function, arguments);
        }
        let frame = Frame::new_on_datastack(thread, function, code, count + defaults.len());
        let variables = frame.as_ref().variables_start();
        few(0..count).for_each(|index| variables.add(index).write((arguments.take)(index)));
        few((count..).zip(defaults)).for_each(|(index, it)| variables.add(index).write(Slot::owned(it.clone())));
        Ok(frame)
    }
}

impl Function {
    /// The values that a call would start the function's parameters with, in the order of its variables.
    pub fn bind_arguments(&self, args: Args<'_>) -> PyResult<HeapVec<Owned>> {
        let thread = thread();
        // SAFETY: the caller keeps the function alive, and the frame is popped before this returns.
        unsafe {
            let frame = push_frame(thread, Slot::borrowed(self), arguments_of(None, args))?.as_ref();
            let values = HeapVec::try_collect(
                (0..frame.variables().len()).filter_map(|index| frame.variable(index).transpose()),
            );
            frame.pop_from_datastack(thread);
            values
        }
    }
}

#[inline(always)]
fn bind(frame: &Frame, mut arguments: Arguments<'_, impl FnMut(usize) -> Slot>) -> PyResult<()> {
    let (code, variables, positional) = (frame.code(), frame.variables(), arguments.positional);
    let expected = code.argument_count as usize;
    let named = expected + code.keyword_only_count as usize;
    for (index, variable) in few(variables[..positional.min(expected)].iter().enumerate()) {
        variable.set((arguments.take)(index));
    }
    let has_rest = code.has(code_flag::VARARGS);
    if has_rest {
        // SAFETY: `take` gives live objects, each once.
        let rest = (expected..positional).map(|index| unsafe { (arguments.take)(index).into_owned() });
        variables[named].set(Slot::owned(Tuple::collect(rest)?));
    }
    let surplus = code.has(code_flag::VARKEYWORDS).then(Dict::new).transpose()?;
    if let Some(surplus) = &surplus {
        variables[named + usize::from(has_rest)].set(Slot::owned(surplus.clone()));
    }
    for (index, name) in (positional..).zip(arguments.names) {
        match (find_parameter(code, name)?, &surplus) {
            (Some(at), _) if variables[at].get().is_null() => variables[at].set((arguments.take)(index)),
            (Some(_), _) => return Err(repeated_keyword(frame, name)),
            // SAFETY: as above.
            (None, Some(surplus)) => drop(surplus.replace(name, unsafe { (arguments.take)(index).into_owned() })?),
            (None, None) => return Err(unexpected_keyword(frame, name, arguments.names).unwrap_or_else(|it| it)),
        }
    }
    if positional > expected && !has_rest {
        return Err(too_many_positional(frame, positional));
    }
    if positional < expected {
        // SAFETY: the defaults are done with before any Python code runs.
        let mut defaults = unsafe { frame.function().defaults.peek() }.map_or(&[][..], Tuple::items).iter();
        for variable in variables[positional..expected].iter().rev() {
            match defaults.next_back() {
                _ if !variable.get().is_null() => {}
                Some(default) => variable.set(Slot::owned(default.clone())),
                None => return require(frame, positional..expected, "positional"),
            }
        }
    }
    if named > expected { fill_keyword_only(frame, expected..named) } else { Ok(()) }
}

#[inline(never)]
fn fill_keyword_only(frame: &Frame, parameters: std::ops::Range<usize>) -> PyResult<()> {
    let (defaults, mut is_whole) = (frame.function().keyword_defaults.get(), true);
    for index in parameters.clone().filter(|&index| frame.variables()[index].get().is_null()) {
        let default = defaults.as_ref().map_or(Ok(None), |it| it.get(frame.code().variable_names()[index]))?;
        is_whole &= default.is_some();
        frame.variables()[index].set(Slot::optional(default));
    }
    if is_whole { Ok(()) } else { require(frame, parameters, "keyword-only") }
}

/// The position of the parameter that a keyword names.
#[inline(always)]
fn find_parameter(code: &Code, name: &Object) -> PyResult<Option<usize>> {
    #[inline(never)]
    fn find_equal(candidates: &[&Str], name: &Object) -> PyResult<Option<usize>> {
        // So many comparisons for each of as many keywords can take long.
        if candidates.len() > 256 {
            poll()?;
        }
        let mut answers = candidates.iter().map(|it| name.equals_at_once(it).map_or_else(|| name.equals(it), Ok));
        (0..).zip(&mut answers).find_map(|(at, equal)| equal.map(|equal| equal.then_some(at)).transpose()).transpose()
    }
    let first = code.positional_only_count as usize;
    let candidates = &code.variable_names()[first..(code.argument_count + code.keyword_only_count) as usize];
    let found = match candidates.iter().position(|candidate| candidate.is(name)) {
        None if !candidates.is_empty() => find_equal(candidates, name)?,
        found => found,
    };
    Ok(found.map(|position| first + position))
}

#[cold]
fn repeated_keyword(frame: &Frame, name: &Object) -> Raised {
    name.str()
        .map_or_else(|raised| raised, |name| complain(frame, &format!("got multiple values for argument '{name}'")))
}

#[cold]
fn complain(frame: &Frame, complaint: &str) -> Raised {
    raise!(TypeError, "{}() {complaint}", frame.function().qualified_name.get())
}

/// Fails if any of these parameters has no value.
#[cold]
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
