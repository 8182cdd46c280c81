//! The stack and the variables: moving, copying and writing out what slots hold.

use super::guards::constant_object;
use super::*;

impl Translator<'_> {
    /// The index of the stack entry that is `depth` below the top one.
    pub(super) fn top(&self, depth: usize) -> usize {
        self.state.slots.len() - 1 - depth
    }

    pub(super) fn variable(&self, number: u32) -> usize {
        self.state.frame().variable(number as usize)
    }

    /// The slot that really has what a slot shows.
    pub(super) fn lender(&self, index: usize) -> usize {
        if let Content::Alias(lender) = self.state.slots[index].content { lender } else { index }
    }

    pub(super) fn content(&self, index: usize) -> Content {
        self.state.slots[self.lender(index)].content
    }

    pub(super) fn constant<'a>(&self, index: usize) -> Option<&'a Object> {
        if let Content::Object(object, _) = self.content(index) { constant_object(object) } else { None }
    }

    /// The class that a slot's object is known to have.
    pub(super) fn class_of<'a>(&mut self, index: usize) -> Option<&'a Type> {
        match self.content(index) {
            Content::Object(value, _) | Content::Word { word: Some(value), .. }
                if self.facts.get(Fact::Number(value)).is_some() =>
            {
                self.facts.get(Fact::Number(value)).map(|raw| self.class_of_number(raw))
            }
            Content::Object(object, _) => self.class_of_value(object),
            Content::Number(_, raw) => Some(self.class_of_number(raw)),
            // SAFETY: the translator holds the class.
            Content::Virtual(identity) => Some(unsafe { self.state.find_virtual(identity).class.as_ref() }),
            Content::Truth(_) => Some(Bool::type_object()),
            _ => None,
        }
    }

    pub(super) fn class_of_number(&self, raw: Value) -> &'static Type {
        if self.form.kind(raw) == Kind::Real { Float::type_object() } else { Int::type_object() }
    }

    pub(super) fn is_known<T: Class>(&mut self, index: usize) -> bool {
        self.class_of(index).is_some_and(|class| class.is(T::type_object()))
    }

    pub(super) fn set(&mut self, index: usize, content: Content) {
        self.state.slots[index] = Entry { content, is_stored: false };
    }

    pub(super) fn push(&mut self, content: Content) {
        self.state.slots.push(Entry { content, is_stored: false });
    }

    /// A frame's address, as a base and an offset.
    pub(super) fn frame_address(&self, frame: &Activation) -> (Value, i32) {
        if frame.base == 0 { (self.root, 0) } else { (self.spare.0, self.spare.1 + frame.place) }
    }

    /// Likewise for a slot, or for the end of the innermost stack.
    pub(super) fn slot_address(&self, index: usize) -> (Value, i32) {
        let frame = &self.state.frames[self.state.frame_of(index)];
        let (base, offset) = self.frame_address(frame);
        (base, offset + frame.offset_of(index))
    }

    pub(super) fn address(&mut self, (base, offset): (Value, i32)) -> Value {
        self.form.binary(Add, base, i64::from(offset))
    }

    /// What a slot has, in a form that can move to another.
    pub(super) fn movable(&mut self, index: usize) -> Content {
        let (base, offset) = self.slot_address(index);
        if let Content::Word { word: word @ None, .. } | Content::Object(_, Hold::AsWord(word @ None)) =
            &mut self.state.slots[index].content
        {
            *word = Some(self.form.load(Width::Word, base, offset));
        }
        self.state.slots[index].content
    }

    pub(super) fn pop(&mut self) -> Content {
        let content = self.movable(self.top(0));
        self.state.slots.pop();
        content
    }

    /// Pops the top entries, the deepest first.
    pub(super) fn pop_many(&mut self, count: usize) -> Vec<Content> {
        let mut contents: Vec<_> = (0..count).map(|_| self.pop()).collect();
        contents.reverse();
        contents
    }

    /// Has a content released at the end of the instruction.
    pub(super) fn let_go(&mut self, content: Content) {
        self.state.dying.extend(content.needs_release().then_some(content));
    }

    pub(super) fn discard(&mut self, count: usize) {
        for _ in 0..count {
            let content = self.pop();
            self.let_go(content);
        }
    }

    /// Replaces the top entries with a result.
    pub(super) fn produce(&mut self, operands: usize, result: Content) -> Flow {
        self.discard(operands);
        self.push(result);
        Ok(())
    }

    /// Has the top entry be its own result. A result is counted, since the variable that lent the operand may change.
    pub(super) fn produce_operand(&mut self) -> Flow {
        self.own(self.top(0));
        Ok(())
    }

    pub(super) fn assign(&mut self, index: usize, content: Content) {
        let old = self.movable(index);
        self.set(index, content);
        self.let_go(old);
        self.facts.change(Place::Slot(index));
    }

    /// The same object for another holder, which may outlive the slot.
    pub(super) fn copy(&mut self, index: usize) -> Content {
        match self.content(index) {
            content @ Content::Object(_, Hold::Constant) => content,
            Content::Word { .. } | Content::Object(..) => {
                let (object, frames) = (self.object(index), &self.state.frames);
                let is_in_code =
                    |it: &Object| frames.iter().any(|frame| frame.code().constants.iter().any(|own| own.is(it)));
                let constant = constant_object(object).filter(|it| it.is_immortal() || is_in_code(it));
                constant.map_or(Content::Object(object, Hold::Lent), Content::constant)
            }
            content => content,
        }
    }

    /// The word that stands for a slot in memory. Only a number that nothing else holds may stay a tag.
    pub(super) fn settle(&mut self, index: usize, allows_tag: bool) -> Value {
        if let Content::Alias(lender) = self.state.slots[index].content {
            let object = self.object(lender);
            self.set(index, Content::Object(object, Hold::Borrowed));
        }
        match self.movable(index) {
            Content::Null => return NULL.into(),
            Content::Word { word: Some(word), may_be_tag } if allows_tag || !may_be_tag => return word,
            Content::Number(_, raw) if allows_tag && self.state.has_sole_number(index) => {
                let word = self.tag(raw);
                self.set(index, Content::Word { word: Some(word), may_be_tag: true });
                return word;
            }
            _ => {}
        }
        let object = self.object(index);
        match self.movable(index) {
            Content::Object(_, Hold::AsWord(Some(word))) => word,
            Content::Object(_, Hold::Borrowed) => self.form.binary(Or, object, UNCOUNTED as i64),
            _ => self.own(index),
        }
    }

    /// Brings a slot's memory up to date. As in the interpreter, only a variable is left with a tag.
    pub(super) fn store_slot(&mut self, index: usize) {
        let (entry, is_variable) = (self.state.slots[index], self.state.is_variable(index));
        let has_stray_tag = !is_variable && matches!(entry.content, Content::Word { may_be_tag: true, .. });
        if !entry.is_stored || has_stray_tag {
            let (word, (base, offset)) = (self.settle(index, is_variable), self.slot_address(index));
            if !self.state.slots[index].is_stored {
                self.form.store(Width::Word, base, offset, word);
                self.state.slots[index].is_stored = true;
            }
        }
    }

    /// Makes the objects that the slots below an index borrow, so that their lenders are not stored as tags first.
    pub(super) fn make_lenders(&mut self, end: usize) {
        for index in 0..end {
            if let Content::Alias(lender) = self.state.slots[index].content {
                self.object(lender);
            }
        }
    }

    /// Brings the memory of all the slots below an index up to date.
    pub(super) fn store_slots(&mut self, end: usize) {
        self.make_lenders(end);
        (0..end).for_each(|index| self.store_slot(index));
    }
}
