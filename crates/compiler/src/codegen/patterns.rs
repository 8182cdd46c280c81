//! The `match` statement.
//!
//! A pattern consumes the subject on top of the stack. What it captures sinks below everything that is still being
//! worked on, and is only stored once the whole case has matched.

use foldhash::HashSet;
use rvm_bytecode::{BinaryOperator, Constant, Opcode, Opcode::*};

use super::displays::unpacking;
use super::expressions::{SUBSCRIPT, comparison};
use super::{Generator, count};
use crate::ast::{CompareOperator, Expr, ExprKind, MatchCase, Name, Pattern, PatternKind, Span};
use crate::constants::{Key, from_tree};
use crate::flow::{AS_NEXT, Label, NOWHERE};
use crate::unparse::repr;
use crate::{Error, Result};

/// The state of one attempt to match.
#[derive(Default)]
struct Attempt {
    /// The names of the captured values, from the top down.
    captures: Vec<Name>,
    /// How many values in use lie between those and the current subject.
    held: usize,
    /// Where to go on failure, by the number of values to drop.
    failures: Vec<Label>,
}

impl Attempt {
    fn capture(&mut self, span: Span, name: &Name) -> Result<()> {
        if self.captures.contains(name) {
            return Err(Error::syntax(format!("multiple assignments to name '{name}' in pattern"), span));
        }
        self.captures.push(name.clone());
        Ok(())
    }
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::MatchAs { name: None, .. } | PatternKind::MatchStar { name: None })
}

fn is_value(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Constant { .. } | ExprKind::Attribute { .. })
}

impl<'a> Generator<'a> {
    pub(super) fn match_statement(&mut self, subject: &'a Expr, cases: &'a [MatchCase]) -> Result<()> {
        let (tested, default) = match cases {
            [tested @ .., last] if !tested.is_empty() && is_wildcard(&last.pattern) => (tested, Some(last)),
            _ => (cases, None),
        };
        let end = self.label();
        self.expression(subject)?;
        for (index, MatchCase { pattern, guard, body }) in tested.iter().enumerate() {
            let (mut attempt, keeps_subject) = (Attempt::default(), index + 1 < tested.len());
            if keeps_subject {
                self.emit(pattern.span, Copy, 1);
            }
            self.pattern(&mut attempt, pattern, guard.is_some() || index + 1 == cases.len())?;
            attempt.captures.iter().for_each(|name| self.store(pattern.span, name));
            if let Some(guard) = guard {
                let failure = self.failure(&mut attempt, 0);
                self.branch(guard, false, failure)?;
            }
            if keeps_subject {
                self.op(AS_NEXT, PopTop);
            }
            self.statements(body)?;
            self.jump(NOWHERE, Jump, end);
            self.place_failures(pattern.span, &attempt);
        }
        if let Some(MatchCase { pattern, guard, body }) = default {
            self.op(pattern.span, Nop);
            guard.iter().try_for_each(|guard| self.branch(guard, false, end))?;
            self.statements(body)?;
        }
        self.place(end);
        Ok(())
    }

    fn failure(&mut self, attempt: &mut Attempt, dropped: usize) -> Label {
        while attempt.failures.len() <= dropped {
            attempt.failures.push(self.label());
        }
        attempt.failures[dropped]
    }

    /// Emits a jump that gives up, with `extra` values on top of those that are held.
    fn give_up(&mut self, span: Span, attempt: &mut Attempt, jump: Opcode, extra: usize) {
        let failure = self.failure(attempt, attempt.captures.len() + attempt.held + extra);
        self.jump(span, jump, failure);
    }

    fn place_failures(&mut self, span: Span, attempt: &Attempt) {
        for (dropped, &label) in attempt.failures.iter().enumerate().rev() {
            self.place(label);
            if dropped > 0 {
                self.op(span, PopTop);
            }
        }
    }

    /// Moves the top of the stack down to `depth`.
    fn sink(&mut self, span: Span, depth: usize) -> Result<()> {
        (2..=depth).rev().for_each(|depth| self.emit(span, Swap, count(depth)));
        self.reserve_emitted()
    }

    fn capture(&mut self, span: Span, attempt: &mut Attempt, name: &Option<Name>) -> Result<()> {
        match name {
            None => self.op(span, PopTop),
            Some(name) => {
                attempt.capture(span, name)?;
                self.sink(span, attempt.held + attempt.captures.len())?;
            }
        }
        Ok(())
    }

