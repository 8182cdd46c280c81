//! Calls to and from C, through libffi. As with memory, a function's signature is taken on the script's word.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use libffi::raw::{self, ffi_cif, ffi_closure, ffi_type};

use super::ctype::{Description, Kind};
use super::field::{Access, Member};
use super::memory::Address;
use super::scalar::Scalar;
use crate::object::{Shared, check_stack, no_memory};
use crate::os::Errno;
use crate::prelude::*;

/// How a value travels.
#[derive(Clone, Copy)]
pub enum Passing {
    Nothing,
    Scalar(Scalar),
    Record { size: usize, alignment: usize, words: [Word; 2] },
}

/// The class of eight bytes of a record, in the x86-64 System V ABI. Where fields share a word, the greater class wins.
///
/// libffi would work these out, but it cannot be told of unions, bit fields or packing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    Unused,
    Float,
    Extended,
    Integer,
    Memory,
}

const WORD_SIZE: usize = 8;

impl Passing {
    pub fn of(description: &Description) -> PyResult<Self> {
        let (size, alignment) = (description.size.get(), description.alignment.get());
        Ok(match description.kind {
            Kind::Simple { scalar, .. } => Self::Scalar(scalar),
            Kind::Record if size > 2 * WORD_SIZE => Self::Record { size, alignment, words: [Word::Memory; 2] },
            Kind::Record => {
                let mut words = [Word::Unused; 2];
                classify(description, 0, &mut words)?;
                Self::Record { size, alignment, words }
            }
            Kind::Array | Kind::Pointer | Kind::Function => Self::Scalar(Scalar::POINTER),
        })
    }

    /// In a call from C, libffi would take a register for a last word that is only padding, so it is not told of that.
    pub fn for_callback(self) -> Self {
        match self {
            Self::Record { size, alignment, words: words @ [_, Word::Unused] } => {
                Self::Record { size: size.min(WORD_SIZE), alignment, words }
            }
            _ => self,
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Scalar(scalar) => scalar.size(),
            Self::Record { size, .. } => size,
        }
    }
}

/// Merges in the classes of a value that lies at `offset` in a small record.
fn classify(description: &Description, offset: usize, words: &mut [Word; 2]) -> PyResult<()> {
    check_stack(" while passing a structure")?;
    let size = description.size.get();
    let class = match (description.kind, description.code()) {
        _ if size == 0 => return Ok(()),
        (Kind::Array, _) => {
            let Some(item) = description.of_element() else { return Ok(()) };
            return (0..size).step_by(item.size.get().max(1)).try_for_each(|at| classify(&item, offset + at, words));
        }
        (Kind::Record, _) => {
            for field in description.fields.get().iter().flat_map(|fields| fields.iter()) {
                let member: &Member = field.extract()?;
                match member.access {
                    Access::Bits(..) => merge(words, offset + member.offset, 1, Word::Integer),
                    _ => classify(&*Description::of_concrete(&member.class)?, offset + member.offset, words)?,
                }
            }
            return Ok(());
        }
        _ if !offset.is_multiple_of(description.alignment.get()) => Word::Memory,
        (_, Some(b'f' | b'd' | b'F' | b'D')) => Word::Float,
        (_, Some(b'g')) => Word::Extended,
        _ => Word::Integer,
    };
    merge(words, offset, size, class);
    Ok(())
}

fn merge(words: &mut [Word; 2], offset: usize, size: usize, class: Word) {
    let touched = words.iter_mut().take((offset + size).div_ceil(WORD_SIZE)).skip(offset / WORD_SIZE);
    touched.for_each(|word| *word = class.max(*word));
}

fn scalar_type(scalar: Scalar) -> *mut ffi_type {
    match (scalar.code, scalar.size(), scalar.is_signed() || scalar.code == b'c') {
        (b'f', ..) => &raw mut raw::ffi_type_float,
        (b'd', ..) => &raw mut raw::ffi_type_double,
        (b'g', ..) => &raw mut raw::ffi_type_longdouble,
        (b'F', ..) => &raw mut raw::ffi_type_complex_float,
        (b'D', ..) => &raw mut raw::ffi_type_complex_double,
        (b'G', ..) => &raw mut raw::ffi_type_complex_longdouble,
        (_, 1, true) => &raw mut raw::ffi_type_sint8,
        (_, 1, false) => &raw mut raw::ffi_type_uint8,
        (_, 2, true) => &raw mut raw::ffi_type_sint16,
        (_, 2, false) => &raw mut raw::ffi_type_uint16,
        (_, 4, true) => &raw mut raw::ffi_type_sint32,
        (_, 4, false) => &raw mut raw::ffi_type_uint32,
        _ => &raw mut raw::ffi_type_uint64,
    }
}

/// A member too large for registers, which sends the record that has it through memory.
static OVERSIZED: Shared<ffi_type> = Shared(ffi_type {
    size: 1024,
    alignment: 1,
    type_: raw::FFI_TYPE_STRUCT,
    elements: NO_MEMBERS.0.as_ptr().cast_mut(),
});
static NO_MEMBERS: Shared<[*mut ffi_type; 1]> = Shared([ptr::null_mut()]);

/// A record as libffi is told of it: with its real size, and a member of the right class for each word.
struct RecordType {
    header: ffi_type,
    members: [*mut ffi_type; 3],
}

/// A prepared signature.
pub struct Interface {
    cif: ffi_cif,
    /// What `cif` points into. Neither grows after it is made.
    _types: HeapVec<*mut ffi_type>,
    _records: HeapVec<RecordType>,
}

