//! A Python 3.14 runtime behind a C ABI.
