//! Building and unpacking tuples and lists, and subscripts.

use super::calls::Callee;
use super::*;
use crate::interp::internals::special_function;

/// The bits of a string's state that say that its characters are ASCII, and follow its header.
const COMPACT_ASCII: i64 = 0b11 << 5;

/// Whether a key that an instance has gives its value, as with `dict` itself.
fn is_subscripted_as_dict(class: &Type) -> bool {
    let slot = |class: &Type| class.mapping().and_then(|slots| slots.subscript.get()).map(|slot| slot as usize);
    class.has(flags::DICT_SUBCLASS) && slot(class) == slot(Dict::type_object()) && class.assign_version().is_some()
}

impl Translator<'_> {
    /// The same object for another holder than the field that has it.
    pub(super) fn lend(&self, field: Content) -> Content {
        match field {
            Content::Object(object, Hold::Owned) => Content::Object(object, Hold::Lent),
            content => content,
        }
    }

    /// What a slot is to hand to a field of a virtual object, when it leaves the stack.
    pub(super) fn for_field(&mut self, index: usize) -> Content {
        match self.state.slots[index].content {
            Content::Alias(_) | Content::Object(_, Hold::Borrowed) => {
                let copy = self.copy(index);
                self.set(index, copy);
            }
            Content::Word { .. } | Content::Object(_, Hold::AsWord(_)) => _ = self.own(index),
            _ => {}
        }
        self.state.slots[index].content
    }

    /// What is to be released for the old value of a field, which may have been empty.
    pub(super) fn replaced(&mut self, old: Value) -> Content {
        match self.facts.outcome(Equal.of(old, 0)) {
            Some(true) => Content::Null,
            Some(false) => Content::Object(old, Hold::Owned),
            None => Content::Word { word: Some(self.form.select(Equal.of(old, 0), NULL, old)), may_be_tag: false },
        }
    }

    pub(super) fn virtual_tuple(&mut self, items: Vec<Content>) -> Content {
        match items.is_empty() {
            true => Content::constant(Tuple::empty()),
            false => self
                .new_virtual(Tuple::type_object(), (0..).map(|index| TUPLE_ITEMS + WORD * index).zip(items).collect()),
        }
    }

    pub(super) fn build_tuple(&mut self, count: usize) -> Flow {
        (0..count).for_each(|depth| _ = self.for_field(self.top(depth)));
        let items = self.pop_many(count);
        let tuple = self.virtual_tuple(items);
        self.produce(0, tuple)
    }

    pub(super) fn build_list(&mut self, count: usize) -> Flow {
        let items: Vec<_> = (0..count).rev().map(|depth| self.own(self.top(depth))).collect();
        let list = match count {
            0 => {
                let blank = self.new_built_in::<List>(0);
                self.track(blank);
                self.zero(blank.object, LENGTH..size_of::<List>() as i32);
                blank.object
            }
            _ => {
                let array = self.fill_scratch(&items);
                self.allocate(helper!(new_list), &[array, Value::Word(count as i64)])
            }
        };
        self.pop_many(count);
        self.note_class(list, List::type_object());
        self.produce(0, Content::Object(list, Hold::Owned))
    }

    pub(super) fn new_dict(&mut self) -> Value {
        let dict = self.allocate(helper!(new_dict), &[]);
        self.note_class(dict, Dict::type_object());
        dict
    }

    /// Moves the top entry to the end of a list.
    pub(super) fn append(&mut self, list: usize) -> Flow {
        let (list, item) = (self.exact::<List>(list)?, self.own(self.top(0)));
        let (length, capacity) =
            (self.load(list, LENGTH, Place::ListShape), self.form.load(Width::Word, list, LIST_CAPACITY));
        self.when((!Less.of(length, capacity), true), |this| _ = this.allocate(helper!(grow_list), &[list]));
        let items = self.form.load(Width::Word, list, LIST_ITEMS);
        let (end, length) = (self.form.binary(Index, items, length), self.form.binary(Add, length, 1));
        self.form.store(Width::Word, end, 0, item);
        self.facts.change(Place::ListItem);
        self.store(list, LENGTH, length, Place::ListShape);
        self.state.slots.pop();
        Ok(())
    }

    /// The length of a slot that is known to have that class, if it lies in the object.
    pub(super) fn length(&mut self, index: usize, class: &Type) -> Option<Value> {
        let is = |other: &Type| class.is(other);
        let place = match () {
            () if let Some(items) = self.virtual_items(index) => {
                return Some(Value::Word(items.len() as i64));
            }
            () if is(List::type_object()) => Place::ListShape,
            () if is(Tuple::type_object()) || is(Bytes::type_object()) => Place::Nothing,
            // A string that has one reference can grow in place.
            () if is(Str::type_object()) || is(Dict::type_object()) => Place::Anything,
            () => return None,
        };
        let object = self.object(index);
        Some(self.load(object, LENGTH, place))
    }

    /// The position that the top entry names in a sequence.
    fn position(&mut self, length: Value) -> Flow<Value> {
        let index = self.integer(self.top(0))?;
        let position = match index.constant() {
            Some(0..) => index,
            Some(_) => self.binary(Add, length, index),
            None => {
                let from_end = |this: &mut Self| {
                    let position = this.form.binary(Add, index, length);
                    this.leave_if(!Below.of(position, length), Cause::Guard);
                    position
                };
                let wrapped = Fact::Position(index, length);
                return Ok(self.facts.get(wrapped).unwrap_or_else(|| {
                    let position = self.either((!Below.of(index, length), true), from_end, |_| index);
                    self.facts.add(wrapped, position, Place::Nothing);
                    position
                }));
            }
        };
        self.guard(Below.of(position, length)).map(|()| position)
    }

    /// Where a list or a tuple has the item at a position, as a base and an offset.
    pub(super) fn item_address(&mut self, sequence: Value, is_list: bool, position: Value) -> (Value, i32) {
        let (items, offset) =
            if is_list { (self.load(sequence, LIST_ITEMS, Place::ListShape), 0) } else { (sequence, TUPLE_ITEMS) };
        if let Some(position) = position.constant().and_then(|it| u16::try_from(it).ok()) {
            return (items, offset + WORD * i32::from(position));
        }
        (self.binary(Index, items, position), offset)
    }

    pub(super) fn item(&mut self, sequence: Value, is_list: bool, position: Value) -> Content {
        let (base, offset) = self.item_address(sequence, is_list, position);
        // The iterators that reuse a tuple run loudly.
        Content::Object(self.load(base, offset, if is_list { Place::ListItem } else { Place::Anything }), Hold::Lent)
    }

    /// The classes of container that the site has had, each with whether all its subscripts were ints.
    fn containers<'a>(&mut self) -> Vec<(&'a Type, bool)> {
        let mut seen: Vec<(&Type, bool)> = Vec::new();
        for sight in self.sights() {
            let (Sight::Indexed(class) | Sight::Instance(class)) = sight else { return Vec::new() };
            let (class, is_indexed) = (self.seen_class(class), matches!(sight, Sight::Indexed(_)));
            match seen.iter_mut().find(|it| class.is_some_and(|class| class.is(it.0))) {
                Some(earlier) => earlier.1 &= is_indexed,
                None => seen.extend(class.map(|class| (class, is_indexed))),
            }
        }
        if let Some(known) = self.class_of(self.top(1)) {
            let is_indexed = self.is_known::<Int>(self.top(0)) || seen.iter().any(|it| it.0.is(known) && it.1);
            return vec![(known, is_indexed)];
        }
        seen
    }

    /// Translates a subscript for each class of container, if `is_quiet` holds for all.
    fn for_each_container(
        &mut self,
        is_quiet: impl Fn(&Type, bool) -> bool,
        work: impl Fn(&mut Self, &Type) -> Flow,
    ) -> Flow {
        let (containers, index) = (self.containers(), self.top(1));
        let Some(((last, _), others)) =
            containers.split_last().filter(|_| containers.iter().all(|it| is_quiet(it.0, it.1)))
        else {
            return self.generic();
        };
        for (class, _) in others {
            let object = self.object(index);
            let test = self.has_class(object, class);
            self.fork(test, |this| (this.note_class(object, class), work(this, class)).1)?;
        }
        self.guard_class(index, last)?;
        work(self, last)
    }

    /// `container, key -- item`
    pub(super) fn load_item(&mut self) -> Flow {
        let sequences = [List::type_object(), Tuple::type_object(), Str::type_object(), Bytes::type_object()];
        let method =
            |class: &Type| special_function(class, name!("__getitem__")).filter(|_| class.assign_version().is_some());
        let is_quiet = |class: &Type, is_indexed| {
            is_indexed && (sequences.iter().any(|it| it.is(class)) || class.holds_numbers())
                || is_subscripted_as_dict(class)
                || method(class).is_some()
        };
        let (container, key) = (self.top(1), self.top(0));
        self.for_each_container(is_quiet, |this, class| {
            if let Some(method) = method(class).map(|it| this.keep(it)) {
                return this.call_special(
                    Callee::constant(method),
                    Value::address(method),
                    &[container, key],
                    Link::Call,
                );
            }
            let item = match is_subscripted_as_dict(class) {
                true => {
                    let operands = [this.object(container), this.object(key)];
                    let value = this.decide(helper!(dict_value), &operands);
                    this.guard(!Equal.of(value, 0)).map(|()| Content::Object(value, Hold::Lent))?
                }
                false if class.holds_numbers() => {
                    let operands = [this.object(container), this.integer(key)?];
                    let word = this.form.call(helper!(number_at), &operands, Some(Kind::Word));
                    this.guard(!Equal.of(word, NULL)).map(|()| Content::Word { word: Some(word), may_be_tag: true })?
                }
                false => this.sequence_item(class)?,
            };
            this.produce(2, item)
        })
    }

    fn sequence_item(&mut self, class: &Type) -> Flow<Content> {
        let container = self.top(1);
        let length = self.length(container, class).expect("it is a built-in sequence");
        let position = self.position(length)?;
        if let Some(position) = position.constant()
            && let Some(field) = self.virtual_items(container).map(|items| items[position as usize].1)
        {
            return Ok(self.lend(field));
        }
        let sequence = self.object(container);
        if class.is(List::type_object()) || class.is(Tuple::type_object()) {
            return Ok(self.item(sequence, class.is(List::type_object()), position));
        }
        let at = self.form.binary(Add, sequence, position);
        if class.is(Bytes::type_object()) {
            let byte = self.form.load(Width::U8, at, BYTES_DATA);
            return Ok(self.number(byte));
        }
        let state = self.load_as(Width::U32, sequence, STR_STATE, Place::Anything);
        let kind = self.binary(And, state, COMPACT_ASCII);
        self.guard(Equal.of(kind, COMPACT_ASCII))?;
        let code = self.form.load(Width::U8, at, ASCII_DATA);
        let (first, second) = (Str::of_byte(0).id() as i64, Str::of_byte(1).id() as i64);
        let distance = self.form.binary(Multiply, code, second - first);
        let text = self.form.binary(Add, distance, Value::address(Str::of_byte(0)));
        self.note_class(text, class);
        Ok(Content::Object(text, Hold::Borrowed))
    }

    /// `value, container, key --`
    pub(super) fn store_item(&mut self) -> Flow {
        let method =
            |class: &Type| special_function(class, name!("__setitem__")).filter(|_| class.assign_version().is_some());
        let (value, container, key) = (self.top(2), self.top(1), self.top(0));
        self.for_each_container(
            |class, is_indexed| {
                is_indexed && (class.is(List::type_object()) || class.holds_numbers()) || method(class).is_some()
            },
            |this, class| {
                if let Some(method) = method(class).map(|it| this.keep(it)) {
                    return this.call_special(
                        Callee::constant(method),
                        Value::address(method),
                        &[container, key, value],
                        Link::Discard,
                    );
                }
                let list = this.object(container);
                if class.holds_numbers() {
                    let operands = [list, this.integer(key)?, this.operand(value)?];
                    this.decide(helper!(set_number_at), &operands);
                    this.discard(3);
                    return Ok(());
                }
                let length = this.load(list, LENGTH, Place::ListShape);
                let position = this.position(length)?;
                let address @ (base, offset) = this.item_address(list, true, position);
                let old = this.load(base, offset, Place::ListItem);
                this.facts.assume(!Equal.of(old, 0));
                let old = this.overwrite(value, address, old, Place::ListItem);
                this.let_go(old);
                this.discard(2);
                this.state.slots.pop();
                Ok(())
            },
        )
    }

    /// `item, container -- bool`
    pub(super) fn contains(&mut self, is_negated: bool) -> Flow {
        let operands = [self.object(self.top(0)), self.object(self.top(1))];
        let helper = if self.is_known::<Dict>(self.top(0)) { helper!(dict_value) } else { helper!(contains) };
        let answer = self.decide(helper, &operands);
        self.produce(2, Content::Truth(Test { is_negated: !is_negated, ..Equal.of(answer, 0) }))
    }

    /// `sequence -- last item, ..., first item`
    pub(super) fn unpack(&mut self, count: usize) -> Flow {
        let (index, is_list) = (self.top(0), self.is_known::<List>(self.top(0)));
        if self.class_of(index).is_some() && !is_list && !self.is_known::<Tuple>(index) || count > 16 {
            return self.generic();
        }
        let items: Vec<_> = match self.virtual_items(index).filter(|items| items.len() == count) {
            Some(items) => items.into_iter().map(|item| self.lend(item.1)).collect(),
            None => {
                let sequence = self.object(index);
                let is_tuple = self.has_class(sequence, Tuple::type_object());
                let of_list = |this: &mut Self| {
                    let class = this.form.load(Width::Word, sequence, CLASS);
                    this.leave_if(!Equal.of(class, Value::address(List::type_object())), Cause::Guard);
                    this.form.load(Width::Word, sequence, LIST_ITEMS)
                };
                let first = self.either((!is_tuple, false), of_list, |this| {
                    this.form.binary(Add, sequence, i64::from(TUPLE_ITEMS))
                });
                let length = self.load(sequence, LENGTH, Place::ListShape);
                self.guard(Equal.of(length, count as i64))?;
                (0..count as i32)
                    .map(|at| Content::Object(self.form.load(Width::Word, first, WORD * at), Hold::Lent))
                    .collect()
            }
        };
        self.discard(1);
        items.into_iter().rev().for_each(|item| self.push(item));
        Ok(())
    }
}
