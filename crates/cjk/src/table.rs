//! Mapping tables. Each is unpacked when it is first used, and then shared by the whole process.
//!
//! A code is its bytes as a big-endian number. A text is a code point, or two as `first << 16 | second`.

use std::sync::OnceLock;

use crate::{Failure, Next, Piece, Result};

/// A table as it is stored: see `data/README.md`.
pub struct Source {
    base: Option<&'static Source>,
    packed: &'static [u8],
    table: OnceLock<Table>,
}

pub mod sources {
    use super::{OnceLock, Source};

    macro_rules! sources {
        ($($name:ident = $file:literal $(over $base:ident)?;)*) => {$(
            pub static $name: Source = Source {
                base: [$(Some(&$base),)? None][0],
                packed: include_bytes!(concat!("../data/", $file, ".bin")),
                table: OnceLock::new(),
            };
        )*};
    }

    sources! {
        GB2312 = "gb2312";
        GBK = "gbk" over GB2312;
        GB18030 = "gb18030" over GBK;
        BIG5 = "big5";
        CP950 = "cp950" over BIG5;
        BIG5HKSCS = "big5hkscs" over BIG5;
        EUC_KR = "euc_kr";
        CP949 = "cp949" over EUC_KR;
        JOHAB = "johab";
        EUC_JP = "euc_jp";
        EUC_JIS_2004 = "euc_jis_2004" over EUC_JP;
        EUC_JISX0213 = "euc_jisx0213" over EUC_JIS_2004;
        SHIFT_JIS = "shift_jis";
        CP932 = "cp932" over SHIFT_JIS;
        SHIFT_JIS_2004 = "shift_jis_2004" over SHIFT_JIS;
        SHIFT_JISX0213 = "shift_jisx0213" over SHIFT_JIS_2004;
        GB_2312 = "gb_2312" over GB2312;
        KS_X_1001 = "ks_x_1001" over EUC_KR;
        JIS_X_0201_ROMAN = "jis_x_0201_roman";
        JIS_X_0201_KANA = "jis_x_0201_kana";
        JIS_X_0208 = "jis_x_0208" over EUC_JP;
        JIS_X_0212 = "jis_x_0212" over EUC_JP;
        JIS_X_0213_2000_1 = "jis_x_0213_2000_1" over EUC_JISX0213;
        JIS_X_0213_2000_2 = "jis_x_0213_2000_2" over EUC_JISX0213;
        JIS_X_0213_2004_1 = "jis_x_0213_2004_1" over EUC_JIS_2004;
        JIS_X_0213_2004_2 = "jis_x_0213_2004_2" over EUC_JIS_2004;
        ISO_8859_7 = "iso_8859_7";
    }
}

const DECODES: u64 = 1;
const ENCODES: u64 = 2;

struct Mapping {
    code: u32,
    text: u32,
    directions: u64,
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().position(|&byte| byte < 0x80)? + 1;
    Some(bytes.split_off(..length)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7F)))
}

impl Source {
    #[inline]
    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let (lengths, mappings) = self.unpack().expect("the tables are well formed");
            let going = |direction| mappings.iter().filter(move |mapping| mapping.directions & direction != 0);
            let codes = Map::new(going(ENCODES).map(|mapping| (mapping.text, mapping.code)));
            let pairs = codes.high.iter().map(|&(text, _)| text).filter(|&text| is_pair(text));
            let pair_starts = pairs.map(|pair| pair >> 16).collect();
            Table {
                lengths,
                texts: Map::new(going(DECODES).map(|mapping| (mapping.code, mapping.text))),
                codes,
                pair_starts,
            }
        })
    }

    fn unpack(&self) -> Option<([u8; 256], Vec<Mapping>)> {
        let content = miniz_oxide::inflate::decompress_to_vec(self.packed).ok()?;
        let (lengths, mut rest) = content.split_first_chunk()?;
        let size = take_number(&mut rest)?;
        let (mut codes, mut texts) = rest.split_at_checked(size as usize)?;
        let (mut mappings, mut dropped, mut code, mut text) = (Vec::new(), Vec::new(), 0, 0u32);
        while let Some(record) = take_number(&mut codes) {
            code += (record >> 2) as u32;
            let directions = record & (DECODES | ENCODES);
            if directions == 0 {
                dropped.push(code);
                continue;
            }
            let step = take_number(&mut texts)?;
            text = text.wrapping_add((step >> 1 ^ (step & 1).wrapping_neg()) as u32);
            mappings.push(Mapping { code, text, directions });
        }
        if let Some(base) = self.base {
            mappings
                .extend(base.unpack()?.1.into_iter().filter(|mapping| dropped.binary_search(&mapping.code).is_err()));
        }
        Some((*lengths, mappings))
    }
}

/// Nearly all keys have 16 bits, and are looked up directly. The others are searched for.
struct Map {
    /// One more than each value, so that pages of zeroes, which mean none, are never touched.
    low: Vec<u32>,
    high: Vec<(u32, u32)>,
}

impl Map {
    fn new(entries: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut low, mut high) = (vec![0; 1 << 16], Vec::new());
        for (key, value) in entries {
            match low.get_mut(key as usize) {
                Some(place) => *place = value + 1,
                None => high.push((key, value)),
            }
        }
        high.sort_unstable();
        Self { low, high }
    }

    #[inline]
    fn get(&self, key: u32) -> Option<u32> {
        match self.low.get(key as usize) {
            Some(value) => value.checked_sub(1),
            None => self.high.binary_search_by_key(&key, |&(key, _)| key).ok().map(|index| self.high[index].1),
        }
    }
}

fn is_pair(text: u32) -> bool {
    text > char::MAX.into()
}

pub struct Table {
    /// For each first byte, how long its codes are.
    pub lengths: [u8; 256],
    texts: Map,
    codes: Map,
    pair_starts: Vec<u32>,
}

impl Table {
    #[inline]
    pub fn text(&self, code: u32) -> Option<Piece<u32>> {
        self.texts
            .get(code)
            .map(|text| if is_pair(text) { Piece::of(&[text >> 16, text & 0xFFFF]) } else { Piece::of(&[text]) })
    }

    #[inline]
    pub fn code(&self, character: u32) -> Option<u32> {
        self.codes.get(character)
    }

    /// The code for a character and the next together, if they have one.
    #[inline]
    pub fn pair_code(&self, character: u32, next: Next) -> Result<Option<u32>> {
        match next {
            Next::Character(next @ ..=0xFFFF) if self.pair_starts.contains(&character) => {
                Ok(self.codes.get(character << 16 | next))
            }
            Next::Unknown if self.pair_starts.contains(&character) => Err(Failure::Incomplete),
            _ => Ok(None),
        }
    }
}

/// The code that some bytes make.
#[inline]
pub fn code_of(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte))
}
