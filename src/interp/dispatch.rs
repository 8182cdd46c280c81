//! The ways to run instructions, all generated from the table: the threaded loop, one generic step, and a function for
//! each that compiled code calls.
//!
//! LLVM copies the loop's indirect jump into each handler only if no block on the way has more than 16 predecessors.
//! So handlers leave through the block of their group, and the empty `asm!` statements keep those blocks apart.

use std::arch::asm;
use std::hint::cold_path;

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

/// Either end of a handler. Between the two, each has values of its own, which the register allocator treats apart from
/// those of all the others. Without that, a change to one handler could leave `ip` in memory for the whole loop.
macro_rules! handover {
    ($machine:ident, $name:ident $(, $register:tt = $argument:ident)?) => {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it is only a comment, which leaves the registers as they are.
        unsafe {
            let mut frame = std::ptr::from_ref($machine.frame);
            asm!(
                concat!("/* ", stringify!($name), " */"),
                inout("r13") $machine.ip, inout("r14") $machine.top, inout("r15") frame,
                $(inout($register) $machine.$argument,)?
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
    ($machine:ident, [$missed:lifetime $raised:lifetime $slow:lifetime], $name:ident, $base:ident, $step:expr) => {{
        handover!($machine, $name, "r12" = arg);
        // Unoptimized, inlined handlers share no stack, and the loop's frame would be as large as the stack's margin.
        #[cfg(debug_assertions)]
        #[allow(clippy::redundant_closure_call)]
        let step = (|| $step)();
        #[cfg(not(debug_assertions))]
        let step = $step;
        match step {
            Ok(()) => $machine.advance(const { size_of_instruction(op::$base) }),
            Err(Exit::Moved) => {}
            Err(Exit::Extended) if op::$base == op::EXTENDED_ARG => {}
            Err(Exit::Miss) => {
                cold_path();
                break $missed;
            }
            Err(Exit::Raised) => {
                cold_path();
                break $raised;
            }
            Err(exit) => {
                cold_path();
                $machine.arg = 0;
                break $slow exit;
            }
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
                    // The common exits have a block each, and only a miss needs the argument. So the handlers keep
                    // nothing ready for them.
                    let exit = 'slow: { 'raised: { 'missed: {
                        funnel!('dispatch [$($group)*] {
                            match opcode {
                                $($(op::$public => {
                                    opcode = arm!(machine, ['missed 'raised 'slow], $public, $public, {
                                        let counted = if const { is_adaptive(op::$public) } { machine.tick() } else { Ok(()) };
                                        if counted.is_ok() { machine.$handler $arguments } else { counted }
                                    });
                                    break $group;
                                })*)*
                                $($(quick::$private => {
                                    opcode = arm!(
                                        machine, ['missed 'raised 'slow], $private, $base, machine.$special $special_arguments
                                    );
                                    break $group;
                                })*)*
                                op::CACHE $(| op::$rare)* => {
                                    handover!(machine, rare, "r12" = arg);
                                    cold_path();
                                    break 'missed;
                                }
                                // SAFETY: quickening leaves no other opcode. This spares the jump table a range check.
                                _ => unsafe { std::hint::unreachable_unchecked() },
                            }
                        })}
                        handover!(machine, missed, "r12" = arg);
                        break 'slow Exit::Miss; }
                        handover!(machine, raised);
                        machine.arg = 0;
                        Exit::Raised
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
