//! A format of `struct`, parsed: where each value lies, and how it is read and written.

use super::error;
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::bytes::BytesLike;
use crate::types::complex::Value;
use crate::types::scalar::{Kind, Scalar};

#[derive(Clone, Copy)]
enum Item {
    Scalar(Scalar),
    /// Two floats.
    Complex(Scalar),
    Bytes,
    /// Bytes after one that has their length.
    Counted,
}

/// Like values, one after another.
#[derive(Clone, Copy)]
struct Run {
    code: u8,
    item: Item,
    offset: usize,
    size: usize,
    count: usize,
}

#[layout]
pub struct Format {
    base: Object,
    #[untraced]
    pub text: Owned<Bytes>,
    pub size: usize,
    pub value_count: usize,
    #[untraced]
    runs: HeapVec<Run>,
}

/// What a format character stands for: in the machine's own sizes, or in the standard ones and that byte order.
fn scalar(code: u8, is_big_endian: Option<bool>) -> Option<Scalar> {
    let Some(is_big_endian) = is_big_endian else { return Scalar::native(code) };
    let native = match code {
        b'n' | b'N' | b'P' => None,
        _ => Scalar::native(code),
    }?;
    Some(Scalar { is_big_endian, size: if code.eq_ignore_ascii_case(&b'l') { 4 } else { native.size }, ..native })
}

fn too_long() -> Raised {
    raise_own!(error, "total struct size too long")
}

#[class(name = "_struct.Format", flags(DISALLOW_INSTANTIATION))]
impl Format {
    pub fn parse(source: &Object) -> PyResult<Owned<Self>> {
        let text = match (source.downcast::<Str>(), source.downcast::<Bytes>()) {
            (Some(text), _) => crate::types::codecs::encode(text, "ascii", "strict")?,
            (_, Some(bytes)) => Bytes::new(bytes.as_slice())?,
            _ => {
                return Err(raise!(
                    TypeError,
                    "Struct() argument 1 must be a str or bytes object, not {}",
                    source.type_name()
                ));
            }
        };
        if text.as_slice().contains(&0) {
            return Err(raise_own!(error, "embedded null character"));
        }
        let (order, mut rest) = match text.as_slice() {
            [b'<', rest @ ..] => (Some(false), rest),
            [b'>' | b'!', rest @ ..] => (Some(true), rest),
            [b'=', rest @ ..] => (Some(cfg!(target_endian = "big")), rest),
            [b'@', rest @ ..] | rest => (None, rest),
        };
        let (mut runs, mut end) = (HeapVec::new(), 0usize);
        while let Some((count, code)) = next_code(&mut rest)? {
            poll()?;
            let (item, size, count, alignment) = match code {
                b's' => (Item::Bytes, count, 1, 1),
                b'p' => (Item::Counted, count, 1, 1),
                b'x' => (Item::Bytes, 1, count, 1),
                b'F' | b'D' if let Some(part) = scalar(code.to_ascii_lowercase(), order) => {
                    (Item::Complex(part), 2 * part.size, count, part.size)
                }
                _ if let Some(scalar) = scalar(code, order) => (Item::Scalar(scalar), scalar.size, count, scalar.size),
                _ => return Err(raise_own!(error, "bad char in struct format")),
            };
            let offset = if order.is_none() { end.next_multiple_of(alignment) } else { end };
            end = size.saturating_mul(count).saturating_add(offset);
            isize::try_from(end).map_err(|_| too_long())?;
            if code != b'x' && count > 0 {
                runs.push(Run { code, item, offset, size, count })?;
            }
        }
        let value_count = runs.iter().map(|run| run.count).sum();
        isize::try_from(value_count).map_err(|_| too_long())?;
        Self { base: Object::blank(), text, size: end, value_count, runs }.allocate()
    }

    /// The bytes that the parsed form takes up.
    pub fn memory_size(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.runs)
    }

    /// `function` is named in the error.
    pub fn check_count(&self, function: &str, given: usize) -> PyResult<()> {
        match self.value_count {
            wanted if wanted == given => Ok(()),
            wanted => Err(raise_own!(error, "{function} expected {wanted} items for packing (got {given})")),
        }
    }

    /// Each value's run and offset.
    fn places(&self) -> impl Iterator<Item = (&Run, usize)> {
        self.runs.iter().flat_map(|run| (0..run.count).map(move |index| (run, run.offset + index * run.size)))
    }

    /// The values at the start of `bytes`.
    pub fn unpack(&self, bytes: &[u8]) -> PyResult<Owned<Tuple>> {
        let (mut places, mut pace) = (self.places(), Pace::default());
        Tuple::try_collect(
            (0..self.value_count)
                .map(|_| places.next().map(|(run, at)| pace.step().and_then(|()| run.read(&bytes[at..at + run.size])))),
        )
    }

    pub fn pack(&self, values: &[&Object]) -> PyResult<Owned<Bytes>> {
        let mut pace = Pace::default();
        Bytes::build(self.size, |out| {
            self.places().zip(values).try_for_each(|((run, at), value)| {
                pace.step().and_then(|()| run.write(value, &mut out[at..at + run.size]))
            })
        })
    }
}

