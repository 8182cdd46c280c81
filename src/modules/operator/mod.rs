//! `_operator`: Python's operators as functions.

mod getters;

use getters::{AttributeGetter, ItemGetter, MethodCaller};

use crate::object::number;
use crate::prelude::*;

pub struct Operator;

macro_rules! operators {
    (
        unary { $($unary:ident $unary_work:ident $unary_doc:literal)* }
        binary { $($binary:ident $binary_work:ident $binary_doc:literal)* }
        comparing { $($comparing:ident $op:ident $comparing_doc:literal)* }
    ) => {
        #[methods(OPERATORS)]
        impl Operator {
            $(
                #[doc = $unary_doc]
                #[function]
                fn $unary(a: &Object) -> PyResult<Owned> {
                    number::$unary_work(a)
                }
            )*
            $(
                #[doc = $binary_doc]
                #[function]
                fn $binary(a: &Object, b: &Object) -> PyResult<Owned> {
                    number::$binary_work(a, b)
                }
            )*
            $(
                #[doc = $comparing_doc]
                #[function]
                fn $comparing(a: &Object, b: &Object) -> PyResult<Owned> {
                    a.compare(b, CompareOp::$op)
                }
            )*
        }
    };
}

operators! {
    unary {
        neg negative "-a"
        pos positive "+a"
        abs absolute "abs(a)"
        inv invert "~a"
        invert invert "~a"
    }
    binary {
        add add "a + b"
        sub subtract "a - b"
        mul multiply "a * b"
        matmul matrix_multiply "a @ b"
        truediv true_divide "a / b"
        floordiv floor_divide "a // b"
        r#mod remainder "a % b"
        lshift lshift "a << b"
        rshift rshift "a >> b"
        and_ and "a & b"
        or_ or "a | b"
        xor xor "a ^ b"
        iadd inplace_add "a += b, and then a"
        isub inplace_subtract "a -= b, and then a"
        imul inplace_multiply "a *= b, and then a"
        imatmul inplace_matrix_multiply "a @= b, and then a"
        itruediv inplace_true_divide "a /= b, and then a"
        ifloordiv inplace_floor_divide "a //= b, and then a"
        imod inplace_remainder "a %= b, and then a"
        ipow inplace_power "a **= b, and then a"
        ilshift inplace_lshift "a <<= b, and then a"
        irshift inplace_rshift "a >>= b, and then a"
        iand inplace_and "a &= b, and then a"
        ior inplace_or "a |= b, and then a"
        ixor inplace_xor "a ^= b, and then a"
    }
    comparing {
        lt Less "a < b"
        le LessOrEqual "a <= b"
        eq Equal "a == b"
        ne NotEqual "a != b"
        gt Greater "a > b"
        ge GreaterOrEqual "a >= b"
    }
}

/// Whether two byte strings are equal, in a time that depends only on the length of the second.
fn equal_in_constant_time(left: &[u8], right: &[u8]) -> bool {
    let is_same_length = left.len() == right.len();
    let pairs = if is_same_length { left } else { right }.iter().zip(right);
    pairs.fold(u8::from(!is_same_length), |differences, (a, b)| std::hint::black_box(differences | a ^ b)) == 0
}

fn add_classes(module: &Module) -> PyResult<()> {
    module.add_class::<AttributeGetter>()?;
    module.add_class::<ItemGetter>()?;
    module.add_class::<MethodCaller>()
}

/// Python's operators as functions.
#[module(name = "_operator", exec = add_classes, include(OPERATORS))]
impl Operator {
    /// a ** b
    #[function]
    fn pow(a: &Object, b: &Object) -> PyResult<Owned> {
        number::power(a, b, none())
    }

    /// a as an int, by way of __index__.
    #[function]
    fn index(a: &Object) -> PyResult<Owned<Int>> {
        a.to_index()?.to_exact()
    }

    /// bool(a)
    #[function]
    fn truth(a: bool) -> bool {
        a
    }

    /// not a
    #[function]
    fn not_(a: bool) -> bool {
        !a
    }

    /// a is b
    #[function]
    fn is_(a: &Object, b: &Object) -> bool {
        a.is(b)
    }

    /// a is not b
    #[function]
    fn is_not(a: &Object, b: &Object) -> bool {
        !a.is(b)
    }

    /// a is None
    #[function]
    fn is_none(a: &Object) -> bool {
        a.is_none()
    }

    /// a is not None
    #[function]
    fn is_not_none(a: &Object) -> bool {
        !a.is_none()
    }

    /// a + b, for sequences.
    #[function]
    fn concat(a: &Object, b: &Object) -> PyResult<Owned> {
        number::concatenate(a, b, false)
    }

    /// a += b and then a, for sequences.
    #[function]
    fn iconcat(a: &Object, b: &Object) -> PyResult<Owned> {
        number::concatenate(a, b, true)
    }

    /// b in a
    #[function]
    fn contains(a: &Object, b: &Object) -> PyResult<bool> {
        a.contains(b)
    }

    /// How many items of a equal b.
    #[function]
    fn countOf(a: &Object, b: &Object) -> PyResult<usize> {
        a.count_of(b)
    }

    /// The position of the first item of a that equals b.
    #[function]
    fn indexOf(a: &Object, b: &Object) -> PyResult<usize> {
        a.index_of(b)
    }

    /// a[b]
    #[function]
    fn getitem(a: &Object, b: &Object) -> PyResult<Owned> {
        a.get_item(b)
    }

    /// a[b] = c
    #[function]
    fn setitem(a: &Object, b: &Object, c: &Object) -> PyResult<()> {
        a.set_item(b, c)
    }

    /// del a[b]
    #[function]
    fn delitem(a: &Object, b: &Object) -> PyResult<()> {
        a.del_item(b)
    }

    /// The object's length, or else its estimate of one, or else the default.
    #[function]
    fn length_hint(obj: &Object, #[default(0)] default: isize) -> PyResult<isize> {
        Ok(obj.length_hint()?.map_or(default, |length| length as isize))
    }

    #[doc = "call($module, obj, /, *args, **kwargs)\n--\n\nobj(*args, **kwargs)"]
    #[function]
    fn call(args: Args<'_>) -> PyResult<Owned> {
        let (callable, args) =
            args.split_first().ok_or_else(|| raise!(TypeError, "call expected at least 1 argument, got 0"))?;
        callable.call_with(args)
    }

    /// a == b for secrets, as bytes or ASCII text. How long it takes tells nothing but their lengths.
    #[function]
    pub fn _compare_digest(a: &Object, b: &Object) -> PyResult<bool> {
        match (a.downcast::<Str>(), b.downcast::<Str>()) {
            (Some(a), Some(b)) if a.is_ascii() && b.is_ascii() => {
                Ok(equal_in_constant_time(a.raw_bytes(), b.raw_bytes()))
            }
            (Some(_), Some(_)) => {
                Err(raise!(TypeError, "comparing strings with non-ASCII characters is not supported"))
            }
            _ if a.has_buffer() || b.has_buffer() => Ok(equal_in_constant_time(&a.buffer()?, &b.buffer()?)),
            _ => {
                let (a, b) = (a.type_name(), b.type_name());
                Err(raise!(TypeError, "unsupported operand types(s) or combination of types: '{a}' and '{b}'"))
            }
        }
    }
}
