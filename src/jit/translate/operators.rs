//! Arithmetic, comparisons and truth. Whatever would raise, or leave a machine word, leaves compiled code instead.

use rvm_bytecode::{BinaryOperator as Operator, Comparison};

use super::calls::Callee;
use super::guards::constant_object;
use super::*;
use crate::interp::internals::operator_method;

const INTS: [Option<Kind>; 2] = [Some(Kind::Word); 2];

impl Translator<'_> {
    pub(super) fn binary_operator(&mut self, operator: Operator) -> Flow {
        let operands = [self.top(1), self.top(0)];
        let Some(kinds) = self.number_kinds(operands) else { return self.python_operator(operator) };
        let operator = operator.plain();
        let is_for_floats =
            matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Power);
        if operator == Operator::TrueDivide || is_for_floats && kinds.contains(&Some(Kind::Real)) {
            return self.float_operator(operator, kinds);
        } else if kinds == INTS {
            return self.int_operator(operator);
        } else if !is_for_floats {
            return self.generic();
        }
        // The site has had ints alone, and floats too.
        for side in (0..2).filter(|&side| kinds[side].is_none()) {
            let is_real = self.is_number(operands[side], Kind::Real);
            let mut kinds = kinds;
            kinds[side] = Some(Kind::Real);
            self.fork(is_real, |this| this.float_operator(operator, kinds))?;
        }
        self.int_operator(operator)
    }

    pub(super) fn checked(&mut self, operator: rvm_codegen::Binary, left: Value, right: Value) -> Value {
        let operation = Operation::Binary(operator, left, right);
        let is_small = |value: Value| value.constant().is_some_and(|it| i32::try_from(it).is_ok());
        let folded = operation.fold().filter(|_| is_small(left) && is_small(right));
        folded.unwrap_or_else(|| {
            let exit = self.exit(Cause::Guard);
            self.form.checked(operator, left, right, exit)
        })
    }

    /// The quotient and the remainder, rounded down, for a positive divisor.
    fn divide(&mut self, left: Value, right: Value) -> Flow<[Value; 2]> {
        self.guard(Less.of(0, right))?;
        if let Some(power) = right.constant().filter(|it| it.count_ones() == 1) {
            return Ok([
                self.form.binary(ShiftRight, left, i64::from(power.ilog2())),
                self.form.binary(And, left, power - 1),
            ]);
        }
        let quotient = self.form.binary(Divide, left, right);
        let product = self.form.binary(Multiply, quotient, right);
        let remainder = self.form.binary(Subtract, left, product);
        let borrow = self.form.binary(ShiftRight, remainder, 63);
        let correction = self.form.binary(And, right, borrow);
        Ok([self.form.binary(Add, quotient, borrow), self.form.binary(Add, remainder, correction)])
    }

    fn int_operator(&mut self, operator: Operator) -> Flow {
        let is_square = self.known_number(self.top(0)) == Some(Value::Word(2));
        if operator == Operator::MatrixMultiply || operator == Operator::Power && !is_square {
            return self.generic();
        }
        let (left, right) = (self.integer(self.top(1))?, self.integer(self.top(0))?);
        let raw = match operator {
            Operator::Add => self.checked(Add, left, right),
            Operator::Subtract => self.checked(Subtract, left, right),
            Operator::Multiply => self.checked(Multiply, left, right),
            Operator::FloorDivide => self.divide(left, right)?[0],
            Operator::Remainder => self.divide(left, right)?[1],
            Operator::And => self.form.binary(And, left, right),
            Operator::Or => self.form.binary(Or, left, right),
            Operator::Xor => self.form.binary(Xor, left, right),
            Operator::Lshift => {
                self.guard(Below.of(right, 63))?;
                let factor = self.form.binary(ShiftLeft, 1, right);
                self.checked(Multiply, left, factor)
            }
            Operator::Rshift => {
                self.guard(!Less.of(right, 0))?;
                let count = self.form.select(Less.of(right, 63), right, 63);
                self.form.binary(ShiftRight, left, count)
            }
            _ => self.checked(Multiply, left, left),
        };
        let result = self.number(raw);
        self.produce(2, result)
    }

    pub(super) fn guard_finite(&mut self, value: Value) -> Flow {
        let size = self.form.unary(Unary::AbsoluteReal, value);
        self.guard(LessReal.of(size, f64::INFINITY))
    }

    fn float_operator(&mut self, operator: Operator, kinds: [Option<Kind>; 2]) -> Flow {
        let (left, right) = (self.real(self.top(1), kinds[0])?, self.real(self.top(0), kinds[1])?);
        let raw = match operator {
            Operator::Add => self.form.binary(AddReal, left, right),
            Operator::Subtract => self.form.binary(SubtractReal, left, right),
            Operator::Multiply => self.form.binary(MultiplyReal, left, right),
            Operator::TrueDivide => {
                (self.guard(!EqualReal.of(right, 0.0))?, self.form.binary(DivideReal, left, right)).1
            }
            _ => {
                // Not even a square is a product: the last bit of `pow` may differ.
                let power = self.form.call(helper!(power), &[left, right], Some(Kind::Real));
                // An overflow, a division by zero and a complex result are all infinite or NaN here.
                (self.guard_finite(power)?, power).1
            }
        };
        let result = self.number(raw);
        self.produce(2, result)
    }

    /// Inlines the left operand's method, if nothing could come before it.
    fn python_operator(&mut self, operator: Operator) -> Flow {
        let (left, right) = (self.top(1), self.top(0));
        let Some(class) = self.sole_class(left).filter(|class| class.has(flags::HEAP_TYPE)) else {
            return self.generic();
        };
        // Only a subclass's reflected method could, so the right operand must be of a known class, or else the same.
        let other = self.class_of(right).unwrap_or(class);
        let Some(method) = operator_method(operator, class, other).map(|it| self.keep(it)) else {
            return self.generic();
        };
        let callee = Callee::constant(method);
        let Some(binding) = self.bind_special(&callee, 2).filter(|_| self.may_inline(&callee)) else {
            return self.generic();
        };
        self.guard_class(left, class)?;
        self.guard_class(right, other)?;
        let arguments = [left, right].map(|index| Content::Alias(self.lender(index)));
        self.inline(callee, Content::constant(method), binding, arguments.to_vec(), Link::Operator)
    }

    pub(super) fn negate(&mut self) -> Flow {
        let raw = match self.known_number(self.top(0)) {
            Some(raw) if self.form.kind(raw) == Kind::Real => self.form.unary(Unary::NegateReal, raw),
            Some(raw) => self.checked(Subtract, Value::Word(0), raw),
            None => {
                let (index, is_real) = (self.top(0), self.is_number(self.top(0), Kind::Real));
                self.fork(is_real, |this| this.raw(index, Kind::Real).and_then(|_| this.negate()))?;
                return self.integer(index).and_then(|_| self.negate());
            }
        };
        let result = self.number(raw);
        self.produce(1, result)
    }

    pub(super) fn invert(&mut self) -> Flow {
        let raw = self.integer(self.top(0))?;
        let raw = self.form.binary(Xor, raw, -1);
        let result = self.number(raw);
        self.produce(1, result)
    }

    pub(super) fn compare(&mut self, comparison: Comparison) -> Flow {
        let (left, right) = (self.top(1), self.top(0));
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let test = match self.number_kinds([left, right]) {
            Some(INTS) => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                match comparison {
                    Comparison::Less => Less.of(left, right),
                    Comparison::LessEqual => !Less.of(right, left),
                    Comparison::Greater => Less.of(right, left),
                    Comparison::GreaterEqual => !Less.of(left, right),
                    Comparison::Equal | Comparison::NotEqual => Equal.of(left, right),
                }
            }
            Some(kinds) => {
                let (left, right) = (self.real(left, kinds[0])?, self.real(right, kinds[1])?);
                match comparison {
                    Comparison::Less => LessReal.of(left, right),
                    Comparison::LessEqual => AtMostReal.of(left, right),
                    Comparison::Greater => LessReal.of(right, left),
                    Comparison::GreaterEqual => AtMostReal.of(right, left),
                    Comparison::Equal | Comparison::NotEqual => EqualReal.of(left, right),
                }
            }
            None if is_equality && self.sights()[..] == [Sight::Strings] => {
                let strings = [self.exact::<Str>(left)?, self.exact::<Str>(right)?];
                !Equal.of(self.are_equal_strings(strings), 0)
            }
            None if is_equality && self.compares_quietly() => {
                let objects = [self.object(left), self.object(right)];
                !Equal.of(self.decide(helper!(are_equal), &objects), 0)
            }
            None => return self.generic(),
        };
        self.produce(2, Content::Truth(if comparison == Comparison::NotEqual { !test } else { test }))
    }

    /// As 1 or 0. Most that differ do so in their lengths, or from a constant in their first byte.
    fn are_equal_strings(&mut self, strings @ [left, right]: [Value; 2]) -> Value {
        let (different, same, decided) = (self.form.block(), self.form.block(), self.form.block());
        self.form.leave_if(Equal.of(left, right), same);
        let text = constant_object(right).and_then(Object::exact::<Str>);
        let length = text.map_or_else(|| self.form.load(Width::Word, right, LENGTH), |it| Value::Word(it.len() as i64));
        let other_length = self.form.load(Width::Word, left, LENGTH);
        self.form.leave_if(!Equal.of(other_length, length), different);
        if let Some(first) = text.and_then(Str::as_ascii).and_then(|text| text.bytes().next()) {
            // A string that is not ASCII has some other byte there, and differs anyway.
            let byte = self.form.load(Width::U8, left, ASCII_DATA);
            self.form.leave_if(!Equal.of(byte, i64::from(first)), different);
        }
        let compared = self.form.add_block(true);
        self.form.jump(compared, &[]);
        self.form.switch_to(compared);
        let answer = self.form.call(helper!(are_equal_strings), &strings, Some(Kind::Word));
        self.join(decided, answer, [(same, 1), (different, 0)])
    }

    /// Ends the current block with `value` and others with constants, and goes on in `decided` with whichever came.
    fn join<const N: usize>(&mut self, decided: Block, value: Value, arms: [(Block, i64); N]) -> Value {
        self.form.jump(decided, &[value]);
        for (arm, answer) in arms {
            self.form.switch_to(arm);
            self.form.jump(decided, &[Value::Word(answer)]);
        }
        self.form.switch_to(decided);
        self.form.parameter(decided, Kind::Word)
    }

    /// Whether the left operands that the site has had are all strings, ints, `None`, or compared by their identity.
    fn compares_quietly(&mut self) -> bool {
        let sights = self.sights();
        let is_plain = |sight| match sight {
            Sight::Instance(class) => jit().class(class).is_some_and(|class| class.has_atoms()),
            sight => matches!(sight, Sight::Strings | Sight::Numbers(false, false)),
        };
        !sights.is_empty() && sights.into_iter().all(is_plain)
    }

    /// Whether two slots have the same object.
    pub(super) fn are_same(&mut self, left: usize, right: usize) -> Test {
        match (self.content(left), self.content(right)) {
            (Content::Truth(test), _) if let Some(other) = self.constant(right) => is_bool(test, other),
            (Content::Virtual(_), other) | (other, Content::Virtual(_)) => {
                Test::always(self.content(left) == self.content(right) && other.identity().is_some())
            }
            _ if let Some(other) = self.constant(right).filter(|it| !it.is_exact::<Int>()) => {
                self.is_constant(left, other)
            }
            _ => Equal.of(self.object(left), self.object(right)),
        }
    }

    /// The same for a slot and an object that is not an int, so that no tag can stand for it.
    pub(super) fn is_constant(&mut self, index: usize, constant: &Object) -> Test {
        let may_have = |class: &Type| class.is(constant.class()) || !super::guards::is_fixed(constant.class());
        match self.movable(self.lender(index)) {
            Content::Truth(test) => is_bool(test, constant),
            Content::Object(object, _) if self.class_of_value(object).is_none_or(may_have) => {
                Equal.of(object, Value::address(constant))
            }
            Content::Word { word: Some(word), .. } => {
                Equal.of(self.binary(And, word, !UNCOUNTED as i64), Value::address(constant))
            }
            _ => Test::always(false),
        }
    }

    pub(super) fn truth(&mut self, index: usize) -> Test {
        if let Some(raw) = self.known_number(index) {
            return !if self.form.kind(raw) == Kind::Real { EqualReal.of(raw, 0.0) } else { Equal.of(raw, 0) };
        }
        match self.class_of(index) {
            Some(class) if class.is(Bool::type_object()) => return self.is_constant(index, Bool::of(true)),
            Some(class) if class.is(none().class()) => return Test::always(false),
            Some(class) if class.is_always_true() => return Test::always(true),
            Some(class) if let Some(length) = self.length(index, class) => return !Equal.of(length, 0),
            _ => {}
        }
        let Ok(object) = self.operand(index) else { unreachable!("only a number that is known can fail to fit") };
        let plain = self.form.binary(And, object, !UNCOUNTED as i64);
        let is = |constant: &Object| Equal.of(plain, Value::address(constant));
        let [truthy, falsy, decided] = [(); 3].map(|()| self.form.block());
        let other = self.form.add_block(true);
        for (constant, arm) in [(Bool::of(true).as_object(), truthy), (Bool::of(false), falsy), (none(), falsy)] {
            self.form.leave_if(is(constant), arm);
        }
        if matches!(self.content(index), Content::Word { may_be_tag: true, .. }) {
            self.form.leave_if(!Disjoint.of(object, TAGGED as i64), other);
        }
        let class = self.form.load(Width::Word, plain, CLASS);
        let kind = self.form.load(Width::Word, class, FLAGS);
        [flags::SHARED, flags::SIZED]
            .into_iter()
            .for_each(|it| self.form.leave_if(Disjoint.of(kind, it as i64), other));
        let length = self.form.load(Width::Word, plain, LENGTH);
        self.form.jump(decided, &[length]);
        self.form.switch_to(other);
        let answer = self.decide(helper!(is_true), &[object]);
        !Equal.of(self.join(decided, answer, [(truthy, 1), (falsy, 0)]), 0)
    }
}

/// Whether the bool of a test is that object.
fn is_bool(test: Test, object: &Object) -> Test {
    match object.is_exact::<Bool>() {
        true if object.is(Bool::of(true)) => test,
        true => !test,
        false => Test::always(false),
    }
}
