//! Comparison, truth, hashing, `isinstance` and `issubclass`.

use std::cmp::Ordering;

use super::boundary::{check, contain};
use super::{IntoPy, Layout, Object, Owned, PyResult, Raised, Type, check_stack};
use crate::types::{Bool, Float, Int, Str, Tuple, not_implemented};

#[repr(i32)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CompareOp {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
}

impl CompareOp {
    pub const ALL: [Self; 6] =
        [Self::Less, Self::LessOrEqual, Self::Equal, Self::NotEqual, Self::Greater, Self::GreaterOrEqual];

    /// The one that `COMPARE_OP` makes.
    #[inline(always)]
    pub fn of_argument(arg: usize) -> Self {
        Self::ALL[(arg >> 5).min(5)]
    }

    pub fn symbol(self) -> &'static str {
        ["<", "<=", "==", "!=", ">", ">="][self as usize]
    }

    /// The same comparison with its operands swapped.
    pub fn reflected(self) -> Self {
        Self::ALL[[4, 5, 2, 3, 0, 1][self as usize]]
    }

    #[inline]
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Whether the comparison is true of operands in this order. `None` is unordered, as NaN is.
    #[inline]
    pub fn holds(self, ordering: impl Into<Option<Ordering>>) -> bool {
        let Some(ordering) = ordering.into() else { return self == Self::NotEqual };
        match self {
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }

    /// The answer of a type that knows only equality: `None` for the four orderings.
    #[inline]
    pub fn of_equality(self, equal: bool) -> Option<bool> {
        self.is_equality().then_some(equal == (self == Self::Equal))
    }
}

/// The `tp_hash` of a type whose `__hash__` is `None`.
#[unsafe(export_name = "PyObject_HashNotImplemented")]
pub extern "C" fn unhashable(object: &Object) -> isize {
    contain(|| super::boundary::hash(Err(raise!(TypeError, "unhashable type: '{}'", object.type_name()))))
}

