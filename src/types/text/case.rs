//! Changing and testing the case of whole texts.

use super::{Alphabet, Sink};
use crate::object::{PyResult, poll};
use crate::types::str::Unit;
use rvm_unicode::{self as unicode, Mapping};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
    Folded,
    Swapped,
    Title,
    Capitalized,
}

impl Case {
    /// Converts the ASCII letters in place.
    pub fn convert_ascii(self, text: &mut [u8]) {
        match self {
            Self::Lower | Self::Folded => text.make_ascii_lowercase(),
            Self::Upper => text.make_ascii_uppercase(),
            Self::Swapped => text.iter_mut().for_each(|byte| *byte ^= u8::from(byte.is_ascii_alphabetic()) << 5),
            Self::Title => text.split_mut(|byte| !byte.is_ascii_alphabetic()).for_each(capitalize_ascii),
            Self::Capitalized => capitalize_ascii(text),
        }
    }

    /// Converts by Unicode's full mappings, which may lengthen the text.
    pub fn convert<U: Unit>(self, text: &[U], out: &mut impl Sink) -> PyResult<()> {
        out.expect(text.len())?;
        // A character becomes at most three.
        let mut codes = [0; 3 * BLOCK];
        for (start, block) in (0..).step_by(BLOCK).zip(text.chunks(BLOCK)) {
            poll()?;
            let mut count = 0;
            for (at, unit) in (start..).zip(block) {
                let mapping = match (self, unit.code()) {
                    (Self::Upper, code @ ..0x80) => Mapping::unchanged((code as u8).to_ascii_uppercase().into()),
                    (Self::Lower | Self::Folded, code @ ..0x80) => {
                        Mapping::unchanged((code as u8).to_ascii_lowercase().into())
                    }
                    _ => self.mapping_at(text, at),
                };
                mapping.codes().iter().for_each(|&code| (codes[count], count) = (code, count + 1));
            }
            out.put_units(&codes[..count])?;
        }
        Ok(())
    }

    #[inline]
    fn mapping_at<U: Unit>(self, text: &[U], at: usize) -> Mapping {
        let code = text[at].code();
        match self {
            Self::Upper => unicode::to_upper(code),
            Self::Folded => unicode::to_folded(code),
            Self::Swapped if unicode::is_lower(code) => unicode::to_upper(code),
            Self::Swapped if !unicode::is_upper(code) => Mapping::unchanged(code),
            Self::Title | Self::Capitalized if at == 0 => unicode::to_title(code),
            Self::Title if !unicode::is_cased(text[at - 1].code()) => unicode::to_title(code),
            _ if code == CAPITAL_SIGMA && ends_word(text, at) => Mapping::unchanged(FINAL_SIGMA),
            _ => unicode::to_lower(code),
        }
    }
}

/// How many characters are converted before they are written.
const BLOCK: usize = 32;

const CAPITAL_SIGMA: u32 = 0x3A3;
const FINAL_SIGMA: u32 = 0x3C2;

fn capitalize_ascii(word: &mut [u8]) {
    if let [first, rest @ ..] = word {
        first.make_ascii_uppercase();
        rest.make_ascii_lowercase();
    }
}

fn ends_word<U: Unit>(text: &[U], at: usize) -> bool {
    let counts = |unit: &&U| !unicode::is_case_ignorable(unit.code());
    let is_cased = |unit: &U| unicode::is_cased(unit.code());
    text[..at].iter().rfind(counts).is_some_and(is_cased) && !text[at + 1..].iter().find(counts).is_some_and(is_cased)
}

/// Whether there are cased characters, and all of them are `wanted` (`is_lower` or `is_upper`).
#[inline]
pub fn is_all<U: Unit>(text: &[U], alphabet: Alphabet, wanted: impl Fn(u32) -> bool) -> bool {
    let codes = text.iter().map(|unit| unit.code());
    let mut cased = codes.filter(|&code| alphabet.knows(code) && unicode::is_cased(code));
    cased.next().is_some_and(&wanted) && cased.all(wanted)
}

/// Whether there are words, and each has a capital first and nowhere else.
pub fn is_title<U: Unit>(text: &[U], alphabet: Alphabet) -> bool {
    let (mut in_word, mut any_word) = (false, false);
    for code in text.iter().map(|unit| unit.code()) {
        let cased = alphabet.knows(code) && unicode::is_cased(code);
        if cased && unicode::is_lower(code) != in_word {
            return false;
        }
        (in_word, any_word) = (cased, any_word || cased);
    }
    any_word
}
