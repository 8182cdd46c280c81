//! The Chinese, Japanese and Korean encodings.

#![forbid(unsafe_code)]
