//! Choosing the specialized form of an instruction from the operands that it is about to get.
//!
//! Nothing here raises. An instruction that has no fitting form goes back to its generic one, and tries again later.

use std::ptr::{self, fn_addr_eq};

use rvm_bytecode::{BinaryOperator, Comparison, op};

use super::cache::{COUNTER, Case, META_VERSION, POSITION, RECORD, RecordAddress, VALUE, VERSION};
use super::generator::Generator;
use super::handlers::{fuse, special_names};
use super::machine::Machine;
use super::table::{base_of, quick, size_of_instruction};
use super::{Function, Method};
use crate::object::attribute::generic_setattr;
use crate::object::slots::SetAttrFunction;
use crate::object::{MemberDef, flags, instance};
use crate::prelude::*;
use crate::types::descriptor::{ClassMethod, MemberDescriptor, MethodDescriptor, Property};
use crate::types::{ListIterator, NativeFunction, RangeIterator, Slice, TupleIterator};

/// A special method of a class, if it is written in Python.
#[inline(always)]
pub(crate) fn special_function(class: &Type, name: &Str) -> Option<Owned<Function>> {
    class.lookup(name)?.downcast_into().ok()
}

/// The Python method that an operator tries first, if nothing but the reflected method could come after it.
#[inline]
pub(crate) fn operator_method(operator: BinaryOperator, class: &Type, right: &Type) -> Option<Owned<Function>> {
    let [plain, _, inplace] = special_names(operator)?;
    let repeats = |class: &Type| class.sequence().is_some_and(|it| it.repeat.get().is_some());
    let is_sequence = class.sequence().is_some_and(|it| it.concat.get().is_some())
        || repeats(class)
        || matches!(operator, BinaryOperator::Multiply | BinaryOperator::InplaceMultiply) && repeats(right);
    let is_preceded =
        !class.is(right) && right.is_subtype(class) || operator.is_inplace() && class.lookup(inplace).is_some();
    if is_sequence || is_preceded || operator == BinaryOperator::Power { None } else { special_function(class, plain) }
}

/// Where an instance has an attribute, for as long as its type keeps its version.
pub(crate) enum Location {
    Inline(usize),
    Slot(isize),
    Dict(usize),
}

/// The position of exactly this string object in a dict.
fn position_of(dict: &Dict, name: &Str) -> Option<usize> {
    dict.identical_position(name, name.hash_value())
}

fn locate(owner: &Object, name: &Str, inherited: Option<&Object>, writing: bool) -> Option<Location> {
    locate_in(owner.class(), owner.dict_field().and_then(Field::get).as_deref(), name, inherited, writing)
}

