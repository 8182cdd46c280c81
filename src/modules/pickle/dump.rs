//! Pickling the built-in types.

use super::buffer::PickleBuffer;
use super::errors::pickling_error;
use super::op;
use super::output::Output;
use super::pickler::Pickler;
use crate::modules::serializing::locate;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::set::AnySet;
use crate::types::{ByteArray, FrozenSet, Set, codecs};

/// How many items go between one mark and the opcode that adds them to their container.
pub const BATCH: usize = 1000;
/// Without a memo, cycles are looked for among the containers that are nested deeper than this.
const UNWATCHED_DEPTH: usize = 50;

pub struct Dumper<'a> {
    pub pickler: &'a Pickler,
    pub protocol: u8,
    pub is_binary: bool,
    pub output: Output,
    pub persistent_id: Option<Owned>,
    pub reducer_override: Option<Owned>,
    /// The addresses of the containers being written, when there is no memo.
    open: HeapVec<usize>,
}

impl<'a> Dumper<'a> {
    pub fn new(pickler: &'a Pickler) -> PyResult<Self> {
        let (protocol, is_binary) = (pickler.protocol.get(), pickler.binary.get() != 0);
        let (output, open) = (Output::new(pickler.write.get())?, HeapVec::new());
        Ok(Self { pickler, protocol, is_binary, output, persistent_id: None, reducer_override: None, open })
    }

    pub fn dump(mut self, object: &Object) -> PyResult<HeapVec<u8>> {
        if self.protocol >= 2 {
            self.output.with(op::PROTO, &[self.protocol])?;
        }
        if self.protocol >= 4 {
            self.output.open_frame()?;
        }
        self.save(object)?;
        self.output.op(op::STOP)?;
        self.output.finish()
    }

    #[inline]
    pub fn save(&mut self, object: &Object) -> PyResult<()> {
        self.output.pause()?;
        let id = self.persistent_id.as_ref().map(|persistent_id| persistent_id.call(&[object])).transpose()?;
        match id.filter(|id| !id.is_none()) {
            Some(id) => self.persistent(&id),
            None => self.value(object),
        }
    }

    fn persistent(&mut self, id: &Object) -> PyResult<()> {
        if self.is_binary {
            return self.value(id).and_then(|()| self.output.op(op::BINPERSID));
        }
        let not_ascii = || pickling_error(format_args!("persistent IDs in protocol 0 must be ASCII strings"));
        self.output.line(op::PERSID, id.str()?.as_ascii().ok_or_else(not_ascii)?.as_bytes())
    }

    fn value(&mut self, object: &Object) -> PyResult<()> {
        if let Some(number) = object.exact::<Int>() {
            return self.int(number);
        } else if let Some(number) = object.exact::<Float>() {
            return match self.is_binary {
                true => self.output.with(op::BINFLOAT, &number.value().to_be_bytes()),
                false => self.output.line(op::FLOAT, object.repr()?.raw_bytes()),
            };
        } else if object.is_none() {
            return self.output.op(op::NONE);
        } else if object.is_exact::<Bool>() {
            let (opcode, text) = if object.is(Bool::of(true)) { (op::NEWTRUE, b"01") } else { (op::NEWFALSE, b"00") };
            return if self.protocol >= 2 { self.output.op(opcode) } else { self.output.line(op::INT, text) };
        }
        match (self.number_of(object), object.exact::<Str>()) {
            (Some(number), _) => self.recall(number),
            (None, Some(text)) => self.string(text),
            (None, None) => self.compound(object),
        }
    }

    fn compound(&mut self, object: &Object) -> PyResult<()> {
        check_stack(" while pickling an object")?;
        poll()?;
        if let Some(dict) = object.exact::<Dict>() {
            self.watching(object, |this| this.dict(dict))
        } else if let Some(list) = object.exact::<List>() {
            self.watching(object, |this| this.list(list))
        } else if let Some(tuple) = object.exact::<Tuple>() {
            self.tuple(tuple)
        } else if let Some(bytes) = object.exact::<Bytes>() {
            self.bytes(bytes)
        } else if let Some(set) = AnySet::exact(object) {
            self.watching(object, |this| this.set(set))
        } else if let Some(array) = object.exact::<ByteArray>() {
            self.byte_array(array)
        } else if let Some(buffer) = object.exact::<PickleBuffer>() {
            self.buffer(buffer)
        } else {
            self.instance(object)
        }
    }

