//! Compiles the variadic shims, generates `rvm.h`, and says how to link.

#[path = "build/header.rs"]
mod header;

use std::env;
use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for input in ["src/cpython/variadic.c", "src/embed", "cbindgen.toml", "build"] {
        println!("cargo::rerun-if-changed={input}");
    }

    header::generate(&out);

    // The tests compile C for the same machine.
    println!("cargo::rustc-env=RVM_TARGET={}", env::var("TARGET").expect("cargo sets TARGET"));

    // C libraries that are built so have larger frames.
    println!("cargo::rustc-check-cfg=cfg(barely_optimized)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0" || level == "1") {
        println!("cargo::rustc-cfg=barely_optimized");
    }

    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        // As much stack as the command has elsewhere.
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{}", 8 << 20);
    } else {
        link_for_unix();
    }
}

fn link_for_unix() {
    cc::Build::new().file("src/cpython/variadic.c").warnings_into_errors(true).compile("rvm_variadic");

    // Extensions find the C API in the executable.
    for target in ["bins", "tests"] {
        println!("cargo::rustc-link-arg-{target}=-Wl,--export-dynamic-symbol=P[yY]*,--export-dynamic-symbol=_Py*");
    }
    // The order costs the linker a few seconds, so only a release gets it.
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-bins=-T{}/src/os/layout.ld", env!("CARGO_MANIFEST_DIR"));
    }
    // The library binds to itself even beside another Python, and stays loaded for its thread-local destructors.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic,-z,nodelete,-soname,librvm.so");
}
