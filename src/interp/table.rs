//! Which handler runs each instruction, and the private opcodes that quickening and specialization write.

use rvm_bytecode::{Opcode, op};

/// Gives the table to a macro. The groups are the instructions that the loop runs inline, at most 13 of about 14 each
/// but for the last (see `dispatch.rs`): first CPython's opcodes, then private ones with the opcode that each stands in for.
macro_rules! with_instructions {
    ($consumer:ident) => {
        $consumer! {
            'stack {
                NOP => nop();
                NOT_TAKEN => nop();
                EXTENDED_ARG => extended_arg();
                POP_TOP => pop_top();
                POP_ITER => pop_top();
                END_FOR => pop_top();
                PUSH_NULL => push_null();
                COPY => copy();
                SWAP => swap();
                LOAD_CONST => load_const();
                LOAD_SMALL_INT => load_small_int(Boxed);
            } {
                LOAD_SMALL_INT_RAW: LOAD_SMALL_INT => load_small_int(Raw);
            }
            'loads {
                LOAD_FAST => load_fast(Boxed);
                LOAD_FAST_BORROW => load_fast_borrow(Boxed);
                LOAD_FAST_CHECK => load_fast_check();
                LOAD_FAST_AND_CLEAR => load_fast_and_clear();
                LOAD_FAST_LOAD_FAST => load_fast_pair();
                LOAD_FAST_BORROW_LOAD_FAST_BORROW => borrow_pair(Boxed, Boxed);
                LOAD_DEREF => load_deref();
            } {
                LOAD_FAST_RAW: LOAD_FAST => load_fast(Raw);
                LOAD_FAST_BORROW_RAW: LOAD_FAST_BORROW => load_fast_borrow(Raw);
                BORROW_RAW_BOXED: LOAD_FAST_BORROW_LOAD_FAST_BORROW => borrow_pair(Raw, Boxed);
                BORROW_BOXED_RAW: LOAD_FAST_BORROW_LOAD_FAST_BORROW => borrow_pair(Boxed, Raw);
                BORROW_RAW_RAW: LOAD_FAST_BORROW_LOAD_FAST_BORROW => borrow_pair(Raw, Raw);
            }
            'stores {
                STORE_FAST => store_fast();
                STORE_FAST_STORE_FAST => store_fast_pair();
                STORE_FAST_LOAD_FAST => store_fast_load_fast(Boxed);
                STORE_DEREF => store_deref();
                COPY_FREE_VARS => copy_free_vars();
                LOAD_GLOBAL => load_global();
                STORE_ATTR => store_attr();
            } {
                STORE_FAST_LOAD_FAST_RAW: STORE_FAST_LOAD_FAST => store_fast_load_fast(Raw);
                LOAD_GLOBAL_MODULE: LOAD_GLOBAL => load_global_module();
                LOAD_GLOBAL_BUILTIN: LOAD_GLOBAL => load_global_builtin();
                STORE_ATTR_INLINE: STORE_ATTR => store_attr_inline();
                STORE_ATTR_SLOT: STORE_ATTR => store_attr_slot();
                STORE_ATTR_DICT: STORE_ATTR => store_attr_dict();
                STORE_ATTR_VARIOUS: STORE_ATTR => store_attr_various();
            }
            'integers {
                UNARY_NEGATIVE => unary_negative();
            } {
                ADD_INT: BINARY_OP => int_operation(BinaryOperator::Add);
                SUBTRACT_INT: BINARY_OP => int_operation(BinaryOperator::Subtract);
                MULTIPLY_INT: BINARY_OP => int_operation(BinaryOperator::Multiply);
                FLOOR_DIVIDE_INT: BINARY_OP => int_operation(BinaryOperator::FloorDivide);
                REMAINDER_INT: BINARY_OP => int_operation(BinaryOperator::Remainder);
                AND_INT: BINARY_OP => int_operation(BinaryOperator::And);
                OR_INT: BINARY_OP => int_operation(BinaryOperator::Or);
                XOR_INT: BINARY_OP => int_operation(BinaryOperator::Xor);
                LSHIFT_INT: BINARY_OP => int_operation(BinaryOperator::Lshift);
                RSHIFT_INT: BINARY_OP => int_operation(BinaryOperator::Rshift);
                BORROW_ADD: LOAD_FAST_BORROW => borrow_add();
                BORROW_MULTIPLY: LOAD_FAST_BORROW => borrow_multiply();
                PAIR_MULTIPLY: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_multiply();
            }
            'reals {
                BINARY_OP => binary_op();
            } {
                ADD_FLOAT: BINARY_OP => float_operation(BinaryOperator::Add);
                SUBTRACT_FLOAT: BINARY_OP => float_operation(BinaryOperator::Subtract);
                MULTIPLY_FLOAT: BINARY_OP => float_operation(BinaryOperator::Multiply);
                DIVIDE_FLOAT: BINARY_OP => float_operation(BinaryOperator::TrueDivide);
                ADD_MIXED: BINARY_OP => mixed_operation(BinaryOperator::Add);
                SUBTRACT_MIXED: BINARY_OP => mixed_operation(BinaryOperator::Subtract);
                MULTIPLY_MIXED: BINARY_OP => mixed_operation(BinaryOperator::Multiply);
                DIVIDE_MIXED: BINARY_OP => mixed_operation(BinaryOperator::TrueDivide);
                POWER_FLOAT: BINARY_OP => apart(Machine::power_float);
                ADD_STR: BINARY_OP => add_str();
                OPERATOR_PYTHON: BINARY_OP => operator_python();
            }
            'subscripts {
                STORE_SUBSCR => store_subscr();
                BINARY_SLICE => binary_slice();
            } {
                SUBSCRIPT_LIST: BINARY_OP => subscript_list();
                SLICE_LIST: BINARY_OP => slice_list();
                SUBSCRIPT_TUPLE: BINARY_OP => subscript_tuple();
                SUBSCRIPT_STR: BINARY_OP => subscript_str();
                SUBSCRIPT_DICT: BINARY_OP => subscript_dict();
                SUBSCRIPT_NUMBERS: BINARY_OP => apart(Machine::subscript_numbers);
                SUBSCRIPT_PYTHON: BINARY_OP => subscript_python();
                STORE_SUBSCR_LIST: STORE_SUBSCR => store_subscr_list();
                STORE_SUBSCR_DICT: STORE_SUBSCR => store_subscr_dict();
                STORE_SUBSCR_NUMBERS: STORE_SUBSCR => apart(Machine::store_subscr_numbers);
                STORE_SUBSCR_PYTHON: STORE_SUBSCR => store_subscr_python();
            }
            'tests {
                COMPARE_OP => compare_op();
                IS_OP => is_op();
                CONTAINS_OP => contains_op();
                TO_BOOL => truth();
                UNARY_NOT => unary_not();
            } {
                COMPARE_INT: COMPARE_OP => compare_int();
                COMPARE_REAL: COMPARE_OP => compare_real();
                COMPARE_STR: COMPARE_OP => compare_str();
                BORROW_COMPARE: LOAD_FAST_BORROW => borrow_compare();
                BORROW_CALL: LOAD_FAST_BORROW => borrow_call();
                BORROW_LEN: LOAD_FAST_BORROW => borrow_len();
                BORROW_GLOBAL: LOAD_FAST_BORROW => borrow_global();
                COPY_ITEM: COPY => copy_item();
                SWAP_STORE: SWAP => swap_store();
            }
            'jumps {
                JUMP_FORWARD => jump_forward();
                JUMP_BACKWARD => jump_backward();
                JUMP_BACKWARD_NO_INTERRUPT => jump_backward_unless_stopped();
                RESUME => resume();
            } {
                SMALL_ADD: LOAD_SMALL_INT => small_add();
                SMALL_SUBTRACT: LOAD_SMALL_INT => small_subtract();
                SMALL_COMPARE: LOAD_SMALL_INT => small_compare();
                SMALL_ITEM: LOAD_SMALL_INT => small_item();
                SMALL_MEMBER: LOAD_SMALL_INT => small_member();
                JUMP_TO_FOR_ITER: JUMP_BACKWARD => jump_to_for_iter();
                BRANCH_IF_FALSE: POP_JUMP_IF_FALSE => branch(Bool::of(true), false);
                BRANCH_IF_TRUE: POP_JUMP_IF_TRUE => branch(Bool::of(true), true);
                BRANCH_IF_NONE: POP_JUMP_IF_NONE => branch(none(), true);
                BRANCH_IF_NOT_NONE: POP_JUMP_IF_NOT_NONE => branch(none(), false);
            }
            'iteration {
                GET_ITER => get_iter();
                FOR_ITER => for_iter();
                SEND => send();
                END_SEND => end_send();
                YIELD_VALUE => yield_value();
                UNPACK_SEQUENCE => unpack_sequence();
                BUILD_TUPLE => build_tuple();
                BUILD_LIST => build_list();
                LIST_APPEND => list_append();
            } {
                FOR_ITER_LIST: FOR_ITER => for_iter_list();
                FOR_ITER_TUPLE: FOR_ITER => for_iter_tuple();
                FOR_ITER_RANGE: FOR_ITER => for_iter_range();
                FOR_ITER_GENERATOR: FOR_ITER => for_iter_generator();
            }
            'attributes {
                LOAD_ATTR => load_attr();
            } {
                LOAD_ATTR_INLINE: LOAD_ATTR => load_attr_inline(false);
                LOAD_CALLABLE_INLINE: LOAD_ATTR => load_attr_inline(true);
                LOAD_ATTR_SLOT: LOAD_ATTR => load_attr_slot();
                LOAD_ATTR_DICT: LOAD_ATTR => load_attr_dict();
                LOAD_ATTR_MODULE: LOAD_ATTR => load_attr_module();
                LOAD_ATTR_OF_CLASS: LOAD_ATTR => load_attr_of_class();
                LOAD_ATTR_INHERITED: LOAD_ATTR => load_attr_inherited();
                LOAD_ATTR_PROPERTY: LOAD_ATTR => load_attr_property();
                LOAD_ATTR_VARIOUS: LOAD_ATTR => load_attr_various();
                LOAD_METHOD: LOAD_ATTR => load_method(true);
                LOAD_METHOD_NO_DICT: LOAD_ATTR => load_method(false);
            }
            'fusions {} {
                BORROW_ATTR: LOAD_FAST_BORROW => borrow_attr();
                BORROW_SLOT: LOAD_FAST_BORROW => borrow_slot();
                BORROW_VARIOUS: LOAD_FAST_BORROW => borrow_various();
                BORROW_METHOD: LOAD_FAST_BORROW => borrow_method();
                BORROW_METHOD_NO_DICT: LOAD_FAST_BORROW => borrow_method_no_dict();
                BORROW_STORE: LOAD_FAST_BORROW => borrow_store();
                BORROW_ITEM: LOAD_FAST_BORROW => borrow_item();
                PAIR_ATTR: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_attr();
                RAW_PAIR_ATTR: LOAD_FAST_BORROW_LOAD_FAST_BORROW => raw_pair_attr();
                PAIR_STORE: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_store();
                PAIR_ITEM: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_item();
                PAIR_COMPARE: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_compare();
                PAIR_ADD: LOAD_FAST_BORROW_LOAD_FAST_BORROW => pair_add();
            }
            'calls {
                CALL => call();
                RETURN_VALUE => return_value();
            } {
                CALL_PYTHON: CALL => call_python();
                CALL_GENERATOR: CALL => apart(Machine::call_generator);
                CALL_BOUND_METHOD: CALL => call_bound_method();
                CALL_CLASS: CALL => call_class();
                CALL_NATIVE: CALL => call_native();
                CALL_NATIVE_METHOD: CALL => call_native_method();
                CALL_UNBOXED: CALL => call_unboxed();
                CALL_OTHER: CALL => call_other();
                CALL_TYPE: CALL => call_type();
                CALL_LEN: CALL => call_len();
                CALL_ISINSTANCE: CALL => call_isinstance();
                CALL_LIST_APPEND: CALL => call_list_append();
            }
            'lengthy {
                BUILD_MAP => apart(Machine::build_map);
                BUILD_SLICE => apart(Machine::build_slice);
                BUILD_STRING => apart(Machine::build_string);
                CALL_FUNCTION_EX => apart(Machine::call_function_ex);
                CALL_INTRINSIC_1 => apart(Machine::call_intrinsic_1);
                CALL_KW => apart(Machine::call_kw);
                CHECK_EXC_MATCH => apart(Machine::check_exc_match);
                CONVERT_VALUE => apart(Machine::convert_value);
                DELETE_FAST => apart(Machine::delete_fast);
                DELETE_SUBSCR => apart(Machine::delete_subscr);
                DICT_MERGE => apart(Machine::dict_merge);
                FORMAT_SIMPLE => apart(Machine::format_simple);
                FORMAT_WITH_SPEC => apart(Machine::format_with_spec);
                GET_ANEXT => apart(Machine::get_anext);
                GET_AWAITABLE => get_awaitable();
                GET_YIELD_FROM_ITER => apart(Machine::get_yield_from_iter);
                LIST_EXTEND => apart(Machine::list_extend);
                LOAD_COMMON_CONSTANT => apart(Machine::load_common_constant);
                LOAD_NAME => apart(Machine::load_name);
                LOAD_SPECIAL => apart(Machine::load_special);
                LOAD_SUPER_ATTR => apart(Machine::load_super_attr);
                MAKE_CELL => apart(Machine::make_cell);
                MAKE_FUNCTION => apart(Machine::make_function);
                MAP_ADD => apart(Machine::map_add);
                POP_EXCEPT => apart(Machine::pop_except);
                PUSH_EXC_INFO => apart(Machine::push_exc_info);
                RAISE_VARARGS => apart(Machine::raise_varargs);
                RETURN_GENERATOR => apart(Machine::return_generator);
                SET_ADD => apart(Machine::set_add);
                SET_FUNCTION_ATTRIBUTE => apart(Machine::set_function_attribute);
                STORE_GLOBAL => apart(Machine::store_global);
                STORE_NAME => apart(Machine::store_name);
                STORE_SLICE => apart(Machine::store_slice);
                UNARY_INVERT => apart(Machine::unary_invert);
            } {}
            rare {
                BUILD_INTERPOLATION => build_interpolation();
                BUILD_SET => build_set();
                BUILD_TEMPLATE => build_template();
                CALL_INTRINSIC_2 => call_intrinsic_2();
                CHECK_EG_MATCH => check_eg_match();
                CLEANUP_THROW => cleanup_throw();
                DELETE_ATTR => delete_attr();
                DELETE_DEREF => delete_deref();
                DELETE_GLOBAL => delete_global();
                DELETE_NAME => delete_name();
                DICT_UPDATE => dict_update();
                END_ASYNC_FOR => end_async_for();
                GET_AITER => get_aiter();
                GET_LEN => get_len();
                IMPORT_FROM => import_from();
                IMPORT_NAME => import_name();
                LOAD_BUILD_CLASS => load_build_class();
                LOAD_FROM_DICT_OR_DEREF => load_from_dict_or_deref();
                LOAD_FROM_DICT_OR_GLOBALS => load_from_dict_or_globals();
                LOAD_LOCALS => load_locals();
                MATCH_CLASS => match_class();
                MATCH_KEYS => match_keys();
                MATCH_MAPPING => match_kind(flags::MAPPING);
                MATCH_SEQUENCE => match_kind(flags::SEQUENCE);
                POP_JUMP_IF_FALSE => pop_jump(Bool::of(true), false);
                POP_JUMP_IF_NONE => pop_jump(none(), true);
                POP_JUMP_IF_NOT_NONE => pop_jump(none(), false);
                POP_JUMP_IF_TRUE => pop_jump(Bool::of(true), true);
                RERAISE => reraise();
                SETUP_ANNOTATIONS => setup_annotations();
                SET_UPDATE => set_update();
                UNPACK_EX => unpack_ex();
                WITH_EXCEPT_START => with_except_start();
            }
        }
    };
}

