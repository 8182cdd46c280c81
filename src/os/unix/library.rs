//! Shared libraries. None is unloaded unless a script asks.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::mem::{MaybeUninit, offset_of};
use std::os::unix::fs::FileExt;
use std::ptr::NonNull;

use libc::{Elf64_Ehdr, Elf64_Phdr};

use super::call::copy_text;

pub const DEFAULT_FLAGS: i32 = libc::RTLD_NOW;
pub const GLOBAL: i32 = libc::RTLD_GLOBAL;
pub const LOCAL: i32 = libc::RTLD_LOCAL;

pub struct Library(*mut c_void);

impl Library {
    /// The process's global scope, as a library that is loaded now would see it. `RTLD_DEFAULT` would not do: it
    /// searches the caller first, since rvm binds to itself.
    pub fn global() -> Self {
        // SAFETY: the program is loaded already.
        Self(unsafe { libc::dlopen(std::ptr::null(), libc::RTLD_LAZY) })
    }

    /// Loads a library, or gives the loader's complaint. The empty path stands for the program itself.
    ///
    /// # Safety
    /// The library's constructors run, and can do anything.
    pub unsafe fn open(path: &CStr, flags: i32) -> Result<Self, Vec<u8>> {
        // SAFETY: as the caller promises.
        let handle = unsafe { libc::dlopen(if path.is_empty() { std::ptr::null() } else { path.as_ptr() }, flags) };
        if handle.is_null() { Err(take_error().unwrap_or_default()) } else { Ok(Self(handle)) }
    }

    /// # Safety
    /// The handle is that of an open library.
    pub unsafe fn from_handle(handle: *mut c_void) -> Self {
        Self(handle)
    }

    pub fn handle(&self) -> *mut c_void {
        self.0
    }

    /// # Safety
    /// Nothing uses the library's code or data afterwards.
    pub unsafe fn close(self) -> Result<(), Vec<u8>> {
        // SAFETY: as the caller promises.
        if unsafe { libc::dlclose(self.0) } == 0 { Ok(()) } else { Err(take_error().unwrap_or_default()) }
    }

    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }
}

/// The loader's last complaint on this thread, which it then forgets.
pub fn take_error() -> Option<Vec<u8>> {
    // SAFETY: `dlerror` gives null or a C string.
    unsafe { copy_text(libc::dlerror()) }
}

/// The paths of the loaded libraries.
pub fn loaded() -> Vec<Vec<u8>> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> i32 {
        // SAFETY: the loader describes a library, and hands back the pointer from below.
        unsafe { (*paths.cast::<Vec<Vec<u8>>>()).push(copy_text((*info).dlpi_name).unwrap_or_default()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `note` is given the list that it expects.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}

/// Puts the library that holds `address` in the global scope, even if its host loaded it privately.
pub fn make_global(address: usize) {
    if let Some(info) = describe(address) {
        // SAFETY: with `RTLD_NOLOAD` no new code runs.
        unsafe { libc::dlopen(info.dli_fname, libc::RTLD_NOW | libc::RTLD_GLOBAL | libc::RTLD_NOLOAD) };
    }
}

/// The file of the library or program that holds an address.
pub fn file_of(address: usize) -> Option<Vec<u8>> {
    // SAFETY: the name is null or a C string.
    unsafe { copy_text(describe(address)?.dli_fname) }
}

fn describe(address: usize) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: on success `dladdr` has filled `info`.
    unsafe { (libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0).then(|| info.assume_init()) }
}

/// Whether a library's file ends before its segments do. The loader would map them all the same, and die of `SIGBUS`.
pub fn is_truncated(path: &CStr) -> bool {
    let check = || {
        let file = File::open(super::path::from_bytes(path.to_bytes())).ok()?;
        let number = |offset: u64, size: usize| {
            let mut bytes = [0; 8];
            file.read_exact_at(&mut bytes[..size], offset).ok().map(|()| u64::from_le_bytes(bytes))
        };
        number(0, 5).filter(|&start| start == u64::from_le_bytes(*b"\x7fELF\x02\0\0\0"))?;
        let table = number(offset_of!(Elf64_Ehdr, e_phoff) as u64, 8)?;
        let end_of = |index| {
            let header = table.checked_add(index * size_of::<Elf64_Phdr>() as u64)?;
            let field = |offset: usize| number(header.checked_add(offset as u64)?, 8);
            field(offset_of!(Elf64_Phdr, p_offset))?.checked_add(field(offset_of!(Elf64_Phdr, p_filesz))?)
        };
        let length = file.metadata().ok()?.len();
        Some(
            (0..number(offset_of!(Elf64_Ehdr, e_phnum) as u64, 2)?).any(|it| end_of(it).is_none_or(|end| end > length)),
        )
    };
    check().unwrap_or(false)
}

/// The variables of libraries that the program has its own copies of, as one that was compiled without `-fPIC` does.
pub fn copied_symbols() -> Vec<String> {
    const STRINGS: usize = 5;
    const SYMBOLS: usize = 6;
    const RELOCATIONS: usize = 7;
    const RELOCATIONS_SIZE: usize = 8;
    const COPY: u32 = 5;

    /// The start of the loader's `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        base: usize,
        name: usize,
        dynamic: *const [usize; 2],
    }

    let mut map = std::ptr::null::<LinkMap>();
    // SAFETY: the program's dynamic section is pairs of a tag and a value up to a zero tag, and
    // names tables that stay mapped. Some loaders leave their addresses relative.
    unsafe {
        let Library(program) = Library::global();
        if program.is_null() || libc::dlinfo(program, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
            return Vec::new();
        }
        let LinkMap { base, dynamic, .. } = *map;
        let entries = || (0..).map(|index| *dynamic.add(index)).take_while(|entry| entry[0] != 0);
        let value = |tag| entries().find(|entry| entry[0] == tag).map_or(0, |entry| entry[1]);
        let table =
            |tag| std::ptr::with_exposed_provenance::<u8>(value(tag) + if value(tag) < base { base } else { 0 });
        let (relocations, symbols) = (table(RELOCATIONS).cast::<[u64; 3]>(), table(SYMBOLS).cast::<libc::Elf64_Sym>());
        let kinds = (0..value(RELOCATIONS_SIZE) / size_of::<[u64; 3]>()).map(|index| (*relocations.add(index))[1]);
        let copied = kinds.filter(|&info| info as u32 == COPY).map(|info| &*symbols.add((info >> 32) as usize));
        let name = |symbol: &libc::Elf64_Sym| CStr::from_ptr(table(STRINGS).add(symbol.st_name as usize).cast());
        copied.map(|symbol| name(symbol).to_string_lossy().into_owned()).collect()
    }
}
