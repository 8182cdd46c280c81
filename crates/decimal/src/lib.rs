//! Decimal floating-point arithmetic, after the General Decimal Arithmetic specification.
//!
//! An operation takes a [`Context`], rounds as that says, and records in it what befell. It fails only when the
//! [`Host`] refuses it memory or time. Numbers of up to 76 digits need no memory from the host.

#![forbid(unsafe_code)]

mod arithmetic;
mod comparison;
mod context;
mod digitwise;
mod elementary;
mod natural;
mod number;
mod power;
mod rounding;
mod short;
mod text;

pub use context::{Context, MAX_EXPONENT, MAX_PRECISION, Rounding, Status};
pub use natural::Natural;
pub use number::{Decimal, Kind};
pub use text::{Notation, Sink, Style};

/// The host has ended an operation, and knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

pub type Result<T> = std::result::Result<T, Stopped>;

/// Where long numbers get their memory, and who may interrupt long work.
pub trait Host {
    type Words: std::ops::DerefMut<Target = [u64]>;

    /// So many words, all zero. An operand or a precision can make the count absurd.
    fn allocate(count: usize) -> Result<Self::Words>;

    /// Called between bounded pieces of work.
    fn poll() -> Result<()>;
}
