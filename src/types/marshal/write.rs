//! Writing values in marshal's format.

use rustc_hash::FxBuildHasher;
use rvm_bytecode::marshal::{DIGIT_BITS, MAX_DEPTH, tag};

use crate::object::{check_stack, no_memory};
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::float::text::{self, Style};
use crate::types::{Code, FrozenSet, Set, Slice, codecs, ellipsis};

/// The first version of the format with each feature.
mod since {
    pub const BINARY_FLOATS: i32 = 2;
    pub const REFERENCES: i32 = 3;
    pub const SHORT_FORMS: i32 = 4;
    pub const SLICES: i32 = 5;
}

#[cold]
fn unmarshallable() -> Raised {
    raise!(ValueError, "unmarshallable object")
}

struct Written {
    number: usize,
    /// Whether a reader would have the object by now. It has no code object or slice until all their parts are read.
    can_be_named: bool,
    /// Keeps the address from being reused.
    _object: Owned,
}

pub struct Writer {
    output: HeapVec<u8>,
    version: i32,
    allow_code: bool,
    depth: usize,
    /// By address.
    written: hashbrown::HashMap<usize, Written, FxBuildHasher>,
    table_size: crate::heap::Charge,
}

impl Writer {
    pub fn new(version: i32, allow_code: bool) -> Self {
        Self {
            output: HeapVec::new(),
            version,
            allow_code,
            depth: 0,
            written: Default::default(),
            table_size: Default::default(),
        }
    }

    pub fn write(mut self, value: &Object) -> PyResult<HeapVec<u8>> {
        self.value(value).map(|()| self.output)
    }

    fn tagged(&mut self, tag: u8, body: &[u8]) -> PyResult<()> {
        self.output.push(tag)?;
        self.output.extend_from_slice(body)
    }

    fn header(&mut self, tag: u8, size: usize) -> PyResult<()> {
        self.tagged(tag, &i32::try_from(size).map_err(|_| unmarshallable())?.to_le_bytes())
    }

    /// A header with one byte for the size, if the version and the size allow that.
    fn either_header(&mut self, short_tag: u8, long_tag: u8, size: usize) -> PyResult<()> {
        match u8::try_from(size) {
            Ok(size) if self.version >= since::SHORT_FORMS => self.tagged(short_tag, &[size]),
            _ => self.header(long_tag, size),
        }
    }

    fn sized(&mut self, tag: u8, content: &[u8]) -> PyResult<()> {
        self.header(tag, content.len())?;
        self.output.extend_from_slice(content)
    }

    fn value(&mut self, value: &Object) -> PyResult<()> {
        self.counted_value(value, 1)
    }

    /// Writes a value that was copied out of its container.
    fn copied_value(&mut self, value: &Owned) -> PyResult<()> {
        self.counted_value(value, 2)
    }

    /// A value with no more than `known_references` cannot come up again, so it needs no number.
    fn counted_value(&mut self, value: &Object, known_references: u32) -> PyResult<()> {
        if self.depth >= MAX_DEPTH {
            return Err(raise!(ValueError, "object too deeply nested to marshal"));
        }
        let fixed: [(&Object, u8); 5] = [
            (none(), tag::NONE),
            (Bool::of(true), tag::TRUE),
            (Bool::of(false), tag::FALSE),
            (ellipsis(), tag::ELLIPSIS),
            (exc::StopIteration, tag::STOP_ITERATION),
        ];
        if let Some((_, tag)) = fixed.into_iter().find(|(object, _)| value.is(object)) {
            return self.output.push(tag);
        }
        let may_recur =
            value.reference_count() > known_references || value.exact::<Str>().is_some_and(Str::is_interned);
        if self.version >= since::REFERENCES && may_recur { self.shared_value(value) } else { self.content(value) }
    }

    fn shared_value(&mut self, value: &Object) -> PyResult<()> {
        match self.written.get(&value.id()) {
            Some(&Written { number, can_be_named: true, .. }) => return self.header(tag::REFERENCE, number),
            Some(_) => return Err(raise!(ValueError, "cannot marshal recursion {} objects", value.type_name())),
            None if self.written.len() < self.written.capacity() => {}
            None => {
                // It grows by doubling.
                self.table_size.set(2 * self.written.allocation_size())?;
                self.written.try_reserve(1).map_err(|_| no_memory())?;
            }
        }
        let can_be_named = !value.is_exact::<Code>() && !value.is_exact::<Slice>();
        self.written.insert(value.id(), Written { number: self.written.len(), can_be_named, _object: value.retain() });
        let start = self.output.len();
        self.content(value)?;
        self.output[start] |= tag::REMEMBERED;
        if !can_be_named && let Some(written) = self.written.get_mut(&value.id()) {
            written.can_be_named = true;
        }
        Ok(())
    }

