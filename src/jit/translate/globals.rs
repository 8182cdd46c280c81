//! Names in the dicts of modules. One that has never changed is a constant, and another is found at its position.

use super::*;

pub(super) enum Name<'a> {
    Constant(&'a Object),
    Changing(&'a Dict, usize, &'a Object),
}

/// A name's value or its absence, unless another key's `__eq__` would have to decide: no Python code may run here.
fn look_up(dict: &Dict, name: &Str) -> Option<Option<Owned>> {
    // SAFETY: the value is counted at once.
    unsafe { dict.get_quietly(name) }.map(|value| value.map(Object::retain))
}

impl Translator<'_> {
    /// Where a dict has a name, if it has it and compiled code may use the dict.
    pub(super) fn find_name<'a>(&mut self, dict: &Dict, name: &Str) -> Option<Name<'a>> {
        look_up(dict, name)??;
        let position = dict.position(name, name.hash_value()).map_err(Raised::clear).ok()??;
        let (key, value) = dict.entry_at(position).filter(|_| jit().assume_namespace(dict, self.compiled))?;
        match jit().assume_constant(dict, name, self.compiled) {
            true => Some(Name::Constant(self.keep(value))),
            // The code keeps its own name alive, so no other key can come to have that address.
            false => key.is(name).then(|| Name::Changing(self.keep(dict.retain()), position, self.keep(key))),
        }
    }

    /// The place of a value. Only loud code moves it.
    fn field_of_name(&mut self, dict: &Dict, position: usize, key: &Object) -> Flow<Value> {
        let (dict, entry) = (Value::address(dict), position as i32 * DICT_ENTRY_SIZE);
        let written = self.load_as(Width::U32, dict, DICT_WRITTEN, Place::Anything);
        self.guard(Less.of(position as i64, written))?;
        let entries = self.load(dict, DICT_ENTRIES, Place::Anything);
        let found = self.load(entries, entry + DICT_KEY, Place::Anything);
        self.guard(Equal.of(found, Value::address(key)))?;
        Ok(self.binary(Add, entries, i64::from(entry + DICT_VALUE)))
    }

    pub(super) fn load_name(&mut self, name: Name<'_>) -> Flow<Content> {
        match name {
            Name::Constant(value) => Ok(Content::constant(value)),
            Name::Changing(dict, position, key) => {
                let field = self.field_of_name(dict, position, key)?;
                Ok(Content::Object(self.load(field, 0, Place::Global), Hold::Lent))
            }
        }
    }

    /// Sees to it that the frame's function has the same object at that offset as the sample.
    fn guard_namespace(&mut self, offset: i32, expected: &Object) -> Flow {
        if self.scope().is_certain {
            return Ok(());
        }
        let function = self.object(self.state.frame().base);
        let actual = self.load(function, offset, Place::Nothing);
        self.guard(Equal.of(actual, Value::address(expected)))
    }

    /// The same for the globals, which with `as_locals` must be the frame's own namespace too.
    fn guard_globals(&mut self, globals: &Dict, as_locals: bool) -> Flow {
        if as_locals {
            let (base, offset) = self.frame_address(self.state.frame());
            let locals = self.load(base, offset + FRAME_LOCALS, Place::Anything);
            self.guard(Equal.of(locals, Value::address(globals)))?;
        }
        self.guard_namespace(FUNCTION_GLOBALS, globals)
    }

    /// The function whose globals are expected. With `as_locals`, only if the frame that is hot is a module's.
    fn sample_for(&self, as_locals: bool) -> Option<Owned<Function>> {
        let is_module =
            || self.scopes.len() == 1 && thread().innermost_frame().is_some_and(|it| it.locals.holds(it.globals()));
        self.scope().sample.clone().filter(|_| !as_locals || is_module())
    }

    pub(super) fn load_global(&mut self, name: &Str, is_call: bool, as_local: bool) -> Flow {
        let Some(sample) = self.sample_for(as_local) else { return self.generic() };
        let globals = &*sample.globals;
        let found = self.find_name(globals, name);
        let is_built_in = found.is_none();
        let found = found.or_else(|| {
            let is_absent =
                matches!(look_up(globals, name), Some(None)) && jit().assume_namespace(globals, self.compiled);
            let builtins = sample
                .builtins
                .exact::<Dict>()
                .filter(|_| is_absent && jit().assume_constant(globals, name, self.compiled));
            self.find_name(builtins?, name)
        });
        let Some(found) = found else { return self.generic() };
        self.guard_globals(globals, as_local)?;
        if is_built_in {
            self.guard_namespace(FUNCTION_BUILTINS, &sample.builtins)?;
        }
        let value = self.load_name(found)?;
        self.push(value);
        is_call.then(|| self.push(Content::Null));
        Ok(())
    }

    /// Tells the JIT of the names that code assigns, before any is taken for a constant.
    pub(super) fn note_assigned_names(&mut self, code: &Code, globals: &Dict) {
        for store in
            instructions(code.units()).filter(|it| matches!(it.opcode, Opcode::StoreGlobal | Opcode::StoreName))
        {
            // An instruction that cannot be reached has not been verified.
            let Some(&name) = code.names().get(store.arg as usize) else { continue };
            // Those that run once, such as definitions, may well be constants by now.
            let is_definition =
                look_up(globals, name).flatten().is_some_and(|it| it.is_callable() || it.is_a::<Module>());
            if !is_definition && jit().assume_namespace(globals, self.compiled) {
                jit().give_up_constant(globals, name);
            }
        }
    }

    pub(super) fn store_global(&mut self, name: &Str, as_local: bool) -> Flow {
        let sample = self.sample_for(as_local);
        let found = sample.as_ref().and_then(|sample| self.find_name(&sample.globals, name));
        let Some(Name::Changing(globals, position, key)) = found else { return self.generic() };
        self.guard_globals(globals, as_local)?;
        let field = self.field_of_name(globals, position, key)?;
        let (value, old) = (self.own(self.top(0)), self.load(field, 0, Place::Global));
        self.store(field, 0, value, Place::Global);
        self.state.slots.pop();
        self.let_go(Content::Object(old, Hold::Owned));
        Ok(())
    }
}
