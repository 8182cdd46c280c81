//! `Blob`: a value in the database, read and written in place.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::connection::Connection;
use super::error::Kind;
use super::library::OpenBlob;
use crate::object::within;
use crate::prelude::*;
use crate::types::bytes::{BytesLike, byte_value};
use crate::types::slice::{Selection, Slice};

#[layout]
pub struct Blob {
    base: Object,
    connection: Owned<Connection>,
    /// An operation counts it too, so that another thread can close the blob meanwhile.
    #[untraced]
    open: RefCell<Option<Rc<OpenBlob>>>,
    position: Cell<usize>,
    #[weaklist]
    weak_references: WeakList,
}

enum Key {
    Index(usize),
    Slice(Selection),
}

impl OpenBlob {
    fn bytes(&self, offset: usize, length: usize) -> PyResult<Owned<Bytes>> {
        Bytes::build(length, |room| self.read(offset, room))
    }

    fn key(&self, key: &Object) -> PyResult<Key> {
        if let Some(slice) = key.downcast::<Slice>() {
            return Ok(Key::Slice(slice.bounds()?.select(self.length)));
        }
        if !key.has_index() {
            return Err(raise!(TypeError, "Blob indices must be integers"));
        }
        let index = within(key.to_isize_or(exc::IndexError)?, self.length);
        index.map(Key::Index).ok_or_else(|| raise!(IndexError, "Blob index out of range"))
    }

    /// Where the bytes from the lowest to the highest that are selected start, and those bytes.
    fn span(&self, selection: Selection) -> PyResult<(usize, HeapVec<u8>)> {
        let (first, last) = (selection.position(0), selection.position(selection.count - 1));
        let mut bytes = HeapVec::filled(first.abs_diff(last) + 1, 0)?;
        self.read(first.min(last), &mut bytes).map(|()| (first.min(last), bytes))
    }
}

/// A value in the database as a file of fixed size.
#[class(name = "sqlite3.Blob", flags(DISALLOW_INSTANTIATION))]
impl Blob {
    pub fn new(connection: &Connection, open: OpenBlob) -> PyResult<Owned<Self>> {
        let (connection, open) = (connection.retain(), Some(Rc::new(open)).into());
        Self { base: Object::blank(), connection, open, position: 0.into(), weak_references: WeakList::empty() }
            .allocate()
    }

    fn opened(&self) -> PyResult<Rc<OpenBlob>> {
        self.connection.database()?;
        let open = self.open.borrow().clone();
        open.ok_or_else(|| Kind::Programming.raise("Cannot operate on a closed blob."))
    }

    /// Ends the use of the value.
    #[method]
    fn close(&self) -> PyResult<()> {
        self.connection.database()?;
        self.open.take().and_then(Rc::into_inner).map_or(Ok(()), OpenBlob::close)
    }

    /// Reads at most `length` bytes, or if that is negative all that are left.
    #[method]
    fn read(&self, #[default(-1)] length: i32) -> PyResult<Owned<Bytes>> {
        let (blob, position) = (self.opened()?, self.position.get());
        let bytes = blob.bytes(position, (length as usize).min(blob.length - position))?;
        self.position.set(position + bytes.len());
        Ok(bytes)
    }

    /// Writes over the bytes that come next.
    #[method]
    fn write(&self, data: BytesLike<'_>) -> PyResult<()> {
        let (blob, position) = (self.opened()?, self.position.get());
        if data.len() > blob.length - position {
            return Err(raise!(ValueError, "data longer than blob length"));
        }
        blob.write(position, &data).map(|()| self.position.set(position + data.len()))
    }

    /// Moves to an offset from the start, from the current position, or from the end.
    #[method]
    fn seek(&self, offset: i32, #[default(0)] origin: i32) -> PyResult<()> {
        let length = self.opened()?.length;
        let start = [0, self.position.get(), length].get(origin as usize).copied();
        let start =
            start.ok_or_else(|| raise!(ValueError, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END"))?;
        let target =
            offset.checked_add(start as i32).ok_or_else(|| raise!(OverflowError, "seek offset results in overflow"))?;
        let target = Some(target as usize).filter(|&target| target <= length);
        target.map(|target| self.position.set(target)).ok_or_else(|| raise!(ValueError, "offset out of blob range"))
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<usize> {
        self.opened().map(|_| self.position.get())
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self.opened().map(|_| self)
    }

    #[method]
    fn __exit__(&self, _type: &Object, _val: &Object, _tb: &Object) -> PyResult<bool> {
        self.opened()?;
        self.close().map(|()| false)
    }

    #[slot]
    fn mapping_length(&self) -> PyResult<usize> {
        Ok(self.opened()?.length)
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        let blob = self.opened()?;
        match blob.key(key)? {
            Key::Index(index) => blob.bytes(index, 1)?.as_slice()[0].into_py(),
            Key::Slice(selection) if selection.count == 0 => Bytes::empty().into_py(),
            Key::Slice(selection) if selection.step == 1 => {
                blob.bytes(selection.position(0), selection.count).into_py()
            }
            Key::Slice(selection) => {
                let (start, bytes) = blob.span(selection)?;
                HeapVec::collect(selection.positions().map(|position| bytes[position - start])).into_py()
            }
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        let (blob, what) = (self.opened()?, if key.is_a::<Slice>() { "slice" } else { "item" });
        let value = value.ok_or_else(|| raise!(TypeError, "Blob doesn't support {what} deletion"))?;
        let (selection, data) = match blob.key(key)? {
            Key::Index(index) => return blob.write(index, &[byte_value(value)?]),
            Key::Slice(selection) => (selection, value.buffer()?),
        };
        match data.len() {
            length if length != selection.count => Err(raise!(IndexError, "Blob slice assignment is wrong size")),
            0 => Ok(()),
            _ if selection.step == 1 => blob.write(selection.position(0), &data),
            _ => {
                let (start, mut bytes) = blob.span(selection)?;
                selection.positions().zip(&*data).for_each(|(position, &byte)| bytes[position - start] = byte);
                blob.write(start, &bytes)
            }
        }
    }
}
