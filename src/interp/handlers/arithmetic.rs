//! Operators and comparisons.

use rvm_bytecode::{BinaryOperator, Comparison, op};

use crate::interp::cache::MAY_TAG;
use crate::interp::frame::Link;
use crate::interp::machine::{Machine, Step, guard, miss};
use crate::interp::slot::Slot;
use crate::interp::table::size_of_instruction;
use crate::object::number;
use crate::prelude::*;

macro_rules! operators {
    ($($operator:ident $inplace:ident: $function:ident $inplace_function:ident $name:literal;)*) => {
        #[inline(never)]
        pub(crate) fn operate(operator: BinaryOperator, left: &Object, right: &Object) -> PyResult<Owned> {
            match operator {
                $(BinaryOperator::$operator => $function(left, right),)*
                $(BinaryOperator::$inplace => number::$inplace_function(left, right),)*
                BinaryOperator::Subscript => left.get_item(right),
            }
        }

        /// An operator's method, the reflected one and the one that works in place.
        #[inline]
        pub(in crate::interp) fn special_names(operator: BinaryOperator) -> Option<[&'static Str; 3]> {
            match operator {
                $(BinaryOperator::$operator | BinaryOperator::$inplace => Some([
                    name!(concat!("__", $name, "__")),
                    name!(concat!("__r", $name, "__")),
                    name!(concat!("__i", $name, "__")),
                ]),)*
                BinaryOperator::Subscript => None,
            }
        }
    };
}

use number::{
    add, and, floor_divide, lshift, matrix_multiply, multiply, or, remainder, rshift, subtract, true_divide, xor,
};

fn power(base: &Object, exponent: &Object) -> PyResult<Owned> {
    number::power(base, exponent, none())
}

operators! {
    Add InplaceAdd: add inplace_add "add";
    And InplaceAnd: and inplace_and "and";
    FloorDivide InplaceFloorDivide: floor_divide inplace_floor_divide "floordiv";
    Lshift InplaceLshift: lshift inplace_lshift "lshift";
    MatrixMultiply InplaceMatrixMultiply: matrix_multiply inplace_matrix_multiply "matmul";
    Multiply InplaceMultiply: multiply inplace_multiply "mul";
    Remainder InplaceRemainder: remainder inplace_remainder "mod";
    Or InplaceOr: or inplace_or "or";
    Power InplacePower: power inplace_power "pow";
    Rshift InplaceRshift: rshift inplace_rshift "rshift";
    Subtract InplaceSubtract: subtract inplace_subtract "sub";
    TrueDivide InplaceTrueDivide: true_divide inplace_true_divide "truediv";
    Xor InplaceXor: xor inplace_xor "xor";
}

/// The result for operands of at most 62 bits, unless it needs more than 64 or is an error.
#[inline(always)]
fn on_integers(operator: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    match operator {
        BinaryOperator::Add => Some(left + right),
        BinaryOperator::Subtract => Some(left - right),
        BinaryOperator::Multiply => left.checked_mul(right),
        BinaryOperator::FloorDivide => (right > 0).then(|| left.div_euclid(right)),
        BinaryOperator::Remainder => (right > 0).then(|| left.rem_euclid(right)),
        BinaryOperator::And => Some(left & right),
        BinaryOperator::Or => Some(left | right),
        BinaryOperator::Xor => Some(left ^ right),
        BinaryOperator::Lshift => (0..63).contains(&right).then(|| left.checked_mul(1 << right))?,
        BinaryOperator::Rshift => (right >= 0).then(|| left >> right.min(63)),
        _ => None,
    }
}

