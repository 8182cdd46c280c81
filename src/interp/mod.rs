//! The interpreter.

pub struct Frame;

#[derive(Default)]
pub struct Executable(pub [usize; 4]);

#[derive(Default)]
pub struct DataStack;

impl DataStack {
    pub fn new() -> Self {
        Self
    }

    pub fn release_unused(&self) {}
}
