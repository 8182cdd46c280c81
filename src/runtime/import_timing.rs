//! `-X importtime`: a line on standard error for each import.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::object::state;
use crate::prelude::*;

#[derive(Default)]
struct Timing {
    has_heading: Cell<bool>,
    depth: Cell<usize>,
    /// The time of the imports that the innermost one has finished.
    nested: Cell<Duration>,
}

fn print(timing: &Timing, own: &dyn std::fmt::Display, total: &dyn std::fmt::Display, name: &Str) {
    let heading =
        if timing.has_heading.replace(true) { "" } else { "import time: self [us] | cumulative | imported package\n" };
    let line = format!("{heading}import time: {own:9} | {total:10} | {:1$}{name}\n", "", 2 * timing.depth.get());
    _ = crate::os::descriptor::write(2, line.as_bytes());
}

pub(super) fn timed<R>(name: &Str, import: impl FnOnce() -> R) -> R {
    if super::settings().flags.import_time == 0 {
        return import();
    }
    let timing = state::<Timing>();
    let (siblings, start) = (timing.nested.take(), Instant::now());
    timing.depth.update(|depth| depth + 1);
    let (result, total) = (import(), start.elapsed());
    timing.depth.update(|depth| depth - 1);
    let own = total.saturating_sub(timing.nested.replace(siblings + total));
    print(&timing, &own.as_micros(), &total.as_micros(), name);
    result
}

pub(super) fn note_cached(name: &Str) {
    if super::settings().flags.import_time > 1 {
        print(&state(), &"cached", &"cached", name);
    }
}
