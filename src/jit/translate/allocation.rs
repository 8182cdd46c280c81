//! The short ways through the allocator and the collector's bookkeeping, for objects whose size is known.

use super::*;
use crate::heap::offsets;
use crate::heap::tracking::GcHeader;
use crate::object::prefix_size;
use crate::object::shape::{self, Shape};

const COLLECTOR_HEADER: i32 = size_of::<GcHeader>() as i32;

/// A new object, whose body is still to be written.
#[derive(Clone, Copy)]
pub(super) struct Blank {
    pub object: Value,
    heap: Value,
}

impl Translator<'_> {
    /// An object of `size` bytes with its header, after `prefix` more. If that has a collector's header, the caller goes
    /// on to [`Self::track`] or [`Self::leave_untracked`]. It changes no state, and adds no fact.
    pub(super) fn new_object(&mut self, class: &Type, prefix: usize, size: usize) -> Blank {
        let heap = self.form.load(Width::Word, self.thread, THREAD_HEAP);
        let refill = |this: &mut Self| this.allocate(helper!(new_block), &[Value::Word((prefix + size) as i64)]);
        let block = match offsets::current_page(prefix + size) {
            None => refill(self),
            Some(current) => {
                let page = self.form.load(Width::Word, heap, current as i32);
                let block = self.form.load(Width::Word, page, offsets::FREE as i32);
                self.either((Equal.of(block, 0), true), refill, |this| {
                    let next = this.form.load(Width::Word, block, 0);
                    this.form.store(Width::Word, page, offsets::FREE as i32, next);
                    this.form.adjust(Width::U32, page, offsets::USED as i32, 1);
                    block
                })
            }
        };
        let object = self.form.binary(Add, block, prefix as i64);
        self.form.store(Width::Word, object, COUNT, 1);
        self.form.store(Width::Word, object, CLASS, Value::address(class));
        if class.has(flags::HEAP_TYPE) {
            self.retain(Value::address(class));
        }
        if class.has(flags::HAVE_GC) {
            self.count_allocation(heap);
        }
        Blank { object, heap }
    }

    fn count_allocation(&mut self, heap: Value) {
        let count = self.form.load(Width::Word, heap, offsets::YOUNG_COUNT as i32);
        let count = self.form.binary(Add, count, 1);
        self.form.store(Width::Word, heap, offsets::YOUNG_COUNT as i32, count);
        let trigger = self.form.load(Width::Word, heap, offsets::TRIGGER as i32);
        self.when((Less.of(trigger, count), true), |this| _ = this.form.call(helper!(ask_for_collection), &[], None));
    }

    /// A built-in object that has nothing in front of it but perhaps the collector's header.
    pub(super) fn new_built_in<T: Class>(&mut self, extra: usize) -> Blank {
        self.new_object(T::type_object(), if T::CYCLIC { COLLECTOR_HEADER as usize } else { 0 }, size_of::<T>() + extra)
    }

    pub(super) fn track(&mut self, Blank { object, heap }: Blank) {
        let (young, form) = (offsets::YOUNG as i32, &mut self.form);
        let (header, head) =
            (form.binary(Add, object, -i64::from(COLLECTOR_HEADER)), form.binary(Add, heap, young as i64));
        let last = form.load(Width::Word, head, WORD);
        [(header, 0, head), (header, WORD, last), (last, 0, header), (head, WORD, header)]
            .into_iter()
            .for_each(|(base, offset, link)| form.store(Width::Word, base, offset, link));
    }

    pub(super) fn leave_untracked(&mut self, Blank { object, .. }: Blank) {
        self.zero(object, -COLLECTOR_HEADER..0);
    }

    /// Writes the words at these offsets.
    pub(super) fn zero(&mut self, object: Value, offsets: std::ops::Range<i32>) {
        offsets.step_by(WORD as usize).for_each(|offset| self.form.store(Width::Word, object, offset, 0));
    }

    pub(super) fn new_float(&mut self, raw: Value) -> Value {
        let float = self.new_built_in::<Float>(0).object;
        self.form.store(Width::Real, float, FLOAT_VALUE, raw);
        float
    }

    pub(super) fn new_int(&mut self, raw: Value) -> Value {
        let (least, count) = Int::SHARED_VALUES;
        let position = self.form.binary(Subtract, raw, least);
        let unshared = |this: &mut Self| this.allocate(helper!(new_int), &[raw]);
        self.either((!Below.of(position, count as i64), true), unshared, |this| {
            let distance = this.form.binary(ShiftLeft, raw, i64::from(const { size_of::<Int>().ilog2() }));
            this.form.binary(Add, distance, Value::address(Int::of_byte(0)))
        })
    }

    /// It takes the references over. Only one with an item that can be in a cycle is tracked.
    pub(super) fn new_tuple(&mut self, items: &[Value]) -> Value {
        let blank @ Blank { object: tuple, .. } = self.new_built_in::<Tuple>(WORD as usize * items.len());
        self.form.store(Width::Word, tuple, LENGTH, items.len() as i64);
        self.form.store(Width::Word, tuple, TUPLE_HASH, -1);
        let (mut known, mut others) = (0, Vec::new());
        for (position, &item) in (0..).zip(items) {
            self.form.store(Width::Word, tuple, TUPLE_ITEMS + WORD * position, item);
            match self.class_of_value(item) {
                Some(class) => known |= class.flags.get() & flags::HAVE_GC,
                None => others.push(item),
            }
        }
        let kinds = others.into_iter().filter(|_| known == 0).fold(Value::Word(known as i64), |all, item| {
            let class = self.form.load(Width::Word, item, CLASS);
            let own = self.form.load(Width::Word, class, FLAGS);
            self.form.binary(Or, own, all)
        });
        let tracked = |this: &mut Self| (this.track(blank), tuple).1;
        self.either((!Disjoint.of(kinds, flags::HAVE_GC as i64), false), tracked, |this| {
            this.leave_untracked(blank);
            tuple
        });
        tuple
    }

    /// An instance of a plainly constructed class. The caller writes the fields at these offsets, and their order.
    pub(super) fn new_instance(&mut self, class: &Type, written: &[i32]) -> Value {
        const MOST_FIELDS: usize = 16;
        let capacity = class.shape().map(Shape::next_capacity);
        let (start, count) = match capacity {
            Some(capacity) => (INLINE_VALUES, usize::from(capacity)),
            None => (size_of::<Object>() as i32, (class.basic_size.get() - size_of::<Object>()) / WORD as usize),
        };
        // A shape starts with room for far more than it comes to need, and gives that up as instances are made.
        if count > MOST_FIELDS || !class.has(flags::HAVE_GC) {
            return self.allocate(helper!(new_instance), &[Value::address(class)]);
        }
        let prefix = prefix_size(class);
        let size = capacity.map_or(class.basic_size.get(), |capacity| shape::block_size(capacity) - prefix);
        let blank @ Blank { object, .. } = self.new_object(class, prefix, size);
        self.zero(object, -(prefix as i32)..-COLLECTOR_HEADER);
        self.track(blank);
        capacity.inspect(|&capacity| self.form.store(Width::Word, object, INLINE_CAPACITY, i64::from(capacity)));
        let empty = (0..count as i32).map(|position| start + WORD * position).filter(|it| !written.contains(it));
        empty.for_each(|offset| self.form.store(Width::Word, object, offset, 0));
        object
    }
}
