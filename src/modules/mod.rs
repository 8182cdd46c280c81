//! The native modules of the standard library, and the registry that `import` finds them in.
//!
//! They are safe Rust. `unsafe` is allowed in the `library` that wraps a C library, and where memory is lent as a buffer.

#![deny(unsafe_code)]

mod abc;
#[cfg(unix)]
mod accounts;
pub mod arguments;
mod array;
mod ast;
mod asyncio;
mod atexit;
mod binascii;
mod bisect;
mod builtins;
mod codecs;
pub mod collections;
mod compression;
mod contextvars;
mod csv;
#[cfg(all(unix, feature = "ctypes"))]
mod ctypes;
mod datetime;
mod decimal;
mod errno;
pub mod faulthandler;
#[cfg(unix)]
mod fcntl;
mod foreign;
mod functools;
mod gc;
mod hashes;
mod heapq;
mod imp;
pub mod io;
mod itertools;
mod json;
mod locale;
mod lsprof;
mod marshal;
mod math;
#[cfg(unix)]
mod mmap;
#[cfg(feature = "cjk")]
mod multibyte;
#[cfg(unix)]
mod multiprocessing;
mod opcode;
mod operator;
pub mod pickle;
mod posix;
mod queue;
mod random;
mod remote_debugging;
#[cfg(unix)]
mod resource;
mod rvm;
#[cfg(unix)]
mod select;
mod serializing;
mod signal;
#[cfg(unix)]
pub mod socket;
#[cfg(feature = "sqlite")]
mod sqlite;
mod sre;
#[cfg(all(unix, feature = "ssl"))]
mod ssl;
mod stat;
mod statistics;
mod string;
mod structs;
#[cfg(unix)]
mod subprocess;
mod suggestions;
mod symtable;
pub mod sys;
mod sysconfig;
#[cfg(unix)]
mod syslog;
#[cfg(unix)]
mod termios;
mod thread;
mod time;
mod tokenize;
mod tracemalloc;
mod types;
mod typing;
mod unicodedata;
mod uuid;
mod warnings;
mod weakref;
#[cfg(windows)]
mod windows;
#[cfg(feature = "xml")]
mod xml;
mod zoneinfo;

use crate::object::NativeModule;

pub static REGISTRY: &[NativeModule] = &[
    // One module a line.
    abc::Abc::DEFINITION,
    #[cfg(unix)]
    accounts::Users::DEFINITION,
    #[cfg(unix)]
    accounts::Groups::DEFINITION,
    array::Arrays::DEFINITION,
    ast::Ast::DEFINITION,
    asyncio::Asyncio::DEFINITION,
    atexit::AtExit::DEFINITION,
    binascii::BinAscii::DEFINITION,
    bisect::Bisect::DEFINITION,
    builtins::Builtins::DEFINITION,
    codecs::Codecs::DEFINITION,
    collections::Collections::DEFINITION,
    #[cfg(feature = "bz2")]
    compression::bz2::Bz2::DEFINITION,
    #[cfg(feature = "lzma")]
    compression::lzma::Lzma::DEFINITION,
    compression::zlib::Zlib::DEFINITION,
    #[cfg(feature = "zstd")]
    compression::zstd::Zstd::DEFINITION,
    contextvars::ContextVars::DEFINITION,
    #[cfg(all(unix, feature = "ctypes"))]
    ctypes::Ctypes::DEFINITION,
    csv::Csv::DEFINITION,
    datetime::DateTimes::DEFINITION,
    decimal::Decimals::DEFINITION,
    errno::ErrorNumbers::DEFINITION,
    faulthandler::FaultHandler::DEFINITION,
    #[cfg(unix)]
    fcntl::Fcntl::DEFINITION,
    functools::Functools::DEFINITION,
    gc::Gc::DEFINITION,
    hashes::Blake2::DEFINITION,
    hashes::Hmacs::DEFINITION,
    hashes::Md5::DEFINITION,
    #[cfg(all(unix, feature = "ssl"))]
    hashes::openssl::HashLib::DEFINITION,
    hashes::Sha1::DEFINITION,
    hashes::Sha2::DEFINITION,
    hashes::Sha3::DEFINITION,
    heapq::HeapQueue::DEFINITION,
    imp::Imp::DEFINITION,
    io::Io::DEFINITION,
    itertools::Itertools::DEFINITION,
    json::Json::DEFINITION,
    locale::Locale::DEFINITION,
    lsprof::Profiling::DEFINITION,
    marshal::Marshal::DEFINITION,
    math::Math::DEFINITION,
    math::complex::ComplexMath::DEFINITION,
    #[cfg(unix)]
    mmap::MemoryMaps::DEFINITION,
    #[cfg(unix)]
    multiprocessing::Multiprocessing::DEFINITION,
    #[cfg(unix)]
    multiprocessing::SharedMemory::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::Multibyte::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::HongKong::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::Iso2022::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::Japanese::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::Korean::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::SimplifiedChinese::DEFINITION,
    #[cfg(feature = "cjk")]
    multibyte::Taiwanese::DEFINITION,
    opcode::Opcodes::DEFINITION,
    operator::Operator::DEFINITION,
    pickle::Pickle::DEFINITION,
    posix::Posix::DEFINITION,
    queue::Queue::DEFINITION,
    random::Randomness::DEFINITION,
    remote_debugging::RemoteDebugging::DEFINITION,
    #[cfg(unix)]
    resource::Resource::DEFINITION,
    rvm::Rvm::DEFINITION,
    #[cfg(unix)]
    select::Select::DEFINITION,
    signal::Signal::DEFINITION,
    #[cfg(unix)]
    socket::Sockets::DEFINITION,
    #[cfg(feature = "sqlite")]
    sqlite::Sqlite::DEFINITION,
    sre::Sre::DEFINITION,
    #[cfg(all(unix, feature = "ssl"))]
    ssl::Tls::DEFINITION,
    stat::Stat::DEFINITION,
    statistics::Statistics::DEFINITION,
    string::Strings::DEFINITION,
    structs::Structs::DEFINITION,
    #[cfg(unix)]
    subprocess::PosixSubprocess::DEFINITION,
    suggestions::Suggestions::DEFINITION,
    symtable::SymbolTable::DEFINITION,
    sysconfig::SysConfig::DEFINITION,
    sys::Sys::DEFINITION,
    #[cfg(unix)]
    syslog::Syslog::DEFINITION,
    #[cfg(unix)]
    termios::Termios::DEFINITION,
    thread::Thread::DEFINITION,
    time::Time::DEFINITION,
    tokenize::Tokenize::DEFINITION,
    tracemalloc::TraceMalloc::DEFINITION,
    types::Types::DEFINITION,
    typing::Typing::DEFINITION,
    unicodedata::UnicodeData::DEFINITION,
    uuid::Uuid::DEFINITION,
    warnings::Warnings::DEFINITION,
    weakref::WeakRef::DEFINITION,
    #[cfg(windows)]
    windows::Msvcrt::DEFINITION,
    #[cfg(windows)]
    windows::WinApi::DEFINITION,
    #[cfg(windows)]
    windows::WinReg::DEFINITION,
    #[cfg(feature = "xml")]
    xml::expat::Expat::DEFINITION,
    #[cfg(feature = "xml")]
    xml::tree::ElementTree::DEFINITION,
    zoneinfo::Zones::DEFINITION,
];

pub fn find(name: &str) -> Option<&'static NativeModule> {
    REGISTRY.iter().find(|module| module.name == name)
}

/// Ends the threads that modules keep for an instance which a host is freeing.
pub fn before_shutdown() {
    faulthandler::call_off_watchdog();
}
