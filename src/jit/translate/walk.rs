//! The order of the translation: paths wait at their next instruction, and the earliest goes on first.
//!
//! A path that goes backwards, or comes to an entry, stores its frame and jumps to a landing, from which another walk
//! starts with nothing known. An innermost loop that turns out to be quiet is then translated once more, starting from
//! all that its first turn found out and does not change. That is how guards and loads are hoisted.

use rvm_bytecode::{code_flag, exception_table, op};

use super::*;

/// A loop whose first turn is larger than this, in instructions of the form, is not translated again.
const LARGEST_REPEATED: usize = 2500;

/// A path whose block has no ending yet.
pub(super) struct Path {
    pub block: Block,
    pub state: State,
    pub facts: Facts,
}

struct Loop {
    head: usize,
    /// The offset after its body.
    end: usize,
    size_before: usize,
    /// The paths that have come round.
    returning: Vec<Path>,
    /// Where the second translation starts, and the slots that come there as bare numbers.
    steady: Option<(Path, Vec<usize>)>,
}

#[derive(Default)]
pub(super) struct Walk {
    waiting: BTreeMap<usize, Vec<Path>>,
    /// For an inlined function, the paths that have returned.
    pub returned: Vec<Path>,
    looping: Option<Loop>,
}

/// The offset after the body of the loop that starts at `head`, if one does. Handlers come last, and are not part of it.
fn loop_end(code: &Code, head: usize) -> Option<usize> {
    let handlers =
        exception_table::entries(code.exception_table.as_slice()).flatten().map(|entry| entry.target as usize);
    let first_handler = handlers.filter(|&start| start > head).min().unwrap_or(usize::MAX);
    let jumps = instructions(code.units()).filter(|it| it.opcode == Opcode::JumpBackward && it.target() == Some(head));
    jumps.map(|jump| jump.end()).filter(|&end| end <= first_handler).max()
}

