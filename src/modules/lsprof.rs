//! `_lsprof`: the counting under `cProfile`, as a tool of `sys.monitoring`.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::heap::Charge;
use crate::interp::monitoring::hooks::native_callee;
use crate::interp::monitoring::{Event, monitors};
use crate::prelude::*;
use crate::runtime::{audit, report_unraisable};
use crate::types::NativeFunction;

const TOOL: usize = 2;
const CALLBACKS: [(Event, &str); 9] = [
    (Event::Start, "_pystart_callback"),
    (Event::Resume, "_pystart_callback"),
    (Event::Throw, "_pythrow_callback"),
    (Event::Return, "_pyreturn_callback"),
    (Event::Yield, "_pyreturn_callback"),
    (Event::Unwind, "_pyreturn_callback"),
    (Event::Call, "_ccall_callback"),
    (Event::NativeReturn, "_creturn_callback"),
    (Event::NativeRaise, "_creturn_callback"),
];

struct_sequence! {
    /// What was counted for one function.
    Entry "_lsprof.profiler_entry" [code callcount reccallcount totaltime inlinetime calls] []
}

struct_sequence! {
    /// What was counted for one function's calls from another.
    Subentry "_lsprof.profiler_subentry" [code callcount reccallcount totaltime inlinetime] []
}

/// Times are in the timer's units.
#[derive(Clone, Copy, Default)]
struct Counts {
    calls: u64,
    recursive_calls: u64,
    total_time: f64,
    own_time: f64,
    depth: u64,
}

impl Counts {
    fn end_call(&mut self, total_time: f64, own_time: f64) {
        self.depth = self.depth.saturating_sub(1);
        self.calls += 1;
        self.own_time += own_time;
        if self.depth == 0 { self.total_time += total_time } else { self.recursive_calls += 1 }
    }
}

struct Call {
    function: usize,
    start: f64,
    time_in_callees: f64,
}

/// Functions go by their positions in [`Profiler::functions`].
#[derive(Default)]
struct Tally {
    /// By the address of a code object or of a native definition.
    positions: FxHashMap<usize, usize>,
    counts: HeapVec<Counts>,
    by_caller: FxHashMap<(usize, usize), Counts>,
    /// For `by_caller`, which can grow with the square of the number of functions.
    charge: Charge,
    stack: HeapVec<Call>,
}

impl Tally {
    fn end_call(&mut self, now: f64, counts_callers: bool) {
        let Some(Call { function, start, time_in_callees }) = self.stack.pop() else { return };
        let (total, own) = (now - start, now - start - time_in_callees);
        self.counts[function].end_call(total, own);
        if let Some(caller) = self.stack.last_mut() {
            caller.time_in_callees += total;
            if counts_callers {
                self.by_caller.entry((caller.function, function)).or_default().end_call(total, own);
            }
        }
    }
}

#[layout]
struct Profiler {
    base: Object,
    timer: Field,
    /// Code objects, and descriptions of native functions.
    functions: Held<List>,
    #[untraced]
    tally: RefCell<Tally>,
    #[untraced]
    epoch: Instant,
    seconds_per_unit: Cell<f64>,
    counts_callers: Cell<bool>,
    counts_native: Cell<bool>,
    is_enabled: Cell<bool>,
    is_in_timer: Cell<bool>,
}

fn describe(function: &NativeFunction) -> PyResult<Owned> {
    let name = Str::new(function.definition().name())?;
    if let Some(method) = function.first_argument().and_then(|this| this.class().lookup(&name)) {
        return method.repr().into_py();
    }
    match function.get_attr(name!("__module__"))?.downcast::<Str>() {
        Some(module) => Str::format(format_args!("<built-in method {module}.{name}>")).into_py(),
        None => Str::format(format_args!("<built-in method {name}>")).into_py(),
    }
}

impl Profiler {
    fn now(&self) -> f64 {
        let Some(timer) = self.timer.get() else { return self.epoch.elapsed().as_secs_f64() };
        self.is_in_timer.set(true);
        let time = timer.call(&[]).and_then(|time| time.extract::<f64>());
        self.is_in_timer.set(false);
        let complaint = format_args!("Exception ignored while calling _lsprof timer");
        time.unwrap_or_else(|raised| {
            report_unraisable(raised, complaint, Some(&timer));
            0.0
        })
    }

    fn begin_call(&self, key: usize, subject: impl FnOnce() -> PyResult<Owned>) -> PyResult<()> {
        if !self.tally.borrow().positions.contains_key(&key) {
            let (subject, mut tally) = (subject()?, self.tally.borrow_mut());
            tally.counts.reserve(1)?;
            self.functions.get().push(subject)?;
            let position = tally.counts.len();
            tally.positions.insert(key, position);
            tally.counts.push(Counts::default())?;
        }
        let (start, tally) = (self.now(), &mut *self.tally.borrow_mut());
        let Some(&function) = tally.positions.get(&key) else { return Ok(()) };
        tally.counts[function].depth += 1;
        if let Some(caller) = tally.stack.last().filter(|_| self.counts_callers.get()) {
            tally.by_caller.entry((caller.function, function)).or_default().depth += 1;
            tally.charge.set(tally.by_caller.capacity() * size_of::<((usize, usize), Counts)>())?;
        }
        tally.stack.push(Call { function, start, time_in_callees: 0.0 })
    }

    fn end_call(&self) {
        if !self.tally.borrow().stack.is_empty() {
            let now = self.now();
            self.tally.borrow_mut().end_call(now, self.counts_callers.get());
        }
    }