    fn watching(&mut self, container: &Object, write: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        if self.pickler.fast.get() == 0 {
            return write(self);
        }
        if self.open.iter().skip(UNWATCHED_DEPTH).any(|&id| id == container.id()) {
            let kind = container.type_name();
            return Err(raise!(
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {kind} at {container:p}"
            ));
        }
        self.open.push(container.id())?;
        write(self).inspect(|()| _ = self.open.pop())
    }

    #[inline]
    pub fn number_of(&self, object: &Object) -> Option<usize> {
        self.pickler.memo.borrow().get(object)
    }

    /// Writes a number of the memo with the first, second or third opcode: as text, as one byte or as four.
    fn memo_number(&mut self, [text, short, long]: [u8; 3], number: usize) -> PyResult<()> {
        match (u8::try_from(number), u32::try_from(number)) {
            _ if !self.is_binary => self.output.line(text, itoa::Buffer::new().format(number).as_bytes()),
            (Ok(number), _) => self.output.with(short, &[number]),
            (_, Ok(number)) => self.output.with(long, &number.to_le_bytes()),
            _ => Err(pickling_error(format_args!("memo id too large for LONG_BINGET"))),
        }
    }

    pub fn recall(&mut self, number: usize) -> PyResult<()> {
        self.memo_number([op::GET, op::BINGET, op::LONG_BINGET], number)
    }

    pub fn memoize(&mut self, object: &Object) -> PyResult<()> {
        if self.pickler.fast.get() != 0 {
            return Ok(());
        }
        let number = self.pickler.memo.borrow().len();
        self.pickler.memo.borrow_mut().set(object, number)?;
        if self.protocol >= 4 {
            self.output.op(op::MEMOIZE)
        } else {
            self.memo_number([op::PUT, op::BINPUT, op::LONG_BINPUT], number)
        }
    }

    #[inline]
    fn int(&mut self, number: &Int) -> PyResult<()> {
        match number.to_i64().and_then(|value| i32::try_from(value).ok()) {
            Some(value) if !self.is_binary => self.output.line(op::INT, itoa::Buffer::new().format(value).as_bytes()),
            Some(value @ 0..=0xFF) => self.output.with(op::BININT1, &[value as u8]),
            Some(value @ 0..=0xFFFF) => self.output.with(op::BININT2, &(value as u16).to_le_bytes()),
            Some(value) => self.output.with(op::BININT, &value.to_le_bytes()),
            None => self.long(number),
        }
    }

    fn long(&mut self, number: &Int) -> PyResult<()> {
        if self.protocol < 2 {
            self.output.with(op::LONG, number.to_text(10)?.raw_bytes())?;
            return self.output.raw(b"L\n");
        }
        let mut bytes = HeapVec::filled(size_of_val(number.digits()) + 1, 0)?;
        number.to_bytes_into(&mut bytes, true, true)?;
        while let [.., 0..0x80, 0] | [.., 0x80..=0xFF, 0xFF] = bytes[..] {
            bytes.pop();
        }
        match (u8::try_from(bytes.len()), i32::try_from(bytes.len())) {
            (Ok(length), _) => self.output.with(op::LONG1, &[length])?,
            (_, Ok(length)) => self.output.with(op::LONG4, &length.to_le_bytes())?,
            _ => return Err(raise!(OverflowError, "int too large to pickle")),
        }
        self.output.raw(&bytes)
    }

    /// Writes content with the opcode for a length of one, four or eight bytes.
    #[inline]
    fn sized(
        &mut self,
        (short, usual, long): (Option<u8>, u8, u8),
        content: &[u8],
        whole: Option<&Object>,
    ) -> PyResult<()> {
        let (opcode, width) = match (short, content.len()) {
            (Some(short), ..=0xFF) => (short, 1),
            (_, ..=0xFFFF_FFFF) => (usual, 4),
            _ if self.protocol >= 4 => (long, 8),
            _ => {
                return Err(raise!(
                    OverflowError,
                    "serializing more than 4 GiB at once requires pickle protocol 4 or higher"
                ));
            }
        };
        self.output.counted(opcode, width, content, whole)
    }

