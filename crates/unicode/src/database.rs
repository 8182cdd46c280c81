//! The properties that `unicodedata` reports, for Unicode 16.0 and for the 3.2 that IDNA is defined on.

use crate::table::{Table, hexadecimal};
use crate::{classes, names, numbers};

const CHANGES: Table = Table(include_str!("../data/changes_since_3_2.txt"));
const DECOMPOSITIONS: Table = Table(include_str!("../data/decompositions.txt"));
const MIRRORED: Table = Table(include_str!("../data/mirrored.txt"));
const WIDTHS: Table = Table(include_str!("../data/east_asian_widths.txt"));

/// A version of the character database.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Database {
    Current,
    Version3_2,
}

impl Database {
    pub fn version(self) -> &'static str {
        match self {
            Self::Current => "16.0.0",
            Self::Version3_2 => "3.2.0",
        }
    }

    fn changes(self, code: u32) -> Option<&'static str> {
        (self == Self::Version3_2).then(|| CHANGES.get(code))?
    }

    /// Whether the character was assigned after this version.
    pub fn predates(self, code: u32) -> bool {
        self.changes(code) == Some("unassigned")
    }

    /// What `property` was in this version, if it has changed since; `unassigned` for a later character.
    fn former(self, code: u32, property: &str, unassigned: &'static str) -> Option<&'static str> {
        match self.changes(code)? {
            "unassigned" => Some(unassigned),
            changes => changes.split(' ').find_map(|change| change.strip_prefix(property)?.strip_prefix('=')),
        }
    }

    /// The character itself, or what it decomposed to before a correction.
    pub(crate) fn uncorrected(self, code: u32) -> u32 {
        self.former(code, "dm", "").and_then(hexadecimal).unwrap_or(code)
    }

    pub fn name(self, code: u32) -> Option<String> {
        names::name(code).filter(|_| !self.predates(code))
    }

    pub fn category(self, code: u32) -> &'static str {
        self.former(code, "gc", "Cn").unwrap_or_else(|| classes::category(code).abbreviation())
    }

    pub fn bidirectional(self, code: u32) -> String {
        match self.former(code, "bc", "") {
            Some(former) => former.to_owned(),
            None if self.category(code) == "Cn" => String::new(),
            None => format!("{:?}", char::from_u32(code).map_or(unicode_bidi::BidiClass::L, unicode_bidi::bidi_class)),
        }
    }

    pub fn combining(self, code: u32) -> u8 {
        let character = char::from_u32(code).filter(|_| !self.predates(code));
        character.map_or(0, unicode_normalization::char::canonical_combining_class)
    }

    pub fn is_mirrored(self, code: u32) -> bool {
        self.former(code, "mirrored", "0").map_or_else(|| MIRRORED.get(code).is_some(), |former| former == "1")
    }

    pub fn east_asian_width(self, code: u32) -> &'static str {
        self.former(code, "ea", "N").or_else(|| WIDTHS.get(code)).unwrap_or("N")
    }

    /// One step of decomposition, with its tag, as the database spells it.
    pub fn decomposition(self, code: u32) -> String {
        if let 0xAC00..=0xD7A3 = code {
            let mut letters = Vec::new();
            let syllable = char::from_u32(code).unwrap_or_default();
            unicode_normalization::char::decompose_canonical(syllable, |letter| {
                letters.push(format!("{:04X}", u32::from(letter)));
            });
            return letters.join(" ");
        }
        DECOMPOSITIONS.get(code).filter(|_| !self.predates(code)).unwrap_or_default().to_owned()
    }

    pub fn decimal(self, code: u32) -> Option<u32> {
        self.former(code, "decimal", "").map_or_else(|| numbers::decimal(code), |former| former.parse().ok())
    }

    pub fn numeric(self, code: u32) -> Option<f64> {
        self.former(code, "nv", "").map_or_else(|| numbers::numeric(code), |former| former.parse().ok())
    }
}
