//! Reference counts. A loaded object is counted only once something could free it, so most never are.

use super::guards::constant_object;
use super::*;
use crate::object::release;

/// How the last reference to an object is let go of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// If that would run Python code, it is held back and compiled code leaves.
    Quiet,
    /// The frames are written out, and the code runs here.
    Loud,
}

impl Translator<'_> {
    pub(super) fn retain(&mut self, object: Value) {
        if !constant_object(object).is_some_and(Object::is_immortal) {
            self.form.count_up(object);
            self.note_recount();
        }
    }

    fn note_recount(&mut self) {
        self.facts.recounts += 1;
        self.most_recounts = self.most_recounts.max(self.facts.recounts);
    }

    /// Sees to it that an object or a bool is counted for its holder, and gives its address.
    pub(super) fn count(&mut self, content: Content) -> Value {
        match content {
            Content::Object(object, Hold::Owned) => object,
            Content::Object(object, Hold::AsWord(Some(word))) => {
                self.when((!Disjoint.of(word, UNCOUNTED as i64), false), |this| this.retain(object));
                object
            }
            Content::Object(object, _) => (self.retain(object), object).1,
            Content::Truth(test) => self.bool_of(test),
            _ => unreachable!("the object has been made"),
        }
    }

    /// Has a slot count its object, so that it can be moved into another object, and gives its address.
    pub(super) fn own(&mut self, index: usize) -> Value {
        let is_bool = self.is_known::<Bool>(index);
        let object = self.object(index);
        let content = match self.movable(index) {
            Content::Object(_, Hold::Owned) => return object,
            Content::Alias(_) => Content::Object(object, Hold::Borrowed),
            content => content,
        };
        if !is_bool {
            self.count(content);
        }
        self.set(index, Content::Object(object, Hold::Owned));
        object
    }

    /// Counts all that is lent.
    pub(super) fn secure(&mut self) {
        let mut lent = Vec::new();
        for content in self.state.holders() {
            if let Content::Object(object, hold @ Hold::Lent) = content {
                *hold = Hold::Owned;
                lent.push(*object);
            }
        }
        lent.into_iter().for_each(|object| self.retain(object));
    }

    /// Replaces each dying object that was never made, and that nothing else holds, with its fields.
    fn dissolve_virtuals(&mut self) {
        while let Some(position) = self.state.dying.iter().position(|it| matches!(it, Content::Virtual(_))) {
            let identity = self.state.dying.remove(position).identity().expect("it is virtual");
            if self.state.holder_count(identity) == 0 {
                let Virtual { mut fields, class, .. } = self.state.remove_virtual(identity);
                let is_backwards = class == Tuple::type_object().into();
                fields.sort_by_key(|field| if is_backwards { -field.0 } else { field.0 });
                self.state
                    .dying
                    .splice(position..position, fields.into_iter().map(|it| it.1).filter(|it| it.needs_release()));
            }
        }
    }

    /// Releases the operands of the instruction that has just had its effects.
    pub(super) fn release_dying(&mut self) {
        self.dissolve_virtuals();
        if self.state.dying.is_empty() {
            return;
        }
        self.secure();
        if !self.has_learned(Lesson::Finalizes) {
            return self.release_all(Ending::Quiet);
        }
        self.write_frames(self.state.slots.len());
        self.release_all(Ending::Loud);
        self.forget();
        self.guard_validity();
    }

    /// Releases the dying, when nothing that is lent will be used again.
    pub(super) fn release_all(&mut self, ending: Ending) {
        self.dissolve_virtuals();
        while !self.state.dying.is_empty() {
            let (object, is_counted) = match self.state.dying.remove(0) {
                Content::Object(object, Hold::Owned) => (object, Test::always(true)),
                Content::Word { word: Some(word), .. } | Content::Object(_, Hold::AsWord(Some(word))) => {
                    (word, Disjoint.of(word, UNCOUNTED as i64))
                }
                _ => continue,
            };
            if is_counted.constant() != Some(false) && !constant_object(object).is_some_and(Object::is_immortal) {
                self.release(object, is_counted, ending);
            }
        }
    }

    fn release(&mut self, object: Value, is_counted: Test, ending: Ending) {
        const _: () = assert!(COUNT == 0);
        let (done, last) = (self.form.block(), self.form.add_block(true));
        self.form.leave_if(!is_counted, done);
        self.form.count_down(object, last);
        self.note_recount();
        self.form.jump(done, &[]);
        self.form.switch_to(last);
        let is_atom = |class: &&Type| !class.has(flags::HAVE_GC) && class.has(flags::SHARED) && class.ends_quietly();
        let class = self.facts.get(Fact::Number(object)).map(|raw| self.class_of_number(raw));
        let class = class.or_else(|| self.class_of_value(object));
        if let Some(dealloc) = class.filter(is_atom).and_then(|class| class.dealloc.get()) {
            self.form.call(Value::address(dealloc as *const ()), &[object], None);
        } else if ending == Ending::Loud {
            self.form.call(Value::address(release::destroy as *const ()), &[object], None);
        } else {
            let is_held_back = self.form.call(helper!(destroy_quietly), &[self.thread, object], Some(Kind::Word));
            self.leave_if(!Equal.of(is_held_back, 0), Cause::Finalizer);
        }
        self.form.jump(done, &[]);
        self.form.switch_to(done);
    }
}
