//! The built-in functions and methods that compiled code does itself, for the arguments that a site has had.

use super::calls::Call;
use super::*;
use crate::types::descriptor::MethodDescriptor;
use crate::types::dict::{ItemIterator, KeyIterator, ValueIterator};
use crate::types::{NativeFunction, Range, RangeIterator};

/// The name of one of rvm's own functions, with that of its module or class.
fn identify(callable: &Object) -> Option<(&str, &str)> {
    let classes = [Type::type_object(), Int::type_object(), Float::type_object(), Range::type_object()];
    if let Some(class) = classes.into_iter().find(|class| class.is(callable)) {
        return Some(("builtins", class.name()));
    }
    if let Some(method) = callable.exact::<MethodDescriptor>().filter(|method| method.owner().has(flags::SHARED)) {
        let is_own = method
            .owner()
            .definition()?
            .members
            .iter()
            .any(|it| it.methods.as_ptr_range().contains(&std::ptr::from_ref(method.definition())));
        return is_own.then(|| (method.owner().name(), method.definition().name()));
    }
    let definition = callable.exact::<NativeFunction>()?.definition();
    let has_it = |module: &&str| {
        let mut members = crate::modules::find(module).into_iter().flat_map(|module| module.members);
        members.any(|members| members.methods.as_ptr_range().contains(&std::ptr::from_ref(definition)))
    };
    ["builtins", "math"].into_iter().find(has_it).map(|module| (module, definition.name()))
}

