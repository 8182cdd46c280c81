//! The encodings in which a code always means the same: a table, and for two of them codes that are computed.

use crate::table::{Table, code_of};
use crate::{Failure, Next, Piece, Step};

#[derive(Clone, Copy, PartialEq)]
pub enum Extension {
    None,
    /// GB 18030: a digit as the second byte makes a code of four. Those beyond the first plane are in Unicode's order.
    FourBytes,
    /// KS X 1001, annex 3: a syllable that has no code is spelled out, as a filler and three letters.
    SpelledSyllables,
}

const ILLEGAL: Failure = Failure::Illegal(1);

#[inline]
pub fn decode(table: &Table, extension: Extension, input: &[u8]) -> Step<u32> {
    let length = match (extension, input) {
        (Extension::FourBytes, [0x80..=0xFF, b'0'..=b'9', ..]) => 4,
        (Extension::SpelledSyllables, [LETTERS, FILLER, ..]) => return decode_syllable(input),
        _ => table.lengths[usize::from(input[0])].into(),
    };
    match *input.get(..length).ok_or(Failure::Incomplete)? {
        [] => None,
        [first @ 0x90..=0xE3, second, third @ 0x81..=0xFE, fourth @ b'0'..=b'9'] => {
            let digits = [first, second, third, fourth].into_iter().zip(SUPPLEMENTARY_DIGITS);
            let offset = digits.fold(0, |number, (byte, (zero, radix))| number * radix + u32::from(byte - zero));
            char::from_u32(0x1_0000 + offset).map(|character| Piece::of(&[character.into()]))
        }
        ref code => table.text(code_of(code)),
    }
    .map(|text| (length, text))
    .ok_or(ILLEGAL)
}

/// For each byte of a code beyond the first plane, its least value and how many it has.
const SUPPLEMENTARY_DIGITS: [(u8, u32); 4] = [(0x90, 84), (b'0', 10), (0x81, 126), (b'0', 10)];

#[inline]
pub fn encode(table: &Table, extension: Extension, character: u32, next: Next) -> Step<u8> {
    let bytes = |code: u32| Piece::of(&code.to_be_bytes()[(code | 1).leading_zeros() as usize / 8..]);
    if let Some(code) = table.pair_code(character, next)? {
        return Ok((2, bytes(code)));
    }
    match (table.code(character), extension, character) {
        (Some(code), ..) => Ok((1, bytes(code))),
        (None, Extension::FourBytes, 0x1_0000..) => {
            let (mut rest, mut code) = (character - 0x1_0000, [0; 4]);
            for (byte, (zero, radix)) in code.iter_mut().zip(SUPPLEMENTARY_DIGITS).rev() {
                (*byte, rest) = (zero + (rest % radix) as u8, rest / radix);
            }
            Ok((1, Piece::of(&code)))
        }
        (None, Extension::SpelledSyllables, FIRST_SYLLABLE..=LAST_SYLLABLE) => Ok((1, spell_syllable(character))),
        _ => Err(ILLEGAL),
    }
}

const FIRST_SYLLABLE: u32 = 0xAC00;
const LAST_SYLLABLE: u32 = 0xD7A3;

/// The first byte of the codes of the letters, and the second of the filler's.
const LETTERS: u8 = 0xA4;
const FILLER: u8 = 0xD4;

/// The letters that can begin, carry and end a syllable, in Unicode's order. The last list starts with the filler.
const PARTS: [&str; 3] = [
    "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ",
    "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ",
    "\u{3164}ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ",
];

/// The second bytes of some letters' codes, which are in the same order as their code points.
fn letter_codes(letters: &str) -> impl Iterator<Item = u8> + Clone {
    letters.chars().map(|letter| (u32::from(letter) - u32::from('ㄱ')) as u8 + 0xA1)
}

fn decode_syllable(input: &[u8]) -> Step<u32> {
    let letters = input.get(2..8).ok_or(Failure::Incomplete)?.chunks(2).zip(PARTS.map(letter_codes));
    let mut offset = 0;
    for (letter, choices) in letters {
        let index = choices.clone().position(|choice| *letter == [LETTERS, choice]).ok_or(ILLEGAL)?;
        offset = offset * choices.count() + index;
    }
    Ok((8, Piece::of(&[FIRST_SYLLABLE + offset as u32])))
}

fn spell_syllable(syllable: u32) -> Piece<u8> {
    let (mut rest, mut letters) = ((syllable - FIRST_SYLLABLE) as usize, [[LETTERS, FILLER]; 4]);
    for ([_, letter], mut choices) in letters[1..].iter_mut().zip(PARTS.map(letter_codes)).rev() {
        let count = choices.clone().count();
        (*letter, rest) = (choices.nth(rest % count).unwrap_or(FILLER), rest / count);
    }
    Piece::of(letters.as_flattened())
}
