//! Runs a [`Program`] over a text by backtracking. Open choices and overwritten registers are kept on the heap, so
//! neither the pattern nor the text can exhaust the native stack.

use super::class::Rules;
use super::program::{Anchor, Appetite, Item, Program, Step, UNBOUNDED};
use crate::heap::HeapVec;
use crate::object::{PyResult, poll};
use crate::types::str::Unit;
use crate::types::text::{narrow, search};
use std::ops::Range;

/// The value of a register that holds no position.
const UNSET: usize = usize::MAX;

/// Where a match may start and end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Match,
    FullMatch,
    Search,
}

/// What to do on coming back to a choice.
#[derive(Clone, Copy)]
enum Retry {
    /// Go on from the step.
    Resume,
    /// Shorten the run before the step, to no less than `bound`.
    GiveBack,
    /// Lengthen the run before the step, to no more than `bound`.
    TakeMore,
}

#[derive(Clone, Copy)]
struct Choice {
    retry: Retry,
    step: u32,
    at: usize,
    bound: usize,
    /// The length of the undo log when the choice was made.
    logged: usize,
}

/// The matcher's memory, which can be used again. After a match it holds the groups.
#[derive(Default)]
pub struct Memory {
    registers: HeapVec<usize>,
    choices: HeapVec<Choice>,
    /// Registers and the values that they held before.
    undo_log: HeapVec<(usize, usize)>,
    effort: usize,
}

impl Memory {
    /// Whether it is small enough to be worth keeping between matches.
    pub fn is_small(&self) -> bool {
        self.choices.capacity() + self.undo_log.capacity() <= 512
    }

    /// What a group matched. The first is number 1.
    #[inline]
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        self.between_marks(2 * (number - 1))
    }

    /// The number of the group that closed last.
    pub fn last_group(&self, program: &Program) -> Option<usize> {
        Some(self.registers[2 * program.groups]).filter(|&number| number != UNSET)
    }

    #[inline]
    fn between_marks(&self, mark: usize) -> Option<Range<usize>> {
        let (start, end) = (self.registers[mark], self.registers[mark + 1]);
        (start <= end && end != UNSET).then_some(start..end)
    }

    #[inline(always)]
    fn set(&mut self, register: usize, value: usize) -> PyResult<()> {
        let before = std::mem::replace(&mut self.registers[register], value);
        self.undo_log.push((register, before))
    }

    #[inline(always)]
    fn undo_to(&mut self, length: usize) {
        while self.undo_log.len() > length
            && let Some((register, before)) = self.undo_log.pop()
        {
            self.registers[register] = before;
        }
    }

    #[inline(always)]
    fn choose(&mut self, retry: Retry, step: usize, at: usize, bound: usize) -> PyResult<()> {
        self.choices.push(Choice { retry, step: step as u32, at, bound, logged: self.undo_log.len() })
    }

    /// Counts a turn of any loop.
    #[inline(always)]
    fn turn(&mut self) -> PyResult<()> {
        self.scanned(16)
    }

    /// Counts characters that have been looked at, and polls now and then.
    #[inline(always)]
    fn scanned(&mut self, count: usize) -> PyResult<()> {
        self.effort += count;
        if self.effort < 1 << 14 {
            return Ok(());
        }
        self.effort = 0;
        poll()
    }
}

impl Program {
    /// Looks for a match from `start` on. With `must_advance`, one that ends at `start` doesn't count.
    pub fn find<U: Unit>(
        &self,
        memory: &mut Memory,
        text: &[U],
        start: usize,
        mode: Mode,
        must_advance: bool,
    ) -> PyResult<Option<Range<usize>>> {
        let Some(last_start) = text.len().checked_sub(self.min_length).filter(|&last| start <= last) else {
            return Ok(None);
        };
        memory.choices.clear();
        memory.undo_log.clear();
        memory.registers.clear();
        memory.registers.resize(self.registers, UNSET)?;
        let min_end = if mode == Mode::FullMatch { text.len() } else { start + usize::from(must_advance) };
        let matcher = Matcher { program: self, text, min_end };
        if mode != Mode::Search || self.anchored {
            return Ok(matcher.attempt(memory, start)?.map(|end| start..end));
        }
        let mut from = start;
        while from <= last_start
            && let Some(start) = matcher.candidate(from)
        {
            if let Some(end) = matcher.attempt(memory, start)? {
                return Ok(Some(start..end));
            }
            from = self.opening_run.map_or(start, |item| matcher.run_end(item, start, text.len())) + 1;
        }
        Ok(None)
    }
}

struct Matcher<'a, U> {
    program: &'a Program,
    text: &'a [U],
    /// A match that ends before this is not accepted.
    min_end: usize,
}

