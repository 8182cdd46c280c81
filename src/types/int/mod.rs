//! The layout of `int` and `bool`: a sign and 30-bit digits, as in CPython.

pub mod arithmetic;
mod conversion;
pub mod digits;
mod methods;

use std::cell::Cell;
use std::ptr::NonNull;
use std::slice;

pub use conversion::{DEFAULT_DIGIT_LIMIT, LEAST_DIGIT_LIMIT, digit_limit, set_digit_limit};

use crate::heap;
use crate::object::{Shared, allocate_uninitialized, release};
use crate::prelude::*;

const DIGIT_BITS: u32 = 30;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

#[layout]
pub struct Int {
    base: Object,
    /// The number of digits, above three low bits: 0 for positive, 1 for zero and 2 for negative, and a flag.
    tag: Cell<usize>,
    /// The first of the digits. Zero has one too.
    first_digit: Cell<u32>,
}

pin_layout!(Int: _, tag @ 16, first_digit @ 24);

const DIGITS_OFFSET: usize = 24;
const COUNT_SHIFT: u32 = 3;
const SIGN_MASK: usize = 3;
const ZERO: usize = 1;
const NEGATIVE: usize = 2;
const STATIC: usize = 4;

const LEAST_SHARED: i64 = -5;
const SHARED_COUNT: usize = 262;

const fn shared<T: Class>(value: i64) -> Shared<Int> {
    let tag = if value == 0 { ZERO } else { 1 << COUNT_SHIFT | if value < 0 { NEGATIVE } else { 0 } };
    let first_digit = Cell::new(value.unsigned_abs() as u32);
    Shared(Int { base: Object::of_static::<T>(), tag: Cell::new(tag | STATIC), first_digit })
}

static SMALL: [Shared<Int>; SHARED_COUNT] = {
    let mut all = [const { shared::<Int>(0) }; SHARED_COUNT];
    let mut index = 0;
    while index < SHARED_COUNT {
        all[index] = shared::<Int>(index as i64 + LEAST_SHARED);
        index += 1;
    }
    all
};