pub(super) use with_instructions;

macro_rules! number_private_opcodes {
    ($($group:lifetime $public:tt { $($name:ident: $base:ident => $handler:ident $arguments:tt;)* })* rare $rare:tt) => {
        /// Private opcodes take the numbers that CPython's specialized ones have.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[repr(u8)]
        enum Numbering {
            _LastPublic = op::RESUME,
            $($($name,)*)*
        }

        pub(crate) mod quick {
            $($(pub const $name: u8 = super::Numbering::$name as u8;)*)*
        }

        static BASES: [u8; 256] = {
            let (mut bases, mut opcode) = ([0; 256], 0);
            while opcode < bases.len() {
                bases[opcode] = opcode as u8;
                opcode += 1;
            }
            $($(bases[quick::$name as usize] = op::$base;)*)*
            bases
        };
    };
}

with_instructions!(number_private_opcodes);

/// The opcode of CPython's that an opcode stands in for.
#[inline(always)]
pub(super) const fn base_of(opcode: u8) -> u8 {
    BASES[opcode as usize]
}

/// How many code units an instruction takes up, with its cache.
#[inline(always)]
pub(super) const fn size_of_instruction(base: u8) -> usize {
    const SIZES: [u8; 256] = {
        let (mut sizes, mut byte) = ([1; 256], 0);
        while byte < sizes.len() {
            if let Some(opcode) = Opcode::from_byte(byte as u8) {
                sizes[byte] += opcode.cache_size() as u8;
            }
            byte += 1;
        }
        sizes
    };
    SIZES[base as usize] as usize
}

/// Whether the instruction has a counter, and specializes.
#[inline(always)]
pub(crate) const fn is_adaptive(base: u8) -> bool {
    use op::*;
    matches!(base, BINARY_OP | CALL | COMPARE_OP | FOR_ITER | LOAD_ATTR | LOAD_GLOBAL | STORE_ATTR | STORE_SUBSCR)
        // These have no other form, but the JIT would know their operands.
        || cfg!(feature = "jit") && matches!(base, CALL_KW | LOAD_SUPER_ATTR)
}
