//! HZ (RFC 1843): ASCII, with GB 2312 in seven bits between `~{` and `~}`.

use crate::table::code_of;
use crate::table::sources::GB2312;
use crate::{Failure, Piece, State, Step};

const HIGH_BITS: u32 = 0x8080;

fn is_chinese(state: &State) -> bool {
    state[0] != 0
}

/// The escape into a mode, unless that is the current one.
pub fn switch(state: &mut State, to_chinese: bool) -> Piece<u8> {
    let is_change = is_chinese(state) != to_chinese;
    state[0] = to_chinese.into();
    if is_change { Piece::of(if to_chinese { b"~{" } else { b"~}" }) } else { Piece::default() }
}

pub fn decode(state: &mut State, input: &[u8]) -> Step<u32> {
    match (is_chinese(state), input) {
        (_, [0x80..=0xFF, ..]) => Err(Failure::Illegal(1)),
        (_, [b'~']) | (true, [] | [_]) | (false, []) => Err(Failure::Incomplete),
        (false, [b'~', b'~', ..]) => Ok((2, Piece::of(&[b'~'.into()]))),
        (false, [b'~', b'\n', ..]) => Ok((2, Piece::default())),
        (was_chinese @ false, [b'~', b'{', ..]) | (was_chinese @ true, [b'~', b'}', ..]) => {
            switch(state, !was_chinese);
            Ok((2, Piece::default()))
        }
        (_, [b'~', ..]) | (true, [_, 0x80..=0xFF, ..]) => Err(Failure::Illegal(1)),
        (false, [byte, ..]) => Ok((1, Piece::of(&[u32::from(*byte)]))),
        (true, _) => {
            GB2312.table().text(code_of(&input[..2]) | HIGH_BITS).map(|text| (2, text)).ok_or(Failure::Illegal(1))
        }
    }
}

pub fn encode(state: &mut State, character: u32) -> Step<u8> {
    let [.., first, second] = (GB2312.table().code(character).ok_or(Failure::Illegal(1))? & !HIGH_BITS).to_be_bytes();
    let mut bytes = switch(state, first != 0);
    match (first, second) {
        (0, b'~') => bytes.extend(b"~~"),
        (0, _) => bytes.extend(&[second]),
        _ => bytes.extend(&[first, second]),
    }
    Ok((1, bytes))
}
