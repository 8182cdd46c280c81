//! Loud code: writing the frames out for it, and having the interpreter's own handler run an instruction.

use super::*;
use crate::interp::Frame;
use crate::interp::internals::{ALONE, is_adaptive};

impl Translator<'_> {
    pub(super) fn ip_of(frame: &Activation, offset: usize) -> Value {
        Value::address(frame.code().executable.start().wrapping_add(offset))
    }

    /// Makes the frames true, as far as the slot at `end`.
    pub(super) fn write_frames(&mut self, end: usize) {
        self.store_slots(end);
        self.push_frames();
        let frame = *self.state.frame();
        let (base, offset) = self.frame_address(&frame);
        self.form.store(Width::Word, base, offset + FRAME_IP, Self::ip_of(&frame, frame.offset));
    }

    /// Puts the inlined frames in the chain. Their slots have been stored.
    fn push_frames(&mut self) {
        for number in 1..self.state.frames.len() {
            let [caller, frame] = [number - 1, number].map(|number| self.state.frames[number]);
            if !frame.is_pushed {
                let function = self.object(frame.base);
                self.suspend_caller(&caller, frame.base);
                self.push_frame(&caller, &frame, function);
                self.state.frames[number].is_pushed = true;
            }
        }
    }

    /// Records where a frame waits for a callee, with its stack ending before the slot at `end`.
    pub(super) fn suspend_caller(&mut self, caller: &Activation, end: usize) {
        let (base, offset) = self.frame_address(caller);
        let top = self.address((base, offset + caller.offset_of(end)));
        self.form.store(Width::Word, base, offset + FRAME_IP, Self::ip_of(caller, caller.offset));
        self.form.store(Width::Word, base, offset + FRAME_TOP, top);
    }

    /// Writes a frame's header, but for its function, `ip` and `top`, and puts it on the data stack and in the chain.
    pub(super) fn push_frame(&mut self, caller: &Activation, frame: &Activation, function: Value) {
        let ((base, offset), code) = (self.frame_address(frame), frame.code());
        let (previous, globals) =
            (self.address(self.frame_address(caller)), self.form.load(Width::Word, function, FUNCTION_GLOBALS));
        let last_word = Value::Word(Frame::last_word(frame.link, frame.return_distance) as i64);
        let fields = [
            (FRAME_CODE, Value::address(code)),
            (FRAME_GLOBALS, globals),
            (FRAME_PREVIOUS, previous),
            (FRAME_LOCALS, Value::Word(0)),
            (FRAME_OBJECT, Value::Word(0)),
            (FRAME_LAST_WORD, last_word),
        ];
        fields.into_iter().for_each(|(field, value)| self.form.store(Width::Word, base, offset + field, value));
        self.retain(Value::address(code));
        let (start, end) =
            (self.address((base, offset)), self.address((base, offset + code.executable.frame_size() as i32)));
        self.form.store(Width::Word, self.thread, THREAD_DATA_TOP, end);
        self.set_innermost(start, -1);
    }

    /// Changes the head of the chain, and by that much how many more frames may be entered.
    pub(super) fn set_innermost(&mut self, frame: Value, change: i32) {
        self.form.store(Width::Word, self.thread, THREAD_FRAME, frame);
        self.form.adjust(Width::I32, self.thread, THREAD_RECURSION, change);
    }

    /// Python code may have run. It cannot have changed a slot without discarding this code, except to box a tag.
    pub(super) fn forget(&mut self) {
        self.facts.change(Place::Anything);
        for entry in self.state.slots.iter_mut().filter(|entry| entry.is_stored) {
            if let Content::Word { word, .. } | Content::Object(_, Hold::AsWord(word)) = &mut entry.content {
                *word = None;
            }
        }
    }

    fn validity(&mut self) -> Value {
        self.form.load(Width::Word, Value::address(self.compiled.validity.as_ptr()), 0)
    }

    pub(super) fn guard_validity(&mut self) {
        let validity = self.validity();
        self.leave_if(Equal.of(validity, 0), Cause::Planned);
    }

    /// Finishes an instruction that has run loud code and had its effects.
    pub(super) fn go_on_after_loud(&mut self, start: usize) -> Ended {
        self.state.frame_mut().resume = start;
        self.guard_validity();
        self.go_to(start)
    }

    /// Runs the instruction as the interpreter does, with whatever form it has specialized to by then. It must not
    /// be one that jumps, or whose handler takes the branch that follows.
    pub(super) fn step(&mut self) -> Flow {
        let (frame, end) = (*self.state.frame(), self.state.slots.len());
        let instruction @ Instruction { opcode, arg, offset, .. } = frame.instruction();
        let Some(generic) = ALONE[usize::from(opcode.byte())] else { return Err(self.leave(Cause::Planned)) };
        self.store_slots(end);
        self.push_frames();
        let (ip, mut function) = (Self::ip_of(&frame, offset), Value::address(generic as *const ()));
        if is_adaptive(opcode.byte()) {
            let current = self.form.load(Width::U8, ip, 0);
            let row = self.form.binary(Index, Value::address(ALONE.as_ptr()), current);
            function = self.form.load(Width::Word, row, 0);
        }
        let (address, top) = (self.address(self.frame_address(&frame)), self.address(self.slot_address(end)));
        let next = self.form.call(function, &[address, ip, top, i64::from(arg).into()], Some(Kind::Word));
        if opcode.is_exit() {
            self.form.jump(self.step_tail, &[next]);
            return Err(Ended);
        }
        let (validity, away) = (self.validity(), self.form.add_block(true));
        self.form.leave_if(Disjoint.of(validity, next), away);
        let current = self.form.switch_to(away);
        self.form.jump(self.step_tail, &[next]);
        self.form.switch_to(current);
        self.forget();
        self.go_on_after_step(instruction);
        Ok(())
    }

    fn go_on_after_step(&mut self, instruction: Instruction) {
        let (frame, Instruction { opcode, arg, .. }) = (*self.state.frame(), instruction);
        let following = Instruction::decode(self.code().units(), instruction.end());
        let is_stored = following.is_some_and(|it| it.opcode == Opcode::StoreFast);
        let may_be_tag = opcode == Opcode::BinaryOp || opcode == Opcode::Call && is_stored;
        // An instruction that only looks at entries leaves them as they are.
        let (pops, pushes) = (opcode.pops(arg) as usize, opcode.pushes(arg) as usize);
        let kept = if keeps_operands(opcode) { pops.min(pushes) } else { 0 };
        self.state.slots.truncate(self.state.slots.len() - (pops - kept));
        let result = Entry { content: Content::Word { word: None, may_be_tag }, is_stored: true };
        self.state.slots.extend(std::iter::repeat_n(result, pushes - kept));
        let changed = match opcode {
            // Adding to a string moves it.
            Opcode::BinaryOp => following.filter(|_| is_stored).map(|store| store.arg..store.arg + 1),
            Opcode::DeleteFast => Some(arg..arg + 1),
            Opcode::CopyFreeVars => Some(0..self.code().variable_count),
            _ => None,
        };
        changed
            .into_iter()
            .flatten()
            .for_each(|number| self.state.slots[frame.variable(number as usize)].content = Content::UNKNOWN);
        if opcode == Opcode::LoadGlobal && arg & 1 == 1 {
            let index = self.top(0);
            self.state.slots[index].content = Content::Null;
        }
    }
}

/// Whether what the instruction pushes begins with what it pops, as far as both go.
fn keeps_operands(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, ListAppend | ListExtend | SetAdd | SetUpdate | MapAdd | DictUpdate | DictMerge | ImportFrom)
}
