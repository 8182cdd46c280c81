//! `_uuid`: identifiers made from the time (RFC 9562, version 1).

use std::cell::Cell;

use crate::object::state;
use crate::os::clock::{self, CLOCK_REALTIME};
use crate::os::system::random;
use crate::prelude::*;

/// The ticks of 100 ns from the start of the Gregorian calendar to that of 1970.
const EPOCH: i64 = 0x01B2_1DD2_1381_4000;

/// The time in the last identifier, so that no two have the same.
#[derive(Default)]
struct LastTick(Cell<i64>);

pub struct Uuid;

fn exec(module: &Module) -> PyResult<()> {
    module.add("has_uuid_generate_time_safe", 1)?;
    module.add("has_stable_extractable_node", 0)
}

/// The native half of `uuid`.
#[module(name = "_uuid", exec = exec)]
impl Uuid {
    /// The bytes of a new time-based identifier, and -1 to say that other processes were not consulted. Its clock
    /// sequence and its node are random.
    #[function]
    fn generate_time_safe() -> PyResult<(Owned<Bytes>, i32)> {
        let last = state::<LastTick>();
        let tick = (clock::read(CLOCK_REALTIME)? / 100 + EPOCH).max(last.0.get() + 1);
        last.0.set(tick);
        let [a, b, c, d, e, f, g, h] = tick.to_be_bytes();
        let mut rest = [0; 8];
        random(&mut rest, 0)?;
        // The variant, and the multicast bit, which no network card's address has.
        rest[0] = rest[0] & 0x3F | 0x80;
        rest[2] |= 1;
        Ok((Bytes::concat(&[&[e, f, g, h, c, d, a & 0x0F | 0x10, b], &rest])?, -1))
    }
}
