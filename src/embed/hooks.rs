//! Watching scripts run, for debuggers and profilers.

use std::ffi::c_void;
use std::rc::Rc;

use super::arguments::{known_flags, misuse};
use super::data::{Data, Use};
use super::frames::Place;
use super::vm::{answer, call};
use super::*;
use crate::interp::Frame;
use crate::interp::monitoring::observer::{self, Happening};
use crate::object::instance;
use crate::prelude::*;

/// A Python frame has been entered, or a generator or coroutine resumed.
pub const RVM_EVENT_CALL: u32 = 1;
/// The frame is about to return or yield the event's value. If an exception ends it, the value is `None`.
pub const RVM_EVENT_RETURN: u32 = 2;
/// It is about to start a line, or another round of a loop on one line.
pub const RVM_EVENT_LINE: u32 = 4;
/// The event's value is an exception that has been raised in the frame, or has reached it from a call.
pub const RVM_EVENT_EXCEPTION: u32 = 8;

/// Hears of one event, on the thread where it happens, whose frame at depth 0 it is about. `value` is never NULL, and
/// lasts until the hook returns. What the hook itself runs has no events. If it fails, the frame gets the exception.
pub type rvm_hook =
    Option<unsafe extern "C" fn(vm: *mut rvm_vm, data: *mut c_void, event: u32, value: *const rvm_value) -> rvm_status>;

/// Is shown one frame of a thread's stack, which lasts until it returns. Each stack starts at depth 0, its innermost. A
/// failure ends the sample.
pub type rvm_sampler = Option<
    unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *mut c_void,
        thread: u64,
        depth: usize,
        frame: *const rvm_frame,
    ) -> rvm_status,
>;

fn bit_of(happening: Happening) -> u32 {
    match happening {
        Happening::Call => RVM_EVENT_CALL,
        Happening::Return => RVM_EVENT_RETURN,
        Happening::Line => RVM_EVENT_LINE,
        Happening::Exception => RVM_EVENT_EXCEPTION,
    }
}

fn notify(hook: rvm_hook, data: &Data, happening: Happening, object: &Object) -> PyResult<()> {
    // The instance that loads extensions outlives its host.
    let Some((hook, vm)) = hook.zip(data.vm()) else { return observer::install(&[], None) };
    let value = vm.handles.export(object)?;
    // SAFETY: the host gave the function and its data together.
    let result = vm.call_back("hook", |vm| unsafe { hook(vm, data.pointer(), bit_of(happening), &value) });
    vm.handles.release(&value);
    result
}

/// Has `hook` called for the `RVM_EVENT_*` bits in `events`, on all the instance's threads and in frames that are
/// running already. It replaces the instance's one hook; with 0 and NULL, it only removes that. Scripts cannot see or
/// remove it, and their own `sys.settrace` works beside it. A hook may call this: its `free_data` then waits until it
/// has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_hook(
    vm: *mut rvm_vm,
    events: u32,
    hook: rvm_hook,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let data = data.register(vm, Use::Callback);
            known_flags(events, Happening::ALL.into_iter().map(bit_of).sum())?;
            if events != 0 && hook.is_none() {
                return Err(misuse(format_args!("the hook is NULL")));
            }
            let wanted: Vec<_> = Happening::ALL.into_iter().filter(|&it| events & bit_of(it) != 0).collect();
            let listener: observer::Listener = Rc::new(move |happening, object| notify(hook, &data, happening, object));
            Ok(observer::install(&wanted, Some(listener).filter(|_| events != 0))?)
        })
    }
}

/// Gives the number by which `rvm_sample` knows the calling thread, which is what `threading.get_ident()` gives there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_thread_id(vm: *mut rvm_vm, out: *mut u64) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |_| Ok(thread().ident.get())) }
}

/// Takes a snapshot of a thread's Python stack, or with 0 of all the instance's, and then shows each frame to `sampler`
/// on the calling thread. A thread that is not in Python code has none. It runs no script code.
///
/// Like any call it waits for the lock, which running Python code gives up within a few milliseconds, and a callback or
/// a long native function only when it is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_sample(
    vm: *mut rvm_vm,
    thread: u64,
    sampler: rvm_sampler,
    data: *mut c_void,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. Each place keeps its code, and the code its names.
    unsafe {
        call(vm, |vm| {
            let sampler = sampler.ok_or_else(|| misuse(format_args!("the sampler is NULL")))?;
            let mut places = Vec::new();
            instance().for_each_thread(|state| {
                let innermost = state.innermost_frame().filter(|_| thread == 0 || thread == state.ident.get());
                let stack = innermost.into_iter().flat_map(Frame::chain).enumerate();
                places.extend(stack.map(|(depth, frame)| (state.ident.get(), depth, Place::of(frame))));
            });
            for (thread, depth, place) in &places {
                let frame = place.describe(size_of::<rvm_frame>())?;
                vm.call_back("sampler", |vm| sampler(vm, data, *thread, *depth, &frame))?;
            }
            Ok(())
        })
    }
}
