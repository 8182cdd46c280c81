//! Taking ints and floats out of slots, and putting them back as tags.

use super::guards::constant_object;
use super::*;
use crate::interp::internals::{INTEGER, KIND, KIND_BITS, REAL, REAL_BIAS, REAL_ROTATION};

impl Translator<'_> {
    fn has_tag(&mut self, word: Value, kind: usize) -> Test {
        Equal.of(self.form.binary(And, word, KIND as i64), kind as i64)
    }

    /// A number's tag, and whether it fits one.
    pub(super) fn encode(&mut self, raw: Value) -> (Value, Test) {
        if self.form.kind(raw) == Kind::Real {
            let bits = self.form.unary(Unary::ToBits, raw);
            let biased = self.form.binary(Add, bits, REAL_BIAS as i64);
            let word = self.form.binary(RotateLeft, biased, i64::from(REAL_ROTATION));
            return (word, self.has_tag(word, REAL));
        }
        let shifted = self.form.binary(ShiftLeft, raw, i64::from(KIND_BITS));
        let back = self.form.binary(ShiftRight, shifted, i64::from(KIND_BITS));
        (self.form.binary(Or, shifted, INTEGER as i64), Equal.of(back, raw))
    }

    /// A slot's word for a number: a tag, or a new object if it does not fit one.
    pub(super) fn tag(&mut self, raw: Value) -> Value {
        let (word, fits) = self.encode(raw);
        let helper = if self.form.kind(raw) == Kind::Real { helper!(new_float) } else { helper!(new_int) };
        let word = self.either((!fits, true), |this| this.allocate(helper, &[raw]), |_| word);
        self.facts.add(Fact::Number(word), raw, Place::Nothing);
        word
    }

    fn untag(&mut self, word: Value, kind: Kind) -> Value {
        if kind == Kind::Word {
            return self.form.binary(ShiftRight, word, i64::from(KIND_BITS));
        }
        let biased = self.form.binary(RotateLeft, word, i64::from(64 - REAL_ROTATION));
        let bits = self.form.binary(Subtract, biased, REAL_BIAS as i64);
        self.form.unary(Unary::FromBits, bits)
    }

    /// The value of an object that must be exactly an int that fits a word, or a float.
    fn unbox(&mut self, object: Value, kind: Kind, exit: Block) -> Value {
        let class = if kind == Kind::Real { Float::type_object() } else { Int::type_object() };
        if !self.class_of_value(object).is_some_and(|known| known.is(class)) {
            let actual = self.form.load(Width::Word, object, CLASS);
            self.form.leave_if(!Equal.of(actual, Value::address(class)), exit);
        }
        if kind == Kind::Real {
            return self.form.load(Width::Real, object, FLOAT_VALUE);
        }
        // The tag counts the digits from its fourth bit on, and its lowest two are 1 less the sign.
        let tag = self.form.load(Width::Word, object, INT_TAG);
        let long = |this: &mut Self| {
            let value = this.form.call(helper!(value_of_int), &[object], Some(Kind::Word));
            this.form.leave_if(Equal.of(value, helpers::TOO_LARGE), exit);
            value
        };
        self.either((!Below.of(tag, 16), true), long, |this| {
            let (digit, code) = (this.form.load(Width::U32, object, INT_DIGITS), this.form.binary(And, tag, 3));
            let sign = this.form.binary(Subtract, 1, code);
            this.form.binary(Multiply, digit, sign)
        })
    }

    /// The number in a word, or in an object.
    fn extract(&mut self, content: Content, kind: Kind, exit: Block) -> Value {
        let Content::Word { word: Some(word), may_be_tag } = content else {
            let Content::Object(object, _) = content else { unreachable!("the others have no number to extract") };
            return self.unbox(object, kind, exit);
        };
        let is_tag = if may_be_tag {
            self.has_tag(word, if kind == Kind::Real { REAL } else { INTEGER })
        } else {
            Test::always(false)
        };
        let from_object = |this: &mut Self| {
            may_be_tag.then(|| this.form.leave_if(!Disjoint.of(word, TAGGED as i64), exit));
            let object = this.form.binary(And, word, !UNCOUNTED as i64);
            this.unbox(object, kind, exit)
        };
        self.either((!is_tag, false), from_object, |this| this.untag(word, kind))
    }

    /// The number that a slot is known to have.
    pub(super) fn known_number(&self, index: usize) -> Option<Value> {
        match self.content(index) {
            Content::Number(_, raw) => Some(raw),
            Content::Word { word, .. } => self.facts.get(Fact::Number(word?)),
            Content::Object(object, _) => self.facts.get(Fact::Number(object)).or_else(|| {
                let constant = constant_object(object)?;
                constant
                    .exact::<Float>()
                    .map(|it| it.value().into())
                    .or_else(|| Some(constant.exact::<Int>()?.to_i64()?.into()))
            }),
            _ => None,
        }
    }

    /// The value of a slot that must be exactly an int that fits a word, or a float.
    pub(super) fn raw(&mut self, index: usize, kind: Kind) -> Flow<Value> {
        if let Some(raw) = self.known_number(index) {
            return if self.form.kind(raw) == kind { Ok(raw) } else { Err(self.leave(Cause::Guard)) };
        }
        let content = self.movable(self.lender(index));
        let (Content::Word { word: Some(subject), .. } | Content::Object(subject, _)) = content else {
            return Err(self.leave(Cause::Guard));
        };
        let exit = self.exit(Cause::Guard);
        let raw = self.extract(content, kind, exit);
        self.facts.add(Fact::Number(subject), raw, Place::Nothing);
        Ok(raw)
    }

    pub(super) fn integer(&mut self, index: usize) -> Flow<Value> {
        self.raw(index, Kind::Word)
    }

    /// An int as the float that has the same value.
    fn widen(&mut self, raw: Value, exit: Block) -> Value {
        const LARGEST: i64 = 1 << f64::MANTISSA_DIGITS;
        let shifted = self.form.binary(Add, raw, LARGEST);
        self.form.leave_if(!Below.of(shifted, 2 * LARGEST + 1), exit);
        self.form.unary(Unary::ToReal, raw)
    }

    /// A slot's float, or its int if a float holds that exactly. With no kind it may be either.
    pub(super) fn real(&mut self, index: usize, kind: Option<Kind>) -> Flow<Value> {
        if let Some(kind) = kind {
            let raw = self.raw(index, kind)?;
            return Ok(match raw.constant() {
                _ if kind == Kind::Real => raw,
                Some(small) if i32::try_from(small).is_ok() => self.form.unary(Unary::ToReal, raw),
                _ => {
                    let exit = self.exit(Cause::Guard);
                    self.widen(raw, exit)
                }
            });
        }
        let content = self.movable(self.lender(index));
        if !matches!(content, Content::Object(..) | Content::Word { .. }) {
            return Err(self.leave(Cause::Guard));
        }
        let (is_real, exit) = (self.is_number(index, Kind::Real), self.exit(Cause::Guard));
        let from_int = |this: &mut Self| {
            let raw = this.extract(content, Kind::Word, exit);
            this.widen(raw, exit)
        };
        Ok(self.either((!is_real, false), from_int, |this| this.extract(content, Kind::Real, exit)))
    }

    /// The kinds of the numbers in two slots, if they are numbers. One that is `None` has been both.
    pub(super) fn number_kinds(&mut self, indices: [usize; 2]) -> Option<[Option<Kind>; 2]> {
        let kind_of = |is_real| if is_real { Kind::Real } else { Kind::Word };
        let known = indices.map(|index| self.known_number(index).map(|raw| self.form.kind(raw)));
        let mut is_other =
            |index| self.class_of(index).is_some_and(|it| !it.is(Int::type_object()) && !it.is(Float::type_object()));
        if is_other(indices[0]) || is_other(indices[1]) {
            return None;
        } else if known.iter().all(Option::is_some) {
            return Some(known);
        }
        let seen = self.sights().into_iter().map(|sight| match sight {
            Sight::Numbers(left, right) => Some([kind_of(left), kind_of(right)]),
            _ => None,
        });
        let mut seen = seen.collect::<Option<Vec<_>>>()?;
        if seen.iter().any(|kinds| (0..2).all(|side| known[side].is_none_or(|kind| kind == kinds[side]))) {
            seen.retain(|kinds| (0..2).all(|side| known[side].is_none_or(|kind| kind == kinds[side])));
        }
        let first = *seen.first()?;
        Some(
            [0, 1]
                .map(|side| known[side].or(seen.iter().all(|kinds| kinds[side] == first[side]).then_some(first[side]))),
        )
    }

    /// Whether a slot has exactly an int, or a float.
    pub(super) fn is_number(&mut self, index: usize, kind: Kind) -> Test {
        let (class, tag) =
            if kind == Kind::Real { (Float::type_object(), REAL) } else { (Int::type_object(), INTEGER) };
        match self.movable(self.lender(index)) {
            Content::Object(object, _) => self.has_class(object, class),
            Content::Word { word: Some(word), .. } => {
                let tag_for_object = |this: &mut Self| {
                    let object = this.form.binary(And, word, !UNCOUNTED as i64);
                    let actual = this.form.load(Width::Word, object, CLASS);
                    this.form.select(Equal.of(actual, Value::address(class)), tag as i64, 0)
                };
                let like_tag = self.either((Disjoint.of(word, TAGGED as i64), false), tag_for_object, |_| word);
                self.has_tag(like_tag, tag)
            }
            _ => Test::always(self.class_of(index).is_some_and(|known| known.is(class))),
        }
    }
}
