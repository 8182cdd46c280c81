//! Case properties and the full, locale-independent case mappings.

use crate::classes::{GeneralCategory::*, category};
use caseless::Caseless;

#[inline]
pub fn is_lower(code: u32) -> bool {
    if code < 0x80 { (code as u8).is_ascii_lowercase() } else { category(code) == LowercaseLetter || other_lower(code) }
}

#[inline]
pub fn is_upper(code: u32) -> bool {
    if code < 0x80 { (code as u8).is_ascii_uppercase() } else { category(code) == UppercaseLetter || other_upper(code) }
}

#[inline]
pub fn is_title(code: u32) -> bool {
    code >= 0x80 && category(code) == TitlecaseLetter
}

#[inline]
pub fn is_cased(code: u32) -> bool {
    is_lower(code) || is_upper(code) || is_title(code)
}

/// Other_Lowercase.
fn other_lower(code: u32) -> bool {
    matches!(code,
        0xAA | 0xBA | 0x2B0..=0x2B8 | 0x2C0..=0x2C1 | 0x2E0..=0x2E4 | 0x345 | 0x37A | 0x10FC | 0x1D2C..=0x1D6A | 0x1D78
        | 0x1D9B..=0x1DBF | 0x2071 | 0x207F | 0x2090..=0x209C | 0x2170..=0x217F | 0x24D0..=0x24E9 | 0x2C7C..=0x2C7D
        | 0xA69C..=0xA69D | 0xA770 | 0xA7F2..=0xA7F4 | 0xA7F8..=0xA7F9 | 0xAB5C..=0xAB5F | 0xAB69 | 0x10780
        | 0x10783..=0x10785 | 0x10787..=0x107B0 | 0x107B2..=0x107BA | 0x1E030..=0x1E06D)
}

/// Other_Uppercase.
fn other_upper(code: u32) -> bool {
    matches!(code, 0x2160..=0x216F | 0x24B6..=0x24CF | 0x1F130..=0x1F149 | 0x1F150..=0x1F169 | 0x1F170..=0x1F189)
}

/// Case_Ignorable: marks, modifiers, and the punctuation that may stand inside a word.
pub fn is_case_ignorable(code: u32) -> bool {
    const INSIDE_WORDS: &str = "'.:\u{B7}\u{387}\u{55F}\u{5F4}\u{2018}\u{2019}\u{2024}\u{2027}\
                                \u{FE13}\u{FE52}\u{FE55}\u{FF07}\u{FF0E}\u{FF1A}";
    matches!(category(code), NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol)
        || INSIDE_WORDS.chars().any(|character| character as u32 == code)
}

/// The one to three characters that a character becomes in another case.
#[derive(Clone, Copy)]
pub struct Mapping([u32; 3]);

impl Mapping {
    /// The mapping of a character to itself.
    pub fn unchanged(code: u32) -> Self {
        Self([code, 0, 0])
    }

    /// `lookup` pads its answer with zeros, and answers all zeros for no change.
    fn by<const N: usize>(code: u32, lookup: impl Fn(char) -> [u32; N]) -> Self {
        let mut mapping = Self::unchanged(code);
        if let Some(found) = char::from_u32(code).map(lookup).filter(|found| found[0] != 0) {
            mapping.0[..N].copy_from_slice(&found);
        }
        mapping
    }

    pub fn first(self) -> u32 {
        self.0[0]
    }

    pub fn codes(&self) -> &[u32] {
        &self.0[..1 + usize::from(self.0[1] != 0) + usize::from(self.0[2] != 0)]
    }
}

/// The lower case of a character on its own: a final sigma is the caller's business.
pub fn to_lower(code: u32) -> Mapping {
    Mapping::by(code, unicode_case_mapping::to_lowercase)
}

pub fn to_upper(code: u32) -> Mapping {
    Mapping::by(code, unicode_case_mapping::to_uppercase)
}

pub fn to_title(code: u32) -> Mapping {
    Mapping::by(code, unicode_case_mapping::to_titlecase)
}

pub fn to_folded(code: u32) -> Mapping {
    Mapping::by(code, |character| {
        let mut folded = [character].into_iter().default_case_fold();
        [(); 3].map(|()| folded.next().map_or(0, u32::from))
    })
}
