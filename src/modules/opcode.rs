//! `_opcode`: what `opcode` and `dis` ask about instructions.

use rvm_bytecode::{BinaryOperator, Intrinsic1, Intrinsic2, Opcode, Opcode::*, Operand, SpecialMethod};

use crate::prelude::*;
use crate::types::Code;

/// The opcodes that `opcode.opmap` names for CPython's monitoring, from [`FIRST_INSTRUMENTED`] on, as what they stand for.
const INSTRUMENTED: [Opcode; 22] = [
    EndFor,
    PopIter,
    EndSend,
    ForIter,
    Nop,
    JumpForward,
    NotTaken,
    PopJumpIfTrue,
    PopJumpIfFalse,
    PopJumpIfNone,
    PopJumpIfNotNone,
    Resume,
    ReturnValue,
    YieldValue,
    EndAsyncFor,
    LoadSuperAttr,
    Call,
    CallKw,
    CallFunctionEx,
    JumpBackward,
    Nop,
    ExtendedArg,
];
const FIRST_INSTRUMENTED: i32 = 234;

/// The names of [`BinaryOperator`]s, without `NB_` and `INPLACE_`.
const OPERATOR_NAMES: [&str; 13] = [
    "ADD",
    "AND",
    "FLOOR_DIVIDE",
    "LSHIFT",
    "MATRIX_MULTIPLY",
    "MULTIPLY",
    "REMAINDER",
    "OR",
    "POWER",
    "RSHIFT",
    "SUBTRACT",
    "TRUE_DIVIDE",
    "XOR",
];

fn known(number: i32) -> Option<Opcode> {
    let instrumented = || INSTRUMENTED.get(usize::try_from(number.checked_sub(FIRST_INSTRUMENTED)?).ok()?).copied();
    u16::try_from(number).ok().and_then(Opcode::from_number).or_else(instrumented)
}

fn operand(number: i32) -> Operand {
    known(number).map_or(Operand::Unused, Opcode::operand)
}

fn operator_name(operator: BinaryOperator) -> String {
    let name = OPERATOR_NAMES.get(operator.plain() as usize).unwrap_or(&"SUBSCR");
    format!("NB_{}{name}", if operator.is_inplace() { "INPLACE_" } else { "" })
}

/// The constants are about CPython's specialized instructions, which `dis` never sees here.
fn set_up(module: &Module) -> PyResult<()> {
    module.add("ENABLE_SPECIALIZATION", 0)?;
    module.add("ENABLE_SPECIALIZATION_FT", 0)
}

pub struct Opcodes;

/// Facts about opcodes.
#[module(name = "_opcode", exec = set_up)]
impl Opcodes {
    /// How an instruction changes the depth of the stack. Unless jump is given, it is the greater of both ways on.
    #[function]
    fn stack_effect(
        opcode: i32,
        #[default(None)] oparg: Option<i32>,
        #[keyword]
        #[default(None)]
        jump: Option<&Object>,
    ) -> PyResult<i64> {
        if jump.is_some_and(|jump| !jump.is_exact::<Bool>()) {
            return Err(raise!(ValueError, "stack_effect: jump must be False, True or None"));
        }
        let (Some(opcode), Ok(arg)) = (known(opcode), u32::try_from(oparg.unwrap_or(0))) else {
            return Err(raise!(ValueError, "invalid opcode or oparg"));
        };
        Ok(opcode.stack_effect(arg, jump.is_none_or(|jump| jump.is(Bool::of(true)))))
    }

    /// Whether the number is an opcode.
    #[function]
    fn is_valid(#[named] opcode: i32) -> bool {
        known(opcode).is_some()
    }

    /// Whether the opcode uses its argument.
    #[function]
    fn has_arg(#[named] opcode: i32) -> bool {
        operand(opcode) != Operand::Unused
    }

    /// Whether the opcode's argument is an index into co_consts.
    #[function]
    fn has_const(#[named] opcode: i32) -> bool {
        operand(opcode) == Operand::Constant
    }

    /// Whether the opcode's argument holds an index into co_names.
    #[function]
    fn has_name(#[named] opcode: i32) -> bool {
        matches!(operand(opcode), Operand::Name | Operand::ShiftedName(_))
    }

    /// Whether the opcode's argument is the distance to another instruction.
    #[function]
    fn has_jump(#[named] opcode: i32) -> bool {
        known(opcode).is_some_and(Opcode::is_jump)
    }

    /// Whether the opcode's argument names a cell. As in CPython, LOAD_DEREF counts under has_local() instead.
    #[function]
    fn has_free(#[named] opcode: i32) -> bool {
        operand(opcode) == Operand::Cell && known(opcode) != Some(LoadDeref)
    }

    /// Whether the opcode's argument names local variables.
    #[function]
    fn has_local(#[named] opcode: i32) -> bool {
        matches!(operand(opcode), Operand::Local | Operand::LocalPair) || known(opcode) == Some(LoadDeref)
    }

    /// Whether the opcode sets up an exception handler.
    #[function]
    fn has_exc(#[named] opcode: i32) -> bool {
        operand(opcode) == Operand::Handler
    }

    /// None, since no statistics are kept.
    #[function]
    fn get_specialization_stats() {}

    /// The name and symbol for each argument of BINARY_OP.
    #[function]
    fn get_nb_ops() -> PyResult<Owned<List>> {
        List::collect(BinaryOperator::ALL.iter().map(|&operator| (operator_name(operator), operator.text())))
    }

    /// The name for each argument of CALL_INTRINSIC_1.
    #[function]
    fn get_intrinsic1_descs() -> PyResult<Owned<List>> {
        List::collect(["INTRINSIC_1_INVALID"].into_iter().chain(Intrinsic1::ALL.iter().map(|it| it.text())))
    }

    /// The name for each argument of CALL_INTRINSIC_2.
    #[function]
    fn get_intrinsic2_descs() -> PyResult<Owned<List>> {
        List::collect(["INTRINSIC_2_INVALID"].into_iter().chain(Intrinsic2::ALL.iter().map(|it| it.text())))
    }

    /// The name for each argument of LOAD_SPECIAL.
    #[function]
    fn get_special_method_names() -> PyResult<Owned<List>> {
        List::collect(SpecialMethod::ALL.iter().map(|it| it.text()))
    }

    /// Raises RuntimeError, since rvm has none of CPython's executors.
    #[function]
    fn get_executor(
        #[named]
        #[name("code")]
        _code: &Code,
        #[name("offset")] _offset: i32,
    ) -> PyResult<()> {
        Err(raise!(RuntimeError, "Executors not available in this build"))
    }
}
