//! Instructions that go straight on to the one after them, if that still has the form that they expect. A test that can
//! be predicted costs less than a dispatch, and the second handler knows what the first has pushed.

use rvm_bytecode::BinaryOperator::{Add, Multiply, Subtract};
use rvm_bytecode::op;

use crate::interp::handlers::Form::{Boxed, Raw};
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::table::quick::*;
use crate::interp::table::{base_of, size_of_instruction};

use op::{COPY, LOAD_FAST_BORROW as BORROW, LOAD_FAST_BORROW_LOAD_FAST_BORROW as BORROW_BOXED_BOXED, SWAP};

macro_rules! fusions {
    ($($fused:ident $name:ident: $first:ident $head:ident $head_arguments:tt, $second:ident $tail:ident $arguments:tt;)*) => {
        impl Machine<'_> {$(
            #[inline(always)]
            pub fn $name(&mut self) -> Step {
                self.$head $head_arguments?;
                self.advance(const { size_of_instruction(base_of($first)) });
                if self.fetch() != $second {
                    std::hint::cold_path();
                    return Err(Exit::Moved);
                }
                let step = self.$tail $arguments;
                self.finish(const { base_of($second) }, step)
            }
        )*}

        /// The form that an instruction should have, now that the one after it has got the form `next`.
        pub(in crate::interp) fn fuse(opcode: u8, next: u8) -> u8 {
            let alone = match opcode {
                $($fused => $first,)*
                _ => opcode,
            };
            match (alone, next) {
                $(($first, $second) => $fused,)*
                _ => alone,
            }
        }
    };
}

fusions! {
    BORROW_ATTR borrow_attr: BORROW load_fast_borrow(Boxed), LOAD_ATTR_INLINE load_attr_inline(false);
    BORROW_SLOT borrow_slot: BORROW load_fast_borrow(Boxed), LOAD_ATTR_SLOT load_attr_slot();
    BORROW_VARIOUS borrow_various: BORROW load_fast_borrow(Boxed), LOAD_ATTR_VARIOUS load_attr_various();
    BORROW_METHOD borrow_method: BORROW load_fast_borrow(Boxed), LOAD_METHOD load_method(true);
    BORROW_METHOD_NO_DICT borrow_method_no_dict: BORROW load_fast_borrow(Boxed), LOAD_METHOD_NO_DICT load_method(false);
    BORROW_STORE borrow_store: BORROW load_fast_borrow(Boxed), STORE_ATTR_INLINE store_attr_inline();
    BORROW_ITEM borrow_item: LOAD_FAST_BORROW_RAW load_fast_borrow(Raw), SUBSCRIPT_LIST subscript_list();
    BORROW_ADD borrow_add: LOAD_FAST_BORROW_RAW load_fast_borrow(Raw), ADD_INT int_operation(Add);
    BORROW_MULTIPLY borrow_multiply: LOAD_FAST_BORROW_RAW load_fast_borrow(Raw), MULTIPLY_FLOAT float_operation(Multiply);
    BORROW_COMPARE borrow_compare: LOAD_FAST_BORROW_RAW load_fast_borrow(Raw), COMPARE_INT compare_int();
    BORROW_CALL borrow_call: BORROW load_fast_borrow(Boxed), CALL_PYTHON call_python();
    BORROW_LEN borrow_len: BORROW load_fast_borrow(Boxed), CALL_LEN call_len();
    BORROW_GLOBAL borrow_global: BORROW load_fast_borrow(Boxed), LOAD_GLOBAL_MODULE load_global_module();
    COPY_ITEM copy_item: COPY copy(), SUBSCRIPT_LIST subscript_list();
    SWAP_STORE swap_store: SWAP swap(), STORE_SUBSCR_LIST store_subscr_list();
    PAIR_ATTR pair_attr: BORROW_BOXED_BOXED borrow_pair(Boxed, Boxed), LOAD_ATTR_INLINE load_attr_inline(false);
    RAW_PAIR_ATTR raw_pair_attr: BORROW_RAW_BOXED borrow_pair(Raw, Boxed), LOAD_ATTR_INLINE load_attr_inline(false);
    PAIR_STORE pair_store: BORROW_BOXED_BOXED borrow_pair(Boxed, Boxed), STORE_ATTR_INLINE store_attr_inline();
    PAIR_ITEM pair_item: BORROW_RAW_RAW borrow_pair(Raw, Raw), SUBSCRIPT_LIST subscript_list();
    PAIR_COMPARE pair_compare: BORROW_RAW_RAW borrow_pair(Raw, Raw), COMPARE_INT compare_int();
    PAIR_ADD pair_add: BORROW_RAW_RAW borrow_pair(Raw, Raw), ADD_INT int_operation(Add);
    PAIR_MULTIPLY pair_multiply: BORROW_RAW_RAW borrow_pair(Raw, Raw), MULTIPLY_FLOAT float_operation(Multiply);
    SMALL_ADD small_add: LOAD_SMALL_INT_RAW load_small_int(Raw), ADD_INT int_operation(Add);
    SMALL_SUBTRACT small_subtract: LOAD_SMALL_INT_RAW load_small_int(Raw), SUBTRACT_INT int_operation(Subtract);
    SMALL_COMPARE small_compare: LOAD_SMALL_INT_RAW load_small_int(Raw), COMPARE_INT compare_int();
    SMALL_ITEM small_item: LOAD_SMALL_INT_RAW load_small_int(Raw), SUBSCRIPT_LIST subscript_list();
    SMALL_MEMBER small_member: LOAD_SMALL_INT_RAW load_small_int(Raw), SUBSCRIPT_TUPLE subscript_tuple();
}

impl Machine<'_> {
    /// Finishes the instruction at `ip`, which is of this base and has just run, or else passes its exit on.
    #[inline(always)]
    fn finish(&mut self, base: u8, step: Step) -> Step {
        step?;
        self.advance(size_of_instruction(base));
        Err(Exit::Moved)
    }

    /// The end of a `for` loop's body.
    #[inline(always)]
    pub fn jump_to_for_iter(&mut self) -> Step {
        self.jump_backward()?;
        self.advance(size_of_instruction(op::JUMP_BACKWARD));
        match self.fetch() {
            FOR_ITER_RANGE => self.for_iter_range()?,
            FOR_ITER_LIST => self.for_iter_list()?,
            _ => return Err(Exit::Moved),
        }
        self.advance(size_of_instruction(op::FOR_ITER));
        let step = if self.fetch() == op::STORE_FAST { self.store_fast() } else { Err(Exit::Moved) };
        self.finish(op::STORE_FAST, step)
    }
}