impl Object {
    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is(crate::types::none())
    }

    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.is(not_implemented())
    }

    /// The object, unless it is `None`.
    #[inline(always)]
    pub fn unless_none(&self) -> Option<&Object> {
        (!self.is_none()).then_some(self)
    }

    #[inline]
    pub fn is_true(&self) -> PyResult<bool> {
        if self.is_exact::<Bool>() { Ok(self.is(Bool::of(true))) } else { self.truth_from_slots() }
    }

    fn truth_from_slots(&self) -> PyResult<bool> {
        if let Some(truth) = self.is_true_quietly() {
            return Ok(truth);
        }
        let class = self.class();
        if let Some(truth) = class.number().and_then(|it| it.truth.get()) {
            // SAFETY: the slot is the object's own type's.
            return check(unsafe { truth(self) });
        }
        let length = class.mapping().and_then(|it| it.mapping_length.get()).or_else(|| class.sequence()?.length.get());
        // SAFETY: the slot is the object's own type's.
        length.map_or(Ok(true), |length| check(unsafe { length(self) }.signum() as i32))
    }

    #[inline]
    pub fn hash(&self) -> PyResult<isize> {
        // Strings are hashed before their type has its slots.
        if let Some(hash) = self.exact::<Str>().map(Str::hash_value).or_else(|| self.hash_at_once()) {
            return Ok(hash);
        }
        // SAFETY: the slot is the object's own type's.
        match unsafe { self.class().hash.get().unwrap_or(unhashable)(self) } {
            -1 => Err(Raised),
            hash => Ok(hash),
        }
    }

    /// The hash of the object's identity.
    #[inline]
    pub fn identity_hash(&self) -> isize {
        address_hash(self.id())
    }

    /// What the type's `tp_richcompare` gives, if it has one. The other operand is not asked.
    #[inline(always)]
    pub fn ask_comparison(&self, other: &Object, op: CompareOp) -> Option<PyResult<Owned>> {
        // SAFETY: the slot is the object's own type's.
        self.class().compare.get().map(|compare| unsafe { compare(self, other, op) })
    }

    /// What the comparison operator gives.
    pub fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        check_stack(" in comparison")?;
        let ask = |left: &Object, right: &Object, op| {
            left.ask_comparison(right, op).filter(|result| !result.as_ref().is_ok_and(|it| it.is_not_implemented()))
        };
        let reflected = || ask(other, self, op.reflected());
        let answer = match !self.class().is(other.class()) && other.has_type(self.class()) {
            true => reflected().or_else(|| ask(self, other, op)),
            false => ask(self, other, op).or_else(reflected),
        };
        if let Some(answer) = answer {
            return answer;
        }
        let unsupported = || {
            let (symbol, left, right) = (op.symbol(), self.type_name(), other.type_name());
            raise!(TypeError, "'{symbol}' not supported between instances of '{left}' and '{right}'")
        };
        op.of_equality(self.is(other)).ok_or_else(unsupported).into_py()
    }

    /// The truth of a comparison as containers make it: an object is equal to itself without being asked.
    #[inline]
    pub fn compare_bool(&self, other: &Object, op: CompareOp) -> PyResult<bool> {
        if op.is_equality() && self.is(other) { Ok(op == CompareOp::Equal) } else { self.satisfies(other, op) }
    }

    /// The truth of what the comparison operator gives.
    #[inline]
    pub fn satisfies(&self, other: &Object, op: CompareOp) -> PyResult<bool> {
        if let (true, Some(left), Some(right)) = (op.is_equality(), self.exact::<Str>(), other.exact::<Str>()) {
            return Ok((left == right) == (op == CompareOp::Equal));
        }
        self.plain_order(other).map_or_else(|| self.compare(other, op)?.is_true(), |order| Ok(op.holds(order)))
    }

    /// The order of two small ints, two floats or two strings: what containers mostly compare.
    #[inline(always)]
    pub fn plain_order(&self, other: &Object) -> Option<Ordering> {
        if let Some(left) = self.exact::<Int>() {
            Some(left.compact()?.cmp(&other.exact::<Int>()?.compact()?))
        } else if let Some(left) = self.exact::<Float>() {
            left.value().partial_cmp(&other.exact::<Float>()?.value())
        } else {
            Some(self.exact::<Str>()?.compare_with(other.exact()?))
        }
    }

    /// `self < other`, with short cuts for what sorts, heaps and searches mostly compare.
    #[inline]
    pub fn is_less_than(&self, other: &Object) -> PyResult<bool> {
        if let (Some(left), Some(right)) = (self.exact::<Tuple>(), other.exact::<Tuple>()) {
            return left.precedes(right);
        }
        self.compare_bool(other, CompareOp::Less)
    }

    /// `self is other or self == other`.
    #[inline]
    pub fn equals(&self, other: &Object) -> PyResult<bool> {
        self.compare_bool(other, CompareOp::Equal)
    }

    /// `isinstance(self, classes)`.
    pub fn is_instance(&self, classes: &Object) -> PyResult<bool> {
        if let Some(answer) = self.class().is(classes).then_some(true).or_else(|| self.is_instance_quietly(classes)) {
            return Ok(answer);
        }
        self.ask_classes(classes, name!("__instancecheck__"), Self::is_instance, Self::is_real_instance)
    }

    /// `issubclass(self, classes)`.
    pub fn is_subclass(&self, classes: &Object) -> PyResult<bool> {
        self.ask_classes(classes, name!("__subclasscheck__"), Self::is_subclass, Self::is_real_subclass)
    }

    #[inline(always)]
    fn ask_classes(
        &self,
        classes: &Object,
        hook: &Str,
        recurse: fn(&Self, &Object) -> PyResult<bool>,
        default: fn(&Self, &Object) -> PyResult<bool>,
    ) -> PyResult<bool> {
        if classes.is_exact::<Type>() {
            return default(self, classes);
        }
        check_stack(" in __instancecheck__ or __subclasscheck__")?;
        let members = crate::types::union::members(classes);
        if let Some(classes) = members.as_deref().or(classes.downcast::<Tuple>()) {
            super::poll()?;
            for class in classes.iter() {
                if recurse(self, class)? {
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        classes.call_special(hook, &[self])?.map_or_else(|| default(self, classes), |answer| answer.is_true())
    }

    /// What `type.__instancecheck__` answers.
    pub fn is_real_instance(&self, class: &Object) -> PyResult<bool> {
        if let Some(class) = class.downcast::<Type>() {
            if self.has_type(class) {
                return Ok(true);
            }
            let claimed = self.find_attr(name!("__class__"))?;
            return Ok(claimed.as_deref().and_then(Object::downcast::<Type>).is_some_and(|it| it.is_subtype(class)));
        }
        if class.claimed_bases()?.is_none() {
            return Err(raise!(TypeError, "isinstance() arg 2 must be a type, a tuple of types, or a union"));
        }
        self.find_attr(name!("__class__"))?.map_or(Ok(false), |claimed| claimed.claims_base(class))
    }

    /// What `type.__subclasscheck__` answers.
    pub fn is_real_subclass(&self, class: &Object) -> PyResult<bool> {
        if let (Some(derived), Some(class)) = (self.downcast::<Type>(), class.downcast::<Type>()) {
            return Ok(derived.is_subtype(class));
        }
        if self.claimed_bases()?.is_none() {
            return Err(raise!(TypeError, "issubclass() arg 1 must be a class"));
        }
        if crate::types::union::members(class).is_none() && class.claimed_bases()?.is_none() {
            return Err(raise!(TypeError, "issubclass() arg 2 must be a class, a tuple of classes, or a union"));
        }
        self.claims_base(class)
    }

    /// Anything with a tuple for `__bases__` passes for a class.
    fn claimed_bases(&self) -> PyResult<Option<Owned<Tuple>>> {
        Ok(self.find_attr(name!("__bases__"))?.and_then(|bases| bases.downcast_into().ok()))
    }

    fn claims_base(&self, class: &Object) -> PyResult<bool> {
        check_stack(" in __issubclass__")?;
        let mut derived = self.retain();
        // Single inheritance is followed in a loop, since such a chain may be longer than the stack is deep.
        while !derived.is(class) {
            super::poll()?;
            let Some(bases) = derived.claimed_bases()? else { return Ok(false) };
            if let [only] = bases.as_slice() {
                derived = only.to_object();
                continue;
            }
            return bases.iter().try_fold(false, |found, base| Ok(found || base.claims_base(class)?));
        }
        Ok(true)
    }
}

/// Objects are aligned, so the low bits of an address tell the least.
#[inline]
pub fn address_hash(address: usize) -> isize {
    address.rotate_right(4) as isize
}
