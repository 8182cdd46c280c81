//! The compiler asks for memory as it goes, so that a host can refuse before much is taken.

use std::cell::Cell;

use rvm_compiler::{CompileOptions, Host, Mode, Result, Source, Warned, compile_source};

#[derive(Default)]
struct LargestRequest(Cell<usize>);

impl Host for LargestRequest {
    fn decode(&self, _source: &[u8], _encoding: &str) -> Result<Result<String, String>> {
        unreachable!("the source is text")
    }

    fn warn(&self, _message: &str, _line: i32) -> Result<Warned> {
        Ok(Warned::Passed)
    }

    fn check_stack(&self) -> Result<()> {
        Ok(())
    }

    fn poll(&self) -> Result<()> {
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        self.0.set(self.0.get().max(bytes));
        Ok(())
    }
}

#[test]
fn moving_the_captures_of_patterns_is_paid_for_piece_by_piece() {
    const COUNT: usize = 61;
    let names = |stride| (0..COUNT).map(|at| format!("a{}", at * stride % COUNT)).collect::<Vec<_>>().join(", ");
    let source = format!("match x:\n case [{}] | [{}]: pass", names(1), names(17));
    let host = LargestRequest::default();
    compile_source(Source::Text(&source), Mode::Exec, &CompileOptions::default(), &host).unwrap();
    assert!(host.0.get() < 100_000, "{} bytes at once", host.0.get());
}
