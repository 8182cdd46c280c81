//! The verifier: proves, of code that came from elsewhere, what the interpreter takes for granted.
//!
//! `graph` checks the form of the code and cuts it into blocks, `effects` says what one instruction needs and does, and
//! this file follows those effects along every path. The types of values are left to the interpreter.

mod effects;
mod graph;

use std::fmt;

use self::effects::State;
use self::graph::Graph;
use crate::borrows::Loans;
use crate::{CodeUnit, Instruction, Opcode::*, op};

/// What instructions refer to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    pub constant_count: usize,
    pub name_count: usize,
    /// How many variables have values from the start.
    pub parameter_count: usize,
    /// The [`local_kind`](crate::local_kind) of each variable.
    pub local_kinds: &'a [u8],
    pub exception_table: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    UnknownOpcode(u8),
    Truncated,
    BadArgument,
    BadTarget,
    BadExceptionTable,
    StackUnderflow,
    /// Two paths meet with stacks of different depths.
    StackMismatch,
    NullOperand,
    /// A load that has no checking form is of a variable that may have no value.
    UnboundVariable,
    /// A loop never lets signals and limits in.
    Uninterruptible,
    TooComplex,
}

/// A flaw, and the code unit that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub Flaw, pub usize);

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Flaw::UnknownOpcode(opcode) => write!(formatter, "unknown opcode {opcode}"),
            Flaw::Truncated => formatter.write_str("execution runs off the end"),
            Flaw::BadArgument => formatter.write_str("argument out of range"),
            Flaw::BadTarget => formatter.write_str("invalid jump target"),
            Flaw::BadExceptionTable => formatter.write_str("invalid exception table entry"),
            Flaw::StackUnderflow => formatter.write_str("stack underflow"),
            Flaw::StackMismatch => formatter.write_str("inconsistent stack depth"),
            Flaw::NullOperand => formatter.write_str("operand may be NULL"),
            Flaw::UnboundVariable => formatter.write_str("variable may be unbound"),
            Flaw::Uninterruptible => formatter.write_str("loop cannot be interrupted"),
            Flaw::TooComplex => formatter.write_str("too complex to verify"),
        }?;
        write!(formatter, " at offset {}", self.1 * size_of::<CodeUnit>())
    }
}

impl std::error::Error for Fault {}

/// The work allowed for any code, and for each of its units. It bounds the verifier's time and memory.
const BASE_BUDGET: usize = 1 << 24;
const BUDGET_PER_UNIT: usize = 64;
const DEEPEST_STACK: usize = 1 << 24;
/// Beyond this many borrowed values on the stack, all become owned. That bounds the work for each instruction.
const MOST_LOANS: usize = 64;

/// Checks code and returns the stack size that it needs. Loads that it cannot prove safe become checked, owning ones.
pub fn verify(units: &mut [CodeUnit], context: &Context<'_>) -> Result<u32, Fault> {
    let graph = Graph::new(units, context.exception_table)?;
    let mut verifier = Verifier {
        graph: &graph,
        context,
        on_entry: vec![None; graph.block_count()],
        pending: Default::default(),
        unpolled_edges: Vec::new(),
        budget: BASE_BUDGET + BUDGET_PER_UNIT * units.len(),
        stack_size: 0,
    };
    verifier.reach(0, &State::initial(context.parameter_count))?;
    while let Some(block) = verifier.pending.pop_first() {
        verifier.follow(block, units)?;
    }
    let mut loans = Loans::default();
    for (block, state) in verifier.on_entry.iter().enumerate() {
        if let Some(state) = state {
            withdraw_loans(&graph, block, state.depth, &mut loans, units);
        }
    }
    graph.reject_cycles(verifier.unpolled_edges).map(|()| verifier.stack_size as u32)
}

struct Verifier<'a> {
    graph: &'a Graph,
    context: &'a Context<'a>,
    /// What holds on every path to each block that has been reached.
    on_entry: Vec<Option<State>>,
    pending: std::collections::BTreeSet<usize>,
    /// The ways from one block to another that neither poll nor yield.
    unpolled_edges: Vec<(usize, usize)>,
    budget: usize,
    stack_size: usize,
}

impl Verifier<'_> {
    /// Accounts for work on a state, which takes time in proportion to its nulls.
    fn account_for(&mut self, state: &State) -> Result<(), Flaw> {
        self.stack_size = self.stack_size.max(state.depth);
        self.budget = self.budget.checked_sub(1 + state.null_count()).ok_or(Flaw::TooComplex)?;
        if state.depth < DEEPEST_STACK { Ok(()) } else { Err(Flaw::TooComplex) }
    }

    fn reach(&mut self, block: usize, state: &State) -> Result<(), Fault> {
        let fault = |flaw| Fault(flaw, self.graph.start_of(block));
        self.account_for(state).map_err(fault)?;
        let is_news = match &mut self.on_entry[block] {
            Some(known) => known.merge(state).map_err(fault)?,
            unknown => unknown.replace(state.clone()).is_none(),
        };
        self.pending.extend(is_news.then_some(block));
        Ok(())
    }

    fn follow(&mut self, block: usize, units: &mut [CodeUnit]) -> Result<(), Fault> {
        let (graph, mut polls) = (self.graph, false);
        let mut state = self.on_entry[block].clone().expect("a pending block has been reached");
        for &instruction in graph.block(block) {
            let fault = |flaw| Fault(flaw, instruction.offset);
            if let Some(entry) = graph.handler_of(instruction) {
                let handler = graph.block_at(entry.target as usize);
                self.reach(handler, &state.unwound(instruction, entry).map_err(fault)?)?;
                if self.unpolled_edges.last() != Some(&(block, handler)) {
                    self.unpolled_edges.push((block, handler));
                }
            }
            effects::check_argument(instruction, self.context).map_err(fault)?;
            if matches!(instruction.opcode, LoadFast | LoadFastBorrow) && !state.is_bound(instruction.arg) {
                units[instruction.offset].opcode = op::LOAD_FAST_CHECK;
            }
            state.step(instruction, self.context).and_then(|()| self.account_for(&state)).map_err(fault)?;
            polls |= matches!(instruction.opcode, JumpBackward | YieldValue);
        }
        for next in graph.successors(block)?.into_iter().flatten() {
            self.reach(next, &state)?;
            self.unpolled_edges.extend((!polls).then_some((block, next)));
        }
        Ok(())
    }
}

/// Makes the loads of a block own their values, unless those are used up while the variable still holds them.
fn withdraw_loans(graph: &Graph, block: usize, depth: usize, loans: &mut Loans, units: &mut [CodeUnit]) {
    loans.start_block(depth);
    for &instruction in graph.block(block) {
        let kept = graph.handler_of(instruction).map_or(0, |entry| entry.depth as usize);
        loans.outlive(if loans.count() > MOST_LOANS { usize::MAX } else { kept });
        loans.step(instruction.opcode, instruction.arg);
    }
    for (&Instruction { offset, .. }, is_safe) in graph.block(block).iter().zip(loans.finish_block()) {
        units[offset].opcode = match units[offset].opcode {
            op::LOAD_FAST_BORROW if !is_safe => op::LOAD_FAST,
            op::LOAD_FAST_BORROW_LOAD_FAST_BORROW if !is_safe => op::LOAD_FAST_LOAD_FAST,
            other => other,
        };
    }
}
