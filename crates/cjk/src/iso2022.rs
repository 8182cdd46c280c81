//! The seven-bit profiles of ISO 2022, where escapes put character sets in registers: RFCs 1468, 1554, 1557 and 2237,
//! and annex 2 of JIS X 0213.
//!
//! The state has the sets that are in the four registers, and then flags. Python code sees it through `getstate`.

use crate::table::sources::*;
use crate::table::{Source, code_of};
use crate::{Failure, Next, Piece, Result, State, Step};

const ESCAPE: u8 = 0x1B;
const SHIFT_OUT: u8 = 0x0E;
const SHIFT_IN: u8 = 0x0F;
const LONGEST_ESCAPE: usize = 16;

/// A set is known by the last byte of its escape, with this bit if its codes have two bytes.
const WIDE: u8 = 0x80;
const ASCII: u8 = b'B';
const LATIN_1: u8 = b'A';
const GREEK: u8 = b'F';

const FLAGS: usize = 4;
/// Register 1 is in use rather than register 0.
const SHIFTED: u8 = 1;
/// An escape that is not one of ISO 2022's is being passed on.
const PASSING: u8 = 2;

pub const ENCODER_STATE: State = [ASCII, ASCII, 0, 0, 0, 0, 0, 0];
pub const DECODER_STATE: State = [ASCII, ASCII, ASCII, 0, 0, 0, 0, 0];

#[derive(Clone, Copy)]
struct Set {
    id: u8,
    source: &'static Source,
    /// What a code in the table has beside its seven-bit bytes.
    marks: u32,
}

impl Set {
    const fn narrow(last: u8, source: &'static Source) -> Self {
        Self { id: last, source, marks: 0x80 }
    }

    const fn wide(last: u8, source: &'static Source) -> Self {
        Self { id: last | WIDE, source, marks: 0x8080 }
    }

    /// EUC has its codes after a prefix.
    const fn supplementary(last: u8, source: &'static Source) -> Self {
        Self { id: last | WIDE, source, marks: 0x8F_8080 }
    }

    fn width(self) -> usize {
        if self.id & WIDE == 0 { 1 } else { 2 }
    }

    fn decode(self, input: &[u8]) -> Step<u32> {
        let code = input.get(..self.width()).ok_or(Failure::Incomplete)?;
        let text = self.source.table().text(code_of(code) | self.marks).filter(|_| code.is_ascii());
        text.map(|text| (code.len(), text)).ok_or(Failure::Illegal(code.len()))
    }
}

pub struct Profile {
    /// In the order in which the encoder tries them.
    sets: &'static [Set],
    /// Its set goes in register 1, and is shifted to.
    shifts: bool,
    /// Register 2 can hold Latin-1 or Greek, from which an escape takes one character.
    has_single_shift: bool,
}

const JAPANESE: Profile = Profile { sets: &[], shifts: false, has_single_shift: false };

const KANJI: Set = Set::wide(b'B', &JIS_X_0208);
const KANJI_OF_1978: Set = Set::wide(b'@', &JIS_X_0208);
const MORE_KANJI: Set = Set::supplementary(b'D', &JIS_X_0212);
const ROMAN: Set = Set::narrow(b'J', &JIS_X_0201_ROMAN);
const KOREAN: Set = Set::wide(b'C', &KS_X_1001);

pub static KR: Profile = Profile { sets: &[KOREAN], shifts: true, has_single_shift: false };
pub static JP: Profile = Profile { sets: &[KANJI, ROMAN, KANJI_OF_1978], ..JAPANESE };
pub static JP_1: Profile = Profile { sets: &[KANJI, MORE_KANJI, ROMAN, KANJI_OF_1978], ..JAPANESE };
pub static JP_2: Profile = Profile {
    sets: &[KANJI, MORE_KANJI, KOREAN, Set::wide(b'A', &GB_2312), ROMAN, KANJI_OF_1978],
    has_single_shift: true,
    ..JAPANESE
};
pub static JP_EXT: Profile =
    Profile { sets: &[KANJI, MORE_KANJI, ROMAN, Set::narrow(b'I', &JIS_X_0201_KANA), KANJI_OF_1978], ..JAPANESE };
pub static JP_3: Profile = Profile {
    sets: &[KANJI, Set::wide(b'O', &JIS_X_0213_2000_1), Set::supplementary(b'P', &JIS_X_0213_2000_2)],
    ..JAPANESE
};
pub static JP_2004: Profile = Profile {
    sets: &[KANJI, Set::wide(b'Q', &JIS_X_0213_2004_1), Set::supplementary(b'P', &JIS_X_0213_2004_2)],
    ..JAPANESE
};

fn ends_escape(byte: u8) -> bool {
    matches!(byte, b'@'..=b'Z')
}

