//! Which loads of locals may borrow. One may if its value is consumed within the same block, while the local still holds
//! it, and by something other than a store to a local.

use crate::{Opcode, Opcode::*};

/// A value on the stack that came from a local.
#[derive(Clone, Copy)]
struct Loan {
    /// The load's number within the block.
    load: usize,
    local: u32,
}

/// Follows values through one block at a time. The stack must not run empty under its instructions.
#[derive(Default)]
pub struct Loans {
    stack: Vec<Option<Loan>>,
    is_safe: Vec<bool>,
}

impl Loans {
    pub fn start_block(&mut self, depth: usize) {
        self.is_safe.clear();
        self.stack.clear();
        self.stack.resize(depth, None);
    }

    pub fn step(&mut self, opcode: Opcode, arg: u32) {
        let (high, low, depth) = (arg >> 4, arg & 15, self.stack.len());
        self.is_safe.push(true);
        match opcode {
            LoadFast | LoadFastBorrow => self.load(arg),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => {
                [high, low].into_iter().for_each(|local| self.load(local))
            }
            DeleteFast | MakeCell => self.overwrite(arg),
            LoadFastAndClear => {
                self.overwrite(arg);
                self.load(arg);
            }
            StoreFast => self.store(arg),
            StoreFastStoreFast => [high, low].into_iter().for_each(|local| self.store(local)),
            StoreFastLoadFast => {
                self.store(high);
                self.load(low);
            }
            Copy => self.stack.push(self.stack[depth - arg as usize]),
            Swap => self.stack.swap(depth - 1, depth - arg as usize),
            // CPython takes what these push for the work of the block's first instruction, and the output shows that.
            GetAnext | GetLen | ImportFrom | MatchKeys | MatchMapping | MatchSequence | WithExceptStart => {
                self.stack.push(Some(Loan { load: 0, local: u32::MAX }));
            }
            _ => {
                let (pops, pushes) = (opcode.pops(arg) as usize, opcode.pushes(arg) as usize);
                // How many of the operands stay where they are, and whether the top one ends up on top again.
                let (kept, keeps_top) = match opcode {
                    FormatSimple | GetYieldFromIter | ForIter | DictMerge | DictUpdate | ListAppend | ListExtend
                    | MapAdd | Reraise | SetAdd | SetUpdate => (pops.min(pushes), false),
                    CheckExcMatch | Send => (1, false),
                    EndSend | SetFunctionAttribute | LoadSpecial | PushExcInfo => (0, true),
                    LoadAttr | LoadSuperAttr => (0, arg & 1 != 0),
                    _ => (0, false),
                };
                let top = self.stack.last().copied().filter(|_| keeps_top);
                self.stack.truncate(depth - pops + kept);
                self.stack.resize(depth - pops + pushes - usize::from(keeps_top), None);
                self.stack.extend(top);
            }
        }
    }

    /// For each instruction of the block, whether it may borrow what it loads.
    pub fn finish_block(&mut self) -> &[bool] {
        self.outlive(self.stack.len());
        &self.is_safe
    }

    /// Notes that the lowest `count` entries may be used in another block.
    pub fn outlive(&mut self, count: usize) {
        self.stack.iter().take(count).flatten().for_each(|loan| self.is_safe[loan.load] = false);
    }

    fn load(&mut self, local: u32) {
        self.stack.push(Some(Loan { load: self.is_safe.len() - 1, local }));
    }

    fn overwrite(&mut self, local: u32) {
        self.stack.iter().flatten().filter(|loan| loan.local == local).for_each(|loan| self.is_safe[loan.load] = false);
    }

    fn store(&mut self, local: u32) {
        if let Some(Some(loan)) = self.stack.pop() {
            self.is_safe[loan.load] = false;
        }
        self.overwrite(local);
    }
}