    fn string(&mut self, text: &Str) -> PyResult<()> {
        let opcodes = ((self.protocol >= 4).then_some(op::SHORT_BINUNICODE), op::BINUNICODE, op::BINUNICODE8);
        if !self.is_binary {
            self.escaped_string(text)?;
        } else if text.is_ascii() {
            self.sized(opcodes, text.raw_bytes(), None)?;
        } else {
            let encoded = codecs::encode_utf8(text, "surrogatepass")?;
            self.sized(opcodes, encoded.as_slice(), Some(&encoded))?;
        }
        self.memoize(text)
    }

    /// Protocol 0 has a string on one line, as `raw_unicode_escape` reads it.
    fn escaped_string(&mut self, text: &Str) -> PyResult<()> {
        self.output.op(op::UNICODE)?;
        let mut pace = Pace::default();
        for code in text.chars() {
            pace.step()?;
            match code {
                0x10000.. => self.output.raw(format!("\\U{code:08x}").as_bytes()),
                0x100.. | 0 | 0x0A | 0x0D | 0x1A | 0x5C => self.output.raw(format!("\\u{code:04x}").as_bytes()),
                _ => self.output.raw(&[code as u8]),
            }?;
        }
        self.output.raw(b"\n")
    }

    fn immutable_content(&mut self, content: &[u8], whole: &Object) -> PyResult<()> {
        self.sized((Some(op::SHORT_BINBYTES), op::BINBYTES, op::BINBYTES8), content, Some(whole))?;
        self.memoize(whole)
    }

    fn mutable_content(&mut self, content: &[u8], whole: &Object) -> PyResult<()> {
        self.output.counted(op::BYTEARRAY8, 8, content, Some(whole))?;
        self.memoize(whole)
    }

    fn bytes(&mut self, bytes: &Bytes) -> PyResult<()> {
        if self.protocol >= 3 {
            self.immutable_content(bytes.as_slice(), bytes)
        } else if bytes.is_empty() {
            self.as_call(bytes, Bytes::type_object(), Tuple::empty())
        } else {
            let encode = crate::runtime::import_from("codecs", name!("encode"))?;
            self.as_call(bytes, &encode, (Str::from_units(bytes.as_slice())?, name!("latin1")))
        }
    }

    fn byte_array(&mut self, array: &ByteArray) -> PyResult<()> {
        if self.protocol >= 5 {
            self.mutable_content(&array.pin(), array)
        } else if array.is_empty() {
            self.as_call(array, ByteArray::type_object(), Tuple::empty())
        } else {
            let content = Bytes::new(&array.pin())?;
            self.as_call(array, ByteArray::type_object(), (content,))
        }
    }

    fn buffer(&mut self, buffer: &PickleBuffer) -> PyResult<()> {
        if self.protocol < 5 {
            return Err(pickling_error(format_args!("PickleBuffer can only be pickled with protocol >= 5")));
        }
        let Some(view) = buffer.view()?.flattened()? else {
            return Err(pickling_error(format_args!(
                "PickleBuffer can not be pickled when pointing to a non-contiguous buffer"
            )));
        };
        let (is_readonly, content) = (view.arrangement()?.is_readonly, view.buffer()?);
        let is_in_band =
            self.pickler.buffer_callback.get().map_or(Ok(true), |callback| callback.call(&[buffer])?.is_true())?;
        match (is_in_band, is_readonly) {
            (true, true) => self.immutable_content(&content, buffer),
            (true, false) => self.mutable_content(&content, buffer),
            (false, true) => self.output.raw(&[op::NEXT_BUFFER, op::READONLY_BUFFER]),
            (false, false) => self.output.op(op::NEXT_BUFFER),
        }
    }

    #[inline]
    pub fn item(&mut self, container: &Object, index: usize, item: &Object) -> PyResult<()> {
        self.save(item).map_err(|raised| locate(raised, container, || Ok(format!("item {index}"))))
    }

    #[inline]
    pub fn entry(&mut self, container: &Object, key: &Object, value: &Object) -> PyResult<()> {
        self.save(key)?;
        self.save(value).map_err(|raised| locate(raised, container, || Ok(format!("item {}", key.repr()?))))
    }

