//! Guards, the exits that they take, and the small pieces of control flow inside one instruction.

use super::*;

impl Translator<'_> {
    /// A block that leaves with the present state.
    pub(super) fn exit(&mut self, cause: Cause) -> Block {
        if let Some((state, earlier, block)) = &self.last_exit
            && (state, *earlier) == (&self.state, cause)
        {
            return *block;
        }
        let (block, mut state) = (self.form.add_block(true), self.state.clone());
        self.work += state.holders().count();
        let (current, mut truths) = (self.form.switch_to(block), Vec::new());
        for (position, content) in state.holders().enumerate() {
            if let Content::Truth(test) = *content {
                truths.push((position, *content));
                *content = Content::Object(self.bool_of(test), Hold::Borrowed);
            }
        }
        let mut exit = Exit::emit(&mut self.form, &state, cause, [self.root, self.spare.0], self.exits.last());
        if cause == Cause::Guard {
            exit.sight_count = jit().profile(self.code()).sights(state.frame().offset).len() as u8;
        }
        for (position, truth) in truths {
            *state.holders().nth(position).expect("it was there") = truth;
        }
        self.form.switch_to(current);
        self.exits.push(exit);
        self.last_exit = Some((state, cause, block));
        block
    }

    /// Hands the instruction to the interpreter.
    pub(super) fn leave(&mut self, cause: Cause) -> Ended {
        let exit = self.exit(cause);
        self.form.jump(exit, &[]);
        Ended
    }

    /// Leaves if the test holds, without remembering it.
    pub(super) fn leave_if(&mut self, test: Test, cause: Cause) {
        if test.constant() != Some(false) {
            let exit = self.exit(cause);
            self.form.leave_if(test, exit);
        }
    }

    pub(super) fn guard(&mut self, test: Test) -> Flow {
        match self.facts.outcome(test) {
            Some(true) => {}
            Some(false) => return Err(self.leave(Cause::Guard)),
            None => (self.leave_if(!test, Cause::Guard), self.facts.assume(test)).0,
        }
        Ok(())
    }

    /// Loads a field that must not be empty.
    pub(super) fn load_present(&mut self, base: Value, offset: i32, place: Place) -> Flow<Value> {
        let value = self.load(base, offset, place);
        self.guard(!Equal.of(value, 0)).map(|()| value)
    }

    /// Calls a helper that makes an object. If there is no memory, the interpreter finds that out again.
    pub(super) fn allocate(&mut self, helper: Value, arguments: &[Value]) -> Value {
        let object = self.form.call(helper, arguments, Some(Kind::Word));
        self.leave_if(Equal.of(object, 0), Cause::Planned);
        object
    }

    /// Calls a helper that gives 0, 1 or [`helpers::UNDECIDED`].
    pub(super) fn decide(&mut self, helper: Value, arguments: &[Value]) -> Value {
        let answer = self.form.call(helper, arguments, Some(Kind::Word));
        self.leave_if(Equal.of(answer, helpers::UNDECIDED as i64), Cause::Guard);
        answer
    }

    /// The value of one of two pieces of code. Neither may change the state or add a fact.
    pub(super) fn either(
        &mut self,
        (test, is_rare): (Test, bool),
        if_true: impl FnOnce(&mut Self) -> Value,
        if_false: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match self.facts.outcome(test) {
            Some(true) => return if_true(self),
            Some(false) => return if_false(self),
            None => {}
        }
        let (aside, join) = (if is_rare { self.form.add_block(true) } else { self.form.block() }, self.form.block());
        self.form.leave_if(test, aside);
        let value = if_false(self);
        self.form.jump(join, &[value]);
        self.form.switch_to(aside);
        let other = if_true(self);
        self.form.jump(join, &[other]);
        self.form.switch_to(join);
        self.form.parameter(join, self.form.kind(value))
    }

    /// Code that runs only if the test holds, with the same limits.
    pub(super) fn when(&mut self, test: (Test, bool), then: impl FnOnce(&mut Self)) {
        self.either(test, |this| (then(this), Value::Word(0)).1, |_| Value::Word(0));
    }

    /// The class that an object is known to have.
    pub(super) fn class_of_value<'a>(&self, object: Value) -> Option<&'a Type> {
        let known = self.facts.get(Fact::Class(object)).and_then(constant_object);
        // SAFETY: the fact is about a class.
        let known = known.map(|class| unsafe { class.cast() });
        known.or_else(|| constant_object(object).map(Object::class).filter(|class| is_fixed(class)))
    }

    pub(super) fn note_class(&mut self, object: Value, class: &Type) {
        self.facts.add(
            Fact::Class(object),
            Value::address(class),
            if is_fixed(class) { Place::Nothing } else { Place::Anything },
        );
    }

    /// Whether an object is an instance of exactly that class, as it is now.
    pub(super) fn has_class(&mut self, object: Value, class: &Type) -> Test {
        if let Some(known) = self.class_of_value(object) {
            return Test::always(known.is(class));
        }
        let actual = self.load(object, CLASS, Place::Anything);
        if is_fixed(class) { Equal.of(actual, Value::address(class)) } else { self.has_version_of(actual, class) }
    }

    /// Whether a type is that class, as it is now.
    pub(super) fn has_version_of(&mut self, actual: Value, class: &Type) -> Test {
        match class.assign_version() {
            Some(version) => Equal.of(self.load_as(Width::U32, actual, VERSION, Place::Anything), i64::from(version)),
            None => Test::always(false),
        }
    }

    pub(super) fn guard_value_class(&mut self, object: Value, class: &Type) -> Flow {
        if self.class_of_value(object).is_none_or(|known| !known.is(class)) {
            let test = self.has_class(object, class);
            self.guard(test)?;
            self.note_class(object, class);
        }
        Ok(())
    }

    /// The object in a slot, which must be exactly a `T`.
    pub(super) fn exact<T: Class>(&mut self, index: usize) -> Flow<Value> {
        let object = self.object(index);
        self.guard_value_class(object, T::type_object()).map(|()| object)
    }

    /// The same for a slot that must be that very class, as it is now.
    pub(super) fn guard_is_class(&mut self, index: usize, class: &Type) -> Flow {
        let object = self.object(index);
        self.guard_value_class(object, class.as_object().class())?;
        let test =
            if is_fixed(class) { Equal.of(object, Value::address(class)) } else { self.has_version_of(object, class) };
        self.guard(test)
    }
}

/// Whether neither the class nor the class of an instance can be changed. `module` is the one built-in exception.
pub(super) fn is_fixed(class: &Type) -> bool {
    class.has(flags::SHARED) && !class.is(Module::type_object())
}

/// The object at an address that the translator has put in the code.
pub(super) fn constant_object<'a>(value: Value) -> Option<&'a Object> {
    let address = value.constant().map(|word| word as usize).filter(|word| word & TAGGED == 0)?;
    // SAFETY: callers pass tags or the addresses of objects, and a constant one lives throughout the translation.
    unsafe { std::ptr::with_exposed_provenance::<Object>(address).as_ref() }
}
