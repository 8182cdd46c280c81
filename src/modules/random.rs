//! `_random`: Matsumoto and Nishimura's Mersenne Twister, MT19937.

use std::cell::RefCell;

use super::arguments::non_negative;
use crate::prelude::*;

const WORDS: usize = 624;

struct Twister {
    words: [u32; WORDS],
    next: usize,
}

impl Twister {
    /// The published initialization from an array, which is not empty.
    fn seeded(key: &[u32]) -> Self {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut words = [19_650_218; WORDS];
        for index in 1..WORDS {
            words[index] = spread(words[index - 1], 1_812_433_253).wrapping_add(index as u32);
        }
        // Word 0 is left out of the ring, so the last word comes before word 1.
        let mut ring = (1..WORDS).cycle();
        let mut previous = words[0];
        for ((offset, word), index) in key.iter().enumerate().cycle().take(key.len().max(WORDS)).zip(&mut ring) {
            previous = (words[index] ^ spread(previous, 1_664_525)).wrapping_add(*word).wrapping_add(offset as u32);
            words[index] = previous;
        }
        for index in ring.take(WORDS - 1) {
            previous = (words[index] ^ spread(previous, 1_566_083_941)).wrapping_sub(index as u32);
            words[index] = previous;
        }
        words[0] = 1 << 31;
        Self { words, next: WORDS }
    }

    fn twist(&mut self) {
        let wrap = |index: usize| if index < WORDS { index } else { index - WORDS };
        for index in 0..WORDS {
            let joined = self.words[index] & 1 << 31 | self.words[wrap(index + 1)] & !(1 << 31);
            self.words[index] = self.words[wrap(index + 397)] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_B0DF);
        }
        self.next = 0;
    }

    /// From 1 to 32 random bits.
    #[inline]
    fn bits(&mut self, count: u64) -> u32 {
        if self.next >= WORDS {
            self.twist();
        }
        let mut word = self.words[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        (word ^ word >> 18) >> (32 - count)
    }
}

/// The bytes of a seed's key: an int's magnitude, another object's hash, or else the system's randomness.
fn key_bytes(seed: Option<&Object>) -> PyResult<HeapVec<u8>> {
    let Some(seed) = seed else {
        let mut bytes = HeapVec::filled(4 * WORDS, 0)?;
        for piece in bytes.chunks_mut(256) {
            crate::os::system::random(piece, 0).map_err(|_| raise!(OSError, "the system has no randomness to give"))?;
        }
        return Ok(bytes);
    };
    let magnitude = match seed.downcast::<Int>() {
        Some(int) => crate::types::int::arithmetic::absolute(int)?,
        None => Int::from_i128(seed.hash()? as usize as i128)?,
    };
    let mut bytes = HeapVec::filled(4 * magnitude.bits().div_ceil(32).max(1) as usize, 0)?;
    magnitude.to_bytes_into(&mut bytes, true, false).map(|()| bytes)
}

#[layout]
struct Random {
    base: Object,
    #[untraced]
    twister: RefCell<Twister>,
}

/// A generator of pseudo-random numbers, which is not fit for secrets.
#[class(name = "_random.Random", flags(BASE_TYPE))]
impl Random {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), twister: Twister { words: [0; WORDS], next: 0 }.into() }.allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        match if self.is_exact::<Self>() { args.reject_keywords("Random")? } else { args.positional() } {
            [_, _, ..] => Err(raise!(TypeError, "Random() requires 0 or 1 argument")),
            seed => self.seed(seed.first().and_then(|seed| seed.unless_none())),
        }
    }

    /// Starts again from an int or any other hashable object, or without one from the system's randomness.
    #[method]
    fn seed(&self, #[default(None)] n: Option<&Object>) -> PyResult<()> {
        let key = HeapVec::collect(key_bytes(n)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)))?;
        self.twister.replace(Twister::seeded(&key));
        Ok(())
    }

    /// A float that is at least 0 and less than 1.
    #[method]
    fn random(&self) -> f64 {
        let mut twister = self.twister.borrow_mut();
        (f64::from(twister.bits(27)) * f64::from(1 << 26) + f64::from(twister.bits(26))) / (1u64 << 53) as f64
    }

    /// An int of `k` random bits.
    #[method]
    fn getrandbits(&self, k: &Object) -> PyResult<Owned<Int>> {
        let count = non_negative(k)?.extract::<u64>()?;
        if let 1..=32 = count {
            return Int::new(self.twister.borrow_mut().bits(count).into());
        }
        let mut bytes = HeapVec::with_capacity(4 * count.div_ceil(32) as usize)?;
        for done in (0..count).step_by(32) {
            let word = self.twister.borrow_mut().bits((count - done).min(32));
            bytes.extend_from_slice(&word.to_le_bytes())?;
            poll()?;
        }
        Int::from_bytes(&bytes, true, false)
    }

    /// The generator's state, as a tuple of ints.
    #[method]
    fn getstate(&self) -> PyResult<Owned<Tuple>> {
        let Twister { words, next } = *self.twister.borrow();
        Tuple::try_collect(words.into_iter().chain([next as u32]))
    }

    /// Returns to a state that `getstate` gave.
    #[method]
    fn setstate(&self, state: &Object) -> PyResult<()> {
        let state = state.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "state vector must be a tuple"))?;
        let Some((given, [next])) = state.as_slice().split_first_chunk::<WORDS>() else {
            return Err(raise!(ValueError, "state vector is the wrong size"));
        };
        let mut words = [0; WORDS];
        for (word, item) in words.iter_mut().zip(given) {
            *word = item.extract::<u64>()? as u32;
        }
        let next = usize::try_from(next.extract::<i64>()?).ok().filter(|&next| next <= WORDS);
        self.twister.replace(Twister { words, next: next.ok_or_else(|| raise!(ValueError, "invalid state"))? });
        Ok(())
    }
}

pub struct Randomness;

/// The generator behind `random`.
#[module(name = "_random", exec = |module| module.add_class::<Random>())]
impl Randomness {}