    fn tuple(&mut self, tuple: &Tuple) -> PyResult<()> {
        if tuple.is_empty() {
            return self.output.raw(if self.is_binary { &[op::EMPTY_TUPLE] } else { &[op::MARK, op::TUPLE] });
        }
        let short = [op::TUPLE1, op::TUPLE2, op::TUPLE3].get(tuple.len() - 1).filter(|_| self.protocol >= 2);
        if short.is_none() {
            self.output.op(op::MARK)?;
        }
        tuple.iter().enumerate().try_for_each(|(index, item)| self.item(tuple, index, item))?;
        // If an item led back to the tuple, it has been built there, and these items are left over.
        let Some(number) = self.number_of(tuple) else {
            return self.output.op(*short.unwrap_or(&op::TUPLE)).and_then(|()| self.memoize(tuple));
        };
        match short {
            None if self.is_binary => self.output.op(op::POP_MARK)?,
            _ => (0..tuple.len() + usize::from(short.is_none())).try_for_each(|_| self.output.op(op::POP))?,
        }
        self.recall(number)
    }

    /// Writes items in batches, each between a mark and `many`. If `one` is given, that adds a batch's only item.
    #[inline]
    pub fn batches<T>(
        &mut self,
        items: impl Iterator<Item = PyResult<T>>,
        (one, many): (Option<u8>, u8),
        mut write: impl FnMut(&mut Self, usize, T) -> PyResult<()>,
    ) -> PyResult<()> {
        let mut items = items.enumerate().peekable();
        while let Some((index, first)) = items.next() {
            let first = first?;
            poll()?;
            if let Some(one) = one.filter(|_| self.protocol == 0 || items.peek().is_none()) {
                write(self, index, first)?;
                self.output.op(one)?;
                continue;
            }
            self.output.op(op::MARK)?;
            write(self, index, first)?;
            items.by_ref().take(BATCH - 1).try_for_each(|(index, item)| write(self, index, item?))?;
            self.output.op(many)?;
        }
        Ok(())
    }

    fn list(&mut self, list: &List) -> PyResult<()> {
        self.output.raw(if self.is_binary { &[op::EMPTY_LIST] } else { &[op::MARK, op::LIST] })?;
        self.memoize(list)?;
        let one = (self.protocol == 0 || list.len() == 1).then_some(op::APPEND);
        self.batches(list.iter().map(Ok), (one, op::APPENDS), |this, index, item| this.item(list, index, &item))
    }

    fn dict(&mut self, dict: &Dict) -> PyResult<()> {
        self.output.raw(if self.is_binary { &[op::EMPTY_DICT] } else { &[op::MARK, op::DICT] })?;
        self.memoize(dict)?;
        let (length, one) = (dict.len(), (self.protocol == 0 || dict.len() == 1).then_some(op::SETITEM));
        self.batches(dict.entries().map(Ok), (one, op::SETITEMS), |this, _, (key, value)| {
            this.entry(dict, &key, &value)?;
            if dict.len() == length {
                Ok(())
            } else {
                Err(raise!(RuntimeError, "dictionary changed size during iteration"))
            }
        })
    }

    fn set(&mut self, set: &AnySet) -> PyResult<()> {
        if self.protocol < 4 {
            return self.as_call(set, set.class(), (List::collect(set.iter())?,));
        }
        let length = set.len();
        let element = |this: &mut Self, member: Owned| {
            this.save(&member).map_err(|raised| locate(raised, set, || Ok("element".into())))?;
            if set.len() == length { Ok(()) } else { Err(raise!(RuntimeError, "set changed size during iteration")) }
        };
        if set.is_exact::<Set>() {
            self.output.op(op::EMPTY_SET)?;
            self.memoize(set)?;
            return self.batches(set.iter().map(Ok), (None, op::ADDITEMS), |this, _, member| element(this, member));
        }
        debug_assert!(set.is_exact::<FrozenSet>());
        self.output.op(op::MARK)?;
        set.iter().try_for_each(|member| element(self, member))?;
        match self.number_of(set) {
            Some(number) => self.output.op(op::POP_MARK).and_then(|()| self.recall(number)),
            None => self.output.op(op::FROZENSET).and_then(|()| self.memoize(set)),
        }
    }
}
