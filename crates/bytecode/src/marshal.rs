//! marshal's wire format, and a writer for code that no runtime has seen.

use std::collections::HashMap;
use std::rc::Rc;

use num_bigint::{BigInt, Sign};

use crate::{Code, Constant};

pub const VERSION: i32 = 5;
/// The number of CPython 3.14's bytecode.
pub const MAGIC_NUMBER: u16 = 3627;
/// The first four bytes of a `.pyc` file.
pub const MAGIC: [u8; 4] = [MAGIC_NUMBER as u8, (MAGIC_NUMBER >> 8) as u8, b'\r', b'\n'];
/// How deeply values may nest.
pub const MAX_DEPTH: usize = 2000;
/// The width of the digits in a [`tag::LONG`].
pub const DIGIT_BITS: u32 = 15;

/// The byte with which each value starts.
pub mod tag {
    pub const NULL: u8 = b'0';
    pub const NONE: u8 = b'N';
    pub const FALSE: u8 = b'F';
    pub const TRUE: u8 = b'T';
    pub const STOP_ITERATION: u8 = b'S';
    pub const ELLIPSIS: u8 = b'.';
    pub const INT: u8 = b'i';
    pub const INT64: u8 = b'I';
    pub const LONG: u8 = b'l';
    pub const TEXT_FLOAT: u8 = b'f';
    pub const FLOAT: u8 = b'g';
    pub const TEXT_COMPLEX: u8 = b'x';
    pub const COMPLEX: u8 = b'y';
    pub const BYTES: u8 = b's';
    pub const STR: u8 = b'u';
    pub const INTERNED: u8 = b't';
    pub const ASCII: u8 = b'a';
    pub const ASCII_INTERNED: u8 = b'A';
    pub const SHORT_ASCII: u8 = b'z';
    pub const SHORT_ASCII_INTERNED: u8 = b'Z';
    pub const TUPLE: u8 = b'(';
    pub const SMALL_TUPLE: u8 = b')';
    pub const LIST: u8 = b'[';
    pub const DICT: u8 = b'{';
    pub const SET: u8 = b'<';
    pub const FROZEN_SET: u8 = b'>';
    pub const SLICE: u8 = b':';
    pub const CODE: u8 = b'c';
    pub const REFERENCE: u8 = b'r';
    /// Added to a tag when a later [`REFERENCE`] may name the value.
    pub const REMEMBERED: u8 = 0x80;
}

/// Whether a constant string is interned when its code object is made: those that could be names are.
pub fn looks_like_name(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// What `marshal.loads` turns into a code object. Equal strings are written once.
///
/// This recurses as deep as the code nests, so it is for build tools rather than for what a script controls.
pub fn write_code(code: &Code, filename: &str) -> Vec<u8> {
    let mut writer = Writer { output: Vec::new(), strings: HashMap::new(), filename };
    writer.code(code);
    writer.output
}

struct Writer<'a> {
    output: Vec<u8>,
    /// The reference number of each string written, by its text and whether it is interned.
    strings: HashMap<(&'a [u8], bool), usize>,
    filename: &'a str,
}

impl<'a> Writer<'a> {
    fn code(&mut self, code: &'a Code) {
        self.output.push(tag::CODE);
        let counts = [code.argument_count, code.positional_only_count, code.keyword_only_count, code.stack_size];
        self.output.extend(counts.into_iter().chain([code.flags]).flat_map(u32::to_le_bytes));
        self.bytes(&code.units.iter().flat_map(|unit| unit.to_bytes()).collect::<Vec<_>>());
        self.tuple(&code.constants);
        self.names(&code.names);
        self.names(&code.local_names);
        self.bytes(&code.local_kinds);
        for text in [self.filename, &code.name, &code.qualified_name] {
            self.string(text.as_bytes(), true);
        }
        self.output.extend(code.first_line.to_le_bytes());
        self.bytes(&code.line_table);
        self.bytes(&code.exception_table);
    }

    fn constant(&mut self, constant: &'a Constant) {
        match constant {
            Constant::None => self.output.push(tag::NONE),
            Constant::Ellipsis => self.output.push(tag::ELLIPSIS),
            Constant::Bool(value) => self.output.push(if *value { tag::TRUE } else { tag::FALSE }),
            Constant::Int(value) => self.int(value),
            Constant::Float(value) => self.tagged(tag::FLOAT, &value.to_le_bytes()),
            Constant::Complex(real, imaginary) => {
                self.tagged(tag::COMPLEX, [real.to_le_bytes(), imaginary.to_le_bytes()].as_flattened());
            }
            Constant::Str(text) => self.string(text, looks_like_name(text)),
            Constant::Bytes(bytes) => self.bytes(bytes),
            Constant::Tuple(items) => self.tuple(items),
            Constant::FrozenSet(items) => {
                self.header(tag::FROZEN_SET, items.len());
                items.iter().for_each(|item| self.constant(item));
            }
            Constant::Slice(parts) => {
                self.output.push(tag::SLICE);
                parts.iter().for_each(|part| self.constant(part));
            }
            Constant::Code(code) => self.code(code),
        }
    }

    fn int(&mut self, value: &BigInt) {
        if let Ok(small) = i32::try_from(value) {
            return self.tagged(tag::INT, &small.to_le_bytes());
        }
        let (sign, bits) = value.to_radix_le(2);
        let digits = bits.chunks(DIGIT_BITS as usize);
        let count = digits.len() as i32;
        self.tagged(tag::LONG, &if sign == Sign::Minus { -count } else { count }.to_le_bytes());
        for digit in digits {
            self.output.extend(digit.iter().rfold(0u16, |high, &bit| high << 1 | u16::from(bit)).to_le_bytes());
        }
    }

    fn string(&mut self, text: &'a [u8], interned: bool) {
        if let Some(&number) = self.strings.get(&(text, interned)) {
            return self.header(tag::REFERENCE, number);
        }
        self.strings.insert((text, interned), self.strings.len());
        let either = |plain, shared| tag::REMEMBERED | if interned { shared } else { plain };
        match (text.is_ascii(), u8::try_from(text.len())) {
            (true, Ok(length)) => self.tagged(either(tag::SHORT_ASCII, tag::SHORT_ASCII_INTERNED), &[length]),
            (true, Err(_)) => self.header(either(tag::ASCII, tag::ASCII_INTERNED), text.len()),
            (false, _) => self.header(either(tag::STR, tag::INTERNED), text.len()),
        }
        self.output.extend(text);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.header(tag::BYTES, bytes.len());
        self.output.extend(bytes);
    }

    fn tuple(&mut self, items: &'a [Constant]) {
        self.tuple_header(items.len());
        items.iter().for_each(|item| self.constant(item));
    }

    fn names(&mut self, names: &'a [Rc<str>]) {
        self.tuple_header(names.len());
        names.iter().for_each(|name| self.string(name.as_bytes(), true));
    }

    fn tuple_header(&mut self, length: usize) {
        match u8::try_from(length) {
            Ok(length) => self.tagged(tag::SMALL_TUPLE, &[length]),
            Err(_) => self.header(tag::TUPLE, length),
        }
    }

    fn header(&mut self, tag: u8, number: usize) {
        self.tagged(tag, &(number as u32).to_le_bytes());
    }

    fn tagged(&mut self, tag: u8, body: &[u8]) {
        self.output.push(tag);
        self.output.extend(body);
    }
}
