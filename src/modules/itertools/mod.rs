//! `itertools`: building blocks for loops.

mod combinatoric;
mod endless;
mod grouping;
mod joining;
mod selecting;
mod tee;

use crate::prelude::*;

pub struct Itertools;

fn exec(module: &Module) -> PyResult<()> {
    let topics = [combinatoric::exec, endless::exec, grouping::exec, joining::exec, selecting::exec, tee::exec];
    topics.iter().try_for_each(|exec| exec(module))
}

/// The next item of an iterator that is let go when it ends or fails.
#[inline]
fn next_or_release(iterator: &Field) -> PyResult<Option<Owned>> {
    let item = iterator.get().map_or(Ok(None), |iterator| iterator.next_item());
    if !matches!(item, Ok(Some(_))) {
        iterator.set(None);
    }
    item
}

/// Iterators that make, combine and filter other iterators.
#[module(name = "itertools", exec = exec, include(tee::FUNCTIONS))]
impl Itertools {}
