//! The native modules of the standard library, and the registry that `import` finds them in.

mod accounts;
mod arguments;
mod ast;
mod atexit;
mod contextvars;
mod errno;
mod fcntl;
pub mod io;
mod locale;
mod posix;
mod resource;
mod select;
mod signal;
mod stat;
mod subprocess;
mod thread;
mod time;
mod typing;
mod warnings;

use crate::object::NativeModule;

pub static REGISTRY: &[NativeModule] = &[
    // One module a line.
    accounts::Users::DEFINITION,
    accounts::Groups::DEFINITION,
    ast::Ast::DEFINITION,
    atexit::AtExit::DEFINITION,
    contextvars::ContextVars::DEFINITION,
    errno::ErrorNumbers::DEFINITION,
    fcntl::Fcntl::DEFINITION,
    io::Io::DEFINITION,
    locale::Locale::DEFINITION,
    posix::Posix::DEFINITION,
    resource::Resource::DEFINITION,
    select::Select::DEFINITION,
    signal::Signal::DEFINITION,
    stat::Stat::DEFINITION,
    subprocess::PosixSubprocess::DEFINITION,
    thread::Thread::DEFINITION,
    time::Time::DEFINITION,
    typing::Typing::DEFINITION,
    warnings::Warnings::DEFINITION,
];
