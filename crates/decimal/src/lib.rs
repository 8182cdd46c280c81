//! Decimal floating-point arithmetic.

#![forbid(unsafe_code)]
