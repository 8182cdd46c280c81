//! Reading marshalled values.

use rvm_bytecode::marshal::{DIGIT_BITS, MAX_DEPTH, tag};

use super::CodePolicy;
use super::input::Input;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::code::CodeParts;
use crate::types::complex::Complex;
use crate::types::{Code, FrozenSet, Set, Slice, codecs, ellipsis, float};

#[cold]
fn bad_data(reason: &str) -> Raised {
    raise!(ValueError, "bad marshal data ({reason})")
}

pub struct Reader<I> {
    input: I,
    policy: CodePolicy,
    /// The values that references can name. One that cannot exist before its parts is `None` until they are read.
    remembered: HeapVec<Option<Owned>>,
    /// How many items the open containers still expect. Each will take at least a byte.
    promised: usize,
    depth: usize,
    unverified: HeapVec<Owned<Code>>,
}

impl<I: Input> Reader<I> {
    pub fn new(input: I, policy: CodePolicy) -> Self {
        Self { input, policy, remembered: HeapVec::new(), promised: 0, depth: 0, unverified: HeapVec::new() }
    }

    pub fn read(mut self) -> PyResult<Owned> {
        let value = self.required("object")?;
        self.unverified.iter().try_for_each(|code| code.prepare()).map(|()| value)
    }

