//! What one instruction needs of its argument, the stack and the variables, and how it leaves them.

use super::{Context, Flaw};
use crate::exception_table::Entry;
use crate::{
    BinaryOperator, CommonConstant, Comparison, Conversion, FunctionAttribute, Instruction, Intrinsic1, Intrinsic2,
    Opcode, Opcode::*, Operand, SpecialMethod, local_kind,
};

pub fn check_argument(Instruction { opcode, arg, .. }: Instruction, context: &Context<'_>) -> Result<(), Flaw> {
    let kind = |index: u32| context.local_kinds.get(index as usize);
    let is_valid = match (opcode, opcode.operand()) {
        (Cache | Reserved | InterpreterExit | ExitInitCheck, _) => return Err(Flaw::UnknownOpcode(opcode.byte())),
        (_, Operand::Constant) => (arg as usize) < context.constant_count,
        (_, Operand::Name) => (arg as usize) < context.name_count,
        (_, Operand::ShiftedName(bits)) => ((arg >> bits) as usize) < context.name_count,
        (_, Operand::Local) => kind(arg).is_some(),
        (_, Operand::LocalPair) => arg <= 0xFF && kind(arg >> 4).and(kind(arg & 15)).is_some(),
        (_, Operand::Cell) => kind(arg).is_some_and(|kind| kind & (local_kind::CELL | local_kind::FREE) != 0),
        (CopyFreeVars, _) => arg as usize <= context.local_kinds.len(),
        (Copy | Swap | ListAppend | ListExtend | SetAdd | SetUpdate | MapAdd | DictMerge | DictUpdate, _) => arg > 0,
        (BuildSlice, _) => arg == 2 || arg == 3,
        (RaiseVarargs, _) => arg <= 2,
        (LoadSmallInt, _) => arg <= 0xFF,
        (BinaryOp, _) => BinaryOperator::from_arg(arg).is_some(),
        (CompareOp, _) => Comparison::decode(arg).is_some(),
        (CallIntrinsic1, _) => Intrinsic1::from_arg(arg).is_some(),
        (CallIntrinsic2, _) => Intrinsic2::from_arg(arg).is_some(),
        (ConvertValue, _) => Conversion::from_arg(arg).is_some(),
        (LoadCommonConstant, _) => CommonConstant::from_arg(arg).is_some(),
        (LoadSpecial, _) => SpecialMethod::from_arg(arg).is_some(),
        (SetFunctionAttribute, _) => FunctionAttribute::from_arg(arg).is_some(),
        _ => true,
    };
    if is_valid { Ok(()) } else { Err(Flaw::BadArgument) }
}

/// How many entries an instruction takes off the stack. Those under them that it reaches stay as they are.
fn consumed(opcode: Opcode, arg: u32) -> usize {
    match opcode {
        Copy | Swap | ForIter | GetAnext | GetLen | ImportFrom | MatchKeys | MatchMapping | MatchSequence
        | WithExceptStart => 0,
        ListAppend | ListExtend | SetAdd | SetUpdate | DictMerge | DictUpdate | Reraise | CheckExcMatch | Send => 1,
        MapAdd => 2,
        _ => opcode.pops(arg) as usize,
    }
}

/// Whether an instruction can do without a value in an entry that it reaches, `depth` below the top one.
fn accepts_null(opcode: Opcode, arg: usize, depth: usize) -> bool {
    match opcode {
        Swap | PopTop | StoreFast => true,
        Copy => depth + 1 != arg,
        Call => depth == arg,
        CallKw => depth == arg + 1,
        CallFunctionEx => depth == 0 || depth == 2,
        WithExceptStart => depth == 3,
        Reraise => depth != 0,
        ListAppend | ListExtend | SetAdd | SetUpdate | DictUpdate => depth != 0 && depth != arg,
        DictMerge => depth != 0 && depth != arg && depth != arg + 3,
        MapAdd => depth > 1 && depth != arg + 1,
        _ => false,
    }
}

/// What is known at a point in the code.
#[derive(Clone)]
pub struct State {
    pub depth: usize,
    /// The positions in the stack that may be null, in order.
    nulls: Vec<usize>,
    /// Which of the first variables are sure to have values. Loads of later ones are always checked.
    bound: u64,
}

fn bit(variable: u32) -> u64 {
    1u64.unbounded_shl(variable)
}

/// The bits of the first `count` variables.
fn bits_below(count: usize) -> u64 {
    bit(count.min(u64::BITS as usize) as u32).wrapping_sub(1)
}