#[inline(always)]
fn on_floats(operator: BinaryOperator, left: f64, right: f64) -> Option<f64> {
    match operator {
        BinaryOperator::Add => Some(left + right),
        BinaryOperator::Subtract => Some(left - right),
        BinaryOperator::Multiply => Some(left * right),
        BinaryOperator::TrueDivide => (right != 0.0).then(|| left / right),
        _ => None,
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub fn operator(&self) -> BinaryOperator {
        BinaryOperator::from_arg(self.arg as u32).unwrap_or(BinaryOperator::Subscript)
    }

    /// `left, right -- result`
    #[inline(always)]
    pub fn binary_op(&mut self) -> Step {
        self.compute(2, |it| operate(it.operator(), it.peek_boxed(1)?, it.peek_boxed(0)?))
    }

    #[inline(always)]
    pub fn int_operation(&mut self, operator: BinaryOperator) -> Step {
        let (left, right) = (self.peek_int(1).ok_or_else(miss)?, self.peek_int(0).ok_or_else(miss)?);
        let value = on_integers(operator, left, right).ok_or_else(miss)?;
        match Slot::tagged(value).filter(|_| self.cached(MAY_TAG) != 0) {
            Some(tag) => self.produce_slot(2, tag),
            None => self.produce_slot(2, Slot::boxed_integer(value)?),
        }
    }

    /// An exact float, or an int that a float holds exactly.
    #[inline(always)]
    pub fn peek_real(&self, depth: usize) -> Option<f64> {
        const EXACT: std::ops::RangeInclusive<i64> = -(1 << f64::MANTISSA_DIGITS)..=1 << f64::MANTISSA_DIGITS;
        if let Some(value) = self.peek_float(depth) {
            return Some(value);
        }
        self.peek_int(depth).filter(|it| EXACT.contains(it)).map(|it| it as f64)
    }

    #[inline(always)]
    fn produce_float(&mut self, value: f64) -> Step {
        match Slot::tagged_real(value).filter(|_| self.cached(MAY_TAG) != 0) {
            Some(tag) => self.produce_slot(2, tag),
            None => self.produce(2, Float::new(value)?),
        }
    }

    #[inline(always)]
    pub fn float_operation(&mut self, operator: BinaryOperator) -> Step {
        let (left, right) = (self.peek_float(1).ok_or_else(miss)?, self.peek_float(0).ok_or_else(miss)?);
        self.produce_float(on_floats(operator, left, right).ok_or_else(miss)?)
    }

    /// A float with an int on either side, or the true division of two ints.
    #[inline(always)]
    pub fn mixed_operation(&mut self, operator: BinaryOperator) -> Step {
        let has_float = self.peek_float(0).is_some() || self.peek_float(1).is_some();
        guard(has_float || operator == BinaryOperator::TrueDivide)?;
        let (left, right) = (self.peek_real(1).ok_or_else(miss)?, self.peek_real(0).ok_or_else(miss)?);
        self.produce_float(on_floats(operator, left, right).ok_or_else(miss)?)
    }

    /// A result that is not finite may be an error or a complex number.
    pub fn power_float(&mut self) -> Step {
        let (base, exponent) = (self.peek_float(1).ok_or_else(miss)?, self.peek_real(0).ok_or_else(miss)?);
        self.produce_float(Some(base.powf(exponent)).filter(|it| it.is_finite()).ok_or_else(miss)?)
    }

    #[inline(always)]
    pub fn add_str(&mut self) -> Step {
        guard(self.peek_exact::<Str>(0).is_some() && self.peek_exact::<Str>(1).is_some())?;
        self.out_of_line(Self::concatenate)
    }

    /// In `text += more`, the variable's own reference is used, so that the string can grow in place.
    #[inline(never)]
    fn concatenate(&mut self) -> Step {
        let (next, right) = (self.unit(size_of_instruction(op::BINARY_OP)), self.operand::<Str>(0)?);
        let target = (next.opcode == op::STORE_FAST).then(|| self.variable(next.arg.into()));
        let Some(variable) = target.filter(|it| it.get().is_counted() && it.get().is(self.peek(1))) else {
            return self.produce(2, self.operand::<Str>(1)?.concat(right)?);
        };
        self.release(self.entry(1).replace(Slot::NULL));
        // SAFETY: the variable holds the left operand, a string, and gets a reference back whatever happens.
        let mut text = unsafe { variable.get().into_owned().cast_into::<Str>() };
        let result = Str::append(&mut text, right);
        variable.set(Slot::owned(text.clone()));
        result?;
        self.produce(2, text)
    }

    /// Calls the left operand's method inside this loop. The operands stay on the stack, in case it declines.
    #[inline(always)]
    pub fn operator_python(&mut self) -> Step {
        let (left, right) = (self.peek_boxed(1)?, self.peek_boxed(0)?);
        let method = crate::interp::specialize::operator_method(self.operator(), left.class(), right.class())
            .ok_or_else(miss)?;
        let callee = self.frame_of_special(method, [Slot::borrowed(left), Slot::borrowed(right)])?;
        self.enter(callee, Link::Operator, size_of_instruction(op::BINARY_OP))
    }

    /// What follows when the method that [`Self::operator_python`] called gives `NotImplemented`.
    #[cold]
    pub(super) fn reflect_operator(&mut self) -> Step {
        self.fetch();
        self.compute(2, |it| {
            let (operator, left, right) = (it.operator(), it.peek(1), it.peek(0));
            let name =
                special_names(operator).filter(|_| !left.class().is(right.class())).map(|[_, reflected, _]| reflected);
            let result = name.map(|name| right.call_special(name, &[left])).transpose()?.flatten();
            result
                .filter(|result| !result.is_not_implemented())
                .ok_or_else(|| number::unsupported(operator.text(), left, right))
        })
    }

    #[inline(always)]
    pub fn unary_negative(&mut self) -> Step {
        match self.peek_int(0) {
            Some(value) => self.produce_slot(1, Slot::boxed_integer(-value)?),
            None => self.compute(1, |it| number::negative(it.peek_boxed(0)?)),
        }
    }

    pub fn unary_invert(&mut self) -> Step {
        self.compute(1, |it| number::invert(it.peek(0)))
    }

    /// `left, right -- result`
    #[inline(always)]
    pub fn compare_op(&mut self) -> Step {
        self.save();
        let result = self.peek_boxed(1)?.compare(self.peek_boxed(0)?, CompareOp::of_argument(self.arg))?;
        if self.arg as u32 & Comparison::TO_BOOL == 0 {
            return self.produce(2, result);
        }
        self.discard(2);
        let truth = result.is_true()?;
        drop(result);
        self.conclude(op::COMPARE_OP, 0, truth)
    }

    /// Finishes a comparison whose outcome is one of the bits that the argument lists.
    #[inline(always)]
    fn conclude_comparison(&mut self, at_least: bool, at_most: bool) -> Step {
        const _: () = assert!(Comparison::LESS == 2 && Comparison::GREATER == 4 && Comparison::EQUAL == 8);
        self.conclude(op::COMPARE_OP, 2, self.arg >> (2 * u32::from(at_least) + u32::from(at_most)) & 1 == 1)
    }

    #[inline(always)]
    pub fn compare_int(&mut self) -> Step {
        let (left, right) = (self.peek_int(1).ok_or_else(miss)?, self.peek_int(0).ok_or_else(miss)?);
        self.conclude_comparison(left >= right, left <= right)
    }

    #[inline(always)]
    pub fn compare_real(&mut self) -> Step {
        let (left, right) = (self.peek_real(1).ok_or_else(miss)?, self.peek_real(0).ok_or_else(miss)?);
        self.conclude_comparison(left >= right, left <= right)
    }

    /// Only `==` and `!=`.
    #[inline(always)]
    pub fn compare_str(&mut self) -> Step {
        let equal = self.peek_guarded::<Str>(1)? == self.peek_guarded::<Str>(0)?;
        self.conclude_comparison(equal, equal)
    }

    #[inline(always)]
    pub fn is_op(&mut self) -> Step {
        self.conclude(op::IS_OP, 2, (self.slot(0).borrow() == self.slot(1).borrow()) != (self.arg == 1))
    }

    /// `item, container -- bool`
    #[inline(always)]
    pub fn contains_op(&mut self) -> Step {
        self.save();
        self.conclude(op::CONTAINS_OP, 2, self.peek(0).contains(self.peek(1))? != (self.arg == 1))
    }

    #[inline(always)]
    pub fn truth(&mut self) -> Step {
        let truth = match self.slot(0) {
            tag if tag.is_tagged() => tag.integer() != Some(0) && tag.real() != Some(0.0),
            slot if self.peek(0).is_exact::<Bool>() => slot.is(Bool::of(true)),
            _ if self.peek(0).is_none() => false,
            _ => (self.save(), self.peek(0).is_true()?).1,
        };
        self.conclude(op::TO_BOOL, 1, truth)
    }

    #[inline(always)]
    pub fn unary_not(&mut self) -> Step {
        self.produce_slot(1, Slot::borrowed(Bool::of(!self.slot(0).is(Bool::of(true)))))
    }
}
