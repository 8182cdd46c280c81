//! The machine that runs a pickle: its stack, its memo, and the opcodes for the built-in types.

use super::errors::{malformed, unpickling_error};
use super::input::Input;
use super::unpickler::Unpickler;
use super::{HIGHEST_PROTOCOL, op};
use crate::object::borrow_all;
use crate::prelude::*;
use crate::types::float::text::parse_exact;
use crate::types::{ByteArray, FrozenSet, MemoryView, Set, codecs};

/// The stack starts with room for so many.
const USUAL_DEPTH: usize = 64;

pub struct Loader<'a> {
    pub unpickler: &'a Unpickler,
    pub input: Input,
    /// What a subclass has in place of the native method.
    pub find_class: Option<Owned>,
    stack: HeapVec<Owned>,
    /// The height of the stack at each mark. Nothing reaches under the last.
    marks: HeapVec<usize>,
}

impl<'a> Loader<'a> {
    pub fn new(unpickler: &'a Unpickler, input: Input) -> Self {
        Self { unpickler, input, find_class: None, stack: HeapVec::new(), marks: HeapVec::new() }
    }

    pub fn load(mut self) -> PyResult<Owned> {
        self.unpickler.protocol.set(0);
        self.stack.reserve(USUAL_DEPTH)?;
        loop {
            poll()?;
            if !self.input.has(1)? {
                return Err(raise!(EOFError, "Ran out of input"));
            }
            match self.input.array()? {
                [op::STOP] => return self.input.settle().and_then(|()| self.pop()),
                [opcode] => self.step(opcode)?,
            }
        }
    }

    /// Where the top `count` entries start.
    #[inline]
    fn last(&self, count: usize) -> PyResult<usize> {
        let start = self.stack.len().checked_sub(count).filter(|start| start >= self.marks.last().unwrap_or(&0));
        start.ok_or_else(|| {
            malformed(if self.marks.is_empty() { "unpickling stack underflow" } else { "unexpected MARK found" })
        })
    }

    #[inline]
    pub fn top(&self) -> PyResult<&Owned> {
        self.last(1).map(|index| &self.stack[index])
    }

    #[inline]
    pub fn pop(&mut self) -> PyResult<Owned> {
        self.last(1).map(|index| self.stack.remove(index))
    }

    fn pop_mark(&mut self) -> PyResult<usize> {
        self.marks.pop().ok_or_else(|| malformed("could not find MARK"))
    }

    /// Pops the entries from `start` on, after `use_them`.
    #[inline]
    fn take<R>(&mut self, start: usize, use_them: impl FnOnce(&[&Object]) -> PyResult<R>) -> PyResult<R> {
        use_them(borrow_all(&self.stack[start..])).inspect(|_| self.stack.truncate(start))
    }

    pub fn take_marked<R>(&mut self, use_them: impl FnOnce(&[&Object]) -> PyResult<R>) -> PyResult<R> {
        self.pop_mark().and_then(|start| self.take(start, use_them))
    }

