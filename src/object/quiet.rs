//! What can be done where no Python code may run, as in compiled code whose frames are not up to date.

use super::{Layout, Object, Owned, PyResult, Raised, Type, flags, thread};
use crate::types::set::AnySet;
use crate::types::{self, Dict, List, Str, Tuple};

/// The most items that a tuple may have to be hashed or compared here, where nothing can stop that.
const LONGEST_KEY: usize = 64;

/// Runs an ordinary operation on built-in values, whose work is bounded. Its polls wait for the next one outside, since
/// a signal's handler is Python code. An exception is dropped, for the interpreter to raise again.
#[inline(always)]
pub fn quietly<R>(work: impl FnOnce() -> PyResult<R>) -> Option<R> {
    let thread = thread();
    thread.is_quiet.set(true);
    let result = work().map_err(Raised::clear).ok();
    thread.is_quiet.set(false);
    result
}

impl Object {
    /// The hash, if the object is a string, an int or a tuple of those, or is hashed by its identity.
    #[inline(always)]
    pub fn hash_quietly(&self) -> Option<isize> {
        #[inline(never)]
        fn of_other(object: &Object) -> Option<isize> {
            (object.is_atom() || object.is_tuple_of_atoms()).then(|| quietly(|| object.hash()))?
        }
        self.hash_at_once().or_else(|| of_other(self))
    }

    /// The same, unless finding out takes any call.
    #[inline(always)]
    pub fn hash_at_once(&self) -> Option<isize> {
        match (self.exact::<Str>(), self.exact::<types::Int>()) {
            (Some(text), _) => text.known_hash(),
            (_, Some(int)) => int.compact().filter(|&value| value != -1).map(|value| value as isize),
            _ => self.class().has_identity_equality().then(|| self.identity_hash()),
        }
    }

    #[inline(always)]
    fn is_atom(&self) -> bool {
        self.class().has_atoms()
    }

    fn is_tuple_of_atoms(&self) -> bool {
        self.exact::<Tuple>().is_some_and(|tuple| tuple.len() <= LONGEST_KEY && tuple.iter().all(Self::is_atom))
    }

    #[inline(always)]
    pub fn is_true_quietly(&self) -> Option<bool> {
        match self.class() {
            class if !class.has(flags::SHARED) => class.is_always_true().then_some(true),
            // SAFETY: each of those has its length after its header.
            class if class.has(flags::SIZED) => Some(unsafe { self.at_offset::<usize>(16).read() } != 0),
            class if class.has(flags::INT_SUBCLASS) => self.downcast::<types::Int>().map(|int| !int.is_zero()),
            _ if let Some(set) = AnySet::exact(self) => Some(!set.is_empty()),
            _ if let Some(float) = self.exact::<types::Float>() => Some(float.value() != 0.0),
            _ if self.is_none() => Some(false),
            class => class.is_always_true().then_some(true),
        }
    }

    /// `item in self`, for the built-in containers if they are short or hashed.
    pub fn contains_quietly(&self, item: &Self) -> Option<bool> {
        const LONGEST_SEARCHED: usize = 1 << 12;
        #[inline(never)]
        fn search(items: &[Owned], item: &Object) -> Option<bool> {
            let mut rest = &items[..items.len().min(LONGEST_SEARCHED)];
            if let Some(wanted) = item.exact::<types::Int>().and_then(types::Int::compact) {
                let differs = |it: &&Owned| it.exact::<types::Int>().is_some_and(|it| it.compact() != Some(wanted));
                rest = &rest[rest.iter().take_while(differs).count()..];
            }
            for other in rest {
                if other.equals_quietly(item)? {
                    return Some(true);
                }
            }
            (items.len() <= LONGEST_SEARCHED).then_some(false)
        }
        #[inline(never)]
        fn search_text(text: &Str, part: &Object) -> Option<bool> {
            match (text.as_ascii().filter(|_| text.len() <= 64), part.exact::<Str>()?.as_ascii().map(str::as_bytes)) {
                (Some(short), Some(&[letter])) => Some(short.bytes().any(|byte| byte == letter)),
                _ => (text.len() <= LONGEST_SEARCHED).then(|| quietly(|| text.as_object().contains(part)))?,
            }
        }
        // SAFETY: nothing here changes a container.
        unsafe {
            match () {
                () if let Some(dict) = self.exact::<Dict>() => dict.get_quietly(item).map(|value| value.is_some()),
                () if let Some(set) = AnySet::exact(self) => set.has_quietly(item),
                () if let Some(tuple) = self.exact::<Tuple>() => search(tuple.items(), item),
                () if let Some(list) = self.exact::<List>() => search(list.storage(), item),
                () => search_text(self.exact()?, item),
            }
        }
    }

    /// What a container takes for equality, where that is plain.
    #[inline(always)]
    pub fn equals_quietly(&self, other: &Self) -> Option<bool> {
        #[inline(never)]
        fn compare(this: &Object, other: &Object) -> Option<bool> {
            if let (Some(this), Some(other)) = (this.exact::<types::Int>(), other.exact::<types::Int>()) {
                return Some(this.compare_with(other).is_eq());
            }
            match (this.exact::<Tuple>(), other.exact::<Tuple>()) {
                (Some(left), Some(right)) if this.is_tuple_of_atoms() && other.is_tuple_of_atoms() => {
                    let mut pairs = left.iter().zip(right.iter());
                    Some(left.len() == right.len() && pairs.all(|(a, b)| a.equals_quietly(b) == Some(true)))
                }
                _ => (this.is_atom() && other.is_atom()).then_some(false),
            }
        }
        self.equals_at_once(other).or_else(|| compare(self, other))
    }

    /// The same for one object, two strings or two small ints.
    #[inline(always)]
    pub fn equals_at_once(&self, other: &Self) -> Option<bool> {
        match self.exact::<Str>() {
            _ if self.is(other) => Some(true),
            Some(text) => Some(text == other.exact::<Str>()?),
            None => Some(self.exact::<types::Int>()?.compact()? == other.exact::<types::Int>()?.compact()?),
        }
    }

    /// `isinstance`, for classes that leave it to `type` and tuples of them.
    #[inline]
    pub fn is_instance_quietly(&self, classes: &Self) -> Option<bool> {
        self.is_instance_of_any_quietly(
            classes.exact::<Tuple>().map_or(std::slice::from_ref(&classes), Tuple::as_slice),
        )
    }

    #[inline(always)]
    pub fn is_instance_of_any_quietly(&self, classes: &[&Self]) -> Option<bool> {
        for class in classes {
            if self.has_type(class.downcast::<Type>().filter(|class| class.has_plain_instance_check())?) {
                return Some(true);
            } else if !self.class().tells_its_own_class() {
                return None;
            }
        }
        Some(false)
    }
}