impl State {
    pub fn initial(parameter_count: usize) -> Self {
        Self { depth: 0, nulls: Vec::new(), bound: bits_below(parameter_count) }
    }

    pub fn null_count(&self) -> usize {
        self.nulls.len()
    }

    pub fn is_bound(&self, variable: u32) -> bool {
        self.bound & bit(variable) != 0
    }

    /// Keeps what also holds in `other`, and says whether that is less than before.
    pub fn merge(&mut self, other: &Self) -> Result<bool, Flaw> {
        if self.depth != other.depth {
            return Err(Flaw::StackMismatch);
        }
        let before = (self.nulls.len(), self.bound);
        if self.nulls != other.nulls {
            self.nulls.extend(&other.nulls);
            self.nulls.sort_unstable();
            self.nulls.dedup();
        }
        self.bound &= other.bound;
        Ok(before != (self.nulls.len(), self.bound))
    }

    /// The state in which a handler starts if the instruction raises. One that fails may have used up its operands.
    pub fn unwound(&self, Instruction { opcode, arg, .. }: Instruction, entry: Entry) -> Result<Self, Flaw> {
        let leaves_operands = matches!(opcode, PushExcInfo | YieldValue | PopTop | PopIter | StoreFast | Reraise);
        let (kept, lost) = (entry.depth as usize, if leaves_operands { 0 } else { consumed(opcode, arg) });
        if kept + lost > self.depth {
            return Err(Flaw::StackUnderflow);
        }
        let nulls = self.nulls.iter().copied().take_while(|&position| position < kept).collect();
        Ok(Self { depth: kept + 1 + usize::from(entry.push_offset), nulls, bound: self.bound })
    }

    fn may_be_null(&self, position: usize) -> bool {
        self.nulls.binary_search(&position).is_ok()
    }

    fn mark(&mut self, position: usize, may_be_null: bool) {
        match (self.nulls.binary_search(&position), may_be_null) {
            (Err(index), true) => self.nulls.insert(index, position),
            (Ok(index), false) => _ = self.nulls.remove(index),
            _ => {}
        }
    }

    pub fn step(&mut self, Instruction { opcode, arg, .. }: Instruction, context: &Context<'_>) -> Result<(), Flaw> {
        let floor = self.depth.checked_sub(opcode.pops(arg) as usize).ok_or(Flaw::StackUnderflow)?;
        let mut reached = self.nulls.iter().rev().take_while(|&&position| position >= floor);
        if !reached.all(|position| accepts_null(opcode, arg as usize, self.depth - 1 - position)) {
            return Err(Flaw::NullOperand);
        }
        self.update_variables(opcode, arg, context)?;
        let top_may_be_null = match opcode {
            PushNull | LoadSpecial | LoadFastAndClear => true,
            LoadGlobal | LoadAttr | LoadSuperAttr => arg & 1 == 1,
            Swap => {
                let (deep, top) = (self.may_be_null(floor), self.may_be_null(self.depth - 1));
                self.mark(floor, top);
                self.mark(self.depth - 1, deep);
                false
            }
            _ => false,
        };
        let kept = self.depth - consumed(opcode, arg);
        self.nulls.truncate(self.nulls.partition_point(|&position| position < kept));
        self.depth = floor + opcode.pushes(arg) as usize;
        if top_may_be_null {
            self.nulls.push(self.depth - 1);
        }
        Ok(())
    }

    fn update_variables(&mut self, opcode: Opcode, arg: u32, context: &Context<'_>) -> Result<(), Flaw> {
        let (high, low, count) = (bit(arg >> 4), bit(arg & 15), context.local_kinds.len());
        let mut needed = 0;
        match opcode {
            StoreFast if self.may_be_null(self.depth - 1) => self.bound &= !bit(arg),
            DeleteFast | LoadFastAndClear => self.bound &= !bit(arg),
            StoreFast | MakeCell | LoadFast | LoadFastBorrow | LoadFastCheck => self.bound |= bit(arg),
            StoreFastStoreFast => self.bound |= high | low,
            StoreFastLoadFast => (self.bound, needed) = (self.bound | high, low),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => needed = high | low,
            // With an empty stack, nothing can be borrowing the variables that these replace or move.
            CopyFreeVars | ReturnGenerator if self.depth != 0 => return Err(Flaw::StackMismatch),
            CopyFreeVars => self.bound |= bits_below(count) & !bits_below(count - arg as usize),
            _ => {}
        }
        if needed & !self.bound == 0 { Ok(()) } else { Err(Flaw::UnboundVariable) }
    }
}
