//! `_tracemalloc`: where each block of the heap was allocated.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::heap::{ALIGNMENT, Watcher};
use crate::interp::monitoring::monitors;
use crate::object::state;
use crate::prelude::*;

const DEEPEST: usize = 65535;

/// The innermost frames of a stack, each as the address of its file's name and a line; and the stack's whole depth.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Stack {
    frames: Vec<(usize, i32)>,
    depth: usize,
}

#[derive(Clone, Copy)]
struct Trace {
    size: usize,
    /// An index into [`Records::stacks`].
    stack: usize,
}

/// What a trace takes in its table, spare room included.
const TRACE_COST: usize = 2 * size_of::<(Place, Trace)>();

/// A domain and an address.
type Place = (u32, usize);

/// The records cannot be in the heap that they are about, but they count against its limit.
#[derive(Default)]
struct Records {
    traces: FxHashMap<Place, Trace>,
    stacks: Vec<Rc<Stack>>,
    indices: FxHashMap<Rc<Stack>, usize>,
    /// By address. Holding them keeps the addresses from being used again.
    filenames: FxHashMap<usize, Owned<Str>>,
    /// Where the current stack is put together, to be looked up.
    scratch: Stack,
    charged: usize,
    current: usize,
    peak: usize,
}

impl Records {
    fn charge(&mut self, bytes: usize) -> Option<()> {
        thread().heap().charge(bytes).map(|()| self.charged += bytes)
    }

    fn forget(&mut self, place: Place) {
        if let Some(trace) = self.traces.remove(&place) {
            self.current -= trace.size;
            self.charged -= TRACE_COST;
            thread().heap().refund(TRACE_COST);
        }
    }

    fn current_stack(&mut self, most: usize) -> Option<usize> {
        let frames = || thread().innermost_frame().into_iter().flat_map(|frame| frame.chain());
        self.scratch.depth = frames().count();
        self.scratch.frames.clear();
        for frame in frames().take(most) {
            let filename = frame.code().filename.get();
            self.scratch.frames.push((filename.id(), frame.line().max(0)));
            self.filenames.entry(filename.id()).or_insert(filename);
        }
        if let Some(&index) = self.indices.get(&self.scratch) {
            return Some(index);
        }
        self.charge(2 * size_of::<Stack>() + size_of_val(&self.scratch.frames[..]))?;
        let stack = Rc::new(self.scratch.clone());
        self.indices.insert(stack.clone(), self.stacks.len());
        self.stacks.push(stack);
        Some(self.stacks.len() - 1)
    }

    fn describe(&self, stack: &Stack) -> PyResult<Owned<Tuple>> {
        if stack.frames.is_empty() {
            return Tuple::try_collect([("<unknown>", 0)]);
        }
        Tuple::try_collect(stack.frames.iter().map(|(filename, line)| (&self.filenames[filename], *line)))
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        thread().heap().refund(self.charged);
    }
}

#[derive(Default)]
struct Tracer {
    /// While a script reads them, the blocks that hold the answer go unrecorded.
    records: RefCell<Records>,
    /// Blocks that were freed meanwhile.
    freed_meanwhile: RefCell<Vec<Place>>,
    most_frames: Cell<usize>,
}

impl Watcher for Tracer {
    fn allocated(&self, block: NonNull<u8>, size: usize) {
        self.track(0, block.addr().get(), size);
    }

    fn freed(&self, block: NonNull<u8>) {
        self.untrack(0, block.addr().get());
    }

    fn track(&self, domain: u32, address: usize, size: usize) {
        // At the heap's limit, a block goes unrecorded too.
        if let Ok(mut records) = self.records.try_borrow_mut()
            && let Some(stack) = records.current_stack(self.most_frames.get())
            && records.charge(TRACE_COST).is_some()
        {
            records.forget((domain, address));
            records.traces.insert((domain, address), Trace { size, stack });
            records.current += size;
            records.peak = records.peak.max(records.current);
        }
    }