impl Translator<'_> {
    /// Replaces the callable and the arguments.
    fn produce_result(&mut self, result: Content) -> Flow {
        self.produce(self.state.frame().instruction().arg as usize + 2, result)
    }

    fn produce_number(&mut self, raw: Value) -> Flow {
        let result = self.number(raw);
        self.produce_result(result)
    }

    /// The kind of number that the top entry is expected to be. It is `None` inside if it has been both.
    fn argument_kind(&mut self) -> Option<Option<Kind>> {
        self.number_kinds([self.top(0); 2]).map(|kinds| kinds[1])
    }

    pub(super) fn call_intrinsic(&mut self, call: Call<'_>, callable: &Object) -> Flow {
        let ((owner, name), count, last) = (identify(callable).unwrap_or_default(), call.count, self.top(0));
        match (owner, name, count) {
            ("builtins", "type", 1) => {
                let object = self.object(last);
                let class = self.load(object, CLASS, Place::Anything);
                self.produce_result(Content::Object(class, Hold::Lent))
            }
            ("builtins", "len", 1) => self.call_len(),
            ("dict", "keys" | "values" | "items", 1)
                if self.is_known::<Dict>(last) && self.next_is(Opcode::GetIter) =>
            {
                self.iterate_view(name)
            }
            ("builtins", "isinstance", 2) if self.may_decide_instance() => self.call_isinstance(),
            ("builtins", "range", 1..=3) if self.next_is(Opcode::GetIter) => self.iterate_range(count),
            ("builtins", "min" | "max", 2) if self.number_kinds([self.top(1), last]).is_some() => {
                self.call_extreme(name == "max")
            }
            ("builtins", "abs", 1) if let Some(Some(kind)) = self.argument_kind() => self.call_abs(kind),
            ("builtins", "float", 1) if let Some(Some(kind)) = self.argument_kind() => {
                let raw = self.real(last, Some(kind))?;
                let result = if kind == Kind::Real { self.copy(last) } else { self.number(raw) };
                self.produce_result(result)
            }
            ("builtins", "int", 1) if let Some(Some(kind)) = self.argument_kind() => self.call_int(kind),
            ("math", "sqrt" | "sin" | "cos" | "fabs", 1) if let Some(kind) = self.argument_kind() => {
                let operand = self.real(last, kind)?;
                let raw = match name {
                    "sqrt" => (self.guard(AtMostReal.of(0.0, operand))?, self.form.unary(Unary::SquareRoot, operand)).1,
                    "fabs" => self.form.unary(Unary::AbsoluteReal, operand),
                    _ => {
                        self.guard_finite(operand)?;
                        self.form.call(
                            if name == "sin" { helper!(sine) } else { helper!(cosine) },
                            &[operand],
                            Some(Kind::Real),
                        )
                    }
                };
                self.produce_number(raw)
            }
            ("list", "append", 2) if self.is_known::<List>(self.top(1)) => {
                self.append(self.top(1))?;
                self.produce(self.state.frame().instruction().arg as usize + 1, Content::constant(none()))
            }
            ("list", "pop", 1) if self.is_known::<List>(last) => self.pop_last(),
            ("dict", "get", 2 | 3) if self.is_known::<Dict>(self.top(count - 1)) => self.get_or_default(count),
            _ => self.call_native(call, callable),
        }
    }

    fn call_len(&mut self) -> Flow {
        let sized =
            [List::type_object(), Tuple::type_object(), Str::type_object(), Bytes::type_object(), Dict::type_object()];
        let index = self.top(0);
        let Some(class) = self.sole_class(index).filter(|class| sized.iter().any(|it| it.is(class))) else {
            let length = self.call_on_operands(helper!(length), 1, &[], helpers::FAILED);
            self.discard(self.state.frame().instruction().arg as usize + 1);
            let result = self.number(length);
            return self.finish_loudly(result);
        };
        self.guard_class(index, class)?;
        let length = self.length(index, class).expect("it is one of those");
        self.produce_number(length)
    }

    /// Whether the classes on top are not known to have checks of their own.
    fn may_decide_instance(&self) -> bool {
        let is_plain = |it: &Object| it.downcast::<Type>().is_some_and(Type::has_plain_instance_check);
        let are_plain = |it: &Object| is_plain(it) || it.exact::<Tuple>().is_some_and(|all| all.iter().all(is_plain));
        self.constant(self.top(0)).is_none_or(are_plain)
    }

    fn call_isinstance(&mut self) -> Flow {
        let (subject, classes) = (self.top(1), self.top(0));
        if let Some(choices) = self.virtual_items(classes) {
            return self.is_instance_of_any(&choices);
        }
        let wanted = self.constant(classes).and_then(Object::exact::<Type>);
        if let Some((class, wanted)) = self.class_of(subject).zip(wanted)
            && (class.is_subtype(wanted) || class.tells_its_own_class())
        {
            return self.produce_result(Content::constant(Bool::of(class.is_subtype(wanted))));
        }
        let operands = [self.object(subject), self.object(classes)];
        let answer = self.is_instance(operands);
        self.produce_result(Content::Truth(!Equal.of(answer, 0)))
    }

    fn is_instance(&mut self, operands @ [subject, classes]: [Value; 2]) -> Value {
        let class = self.load(subject, CLASS, Place::Anything);
        let ask = |this: &mut Self| this.decide(helper!(is_instance), &operands);
        self.either((!Equal.of(class, classes), false), ask, |_| Value::Word(1))
    }

    /// For a tuple that has not been made, and need not be.
    fn is_instance_of_any(&mut self, choices: &[(i32, Content)]) -> Flow {
        let object_in = |it: &(i32, Content)| if let Content::Object(class, _) = it.1 { Some(class) } else { None };
        let Some(choices) = choices.iter().map(object_in).collect::<Option<Vec<_>>>() else { return self.generic() };
        let arguments = [self.object(self.top(1)), self.fill_scratch(&choices), Value::Word(choices.len() as i64)];
        let answer = self.decide(helper!(is_instance_of_any), &arguments);
        self.produce_result(Content::Truth(!Equal.of(answer, 0)))
    }

    /// Finishes a call and the `GET_ITER` after it.
    fn produce_iterator(&mut self, iterator: Value, class: &Type) -> Flow {
        self.note_class(iterator, class);
        self.produce_result(Content::Object(iterator, Hold::Owned))?;
        Err(self.go_to(self.next().expect("it is there").end()))
    }

    /// A view that is iterated over at once is never made.
    fn iterate_view(&mut self, name: &str) -> Flow {
        let (helper, class) = match name {
            "keys" => (helper!(iterate_keys), KeyIterator::type_object()),
            "values" => (helper!(iterate_values), ValueIterator::type_object()),
            _ => (helper!(iterate_items), ItemIterator::type_object()),
        };
        let dict = self.object(self.top(0));
        let iterator = self.allocate(helper, &[dict]);
        self.produce_iterator(iterator, class)
    }

    /// Nor is such a range.
    fn iterate_range(&mut self, count: usize) -> Flow {
        let given = (0..count).rev().map(|depth| self.integer(self.top(depth))).collect::<Flow<Vec<_>>>()?;
        let (start, stop) = if count == 1 { (Value::Word(0), given[0]) } else { (given[0], given[1]) };
        let step = given.get(2).copied().unwrap_or(Value::Word(1));
        let size = match step {
            Value::Word(1) => {
                let span = self.checked(Subtract, stop, start);
                self.form.select(Less.of(span, 0), 0, span)
            }
            _ => {
                let size = self.form.call(helper!(range_size), &[start, stop, step], Some(Kind::Word));
                self.guard(!Less.of(size, 0)).map(|()| size)?
            }
        };
        let iterator = self.new_built_in::<RangeIterator>(0).object;
        for (offset, value) in [(RANGE_NEXT, start), (RANGE_STEP, step), (RANGE_REMAINING, size)] {
            self.form.store(Width::Word, iterator, offset, value);
        }
        self.produce_iterator(iterator, RangeIterator::type_object())
    }

    /// The result is one of the two arguments itself: the first, unless the second is beyond it.
    fn call_extreme(&mut self, is_greatest: bool) -> Flow {
        let [first, second] = [self.top(1), self.top(0)];
        let (relation, values) = match self.number_kinds([first, second]) {
            None => return self.generic(),
            Some([Some(Kind::Word), Some(Kind::Word)]) => (Less, [self.integer(first)?, self.integer(second)?]),
            Some(kinds) => (LessReal, [self.real(first, kinds[0])?, self.real(second, kinds[1])?]),
        };
        let choose = |this: &mut Self, index| {
            let result = this.copy(index);
            this.produce_result(result)
        };
        let is_beyond = if is_greatest { relation.of(values[0], values[1]) } else { relation.of(values[1], values[0]) };
        self.fork(is_beyond, |this| choose(this, second))?;
        choose(self, first)
    }

    fn call_abs(&mut self, kind: Kind) -> Flow {
        let raw = self.raw(self.top(0), kind)?;
        if kind == Kind::Real {
            let size = self.form.unary(Unary::AbsoluteReal, raw);
            return self.produce_number(size);
        }
        self.fork(Less.of(raw, 0), |this| {
            let size = this.checked(Subtract, Value::Word(0), raw);
            this.produce_number(size)
        })?;
        let itself = self.copy(self.top(0));
        self.produce_result(itself)
    }

    fn call_int(&mut self, kind: Kind) -> Flow {
        let raw = self.raw(self.top(0), kind)?;
        if kind == Kind::Word {
            let itself = self.copy(self.top(0));
            return self.produce_result(itself);
        }
        let size = self.form.unary(Unary::AbsoluteReal, raw);
        self.guard(LessReal.of(size, i64::MAX as f64))?;
        let whole = self.form.unary(Unary::Truncate, raw);
        self.produce_number(whole)
    }

    fn pop_last(&mut self) -> Flow {
        let list = self.object(self.top(0));
        let item = self.form.call(helper!(pop_last), &[list], Some(Kind::Word));
        self.guard(!Equal.of(item, 0))?;
        self.facts.change(Place::ListShape);
        self.produce_result(Content::Object(item, Hold::Owned))
    }

    fn get_or_default(&mut self, count: usize) -> Flow {
        let operands = [self.object(self.top(count - 1)), self.object(self.top(count - 2))];
        let default = if count == 3 { self.object(self.top(0)) } else { Value::address(none()) };
        let found = self.decide(helper!(dict_value), &operands);
        let value = self.form.select(Equal.of(found, 0), default, found);
        self.produce_result(Content::Object(value, Hold::Lent))
    }
}
