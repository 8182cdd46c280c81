//! The one table that pairs each special method with its slot.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr;

use super::buffer::{dispatch_get_buffer, dispatch_release_buffer};
use super::dispatch::{self, *};
use crate::object::slots::{AsyncSlots, BufferSlots, MappingSlots, NumberSlots, SequenceSlots};
use crate::prelude::*;
use crate::types::descriptor::WrapperDef;

/// A slot's function, whatever its signature.
pub type Address = *const ();

/// Where a slot lies: its offset in the type or in one of the type's tables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Type(usize),
    AsyncSlots(usize),
    BufferSlots(usize),
    NumberSlots(usize),
    MappingSlots(usize),
    SequenceSlots(usize),
}

impl Place {
    /// The slot, unless the type lacks the table.
    #[inline]
    pub fn cell(self, class: &Type) -> Option<&Cell<Address>> {
        let (table, offset): (Address, _) = match self {
            Self::Type(offset) => (ptr::from_ref(class).cast(), offset),
            Self::AsyncSlots(offset) => (class.async_table.get().cast(), offset),
            Self::BufferSlots(offset) => (class.buffer_table.get().cast(), offset),
            Self::NumberSlots(offset) => (class.number_table.get().cast(), offset),
            Self::MappingSlots(offset) => (class.mapping_table.get().cast(), offset),
            Self::SequenceSlots(offset) => (class.sequence_table.get().cast(), offset),
        };
        // SAFETY: the offset is that of a slot, which is a cell with a nullable function pointer.
        (!table.is_null()).then(|| unsafe { &*table.byte_add(offset).cast() })
    }

    #[inline]
    pub fn read(self, class: &Type) -> Address {
        self.cell(class).map_or(ptr::null(), Cell::get)
    }
}

/// How a method's arguments and result map to those of its slot's function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Convention {
    /// The slot is not shown as this method.
    Hidden,
    Unary,
    Next,
    Truth,
    Length,
    Hash,
    /// The instance is the first operand, always.
    Binary,
    /// The instance is the left operand of an operator, or the right one.
    Left,
    Right,
    Power,
    ReflectedPower,
    Compare(CompareOp),
    Contains,
    Repeat,
    Item,
    SetItem,
    DeleteItem,
    SetSubscript,
    DeleteSubscript,
    GetAttribute,
    SetAttribute,
    DeleteAttribute,
    DescriptorGet,
    DescriptorSet,
    DescriptorDelete,
    Call,
    Init,
    Finalize,
    GetBuffer,
    ReleaseBuffer,
}

pub struct SpecialMethod {
    pub name: &'static Str,
    pub definition: WrapperDef,
    pub(super) place: Place,
    pub(super) convention: Convention,
    /// The function that calls the method. Null where another slot of the same name does that.
    pub(super) dispatcher: Address,
}

// SAFETY: the texts are static, and the dispatcher a function.
unsafe impl Sync for SpecialMethod {}

const NONE: Address = ptr::null();

/// Lists the methods. After `=>` comes the dispatcher: a function, or `{ shape }` for one that is made here.
macro_rules! special_methods {
    ($($table:ident { $($slot:ident: $($name:literal $convention:ident $(($op:ident))? $doc:literal),+ => $with:tt;)* })*) => {
        &[$($($(SpecialMethod {
            name: name!($name),
            definition: WrapperDef::new(concat!($name, "\0"), concat!($doc, "\0")),
            place: Place::$table(offset_of!($table, $slot)),
            convention: Convention::$convention $((CompareOp::$op))?,
            dispatcher: special_methods!(@dispatcher $name $with),
        },)+)*)*]
    };
    (@dispatcher $name:literal { $shape:ident }) => { dispatch::$shape!($name) };
    (@dispatcher $name:literal $function:ident) => { $function as Address };
}