impl Translator<'_> {
    fn walk_mut(&mut self) -> &mut Walk {
        &mut self.scopes.last_mut().expect("there is a root").walk
    }

    pub(super) fn take_path(&mut self) -> Path {
        Path {
            block: self.form.current(),
            state: std::mem::take(&mut self.state),
            facts: std::mem::take(&mut self.facts),
        }
    }

    pub(super) fn follow(&mut self, path: Path) {
        self.form.switch_to(path.block);
        (self.state, self.facts, self.last_exit) = (path.state, path.facts, None);
    }

    fn landing(&mut self, start: usize) -> Block {
        *self
            .landings
            .entry(start)
            .or_default()
            .get_or_insert_with(|| (self.unwalked.push(start), self.form.add_block(false)).1)
    }

    fn land(&mut self, start: usize) {
        self.store_slots(self.state.slots.len());
        let landing = self.landing(start);
        self.form.jump(landing, &[]);
    }

    pub(super) fn walk_root(&mut self, code: &Code, depths: &[Option<u32>]) {
        let mut entries = self.scope().profile.entries();
        let units = code.units();
        // What cannot be reached has no stack, and has not been verified.
        for instruction in instructions(units).filter(|it| depths[it.offset].is_some()) {
            let is_awaiting = |target: usize| units.get(target).is_some_and(|unit| unit.opcode == op::SEND);
            match (instruction.opcode, instruction.target()) {
                (Opcode::Resume, _) => entries.push(instruction.start),
                (Opcode::ReturnGenerator, _) => entries.push(instruction.end()),
                (Opcode::JumpBackward, Some(head)) => _ = self.landings.insert(head, None),
                (Opcode::JumpBackwardNoInterrupt, Some(head)) if is_awaiting(head) => {
                    _ = self.landings.insert(head, None)
                }
                _ => {}
            }
        }
        // The start is fresh unless something jumps there.
        let is_fresh = !instructions(units).any(|it| it.target() == Some(0)) && code.has(code_flag::OPTIMIZED);
        entries.into_iter().chain((self.spare.0 == self.root).then_some(0)).for_each(|start| _ = self.landing(start));
        while let Some(start) = self.unwalked.pop().filter(|_| !self.is_overgrown()) {
            self.work += units.len() / 16;
            let variadic = (code.flags.get() & (code_flag::VARARGS | code_flag::VARKEYWORDS)).count_ones();
            let parameters = code.argument_count + code.keyword_only_count + variadic;
            let object = Content::Word { word: None, may_be_tag: false };
            let variables =
                (0..code.variable_count).map(|number| match start == 0 && is_fresh && number >= parameters {
                    true => Content::Null,
                    false => Content::UNKNOWN,
                });
            let depth = Instruction::decode(units, start).and_then(|first| depths[first.offset]).unwrap_or(0) as usize;
            let contents = [object].into_iter().chain(variables).chain(std::iter::repeat_n(object, depth));
            let slots = contents.map(|content| Entry { content, is_stored: true }).collect();
            let state = State { frames: vec![Activation::new(code, 0, 0, Link::Root, 0)], slots, ..State::default() };
            let (path, size_before) =
                (Path { block: self.landing(start), state, facts: Facts::default() }, self.form.size());
            self.walk_mut().looping = loop_end(code, start).map(|end| Loop {
                head: start,
                end,
                size_before,
                returning: Vec::new(),
                steady: None,
            });
            self.walk_from(start, path);
        }
    }

    /// Translates until every path has ended, landed or returned.
    pub(super) fn walk_from(&mut self, start: usize, path: Path) {
        self.walk_mut().waiting.insert(start, vec![path]);
        loop {
            let walk = self.walk_mut();
            let earliest = walk.waiting.keys().next().copied().unwrap_or(usize::MAX);
            if let Some(turn) = walk.looping.take_if(|it| earliest >= it.end) {
                self.close_loop(turn);
                continue;
            }
            let Some((start, paths)) = walk.waiting.pop_first() else { return };
            let code = paths[0].state.frame().code();
            let instruction = code.repaired(Instruction::decode(code.units(), start).expect("the code is verified"));
            for mut path in self.merge_alike(paths, instruction) {
                *path.state.frame_mut() =
                    Activation { offset: instruction.offset, resume: start, ..*path.state.frame() };
                (self.state, self.facts) = (path.state, path.facts);
                if self.form.switch_to(path.block) != path.block {
                    self.last_exit = None;
                }
                if self.is_overgrown() {
                    self.leave(Cause::Planned);
                    continue;
                }
                self.work += 8 + self.state.holders().count();
                while self.state.virtuals.len() > MOST_VIRTUALS {
                    self.make(Content::Virtual(self.state.virtuals[0].identity));
                }
                if self.instruction(instruction).is_ok() {
                    self.go_to(instruction.end());
                }
            }
        }
    }

    /// Finishes the instruction, and has the path go on at another.
    pub(super) fn go_to(&mut self, start: usize) -> Ended {
        let is_backward = start <= self.state.frame().offset;
        self.state.frame_mut().resume = start;
        self.release_dying();
        let is_root = self.state.frames.len() == 1;
        if is_backward && self.walk_mut().looping.as_ref().is_some_and(|it| it.head == start) {
            let path = self.take_path();
            self.walk_mut().looping.as_mut().expect("it was just there").returning.push(path);
        } else if is_root && (is_backward || self.landings.contains_key(&start)) {
            self.land(start);
        } else if is_backward {
            self.leave(Cause::Planned);
        } else {
            let path = self.take_path();
            self.walk_mut().waiting.entry(start).or_default().push(path);
        }
        Ended
    }

    /// Translates the rest of the instruction for when the test holds, and goes on for when it does not.
    pub(super) fn fork(&mut self, test: Test, rest: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let next = self.state.frame().instruction().end();
        let finish = |this: &mut Self| rest(this).map_or_else(|ended| ended, |()| this.go_to(next));
        match self.facts.outcome(test) {
            Some(true) => return Err(finish(self)),
            Some(false) => return Ok(()),
            None => {}
        }
        let aside = self.form.block();
        self.form.leave_if(test, aside);
        let other = Path { block: self.form.switch_to(aside), state: self.state.clone(), facts: self.facts.clone() };
        self.facts.assume(test);
        finish(self);
        self.follow(other);
        self.facts.assume(!test);
        Ok(())
    }

    fn close_loop(&mut self, mut turn: Loop) {
        let returning = std::mem::take(&mut turn.returning);
        if let Some((steady, bare)) = &turn.steady {
            for path in returning {
                self.follow(path);
                self.come_round(steady, bare, turn.head);
            }
            return;
        }
        if returning.is_empty() {
            return;
        }
        let merged = self.merge(returning);
        self.follow(merged);
        if self.facts.has_changed(Place::Anything) || self.form.size() - turn.size_before > LARGEST_REPEATED {
            return self.land(turn.head);
        }
        let indices = 0..self.state.slots.len();
        self.store_all_but_numbers();
        let bare: Vec<_> = indices.clone().filter(|&index| !self.state.slots[index].is_stored).collect();
        let (head, raws) = (self.form.add_block(false), self.raws(&bare));
        self.form.jump(head, &raws);
        for (&index, raw) in bare.iter().zip(raws) {
            let parameter = self.form.parameter(head, self.form.kind(raw));
            self.state.slots[index].content = Content::Number(self.new_identity(), parameter);
        }
        for index in indices.filter(|&index| !bare.contains(&index) && self.facts.has_changed(Place::Slot(index))) {
            self.state.slots[index].content = Content::UNKNOWN;
        }
        self.facts.keep_invariants();
        let path = || Path { block: head, state: self.state.clone(), facts: self.facts.clone() };
        let (first, steady, start) = (path(), path(), turn.head);
        self.walk_mut().looping = Some(Loop { steady: Some((steady, bare)), ..turn });
        self.walk_mut().waiting.insert(start, vec![first]);
    }

    fn store_all_but_numbers(&mut self) {
        // Making a container makes the numbers in it, so those that are left are known only afterwards.
        for is_last in [false, true] {
            for index in 0..self.state.slots.len() {
                let is_number = matches!(self.state.slots[index].content, Content::Number(..));
                if !is_number || is_last && !(self.state.is_variable(index) && self.state.has_sole_number(index)) {
                    self.store_slot(index);
                }
            }
        }
    }

    fn raws(&self, indices: &[usize]) -> Vec<Value> {
        indices.iter().flat_map(|&index| self.state.slots[index].content.values()).collect()
    }

    /// Goes round to the second translation of a loop, or if the path does not fit that, to the first.
    fn come_round(&mut self, steady: &Path, bare: &[usize], head: usize) {
        self.store_all_but_numbers();
        let fits =
            |this: &Self, index: usize| match (steady.state.slots[index].content, this.state.slots[index].content) {
                (Content::Number(_, wanted), Content::Number(_, raw)) => this.form.kind(wanted) == this.form.kind(raw),
                (Content::Word { word: None, may_be_tag }, _) => may_be_tag || !this.state.is_variable(index),
                (Content::Object(wanted, Hold::AsWord(None)), Content::Object(object, _)) => wanted == object,
                (wanted, content) => wanted == content,
            };
        let indices = 0..self.state.slots.len();
        indices.clone().filter(|index| !bare.contains(index)).for_each(|index| self.store_slot(index));
        if indices.into_iter().all(|index| fits(self, index)) && self.facts.has_changed_no_more_than(&steady.facts) {
            let raws = self.raws(bare);
            self.form.jump(steady.block, &raws);
        } else {
            self.land(head);
        }
    }
}
