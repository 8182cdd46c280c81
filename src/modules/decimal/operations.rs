//! The specification's operations, as methods of `Decimal` and of `Context`. Most are methods of both.

use rvm_decimal::{Context as Settings, Notation, Stopped};

use super::context::{optional_context, rounding_named};
use super::conversion::Operand;
use super::format::to_str;
use super::{Context, Decimal, Value};
use crate::prelude::*;

/// Does an operation whose method takes a rounding that overrides the context's.
#[inline]
fn rounded(
    rounding: Option<&Object>,
    context: Option<&Object>,
    work: impl FnOnce(&mut Settings) -> Result<Value, Stopped>,
) -> PyResult<Value> {
    let (context, rounding) = (optional_context(context)?, rounding.map(rounding_named).transpose()?);
    context.run(|settings| settings.with_rounding(rounding.unwrap_or(settings.rounding), work))
}

fn only_decimal(argument: &Object) -> PyResult<&Decimal> {
    argument.downcast().ok_or_else(|| raise!(TypeError, "argument must be a Decimal"))
}

/// Defines the methods that follow a pattern, each by the method of `Value` that has its name, beside the others.
macro_rules! operations {
    (
        tests { $($test:ident $test_doc:literal)* }
        questions { $($question:ident -> $answer:ty, $question_doc:literal)* }
        unary { $($unary:ident $unary_doc:literal)* }
        binary { $($binary:ident $binary_doc:literal)* }
        integral { $($integral:ident = $to_integral:ident $integral_doc:literal)* }
        unary_of_context { $($prefix:ident $prefix_doc:literal)* }
        binary_of_context { $($infix:ident $infix_doc:literal)* }
        impl Decimal { $($of_decimal:tt)* }
        impl Context { $($of_context:tt)* }
    ) => {
        #[methods(OF_DECIMAL)]
        impl Decimal {
            $(
                #[doc = $test_doc]
                #[method]
                fn $test(&self) -> bool {
                    self.value.$test()
                }
            )*
            $(
                #[doc = $question_doc]
                #[method]
                fn $question(&self, #[named] #[default(None)] context: Option<&Object>) -> PyResult<$answer> {
                    Ok(self.value.$question(&optional_context(context)?.settings()))
                }
            )*
            $(
                #[doc = $unary_doc]
                #[method]
                fn $unary(&self, #[named] #[default(None)] context: Option<&Object>) -> PyResult<Value> {
                    optional_context(context)?.run(|it| self.value.$unary(it))
                }
            )*
            $(
                #[doc = $binary_doc]
                #[method]
                fn $binary(
                    &self,
                    #[named] other: Operand<'_>,
                    #[default(None)] context: Option<&Object>,
                ) -> PyResult<Value> {
                    optional_context(context)?.run(|it| Value::$binary(&self.value, &other, it))
                }
            )*
            $(
                #[doc = $integral_doc]
                #[method]
                fn $integral(
                    &self,
                    #[named] #[default(None)] rounding: Option<&Object>,
                    #[default(None)] context: Option<&Object>,
                ) -> PyResult<Value> {
                    rounded(rounding, context, |it| self.value.$to_integral(it))
                }
            )*
            $($of_decimal)*
        }

        operations! {
            @context [$($test $test_doc)*] [$($question -> $answer, $question_doc)*]
            [$($unary = $unary $unary_doc)* $($prefix = $prefix $prefix_doc)* $($integral = $to_integral $integral_doc)*]
            [$($binary $binary_doc)* $($infix $infix_doc)*]
            $($of_context)*
        }
    };
    (
        @context [$($test:ident $test_doc:literal)*] [$($question:ident -> $answer:ty, $question_doc:literal)*]
        [$($unary:ident = $operation:ident $unary_doc:literal)*] [$($binary:ident $binary_doc:literal)*]
        $($others:tt)*
    ) => {
        #[methods(OF_CONTEXT)]
        impl Context {
            $(
                #[doc = $test_doc]
                #[method]
                fn $test(&self, x: Operand<'_>) -> bool {
                    x.$test()
                }
            )*
            $(
                #[doc = $question_doc]
                #[method]
                fn $question(&self, x: Operand<'_>) -> $answer {
                    x.$question(&self.settings())
                }
            )*
            $(
                #[doc = $unary_doc]
                #[method]
                fn $unary(&self, x: Operand<'_>) -> PyResult<Value> {
                    self.run(|it| x.$operation(it))
                }
            )*
            $(
                #[doc = $binary_doc]
                #[method]
                fn $binary(&self, x: Operand<'_>, y: Operand<'_>) -> PyResult<Value> {
                    self.run(|it| Value::$binary(&x, &y, it))
                }
            )*
            $($others)*
        }
    };
}