/// Adds what makes a set the current one, through a register.
fn select(state: &mut State, register: usize, id: u8, bytes: &mut Piece<u8>) {
    let was_shifted = state[FLAGS] & SHIFTED != 0;
    if was_shifted && register == 0 {
        bytes.extend(&[SHIFT_IN]);
    }
    if std::mem::replace(&mut state[register], id) != id {
        match (id & WIDE != 0, register, id & !WIDE) {
            (true, 0, last @ b'B') => bytes.extend(&[ESCAPE, b'$', last]),
            (true, _, last) => bytes.extend(&[ESCAPE, b'$', b"()"[register], last]),
            (false, _, last) => bytes.extend(&[ESCAPE, b"()"[register], last]),
        }
    }
    if !was_shifted && register == 1 {
        bytes.extend(&[SHIFT_OUT]);
    }
    state[FLAGS] = state[FLAGS] & !SHIFTED | if register == 1 { SHIFTED } else { 0 };
}

pub fn return_to_ascii(state: &mut State) -> Piece<u8> {
    let mut bytes = Piece::default();
    select(state, 0, ASCII, &mut bytes);
    bytes
}

impl Profile {
    pub fn encode(&self, state: &mut State, character: u32, next: Next) -> Step<u8> {
        if character < 0x80 {
            let mut bytes = return_to_ascii(state);
            bytes.extend(&[character as u8]);
            return Ok((1, bytes));
        }
        let (taken, set, code) = self.find(character, next)?;
        let mut bytes = Piece::default();
        select(state, self.shifts.into(), set.id, &mut bytes);
        bytes.extend(&(code & !set.marks).to_be_bytes()[4 - set.width()..]);
        Ok((taken, bytes))
    }

    /// How many characters make the next code, and the set that has it.
    fn find(&self, character: u32, next: Next) -> Result<(usize, Set, u32)> {
        for &set in self.sets {
            if let Some(code) = set.source.table().pair_code(character, next)? {
                return Ok((2, set, code));
            }
        }
        self.sets.iter().find_map(|&set| Some((1, set, set.source.table().code(character)?))).ok_or(Failure::Illegal(1))
    }

    pub fn decode(&self, state: &mut State, input: &[u8]) -> Step<u32> {
        let (byte, flags) = (input[0], &mut state[FLAGS]);
        match *input {
            _ if *flags & PASSING != 0 => *flags &= if ends_escape(byte) { !PASSING } else { !0 },
            [ESCAPE] => return Err(Failure::Incomplete),
            [ESCAPE, b'(' | b')' | b'$' | b'.' | b'&', ..] => return self.designate(state, input),
            [ESCAPE, b'N', ..] if self.has_single_shift => return single_shift(state[2], input),
            [ESCAPE, ..] => *flags |= PASSING,
            [SHIFT_IN | SHIFT_OUT, ..] if self.shifts => {
                *flags = *flags & !SHIFTED | if byte == SHIFT_OUT { SHIFTED } else { 0 };
                return Ok((1, Piece::default()));
            }
            [b'\n', ..] => *flags &= !SHIFTED,
            [..b' ', ..] => {}
            [0x80..=0xFF, ..] => return Err(Failure::Illegal(1)),
            _ => match state[usize::from(state[FLAGS] & SHIFTED)] {
                ASCII => {}
                id => return self.set(id).ok_or(Failure::Illegal(1))?.decode(input),
            },
        }
        Ok((1, Piece::of(&[byte.into()])))
    }

    fn set(&self, id: u8) -> Option<Set> {
        self.sets.iter().copied().find(|set| set.id == id)
    }

    /// The escape that the input starts with.
    fn escape<'a>(&self, input: &'a [u8]) -> Result<&'a [u8]> {
        let mut at = 1;
        while at < LONGEST_ESCAPE {
            if ends_escape(*input.get(at).ok_or(Failure::Incomplete)?) {
                return Ok(&input[..=at]);
            }
            // This announces the 1990 revision of JIS X 0208, and is taken with the escape that follows.
            at += if !self.shifts && input[at..].starts_with(b"&@") { 3 } else { 1 };
        }
        Err(Failure::Illegal(1))
    }

    fn designate(&self, state: &mut State, input: &[u8]) -> Step<u32> {
        let escape = self.escape(input)?;
        let illegal = Failure::Illegal(escape.len());
        let (register, id) = match escape[1..] {
            [b'$', last] | [b'$', b'(', last] => (0, last | WIDE),
            [_, _, ESCAPE, b'$', last @ b'B'] if !self.shifts => (0, last | WIDE),
            [b'$', b')', last] => (1, last | WIDE),
            [b'(', last] => (0, last),
            [b')', last] => (1, last),
            [b'.', last] if self.has_single_shift => (2, last),
            _ => return Err(illegal),
        };
        if id != ASCII && self.set(id).is_none() && !(self.has_single_shift && [LATIN_1, GREEK].contains(&id)) {
            return Err(illegal);
        }
        state[register] = id;
        Ok((escape.len(), Piece::default()))
    }
}

fn single_shift(id: u8, input: &[u8]) -> Step<u32> {
    let byte = u32::from(*input.get(2).ok_or(Failure::Incomplete)?);
    let text = match (id, byte) {
        (ASCII, ..0x80) => Some(Piece::of(&[byte])),
        (LATIN_1, ..0x80) | (GREEK, ..0x20 | 0x80..) => Some(Piece::of(&[byte ^ 0x80])),
        (GREEK, _) => ISO_8859_7.table().text(byte | 0x80),
        _ => None,
    };
    text.map(|text| (3, text)).ok_or(Failure::Illegal(3))
}
