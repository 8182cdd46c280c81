//! What a running frame has on its stack, for C code that would like to reuse a temporary.

use super::frame::Frame;
use crate::prelude::*;

impl Frame {
    /// Whether one of the entries that the instruction under way found on the stack is a counted reference to the
    /// object, and no other borrows it. Only the loop knows where the stack ends, so that is worked out from the code.
    pub fn owns_as_operand(&self, object: &Object) -> bool {
        let code = self.code();
        if crate::jit::may_be_running(code) {
            return false;
        }
        let Ok(depths) = code.depths().map_err(Raised::clear) else { return false };
        let first = code.variable_count as usize;
        let entries = first..first + depths.get(self.offset()).copied().flatten().unwrap_or(0) as usize;
        // SAFETY: these entries were written, and only their addresses are looked at.
        let mut holders =
            entries.map(|index| unsafe { self.variables_start().add(index).read() }).filter(|it| it.is(object));
        holders.next().is_some_and(|slot| slot.is_counted()) && holders.next().is_none()
    }
}
