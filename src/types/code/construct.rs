//! Code objects that programs put together: `CodeType(...)` and `replace`.

use rvm_bytecode::{CodeUnit, Opcode, code_flag, instructions, local_kind};

use super::{Code, CodeParts};
use crate::prelude::*;
use crate::runtime::audit;

/// `co_varnames`, `co_cellvars` and `co_freevars`.
pub struct Variables<'a> {
    pub locals: &'a Tuple,
    pub cells: &'a Tuple,
    pub free: &'a Tuple,
}

/// Exact, interned copies of the names.
fn checked_names(names: &Tuple) -> PyResult<Owned<Tuple>> {
    Tuple::try_collect(names.iter().map(|name| match name.downcast::<Str>() {
        Some(name) => name.to_exact()?.intern(),
        None => Err(raise!(TypeError, "name tuples must contain only strings, not '{}'", name.type_name())),
    }))
}

impl CodeParts {
    /// Lays out the frame's variables. The flags and the bytecode must be in place, since they tell which are hidden.
    pub fn set_variables(&mut self, variables: &Variables<'_>) -> PyResult<()> {
        let mut names = checked_names(variables.locals)?.to_vec()?;
        let mut kinds = HeapVec::filled(names.len(), local_kind::LOCAL)?;
        if self.flags & code_flag::OPTIMIZED == 0 {
            let units = HeapVec::collect(CodeUnit::from_bytes(self.bytecode.as_slice()))?;
            for index in instructions(&units).filter(|it| it.opcode == Opcode::LoadFastAndClear).map(|it| it.arg) {
                let missing = || raise!(ValueError, "code: LOAD_FAST_AND_CLEAR oparg {index} out of range");
                *kinds.get_mut(index as usize).ok_or_else(missing)? |= local_kind::HIDDEN;
            }
        }
        for cell in checked_names(variables.cells)?.iter() {
            poll()?;
            match names[..variables.locals.len()].iter().position(|local| local.exact::<Str>() == cell.exact()) {
                Some(index) => kinds[index] |= local_kind::CELL,
                None => names.push(cell.retain()).and_then(|()| kinds.push(local_kind::CELL))?,
            }
        }
        names.extend_from_slice(checked_names(variables.free)?.items())?;
        kinds.resize(names.len(), local_kind::FREE)?;
        (self.variable_names, self.variable_kinds) = (Tuple::collect(names)?, Bytes::new(&kinds)?);
        Ok(())
    }

    /// The code object, if the auditors agree and it has as many locals as was claimed.
    pub fn finish(self, local_count: u32) -> PyResult<Owned<Code>> {
        audit("code.__new__", || {
            let names = [self.bytecode.to_object(), self.filename.to_object(), self.name.to_object()].map(Ok);
            let counts = [self.argument_count, self.positional_only_count, self.keyword_only_count, local_count];
            Tuple::try_collect(
                names.into_iter().chain(counts.into_iter().chain([self.stack_size, self.flags]).map(u32::into_py)),
            )
        })?;
        let locals = self.variable_kinds.as_slice().iter().filter(|&kind| kind & local_kind::LOCAL != 0);
        if locals.count() != local_count as usize {
            return Err(raise!(ValueError, "code: co_nlocals != len(co_varnames)"));
        }
        Code::new(self)
    }
}