    /// Only what `is_last` may match everything.
    fn pattern(&mut self, attempt: &mut Attempt, pattern: &'a Pattern, is_last: bool) -> Result<()> {
        self.host.check_stack()?;
        let span = pattern.span;
        match &pattern.kind {
            PatternKind::MatchValue { value } => {
                if !is_value(value) {
                    return Err(Error::syntax("patterns may only match literals and attribute lookups", span));
                }
                self.expression(value)?;
                self.emit_all(span, [comparison(CompareOperator::Eq), (ToBool, 0)]);
                self.give_up(span, attempt, PopJumpIfFalse, 0);
                Ok(())
            }
            PatternKind::MatchSingleton { value } => {
                self.constant(span, from_tree(value));
                self.emit(span, IsOp, 0);
                self.give_up(span, attempt, PopJumpIfFalse, 0);
                Ok(())
            }
            PatternKind::MatchAs { pattern: None, name } if !is_last => {
                let what = name.as_ref().map_or("wildcard".to_owned(), |name| format!("name capture '{name}'"));
                Err(Error::syntax(format!("{what} makes remaining patterns unreachable"), span))
            }
            PatternKind::MatchAs { pattern: None, name } | PatternKind::MatchStar { name } => {
                self.capture(span, attempt, name)
            }
            PatternKind::MatchAs { pattern: Some(inner), name } => {
                self.emit(span, Copy, 1);
                attempt.held += 1;
                self.pattern(attempt, inner, is_last)?;
                attempt.held -= 1;
                self.capture(span, attempt, name)
            }
            PatternKind::MatchSequence { patterns } => self.sequence_pattern(span, attempt, patterns),
            PatternKind::MatchMapping { keys, patterns, rest } => {
                self.mapping_pattern(span, attempt, keys, patterns, rest)
            }
            PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns } => {
                self.class_pattern(span, attempt, cls, patterns, (kwd_attrs, kwd_patterns))
            }
            PatternKind::MatchOr { patterns } => self.alternatives(span, attempt, patterns, is_last),
        }
    }

    /// Matches the values that have just been unpacked.
    fn each_pattern(&mut self, attempt: &mut Attempt, patterns: &'a [Pattern]) -> Result<()> {
        attempt.held += patterns.len();
        patterns.iter().try_for_each(|pattern| {
            attempt.held -= 1;
            self.pattern(attempt, pattern, true)
        })
    }

    fn require_length(&mut self, span: Span, attempt: &mut Attempt, operator: CompareOperator, length: usize) {
        self.op(span, GetLen);
        self.constant(span, Constant::int(length));
        self.emit_all(span, [comparison(operator)]);
        self.give_up(span, attempt, PopJumpIfFalse, 1);
    }

    /// Unpacks the tuple on top of the stack, or gives up if it is `None` instead.
    fn unpack_found(&mut self, span: Span, attempt: &mut Attempt, length: usize) {
        self.emit(span, Copy, 1);
        self.none(span);
        self.emit(span, IsOp, 1);
        self.give_up(span, attempt, PopJumpIfFalse, 1);
        self.emit(span, UnpackSequence, count(length));
    }

    fn sequence_pattern(&mut self, span: Span, attempt: &mut Attempt, patterns: &'a [Pattern]) -> Result<()> {
        let length = patterns.len();
        let mut stars = (0..length).filter(|&index| matches!(patterns[index].kind, PatternKind::MatchStar { .. }));
        let star = stars.next();
        if stars.next().is_some() {
            return Err(Error::syntax("multiple starred names in sequence pattern", span));
        }
        self.op(span, MatchSequence);
        self.give_up(span, attempt, PopJumpIfFalse, 1);
        match star {
            None => self.require_length(span, attempt, CompareOperator::Eq, length),
            Some(_) if length > 1 => self.require_length(span, attempt, CompareOperator::GtE, length - 1),
            Some(_) => {}
        }
        if !patterns.iter().all(is_wildcard) && star.is_none_or(|star| !is_wildcard(&patterns[star])) {
            let instruction = unpacking(length, star)
                .ok_or_else(|| Error::syntax("too many expressions in star-unpacking sequence pattern", span))?;
            self.emit_all(span, [instruction]);
            return self.each_pattern(attempt, patterns);
        }
        // What `*_` stands for may be long, so the items around it are fetched by index.
        attempt.held += 1;
        for (index, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !is_wildcard(pattern)) {
            self.emit(span, Copy, 1);
            if Some(index) < star {
                self.constant(span, Constant::int(index));
            } else {
                self.op(span, GetLen);
                self.constant(span, Constant::int(length - index));
                self.emit(span, BinaryOp, BinaryOperator::Subtract as u32);
            }
            self.emit_all(span, [SUBSCRIPT]);
            self.pattern(attempt, pattern, true)?;
        }
        attempt.held -= 1;
        self.op(span, PopTop);
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        span: Span,
        attempt: &mut Attempt,
        keys: &'a [Expr],
        patterns: &'a [Pattern],
        rest: &Option<Name>,
    ) -> Result<()> {
        self.op(span, MatchMapping);
        self.give_up(span, attempt, PopJumpIfFalse, 1);
        if !keys.is_empty() {
            self.require_length(span, attempt, CompareOperator::GtE, keys.len());
        } else if rest.is_none() {
            self.op(span, PopTop);
            return Ok(());
        }
        let mut seen = HashSet::default();
        for key in keys {
            if !is_value(key) {
                return Err(Error::syntax("mapping pattern keys may only match literals and attribute lookups", span));
            }
            if let ExprKind::Constant { value, .. } = &key.kind
                && !seen.insert(Key::by_value(&from_tree(value)))
            {
                let key = repr(value, self.host)?;
                return Err(Error::syntax(format!("mapping pattern checks duplicate key ({key})"), span));
            }
            self.expression(key)?;
        }
        let length = count(keys.len());
        self.emit_all(span, [(BuildTuple, length), (MatchKeys, 0)]);
        // The subject and the keys stay.
        attempt.held += 2;
        self.unpack_found(span, attempt, keys.len());
        self.each_pattern(attempt, patterns)?;
        attempt.held -= 2;
        if rest.is_some() {
            self.emit_all(span, [(BuildMap, 0), (Swap, 3), (DictUpdate, 2), (UnpackSequence, length)]);
            (1..=length).rev().for_each(|left| self.emit_all(span, [(Copy, left + 1), (Swap, 2), (DeleteSubscr, 0)]));
        } else {
            self.op(span, PopTop);
        }
        self.capture(span, attempt, rest)
    }

    fn class_pattern(
        &mut self,
        span: Span,
        attempt: &mut Attempt,
        class: &'a Expr,
        positional: &'a [Pattern],
        (names, named): (&[Name], &'a [Pattern]),
    ) -> Result<()> {
        let mut seen = HashSet::default();
        if let Some((name, pattern)) = names.iter().zip(named).find(|&(name, _)| !seen.insert(name)) {
            return Err(Error::syntax(format!("attribute name repeated in class pattern: {name}"), pattern.span));
        }
        self.expression(class)?;
        self.strings(span, names);
        self.emit(span, MatchClass, count(positional.len()));
        self.unpack_found(span, attempt, positional.len() + named.len());
        attempt.held += positional.len() + named.len();
        for pattern in positional.iter().chain(named) {
            attempt.held -= 1;
            if is_wildcard(pattern) {
                self.op(span, PopTop);
            } else {
                self.pattern(attempt, pattern, true)?;
            }
        }
        Ok(())
    }

    fn alternatives(
        &mut self,
        span: Span,
        attempt: &mut Attempt,
        patterns: &'a [Pattern],
        is_last: bool,
    ) -> Result<()> {
        let (mut captures, matched) = (Vec::new(), self.label());
        for (index, pattern) in patterns.iter().enumerate() {
            let mut own = Attempt::default();
            self.emit(pattern.span, Copy, 1);
            self.pattern(&mut own, pattern, is_last && index + 1 == patterns.len())?;
            if index == 0 {
                captures.clone_from(&own.captures);
            }
            if !self.reorder_captures(pattern.span, &mut own.captures, &captures)? {
                return Err(Error::syntax("alternative patterns bind different names", span));
            }
            self.jump(pattern.span, Jump, matched);
            self.place_failures(pattern.span, &own);
        }
        self.op(span, PopTop);
        self.give_up(span, attempt, Jump, 0);
        self.place(matched);
        let depth = captures.len() + 1 + attempt.held + attempt.captures.len();
        for name in &captures {
            self.sink(span, depth)?;
            attempt.capture(span, name)?;
        }
        self.op(span, PopTop);
        Ok(())
    }

    /// Brings the values on the stack into the order of `wanted`, or tells that they are not for the same names.
    fn reorder_captures(&mut self, span: Span, captures: &mut [Name], wanted: &[Name]) -> Result<bool> {
        if captures.len() != wanted.len() {
            return Ok(false);
        }
        for (place, name) in wanted.iter().enumerate().rev() {
            let Some(found) = captures.iter().position(|capture| capture == name) else { return Ok(false) };
            if found != place {
                captures[..=place].rotate_left(found + 1);
                (0..=found).try_for_each(|_| self.sink(span, place + 1))?;
            }
        }
        Ok(true)
    }
}
