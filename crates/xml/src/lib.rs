//! A streaming XML parser that behaves as Expat does.

#![forbid(unsafe_code)]