#[expect(unsafe_code)]
impl Int {
    /// The one object for a value from -5 to 256.
    #[inline(always)]
    pub fn shared(value: i64) -> Option<&'static Self> {
        SMALL.get(value.wrapping_sub(LEAST_SHARED) as usize).map(|it| &it.0)
    }

    /// The least of those, and how many there are. They lie side by side.
    pub const SHARED_VALUES: (i64, usize) = (LEAST_SHARED, SHARED_COUNT);

    #[inline(always)]
    pub fn of_byte(value: u8) -> &'static Self {
        &SMALL[(i64::from(value) - LEAST_SHARED) as usize].0
    }

    #[inline(always)]
    pub fn new(value: i64) -> PyResult<Owned<Self>> {
        Self::shared(value).map_or_else(|| Self::new_unshared(value), |it| Ok(Owned::of_immortal(it)))
    }

    #[inline(never)]
    fn new_unshared(value: i64) -> PyResult<Owned<Self>> {
        #[inline(always)]
        fn of_size<const SIZE: usize>(value: i64) -> PyResult<Owned<Int>> {
            let int = allocate_uninitialized::<Int>(DIGITS_OFFSET + 4 * SIZE)?;
            let digits: [u32; SIZE] =
                std::array::from_fn(|place| (value.unsigned_abs() >> (DIGIT_BITS * place as u32) & DIGIT_MASK) as u32);
            // SAFETY: the block has room for the tag and the digits.
            unsafe {
                (&raw mut (*int.as_ptr()).tag)
                    .write(Cell::new(SIZE << COUNT_SHIFT | if value < 0 { NEGATIVE } else { 0 }));
                int.byte_add(DIGITS_OFFSET).cast().write(digits);
                Ok(Owned::from_raw(int))
            }
        }
        match value.unsigned_abs() >> DIGIT_BITS {
            0 => of_size::<1>(value),
            1..=DIGIT_MASK => of_size::<2>(value),
            _ => of_size::<3>(value),
        }
    }

    pub fn from_i128(value: i128) -> PyResult<Owned<Self>> {
        if let Ok(word) = value.try_into() {
            return Self::new(word);
        }
        let magnitude = value.unsigned_abs();
        Self::build((u128::BITS - magnitude.leading_zeros()).div_ceil(DIGIT_BITS) as usize, |digits| {
            let places = digits.iter_mut().zip((0..).step_by(DIGIT_BITS as usize));
            places.for_each(|(digit, shift)| *digit = (magnitude >> shift) as u32 & DIGIT_MASK as u32);
            Ok(value < 0)
        })
    }

    /// An int of up to `count` digits, which start as zeroes. `fill` writes them and says whether it is negative.
    #[inline]
    pub fn build(count: usize, fill: impl FnOnce(&mut [u32]) -> PyResult<bool>) -> PyResult<Owned<Self>> {
        // SAFETY: the digits are written at once, and no other reference to them exists yet.
        let (int, digits) = unsafe {
            let int = Self::uninitialized(count)?;
            int.digits_pointer().write_bytes(0, count);
            let digits = slice::from_raw_parts_mut(int.digits_pointer(), count);
            (int, digits)
        };
        let negative = fill(digits)?;
        Ok(Self::normalize(int, negative))
    }

    /// A positive int of `count` digits, to be written through [`Self::digits_pointer`] and then normalized.
    ///
    /// # Safety
    /// The caller writes them before anything reads them.
    #[inline]
    pub unsafe fn uninitialized(count: usize) -> PyResult<Owned<Self>> {
        let int = allocate_uninitialized::<Self>(count.max(1).saturating_mul(4).saturating_add(DIGITS_OFFSET))?;
        // SAFETY: the block has room for the tag and a digit.
        unsafe {
            (&raw mut (*int.as_ptr()).tag).write(Cell::new(if count == 0 { ZERO } else { count << COUNT_SHIFT }));
            (&raw mut (*int.as_ptr()).first_digit).write(Cell::new(0));
            Ok(Owned::from_raw(int))
        }
    }

    /// Finishes a new int: drops its leading zeroes, sets its sign, and prefers a shared object.
    #[inline]
    pub fn normalize(int: Owned<Self>, negative: bool) -> Owned<Self> {
        assert!(int.reference_count() == 1);
        let count = int.digits().iter().rposition(|&digit| digit != 0).map_or(0, |top| top + 1);
        int.tag.set(if count == 0 { ZERO } else { count << COUNT_SHIFT | if negative { NEGATIVE } else { 0 } });
        int.compact().and_then(Self::shared).map_or(int, Owned::of_immortal)
    }

    /// The same value as an instance of `class`, which is `int` or a subclass.
    pub fn copy_as(&self, class: &Type) -> PyResult<Owned<Self>> {
        let digits = self.digits();
        if class.is(Self::type_object()) {
            return self.to_exact();
        }
        // SAFETY: the instance has room for the digits, and is filled in before anything sees it.
        unsafe {
            let copy = Owned::from_raw(class.allocate_zeroed::<Self>(digits.len().max(1))?);
            copy.tag.set(self.tag.get() & !STATIC);
            copy.digits_pointer().copy_from_nonoverlapping(digits.as_ptr(), digits.len());
            Ok(copy)
        }
    }

    #[inline(always)]
    pub fn digits_pointer(&self) -> *mut u32 {
        self.at_offset(DIGITS_OFFSET as isize)
    }

    /// The magnitude, least significant digit first, with no leading zero.
    #[inline(always)]
    pub fn digits(&self) -> &[u32] {
        // SAFETY: an int has as many digits as its tag says.
        unsafe { slice::from_raw_parts(self.digits_pointer(), self.tag.get() >> COUNT_SHIFT) }
    }

    #[inline(always)]
    pub fn is_negative(&self) -> bool {
        self.tag.get() & NEGATIVE != 0
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.tag.get() & ZERO != 0
    }

    /// The value, if its magnitude is below 2<sup>60</sup>: the fast path of nearly everything.
    #[inline(always)]
    pub fn compact(&self) -> Option<i64> {
        let tag = self.tag.get();
        let sign = 1 - (tag & SIGN_MASK) as i64;
        if tag < 2 << COUNT_SHIFT {
            return Some(sign * i64::from(self.first_digit.get()));
        }
        std::hint::cold_path();
        match *self.digits() {
            [low, high] => Some(sign * (i64::from(high) << DIGIT_BITS | i64::from(low))),
            _ => None,
        }
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.compact().or_else(|| {
            let [low, middle, high] = *<&[u32; 3]>::try_from(self.digits()).ok()?;
            let magnitude = (i128::from(high) << DIGIT_BITS | i128::from(middle)) << DIGIT_BITS | i128::from(low);
            if self.is_negative() { -magnitude } else { magnitude }.try_into().ok()
        })
    }

    /// # Safety
    /// The object is an exact int, and dead.
    #[inline(always)]
    pub unsafe fn free(object: NonNull<Object>) {
        // SAFETY: as the caller promises.
        unsafe {
            let is_static = object.cast::<Self>().as_ref().tag.get() & STATIC != 0;
            if is_static { release::never_dealloc(object) } else { heap::free(object.cast()) }
        }
    }

    pub fn to_i128(&self) -> Option<i128> {
        let step = |high: u128, &digit: &u32| Some(high.checked_mul(1 << DIGIT_BITS)? | u128::from(digit));
        let magnitude = self.digits().iter().rev().try_fold(0, step)?;
        if self.is_negative() { 0i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }
}

#[expect(unsafe_code)]
unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead int, which holds no references.
    unsafe {
        let int = object.as_ref();
        if int.is_exact::<Int>() { Int::free(object) } else { release::free_memory(object) }
    }
}

/// A whole number of any size.
///
/// >>> int('ff', 16)
/// 255
#[class(
    name = "int", export = "PyLong_Type", subclass_flag = INT_SUBCLASS, flags(BASE_TYPE, MATCH_SELF),
    basic_size = DIGITS_OFFSET, item_size = 4, dealloc = dealloc, include(methods::INT), ends_quietly = true
)]
impl Int {}

#[layout]
pub struct Bool {
    int: Int,
}

/// `True` or `False`. Calling it gives the truth of any object.
#[class(name = "bool", export = "PyBool_Type", base = Int, basic_size = DIGITS_OFFSET, item_size = 4, dealloc = release::never_dealloc, include(methods::BOOL))]
impl Bool {}

#[expect(unsafe_code)]
#[unsafe(export_name = "_Py_TrueStruct")]
static TRUE: Shared<Int> = shared::<Bool>(1);
#[expect(unsafe_code)]
#[unsafe(export_name = "_Py_FalseStruct")]
static FALSE: Shared<Int> = shared::<Bool>(0);

impl Bool {
    #[inline(always)]
    pub fn of(value: bool) -> &'static Object {
        if value { &TRUE.0 } else { &FALSE.0 }
    }
}