    /// Moves the entries from `start` on into the container under them.
    #[inline]
    fn fill(&mut self, start: usize, add: impl FnOnce(&Object, &[&Object]) -> PyResult<()>) -> PyResult<()> {
        let container = &self.stack[self.last(self.stack.len() - start + 1)?];
        if start < self.stack.len() {
            add(container, borrow_all(&self.stack[start..]))?;
            self.stack.truncate(start);
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, opcode: u8) -> PyResult<()> {
        match opcode {
            op::PROTO => match self.input.array()? {
                [protocol @ ..=HIGHEST_PROTOCOL] => self.unpickler.protocol.set(protocol),
                [protocol] => return Err(raise!(ValueError, "unsupported pickle protocol: {protocol}")),
            },
            op::FRAME => self.input.start_frame()?,
            op::MARK => self.marks.push(self.stack.len())?,
            op::POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            op::POP => drop(self.pop()?),
            op::POP_MARK => self.take_marked(|_| Ok(()))?,
            op::MEMOIZE => {
                let number = self.unpickler.memo.borrow().len();
                self.remember(number)?;
            }
            op::BINPUT => self.input.size::<1>().and_then(|number| self.remember(number))?,
            op::LONG_BINPUT => self.input.size::<4>().and_then(|number| self.remember(number))?,
            op::PUT => {
                let number = usize::try_from(self.decimal()?);
                self.remember(number.map_err(|_| raise!(ValueError, "negative PUT argument"))?)?;
            }
            op::APPEND => self.fill(self.last(1)?, append)?,
            op::APPENDS => self.pop_mark().and_then(|start| self.fill(start, append))?,
            op::SETITEM => self.fill(self.last(2)?, set_items)?,
            op::SETITEMS => self.pop_mark().and_then(|start| self.fill(start, set_items))?,
            op::ADDITEMS => self.pop_mark().and_then(|start| self.fill(start, add))?,
            op::BUILD => self.build()?,
            _ => {
                let value = self.value(opcode)?;
                self.stack.push(value)?;
            }
        }
        Ok(())
    }

    /// Runs an opcode that ends by pushing something.
    #[inline]
    fn value(&mut self, opcode: u8) -> PyResult<Owned> {
        let input = &mut self.input;
        match opcode {
            op::NONE => ().into_py(),
            op::NEWTRUE | op::NEWFALSE => (opcode == op::NEWTRUE).into_py(),
            op::BININT1 => input.size::<1>().into_py(),
            op::BININT2 => input.size::<2>().into_py(),
            op::BININT => input.array().map(i32::from_le_bytes).into_py(),
            op::LONG1 => Int::from_bytes(input.counted::<1>()?, true, true).into_py(),
            op::LONG4 => Int::from_bytes(input.signed_counted("LONG")?, true, true).into_py(),
            op::BINFLOAT => input.array().map(f64::from_be_bytes).into_py(),
            op::SHORT_BINUNICODE => text(input.counted::<1>()?),
            op::BINUNICODE => text(input.counted::<4>()?),
            op::BINUNICODE8 => text(input.counted::<8>()?),
            op::SHORT_BINBYTES => input.counted::<1>().into_py(),
            op::BINBYTES => input.counted::<4>().into_py(),
            op::BINBYTES8 => input.counted::<8>().into_py(),
            op::BYTEARRAY8 => ByteArray::new(input.counted::<8>()?).into_py(),
            op::BINGET => input.size::<1>().and_then(|number| self.recall(number as isize)),
            op::LONG_BINGET => input.size::<4>().and_then(|number| self.recall(number as isize)),
            op::EMPTY_TUPLE => Tuple::empty().into_py(),
            op::EMPTY_LIST => List::new().into_py(),
            op::EMPTY_DICT => Dict::new().into_py(),
            op::EMPTY_SET => Set::new().into_py(),
            op::TUPLE1..=op::TUPLE3 => {
                self.take(self.last(usize::from(opcode - op::TUPLE1) + 1)?, Tuple::new).into_py()
            }
            op::TUPLE => self.take_marked(Tuple::new).into_py(),
            _ => self.rare_value(opcode),
        }
    }

    #[inline(never)]
    fn rare_value(&mut self, opcode: u8) -> PyResult<Owned> {
        match opcode {
            op::DUP => self.top().into_py(),
            op::GET => self.decimal().and_then(|number| self.recall(number)),
            op::LIST => self.take_marked(|items| List::collect(items.iter().copied())).into_py(),
            op::FROZENSET => self.take_marked(|items| FrozenSet::of_items(&*Tuple::new(items)?)).into_py(),
            op::DICT => self.take_marked(|items| match items.len() % 2 {
                0 => Dict::new().and_then(|dict| set_items(&dict, items).map(|()| dict)).into_py(),
                _ => Err(malformed("odd number of items for DICT")),
            }),
            op::INT => match self.input.nonempty_line()? {
                b"00" => false.into_py(),
                b"01" => true.into_py(),
                digits => Int::parse(digits, 10).into_py(),
            },
            op::LONG => self
                .input
                .nonempty_line()
                .and_then(|line| Int::parse(line.strip_suffix(b"L").unwrap_or(line), 10))
                .into_py(),
            op::FLOAT => {
                let number = parse_exact(self.input.nonempty_line()?);
                number.ok_or_else(|| raise!(ValueError, "could not convert string to float")).into_py()
            }
            op::UNICODE => codecs::decode(self.input.line()?, "raw_unicode_escape", "strict").into_py(),
            op::STRING | op::BINSTRING | op::SHORT_BINSTRING => self.old_string(opcode),
            op::NEXT_BUFFER => {
                let missing =
                    || malformed("pickle stream refers to out-of-band data but no *buffers* argument was given");
                let buffer = self.unpickler.buffers.get().ok_or_else(missing)?.next_item()?;
                buffer.ok_or_else(|| malformed("not enough out-of-band buffers"))
            }
            op::READONLY_BUFFER => {
                let buffer = self.pop()?;
                let view = MemoryView::new(&buffer)?;
                if view.arrangement()?.is_readonly { Ok(buffer) } else { view.call_method(name!("toreadonly"), &[]) }
            }
            _ => self.instance(opcode),
        }
    }

    fn decimal(&mut self) -> PyResult<isize> {
        Int::parse(self.input.nonempty_line()?, 10)?.extract()
    }

    #[inline]
    fn remember(&mut self, number: usize) -> PyResult<()> {
        let object = self.top()?.clone();
        let old = self.unpickler.memo.borrow_mut().replace(number, object);
        old.map(drop)
    }

    #[inline]
    fn recall(&self, number: isize) -> PyResult<Owned> {
        let object = self.unpickler.memo.borrow().get(number as usize);
        object.ok_or_else(|| unpickling_error(format_args!("Memo value not found at index {number}")))
    }

    /// One of Python 2's strings, which are text or bytes as the caller wishes.
    fn old_string(&mut self, opcode: u8) -> PyResult<Owned> {
        let bytes = match opcode {
            op::SHORT_BINSTRING => self.input.counted::<1>().into_py()?,
            op::BINSTRING => self.input.signed_counted("BINSTRING").into_py()?,
            _ => match self.input.line()? {
                [b'"', escaped @ .., b'"'] | [b'\'', escaped @ .., b'\''] => {
                    let decode = crate::runtime::import_from("_codecs", name!("escape_decode"))?;
                    decode.call(&[&*Bytes::new(escaped)?])?.item_at(0)?
                }
                _ => return Err(malformed("the STRING opcode argument must be quoted")),
            },
        };
        let (encoding, errors) = self.unpickler.decoding.borrow().clone();
        if encoding == "bytes" { Ok(bytes) } else { codecs::decode(&bytes.buffer()?, &encoding, &errors).into_py() }
    }
}

#[inline]
fn text(bytes: &[u8]) -> PyResult<Owned> {
    codecs::decode_utf8(bytes, "surrogatepass", true)?.0.into_py()
}

fn call_with_each(method: &Object, items: &[&Object]) -> PyResult<()> {
    items.iter().try_for_each(|item| method.call(&[item]).map(drop))
}

fn append(container: &Object, items: &[&Object]) -> PyResult<()> {
    if let Some(list) = container.exact::<List>() {
        return list.edit(|own| own.extend(items.iter().map(|item| item.to_object())));
    }
    match container.find_attr(name!("extend"))? {
        Some(extend) => extend.call(&[&*List::collect(items.iter().copied())?]).map(drop),
        None => call_with_each(&*container.get_attr(name!("append"))?, items),
    }
}

fn set_items(container: &Object, items: &[&Object]) -> PyResult<()> {
    let (pairs, []) = items.as_chunks() else { return Err(malformed("odd number of items for SETITEMS")) };
    match container.exact::<Dict>() {
        Some(dict) => {
            dict.reserve(pairs.len()).and_then(|()| pairs.iter().try_for_each(|[key, value]| dict.set(key, value)))
        }
        None => pairs.iter().try_for_each(|[key, value]| container.set_item(key, value)),
    }
}

fn add(container: &Object, items: &[&Object]) -> PyResult<()> {
    match container.downcast::<Set>() {
        Some(set) => items.iter().try_for_each(|item| set.add(item).map(drop)),
        None => call_with_each(&*container.get_attr(name!("add"))?, items),
    }
}
