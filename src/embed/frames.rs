//! Looking at the calling thread's Python stack.

use std::ffi::c_char;

use super::arguments::{Outcome, give, misuse, struct_size, word};
use super::vm::{call, produce};
use super::*;
use crate::interp::{Frame, current_frame};
use crate::prelude::*;

/// A Python frame. Set `struct_size` before `rvm_frame_info`. The text is UTF-8, and lasts until that frame returns.
#[repr(C)]
pub struct rvm_frame {
    pub struct_size: usize,
    /// The function's name, or `<module>`.
    pub function: *const c_char,
    pub filename: *const c_char,
    /// The line under way, or -1 if the instruction has none.
    pub line: i32,
    /// The line where the function starts.
    pub first_line: i32,
    /// The function's name, with the classes and functions around it.
    pub qualified_name: *const c_char,
}

fn frames() -> impl Iterator<Item = &'static Frame> {
    current_frame().into_iter().flat_map(Frame::chain)
}

fn frame_at(depth: usize) -> Outcome<&'static Frame> {
    frames()
        .nth(depth)
        .ok_or_else(|| misuse(format_args!("there is no frame at depth {depth}: the stack has {}", frames().count())))
}

/// Counts the calling thread's Python frames. Outside a callback there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_count(vm: *mut rvm_vm, out: *mut usize) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        give(out, 0);
        call(vm, |_| {
            give(out, frames().count());
            Ok(())
        })
    }
}

/// A name as UTF-8 that lasts as long as the string. One with surrogates is escaped, and kept by the instance.
fn c_text(name: &Str) -> PyResult<*const c_char> {
    #[derive(Default)]
    struct Escaped(Field<Dict>);

    if let Some(utf8) = name.to_str().catch(exc::UnicodeEncodeError)? {
        return Ok(utf8.as_ptr().cast());
    }
    let kept = crate::object::state::<Escaped>().0.get_or_try_init(Dict::new)?;
    let escaped = crate::types::codecs::encode(name, "utf-8", "backslashreplace")?;
    Ok(kept.set_default(&escaped, &escaped)?.extract::<&Bytes>()?.as_slice().as_ptr().cast())
}

/// Describes a frame. Depth 0 is the innermost; one past the outermost is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_info(vm: *mut rvm_vm, depth: usize, out: *mut rvm_frame) -> rvm_status {
    // SAFETY: the pointers are as the header says. The frame keeps its code, and the code its names.
    unsafe {
        call(vm, |_| {
            let frame = frame_at(depth)?;
            let code = frame.code();
            let described = rvm_frame {
                struct_size: if out.is_null() { 0 } else { struct_size(out, "the frame")? },
                function: c_text(&code.name)?,
                filename: c_text(&code.filename.get())?,
                line: frame.line(),
                first_line: code.first_line,
                qualified_name: c_text(&code.qualified_name)?,
            };
            give(out, described);
            Ok(())
        })
    }
}

/// Reads a local variable of a frame. One that does not exist or is not bound raises `NameError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_get_local(
    vm: *mut rvm_vm,
    depth: usize,
    name: *const c_char,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            let (frame, name) = (frame_at(depth)?, Str::new(word(name, "the name")?)?);
            let missing = || raise!(NameError, "{} has no local variable '{name}'", frame.code().qualified_name);
            Ok(frame.local(&name)?.ok_or_else(missing)?)
        })
    }
}