    #[inline]
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        if self.input.has(count)? { Ok(self.input.advance(count)) } else { Err(self.input.too_short()) }
    }

    fn array<const N: usize>(&mut self) -> PyResult<[u8; N]> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    fn expect(&mut self, count: usize) -> PyResult<()> {
        if self.input.has(count)? { Ok(()) } else { Err(raise!(EOFError, "EOF read where object expected")) }
    }

    fn byte(&mut self) -> PyResult<u8> {
        self.expect(1).map(|()| self.input.advance(1)[0])
    }

    fn int(&mut self) -> PyResult<i32> {
        self.array().map(i32::from_le_bytes)
    }

    fn size(&mut self, kind: &str) -> PyResult<usize> {
        usize::try_from(self.int()?).map_err(|_| bad_data(&format!("{kind} size out of range")))
    }

    /// Accepts the length of a container, if the input can hold its items beside all the others that are due.
    fn promise(&mut self, count: usize) -> PyResult<usize> {
        self.promised += count;
        self.expect(self.promised).map(|()| count)
    }

    fn promised_size(&mut self, kind: &str) -> PyResult<usize> {
        self.size(kind).and_then(|count| self.promise(count))
    }

    fn item(&mut self, container: &str) -> PyResult<Owned> {
        self.promised -= 1;
        self.required(container)
    }

    fn required(&mut self, place: &str) -> PyResult<Owned> {
        self.value()?.ok_or_else(|| raise!(TypeError, "NULL object in marshal data for {place}"))
    }

    /// The next value, or `None` for the mark that ends a dict.
    fn value(&mut self) -> PyResult<Option<Owned>> {
        let first = self.byte()?;
        if self.depth >= MAX_DEPTH {
            return Err(raise!(ValueError, "recursion limit exceeded"));
        }
        let kind = first & !tag::REMEMBERED;
        let fixed: &Object = match kind {
            tag::NULL => return Ok(None),
            tag::NONE => none(),
            tag::TRUE | tag::FALSE => Bool::of(kind == tag::TRUE),
            tag::ELLIPSIS => ellipsis(),
            tag::STOP_ITERATION => exc::StopIteration,
            tag::REFERENCE => return self.reference().map(Some),
            _ => return self.new_value(kind, first != kind).map(Some),
        };
        Ok(Some(fixed.retain()))
    }

    fn reference(&mut self) -> PyResult<Owned> {
        let number = self.int()? as usize;
        self.remembered.get(number).cloned().flatten().ok_or_else(|| bad_data("invalid reference"))
    }

    fn new_value(&mut self, kind: u8, is_remembered: bool) -> PyResult<Owned> {
        let number = is_remembered.then_some(self.remembered.len());
        if is_remembered {
            self.remembered.push(None)?;
        }
        check_stack(" while unmarshalling")?;
        poll()?;
        self.depth += 1;
        let value = match kind {
            tag::SMALL_TUPLE | tag::TUPLE => self.tuple(kind, number).into_py(),
            tag::LIST => self.list(number).into_py(),
            tag::DICT => self.dict(number).into_py(),
            tag::SET => self.set(number).into_py(),
            tag::FROZEN_SET => self.frozen_set(),
            tag::SLICE => {
                Slice::new(self.required("slice")?, self.required("slice")?, self.required("slice")?).into_py()
            }
            tag::CODE => self.code().into_py(),
            _ => self.atom(kind),
        }?;
        self.depth -= 1;
        self.remember(number, &value);
        Ok(value)
    }

    fn remember(&mut self, number: Option<usize>, value: &Object) {
        if let Some(number) = number {
            self.remembered[number] = Some(value.retain());
        }
    }

    #[inline(never)]
    fn atom(&mut self, kind: u8) -> PyResult<Owned> {
        match kind {
            tag::INT => self.int().into_py(),
            tag::INT64 => self.array().map(i64::from_le_bytes).into_py(),
            tag::LONG => self.long().into_py(),
            tag::FLOAT => self.float().into_py(),
            tag::TEXT_FLOAT => self.text_float().into_py(),
            tag::COMPLEX => Complex::new(self.float()?, self.float()?).into_py(),
            tag::TEXT_COMPLEX => Complex::new(self.text_float()?, self.text_float()?).into_py(),
            tag::BYTES => self.size("bytes object").and_then(|length| self.take(length).into_py()),
            tag::STR | tag::INTERNED | tag::ASCII | tag::ASCII_INTERNED => {
                self.size("string").and_then(|length| self.string(kind, length)).into_py()
            }
            tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED => {
                self.byte().and_then(|length| self.string(kind, length.into())).into_py()
            }
            _ => Err(bad_data("unknown type code")),
        }
    }

    fn float(&mut self) -> PyResult<f64> {
        self.array().map(f64::from_le_bytes)
    }

    fn text_float(&mut self) -> PyResult<f64> {
        let length = self.byte()?;
        let text = self.take(length.into())?;
        float::text::parse_exact(text)
            .ok_or_else(|| raise!(ValueError, "could not convert string to float: '{}'", text.escape_ascii()))
    }

    /// Two digits of the format make one digit of an `int`.
    fn long(&mut self) -> PyResult<Owned<Int>> {
        let count = self.int()?;
        let length = count.checked_abs().ok_or_else(|| bad_data("long size out of range"))? as usize;
        let (halves, _) = self.take(length * 2)?.as_chunks::<2>();
        if halves.iter().any(|&half| u16::from_le_bytes(half) >> DIGIT_BITS != 0) {
            return Err(bad_data("digit out of range in long"));
        }
        if halves.last() == Some(&[0, 0]) {
            return Err(bad_data("unnormalized long data"));
        }
        Int::build(length.div_ceil(2), |digits| {
            for (digit, pair) in digits.iter_mut().zip(halves.chunks(2)) {
                *digit = pair.iter().rfold(0, |high, &half| high << DIGIT_BITS | u32::from(u16::from_le_bytes(half)));
            }
            Ok(count < 0)
        })
    }

    fn string(&mut self, kind: u8, length: usize) -> PyResult<Owned<Str>> {
        let is_interned = matches!(kind, tag::INTERNED | tag::ASCII_INTERNED | tag::SHORT_ASCII_INTERNED);
        let bytes = self.take(length)?;
        let text = if matches!(kind, tag::STR | tag::INTERNED) {
            codecs::decode_utf8(bytes, "surrogatepass", true)?.0
        } else if is_interned && let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
            return Str::interned(text);
        } else {
            Str::from_units(bytes)?
        };
        if is_interned { text.intern() } else { Ok(text) }
    }

    fn tuple(&mut self, kind: u8, number: Option<usize>) -> PyResult<Owned<Tuple>> {
        let length = if kind == tag::TUPLE { self.size("tuple")? } else { self.byte()?.into() };
        self.promise(length)?;
        if number.is_none() || length == 0 {
            return Tuple::try_collect((0..length).map(|_| self.item("tuple")));
        }
        let tuple = Tuple::of_nones(length)?;
        self.remember(number, &tuple);
        for index in 0..length {
            tuple.replace_none(index, self.item("tuple")?);
        }
        Ok(tuple)
    }

    fn list(&mut self, number: Option<usize>) -> PyResult<Owned<List>> {
        let length = self.promised_size("list")?;
        let list = List::from_vec(HeapVec::with_capacity(length)?)?;
        self.remember(number, &list);
        (0..length).try_for_each(|_| list.push(self.item("list")?)).map(|()| list)
    }

    fn dict(&mut self, number: Option<usize>) -> PyResult<Owned<Dict>> {
        let dict = Dict::new()?;
        self.remember(number, &dict);
        while let Some(key) = self.value()?
            && let Some(value) = self.value()?
        {
            dict.set(&key, &value)?;
        }
        Ok(dict)
    }

    fn set(&mut self, number: Option<usize>) -> PyResult<Owned<Set>> {
        let (length, set) = (self.promised_size("set")?, Set::new()?);
        self.remember(number, &set);
        (0..length).try_for_each(|_| set.add(&*self.item("set")?).map(drop)).map(|()| set)
    }

    fn frozen_set(&mut self) -> PyResult<Owned> {
        let members = Tuple::try_collect((0..self.promised_size("set")?).map(|_| self.item("set")))?;
        FrozenSet::of_items(&members).into_py()
    }

    #[inline(never)]
    fn code(&mut self) -> PyResult<Owned<Code>> {
        if self.policy == CodePolicy::Refuse {
            return Err(raise!(ValueError, "unmarshalling code objects is disallowed"));
        }
        let code = Code::new(CodeParts {
            argument_count: self.count()?,
            positional_only_count: self.count()?,
            keyword_only_count: self.count()?,
            stack_size: self.count()?,
            flags: self.count()?,
            bytecode: self.part()?,
            constants: self.part()?,
            names: self.part()?,
            variable_names: self.part()?,
            variable_kinds: self.part()?,
            filename: self.part()?,
            name: self.part()?,
            qualified_name: self.part()?,
            first_line: self.int()?,
            line_table: self.part()?,
            exception_table: self.part()?,
            is_trusted: self.policy == CodePolicy::Trust,
        })?;
        if self.policy == CodePolicy::VerifyNow {
            self.unverified.push(code.clone())?;
        }
        Ok(code)
    }

    fn count(&mut self) -> PyResult<u32> {
        u32::try_from(self.int()?).map_err(|_| bad_data("negative count in code object"))
    }

    fn part<T: Class>(&mut self) -> PyResult<Owned<T>> {
        let part = self.required("code object")?;
        part.downcast_into().map_err(|_| bad_data("wrong type in code object"))
    }
}