    fn refuse_in_timer(&self, action: &str) -> PyResult<()> {
        if self.is_in_timer.get() {
            Err(raise!(RuntimeError, "cannot {action} profiler in external timer"))
        } else {
            Ok(())
        }
    }
}

/// Counts and times calls. A timer's results are in seconds, or in units of `timeunit` seconds.
#[class(name = "_lsprof.Profiler", flags(BASE_TYPE))]
impl Profiler {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            timer: Field::empty(),
            functions: Held::new(List::new()?),
            tally: RefCell::default(),
            epoch: Instant::now(),
            seconds_per_unit: Cell::new(1.0),
            counts_callers: Cell::new(true),
            counts_native: Cell::new(true),
            is_enabled: Cell::new(false),
            is_in_timer: Cell::new(false),
        }
        .allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(None)]
        timer: Option<&Object>,
        #[default(0.0)] timeunit: f64,
        #[default(true)] subcalls: bool,
        #[default(true)] builtins: bool,
    ) {
        self.seconds_per_unit.set(if timer.is_some() && timeunit > 0.0 { timeunit } else { 1.0 });
        self.timer.set(timer.map(Object::retain));
        self.counts_callers.set(subcalls);
        self.counts_native.set(builtins);
    }

    /// Starts counting. The arguments say whether to count by caller too, and whether to count native functions.
    #[method]
    fn enable(&self, #[named] subcalls: Option<bool>, builtins: Option<bool>) -> PyResult<()> {
        subcalls.inspect(|&wanted| self.counts_callers.set(wanted));
        builtins.inspect(|&wanted| self.counts_native.set(wanted));
        let monitors = monitors();
        let tool = &monitors.tools[TOOL];
        if tool.name.is_set() {
            return Err(raise!(ValueError, "tool {TOOL} is already in use"));
        }
        audit("sys.monitoring.register_callback", || (self,))?;
        for (event, name) in CALLBACKS {
            tool.register(event.bit(), Some(&*self.get_attr(&*Str::interned(name)?)?));
        }
        tool.name.set(name!("cProfile").retain());
        self.is_enabled.set(true);
        monitors.set_events(TOOL, CALLBACKS.iter().map(|(event, _)| event.bit()).sum::<u32>() & !Event::NATIVE_ENDS)
    }

    /// Stops counting, and ends the calls that are under way.
    #[method]
    fn disable(&self) -> PyResult<()> {
        self.refuse_in_timer("disable")?;
        if self.is_enabled.replace(false) {
            monitors().tools[TOOL].name.set(None);
            monitors().clear(TOOL)?;
        }
        while !self.tally.borrow().stack.is_empty() {
            self.end_call();
        }
        Ok(())
    }

    /// Forgets all that has been counted.
    #[method]
    fn clear(&self) -> PyResult<()> {
        self.refuse_in_timer("clear")?;
        let empty = List::new()?;
        self.tally.take();
        self.functions.set(empty);
        Ok(())
    }

    /// A `profiler_entry` for each function that has been called.
    #[method]
    fn getstats(&self) -> PyResult<Owned<List>> {
        let (functions, scale) = (self.functions.get(), self.seconds_per_unit.get());
        let counts = HeapVec::from_slice(&self.tally.borrow().counts)?;
        let mut edges = HeapVec::collect(self.tally.borrow().by_caller.iter().map(|(&edge, &counts)| (edge, counts)))?;
        edges.sort_unstable_by_key(|&(edge, _)| edge);
        let fields = |function: usize, it: Counts| {
            values![functions.get(function), it.calls, it.recursive_calls, it.total_time * scale, it.own_time * scale]
        };
        let entry = |(function, &counts): (usize, &Counts)| {
            let later = &edges[edges.partition_point(|&((caller, _), _)| caller < function)..];
            let own = later.iter().take_while(|&&((caller, _), _)| caller == function);
            let calls = List::collect(own.map(|&((_, callee), counts)| Subentry::new(fields(callee, counts))))?;
            Entry::new(fields(function, counts).into_iter().chain([(!calls.is_empty()).then_some(calls).into_py()]))
        };
        List::collect(counts.iter().enumerate().filter(|(_, counts)| counts.calls > 0).map(entry))
    }

    #[method]
    fn _pystart_callback(&self, code: &Object, _offset: &Object) -> PyResult<()> {
        self.begin_call(code.id(), || Ok(code.retain()))
    }

    #[method]
    fn _pythrow_callback(&self, code: &Object, offset: &Object, _exception: &Object) -> PyResult<()> {
        self._pystart_callback(code, offset)
    }

    #[method]
    fn _pyreturn_callback(&self, _code: &Object, _offset: &Object, _result: &Object) {
        self.end_call();
    }

    #[method]
    fn _ccall_callback(&self, _code: &Object, _offset: &Object, callable: &Object, first: &Object) -> PyResult<()> {
        match native_callee(callable, first)?.filter(|_| self.counts_native.get()) {
            Some(function) => self.begin_call(ptr::from_ref(function.definition()).addr(), || describe(&function)),
            None => Ok(()),
        }
    }

    #[method]
    fn _creturn_callback(&self, _code: &Object, _offset: &Object, callable: &Object, first: &Object) -> PyResult<()> {
        if native_callee(callable, first)?.is_some() && self.counts_native.get() {
            self.end_call();
        }
        Ok(())
    }
}

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Profiler>()?;
    module.add_class::<Entry>()?;
    module.add_class::<Subentry>()
}

pub struct Profiling;

/// The native half of cProfile.
#[module(name = "_lsprof", exec = exec)]
impl Profiling {}
