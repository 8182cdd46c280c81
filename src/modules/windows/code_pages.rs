//! The codecs of the system's code pages, among them `mbcs` and `oem`.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::modules::codecs::{Codecs, Decoded, Encoded, Errors, encode_with, policy};
use crate::os::code_page::CodePage;
use crate::os::locked;
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::codecs::engine::{Decoder, Encoder, Outcome, utf16_units};
use crate::types::codecs::run_decoder;
use crate::types::str::Unit;
use crate::types::text::Sink;

/// Converts all at once if it can, as a code page with states needs. After a fault it goes by the character.
struct Codec {
    page: CodePage,
    name: &'static str,
    longest_character: usize,
}

impl Codec {
    fn new(page: CodePage) -> PyResult<Self> {
        /// Errors keep a name for ever. There are only as many as the system has code pages.
        static NAMES: Mutex<BTreeMap<CodePage, &str>> = Mutex::new(BTreeMap::new());
        let longest_character = page.longest_character()?;
        let name = match page {
            CodePage::ANSI => "mbcs",
            _ => *locked(&NAMES).entry(page).or_insert_with(|| format!("cp{}", page.0).leak()),
        };
        Ok(Self { page, name, longest_character })
    }

    fn numbered(number: i32) -> PyResult<Self> {
        Self::new(CodePage(number.try_into().map_err(|_| raise!(ValueError, "invalid code page number"))?))
    }

    fn run(mut self, data: &[u8], errors: Errors<'_>, is_final: bool) -> Decoded {
        run_decoder(&mut self, data, 0, policy(errors), is_final)
    }

    /// Tells whether the bytes spell characters.
    fn put_decoded(&self, bytes: &[u8], out: &mut impl Sink) -> PyResult<bool> {
        let Some(units) = self.page.decode(bytes)? else { return Ok(false) };
        let mut codes =
            char::decode_utf16(units).map(|it| it.map_or_else(|it| it.unpaired_surrogate().into(), u32::from));
        codes.try_for_each(|code| out.put(code)).map(|()| true)
    }

    /// Tells whether the code page has the characters.
    fn put_encoded<U: Unit>(&self, text: &[U], out: &mut HeapVec<u8>) -> PyResult<bool> {
        let units = HeapVec::collect(text.iter().flat_map(|unit| utf16_units(unit.code())).map(|unit| unit as u16))?;
        self.page.encode(&units)?.map_or(Ok(false), |bytes| out.extend_from_slice(&bytes).map(|()| true))
    }
}

impl Decoder for Codec {
    fn decoder_name(&self) -> &'static str {
        self.name
    }

    fn decode(&mut self, input: &[u8], mut at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        const UNMAPPED: &str = "No mapping for the Unicode character exists in the target code page.";
        if input.is_empty() || at == 0 && self.put_decoded(input, out)? {
            return Ok(Outcome::Reached(input.len()));
        }
        'characters: while at < input.len() {
            poll()?;
            for end in at + 1..=input.len().min(at + self.longest_character) {
                if self.put_decoded(&input[at..end], out)? {
                    at = end;
                    continue 'characters;
                }
            }
            return Outcome::unfinished(at..at + 1, is_final || at + self.longest_character <= input.len(), UNMAPPED);
        }
        Ok(Outcome::Reached(at))
    }
}

impl Encoder for Codec {
    fn encoder_name(&self) -> &'static str {
        self.name
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        if text.is_empty() || at == 0 && self.put_encoded(text, out)? {
            return Ok(Outcome::Reached(text.len()));
        }
        for index in at..text.len() {
            poll()?;
            if !self.put_encoded(&text[index..=index], out)? {
                return Outcome::fault(index..index + 1, "invalid character");
            }
        }
        Ok(Outcome::Reached(text.len()))
    }
}

#[methods(CODE_PAGES)]
impl Codecs {
    #[function]
    fn code_page_encode(code_page: i32, str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Codec::numbered(code_page)?, str, errors)
    }

    #[function]
    fn code_page_decode(
        codepage: i32,
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(false)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        Codec::numbered(codepage)?.run(&data, errors, is_final)
    }

    #[function]
    fn mbcs_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Codec::new(CodePage::ANSI)?, str, errors)
    }

    #[function]
    fn mbcs_decode(
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(false)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        Codec::new(CodePage::ANSI)?.run(&data, errors, is_final)
    }

    #[function]
    fn oem_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Codec::new(CodePage::OEM)?, str, errors)
    }

    #[function]
    fn oem_decode(
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(false)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        Codec::new(CodePage::OEM)?.run(&data, errors, is_final)
    }
}
