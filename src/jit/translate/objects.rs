//! Making the objects that have been put off: numbers, bools, tuples and instances. Each is made once.

use super::*;

impl Translator<'_> {
    pub(super) fn new_identity(&mut self) -> Identity {
        self.last_identity += 1;
        self.last_identity
    }

    pub(super) fn number(&mut self, raw: Value) -> Content {
        match raw.constant().and_then(Int::shared) {
            Some(shared) => Content::constant(shared),
            None => Content::Number(self.new_identity(), raw),
        }
    }

    pub(super) fn new_virtual(&mut self, class: &Type, fields: Vec<(i32, Content)>) -> Content {
        let identity = self.new_identity();
        self.state.virtuals.push(Virtual { identity, class: class.into(), fields });
        Content::Virtual(identity)
    }

    /// The items of a slot's tuple, if it is one that has not been made.
    pub(super) fn virtual_items(&mut self, index: usize) -> Option<Vec<(i32, Content)>> {
        self.is_known::<Tuple>(index).then(|| self.virtual_fields(index).cloned())?
    }

    /// The fields of a slot's object, if it has not been made.
    pub(super) fn virtual_fields(&mut self, index: usize) -> Option<&mut Vec<(i32, Content)>> {
        let Content::Virtual(identity) = self.content(index) else { return None };
        Some(&mut self.state.find_virtual(identity).fields)
    }

    pub(super) fn bool_of(&mut self, test: Test) -> Value {
        self.form.select(test, Value::address(Bool::of(true)), Value::address(Bool::of(false)))
    }

    /// The address of a slot's object, which is made now if need be. It is null for a word that is.
    pub(super) fn object(&mut self, index: usize) -> Value {
        let index = self.lender(index);
        match self.state.slots[index].content {
            Content::Object(object, _) => object,
            Content::Word { may_be_tag, .. } => self.unpack_word(index, may_be_tag),
            Content::Truth(test) => {
                let object = self.bool_of(test);
                self.set(index, Content::Object(object, Hold::Borrowed));
                self.note_class(object, Bool::type_object());
                object
            }
            content @ (Content::Number(..) | Content::Virtual(_)) => self.make(content),
            Content::Null | Content::Alias(_) => Value::Word(0),
        }
    }

    fn unpack_word(&mut self, index: usize, may_be_tag: bool) -> Value {
        let Content::Word { word: Some(found), .. } = self.movable(index) else { unreachable!("it is a word") };
        let (is_stored, (base, offset)) = (self.state.slots[index].is_stored, self.slot_address(index));
        let is_tag = if may_be_tag { !Disjoint.of(found, TAGGED as i64) } else { Test::always(false) };
        let replace = |this: &mut Self| {
            let object = this.allocate(helper!(box_tag), &[found]);
            is_stored.then(|| this.form.store(Width::Word, base, offset, object));
            object
        };
        let word = self.either((is_tag, true), replace, |_| found);
        let object = self.form.binary(And, word, !UNCOUNTED as i64);
        self.state.slots[index].content = Content::Object(object, Hold::AsWord(Some(word)));
        self.facts.get(Fact::Number(found)).inspect(|&raw| self.facts.add(Fact::Number(object), raw, Place::Nothing));
        object
    }

    /// Makes an object, and gives it to all that held the plan for it.
    pub(super) fn make(&mut self, content: Content) -> Value {
        let object = match content {
            Content::Number(_, raw) => self.make_number(raw),
            Content::Virtual(identity) => self.make_virtual(identity),
            _ => unreachable!("only these are put off"),
        };
        let holds = std::iter::once(Hold::Owned).chain(std::iter::repeat(Hold::Lent));
        let holders = self.state.holders().filter(|holder| **holder == content);
        holders.zip(holds).for_each(|(holder, hold)| *holder = Content::Object(object, hold));
        self.facts.assume(!Equal.of(object, 0));
        object
    }

    fn make_number(&mut self, raw: Value) -> Value {
        let is_real = self.form.kind(raw) == Kind::Real;
        let object = if is_real { self.new_float(raw) } else { self.new_int(raw) };
        self.note_class(object, if is_real { Float::type_object() } else { Int::type_object() });
        self.facts.add(Fact::Number(object), raw, Place::Nothing);
        object
    }

    /// Moves a stack entry's value to a word that had `old`, and gives what is to be released. The entry is then
    /// to be popped with no more ado.
    ///
    /// If both are floats that nothing else holds, the old object gets the new number.
    pub(super) fn overwrite(
        &mut self,
        index: usize,
        (base, offset): (Value, i32),
        old: Value,
        place: Place,
    ) -> Content {
        let is_alone = self.state.has_sole_number(index);
        let raw = match self.state.slots[index].content {
            Content::Number(_, raw) if is_alone && self.form.kind(raw) == Kind::Real => raw,
            _ => {
                let value = self.own(index);
                self.store(base, offset, value, place);
                self.facts.assume(!Equal.of(value, 0));
                return self.replaced(old);
            }
        };
        self.secure();
        let (fresh, join) = (self.form.block(), self.form.block());
        if self.facts.outcome(Equal.of(old, 0)) != Some(false) {
            self.form.leave_if(Equal.of(old, 0), fresh);
        }
        for (field, wanted) in [(CLASS, Value::address(Float::type_object())), (COUNT, Value::Word(1))] {
            let actual = self.form.load(Width::Word, old, field);
            self.form.leave_if(!Equal.of(actual, wanted), fresh);
        }
        self.form.store(Width::Real, old, FLOAT_VALUE, raw);
        self.form.jump(join, &[old, NULL.into()]);
        self.form.switch_to(fresh);
        let (new, released) = (self.new_float(raw), self.form.select(Equal.of(old, 0), NULL, old));
        self.form.store(Width::Word, base, offset, new);
        self.form.jump(join, &[new, released]);
        self.form.switch_to(join);
        let [float, released] = [(); 2].map(|()| self.form.parameter(join, Kind::Word));
        self.facts.change(place);
        self.note_load(base, offset, float, place);
        self.note_class(float, Float::type_object());
        self.facts.add(Fact::Number(float), raw, Place::Nothing);
        self.facts.assume(!Equal.of(float, 0));
        Content::Word { word: Some(released), may_be_tag: false }
    }

    /// Has a field of a virtual object count its value.
    fn own_field(&mut self, identity: Identity, position: usize) -> Value {
        let field = |this: &mut Self| this.state.find_virtual(identity).fields[position].1;
        if field(self).identity().is_some() {
            let content = field(self);
            self.make(content);
        }
        let content = field(self);
        let object = self.count(content);
        self.state.find_virtual(identity).fields[position].1 = Content::Object(object, Hold::Owned);
        object
    }

    fn make_virtual(&mut self, identity: Identity) -> Value {
        let count = self.state.find_virtual(identity).fields.len();
        let values: Vec<_> = (0..count).map(|position| self.own_field(identity, position)).collect();
        // SAFETY: the translator holds the class.
        let class = unsafe { self.state.find_virtual(identity).class.as_ref() };
        let is_tuple = class.is(Tuple::type_object());
        let offsets: Vec<_> = self.state.find_virtual(identity).fields.iter().map(|field| field.0).collect();
        let object = if is_tuple { self.new_tuple(&values) } else { self.new_instance(class, &offsets) };
        self.state.remove_virtual(identity);
        for (&offset, &value) in offsets.iter().zip(&values) {
            if !is_tuple {
                self.form.store(Width::Word, object, offset, value);
            }
            self.note_load(object, offset, value, if is_tuple { Place::Anything } else { Place::Attribute(offset) });
        }
        if is_tuple {
            self.note_load(object, LENGTH, Value::Word(count as i64), Place::Nothing);
        } else if class.has(flags::INLINE_VALUES) {
            self.note_order(object, Value::Word(0), &offsets);
            self.note_load(object, MANAGED_DICT, Value::Word(0), Place::Anything);
        }
        self.note_class(object, class);
        object
    }

    /// Adds to the order in which an instance's inline values were set. It had `count` of them.
    pub(super) fn note_order(&mut self, instance: Value, count: Value, offsets: &[i32]) {
        let capacity = self.form.load(Width::U8, instance, INLINE_CAPACITY);
        let order = self.form.binary(Index, instance, capacity);
        let order = self.form.binary(Add, order, count);
        for (position, offset) in (0..).zip(offsets) {
            self.form.store(Width::U8, order, INLINE_VALUES + position, i64::from((offset - INLINE_VALUES) / WORD));
        }
        let count = self.form.binary(Add, count, offsets.len() as i64);
        self.form.store(Width::U8, instance, INLINE_COUNT, count);
    }

    /// The address of an array of words, which lasts until the next is made.
    pub(super) fn fill_scratch(&mut self, words: &[Value]) -> Value {
        let array = self.form.scratch(words.len());
        (0..).zip(words).for_each(|(position, &word)| self.form.store(Width::Word, array, position * WORD, word));
        array
    }
}
