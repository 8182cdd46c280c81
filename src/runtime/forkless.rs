//! What stands in for `fork.rs` on a system where no process is a copy of another.

pub fn generation() -> usize {
    0
}
