//! The committed header is the one that `src/embed` generates.

#[test]
fn the_header_is_current() {
    let generated = concat!(env!("OUT_DIR"), "/rvm.h");
    let is_current = include_str!(concat!(env!("OUT_DIR"), "/rvm.h")) == include_str!("../include/rvm.h");
    assert!(is_current, "include/rvm.h is out of date: copy {generated} over it");
}