impl Interface {
    pub fn new(result: Passing, arguments: impl ExactSizeIterator<Item = Passing> + Clone) -> PyResult<Self> {
        let (count, all) = (arguments.len(), arguments.chain([result]));
        let record_count = all.clone().filter(|passing| matches!(passing, Passing::Record { .. })).count();
        let mut records = HeapVec::with_capacity(record_count)?;
        let types = HeapVec::try_collect(all.map(|passing| describe(passing, &mut records)))?;
        let (mut cif, abi) = (ffi_cif::default(), raw::ffi_abi_FFI_DEFAULT_ABI);
        // SAFETY: the types are well formed, and live as long as `cif`.
        match unsafe { raw::ffi_prep_cif(&mut cif, abi, count as u32, types[count], types.raw()) } {
            raw::ffi_status_FFI_OK => Ok(Self { cif, _types: types, _records: records }),
            _ => Err(raise!(RuntimeError, "ffi_prep_cif failed")),
        }
    }

    /// Gives the call as a closure, which needs no lock. `result` has room for the result in whole words.
    pub fn call(&self, function: Address, arguments: &mut [Address], result: Address) -> impl FnOnce() + Send {
        assert_eq!(arguments.len(), self.cif.nargs as usize);
        let cif = Address::of(&self.cif);
        // SAFETY: the closure borrows the interface and the arguments. The rest is on the script's word.
        move || unsafe {
            let function = std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn()>>(function.as_ptr());
            raw::ffi_call(cif.as_ptr(), function, result.as_ptr(), arguments.as_mut_ptr().cast());
        }
    }
}

/// `records` has room for one more.
fn describe(passing: Passing, records: &mut HeapVec<RecordType>) -> PyResult<*mut ffi_type> {
    let (size, alignment, words) = match passing {
        Passing::Nothing => return Ok(&raw mut raw::ffi_type_void),
        Passing::Scalar(scalar) => return Ok(scalar_type(scalar)),
        Passing::Record { words: [Word::Extended, Word::Extended], .. } => return Ok(scalar_type(Scalar::new(b'g'))),
        Passing::Record { size, alignment, words } => (size, alignment, words),
    };
    let mut members = [ptr::null_mut(); 3];
    if words.contains(&Word::Memory) || words.contains(&Word::Extended) {
        members[0] = ptr::from_ref(&OVERSIZED.0).cast_mut();
    } else {
        // A last word that is only padding takes no register.
        let count = if words[1] == Word::Unused { 1 } else { 2 };
        for (member, word) in members.iter_mut().zip(words).take(count) {
            *member = scalar_type(Scalar::new(if word == Word::Integer { b'Q' } else { b'd' }));
        }
    }
    let alignment = u16::try_from(alignment).map_err(|_| raise!(ValueError, "alignment too large to pass by value"))?;
    let header = ffi_type { size, alignment, type_: raw::FFI_TYPE_STRUCT, elements: ptr::null_mut() };
    records.push(RecordType { header, members })?;
    let record = records.last_mut().expect("one was just added");
    record.header.elements = record.members.as_mut_ptr();
    Ok(&raw mut record.header)
}

/// What runs when C calls a [`Trampoline`].
pub trait Handler {
    /// `arguments` holds their addresses, and `result` has room for the result in whole words.
    fn handle(&self, arguments: Address, result: Address);
}

/// Code that C can call.
pub struct Trampoline {
    closure: NonNull<ffi_closure>,
    pub code: Address,
}

impl Trampoline {
    /// The interface and the handler must stay in place for as long as C calls the code.
    pub fn new<H: Handler>(interface: &Interface, handler: &H) -> PyResult<Self> {
        unsafe extern "C" fn enter<H: Handler>(
            _: *mut ffi_cif,
            result: *mut c_void,
            arguments: *mut *mut c_void,
            handler: *mut c_void,
        ) {
            // SAFETY: it is the handler that was given below, which the script keeps alive while C can call it.
            unsafe { &*handler.cast::<H>() }.handle(Address::of(arguments), Address::of(result));
        }
        let (cif, mut code) = (ptr::from_ref(&interface.cif).cast_mut(), ptr::null_mut());
        // SAFETY: the closure is new and of the right size, and libffi only reads a prepared interface.
        unsafe {
            let closure = raw::ffi_closure_alloc(size_of::<ffi_closure>(), &mut code);
            let made = Self { closure: NonNull::new(closure.cast()).ok_or_else(no_memory)?, code: Address::of(code) };
            match raw::ffi_prep_closure_loc(closure.cast(), cif, Some(enter::<H>), Address::of(handler).as_ptr(), code)
            {
                raw::ffi_status_FFI_OK => Ok(made),
                status => Err(raise!(RuntimeError, "ffi_prep_closure failed with {status}")),
            }
        }
    }
}

impl Drop for Trampoline {
    fn drop(&mut self) {
        // SAFETY: the closure came from `ffi_closure_alloc`.
        unsafe { raw::ffi_closure_free(self.closure.as_ptr().cast()) }
    }
}

thread_local! {
    /// The script's own `errno`, which the runtime's system calls do not disturb.
    pub static PRIVATE_ERRNO: Cell<i32> = const { Cell::new(0) };
}

/// Runs `work`, if asked to with the real and the private `errno` exchanged before and after.
pub fn exchanging_errno(is_asked: bool, work: impl FnOnce()) {
    let exchange = || is_asked.then(|| Errno(PRIVATE_ERRNO.replace(Errno::last().0)).store());
    exchange();
    work();
    exchange();
}
