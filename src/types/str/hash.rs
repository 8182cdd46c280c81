//! The hash of strings and bytes: SipHash-1-3, with one key for the process, since static strings keep their hashes.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use siphasher::sip::SipHasher13;

static KEY: OnceLock<(u64, u64)> = OnceLock::new();

static SEED: OnceLock<u32> = OnceLock::new();

/// The seed that the key comes from, unless it is random.
pub fn chosen_seed() -> Option<u32> {
    SEED.get().copied()
}

/// Derives the key from `PYTHONHASHSEED`, as CPython does. It fails if something has been hashed with another key.
pub fn seed_hashes(seed: u32) -> bool {
    let mut state = seed;
    let mut word = || {
        u64::from_le_bytes(std::array::from_fn(|_| {
            state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
            (state >> 16) as u8
        }))
    };
    let key = if seed == 0 { (0, 0) } else { (word(), word()) };
    *KEY.get_or_init(|| (SEED.get_or_init(|| seed), key).1) == key
}

/// Never -1.
#[inline]
pub fn hash_bytes(bytes: &[u8]) -> isize {
    let &(first, second) = KEY.get_or_init(|| (RandomState::new().hash_one(0), RandomState::new().hash_one(1)));
    match SipHasher13::new_with_keys(first, second).hash(bytes) as isize {
        _ if bytes.is_empty() => 0,
        -1 => -2,
        hash => hash,
    }
}

/// Whether hashes differ from those with no key.
pub fn is_randomized() -> bool {
    KEY.get() != Some(&(0, 0))
}
