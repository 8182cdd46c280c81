//! What the verifier refuses, and what it repairs.

use rvm_bytecode::exception_table::{Entry, write_entry};
use rvm_bytecode::verify::{Context, Flaw, verify};
use rvm_bytecode::{CodeUnit, Opcode, Opcode::*, instructions, local_kind};

fn assemble(code: &[(Opcode, u8)]) -> Vec<CodeUnit> {
    let units = |&(opcode, arg): &(Opcode, u8)| {
        std::iter::once(CodeUnit::new(opcode.byte(), arg)).chain(vec![CodeUnit::CACHE; opcode.cache_size()])
    };
    code.iter().flat_map(units).collect()
}

/// Verifies code with one constant, one name, a parameter and another local. Gives the stack size and the opcodes.
fn check(code: &[(Opcode, u8)], handlers: &[Entry]) -> Result<(u32, Vec<Opcode>), Flaw> {
    let (mut units, mut table) = (assemble(code), Vec::new());
    handlers.iter().for_each(|&entry| write_entry(&mut table, entry));
    let local_kinds = &[local_kind::LOCAL; 2];
    let context =
        Context { constant_count: 1, name_count: 1, parameter_count: 1, local_kinds, exception_table: &table };
    let size = verify(&mut units, &context).map_err(|fault| fault.0)?;
    Ok((size, instructions(&units).map(|instruction| instruction.opcode).collect()))
}

/// The flaw in code that goes on to return a constant.
fn flaw(code: &[(Opcode, u8)]) -> Option<Flaw> {
    check(&[code, &[(LoadConst, 0), (ReturnValue, 0)]].concat(), &[]).err()
}

fn handler(start: u32, end: u32, target: u32, depth: u32) -> Entry {
    Entry { start, end, target, depth, push_offset: false }
}

#[test]
fn the_stack_size_is_computed() {
    let code = [(LoadConst, 0), (UnpackSequence, 7), (BuildTuple, 7), (ReturnValue, 0)];
    assert_eq!(check(&code, &[]).unwrap().0, 7);
}

#[test]
fn code_must_be_whole_and_end_in_an_exit() {
    assert_eq!(check(&[], &[]), Err(Flaw::Truncated));
    assert_eq!(check(&[(Nop, 0)], &[]), Err(Flaw::Truncated));
    assert_eq!(check(&[(RaiseVarargs, 0), (ExtendedArg, 0)], &[]), Err(Flaw::Truncated));
    assert_eq!(flaw(&[(Cache, 0)]), Some(Flaw::UnknownOpcode(0)));
    assert_eq!(verify(&mut [CodeUnit::new(229, 0)], &Context::default()).unwrap_err().0, Flaw::UnknownOpcode(229));
}

#[test]
fn arguments_must_be_in_range() {
    for instruction in [(LoadConst, 1), (LoadGlobal, 2), (LoadFast, 2), (LoadDeref, 0), (Copy, 0), (BinaryOp, 27)] {
        assert_eq!(flaw(&[instruction]), Some(Flaw::BadArgument), "{instruction:?}");
    }
}

#[test]
fn function_attributes_are_masks() {
    for arg in 0..=32u8 {
        let expected = (!arg.is_power_of_two() || arg == 32).then_some(Flaw::BadArgument);
        assert_eq!(flaw(&[(LoadConst, 0), (LoadConst, 0), (SetFunctionAttribute, arg)]), expected);
    }
}

#[test]
fn jumps_must_land_on_instructions() {
    assert_eq!(flaw(&[(JumpForward, 2)]), Some(Flaw::BadTarget));
    assert_eq!(flaw(&[(JumpBackward, 3)]), Some(Flaw::BadTarget));
    assert_eq!(flaw(&[(JumpForward, 1), (LoadGlobal, 0)]), Some(Flaw::BadTarget));
    assert_eq!(flaw(&[(JumpForward, 1), (ExtendedArg, 0)]), Some(Flaw::BadTarget));
    assert_eq!(flaw(&[(LoadConst, 0), (ForIter, 0)]), Some(Flaw::BadTarget));
}

#[test]
fn paths_must_agree_on_the_stack() {
    assert_eq!(flaw(&[(PopTop, 0)]), Some(Flaw::StackUnderflow));
    assert_eq!(flaw(&[(LoadConst, 0), (PopJumpIfTrue, 1), (LoadConst, 0)]), Some(Flaw::StackMismatch));
}

#[test]
fn null_is_only_for_those_that_expect_it() {
    assert_eq!(flaw(&[(LoadConst, 0), (PushNull, 0), (Call, 0)]), None);
    assert_eq!(flaw(&[(LoadConst, 0), (PushNull, 0), (Swap, 2), (Call, 0)]), Some(Flaw::NullOperand));
    assert_eq!(flaw(&[(LoadFastAndClear, 1), (Copy, 1), (PopTop, 0)]), Some(Flaw::NullOperand));
}

#[test]
fn loads_of_doubtful_variables_are_checked() {
    let code = [(LoadFast, 0), (LoadFast, 1), (PushNull, 0), (StoreFast, 0), (LoadFast, 0), (ReturnValue, 0)];
    let (_, opcodes) = check(&code, &[]).unwrap();
    assert_eq!([opcodes[0], opcodes[1], opcodes[4]], [LoadFast, LoadFastCheck, LoadFastCheck]);
    assert_eq!(flaw(&[(LoadFastLoadFast, 0x01)]), Some(Flaw::UnboundVariable));
}

#[test]
fn a_borrow_that_could_dangle_becomes_a_reference() {
    let first = |code: &[_], handlers: &[_]| check(code, handlers).unwrap().1[0];
    let returned = [(LoadFastBorrow, 0), (Nop, 0), (ReturnValue, 0), (DeleteFast, 0), (Reraise, 0)];
    assert_eq!(first(&returned, &[]), LoadFastBorrow);
    assert_eq!(first(&returned, &[handler(1, 2, 3, 1)]), LoadFast);
    assert_eq!(first(&[(LoadFastBorrow, 0), (DeleteFast, 0), (ReturnValue, 0)], &[]), LoadFast);
}

#[test]
fn handlers_must_fit_the_code_and_the_stack() {
    let code = [(LoadConst, 0), (GetIter, 0), (ReturnValue, 0), (Reraise, 0)];
    assert!(check(&code, &[handler(1, 2, 3, 0)]).is_ok());
    assert_eq!(check(&code, &[handler(1, 2, 3, 1)]), Err(Flaw::StackUnderflow));
    assert_eq!(check(&code, &[handler(1, 2, 4, 0)]), Err(Flaw::BadExceptionTable));
    assert_eq!(check(&code, &[handler(1, 2, 3, 0), handler(0, 2, 3, 0)]), Err(Flaw::BadExceptionTable));
}

#[test]
fn every_loop_must_poll() {
    assert_eq!(flaw(&[(JumpBackward, 2)]), None);
    assert_eq!(flaw(&[(JumpBackwardNoInterrupt, 1)]), Some(Flaw::Uninterruptible));
    let raising = [(LoadConst, 0), (Reraise, 0)];
    assert_eq!(check(&raising, &[handler(1, 2, 1, 0)]), Err(Flaw::Uninterruptible));
}

#[test]
fn an_enormous_stack_is_refused_at_once() {
    assert_eq!(
        flaw(&[(LoadConst, 0), (ExtendedArg, 255), (ExtendedArg, 0), (ExtendedArg, 0), (UnpackSequence, 0)]),
        Some(Flaw::TooComplex)
    );
}
