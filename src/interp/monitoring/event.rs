//! The kinds of event, in the order of their bits.

/// A bit for each event.
pub type Events = u32;

macro_rules! events {
    ($($event:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Event {
            $($event),*
        }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$event),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

events! {
    Start "PY_START" Resume "PY_RESUME" Return "PY_RETURN" Yield "PY_YIELD" Call "CALL" Line "LINE"
    Instruction "INSTRUCTION" Jump "JUMP" BranchLeft "BRANCH_LEFT" BranchRight "BRANCH_RIGHT"
    StopIteration "STOP_ITERATION" Raise "RAISE" Handled "EXCEPTION_HANDLED" Unwind "PY_UNWIND" Throw "PY_THROW"
    Reraise "RERAISE" NativeReturn "C_RETURN" NativeRaise "C_RAISE"
}

impl Event {
    /// The events that belong to an instruction. They can be turned on for one code object, and disabled.
    pub const LOCAL: Events = Self::Raise.bit() - 1;
    /// The ends of a native call, which come with `CALL` and cannot be turned on by themselves.
    pub const NATIVE_ENDS: Events = Self::NativeReturn.bit() | Self::NativeRaise.bit();
    pub const BRANCHES: Events = Self::BranchLeft.bit() | Self::BranchRight.bit();
    /// The older name for both [`Self::BRANCHES`], and the highest bit.
    pub const BRANCH: Events = 1 << Self::ALL.len();

    pub const fn bit(self) -> Events {
        1 << self as u32
    }

    #[inline]
    pub fn among(events: Events) -> impl Iterator<Item = Self> {
        let rests = std::iter::successors(Some(events), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.map_while(|rest| Self::ALL.get(rest.trailing_zeros() as usize).copied())
    }

    /// Replaces [`Self::BRANCH`] with what it stands for.
    pub fn expand(events: Events) -> Events {
        if events & Self::BRANCH == 0 { events } else { events & !Self::BRANCH | Self::BRANCHES }
    }
}
