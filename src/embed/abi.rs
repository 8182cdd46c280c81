//! The constants and plain types that cross the ABI. They can only ever be added to.

/// What a fallible call returns. Treat a status that you do not know as a failure.
pub type rvm_status = i32;

/// The call succeeded.
pub const RVM_OK: rvm_status = 0;
/// Python raised an exception.
pub const RVM_EXCEPTION: rvm_status = 1;
/// Python raised `SystemExit`. The instance goes on working.
pub const RVM_EXIT: rvm_status = 2;
/// The host interrupted the call.
pub const RVM_INTERRUPTED: rvm_status = 3;
/// The call reached a limit that `rvm_set_limit` set.
pub const RVM_LIMIT: rvm_status = 4;
/// The instance, or something of it, is in use.
pub const RVM_BUSY: rvm_status = 5;
/// The instance has been freed.
pub const RVM_CLOSED: rvm_status = 6;
/// The call broke a rule of this header, and did nothing.
pub const RVM_MISUSE: rvm_status = 7;
/// rvm found a fault in itself. All that this instance can still do is `rvm_error_text` and `rvm_free`.
pub const RVM_PANIC: rvm_status = 8;

/// The value is `None`.
pub const RVM_NONE: u32 = 0;
/// The value is `True` if `as.i` is not zero, and else `False`.
pub const RVM_BOOL: u32 = 1;
/// The value is the `int` in `as.i`.
pub const RVM_INT: u32 = 2;
/// The value is the `float` in `as.f`.
pub const RVM_FLOAT: u32 = 3;
/// The value is the object that `as.handle` stands for: also any larger `int`, and any instance of a subclass.
pub const RVM_OBJECT: u32 = 4;

/// cbindgen:ignore
pub const RVM_NUL_TERMINATED: usize = usize::MAX;

/// The type of every `free_data`.
pub type rvm_destructor = Option<unsafe extern "C" fn(data: *mut std::ffi::c_void)>;

/// The part of a value that its kind selects.
#[repr(C)]
#[derive(Clone, Copy)]
pub union rvm_payload {
    pub i: i64,
    pub f: f64,
    pub handle: u64,
}

/// A Python value; all zero is `None`. Arguments are borrowed. Results are owned, until `rvm_release` or `rvm_free`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rvm_value {
    pub kind: u32,
    /// Must be zero.
    pub reserved: u32,
    pub r#as: rvm_payload,
}

/// One unit of a code object's bytecode.
#[repr(C)]
pub union rvm_code_unit {
    /// An instruction: its opcode, then its argument.
    pub bytes: [u8; 2],
    /// A unit of an instruction's inline cache.
    pub cache: u16,
}

static_assertions::assert_eq_size!(rvm_value, [u64; 2]);
static_assertions::assert_eq_size!(rvm_code_unit, rvm_bytecode::CodeUnit);
static_assertions::assert_eq_align!(rvm_code_unit, rvm_bytecode::CodeUnit);

impl rvm_value {
    pub(super) const fn of(kind: u32, payload: rvm_payload) -> Self {
        Self { kind, reserved: 0, r#as: payload }
    }

    pub const fn int(i: i64) -> Self {
        Self::of(RVM_INT, rvm_payload { i })
    }

    /// The payload, as a handle or an integer's bits.
    pub(super) fn bits(&self) -> u64 {
        // SAFETY: each field of the union fills it, and any bits are a `u64`.
        unsafe { self.r#as.handle }
    }
}

impl Default for rvm_value {
    fn default() -> Self {
        Self::of(RVM_NONE, rvm_payload { i: 0 })
    }
}