/// Where an instance with that dict, or with none, itself has the attribute, given what its class has of that name.
pub(crate) fn locate_in(
    class: &Type,
    dict: Option<&Dict>,
    name: &Str,
    inherited: Option<&Object>,
    writing: bool,
) -> Option<Location> {
    if let Some(member) = inherited.and_then(Object::exact::<MemberDescriptor>) {
        let definition = member.definition();
        let is_plain = definition.kind == MemberDef::OBJECT
            && (definition.flags == 0 || !writing && definition.flags == MemberDef::READONLY);
        return (is_plain && class.is_subtype(member.owner())).then_some(Location::Slot(definition.offset));
    }
    // The class of a mutable attribute could later turn it into a data descriptor.
    if inherited.is_some_and(|it| it.is_data_descriptor() || !it.class().has(flags::IMMUTABLE)) {
        return None;
    }
    match dict {
        Some(dict) => position_of(dict, name).map(Location::Dict),
        None => class.shape()?.position(name).map(Location::Inline),
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn specialize(&mut self, base: u8) {
        self.save();
        let counter = self.cached(COUNTER).back_off();
        self.cache(COUNTER, counter);
        if !self.frame.code().executable.may_specialize() {
            return;
        }
        self.frame.top.set(self.top);
        // SAFETY: the top has just been stored.
        unsafe { crate::jit::observe(self.frame) };
        let chosen = match base {
            op::BINARY_OP => self.choose_binary_op(),
            op::CALL => self.choose_call(),
            op::COMPARE_OP => self.choose_compare_op(),
            op::FOR_ITER => self.choose_for_iter(),
            op::LOAD_ATTR => self.choose_load_attr(),
            op::LOAD_GLOBAL => self.choose_load_global(),
            op::STORE_ATTR => self.choose_store_attr(),
            op::STORE_SUBSCR => self.choose_store_subscr(),
            _ => None,
        };
        // SAFETY: `ip` is at the instruction, and the cache is filled for the chosen form.
        unsafe { (*self.ip).opcode = chosen.unwrap_or(base) };
        let before = self.frame.code().units()[..self.frame.offset()].last();
        if before.is_some_and(|unit| unit.opcode != op::CACHE) {
            // SAFETY: code that specializes has nothing in its caches, so that unit is an instruction.
            unsafe { (*self.ip.sub(1)).opcode = fuse((*self.ip.sub(1)).opcode, (*self.ip).opcode) };
        }
    }

    fn choose_binary_op(&self) -> Option<u8> {
        use BinaryOperator::*;
        let operator = self.operator();
        if operator == Subscript {
            return self.choose_subscript();
        }
        let both = |test: fn(&Self, usize) -> bool| test(self, 0) && test(self, 1);
        let arithmetic = [Add, Subtract, Multiply, TrueDivide].iter().position(|&it| it == operator.plain());
        if both(|it, depth| it.peek_int(depth).is_some()) {
            return match operator.plain() {
                Add => Some(quick::ADD_INT),
                Subtract => Some(quick::SUBTRACT_INT),
                Multiply => Some(quick::MULTIPLY_INT),
                TrueDivide => Some(quick::DIVIDE_MIXED),
                FloorDivide => Some(quick::FLOOR_DIVIDE_INT),
                Remainder => Some(quick::REMAINDER_INT),
                And => Some(quick::AND_INT),
                Or => Some(quick::OR_INT),
                Xor => Some(quick::XOR_INT),
                Lshift => Some(quick::LSHIFT_INT),
                Rshift => Some(quick::RSHIFT_INT),
                _ => None,
            };
        }
        if both(|it, depth| it.peek_real(depth).is_some()) {
            if operator.plain() == Power {
                return self.peek_float(1).map(|_| quick::POWER_FLOAT);
            }
            let floats = [quick::ADD_FLOAT, quick::SUBTRACT_FLOAT, quick::MULTIPLY_FLOAT, quick::DIVIDE_FLOAT];
            let mixed = [quick::ADD_MIXED, quick::SUBTRACT_MIXED, quick::MULTIPLY_MIXED, quick::DIVIDE_MIXED];
            let is_pure = both(|it, depth| it.peek_float(depth).is_some()) && !mixed.contains(&self.unit(0).opcode);
            return Some(if is_pure { floats } else { mixed }[arithmetic?]);
        }
        if both(|it, depth| it.peek_exact::<Str>(depth).is_some()) {
            return (operator.plain() == Add).then_some(quick::ADD_STR);
        }
        let right = if self.slot(0).is_tagged() { Int::of_byte(0) } else { self.peek(0) };
        operator_method(operator, self.untagged(1)?.class(), right.class()).map(|_| quick::OPERATOR_PYTHON)
    }

    fn untagged(&self, depth: usize) -> Option<&Object> {
        (!self.slot(depth).is_tagged()).then(|| self.peek(depth))
    }

    fn choose_subscript(&self) -> Option<u8> {
        let (container, has_index) = (self.untagged(1)?, self.peek_int(0).is_some());
        match () {
            () if has_index && container.is_exact::<List>() => Some(quick::SUBSCRIPT_LIST),
            () if has_index && container.is_exact::<Tuple>() => Some(quick::SUBSCRIPT_TUPLE),
            () if has_index && container.is_exact::<Str>() => Some(quick::SUBSCRIPT_STR),
            () if container.is_exact::<List>() && self.peek_exact::<Slice>(0).is_some() => Some(quick::SLICE_LIST),
            () if container.is_exact::<Dict>() => Some(quick::SUBSCRIPT_DICT),
            () if has_index && container.class().holds_numbers() => Some(quick::SUBSCRIPT_NUMBERS),
            () => special_function(container.class(), name!("__getitem__")).map(|_| quick::SUBSCRIPT_PYTHON),
        }
    }

    fn choose_store_subscr(&self) -> Option<u8> {
        match self.peek(1) {
            container if container.is_exact::<List>() && self.peek_int(0).is_some() => Some(quick::STORE_SUBSCR_LIST),
            container if container.is_exact::<Dict>() => Some(quick::STORE_SUBSCR_DICT),
            container if container.class().holds_numbers() && self.peek_int(0).is_some() => {
                Some(quick::STORE_SUBSCR_NUMBERS)
            }
            container => special_function(container.class(), name!("__setitem__")).map(|_| quick::STORE_SUBSCR_PYTHON),
        }
    }

    fn choose_compare_op(&self) -> Option<u8> {
        let both = |test: fn(&Self, usize) -> bool| test(self, 0) && test(self, 1);
        let is_equality = matches!(Comparison::decode(self.arg as u32), Some(Comparison::Equal | Comparison::NotEqual));
        match () {
            () if both(|it, depth| it.peek_int(depth).is_some()) && self.unit(0).opcode != quick::COMPARE_REAL => {
                Some(quick::COMPARE_INT)
            }
            () if both(|it, depth| it.peek_real(depth).is_some()) => Some(quick::COMPARE_REAL),
            () if both(|it, depth| it.peek_exact::<Str>(depth).is_some()) && is_equality => Some(quick::COMPARE_STR),
            () => None,
        }
    }

    fn choose_for_iter(&self) -> Option<u8> {
        let is_stored = matches!(
            base_of(self.unit(size_of_instruction(op::FOR_ITER)).opcode),
            op::STORE_FAST | op::STORE_FAST_LOAD_FAST
        );
        match self.peek(0) {
            iterator if iterator.is_exact::<ListIterator>() => Some(quick::FOR_ITER_LIST),
            iterator if iterator.is_exact::<TupleIterator>() => Some(quick::FOR_ITER_TUPLE),
            iterator if iterator.is_exact::<RangeIterator>() && is_stored => Some(quick::FOR_ITER_RANGE),
            iterator => iterator.is_exact::<Generator>().then_some(quick::FOR_ITER_GENERATOR),
        }
    }

    fn choose_call(&self) -> Option<u8> {
        let (callable, known, has_first) = (self.callable(), &instance().known, self.argument_count() > self.arg);
        match (self.arg, has_first) {
            _ if let Some(function) = callable.exact::<Function>() => {
                let is_generator = function.code.get().generator_prologue().is_some();
                Some(if is_generator { quick::CALL_GENERATOR } else { quick::CALL_PYTHON })
            }
            (_, false) if callable.exact::<Method>().is_some_and(|it| it.function.is_exact::<Function>()) => {
                Some(quick::CALL_BOUND_METHOD)
            }
            (1, false) if known.len.holds(callable) => Some(quick::CALL_LEN),
            (1, false) if callable.is(Type::type_object()) => Some(quick::CALL_TYPE),
            (2, false) if known.isinstance.holds(callable) => Some(quick::CALL_ISINSTANCE),
            (1, true) if known.list_append.holds(callable) && self.peek(1).is_exact::<List>() => {
                Some(quick::CALL_LIST_APPEND)
            }
            _ if callable.is_exact::<NativeFunction>() => Some(quick::CALL_NATIVE),
            _ if callable.is_exact::<MethodDescriptor>() => Some(quick::CALL_NATIVE_METHOD),
            _ if callable.class().direct_slots().is_some_and(|it| it.call.get().is_some()) => Some(quick::CALL_UNBOXED),
            _ if callable.downcast::<Type>().is_none_or(|it| it.has(flags::SHARED))
                && !callable.is_exact::<Method>() =>
            {
                self.cache(VERSION, callable.class().assign_version()?);
                Some(quick::CALL_OTHER)
            }
            (_, true) => None,
            (_, false) => {
                let class = callable.exact::<Type>()?.as_heap_type()?;
                let (version, init) = (class.assign_version()?, class.plain_initializer()?);
                (class.version.get() == version).then(|| class.cached_init.set(init.as_object()))?;
                self.cache(VERSION, version);
                Some(quick::CALL_CLASS)
            }
        }
    }

    fn cache_position(&self, position: impl TryInto<u16>) -> Option<()> {
        position.try_into().ok().map(|position| self.cache(POSITION, position))
    }

    fn choose_load_global(&self) -> Option<u8> {
        let (globals, name) = (self.frame.globals().exact::<Dict>()?, self.name(self.arg >> 1));
        let (builtins, version) = (self.frame.builtins().exact::<Dict>()?, globals.assign_keys_version()?);
        let own = globals.position(name, name.hash_value()).map_err(Raised::clear).ok()?;
        (globals.keys_version() == version).then(|| self.cache(VERSION, version))?;
        self.cache_position(own.or_else(|| position_of(builtins, name))?)?;
        Some(if own.is_some() { quick::LOAD_GLOBAL_MODULE } else { quick::LOAD_GLOBAL_BUILTIN })
    }

    fn choose_load_attr(&self) -> Option<u8> {
        let (owner, name, is_call) = (self.peek(0), self.name(self.arg >> 1), self.arg & 1 == 1);
        let class = owner.class();
        let found = class.assign_version().map(|version| (version, class.lookup(name)));
        let is_usual = owner.has_generic_getattr() || inherits_getattribute(class, Object::type_object());
        let found = found.filter(|(version, _)| *version == class.version.get());
        let location = found
            .as_ref()
            .filter(|_| is_usual)
            .and_then(|(_, inherited)| locate(owner, name, inherited.as_deref(), false));
        // Whether the instance could hide a class attribute without the type's version changing.
        let may_hide = owner.dict_field().is_some_and(Field::is_set)
            || class.shape().is_some_and(|it| it.position(name).is_some());
        let method = found.as_ref().and_then(|(_, inherited)| inherited.as_deref());
        let method = method.filter(|it| is_usual && is_call && !may_hide && it.class().has(flags::METHOD_DESCRIPTOR));
        let case = match (&location, method) {
            (Some(Location::Inline(position)), _) => Some((*position, ptr::null())),
            (_, Some(method)) if class.shape().is_some() => Some((0, ptr::from_ref(method))),
            _ => None,
        };
        let case = case.zip(found.as_ref());
        let case = case.map(|((position, method), &(version, _))| Case { version, position: position as u32, method });
        if let Some(opcode) = self.record_case(case, quick::LOAD_ATTR_VARIOUS) {
            return Some(opcode);
        }
        let (version, inherited) = found.as_ref()?;
        if let (Some(module), None) = (owner.exact::<Module>(), inherited) {
            return self.cache_position(position_of(&*module.dict.get()?, name)?).map(|()| quick::LOAD_ATTR_MODULE);
        }
        if let (Some(owner), None) = (owner.downcast::<Type>(), inherited) {
            return inherits_getattribute(class, Type::type_object())
                .then(|| self.choose_load_from_class(owner, *version))?;
        }
        self.cache(VERSION, *version);
        let inherited = match (location, inherited) {
            (Some(Location::Inline(position)), _) => {
                let opcode = if is_call { quick::LOAD_CALLABLE_INLINE } else { quick::LOAD_ATTR_INLINE };
                return self.cache_position(position).map(|()| opcode);
            }
            (Some(Location::Slot(offset)), _) => return self.cache_position(offset).map(|()| quick::LOAD_ATTR_SLOT),
            (Some(Location::Dict(position)), _) => {
                return self.cache_position(position).map(|()| quick::LOAD_ATTR_DICT);
            }
            (None, inherited) => inherited.as_deref().filter(|_| is_usual)?,
        };
        self.cache(VALUE, ptr::from_ref(inherited));
        match method {
            Some(_) if class.has(flags::MANAGED_DICT) => Some(quick::LOAD_METHOD),
            Some(_) => owner.dict_field().is_none().then_some(quick::LOAD_METHOD_NO_DICT),
            None if inherited.class().descr_get.get().is_none() => (!may_hide).then_some(quick::LOAD_ATTR_INHERITED),
            None => {
                let getter = inherited.exact::<Property>()?.getter.get()?;
                (getter.is_exact::<Function>() && !is_call && owner.has_generic_getattr())
                    .then_some(quick::LOAD_ATTR_PROPERTY)
            }
        }
    }

    fn choose_load_from_class(&self, class: &Type, meta_version: u32) -> Option<u8> {
        let (version, value) = (class.assign_version()?, class.lookup(self.name(self.arg >> 1))?);
        let is_plain = value.class().descr_get.get().is_none() || value.is_exact::<Function>();
        let fits = is_plain || value.is_exact::<ClassMethod>() && self.arg & 1 == 1;
        self.cache(VERSION, version);
        self.cache(VALUE, &raw const *value);
        self.cache(META_VERSION, meta_version);
        fits.then_some(quick::LOAD_ATTR_OF_CLASS)
    }

    fn choose_store_attr(&self) -> Option<u8> {
        let (owner, name) = (self.peek(0), self.name(self.arg));
        let class = owner.class();
        let is_usual = class.setattr.get().is_some_and(|slot| fn_addr_eq(slot, generic_setattr as SetAttrFunction));
        let found = class.assign_version().filter(|_| is_usual).and_then(|version| {
            let location = locate(owner, name, class.lookup(name).as_deref(), true)?;
            (version == class.version.get()).then_some((version, location))
        });
        let case = match found {
            Some((version, Location::Inline(position))) => {
                Some(Case { version, position: position as u32, method: ptr::null() })
            }
            _ => None,
        };
        if let Some(opcode) = self.record_case(case, quick::STORE_ATTR_VARIOUS) {
            return Some(opcode);
        }
        let (version, location) = found?;
        self.cache(VERSION, version);
        match location {
            Location::Inline(position) => self.cache_position(position).map(|()| quick::STORE_ATTR_INLINE),
            Location::Slot(offset) => self.cache_position(offset).map(|()| quick::STORE_ATTR_SLOT),
            Location::Dict(position) => self.cache_position(position).map(|()| quick::STORE_ATTR_DICT),
        }
    }

    /// Gives `various` if the site has a record, or gets one now because it has met a second class. It then keeps it.
    fn record_case(&self, case: Option<Case>, various: u8) -> Option<u8> {
        let opcode = self.unit(0).opcode;
        if opcode != various {
            use quick::{LOAD_ATTR_INLINE, LOAD_CALLABLE_INLINE, LOAD_METHOD, STORE_ATTR_INLINE};
            let was_similar =
                matches!(opcode, LOAD_ATTR_INLINE | LOAD_CALLABLE_INLINE | LOAD_METHOD | STORE_ATTR_INLINE);
            case.filter(|case| was_similar && case.version != self.cached(VERSION))?;
            let record = self.frame.code().executable.new_record().map_err(Raised::clear).ok()?;
            self.cache(RECORD, RecordAddress::of(record)?);
        }
        // SAFETY: the record lives as long as the code.
        case.into_iter().for_each(|case| unsafe { &*self.cached(RECORD).get() }.add(case));
        Some(various)
    }
}

/// Whether a class's `__getattribute__` is that of `base`. It may have a `__getattr__`, which only misses reach.
pub(crate) fn inherits_getattribute(class: &Type, base: &Type) -> bool {
    let name = name!("__getattribute__");
    class.lookup(name).zip(base.lookup(name)).is_some_and(|(own, usual)| own.is(&usual))
}
