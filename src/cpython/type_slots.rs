//! `typeslots.h`: the numbers by which the Stable ABI names a type's slots.

use std::cell::Cell;
use std::ptr;

use super::prelude::*;
use super::types::Unchecked;

pub const NUMBERS: std::ops::RangeInclusive<i32> = 1..=TOKEN;
pub const BASE: i32 = 48;
pub const BASES: i32 = 49;
pub const DOC: i32 = 56;
pub const MEMBERS: i32 = 72;
pub const TOKEN: i32 = 83;

/// # Safety
/// The field is a cell that holds one pointer.
unsafe fn word<T>(field: &T) -> &Cell<*mut c_void> {
    // SAFETY: as the caller promises.
    unsafe { &*ptr::from_ref(field).cast() }
}

macro_rules! slots {
    ($($table:ident { $($number:literal $field:ident)* })*) => {
        /// Where a type keeps a slot: `Some(None)` if it lacks the slot's table, and `None` if no slot has the number.
        pub fn place(class: &Type, number: i32) -> Option<Option<&Cell<*mut c_void>>> {
            match number {
                // SAFETY: every slot is one pointer in a cell.
                $($($number => Some(slots!(@table class $table).map(|table| unsafe { word(&table.$field) })),)*)*
                _ => None,
            }
        }
    };
    (@table $class:ident own) => { Some($class) };
    (@table $class:ident heap) => { $class.as_heap_type() };
    // SAFETY: a type's tables live as long as it does.
    (@table $class:ident $table:ident) => { unsafe { $class.$table.get().as_ref() } };
}

slots! {
    buffer_table { 1 get_buffer 2 release_buffer }
    mapping_table { 3 set_subscript 4 mapping_length 5 subscript }
    number_table {
        6 absolute 7 add 8 and 9 truth 10 divmod 11 float 12 floor_divide 13 index 14 inplace_add 15 inplace_and
        16 inplace_floor_divide 17 inplace_lshift 18 inplace_multiply 19 inplace_or 20 inplace_power
        21 inplace_remainder 22 inplace_rshift 23 inplace_subtract 24 inplace_true_divide 25 inplace_xor 26 int
        27 invert 28 lshift 29 multiply 30 negative 31 or 32 positive 33 power 34 remainder 35 rshift 36 subtract
        37 true_divide 38 xor 75 matrix_multiply 76 inplace_matrix_multiply
    }
    sequence_table { 39 set_item 40 concat 41 contains 42 inplace_concat 43 inplace_repeat 44 item 45 length 46 repeat }
    own {
        47 alloc 48 base 49 bases 50 call 51 clear 52 dealloc 53 legacy_finalize 54 descr_get 55 descr_set 56 doc
        57 getattr_string 58 getattr 59 hash 60 init 61 is_gc 62 iter 63 next 64 methods 65 new 66 repr 67 compare
        68 setattr_string 69 setattr 70 str 71 traverse 72 members 73 properties 74 free 80 finalize 82 vectorcall
    }
    async_table { 77 awaiter 78 aiter 79 anext 81 send }
    heap { 83 token }
}

#[export]
fn PyType_GetSlot(class: Unchecked, number: i32) -> PyResult<Option<*mut c_void>> {
    Ok(place(&class, number).ok_or_else(bad_call)?.map(Cell::get))
}
