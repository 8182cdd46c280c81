//! `cpython/code.h` and `compile.h`.

use std::cell::RefCell;

use rvm_bytecode::line_table::Position;
use rvm_bytecode::{CodeUnit, Opcode, local_kind};

use super::prelude::*;
use crate::interp::{Attachment, Release};
use crate::object::state;
use crate::types::code::{CodeParts, Variables};
use crate::types::{Code, codecs};

#[export]
#[expect(clippy::too_many_arguments, reason = "CPython fixes the signature")]
fn PyUnstable_Code_NewWithPosOnlyArgs(
    argument_count: u32,
    positional_only_count: u32,
    keyword_only_count: u32,
    local_count: u32,
    stack_size: u32,
    flags: u32,
    bytecode: &Bytes,
    constants: &Tuple,
    names: &Tuple,
    locals: &Tuple,
    free: &Tuple,
    cells: &Tuple,
    filename: &Str,
    name: &Str,
    qualified_name: &Str,
    first_line: i32,
    line_table: &Bytes,
    exception_table: &Bytes,
) -> PyResult<Owned<Code>> {
    if (argument_count | positional_only_count | keyword_only_count | stack_size | flags).cast_signed() < 0 {
        return Err(bad_call());
    }
    let mut parts = CodeParts {
        argument_count,
        positional_only_count,
        keyword_only_count,
        stack_size,
        flags,
        first_line,
        bytecode: bytecode.retain(),
        constants: constants.retain(),
        names: names.retain(),
        variable_names: Tuple::empty().retain(),
        variable_kinds: Bytes::empty().retain(),
        filename: filename.retain(),
        name: name.retain(),
        qualified_name: qualified_name.retain(),
        line_table: line_table.retain(),
        exception_table: exception_table.retain(),
        is_trusted: false,
    };
    parts.set_variables(&Variables { locals, cells, free })?;
    parts.finish(local_count)
}

#[export]
#[expect(clippy::too_many_arguments, reason = "CPython fixes the signature")]
#[rustfmt::skip]
fn PyUnstable_Code_New(
    arguments: u32, keyword_only: u32, local_count: u32, stack_size: u32, flags: u32, bytecode: &Bytes,
    constants: &Tuple, names: &Tuple, locals: &Tuple, free: &Tuple, cells: &Tuple, filename: &Str, name: &Str,
    qualified_name: &Str, first_line: i32, line_table: &Bytes, exception_table: &Bytes,
) -> PyResult<Owned<Code>> {
    PyUnstable_Code_NewWithPosOnlyArgs(
        arguments, 0, keyword_only, local_count, stack_size, flags, bytecode, constants, names, locals, free, cells,
        filename, name, qualified_name, first_line, line_table, exception_table,
    )
}

#[export]
fn PyCode_NewEmpty(filename: &CStr, name: &str, first_line: i32) -> PyResult<Owned<Code>> {
    Code::empty(&*codecs::fs_decode(filename.to_bytes())?, &*Str::new(name)?, first_line)
}

/// The compiler has done all that this once did.
#[export]
fn PyCode_Optimize(bytecode: &Object) -> Owned {
    bytecode.retain()
}

/// A negative offset stands for the start of the call.
fn position(code: &Code, byte_offset: i32) -> Position {
    let start = Position { line: code.first_line, end_line: code.first_line, column: 0, end_column: 0 };
    usize::try_from(byte_offset).map_or(start, |offset| code.position_at(offset / size_of::<CodeUnit>()))
}

#[export]
fn PyCode_Addr2Line(code: &Code, byte_offset: i32) -> i32 {
    position(code, byte_offset).line
}

#[export]
unsafe fn PyCode_Addr2Location(
    code: &Code,
    byte_offset: i32,
    line: *mut i32,
    column: *mut i32,
    end_line: *mut i32,
    end_column: *mut i32,
) -> bool {
    let found = position(code, byte_offset);
    let parts =
        [(line, found.line), (column, found.column), (end_line, found.end_line), (end_column, found.end_column)];
    // SAFETY: all four are writable.
    parts.into_iter().for_each(|(out, value)| unsafe { store(out, value) });
    true
}

#[export]
fn PyCode_GetCode(code: &Code) -> Owned<Bytes> {
    code.bytecode.clone()
}

#[export]
fn PyCode_GetVarnames(code: &Code) -> PyResult<Owned<Tuple>> {
    code.variables_of(local_kind::LOCAL)
}

#[export]
fn PyCode_GetCellvars(code: &Code) -> PyResult<Owned<Tuple>> {
    code.variables_of(local_kind::CELL)
}

#[export]
fn PyCode_GetFreevars(code: &Code) -> PyResult<Owned<Tuple>> {
    code.variables_of(local_kind::FREE)
}

#[export]
fn PyCompile_OpcodeStackEffectWithJump(opcode: i32, argument: i32, jump: i32) -> i32 {
    const INVALID: i32 = i32::MAX;
    let known = u16::try_from(opcode).ok().and_then(Opcode::from_number).zip(u32::try_from(argument).ok());
    known.and_then(|(opcode, argument)| opcode.stack_effect(argument, jump != 0).try_into().ok()).unwrap_or(INVALID)
}

#[export]
fn PyCompile_OpcodeStackEffect(opcode: i32, argument: i32) -> i32 {
    PyCompile_OpcodeStackEffectWithJump(opcode, argument, -1)
}

/// For each index that has been given out, what releases its pointers.
#[derive(Default)]
struct Tools(RefCell<HeapVec<Option<Release>>>);

#[export]
fn PyUnstable_Eval_RequestCodeExtraIndex(release: Callback<Release>) -> PyResult<usize> {
    let tools = state::<Tools>();
    let index = tools.0.borrow().len();
    tools.0.borrow_mut().push(release.0)?;
    Ok(index)
}

#[export]
unsafe fn PyUnstable_Code_SetExtra(code: &Code, index: usize, data: *mut c_void) -> PyResult<()> {
    let release = state::<Tools>().0.borrow().get(index).copied().ok_or_else(bad_call)?;
    // SAFETY: the function is the one that the tool gave for its pointers.
    code.executable.attach(index, unsafe { Attachment::new(data, release) })
}

#[export]
unsafe fn PyUnstable_Code_GetExtra(code: &Code, index: usize, out: *mut *mut c_void) -> PyResult<()> {
    // SAFETY: `out` is writable.
    unsafe { store(out, code.executable.attached(index).unwrap_or_default()) };
    Ok(())
}
