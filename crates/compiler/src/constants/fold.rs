//! Operators on constants. Each gives `None` if it would raise, or if its result would be too large to keep.

use std::rc::Rc;

use num_traits::ToPrimitive;
use rvm_bytecode::{BinaryOperator, Constant};

use super::numbers::{self, Number};
use crate::ast::Text;

const MAX_TUPLE_LENGTH: usize = 256;
const MAX_STRING_LENGTH: usize = 4096;
/// Counts the items of nested tuples too.
const MAX_TOTAL_ITEMS: usize = 1024;
/// In bytes. CPython has no such limit, but each step of a chain of sums is kept until the code is finished.
const MAX_SUM_SIZE: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum Unary {
    Negative,
    Positive,
    Invert,
    Not,
}

pub fn unary(operator: Unary, operand: &Constant) -> Option<Constant> {
    Some(match (operator, operand) {
        (Unary::Not, _) => Constant::Bool(!super::is_true(operand)),
        // Inverting a `bool` warns, so that is left to run time.
        (Unary::Invert, Constant::Int(value)) => Constant::int(!&**value),
        (Unary::Invert, _) => return None,
        (Unary::Positive, _) => Number::of(operand)?.into(),
        (Unary::Negative, _) => (-Number::of(operand)?).into(),
    })
}

pub fn binary(operator: BinaryOperator, left: &Constant, right: &Constant) -> Option<Constant> {
    use BinaryOperator::{Add, And, Multiply, Or, Subscript, Xor};
    match (operator, left, right) {
        (Subscript, ..) => subscript(left, right),
        (And, Constant::Bool(left), Constant::Bool(right)) => Some(Constant::Bool(left & right)),
        (Or, Constant::Bool(left), Constant::Bool(right)) => Some(Constant::Bool(left | right)),
        (Xor, Constant::Bool(left), Constant::Bool(right)) => Some(Constant::Bool(left ^ right)),
        (Add, Constant::Str(left), Constant::Str(right)) => concatenate(left, right).map(Constant::Str),
        (Add, Constant::Bytes(left), Constant::Bytes(right)) => concatenate(left, right).map(Constant::Bytes),
        (Add, Constant::Tuple(left), Constant::Tuple(right)) => concatenate(left, right).map(Constant::Tuple),
        (Multiply, sequence @ (Constant::Str(_) | Constant::Bytes(_) | Constant::Tuple(_)), count)
        | (Multiply, count, sequence @ (Constant::Str(_) | Constant::Bytes(_) | Constant::Tuple(_))) => {
            repeat(sequence, index(count)?)
        }
        _ => numbers::binary(operator, Number::of(left)?, Number::of(right)?).map(Constant::from),
    }
}

fn concatenate<T: Clone>(left: &[T], right: &[T]) -> Option<Rc<[T]>> {
    (size_of_val(left) + size_of_val(right) <= MAX_SUM_SIZE).then(|| [left, right].concat().into())
}

fn index(value: &Constant) -> Option<i64> {
    match value {
        Constant::Bool(value) => Some(i64::from(*value)),
        Constant::Int(value) => value.to_i64(),
        _ => None,
    }
}

fn repeat(sequence: &Constant, count: i64) -> Option<Constant> {
    let within = |length: usize, limit: usize| usize::try_from(count).ok().filter(|&count| count <= limit / length);
    match sequence {
        _ if !super::is_true(sequence) => Some(sequence.clone()),
        Constant::Str(text) => {
            Some(Constant::Str(text.repeat(within(code_points(text).len(), MAX_STRING_LENGTH)?).into()))
        }
        Constant::Bytes(bytes) => Some(Constant::Bytes(bytes.repeat(within(bytes.len(), MAX_STRING_LENGTH)?).into())),
        Constant::Tuple(items) => {
            let count = within(items.len(), MAX_TUPLE_LENGTH).and(within(total_items(sequence), MAX_TOTAL_ITEMS))?;
            Some(Constant::tuple(items.iter().cycle().take(items.len() * count).cloned()))
        }
        _ => None,
    }
}

fn total_items(value: &Constant) -> usize {
    match value {
        Constant::Tuple(items) => items.len() + items.iter().map(total_items).sum::<usize>(),
        _ => 0,
    }
}

fn code_points(text: &[u8]) -> Vec<u32> {
    Text(text.to_vec()).code_points().collect()
}

fn subscript(sequence: &Constant, key: &Constant) -> Option<Constant> {
    let is_slice = matches!(key, Constant::Slice(_));
    match sequence {
        Constant::Str(text) => {
            let mut result = Text::default();
            select(&code_points(text), key)?.into_iter().for_each(|code_point| result.push(code_point));
            Some(Constant::Str(result.0.into()))
        }
        Constant::Bytes(bytes) if is_slice => Some(Constant::Bytes(select(bytes, key)?.into())),
        Constant::Bytes(bytes) => select(bytes, key)?.pop().map(Constant::int),
        Constant::Tuple(items) if is_slice => select(items, key).map(Constant::tuple),
        Constant::Tuple(items) => select(items, key)?.pop(),
        _ => None,
    }
}

/// The items that an index or a slice picks.
fn select<T: Clone>(items: &[T], key: &Constant) -> Option<Vec<T>> {
    let length = items.len() as i64;
    let from_start = |index: i64| if index < 0 { index + length } else { index };
    let Constant::Slice(parts) = key else {
        return Some(vec![items.get(usize::try_from(from_start(index(key)?)).ok()?)?.clone()]);
    };
    let [start, stop, step] = &**parts;
    let step = if matches!(step, Constant::None) { 1 } else { index(step).filter(|&step| step != 0)? };
    // Going backwards, each bound is one too high, so that both directions have the range from 0 to the length.
    let bound = |part: &Constant, default: i64| match part {
        Constant::None => Some(default as usize),
        _ => Some(from_start(index(part)?).saturating_add(i64::from(step < 0)).clamp(0, length) as usize),
    };
    let stride = usize::try_from(step.unsigned_abs()).ok()?;
    Some(if step > 0 {
        items.get(bound(start, 0)?..bound(stop, length)?).unwrap_or(&[]).iter().step_by(stride).cloned().collect()
    } else {
        items.get(bound(stop, 0)?..bound(start, length)?).unwrap_or(&[]).iter().rev().step_by(stride).cloned().collect()
    })
}