/// Methods that share a slot are neighbours. Where two slots have one name, the first is the one that shows.
pub(super) static SPECIAL_METHODS: &[SpecialMethod] = special_methods! {
    Type {
        repr: "__repr__" Unary "The text that repr() gives." => { unary };
        hash: "__hash__" Hash "The number that hash() gives." => dispatch_hash;
        call: "__call__" Call "Calls the object." => dispatch_call;
        str: "__str__" Unary "The text that str() gives." => { unary };
        getattr: "__getattribute__" GetAttribute "Looks an attribute up.", "__getattr__" Hidden "" => dispatch_getattr;
        setattr: "__setattr__" SetAttribute "Assigns an attribute.",
            "__delattr__" DeleteAttribute "Deletes an attribute." => dispatch_setattr;
        compare: "__lt__" Compare(Less) "self < value", "__le__" Compare(LessOrEqual) "self <= value",
            "__eq__" Compare(Equal) "self == value", "__ne__" Compare(NotEqual) "self != value",
            "__gt__" Compare(Greater) "self > value", "__ge__" Compare(GreaterOrEqual) "self >= value"
            => dispatch_compare;
        iter: "__iter__" Unary "The iterator that iter() gives." => dispatch_iter;
        next: "__next__" Next "The iterator's next item." => { unary };
        descr_get: "__get__" DescriptorGet "Reads the attribute that this descriptor governs." => dispatch_get;
        descr_set: "__set__" DescriptorSet "Assigns the attribute that this descriptor governs.",
            "__delete__" DescriptorDelete "Deletes the attribute that this descriptor governs." => dispatch_set;
        init: "__init__" Init "Fills in a new instance. The class's own help has the parameters." => dispatch_init;
        new: "__new__" Hidden "" => dispatch_new;
        finalize: "__del__" Finalize "Runs before the object is destroyed." => dispatch_finalize;
    }
    BufferSlots {
        get_buffer: "__buffer__" GetBuffer "A view of the object's memory." => dispatch_get_buffer;
        release_buffer: "__release_buffer__" ReleaseBuffer "Ends the use of a view." => dispatch_release_buffer;
    }
    AsyncSlots {
        awaiter: "__await__" Unary "The iterator that `await` drives." => { unary };
        aiter: "__aiter__" Unary "The iterator that `async for` uses." => { unary };
        anext: "__anext__" Unary "An awaitable for the next item." => { unary };
    }
    NumberSlots {
        add: "__add__" Left "self + value", "__radd__" Right "value + self" => dispatch_add;
        subtract: "__sub__" Left "self - value", "__rsub__" Right "value - self" => dispatch_subtract;
        multiply: "__mul__" Left "self * value", "__rmul__" Right "value * self" => dispatch_multiply;
        remainder: "__mod__" Left "self % value", "__rmod__" Right "value % self" => dispatch_remainder;
        divmod: "__divmod__" Left "divmod(self, value)", "__rdivmod__" Right "divmod(value, self)" => dispatch_divmod;
        power: "__pow__" Power "pow(self, value, mod)", "__rpow__" ReflectedPower "pow(value, self, mod)"
            => dispatch_power;
        negative: "__neg__" Unary "-self" => { unary };
        positive: "__pos__" Unary "+self" => { unary };
        absolute: "__abs__" Unary "abs(self)" => { unary };
        truth: "__bool__" Truth "Whether the object counts as true." => dispatch_truth;
        invert: "__invert__" Unary "~self" => { unary };
        lshift: "__lshift__" Left "self << value", "__rlshift__" Right "value << self" => dispatch_lshift;
        rshift: "__rshift__" Left "self >> value", "__rrshift__" Right "value >> self" => dispatch_rshift;
        and: "__and__" Left "self & value", "__rand__" Right "value & self" => dispatch_and;
        xor: "__xor__" Left "self ^ value", "__rxor__" Right "value ^ self" => dispatch_xor;
        or: "__or__" Left "self | value", "__ror__" Right "value | self" => dispatch_or;
        int: "__int__" Unary "int(self)" => { unary };
        float: "__float__" Unary "float(self)" => { unary };
        inplace_add: "__iadd__" Binary "self += value" => { binary };
        inplace_subtract: "__isub__" Binary "self -= value" => { binary };
        inplace_multiply: "__imul__" Binary "self *= value" => { binary };
        inplace_remainder: "__imod__" Binary "self %= value" => { binary };
        inplace_power: "__ipow__" Power "self **= value" => dispatch_inplace_power;
        inplace_lshift: "__ilshift__" Binary "self <<= value" => { binary };
        inplace_rshift: "__irshift__" Binary "self >>= value" => { binary };
        inplace_and: "__iand__" Binary "self &= value" => { binary };
        inplace_xor: "__ixor__" Binary "self ^= value" => { binary };
        inplace_or: "__ior__" Binary "self |= value" => { binary };
        floor_divide: "__floordiv__" Left "self // value", "__rfloordiv__" Right "value // self"
            => dispatch_floor_divide;
        true_divide: "__truediv__" Left "self / value", "__rtruediv__" Right "value / self" => dispatch_true_divide;
        inplace_floor_divide: "__ifloordiv__" Binary "self //= value" => { binary };
        inplace_true_divide: "__itruediv__" Binary "self /= value" => { binary };
        index: "__index__" Unary "The object as an int, with nothing lost." => { unary };
        matrix_multiply: "__matmul__" Left "self @ value", "__rmatmul__" Right "value @ self"
            => dispatch_matrix_multiply;
        inplace_matrix_multiply: "__imatmul__" Binary "self @= value" => { binary };
    }
    MappingSlots {
        mapping_length: "__len__" Length "len(self)" => dispatch_length;
        subscript: "__getitem__" Binary "self[key]" => { binary };
        set_subscript: "__setitem__" SetSubscript "self[key] = value", "__delitem__" DeleteSubscript "del self[key]"
            => dispatch_set_subscript;
    }
    SequenceSlots {
        length: "__len__" Length "len(self)" => dispatch_length;
        concat: "__add__" Binary "self + value" => NONE;
        repeat: "__mul__" Repeat "self * value", "__rmul__" Repeat "value * self" => NONE;
        item: "__getitem__" Item "self[key]" => dispatch_item;
        set_item: "__setitem__" SetItem "self[key] = value", "__delitem__" DeleteItem "del self[key]"
            => dispatch_set_item;
        contains: "__contains__" Contains "key in self" => dispatch_contains;
        inplace_concat: "__iadd__" Binary "self += value" => NONE;
        inplace_repeat: "__imul__" Repeat "self *= value" => NONE;
    }
};
