//! The C signatures of slots, and the tables of them that a type points to.
//!
//! Rust's references and `PyResult<Owned>` have the ABI of `PyObject *`. Calling a slot is unsafe because it takes on
//! trust that its object is an instance of the type that the slot came from.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use super::{CompareOp, Object, Owned, PyResult, RawBuffer, Type};
use crate::types::{Dict, Str, Tuple};

pub type Slot<F> = Cell<Option<F>>;

pub type UnaryFunction = unsafe extern "C" fn(&Object) -> PyResult<Owned>;
pub type BinaryFunction = unsafe extern "C" fn(&Object, &Object) -> PyResult<Owned>;
pub type TernaryFunction = unsafe extern "C" fn(&Object, &Object, &Object) -> PyResult<Owned>;
pub type Inquiry = unsafe extern "C" fn(&Object) -> i32;
/// A length or a hash; -1 is failure.
pub type SizeFunction = unsafe extern "C" fn(&Object) -> isize;
pub type IndexFunction = unsafe extern "C" fn(&Object, isize) -> PyResult<Owned>;
pub type SetIndexFunction = unsafe extern "C" fn(&Object, isize, Option<&Object>) -> i32;
pub type ContainsFunction = unsafe extern "C" fn(&Object, &Object) -> i32;
/// Assigns, or with no value deletes.
pub type AssignFunction = unsafe extern "C" fn(&Object, &Object, Option<&Object>) -> i32;
pub type GetAttrFunction = unsafe extern "C" fn(&Object, &Str) -> PyResult<Owned>;
pub type SetAttrFunction = unsafe extern "C" fn(&Object, &Str, Option<&Object>) -> i32;
pub type GetAttrStringFunction = unsafe extern "C" fn(&Object, *const c_char) -> PyResult<Owned>;
pub type SetAttrStringFunction = unsafe extern "C" fn(&Object, *const c_char, Option<&Object>) -> i32;
pub type CompareFunction = unsafe extern "C" fn(&Object, &Object, CompareOp) -> PyResult<Owned>;
pub type DescrGetFunction = unsafe extern "C" fn(&Object, Option<&Object>, Option<&Object>) -> PyResult<Owned>;
pub type CallFunction = unsafe extern "C" fn(&Object, &Tuple, Option<&Dict>) -> PyResult<Owned>;
pub type InitFunction = unsafe extern "C" fn(&Object, &Tuple, Option<&Dict>) -> i32;
/// C code that has no arguments to give may pass no tuple.
pub type NewFunction = unsafe extern "C" fn(&Type, Option<&Tuple>, Option<&Dict>) -> PyResult<Owned>;
pub type AllocFunction = unsafe extern "C" fn(&Type, isize) -> PyResult<Owned>;
pub type VectorcallFunction = unsafe extern "C" fn(&Object, *const &Object, usize, Option<&Tuple>) -> PyResult<Owned>;
/// Ends an object's life, or frees its memory.
pub type Destructor = unsafe extern "C" fn(NonNull<Object>);
pub type Finalizer = unsafe extern "C" fn(&Object);
pub type VisitFunction = unsafe extern "C" fn(&Object, *mut c_void) -> i32;
pub type TraverseFunction = unsafe extern "C" fn(&Object, VisitFunction, *mut c_void) -> i32;
pub type GetBufferFunction = unsafe extern "C" fn(&Object, &mut RawBuffer, i32) -> i32;
/// Gives 0 for a return, 1 for a yield and -1 for an error.
pub type SendFunction = unsafe extern "C" fn(&Object, &Object, *mut Option<Owned>) -> i32;

#[repr(C)]
#[derive(Default, Clone)]
pub struct NumberSlots {
    pub add: Slot<BinaryFunction>,
    pub subtract: Slot<BinaryFunction>,
    pub multiply: Slot<BinaryFunction>,
    pub remainder: Slot<BinaryFunction>,
    pub divmod: Slot<BinaryFunction>,
    pub power: Slot<TernaryFunction>,
    pub negative: Slot<UnaryFunction>,
    pub positive: Slot<UnaryFunction>,
    pub absolute: Slot<UnaryFunction>,
    pub truth: Slot<Inquiry>,
    pub invert: Slot<UnaryFunction>,
    pub lshift: Slot<BinaryFunction>,
    pub rshift: Slot<BinaryFunction>,
    pub and: Slot<BinaryFunction>,
    pub xor: Slot<BinaryFunction>,
    pub or: Slot<BinaryFunction>,
    pub int: Slot<UnaryFunction>,
    reserved: Cell<usize>,
    pub float: Slot<UnaryFunction>,
    pub inplace_add: Slot<BinaryFunction>,
    pub inplace_subtract: Slot<BinaryFunction>,
    pub inplace_multiply: Slot<BinaryFunction>,
    pub inplace_remainder: Slot<BinaryFunction>,
    pub inplace_power: Slot<TernaryFunction>,
    pub inplace_lshift: Slot<BinaryFunction>,
    pub inplace_rshift: Slot<BinaryFunction>,
    pub inplace_and: Slot<BinaryFunction>,
    pub inplace_xor: Slot<BinaryFunction>,
    pub inplace_or: Slot<BinaryFunction>,
    pub floor_divide: Slot<BinaryFunction>,
    pub true_divide: Slot<BinaryFunction>,
    pub inplace_floor_divide: Slot<BinaryFunction>,
    pub inplace_true_divide: Slot<BinaryFunction>,
    pub index: Slot<UnaryFunction>,
    pub matrix_multiply: Slot<BinaryFunction>,
    pub inplace_matrix_multiply: Slot<BinaryFunction>,
}

#[repr(C)]
#[derive(Default, Clone)]
pub struct SequenceSlots {
    pub length: Slot<SizeFunction>,
    pub concat: Slot<BinaryFunction>,
    pub repeat: Slot<IndexFunction>,
    pub item: Slot<IndexFunction>,
    was_slice: Cell<usize>,
    pub set_item: Slot<SetIndexFunction>,
    was_set_slice: Cell<usize>,
    pub contains: Slot<ContainsFunction>,
    pub inplace_concat: Slot<BinaryFunction>,
    pub inplace_repeat: Slot<IndexFunction>,
}

#[repr(C)]
#[derive(Default, Clone)]
pub struct MappingSlots {
    pub mapping_length: Slot<SizeFunction>,
    pub subscript: Slot<BinaryFunction>,
    pub set_subscript: Slot<AssignFunction>,
}

#[repr(C)]
#[derive(Default, Clone)]
pub struct AsyncSlots {
    pub awaiter: Slot<UnaryFunction>,
    pub aiter: Slot<UnaryFunction>,
    pub anext: Slot<UnaryFunction>,
    pub send: Slot<SendFunction>,
}

#[repr(C)]
#[derive(Default, Clone)]
pub struct BufferSlots {
    pub get_buffer: Slot<GetBufferFunction>,
    pub release_buffer: Slot<unsafe extern "C" fn(&Object, &mut RawBuffer)>,
}

pin_layout!(NumberSlots: 288, truth @ 72, float @ 144, index @ 264);
pin_layout!(SequenceSlots: 80, set_item @ 40, contains @ 56);