    fn untrack(&self, domain: u32, address: usize) {
        match self.records.try_borrow_mut() {
            Ok(mut records) => records.forget((domain, address)),
            Err(_) => self.freed_meanwhile.borrow_mut().push((domain, address)),
        }
    }
}

/// The tracer, for as long as the heap has it.
#[derive(Default)]
struct Tracing {
    tracer: Rc<Tracer>,
    is_on: Cell<bool>,
}

impl Drop for Tracing {
    fn drop(&mut self) {
        thread().heap().watch(None);
    }
}

fn read<T>(look: impl FnOnce(&Records) -> T) -> T {
    let tracer = &state::<Tracing>().tracer;
    let result = look(&tracer.records.borrow());
    tracer.freed_meanwhile.take().into_iter().for_each(|(domain, address)| tracer.untrack(domain, address));
    result
}

pub struct TraceMalloc;

/// Where each block of memory was allocated.
#[module(name = "_tracemalloc")]
impl TraceMalloc {
    /// Starts to record allocations, each with at most that many frames.
    #[function]
    fn start(#[default(1)] nframe: i32) -> PyResult<()> {
        if !(1..=DEEPEST).contains(&(nframe as usize)) {
            return Err(raise!(ValueError, "the number of frames must be in range [1; {DEEPEST}]"));
        }
        let tracing = state::<Tracing>();
        if !tracing.is_on.replace(true) {
            tracing.tracer.most_frames.set(nframe as usize);
            monitors().record_lines(true)?;
            thread().heap().watch(Some(tracing.tracer.clone()));
        }
        Ok(())
    }

    /// Stops recording, and forgets what was recorded.
    #[function]
    fn stop() -> PyResult<()> {
        state::<Tracing>().is_on.set(false);
        thread().heap().watch(None);
        Self::clear_traces();
        monitors().record_lines(false)
    }

    /// Whether allocations are being recorded.
    #[function]
    fn is_tracing() -> bool {
        state::<Tracing>().is_on.get()
    }

    /// Forgets what was recorded.
    #[function]
    fn clear_traces() {
        state::<Tracing>().tracer.records.take();
    }

    /// How many frames are recorded for an allocation.
    #[function]
    fn get_traceback_limit() -> usize {
        state::<Tracing>().tracer.most_frames.get().max(1)
    }

    /// The bytes in the recorded blocks: now, and at their most.
    #[function]
    fn get_traced_memory() -> (usize, usize) {
        read(|records| (records.current, records.peak))
    }

    /// Takes the present size as the most that there has been.
    #[function]
    fn reset_peak() {
        let tracing = state::<Tracing>();
        let mut records = tracing.tracer.records.borrow_mut();
        records.peak = records.current;
    }

    /// About how many bytes the records themselves take.
    #[function]
    fn get_tracemalloc_memory() -> usize {
        read(|records| records.charged)
    }

    /// Each recorded block as (domain, size, frames, depth of the stack). The innermost frame comes first.
    #[function]
    fn _get_traces() -> PyResult<Owned<List>> {
        read(|records| {
            let stacks = HeapVec::try_collect(records.stacks.iter().map(|stack| records.describe(stack)))?;
            let describe = |(&(domain, _), &Trace { size, stack }): (&Place, &Trace)| {
                (domain, size, &stacks[stack], records.stacks[stack].depth.max(1))
            };
            List::collect(records.traces.iter().map(describe))
        })
    }

    /// The frames in which an object was allocated, innermost first, or None.
    #[function]
    fn _get_object_traceback(obj: &Object) -> PyResult<Option<Owned<Tuple>>> {
        read(|records| {
            // The collector's header, and the words for a dict and weak references, may lie in front of the object.
            let covering = |before| records.traces.get(&(0, obj.id() - before)).filter(|trace| trace.size > before);
            let trace = [0, ALIGNMENT, 2 * ALIGNMENT].into_iter().find_map(covering);
            trace.map(|trace| records.describe(&records.stacks[trace.stack])).transpose()
        })
    }
}
