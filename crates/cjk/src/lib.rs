//! The Chinese, Japanese and Korean encodings.
//!
//! A [`Codec`] converts a character at a time. Its caller keeps the [`State`], holds on to incomplete input, and
//! decides what becomes of errors.

#![forbid(unsafe_code)]

mod hz;
mod iso2022;
mod stateless;
mod table;

use iso2022::Profile;
use stateless::Extension;
use table::{Source, sources};

/// Why nothing was converted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// More input is needed.
    Incomplete,
    /// So many bytes or characters are wrong.
    Illegal(usize),
}

pub type Result<T> = std::result::Result<T, Failure>;

/// What a codec remembers between characters. Any value is valid.
pub type State = [u8; 8];

/// The few bytes or characters that one step gives.
#[derive(Clone, Copy, Default)]
pub struct Piece<T> {
    items: [T; 8],
    length: usize,
}

impl<T: Copy + Default> Piece<T> {
    fn of(items: &[T]) -> Self {
        let mut piece = Self::default();
        piece.extend(items);
        piece
    }

    fn extend(&mut self, items: &[T]) {
        self.items[self.length..][..items.len()].copy_from_slice(items);
        self.length += items.len();
    }

    pub fn as_slice(&self) -> &[T] {
        &self.items[..self.length]
    }
}

/// How much input a step took, and what it gave.
pub type Step<T> = Result<(usize, Piece<T>)>;

/// What follows a character that is to be encoded. Some codes stand for a letter with its accent.
#[derive(Clone, Copy)]
pub enum Next {
    Character(u32),
    End,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    SimplifiedChinese,
    HongKong,
    Taiwanese,
    Japanese,
    Korean,
    Iso2022,
}

enum Scheme {
    Stateless(&'static Source, Extension),
    Hz,
    Iso2022(&'static Profile),
}

pub struct Codec {
    /// Python's name for it.
    pub name: &'static str,
    pub family: Family,
    scheme: Scheme,
}

const fn plain(name: &'static str, family: Family, source: &'static Source) -> Codec {
    Codec { name, family, scheme: Scheme::Stateless(source, Extension::None) }
}

const fn switching(name: &'static str, profile: &'static Profile) -> Codec {
    Codec { name, family: Family::Iso2022, scheme: Scheme::Iso2022(profile) }
}

pub static CODECS: &[Codec] = {
    use Family::*;
    use sources::*;
    &[
        plain("gb2312", SimplifiedChinese, &GB2312),
        plain("gbk", SimplifiedChinese, &GBK),
        Codec { name: "gb18030", family: SimplifiedChinese, scheme: Scheme::Stateless(&GB18030, Extension::FourBytes) },
        Codec { name: "hz", family: SimplifiedChinese, scheme: Scheme::Hz },
        plain("big5hkscs", HongKong, &BIG5HKSCS),
        plain("big5", Taiwanese, &BIG5),
        plain("cp950", Taiwanese, &CP950),
        plain("euc_jp", Japanese, &EUC_JP),
        plain("euc_jis_2004", Japanese, &EUC_JIS_2004),
        plain("euc_jisx0213", Japanese, &EUC_JISX0213),
        plain("shift_jis", Japanese, &SHIFT_JIS),
        plain("cp932", Japanese, &CP932),
        plain("shift_jis_2004", Japanese, &SHIFT_JIS_2004),
        plain("shift_jisx0213", Japanese, &SHIFT_JISX0213),
        Codec { name: "euc_kr", family: Korean, scheme: Scheme::Stateless(&EUC_KR, Extension::SpelledSyllables) },
        plain("cp949", Korean, &CP949),
        plain("johab", Korean, &JOHAB),
        switching("iso2022_kr", &iso2022::KR),
        switching("iso2022_jp", &iso2022::JP),
        switching("iso2022_jp_1", &iso2022::JP_1),
        switching("iso2022_jp_2", &iso2022::JP_2),
        switching("iso2022_jp_2004", &iso2022::JP_2004),
        switching("iso2022_jp_3", &iso2022::JP_3),
        switching("iso2022_jp_ext", &iso2022::JP_EXT),
    ]
};

impl Codec {
    pub fn encoder_state(&self) -> State {
        if self.family == Family::Iso2022 { iso2022::ENCODER_STATE } else { State::default() }
    }

    pub fn decoder_state(&self) -> State {
        if self.family == Family::Iso2022 { iso2022::DECODER_STATE } else { State::default() }
    }

    /// Decodes what the input, which is not empty, starts with.
    #[inline]
    pub fn decode(&self, state: &mut State, input: &[u8]) -> Step<u32> {
        match self.scheme {
            Scheme::Stateless(source, extension) => stateless::decode(source.table(), extension, input),
            Scheme::Hz => hz::decode(state, input),
            Scheme::Iso2022(profile) => profile.decode(state, input),
        }
    }

    #[inline]
    pub fn encode(&self, state: &mut State, character: u32, next: Next) -> Step<u8> {
        match self.scheme {
            Scheme::Stateless(source, extension) => stateless::encode(source.table(), extension, character, next),
            Scheme::Hz => hz::encode(state, character),
            Scheme::Iso2022(profile) => profile.encode(state, character, next),
        }
    }

    /// Goes back to ASCII, and gives the bytes that an encoder writes for that.
    pub fn reset(&self, state: &mut State) -> Piece<u8> {
        match self.scheme {
            Scheme::Stateless(..) => Piece::default(),
            Scheme::Hz => hz::switch(state, false),
            Scheme::Iso2022(_) => iso2022::return_to_ascii(state),
        }
    }
}