/// Takes the next character of a format, and the count in front of it.
fn next_code(rest: &mut &[u8]) -> PyResult<Option<(usize, u8)>> {
    let mut count = None::<isize>;
    while let Some(&code) = rest.split_off_first() {
        match code {
            b' ' | 0x09..=0x0D if count.is_none() => {}
            b'0'..=b'9' => {
                let longer = count.unwrap_or(0).checked_mul(10).and_then(|tens| tens.checked_add((code - b'0').into()));
                count = Some(longer.ok_or_else(too_long)?);
            }
            _ => return Ok(Some((count.map_or(1, isize::unsigned_abs), code))),
        }
    }
    count.map_or(Ok(None), |_| Err(raise_own!(error, "repeat count given without format specifier")))
}

impl Run {
    #[inline]
    fn read(&self, bytes: &[u8]) -> PyResult<Owned> {
        match self.item {
            Item::Scalar(scalar) => scalar.read(bytes),
            Item::Complex(part) => {
                let [real, imag] = [0, part.size].map(|at| part.decode_float(part.load(&bytes[at..])));
                Value::new(real, imag).into_py()
            }
            Item::Counted if let [length, text @ ..] = bytes => text[..text.len().min((*length).into())].into_py(),
            Item::Bytes | Item::Counted => bytes.into_py(),
        }
    }

    /// Writes a value over zeroes.
    #[inline]
    fn write(&self, value: &Object, out: &mut [u8]) -> PyResult<()> {
        let code = char::from(self.code);
        let store_float = |scalar: Scalar, number: f64, out: &mut [u8]| {
            // CPython checks the range of a complex number only if its bytes are not in the machine's order.
            let is_unchecked = code == 'F' && scalar.is_big_endian == cfg!(target_endian = "big");
            let bits = if is_unchecked { Some((number as f32).to_bits().into()) } else { scalar.encode_float(number) };
            let too_large = || match value.is_a::<Int>() {
                true => raise_own!(error, "int too large to convert"),
                false => raise!(OverflowError, "float too large to pack with {} format", code.to_ascii_lowercase()),
            };
            bits.map(|bits| scalar.store(bits, out)).ok_or_else(too_large)
        };
        match self.item {
            Item::Scalar(scalar) if scalar.kind == Kind::Float => {
                let number = value.to_f64().catch(exc::Exception)?;
                store_float(scalar, number.ok_or_else(|| raise_own!(error, "required argument is not a float"))?, out)
            }
            Item::Scalar(scalar) => encode(scalar, code, value).map(|bits| scalar.store(bits, out)),
            Item::Complex(part) => {
                let number = value.extract::<Value>().catch(exc::Exception)?;
                let number = number.ok_or_else(|| raise_own!(error, "required argument is not a complex"))?;
                store_float(part, number.real, out).and_then(|()| store_float(part, number.imag, &mut out[part.size..]))
            }
            _ if !value.is_a::<Bytes>() && !value.is_a::<ByteArray>() => {
                Err(raise_own!(error, "argument for '{code}' must be a bytes object"))
            }
            Item::Bytes | Item::Counted => {
                let (header, room) = out.split_at_mut(usize::from(code == 'p').min(out.len()));
                let text = value.extract::<BytesLike<'_>>()?;
                let length = text.len().min(room.len());
                header.fill(length.min(255) as u8);
                room[..length].copy_from_slice(&text[..length]);
                Ok(())
            }
        }
    }
}

/// The bits of anything but a float.
#[inline]
fn encode(scalar: Scalar, code: char, value: &Object) -> PyResult<u64> {
    let bits = match scalar.kind {
        Kind::Char if !value.is_a::<Bytes>() => None,
        Kind::Signed | Kind::Unsigned | Kind::Pointer if !value.has_index() => {
            return Err(raise_own!(error, "required argument is not an integer"));
        }
        _ => scalar.encode(value)?,
    };
    bits.ok_or_else(|| match (scalar.kind, scalar.limits()) {
        (Kind::Char, _) => raise_own!(error, "char format requires a bytes object of length 1"),
        (Kind::Pointer, _) => raise_own!(error, "int too large to convert"),
        (_, (least, most)) => raise_own!(error, "'{code}' format requires {least} <= number <= {most}"),
    })
}