    fn content(&mut self, value: &Object) -> PyResult<()> {
        check_stack(" while marshalling")?;
        poll()?;
        self.depth += 1;
        if let Some(tuple) = value.exact::<Tuple>() {
            self.either_header(tag::SMALL_TUPLE, tag::TUPLE, tuple.len())?;
            tuple.iter().try_for_each(|item| self.value(item))?;
        } else if let Some(list) = value.exact::<List>() {
            self.header(tag::LIST, list.len())?;
            list.snapshot()?.iter().try_for_each(|item| self.copied_value(item))?;
        } else if let Some(dict) = value.exact::<Dict>() {
            self.output.push(tag::DICT)?;
            dict.entries()
                .try_for_each(|(key, value)| self.copied_value(&key).and_then(|()| self.copied_value(&value)))?;
            self.output.push(tag::NULL)?;
        } else if value.is_exact::<Set>() || value.is_exact::<FrozenSet>() {
            self.set(value)?;
        } else if let Some(slice) = value.exact::<Slice>().filter(|_| self.version >= since::SLICES) {
            self.output.push(tag::SLICE)?;
            [&slice.start, &slice.stop, &slice.step].into_iter().try_for_each(|part| self.value(part))?;
        } else if let Some(code) = value.exact::<Code>() {
            self.code(code)?;
        } else {
            self.atom(value)?;
        }
        self.depth -= 1;
        Ok(())
    }

    #[inline(never)]
    fn atom(&mut self, value: &Object) -> PyResult<()> {
        if let Some(text) = value.exact::<Str>() {
            self.string(text)
        } else if let Some(number) = value.exact::<Int>() {
            self.int(number)
        } else if let Some(number) = value.exact::<Float>() {
            self.floats(tag::FLOAT, tag::TEXT_FLOAT, &[number.value()])
        } else if let Some(number) = value.exact::<Complex>() {
            self.floats(tag::COMPLEX, tag::TEXT_COMPLEX, &[number.value().real, number.value().imag])
        } else if value.has_buffer() {
            self.sized(tag::BYTES, &value.buffer().catch(exc::Exception)?.ok_or_else(unmarshallable)?)
        } else {
            Err(unmarshallable())
        }
    }

    fn string(&mut self, text: &Str) -> PyResult<()> {
        let is_interned = self.version >= since::REFERENCES && text.is_interned();
        if self.version < since::SHORT_FORMS || !text.is_ascii() {
            let encoded = codecs::encode_utf8(text, "surrogatepass")?;
            return self.sized(if is_interned { tag::INTERNED } else { tag::STR }, encoded.as_slice());
        }
        match is_interned {
            true => self.either_header(tag::SHORT_ASCII_INTERNED, tag::ASCII_INTERNED, text.len())?,
            false => self.either_header(tag::SHORT_ASCII, tag::ASCII, text.len())?,
        }
        self.output.extend_from_slice(text.raw_bytes())
    }

    /// Each digit of an `int` makes two digits of the format.
    fn int(&mut self, number: &Int) -> PyResult<()> {
        if let Some(small) = number.to_i64().and_then(|value| i32::try_from(value).ok()) {
            return self.tagged(tag::INT, &small.to_le_bytes());
        }
        let digits = number.digits();
        let length = digits.len() * 2 - usize::from(digits.last().is_some_and(|top| top >> DIGIT_BITS == 0));
        let count = i32::try_from(length).map_err(|_| unmarshallable())?;
        self.tagged(tag::LONG, &if number.is_negative() { -count } else { count }.to_le_bytes())?;
        let halves = digits.iter().flat_map(|digit| [digit % (1 << DIGIT_BITS), digit >> DIGIT_BITS]);
        self.output.extend(halves.take(length).flat_map(|half| (half as u16).to_le_bytes()))
    }

    fn floats(&mut self, binary_tag: u8, text_tag: u8, values: &[f64]) -> PyResult<()> {
        if self.version >= since::BINARY_FLOATS {
            self.output.push(binary_tag)?;
            return self.output.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        }
        self.output.push(text_tag)?;
        values.iter().try_for_each(|&value| {
            let text =
                text::format(value, Style { notation: text::Notation::General(17), point_zero: false, ..Style::REPR })?;
            self.output.push(text.len() as u8)?;
            self.output.extend_from_slice(&text)
        })
    }

    /// Members go in the order of their own bytes, so that the output does not depend on the hash seed.
    #[inline(never)]
    fn set(&mut self, set: &Object) -> PyResult<()> {
        let alone = |member: PyResult<Owned>| {
            let (member, mut writer) =
                (member?, Self { depth: self.depth, ..Self::new(self.version, self.allow_code) });
            writer.copied_value(&member).map(|()| (writer.output, member))
        };
        let mut members = HeapVec::try_collect(set.iterate()?.map(alone))?;
        members.sort_unstable_by(|left, right| left.0[..].cmp(&right.0[..]));
        self.header(if set.is_exact::<Set>() { tag::SET } else { tag::FROZEN_SET }, members.len())?;
        members.iter().try_for_each(|(_, member)| self.copied_value(member))
    }

    #[inline(never)]
    fn code(&mut self, code: &Code) -> PyResult<()> {
        if !self.allow_code {
            return Err(raise!(ValueError, "marshalling code objects is disallowed"));
        }
        let counts = [code.argument_count, code.positional_only_count, code.keyword_only_count, code.stack_size];
        self.output.push(tag::CODE)?;
        self.output.extend(counts.into_iter().chain([code.flags.get()]).flat_map(u32::to_le_bytes))?;
        let parts: [&Object; 8] = [
            &code.bytecode,
            &code.constants,
            code.name_tuple(),
            code.variable_name_tuple(),
            &code.variable_kinds,
            &code.filename.get(),
            &code.name,
            &code.qualified_name,
        ];
        parts.into_iter().try_for_each(|part| self.value(part))?;
        self.output.extend_from_slice(&code.first_line.to_le_bytes())?;
        self.value(&code.line_table)?;
        self.value(&code.exception_table)
    }
}