impl<U: Unit> Matcher<'_, U> {
    /// The next position where a match could start.
    #[inline]
    fn candidate(&self, from: usize) -> Option<usize> {
        let (rest, guard) = (&self.text[from..], &self.program.guards[0]);
        let offset = match (&self.program.prefix[..], narrow(rest)) {
            ([], _) => rest.iter().position(|&unit| guard.allows_unit(unit)).unwrap_or(rest.len()),
            (prefix @ [_, _, _, ..], Some(bytes)) => search::find(bytes, prefix)?,
            (&[first, ..], _) => search::find_code(rest, first.into())?,
        };
        Some(from + offset)
    }

    /// The end of the match that starts at `at`.
    fn attempt(&self, memory: &mut Memory, mut at: usize) -> PyResult<Option<usize>> {
        let (steps, text) = (&self.program.steps[..], self.text);
        let mut next = 0;
        loop {
            let step = &steps[next];
            next += 1;
            let advance_if = |passes: bool, at: &mut usize| {
                *at += 1;
                passes
            };
            let passed = match *step {
                Step::Accept if at >= self.min_end => return Ok(Some(at)),
                Step::Accept | Step::Fail => false,
                Step::Literal(code) => advance_if(text.get(at).is_some_and(|unit| unit.code() == code), &mut at),
                Step::One(item) => advance_if(self.accepts(item, at), &mut at),
                Step::Run { item, min, max, appetite } => {
                    self.run(memory, item, min, max, appetite, next, at)?.map(|end| at = end).is_some()
                }
                Step::At(anchor) => self.is_at(anchor, at),
                Step::Mark(mark) => {
                    memory.set(mark as usize, at)?;
                    if mark % 2 == 1 {
                        memory.set(2 * self.program.groups, mark as usize / 2 + 1)?;
                    }
                    true
                }
                Step::Jump(target) => {
                    next = target as usize;
                    true
                }
                Step::Fork { first, second } => {
                    next = self.fork(memory, first as usize, second as usize, at)?;
                    true
                }
                Step::EnterLoop { register } => {
                    memory.set(register as usize, 0)?;
                    memory.set(register as usize + 1, UNSET)?;
                    true
                }
                Step::Loop { register, min, max, lazy, exit } => {
                    let (register, exit) = (register as usize, exit as usize);
                    let (passes, last_pass_start) = (memory.registers[register], memory.registers[register + 1]);
                    next = if passes < min as usize {
                        memory.turn()?;
                        memory.set(register, passes + 1)?;
                        next + 1
                    } else if passes >= limit(max) || last_pass_start == at {
                        exit
                    } else if lazy {
                        self.fork(memory, exit, next, at)?
                    } else {
                        self.fork(memory, next, exit, at)?
                    };
                    true
                }
                Step::OptionalPass { register } => {
                    memory.set(register as usize, memory.registers[register as usize] + 1)?;
                    memory.set(register as usize + 1, at)?;
                    true
                }
                // No choice leads back into a construct that has committed, so this need not be undone.
                Step::Remember { register } => {
                    memory.registers[register as usize] = memory.choices.len();
                    memory.registers[register as usize + 1] = at;
                    true
                }
                Step::Commit { register, rewind } => {
                    memory.choices.truncate(memory.registers[register as usize]);
                    if rewind {
                        at = memory.registers[register as usize + 1];
                    }
                    true
                }
                Step::Retreat(distance) => at.checked_sub(distance as usize).map(|back| at = back).is_some(),
                Step::Again { mark, ignore_case } => {
                    let group = memory.between_marks(mark as usize);
                    memory.scanned(group.as_ref().map_or(0, Range::len))?;
                    group.and_then(|group| self.again(group, ignore_case, at)).map(|end| at = end).is_some()
                }
                Step::IfGroup { mark, otherwise } => {
                    if memory.between_marks(mark as usize).is_none() {
                        next = otherwise as usize;
                    }
                    true
                }
            };
            if !passed {
                let Some(resumption) = self.backtrack(memory)? else { return Ok(None) };
                (next, at) = resumption;
            }
        }
    }

    /// The step and position of the latest choice that is still open.
    #[inline(always)]
    fn backtrack(&self, memory: &mut Memory) -> PyResult<Option<(usize, usize)>> {
        loop {
            memory.turn()?;
            let Some(Choice { retry, step, at, bound, logged }) = memory.choices.pop() else {
                memory.undo_to(0);
                return Ok(None);
            };
            memory.undo_to(logged);
            let step = step as usize;
            let found = match (retry, self.program.steps.get(step.wrapping_sub(1))) {
                (Retry::GiveBack, _) => self.give_back(memory, step, at - 1, bound)?,
                (Retry::TakeMore, Some(&Step::Run { item, .. })) if self.accepts(item, at) => {
                    self.take_more(memory, item, step, at + 1, bound)?
                }
                (Retry::TakeMore, _) => None,
                (Retry::Resume, _) => Some(at),
            };
            if let Some(at) = found {
                return Ok(Some((step, at)));
            }
        }
    }

    /// Picks the step to take, and keeps the other as a choice only if it stands a chance.
    #[inline(always)]
    fn fork(&self, memory: &mut Memory, first: usize, second: usize, at: usize) -> PyResult<usize> {
        memory.turn()?;
        if !self.program.guards[first].allows(self.text, at) {
            return Ok(second);
        }
        if self.program.guards[second].allows(self.text, at) {
            memory.choose(Retry::Resume, second, at, 0)?;
        }
        Ok(first)
    }

    /// The first end to try for a run that starts at `at` and is followed by step `next`.
    #[expect(clippy::too_many_arguments, reason = "the operands of one step, and where it stands")]
    #[inline(always)]
    fn run(
        &self,
        memory: &mut Memory,
        item: Item,
        min: u32,
        max: u32,
        appetite: Appetite,
        next: usize,
        at: usize,
    ) -> PyResult<Option<usize>> {
        let (shortest, longest) = (at + min as usize, at.saturating_add(limit(max)).min(self.text.len()));
        let end = self.run_end(item, at, if appetite == Appetite::Lazy { shortest.min(longest) } else { longest });
        memory.scanned(end - at)?;
        match appetite {
            _ if end < shortest => Ok(None),
            Appetite::Possessive => Ok(Some(end)),
            Appetite::Greedy => self.give_back(memory, next, end, shortest),
            Appetite::Lazy => self.take_more(memory, item, next, end, longest),
        }
    }

    /// The last position from `end` down to `shortest` where step `next` stands a chance.
    #[inline(always)]
    fn give_back(&self, memory: &mut Memory, next: usize, mut end: usize, shortest: usize) -> PyResult<Option<usize>> {
        let guard = &self.program.guards[next];
        if !guard.allows(self.text, end) {
            let found = self.text[shortest..end].iter().rposition(|&unit| guard.allows_unit(unit));
            memory.scanned(end - shortest - found.unwrap_or(0))?;
            let Some(offset) = found else { return Ok(None) };
            end = shortest + offset;
        }
        if end > shortest {
            memory.choose(Retry::GiveBack, next, end, shortest)?;
        }
        Ok(Some(end))
    }

    /// The first position from `end` up to `longest` that the run reaches and where step `next` stands a chance.
    #[inline]
    fn take_more(
        &self,
        memory: &mut Memory,
        item: Item,
        next: usize,
        mut end: usize,
        longest: usize,
    ) -> PyResult<Option<usize>> {
        let (guard, start) = (&self.program.guards[next], end);
        while !guard.allows(self.text, end) {
            if end == longest || !self.accepts(item, end) {
                return memory.scanned(end - start).map(|()| None);
            }
            end += 1;
        }
        memory.scanned(end - start)?;
        if end < longest {
            memory.choose(Retry::TakeMore, next, end, longest)?;
        }
        Ok(Some(end))
    }

    #[inline(always)]
    fn accepts(&self, item: Item, at: usize) -> bool {
        self.text.get(at).is_some_and(|unit| match item {
            Item::Is(code) => unit.code() == code,
            Item::IsNot(code) => unit.code() != code,
            Item::Any => true,
            Item::In(class) => self.program.classes[class as usize].contains(unit.code()),
        })
    }

    /// The first position from `start` on that `item` refuses, or `end`.
    #[inline(always)]
    fn run_end(&self, item: Item, start: usize, end: usize) -> usize {
        let part = &self.text[start..end];
        let refused = match item {
            Item::Is(code) => part.iter().position(|unit| unit.code() != code),
            Item::IsNot(code) => search::find_code(part, code),
            Item::Any => None,
            Item::In(class) => {
                let class = &self.program.classes[class as usize];
                part.iter().position(|unit| !class.contains(unit.code()))
            }
        };
        refused.map_or(end, |offset| start + offset)
    }

    #[inline]
    fn is_at(&self, anchor: Anchor, at: usize) -> bool {
        let code = |at: usize| self.text.get(at).map(|unit| unit.code());
        let (before, after) = (code(at.wrapping_sub(1)), code(at));
        let is_boundary = |rules: Rules| {
            before.is_some_and(|code| rules.is_word(code)) != after.is_some_and(|code| rules.is_word(code))
        };
        match anchor {
            Anchor::TextStart => before.is_none(),
            Anchor::LineStart => matches!(before, None | Some(0x0A)),
            Anchor::TextEnd => after.is_none(),
            Anchor::LineEnd => matches!(after, None | Some(0x0A)),
            Anchor::LastLineEnd => after.is_none() || after == Some(0x0A) && at + 1 == self.text.len(),
            Anchor::Boundary(rules) => is_boundary(rules),
            Anchor::NoBoundary(rules) => !is_boundary(rules),
        }
    }

    /// The end of a second copy of `group` at `at`.
    fn again(&self, group: Range<usize>, ignore_case: Option<Rules>, at: usize) -> Option<usize> {
        let (copy, original) = (self.text.get(at..at + group.len())?, &self.text[group]);
        let same = match ignore_case {
            None => copy == original,
            Some(rules) => copy.iter().zip(original).all(|(a, b)| rules.lower(a.code()) == rules.lower(b.code())),
        };
        same.then_some(at + copy.len())
    }
}

#[inline(always)]
fn limit(max: u32) -> usize {
    if max == UNBOUNDED { usize::MAX } else { max as usize }
}
