//! The process's supply of pages, cut from arenas, and the map that tells whether an address lies in one.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrayvec::ArrayVec;

use crate::os::memory;

pub const PAGE_SIZE: usize = 16 << 10;
const ARENA_BITS: u32 = 20;
const REGION_BITS: u32 = 32;
const ADDRESS_BITS: u32 = 47;
/// Unused pages beyond this many give their memory back to the system.
const RESIDENT_SPARES: usize = 1024;
/// They do so this many at once, since each system call interrupts the cores that run the process's other threads.
const DISCARDED_AT_ONCE: usize = 128;

/// One flag for each arena-sized piece of a region of the address space.
type Region = [AtomicBool; 1 << (REGION_BITS - ARENA_BITS)];

/// Entries are only ever set, and that before any block of the arena is handed out, so readers take no lock.
static REGIONS: [AtomicPtr<Region>; 1 << (ADDRESS_BITS - REGION_BITS)] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

/// Unused pages, by address.
pub struct Supply {
    resident: Vec<usize>,
    untouched: Vec<usize>,
}

static SUPPLY: Mutex<Supply> = Mutex::new(Supply { resident: Vec::new(), untouched: Vec::new() });

/// Locks the supply. `fork` holds it, so that the child does not inherit it half-changed.
pub fn supply() -> MutexGuard<'static, Supply> {
    SUPPLY.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline(always)]
fn position(address: usize) -> (usize, usize) {
    ((address >> REGION_BITS) % REGIONS.len(), (address as u32 >> ARENA_BITS) as usize)
}

#[inline(always)]
pub fn contains(block: NonNull<u8>) -> bool {
    let (region, arena) = position(block.addr().get());
    // SAFETY: regions are never freed.
    unsafe { REGIONS[region].load(Ordering::Acquire).as_ref() }.is_some_and(|it| it[arena].load(Ordering::Relaxed))
}

pub fn take_page() -> Option<NonNull<u8>> {
    let mut supply = supply();
    if supply.resident.is_empty() && supply.untouched.is_empty() {
        let start = memory::map_aligned(1 << ARENA_BITS)?.as_ptr().expose_provenance();
        let (region, arena) = position(start);
        if REGIONS[region].load(Ordering::Acquire).is_null() {
            REGIONS[region].store(memory::allocate(size_of::<Region>(), true)?.as_ptr().cast(), Ordering::Release);
        }
        // SAFETY: the region was just found or made, and zeroes are valid flags.
        let flags = unsafe { &*REGIONS[region].load(Ordering::Acquire) };
        flags[arena].store(true, Ordering::Relaxed);
        supply.untouched.extend((start..start + (1 << ARENA_BITS)).step_by(PAGE_SIZE).rev());
    }
    page_at(supply.resident.pop().or_else(|| supply.untouched.pop())?)
}

fn page_at(address: usize) -> Option<NonNull<u8>> {
    NonNull::new(ptr::with_exposed_provenance_mut(address))
}

/// # Safety
/// `page` came from [`take_page`] and is not used again.
pub unsafe fn give_back(page: NonNull<u8>) {
    let mut supply = supply();
    supply.resident.push(page.addr().get());
    if supply.resident.len() < RESIDENT_SPARES + DISCARDED_AT_ONCE {
        return;
    }
    let mut surplus: ArrayVec<_, DISCARDED_AT_ONCE> = supply.resident.drain(..DISCARDED_AT_ONCE).collect();
    // Other instances need not wait for the system. The child of a fork meanwhile never gets these pages.
    drop(supply);
    surplus.sort_unstable();
    for run in surplus.chunk_by(|page, next| page + PAGE_SIZE == *next) {
        let start = page_at(run[0]).expect("no page is at zero");
        // SAFETY: the pages are unused, and no other thread can take them meanwhile.
        unsafe { memory::discard(start, run.len() * PAGE_SIZE) };
    }
    self::supply().untouched.extend(surplus.into_iter().rev());
}
