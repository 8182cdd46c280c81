//! The format-specification mini-language, and the layout of numbers that it shares with `%`.

mod grouping;
mod number;
mod spec;

pub use grouping::Locale;
pub use number::{write_complex, write_float, write_int, write_printf_int};
pub use spec::{Align, Sign, Spec, Subject};

use crate::heap::HeapVec;
use crate::object::PyResult;

/// Where formatted text goes.
pub trait Output {
    /// Makes room for `count` more characters, so that an impossible width fails before any work is done.
    fn reserve(&mut self, count: usize) -> PyResult<()>;
    fn write_ascii(&mut self, text: &[u8]) -> PyResult<()>;
    fn write_repeated(&mut self, code_point: u32, count: usize) -> PyResult<()>;
}

/// For `bytes % ...`, whose padding is always ASCII.
impl Output for HeapVec<u8> {
    fn reserve(&mut self, count: usize) -> PyResult<()> {
        HeapVec::reserve(self, count)
    }

    fn write_ascii(&mut self, text: &[u8]) -> PyResult<()> {
        self.extend_from_slice(text)
    }

    fn write_repeated(&mut self, code_point: u32, count: usize) -> PyResult<()> {
        self.resize(self.len().saturating_add(count), code_point as u8)
    }
}
