//! The C runtime as Python sees it: the bindings, what they lack, and Winsock's numbers for the errors of networks.

use std::ffi::c_char;

pub use libc::*;

pub const F_OK: i32 = 0;
pub const X_OK: i32 = 1;
pub const W_OK: i32 = 2;
pub const R_OK: i32 = 4;
pub const SIGBREAK: i32 = 21;

pub const EWOULDBLOCK: i32 = 10035;
pub const EINPROGRESS: i32 = 10036;
pub const EALREADY: i32 = 10037;
pub const ENOTSOCK: i32 = 10038;
pub const EAFNOSUPPORT: i32 = 10047;
pub const ECONNABORTED: i32 = 10053;
pub const ECONNRESET: i32 = 10054;
pub const EISCONN: i32 = 10056;
pub const ESHUTDOWN: i32 = 10058;
pub const ETIMEDOUT: i32 = 10060;
pub const ECONNREFUSED: i32 = 10061;

/// The start of `struct lconv`.
#[repr(C)]
pub struct Conventions {
    pub decimal_point: *const c_char,
    pub thousands_sep: *const c_char,
    pub grouping: *const c_char,
    pub int_curr_symbol: *const c_char,
    pub currency_symbol: *const c_char,
    pub mon_decimal_point: *const c_char,
    pub mon_thousands_sep: *const c_char,
    pub mon_grouping: *const c_char,
    pub positive_sign: *const c_char,
    pub negative_sign: *const c_char,
    pub int_frac_digits: i8,
    pub frac_digits: i8,
    pub p_cs_precedes: i8,
    pub p_sep_by_space: i8,
    pub n_cs_precedes: i8,
    pub n_sep_by_space: i8,
    pub p_sign_posn: i8,
    pub n_sign_posn: i8,
}

// SAFETY: those that are marked safe take only numbers, and `msvcrt.dll` answers a bad one with an error.
unsafe extern "C" {
    pub safe fn _errno() -> *mut i32;
    pub safe fn _getch() -> i32;
    pub safe fn _getche() -> i32;
    pub safe fn _getwch() -> u16;
    pub safe fn _getwche() -> u16;
    pub safe fn _kbhit() -> i32;
    pub safe fn _locking(fd: i32, mode: i32, count: i32) -> i32;
    pub safe fn _putch(byte: i32) -> i32;
    pub safe fn _putwch(unit: u16) -> u16;
    pub safe fn _setmode(fd: i32, mode: i32) -> i32;
    pub safe fn _umask(mask: i32) -> i32;
    pub safe fn _ungetwch(unit: u16) -> u16;
    pub safe fn localeconv() -> *const Conventions;
    pub fn wcscoll(left: *const u16, right: *const u16) -> i32;
    pub fn wcsftime(text: *mut u16, size: usize, format: *const u16, time: *const tm) -> usize;
    pub fn wcsxfrm(key: *mut u16, text: *const u16, size: usize) -> usize;
}
