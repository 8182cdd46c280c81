//! The calling thread's Python stack. Depth 0 is the innermost frame, and one past the outermost is `RVM_MISUSE`.
//! Reading runs no script code.

use std::ffi::c_char;

use rvm_bytecode::line_table::Position;

use super::arguments::{Outcome, give, interned, misuse, struct_size};
use super::vm::{answer, call, produce};
use super::*;
use crate::interp::{Frame, Traceback, current_frame};
use crate::prelude::*;
use crate::types::Code;

/// A Python frame. Its text lasts until that frame returns. A line or column that is unknown is -1.
#[repr(C)]
pub struct rvm_frame {
    pub struct_size: usize,
    /// The function's name, or `<module>`.
    pub function: *const c_char,
    pub filename: *const c_char,
    /// The line under way, from 1.
    pub line: i32,
    /// The line where the function starts.
    pub first_line: i32,
    /// The function's name, with the classes and functions around it.
    pub qualified_name: *const c_char,
    /// Where on `line` the expression under way starts: in bytes of UTF-8, from 0.
    pub column: i32,
    /// The line where it ends, and the column just past it.
    pub end_line: i32,
    pub end_column: i32,
    /// The instruction under way, as an index into `rvm_code_units`. It is half of Python's `f_lasti`.
    pub offset: i32,
}

/// An instruction that a frame is at, or was at.
pub(super) struct Place {
    pub code: Owned<Code>,
    offset: i32,
    pub position: Position,
}

impl Place {
    pub fn of(frame: &Frame) -> Self {
        let (code, offset) = (frame.code().retain(), frame.offset());
        Self { position: code.position_at(offset), code, offset: offset as i32 }
    }

    pub fn of_entry(entry: &Traceback) -> Self {
        let (code, offset) = (entry.frame.code(), entry.unit_offset());
        let position = offset.map_or(Position::UNKNOWN, |offset| code.position_at(offset));
        let position = Position { line: entry.line().unwrap_or(-1), ..position };
        Self { code, offset: offset.map_or(-1, |offset| offset as i32), position }
    }

    /// The text lasts as long as the code.
    pub fn describe(&self, struct_size: usize) -> PyResult<rvm_frame> {
        let Position { line, end_line, column, end_column } = self.position;
        Ok(rvm_frame {
            struct_size,
            function: c_text(&self.code.name)?,
            filename: c_text(&self.code.filename.get())?,
            line,
            first_line: self.code.first_line,
            qualified_name: c_text(&self.code.qualified_name)?,
            column,
            end_line,
            end_column,
            offset: self.offset,
        })
    }

    /// # Safety
    /// `out` is null, or has as many bytes as its `struct_size` says.
    pub unsafe fn give(&self, out: *mut rvm_frame) -> Outcome<()> {
        if !out.is_null() {
            // SAFETY: as the caller promises.
            unsafe { give(out, self.describe(struct_size(out, "the frame")?)?) };
        }
        Ok(())
    }
}

/// A name as UTF-8 that lasts as long as the string. One with surrogates is escaped, and kept by the instance.
fn c_text(name: &Str) -> PyResult<*const c_char> {
    #[derive(Default)]
    struct Escaped(Field<Dict>);

    if let Some(utf8) = name.to_str().catch(exc::UnicodeEncodeError)? {
        return Ok(utf8.as_ptr().cast());
    }
    let kept = crate::object::state::<Escaped>().0.get_or_try_init(Dict::private)?;
    let escaped = crate::types::codecs::encode(name, "utf-8", "backslashreplace")?;
    Ok(kept.set_default(&escaped, &escaped)?.extract::<&Bytes>()?.as_slice().as_ptr().cast())
}

fn frames() -> impl Iterator<Item = &'static Frame> {
    current_frame().into_iter().flat_map(Frame::chain)
}

fn frame_at(depth: usize) -> Outcome<&'static Frame> {
    frames()
        .nth(depth)
        .ok_or_else(|| misuse(format_args!("there is no frame at depth {depth}: the stack has {}", frames().count())))
}

#[cold]
fn no_local(frame: &Frame, name: &Str) -> Raised {
    raise!(NameError, "{} has no local variable '{name}'", frame.code().qualified_name)
}

/// Counts the calling thread's Python frames. Outside a callback there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_count(vm: *mut rvm_vm, out: *mut usize) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { answer(vm, out, |_| Ok(frames().count())) }
}

/// Describes a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_info(vm: *mut rvm_vm, depth: usize, out: *mut rvm_frame) -> rvm_status {
    // SAFETY: the pointers are as the header says. The frame keeps its code, and the code its names.
    unsafe { call(vm, |_| Place::of(frame_at(depth)?).give(out)) }
}

/// Gives a new dict of a frame's variables that are bound, for `rvm_dict_next`: a function's parameters come first. For
/// a module or a class body, they are the names in its namespace, if that is a dict. Changing the dict changes no
/// variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_locals(vm: *mut rvm_vm, depth: usize, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(frame_at(depth)?.stored_locals().into_py()?)) }
}

/// Reads one of those variables. One that does not exist or is not bound raises `NameError`.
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
            let (frame, name) = (frame_at(depth)?, interned(name, "the name")?);
            Ok(frame.stored_locals()?.get_str(&name).ok_or_else(|| no_local(frame, &name))?)
        })
    }
}

/// Assigns to a variable, whether or not it is bound, and the frame goes on with the new value. A name that is none of
/// a function's variables raises `NameError`; a module or a class body takes any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_set_local(
    vm: *mut rvm_vm,
    depth: usize,
    name: *const c_char,
    value: *const rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let (frame, name) = (frame_at(depth)?, interned(name, "the name")?);
            match frame.assign_local(&name, &*vm.object(value, "the value")?)? {
                true => Ok(()),
                false => Err(no_local(frame, &name).into()),
            }
        })
    }
}

/// Gives a frame's globals: the dict itself. With `rvm_frame_locals`, it is what `rvm_eval` needs to run in the frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_globals(vm: *mut rvm_vm, depth: usize, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(frame_at(depth)?.globals().to_object())) }
}

/// Gives the code object that a frame runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_frame_code(vm: *mut rvm_vm, depth: usize, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(frame_at(depth)?.code().to_object())) }
}
