//! The JIT. These functions are all that the rest of rvm knows of it; `docs/jit.md` has the design.

mod assumptions;
pub mod background;
mod compiled;
mod exit;
mod helpers;
mod layout;
mod profile;
mod state;
#[cfg(test)]
mod tests;
mod translate;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::rc::Rc;

pub use assumptions::{discard, discard_all, discard_callers, give_up, namespace_changes};
pub use compiled::warm;
pub use profile::{forget_class, forget_code, may_be_running, observe};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interp::Executable;
use crate::object::{Type, instance};
use crate::runtime::{JitMode, settings};
use crate::types::{Code, Dict};

/// An instance's part of the JIT. It holds no object: each that it points to tells it of its end.
#[derive(Default)]
pub struct Jit {
    /// The mode and the level of logging, once code has run.
    options: OnceCell<(JitMode, u8)>,
    profiles: RefCell<FxHashMap<*const Executable, Rc<profile::Profile>>>,
    /// The heap types that a profile names.
    classes: RefCell<FxHashSet<*const Type>>,
    namespaces: RefCell<FxHashMap<*const Dict, assumptions::Namespace>>,
    /// Whether the system has refused executable memory, or the JIT has had to give up.
    is_refused: Cell<bool>,
    /// How many pieces of machine code there have been.
    installed: Cell<usize>,
    /// In [`JitMode::Stress`], what decides on the forced exits.
    dice: Cell<i64>,
}

fn jit() -> &'static Jit {
    &instance().jit
}

impl Jit {
    fn options(&self) -> (JitMode, u8) {
        *self.options.get_or_init(|| (settings().jit, settings().jit_log))
    }

    fn mode(&self) -> JitMode {
        if self.is_refused.get() { JitMode::Off } else { self.options().0 }
    }

    fn logs(&self, level: u8) -> bool {
        self.options().1 >= level
    }

    /// Writes a line about a code object to the standard error, if the level of logging is at least that.
    fn log(&self, level: u8, code: &Code, message: fmt::Arguments<'_>) {
        // Shutdown empties every namespace, which discards everything.
        if self.logs(level) && !crate::runtime::is_finalizing() {
            let line =
                format!("jit: {} ({}:{}) {message}\n", code.qualified_name, code.filename.get(), code.first_line);
            _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
        }
    }
}

/// How many calls and turns of loops make new code hot. Compiling costs in proportion to the code's length, and is put off
/// until the interpreter has spent a good part of that, so that a short run loses little by it.
pub fn first_coldness(code: &Code) -> u32 {
    match jit().mode() {
        JitMode::Off => u32::MAX,
        JitMode::On => 2000 + 8 * code.units().len().min(translate::LARGEST_CODE) as u32,
        JitMode::Stress => 3,
    }
}
