//! The number protocol of `abstract.h`.

use super::prelude::*;
use crate::object::number;
use crate::types::Complex;

macro_rules! operators {
    ($operands:tt: $($export:ident $operator:ident)*) => {
        $(operators!(@one $operands $export $operator);)*
    };
    (@one ($($operand:ident)*) $export:ident $operator:ident) => {
        #[export]
        fn $export($($operand: &Object),*) -> PyResult<Owned> {
            number::$operator($($operand),*)
        }
    };
}

operators! {
    (operand):
    PyNumber_Absolute absolute
    PyNumber_Invert invert
    PyNumber_Negative negative
    PyNumber_Positive positive
}

operators! {
    (left right):
    PyNumber_Add add                            PyNumber_InPlaceAdd inplace_add
    PyNumber_And and                            PyNumber_InPlaceAnd inplace_and
    PyNumber_FloorDivide floor_divide           PyNumber_InPlaceFloorDivide inplace_floor_divide
    PyNumber_Lshift lshift                      PyNumber_InPlaceLshift inplace_lshift
    PyNumber_MatrixMultiply matrix_multiply     PyNumber_InPlaceMatrixMultiply inplace_matrix_multiply
    PyNumber_Multiply multiply                  PyNumber_InPlaceMultiply inplace_multiply
    PyNumber_Or or                              PyNumber_InPlaceOr inplace_or
    PyNumber_Remainder remainder                PyNumber_InPlaceRemainder inplace_remainder
    PyNumber_Rshift rshift                      PyNumber_InPlaceRshift inplace_rshift
    PyNumber_Subtract subtract                  PyNumber_InPlaceSubtract inplace_subtract
    PyNumber_TrueDivide true_divide             PyNumber_InPlaceTrueDivide inplace_true_divide
    PyNumber_Xor xor                            PyNumber_InPlaceXor inplace_xor
    PyNumber_Divmod divmod
}

operators! {
    (base exponent modulus):
    PyNumber_Power power                        PyNumber_InPlacePower inplace_modular_power
}

#[export]
fn PyNumber_Check(object: Option<&Object>) -> bool {
    object.is_some_and(|object| object.is_real_number() || object.is_a::<Complex>())
}

#[export]
fn PyIndex_Check(object: &Object) -> bool {
    object.has_index()
}

#[export]
fn PyNumber_Index(object: &Object) -> PyResult<Owned<Int>> {
    object.exact::<Int>().map_or_else(|| object.to_index()?.to_exact(), |int| Ok(int.retain()))
}

#[export]
fn PyNumber_Long(object: &Object) -> PyResult<Owned<Int>> {
    object.exact::<Int>().map_or_else(|| object.to_int(), |int| Ok(int.retain()))
}

#[export]
fn PyNumber_Float(object: &Object) -> PyResult<Owned<Float>> {
    object.exact::<Float>().map_or_else(|| Float::new(object.call_float()?), |float| Ok(float.retain()))
}

#[export]
fn PyNumber_AsSsize_t(object: &Object, error: Option<&Type>) -> PyResult<isize> {
    error.map_or_else(|| object.to_isize_clamped(), |error| object.to_isize_or(error))
}

#[export]
fn PyNumber_ToBase(object: &Object, base: i32) -> PyResult<Owned<Str>> {
    match base {
        2 | 8 | 10 | 16 => object.to_index()?.to_text(base as u32),
        _ => Err(raise!(SystemError, "PyNumber_ToBase: base must be 2, 8, 10 or 16")),
    }
}
