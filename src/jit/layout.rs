//! Where compiled code finds things. The offsets that are numbers are CPython's, and are pinned beside their structs.

use std::mem::offset_of;

use crate::interp::{CellObject, DataStack, Frame, Function, Method};
use crate::object::{HandledException, ThreadState, Type};
use crate::types::descriptor::{Decorator, Property};
use crate::types::dict::{ItemIterator, KeyIterator, ValueIterator};
use crate::types::iterator::Enumerate;
use crate::types::{ListIterator, RangeIterator, Tuple, TupleIterator};

macro_rules! offsets {
    ($($name:ident = $offset:expr;)*) => { $(pub const $name: i32 = $offset as i32;)* };
}

offsets! {
    WORD = 8;
    COUNT = 0;
    CLASS = 8;
    MANAGED_DICT = crate::object::MANAGED_DICT_OFFSET;
    FLAGS = offset_of!(Type, flags);
    VERSION = offset_of!(Type, version);
    // Of a list, a tuple, a string, bytes or a dict.
    LENGTH = 16;
    LIST_ITEMS = 24;
    LIST_CAPACITY = 32;
    TUPLE_HASH = offset_of!(Tuple, cached_hash);
    TUPLE_ITEMS = size_of::<Tuple>();
    BYTES_DATA = 32;
    STR_STATE = 32;
    ASCII_DATA = 40;
    FLOAT_VALUE = 16;
    INT_TAG = 16;
    INT_DIGITS = 24;
    DICT_ENTRIES = crate::types::dict::LAYOUT.entries;
    DICT_WRITTEN = crate::types::dict::LAYOUT.written;
    DICT_ENTRY_SIZE = crate::types::dict::LAYOUT.entry_size;
    DICT_KEY = crate::types::dict::LAYOUT.key;
    DICT_VALUE = crate::types::dict::LAYOUT.value;
    DICT_SPARE = offset_of!(ItemIterator, projection);
    DICT_CURSOR = offset_of!(KeyIterator, cursor);
    INLINE_CAPACITY = 16;
    INLINE_COUNT = 17;
    INLINE_VALUES = 24;
    CELL_VALUE = offset_of!(CellObject, value);
    FUNCTION_CODE = offset_of!(Function, code);
    FUNCTION_GLOBALS = offset_of!(Function, globals);
    FUNCTION_BUILTINS = offset_of!(Function, builtins);
    FUNCTION_CLOSURE = offset_of!(Function, closure);
    METHOD_FUNCTION = offset_of!(Method, function);
    METHOD_RECEIVER = offset_of!(Method, receiver);
    PROPERTY_GETTER = offset_of!(Property, getter);
    DECORATED = offset_of!(Decorator, callable);
    ITERATOR_POSITION = offset_of!(ListIterator, position);
    ITERATOR_SEQUENCE = offset_of!(ListIterator, sequence);
    RANGE_NEXT = offset_of!(RangeIterator, next);
    RANGE_STEP = offset_of!(RangeIterator, step);
    RANGE_REMAINING = offset_of!(RangeIterator, remaining);
    ENUMERATE_SOURCE = offset_of!(Enumerate, source);
    ENUMERATE_SPARE = offset_of!(Enumerate, result);
    ENUMERATE_COUNT = offset_of!(Enumerate, count);
    FRAME_FUNCTION = offset_of!(Frame, function);
    FRAME_CODE = offset_of!(Frame, code);
    FRAME_GLOBALS = offset_of!(Frame, globals);
    FRAME_PREVIOUS = offset_of!(Frame, previous);
    FRAME_IP = offset_of!(Frame, ip);
    FRAME_TOP = offset_of!(Frame, top);
    FRAME_LOCALS = offset_of!(Frame, locals);
    FRAME_OBJECT = offset_of!(Frame, object);
    FRAME_LAST_WORD = offset_of!(Frame, return_distance);
    FRAME_VARIABLES = size_of::<Frame>();
    THREAD_HEAP = offset_of!(ThreadState, heap);
    THREAD_PENDING = offset_of!(ThreadState, pending);
    THREAD_EXCEPTION = offset_of!(ThreadState, exception);
    THREAD_HANDLED = offset_of!(ThreadState, handled);
    HANDLED_VALUE = offset_of!(HandledException, value);
    THREAD_FRAME = offset_of!(ThreadState, frame);
    THREAD_RECURSION = offset_of!(ThreadState, recursion_remaining);
    THREAD_STACK_LIMIT = offset_of!(ThreadState, compiled_stack_limit);
    THREAD_DEPARTURE = offset_of!(ThreadState, departure);
    THREAD_DATA_TOP = offset_of!(ThreadState, data_stack) + offset_of!(DataStack, top);
    THREAD_DATA_LIMIT = offset_of!(ThreadState, data_stack) + offset_of!(DataStack, limit);
}

const _: () = assert!(offset_of!(TupleIterator, sequence) == ITERATOR_SEQUENCE as usize);
const _: () = assert!(offset_of!(ValueIterator, cursor) == DICT_CURSOR as usize);
const _: () = assert!(offset_of!(ItemIterator, cursor) == DICT_CURSOR as usize);
