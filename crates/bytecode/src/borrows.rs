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
    depth: usize,
    /// By their positions in the stack, in order. The other entries cost nothing, however many there are.
    loans: Vec<(usize, Loan)>,
    is_safe: Vec<bool>,
}

impl Loans {
    pub fn start_block(&mut self, depth: usize) {
        self.is_safe.clear();
        self.loans.clear();
        self.depth = depth;
    }

    /// How many values on the stack may yet turn out to be safely borrowed. A step takes time in proportion at worst.
    pub fn count(&self) -> usize {
        self.loans.len()
    }

    pub fn step(&mut self, opcode: Opcode, arg: u32) {
        let (high, low, depth) = (arg >> 4, arg & 15, self.depth);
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
            Copy => self.push(self.at(depth - arg as usize)),
            Swap => {
                let (top, deep) = (depth - 1, depth - arg as usize);
                let (from_top, from_deep) = (self.at(top), self.at(deep));
                self.put(deep, from_top);
                self.put(top, from_deep);
            }
            // CPython takes what these push for the work of the block's first instruction, and the output shows that.
            GetAnext | GetLen | ImportFrom | MatchKeys | MatchMapping | MatchSequence | WithExceptStart => {
                self.push(Some(Loan { load: 0, local: u32::MAX }));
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
                let top = keeps_top.then(|| self.at(depth - 1));
                self.set_depth(depth - pops + kept);
                self.set_depth(depth - pops + pushes - usize::from(keeps_top));
                top.into_iter().for_each(|top| self.push(top));
            }
        }
    }

    /// For each instruction of the block, whether it may borrow what it loads.
    pub fn finish_block(&mut self) -> &[bool] {
        self.outlive(self.depth);
        &self.is_safe
    }

    /// Notes that the lowest `count` entries may be used in another block.
    pub fn outlive(&mut self, count: usize) {
        let end = self.loans.partition_point(|&(position, _)| position < count);
        self.loans.drain(..end).for_each(|(_, loan)| self.is_safe[loan.load] = false);
    }

    fn find(&self, position: usize) -> Result<usize, usize> {
        self.loans.binary_search_by_key(&position, |&(position, _)| position)
    }

    fn at(&self, position: usize) -> Option<Loan> {
        self.find(position).ok().map(|index| self.loans[index].1)
    }

    fn put(&mut self, position: usize, loan: Option<Loan>) {
        let (start, end) = self.find(position).map_or_else(|index| (index, index), |index| (index, index + 1));
        self.loans.splice(start..end, loan.map(|loan| (position, loan)));
    }

    fn push(&mut self, loan: Option<Loan>) {
        self.loans.extend(loan.map(|loan| (self.depth, loan)));
        self.depth += 1;
    }

    fn set_depth(&mut self, depth: usize) {
        while self.loans.pop_if(|(position, _)| *position >= depth).is_some() {}
        self.depth = depth;
    }

    fn load(&mut self, local: u32) {
        self.push(Some(Loan { load: self.is_safe.len() - 1, local }));
    }

    fn overwrite(&mut self, local: u32) {
        self.loans.iter().filter(|(_, loan)| loan.local == local).for_each(|(_, loan)| self.is_safe[loan.load] = false);
    }

    fn store(&mut self, local: u32) {
        self.depth = self.depth.saturating_sub(1);
        if let Some((_, loan)) = self.loans.pop_if(|(position, _)| *position == self.depth) {
            self.is_safe[loan.load] = false;
        }
        self.overwrite(local);
    }
}
