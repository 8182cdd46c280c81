//! Which translation each instruction gets. One that has none here gets the generic one.

use rvm_bytecode::{BinaryOperator, Comparison, FunctionAttribute};

use super::*;
use crate::interp::CellObject;
use crate::interp::generator::Generator;
use crate::interp::internals::is_adaptive;

impl Translator<'_> {
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Flow {
        let is_stressed = jit().mode() == JitMode::Stress;
        if is_stressed && instruction.opcode != Opcode::Resume && !self.landings.contains_key(&instruction.start) {
            self.leave_now_and_then();
        }
        if self.plain_instruction(instruction)? {
            return Ok(());
        }
        if is_adaptive(instruction.opcode.byte()) && self.scope().profile.sights(instruction.offset).is_empty() {
            return if is_stressed { self.generic() } else { Err(self.leave(Cause::Guard)) };
        }
        if self.has_learned(Lesson::Unstable) { self.generic() } else { self.speculate(instruction) }
    }

    /// Leaves one time in 64, by a linear congruential generator, so that each instruction has its turn.
    fn leave_now_and_then(&mut self) {
        let place = Value::address(jit().dice.as_ptr());
        let last = self.form.load(Width::Word, place, 0);
        let product = self.form.binary(Multiply, last, 6_364_136_223_846_793_005);
        let next = self.form.binary(Add, product, 1);
        self.form.store(Width::Word, place, 0, next);
        self.leave_if(Below.of(next, 1 << 58), Cause::Planned);
    }

    /// The instructions that do the same whatever their operands are. It tells whether this was one.
    fn plain_instruction(&mut self, instruction: Instruction) -> Flow<bool> {
        use Opcode::*;
        let Instruction { opcode, arg, .. } = instruction;
        let target = instruction.target().unwrap_or_default();
        let pair = [arg >> 4, arg & 15].map(|number| self.variable(number));
        match opcode {
            Nop | NotTaken | Resume => {}
            PopTop | PopIter | EndFor => self.discard(1),
            PushNull => self.push(Content::Null),
            Copy => self.push_copies(&[self.top(arg as usize - 1)]),
            Swap => {
                let indices = [self.top(0), self.top(arg as usize - 1)];
                let [top, other] = indices.map(|index| self.movable(index));
                self.set(indices[0], other);
                self.set(indices[1], top);
            }
            LoadConst => self
                .push(Content::Object(Value::address(self.code().constants.as_slice()[arg as usize]), Hold::Borrowed)),
            LoadSmallInt => self.push(Content::constant(Int::of_byte(arg as u8))),
            LoadFast => self.push_copies(&[self.variable(arg)]),
            LoadFastLoadFast => self.push_copies(&pair),
            LoadFastBorrow => self.push(Content::Alias(self.lender(self.variable(arg)))),
            LoadFastBorrowLoadFastBorrow => {
                pair.into_iter().for_each(|index| self.push(Content::Alias(self.lender(index))))
            }
            LoadFastAndClear => {
                let content = self.movable(self.variable(arg));
                self.set(self.variable(arg), Content::Null);
                self.facts.change(Place::Slot(self.variable(arg)));
                self.push(content);
            }
            StoreFast => self.store_variables(&[self.variable(arg)]),
            StoreFastStoreFast => self.store_variables(&pair),
            StoreFastLoadFast => {
                // Copying may have to make an object, and that can leave, so it is done before anything has changed.
                self.copy(if pair[0] == pair[1] { self.top(0) } else { pair[1] });
                self.store_variables(&pair[..1]);
                self.push_copies(&pair[1..]);
            }
            BuildTuple if arg <= 16 => self.build_tuple(arg as usize)?,
            BuildList if arg <= 16 => self.build_list(arg as usize)?,
            IsOp => {
                let test = self.are_same(self.top(1), self.top(0));
                self.produce(2, Content::Truth(if arg == 1 { !test } else { test }))?;
            }
            UnaryNot => {
                let test = self.is_constant(self.top(0), Bool::of(true));
                self.produce(1, Content::Truth(!test))?;
            }
            PopJumpIfTrue | PopJumpIfFalse => self.branch(Bool::of(true), opcode == PopJumpIfTrue, target)?,
            PopJumpIfNone | PopJumpIfNotNone => self.branch(none(), opcode == PopJumpIfNone, target)?,
            JumpForward => return Err(self.go_to(target)),
            JumpBackward | JumpBackwardNoInterrupt => {
                let pending = self.form.load(Width::Word, self.thread, THREAD_PENDING);
                self.leave_if(!Equal.of(pending, 0), Cause::Planned);
                return Err(self.go_to(target));
            }
            ReturnValue => self.return_value()?,
            ReturnGenerator => self.return_generator()?,
            Send => self.send(target)?,
            EndSend => {
                self.for_field(self.top(0));
                let result = self.pop();
                self.produce(1, result)?;
            }
            BuildMap if arg == 0 => {
                let dict = self.new_dict();
                self.push(Content::Object(dict, Hold::Owned));
            }
            MakeCell => {
                let value = self.object(self.variable(arg));
                let cell = self.allocate(helper!(new_cell), &[value]);
                self.assign(self.variable(arg), Content::Object(cell, Hold::Owned));
            }
            YieldValue if self.spare.0 != self.root => self.finish()?,
            // One suspends a frame that is not the root's, and the other moves its frame's `ip`.
            YieldValue | Reraise => return Err(self.leave(Cause::Planned)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn speculate(&mut self, instruction: Instruction) -> Flow {
        use Opcode::*;
        let (Instruction { opcode, arg, .. }, names) = (instruction, self.code().names());
        let (count, is_odd) = (arg as usize, arg & 1 == 1);
        match opcode {
            LoadFastCheck => {
                let (index, object) = (self.variable(arg), self.object(self.variable(arg)));
                self.guard(!Equal.of(object, 0)).map(|()| self.push_copies(&[index]))
            }
            LoadDeref => {
                let cell = self.cell(arg)?;
                let value = self.load_present(cell, CELL_VALUE, Place::Cell)?;
                self.produce(0, Content::Object(value, Hold::Lent))
            }
            StoreDeref => {
                let (cell, value) = (self.cell(arg)?, self.own(self.top(0)));
                let old = self.load(cell, CELL_VALUE, Place::Cell);
                self.store(cell, CELL_VALUE, value, Place::Cell);
                self.state.slots.pop();
                let old = self.replaced(old);
                self.let_go(old);
                Ok(())
            }
            MakeFunction if let Some(code) = self.constant(self.top(0)).and_then(Object::exact) => {
                self.make_function(code)
            }
            SetFunctionAttribute if arg == FunctionAttribute::Closure as u32 => self.set_closure(),
            CopyFreeVars if self.code().is_trusted => self.copy_free_variables(arg),
            LoadGlobal => self.load_global(names[count >> 1], is_odd, false),
            LoadName => self.load_global(names[count], false, true),
            StoreGlobal | StoreName => self.store_global(names[count], opcode == StoreName),
            LoadAttr => self.load_attribute(names[count >> 1], is_odd),
            StoreAttr => self.store_attribute(names[count]),
            BinaryOp => match BinaryOperator::from_arg(arg) {
                Some(BinaryOperator::Subscript) | None => self.constant_slice().unwrap_or_else(|| self.load_item()),
                Some(operator) => self.binary_operator(operator),
            },
            StoreSubscr => self.store_item(),
            BinarySlice => self.binary_slice(),
            BuildSlice => self.build_slice(count),
            StoreSlice => self.store_slice(),
            LoadSuperAttr if is_odd => self.load_inherited_method(names[count >> 2]),
            CompareOp if let Some(comparison) = Comparison::decode(arg) => self.compare(comparison),
            ContainsOp => self.contains(arg == 1),
            ToBool => {
                let test = self.truth(self.top(0));
                self.produce(1, Content::Truth(test))
            }
            UnaryNegative => self.negate(),
            UnaryInvert => self.invert(),
            ListAppend => self.append(self.top(count)),
            UnpackSequence => self.unpack(count),
            GetIter => self.get_iterator(),
            GetYieldFromIter if self.is_known::<Generator>(self.top(0)) => Ok(()),
            GetAwaitable => self.get_awaitable(),
            ForIter if let Some(end) = instruction.target() => self.next_item(end + 1),
            PushExcInfo if self.code().is_trusted => self.start_handling(),
            PopExcept => self.end_handling(),
            CheckExcMatch => self.match_exception(),
            Call | CallKw => self.call(count, opcode == CallKw),
            _ => self.generic(),
        }
    }

    fn push_copies(&mut self, indices: &[usize]) {
        indices.iter().for_each(|&index| _ = self.copy(index));
        for &index in indices {
            let copy = self.copy(index);
            self.push(copy);
        }
    }

    /// Pops an entry into each variable.
    fn store_variables(&mut self, indices: &[usize]) {
        for index in (0..indices.len()).map(|depth| self.top(depth)).collect::<Vec<_>>() {
            if let Content::Alias(_) = self.state.slots[index].content {
                self.for_field(index);
            }
        }
        for &index in indices {
            let content = self.pop();
            self.assign(index, content);
        }
    }

    /// Pops an entry, and jumps if `entry is constant` is as wanted.
    fn branch(&mut self, constant: &Object, is_wanted: bool, target: usize) -> Flow {
        let test = self.is_constant(self.top(0), constant);
        self.discard(1);
        self.fork(if is_wanted { test } else { !test }, |this| Err(this.go_to(target)))
    }

    fn cell(&mut self, number: u32) -> Flow<Value> {
        let cell = self.object(self.variable(number));
        if !self.code().is_trusted {
            self.guard(!Equal.of(cell, 0))?;
            self.guard_value_class(cell, CellObject::type_object())?;
        }
        Ok(cell)
    }

    /// `code -- function`
    fn make_function(&mut self, code: &Code) -> Flow {
        let maker = self.object(self.state.frame().base);
        let globals = self.load(maker, FUNCTION_GLOBALS, Place::Nothing);
        let function = self.form.call(helper!(new_function), &[Value::address(code), globals], Some(Kind::Word));
        self.guard(!Equal.of(function, 0))?;
        self.note_class(function, Function::type_object());
        self.note_load(function, FUNCTION_CODE, Value::address(code), Place::Anything);
        self.note_load(function, FUNCTION_GLOBALS, globals, Place::Nothing);
        self.note_load(function, FUNCTION_CLOSURE, Value::Word(0), Place::Closure);
        self.produce(1, Content::Object(function, Hold::Owned))
    }

    /// `cells, function -- function`
    fn set_closure(&mut self) -> Flow {
        let is_new =
            |it| self.facts.get(Fact::Result(Operation::Load(Width::Word, it, FUNCTION_CLOSURE))) == Some(0.into());
        let function = match self.content(self.top(0)) {
            Content::Object(function, _) if self.code().is_trusted && is_new(function) => function,
            _ => return self.generic(),
        };
        let cells = self.own(self.top(1));
        self.store(function, FUNCTION_CLOSURE, cells, Place::Closure);
        let function = self.pop();
        self.state.slots.pop();
        self.produce(0, function)
    }

    fn copy_free_variables(&mut self, count: u32) -> Flow {
        let function = self.object(self.state.frame().base);
        let closure = self.load_present(function, FUNCTION_CLOSURE, Place::Closure)?;
        let length = self.load(closure, LENGTH, Place::Nothing);
        self.guard(Equal.of(length, i64::from(count)))?;
        for position in 0..count {
            let cell = self.item(closure, false, i64::from(position).into());
            self.assign(self.variable(self.code().variable_count - count + position), cell);
        }
        Ok(())
    }
}
