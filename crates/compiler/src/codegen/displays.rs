//! Building tuples, lists, sets and dicts, and unpacking into targets.

use rvm_bytecode::{Intrinsic1, Opcode, Opcode::*};

use super::{Generator, MAX_STACK_USE, count};
use crate::ast::{Expr, ExprKind, Name, Span};
use crate::{Error, Result};

/// How many entries of a dict display go into one dict, before that is merged with the others.
const DICT_CHUNK: usize = MAX_STACK_USE / 2 + 2;

/// The `x` of `*x`.
pub fn starred(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Starred { value, .. } => Some(value),
        _ => None,
    }
}

/// The instruction that spreads a sequence over `length` targets: `None` if too many are around the `star`.
pub fn unpacking(length: usize, star: Option<usize>) -> Option<(Opcode, u32)> {
    let Some(before) = star else { return Some((UnpackSequence, count(length))) };
    let after = length - before - 1;
    (before < 1 << 8 && after < 1 << 23).then(|| (UnpackEx, count(after << 8 | before)))
}

impl<'a> Generator<'a> {
    /// Gathers `pushed` values from the stack, then `items`, then the variable `last`.
    pub(super) fn display(
        &mut self,
        span: Span,
        build: Opcode,
        pushed: usize,
        items: &'a [Expr],
        last: Option<&Name>,
    ) -> Result<()> {
        let total = pushed + items.len() + usize::from(last.is_some());
        let first_star = items.iter().position(|item| starred(item).is_some());
        let Some(at_once) = (if total > MAX_STACK_USE { Some(0) } else { first_star }) else {
            self.expressions(items)?;
            last.iter().for_each(|name| self.load(span, name));
            self.emit(span, build, count(total));
            return Ok(());
        };
        let (start, add, extend) = match build {
            BuildSet => (BuildSet, SetAdd, SetUpdate),
            _ => (BuildList, ListAppend, ListExtend),
        };
        self.expressions(&items[..at_once])?;
        self.emit(span, start, count(pushed + at_once));
        for item in &items[at_once..] {
            self.expression(starred(item).unwrap_or(item))?;
            self.emit(span, starred(item).map_or(add, |_| extend), 1);
        }
        if let Some(name) = last {
            self.load(span, name);
            self.emit(span, add, 1);
        }
        if build == BuildTuple {
            self.emit(span, CallIntrinsic1, Intrinsic1::ListToTuple as u32);
        }
        Ok(())
    }

    pub(super) fn dict(&mut self, span: Span, keys: &'a [Option<Expr>], values: &'a [Expr]) -> Result<()> {
        let entries: Vec<_> = keys.iter().map(Option::as_ref).zip(values).collect();
        if entries.first().is_none_or(|(key, _)| key.is_none()) {
            self.emit(span, BuildMap, 0);
        }
        let stretches = entries.chunk_by(|(left, _), (right, _)| left.is_some() && right.is_some());
        for (index, chunk) in stretches.flat_map(|stretch| stretch.chunks(DICT_CHUNK)).enumerate() {
            match chunk {
                [(None, mapping)] => self.expression(mapping)?,
                _ => self.pairs(span, span, chunk, |this, (key, value)| {
                    key.iter().chain([value]).try_for_each(|part| this.expression(part))
                })?,
            }
            if index > 0 || chunk[0].0.is_none() {
                self.emit(span, DictUpdate, 1);
            }
        }
        Ok(())
    }

    /// Builds a dict from the key and value that `push` gives for each entry. If they are too many for the stack, that
    /// is done one by one, at `piecemeal`.
    pub(super) fn pairs<T>(
        &mut self,
        span: Span,
        piecemeal: Span,
        entries: &'_ [T],
        push: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        if entries.len() * 2 <= MAX_STACK_USE {
            entries.iter().try_for_each(|entry| push(self, entry))?;
            self.emit(span, BuildMap, count(entries.len()));
            return Ok(());
        }
        self.emit(piecemeal, BuildMap, 0);
        for entry in entries {
            push(self, entry)?;
            self.emit(piecemeal, MapAdd, 1);
        }
        Ok(())
    }

    pub(super) fn unpack_into(&mut self, span: Span, targets: &'a [Expr]) -> Result<()> {
        let mut stars = (0..targets.len()).filter(|&index| starred(&targets[index]).is_some());
        let instruction = unpacking(targets.len(), stars.next())
            .ok_or_else(|| Error::syntax("too many expressions in star-unpacking assignment", span))?;
        if stars.next().is_some() {
            return Err(Error::syntax("multiple starred expressions in assignment", span));
        }
        self.emit_all(span, [instruction]);
        targets.iter().try_for_each(|target| self.expression(starred(target).unwrap_or(target)))
    }
}
