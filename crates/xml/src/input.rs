//! Bytes to text, and places in the text to lines, columns and bytes.
//!
//! Decoding stops at the first thing that is no XML character, so the scanners never meet one.

use std::cell::Cell;

use crate::scan::is_character;

/// The character for each byte that has one.
pub type ByteMap = [Option<char>; 256];

#[derive(Default, PartialEq)]
pub enum Encoding {
    #[default]
    Utf8,
    Ascii,
    Utf16 {
        is_big_endian: bool,
    },
    SingleByte(Box<ByteMap>),
}

impl Encoding {
    /// One of those that every parser knows. Plain UTF-16 has the byte order of `current`.
    pub fn named(name: &str, current: &Self) -> Option<Self> {
        Some(match &*name.to_ascii_uppercase() {
            "UTF-8" => Self::Utf8,
            "US-ASCII" => Self::Ascii,
            "ISO-8859-1" => Self::SingleByte(Box::new(std::array::from_fn(|byte| Some(byte as u8 as char)))),
            "UTF-16" => Self::Utf16 { is_big_endian: *current != Self::Utf16 { is_big_endian: false } },
            "UTF-16BE" => Self::Utf16 { is_big_endian: true },
            "UTF-16LE" => Self::Utf16 { is_big_endian: false },
            _ => return None,
        })
    }

    /// A single-byte encoding, provided that the characters of markup have their ASCII codes and no others.
    pub fn mapped(map: Box<ByteMap>) -> Option<Self> {
        let is_markup = |it: char| it.is_ascii() && is_character(it) && !"$@\\^`{}~\x7f".contains(it);
        let is_sound = |(byte, &mapped): (u8, &Option<char>)| {
            mapped == Some(byte.into()) || !is_markup(byte.into()) && !mapped.is_some_and(is_markup)
        };
        (0..=u8::MAX).zip(map.iter()).all(is_sound).then_some(Self::SingleByte(map))
    }

    pub fn is_wide(&self) -> bool {
        matches!(self, Self::Utf16 { .. })
    }

    fn size_of(&self, text: &str) -> usize {
        match self {
            Self::Utf8 | Self::Ascii => text.len(),
            Self::Utf16 { .. } => 2 * text.encode_utf16().count(),
            Self::SingleByte(_) => text.chars().count(),
        }
    }

    /// Adds what can be decoded to `text`. Tells how many bytes that took, and whether the next ones are wrong.
    fn decode(&self, bytes: &[u8], text: &mut String) -> (usize, bool) {
        let start = text.len();
        let is_wrong = match self {
            Self::Utf8 | Self::Ascii => {
                let end = if *self == Self::Ascii { bytes.iter().position(|byte| !byte.is_ascii()) } else { None };
                let (valid, is_wrong) = match str::from_utf8(&bytes[..end.unwrap_or(bytes.len())]) {
                    Ok(valid) => (valid, end.is_some()),
                    Err(error) => (bytes.utf8_chunks().next().map_or("", |it| it.valid()), error.error_len().is_some()),
                };
                text.push_str(valid);
                is_wrong
            }
            Self::Utf16 { is_big_endian } => {
                let read = if *is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let mut units = bytes.as_chunks().0;
                if let [whole @ .., last] = units
                    && (0xD800..0xDC00).contains(&read(*last))
                {
                    units = whole;
                }
                let mut characters = char::decode_utf16(units.iter().copied().map(read));
                characters.try_for_each(|character| character.map(|character| text.push(character))).is_err()
            }
            Self::SingleByte(map) => {
                bytes.iter().try_for_each(|&byte| map[usize::from(byte)].map(|it| text.push(it))).is_none()
            }
        };
        let forbidden = first_forbidden(&text[start..]).inspect(|offset| text.truncate(start + offset));
        (self.size_of(&text[start..]), is_wrong || forbidden.is_some())
    }
}

fn first_forbidden(text: &str) -> Option<usize> {
    // U+FFFE and U+FFFF start with this byte. Blocks are tested without branches, which the compiler vectorizes.
    let is_suspect = |byte: u8| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r') | (byte == 0xEF);
    let blocks = (0..).step_by(64).zip(text.as_bytes().chunks(64));
    let suspects = blocks.filter(|(_, block)| block.iter().fold(false, |found, &byte| found | is_suspect(byte)));
    let mut places = suspects.flat_map(|(start, block)| (start..).zip(block)).filter(|(_, byte)| is_suspect(**byte));
    places.find(|&(at, _)| !text[at..].starts_with(is_character)).map(|(at, _)| at)
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    /// How many lines, how many characters of the last line, and how many bytes come before.
    pub line: u64,
    pub column: u64,
    pub byte: u64,
}

#[derive(Default)]
pub struct Input {
    pub encoding: Encoding,
    undecoded: Vec<u8>,
    pub text: String,
    /// What follows the text is not a character.
    pub is_blocked: bool,
    /// The last place that was asked for. Places are asked for in order.
    known: Cell<(usize, Position)>,
}

impl Input {
    pub fn add(&mut self, bytes: &[u8]) {
        if !self.is_blocked {
            self.undecoded.extend_from_slice(bytes);
        }
    }

    pub fn undecoded(&self) -> &[u8] {
        &self.undecoded
    }

    pub fn memory(&self) -> usize {
        self.undecoded.capacity() + self.text.capacity()
    }

    /// Decodes no more than `most` bytes.
    pub fn decode(&mut self, most: usize) {
        if !self.is_blocked {
            let taken;
            (taken, self.is_blocked) =
                self.encoding.decode(&self.undecoded[..most.min(self.undecoded.len())], &mut self.text);
            self.undecoded.drain(..taken);
        }
    }

    /// Forgets the text before `offset`.
    pub fn discard(&mut self, offset: usize) {
        self.known.set((0, self.position(offset)));
        self.text.drain(..offset);
    }

    pub fn position(&self, offset: usize) -> Position {
        let (start, mut position) = self.known.get();
        let Some(passed) = self.text.get(start..offset) else { return position };
        let mut line_start = 0;
        for at in memchr::memchr2_iter(b'\n', b'\r', passed.as_bytes()) {
            let ends_pair = passed.as_bytes()[at] == b'\n' && self.text[..start + at].ends_with('\r');
            position.line += u64::from(!ends_pair);
            (line_start, position.column) = (at + 1, 0);
        }
        position.column += passed[line_start..].chars().count() as u64;
        position.byte += self.encoding.size_of(passed) as u64;
        self.known.set((offset, position));
        position
    }

    /// The input from `offset` on, as it came.
    pub fn source_from(&self, offset: usize) -> Vec<u8> {
        let text = self.text.get(offset..).unwrap_or_default();
        let mut bytes: Vec<u8> = match &self.encoding {
            Encoding::Utf8 | Encoding::Ascii => text.into(),
            Encoding::Utf16 { is_big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf16 { is_big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::SingleByte(map) => {
                text.chars().filter_map(|it| (0..=u8::MAX).find(|&byte| map[usize::from(byte)] == Some(it))).collect()
            }
        };
        bytes.extend_from_slice(&self.undecoded);
        bytes
    }
}