#[methods(CONSTRUCTION)]
#[expect(clippy::too_many_arguments, reason = "Python fixes these signatures")]
impl Code {
    #[slot(new)]
    fn construct(
        _class: &Type,
        argcount: i32,
        posonlyargcount: i32,
        kwonlyargcount: i32,
        nlocals: i32,
        stacksize: i32,
        flags: i32,
        codestring: &Bytes,
        constants: &Tuple,
        names: &Tuple,
        varnames: &Tuple,
        filename: &Str,
        name: &Str,
        qualname: &Str,
        firstlineno: i32,
        linetable: &Bytes,
        exceptiontable: &Bytes,
        freevars: Option<&Tuple>,
        cellvars: Option<&Tuple>,
    ) -> PyResult<Owned<Self>> {
        let count = |value: i32, name: &str| {
            u32::try_from(value).map_err(|_| raise!(ValueError, "code: {name} must not be negative"))
        };
        let mut parts = CodeParts {
            argument_count: count(argcount, "argcount")?,
            positional_only_count: count(posonlyargcount, "posonlyargcount")?,
            keyword_only_count: count(kwonlyargcount, "kwonlyargcount")?,
            stack_size: count(stacksize, "stacksize")?,
            flags: count(flags, "flags")?,
            first_line: firstlineno,
            bytecode: codestring.retain(),
            constants: constants.retain(),
            names: checked_names(names)?,
            variable_names: Tuple::empty().retain(),
            variable_kinds: Bytes::empty().retain(),
            filename: filename.intern()?,
            name: name.intern()?,
            qualified_name: qualname.intern()?,
            line_table: linetable.retain(),
            exception_table: exceptiontable.retain(),
            is_trusted: false,
        };
        let (cells, free) = (cellvars.unwrap_or(Tuple::empty()), freevars.unwrap_or(Tuple::empty()));
        parts.set_variables(&Variables { locals: varnames, cells, free })?;
        parts.finish(count(nlocals, "nlocals")?)
    }

    /// A copy in which the given fields are changed.
    #[method]
    fn replace(
        &self,
        #[keyword] co_argcount: Option<i32>,
        co_posonlyargcount: Option<i32>,
        co_kwonlyargcount: Option<i32>,
        co_nlocals: Option<i32>,
        co_stacksize: Option<i32>,
        co_flags: Option<i32>,
        co_firstlineno: Option<i32>,
        co_code: Option<&Bytes>,
        co_consts: Option<&Tuple>,
        co_names: Option<&Tuple>,
        co_varnames: Option<&Tuple>,
        co_freevars: Option<&Tuple>,
        co_cellvars: Option<&Tuple>,
        co_filename: Option<&Str>,
        co_name: Option<&Str>,
        co_qualname: Option<&Str>,
        co_linetable: Option<&Bytes>,
        co_exceptiontable: Option<&Bytes>,
    ) -> PyResult<Owned<Self>> {
        let count = |new: Option<i32>, old: u32, name: &str| {
            new.map_or(Ok(old), u32::try_from).map_err(|_| raise!(ValueError, "{name} must be a positive integer"))
        };
        let old = self.parts();
        let mut parts = CodeParts {
            argument_count: count(co_argcount, old.argument_count, "co_argcount")?,
            positional_only_count: count(co_posonlyargcount, old.positional_only_count, "co_posonlyargcount")?,
            keyword_only_count: count(co_kwonlyargcount, old.keyword_only_count, "co_kwonlyargcount")?,
            stack_size: count(co_stacksize, old.stack_size, "co_stacksize")?,
            flags: count(co_flags, old.flags, "co_flags")?,
            first_line: count(co_firstlineno, old.first_line as u32, "co_firstlineno")? as i32,
            bytecode: co_code.map_or(old.bytecode, Bytes::retain),
            constants: co_consts.map_or(old.constants, Tuple::retain),
            names: co_names.map_or(Ok(old.names), checked_names)?,
            filename: co_filename.map_or(Ok(old.filename), Str::intern)?,
            name: co_name.map_or(Ok(old.name), Str::intern)?,
            qualified_name: co_qualname.map_or(Ok(old.qualified_name), Str::intern)?,
            line_table: co_linetable.map_or(old.line_table, Bytes::retain),
            exception_table: co_exceptiontable.map_or(old.exception_table, Bytes::retain),
            ..old
        };
        if co_varnames.or(co_cellvars).or(co_freevars).is_some() || co_code.is_some() {
            let names = |new: Option<&Tuple>, kind| new.map_or_else(|| self.variables_of(kind), |new| Ok(new.retain()));
            parts.set_variables(&Variables {
                locals: &*names(co_varnames, local_kind::LOCAL)?,
                cells: &*names(co_cellvars, local_kind::CELL)?,
                free: &*names(co_freevars, local_kind::FREE)?,
            })?;
        }
        parts.finish(count(co_nlocals, self.local_count, "co_nlocals")?)
    }

    /// The same as replace().
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned> {
        self.get_attr(name!("replace"))?.call_with(args)
    }
}
