//! The `rvm` command.

// Rust's own start-up would reopen closed standard descriptors and catch SIGSEGV, and scripts can tell.
#![cfg_attr(not(test), no_main)]

// Named here so that a new order of functions relinks the command, and does not rebuild the library.
const _: &[u8] = include_bytes!("../../os/layout.ld");

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> i32 {
    #[cfg(unix)]
    // SAFETY: this is the executable, which the system has mapped from its file.
    unsafe {
        rvm::internal::unload_relocations()
    };
    rvm::internal::main(std::env::args_os().collect())
}
