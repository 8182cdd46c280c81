//! Joining paths. What they agree on stays known, and what they differ in goes through a parameter or through memory.

use super::guards::constant_object;
use super::walk::Path;
use super::*;

/// No more paths than this are kept apart at one instruction.
const MOST_APART: usize = 6;

/// What makes a path worth keeping apart: the functions that it is about to call, and a constant that it is about to test.
fn distinction(state: &State, next: Instruction) -> Vec<Value> {
    let is_test = matches!(next.opcode, Opcode::ToBool | Opcode::UnaryNot) || next.opcode.is_conditional_jump();
    let stack = &state.slots[state.frame().stack_start()..];
    let constants = stack.iter().rev().enumerate().filter_map(|(depth, entry)| match entry.content {
        Content::Object(value, _) => {
            constant_object(value).filter(|it| it.is_exact::<Function>() || is_test && depth == 0).map(|_| value)
        }
        Content::Truth(test) if is_test && depth == 0 => Some(test.left),
        _ => None,
    });
    constants.collect()
}

impl Translator<'_> {
    pub(super) fn merge_alike(&mut self, paths: Vec<Path>, next: Instruction) -> Vec<Path> {
        if paths.len() == 1 {
            return paths;
        }
        let mut groups: Vec<(Vec<Value>, Vec<Path>)> = Vec::new();
        for path in paths {
            let key = distinction(&path.state, next);
            match groups.iter().position(|group| group.0 == key).or((groups.len() == MOST_APART).then_some(0)) {
                Some(position) => groups[position].1.push(path),
                None => groups.push((key, vec![path])),
            }
        }
        groups.into_iter().map(|(_, paths)| self.merge(paths)).collect()
    }

    fn on_each(&mut self, paths: &mut Vec<Path>, mut work: impl FnMut(&mut Self)) {
        *paths =
            std::mem::take(paths).into_iter().map(|path| (self.follow(path), work(self), self.take_path()).2).collect();
    }

    /// Whether the paths can pass what they have in a slot as a parameter.
    fn is_passable(&self, paths: &mut [Path], index: usize) -> bool {
        let first = paths[0].state.slots[index].content;
        paths.iter_mut().all(|path| match (first, path.state.slots[index].content) {
            (Content::Number(_, first), Content::Number(_, raw)) => {
                self.form.kind(first) == self.form.kind(raw) && path.state.has_sole_number(index)
            }
            (Content::Object(_, first), Content::Object(_, hold)) => {
                first == hold && !matches!(hold, Hold::AsWord(_)) && !path.state.is_variable(index)
            }
            _ => false,
        })
    }

    /// Brings the paths one step closer, and tells whether there was any to take.
    fn reconcile(&mut self, paths: &mut Vec<Path>) -> bool {
        let first = &paths[0].state;
        let has_other = |plan: &&Virtual| paths.iter().any(|path| !path.state.virtuals.contains(plan));
        if let Some(identity) = paths.iter().flat_map(|path| &path.state.virtuals).find(has_other).map(|it| it.identity)
        {
            self.on_each(paths, |this| {
                if this.state.virtuals.iter().any(|it| it.identity == identity) {
                    this.make(Content::Virtual(identity));
                }
            });
            return true;
        }
        let is_pushed = |path: &Path| path.state.frames.iter().filter(|frame| frame.is_pushed).count();
        if paths.iter().any(|path| is_pushed(path) != is_pushed(&paths[0])) {
            self.on_each(paths, |this| this.write_frames(this.state.slots.len()));
            return true;
        }
        let mut has_changed = false;
        for index in 0..first.slots.len() {
            let entries = || paths.iter().map(|path| path.state.slots[index]);
            let is_settled = entries().all(|it| it.is_stored)
                || entries().all(|it| it.content == paths[0].state.slots[index].content);
            if !is_settled && !self.is_passable(paths, index) {
                self.on_each(paths, |this| this.store_slot(index));
                has_changed = true;
            }
        }
        has_changed
    }

    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Path {
        if paths.len() == 1 {
            return paths.remove(0);
        }
        while self.reconcile(&mut paths) {}
        let block = self.form.add_block(false);
        let (mut state, mut facts, mut passed) = (paths[0].state.clone(), paths[0].facts.clone(), Vec::new());
        paths[1..].iter().for_each(|path| facts.meet(&path.facts));
        for (index, merged) in state.slots.iter_mut().enumerate() {
            let entries = || paths.iter().map(|path| path.state.slots[index]);
            merged.is_stored = entries().all(|it| it.is_stored);
            let is_object =
                |wanted| entries().all(|it| matches!(it.content, Content::Object(object, _) if object == wanted));
            merged.content = match merged.content {
                content if entries().all(|it| it.content == content) => continue,
                Content::Object(object, _) if merged.is_stored && is_object(object) => {
                    Content::Object(object, Hold::AsWord(None))
                }
                _ if merged.is_stored => Content::Word {
                    word: None,
                    may_be_tag: entries().any(|it| matches!(it.content, Content::Word { may_be_tag: true, .. })),
                },
                Content::Object(_, hold) => {
                    (passed.push(index), Content::Object(self.form.parameter(block, Kind::Word), hold)).1
                }
                Content::Number(_, raw) => {
                    passed.push(index);
                    Content::Number(self.new_identity(), self.form.parameter(block, self.form.kind(raw)))
                }
                _ => unreachable!("the paths have been reconciled"),
            };
        }
        for path in paths {
            let arguments: Vec<_> = passed.iter().flat_map(|&index| path.state.slots[index].content.values()).collect();
            self.form.switch_to(path.block);
            self.form.jump(block, &arguments);
        }
        Path { block, state, facts }
    }
}
