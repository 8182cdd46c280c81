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
        let object = self.allocate(if is_real { helper!(new_float) } else { helper!(new_int) }, &[raw]);
        self.note_class(object, if is_real { Float::type_object() } else { Int::type_object() });
        self.facts.add(Fact::Number(object), raw, Place::Nothing);
        object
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
        let object = match is_tuple {
            true => self.collect(helper!(new_tuple), &values),
            false => self.allocate(helper!(new_instance), &[Value::address(class)]),
        };
        let offsets: Vec<_> = self.state.remove_virtual(identity).fields.iter().map(|field| field.0).collect();
        for (&offset, &value) in offsets.iter().zip(&values).filter(|_| !is_tuple) {
            self.form.store(Width::Word, object, offset, value);
            self.facts.add(Fact::Result(Operation::Load(Width::Word, object, offset)), value, Place::Attribute(offset));
        }
        if class.has(flags::INLINE_VALUES) {
            self.note_order(object, Value::Word(0), &offsets);
            self.facts.add(
                Fact::Result(Operation::Load(Width::Word, object, MANAGED_DICT)),
                Value::Word(0),
                Place::Anything,
            );
        }
        self.note_class(object, class);
        object
    }

    /// Adds to the order in which an instance's inline values were set. It had `count` of them.
    pub(super) fn note_order(&mut self, instance: Value, count: Value, offsets: &[i32]) {
        let capacity = self.form.load(Width::U8, instance, INLINE_CAPACITY);
        let values_size = self.form.binary(ShiftLeft, capacity, 3);
        let order = self.form.binary(Add, instance, values_size);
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

    /// Calls a helper that makes a container of counted references.
    pub(super) fn collect(&mut self, helper: Value, items: &[Value]) -> Value {
        let array = self.fill_scratch(items);
        self.allocate(helper, &[array, Value::Word(items.len() as i64)])
    }
}