operations! {
    tests {
        is_finite "Whether the number is neither infinite nor a NaN."
        is_infinite "Whether the number is an infinity."
        is_nan "Whether the number is a NaN of either kind."
        is_qnan "Whether the number is a quiet NaN."
        is_snan "Whether the number is a signaling NaN."
        is_signed "Whether the number has a minus sign, as zeros and NaNs can."
        is_zero "Whether the number is a zero of either sign."
    }
    questions {
        is_normal -> bool, "Whether the number is finite, not zero, and not subnormal."
        is_subnormal -> bool, "Whether the number is not zero and its adjusted exponent is below Emin."
        number_class -> &'static str, "The kind of number, such as '+Normal', '-Zero' or 'sNaN'."
    }
    unary {
        exp "e to the power of the number, rounded with halves to even."
        ln "The natural logarithm, rounded with halves to even."
        log10 "The logarithm in base ten, rounded with halves to even."
        sqrt "The square root, rounded with halves to even."
        logb "The exponent of the first digit."
        logical_invert "Inverts each digit of a row of zeros and ones, as many as the precision."
        next_minus "The nearest smaller number that the context can hold."
        next_plus "The nearest larger number that the context can hold."
        normalize "The number rounded, and then without trailing zeros."
    }
    binary {
        compare "-1, 0 or 1 as the first number is below, at or above the second. A NaN gives a NaN."
        compare_signal "Like `compare`, but a quiet NaN signals too."
        compare_total "Like `compare`, but in an order that tells all representations apart, NaNs included."
        compare_total_mag "Like `compare_total`, without regard to signs."
        copy_sign "The first number with the sign of the second, not rounded."
        logical_and "The digit-wise 'and' of two rows of zeros and ones."
        logical_or "The digit-wise 'or' of two rows of zeros and ones."
        logical_xor "The digit-wise 'exclusive or' of two rows of zeros and ones."
        max "The greater of two numbers. A quiet NaN loses to a number."
        max_mag "Like `max`, but by absolute value."
        min "The lesser of two numbers. A quiet NaN loses to a number."
        min_mag "Like `min`, but by absolute value."
        next_toward "The neighbour of the first number in the direction of the second."
        remainder_near "What is left of the first number after the nearest multiple of the second."
        rotate "Rotates the first number's digits to the left by the second, within the precision."
        scaleb "The first number, with the second added to its exponent."
        shift "Shifts the first number's digits to the left by the second, within the precision."
    }
    integral {
        to_integral_exact = to_integral_exact "Rounds to an integer, and signals if digits are dropped."
        to_integral_value = to_integral_value "Rounds to an integer, without signaling that."
        to_integral = to_integral_value "The same as `to_integral_value`."
    }
    unary_of_context {
        abs "The absolute value, rounded."
        minus "The negation, rounded."
        plus "The number, rounded."
    }
    binary_of_context {
        add "The sum."
        subtract "The difference."
        multiply "The product."
        divide "The quotient."
        divide_int "The whole part of the quotient."
        remainder "What `divide_int` leaves, which has the sign of the dividend."
        quantize "The first number, rounded or padded to the exponent of the second."
    }

    impl Decimal {
        /// The number rounded or padded to the exponent of another.
        #[method]
        fn quantize(
            &self,
            #[named] exp: Operand<'_>,
            #[default(None)] rounding: Option<&Object>,
            #[default(None)] context: Option<&Object>,
        ) -> PyResult<Value> {
            rounded(rounding, context, |it| self.value.quantize(&exp, it))
        }

        /// `self * other + third`, rounded only once.
        #[method]
        fn fma(
            &self,
            #[named] other: Operand<'_>,
            third: Operand<'_>,
            #[default(None)] context: Option<&Object>,
        ) -> PyResult<Value> {
            optional_context(context)?.run(|it| self.value.fma(&other, &third, it))
        }

        /// Whether two numbers have the same exponent, or are both infinite or both NaNs.
        #[method]
        fn same_quantum(&self, #[named] other: Operand<'_>, #[default(None)] context: Option<&Object>) -> PyResult<bool> {
            optional_context(context).map(|_| self.value.same_quantum(&other))
        }

        /// The number as text, with any exponent a multiple of three.
        #[method]
        fn to_eng_string(&self, #[named] #[default(None)] context: Option<&Object>) -> PyResult<Owned<Str>> {
            to_str(&self.value, Notation::Engineering, &*optional_context(context)?)
        }

        /// The absolute value, not rounded.
        #[method]
        fn copy_abs(&self) -> PyResult<Value> {
            Ok(self.value.with_sign(false)?)
        }

        /// The number with the other sign, not rounded.
        #[method]
        fn copy_negate(&self) -> PyResult<Value> {
            Ok(self.value.with_sign(!self.value.is_signed())?)
        }

        /// True, since each number has only one encoding.
        #[method]
        fn is_canonical(&self) -> bool {
            true
        }

        /// Ten.
        #[method]
        fn radix(&self) -> Value {
            Value::from(10)
        }
    }

    impl Context {
        /// The results of `divide_int` and `remainder`.
        #[method]
        fn divmod(&self, x: Operand<'_>, y: Operand<'_>) -> PyResult<(Value, Value)> {
            self.run(|it| x.divmod(&y, it))
        }

        /// `x * y + z`, rounded only once.
        #[method]
        fn fma(&self, x: Operand<'_>, y: Operand<'_>, z: Operand<'_>) -> PyResult<Value> {
            self.run(|it| x.fma(&y, &z, it))
        }

        /// `a ** b`. With a modulus, all three must be integers and the result is exact.
        #[method]
        fn power(
            &self,
            #[named] a: Operand<'_>,
            b: Operand<'_>,
            #[default(None)] modulo: Option<Operand<'_>>,
        ) -> PyResult<Value> {
            self.run(|it| match modulo {
                Some(modulus) => a.modular_power(&b, &modulus, it),
                None => a.power(&b, it),
            })
        }

        /// Whether two numbers have the same exponent, or are both infinite or both NaNs.
        #[method]
        fn same_quantum(&self, x: Operand<'_>, y: Operand<'_>) -> bool {
            x.same_quantum(&y)
        }

        /// The number as text.
        #[method]
        fn to_sci_string(&self, x: Operand<'_>) -> PyResult<Owned<Str>> {
            to_str(&x, Notation::General, self)
        }

        /// The number as text, with any exponent a multiple of three.
        #[method]
        fn to_eng_string(&self, x: Operand<'_>) -> PyResult<Owned<Str>> {
            to_str(&x, Notation::Engineering, self)
        }

        /// The absolute value, not rounded.
        #[method]
        fn copy_abs(&self, x: Operand<'_>) -> PyResult<Value> {
            Ok(x.with_sign(false)?)
        }

        /// The number with the other sign, not rounded.
        #[method]
        fn copy_negate(&self, x: Operand<'_>) -> PyResult<Value> {
            Ok(x.with_sign(!x.is_signed())?)
        }

        /// The number as a Decimal, not rounded.
        #[method]
        fn copy_decimal(&self, x: &Object) -> PyResult<Owned> {
            if x.is_a::<Decimal>() { x.into_py() } else { x.extract::<Operand<'_>>()?.duplicate()?.into_py() }
        }

        /// The number rounded. Unlike `plus`, it keeps the sign of a zero and lets a signaling NaN pass.
        #[method]
        fn _apply(&self, x: Operand<'_>) -> PyResult<Value> {
            self.run(|it| x.duplicate()?.fit(it))
        }

        /// The Decimal itself.
        #[method]
        fn canonical(&self, x: &Object) -> PyResult<Owned> {
            only_decimal(x).into_py()
        }

        /// True for any Decimal, since each has only one encoding.
        #[method]
        fn is_canonical(&self, x: &Object) -> PyResult<bool> {
            only_decimal(x).map(|_| true)
        }

        /// Ten.
        #[method]
        fn radix(&self) -> Value {
            Value::from(10)
        }
    }
}
