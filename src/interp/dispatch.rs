//! The ways to run instructions, all generated from the table: the threaded loop, one generic step, and a function for
//! each that compiled code calls.
//!
//! LLVM copies the loop's indirect jump into each handler only if no block on the way has more than 16 predecessors.
//! So handlers leave through the block of their group, and the empty `asm!` statements keep those blocks apart.

use std::arch::asm;

use rvm_bytecode::{BinaryOperator, CodeUnit, op};

use super::handlers::Form::{Boxed, Raw};
use super::machine::{Exit, Machine, Step};
use super::table::{is_adaptive, quick, size_of_instruction, with_instructions};
use super::{Frame, alone::Alone, alone::run_alone, slot::Slot};
use crate::object::flags;
use crate::prelude::*;

macro_rules! landmark {
    ($($name:tt)*) => {
        // SAFETY: it is only a comment.
        unsafe { asm!(concat!("/* ", stringify!($($name)*), " */"), options(nomem, nostack, preserves_flags)) }
    };
}

/// The end of a handler. Naming the registers keeps each handler from choosing its own and moving the values about. The
/// next instruction is fetched after it, so that the old `ip` needs no register of its own.
macro_rules! handover {
    ($machine:ident, $name:ident) => {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it is only a comment, which leaves the three as they are.
        unsafe {
            let mut frame = std::ptr::from_ref($machine.frame);
            asm!(
                concat!("/* ", stringify!($name), " */"),
                inout("r13") $machine.ip, inout("r14") $machine.top, inout("r15") frame,
                options(nostack, preserves_flags)
            );
            $machine.frame = &*frame;
        }
        #[cfg(not(target_arch = "x86_64"))]
        landmark!($name);
    };
}

/// Wraps `$body` in a labelled block for each group.
macro_rules! funnel {
    ($dispatch:lifetime [] $body:block) => { $body };
    ($dispatch:lifetime [$group:lifetime $($inner:lifetime)*] $body:block) => {{
        $group: { funnel!($dispatch [$($inner)*] $body) }
        landmark!($group 1);
        landmark!($group 2);
        landmark!($group 3);
        continue $dispatch;
    }};
}

/// Runs a handler, and gives the next opcode.
macro_rules! arm {
    ($machine:ident, $slow:lifetime, $name:ident, $base:ident, $step:expr) => {{
        match $step {
            Ok(()) => $machine.advance(const { size_of_instruction(op::$base) }),
            Err(Exit::Moved) => {}
            Err(Exit::Extended) if op::$base == op::EXTENDED_ARG => {}
            Err(exit) => break $slow exit,
        }
        handover!($machine, $name);
        if op::$base == op::EXTENDED_ARG { $machine.fetch_extended() } else { $machine.fetch() }
    }};
}

macro_rules! alone {
    ($base:ident, $machine:ident => $step:expr) => {{
        unsafe extern "C" fn alone(frame: &Frame, ip: *mut CodeUnit, top: *mut Slot, arg: usize) -> *mut CodeUnit {
            run_alone(
                Machine { ip, top, frame, arg },
                op::$base,
                #[inline(always)]
                |$machine| $step,
            )
        }
        Some(alone as Alone)
    }};
}

macro_rules! generate {
    (
        $($group:lifetime
            { $($public:ident => $handler:ident $arguments:tt;)* }
            { $($private:ident: $base:ident => $special:ident $special_arguments:tt;)* }
        )*
        rare { $($rare:ident => $rare_handler:ident $rare_arguments:tt;)* }
    ) => {
        /// Whether one of CPython's opcodes can be executed.
        pub(super) fn has_handler(base: u8) -> bool {
            matches!(base, $($(| op::$public)*)* $(| op::$rare)*)
        }

        /// By opcode. Of the private ones, only the specialized are here.
        pub(crate) static ALONE: [Option<Alone>; 256] = {
            let mut all = [None; 256];
            $($(all[op::$public as usize] = alone!($public, machine => {
                if const { is_adaptive(op::$public) } { machine.tick()?; }
                machine.$handler $arguments
            });)*)*
            $($(if is_adaptive(op::$base) {
                all[quick::$private as usize] = alone!($base, machine => machine.$special $special_arguments);
            })*)*
            $(all[op::$rare as usize] = alone!($rare, machine => machine.$rare_handler $rare_arguments);)*
            all
        };

        impl Machine<'_> {
            /// Runs until the root frame returns or yields, or an exception leaves it.
            #[inline(never)]
            pub(super) fn run(self) -> PyResult<Slot> {
                let mut machine = self;
                let mut opcode = machine.fetch();
                'dispatch: loop {
                    let exit = 'slow: {
                        funnel!('dispatch [$($group)*] {
                            match opcode {
                                $($(op::$public => {
                                    let counted = if const { is_adaptive(op::$public) } { machine.tick() } else { Ok(()) };
                                    let step = if counted.is_ok() { machine.$handler $arguments } else { counted };
                                    opcode = arm!(machine, 'slow, $public, $public, step);
                                    break $group;
                                })*)*
                                $($(quick::$private => {
                                    opcode = arm!(machine, 'slow, $private, $base, machine.$special $special_arguments);
                                    break $group;
                                })*)*
                                op::CACHE $(| op::$rare)* => {
                                    // Otherwise each dispatch would get this exit ready, in case.
                                    landmark!(rare);
                                    break 'slow Exit::Miss;
                                }
                                // SAFETY: quickening leaves no other opcode. This spares the jump table a range check.
                                _ => unsafe { std::hint::unreachable_unchecked() },
                            }
                        })
                    };
                    if exit == Exit::Left || machine.out_of_line(|machine| machine.recover(exit))? {
                        return Ok(machine.leave_root());
                    }
                    opcode = machine.fetch();
                }
            }

            /// Runs the generic handler of one of CPython's opcodes. On `Ok`, `ip` is at the next instruction.
            #[inline(never)]
            pub(super) fn step(&mut self, base: u8) -> Step {
                self.save();
                let (step, size) = match base {
                    $($(op::$public => (self.$handler $arguments, const { size_of_instruction(op::$public) }),)*)*
                    $(op::$rare => (self.$rare_handler $rare_arguments, const { size_of_instruction(op::$rare) }),)*
                    _ => return Err(raise!(SystemError, "bad bytecode: opcode {base} cannot be executed").into()),
                };
                match step {
                    Ok(()) => self.advance(size),
                    Err(Exit::Moved) => {}
                    Err(exit) => return Err(exit),
                }
                Ok(())
            }
        }
    };
}

with_instructions!(generate);
