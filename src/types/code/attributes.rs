//! What Python sees of a code object: its fields, its text and its equality.

use rvm_bytecode::local_kind;

use super::Code;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::{FrozenSet, Slice};

/// A value that equals another constant's key only if one constant can stand for the other, unlike `1` and `1.0`.
fn key(constant: &Object) -> PyResult<Owned> {
    check_stack(" in comparison")?;
    let keys = || Tuple::try_collect(constant.iterate()?.map(|item| key(&*item?)));
    let essence = if constant.is_exact::<Str>() || constant.is_exact::<Int>() || constant.is_exact::<Code>() {
        return Ok(constant.retain());
    } else if constant.is_exact::<Bytes>() {
        constant.into_py()
    } else if let Some(number) = constant.exact::<Float>() {
        (number, number.value().is_sign_negative()).into_py()
    } else if let Some(number) = constant.exact::<Complex>() {
        (number, number.value().real.is_sign_negative(), number.value().imag.is_sign_negative()).into_py()
    } else if constant.is_exact::<Tuple>() {
        keys().into_py()
    } else if constant.is_exact::<FrozenSet>() {
        FrozenSet::of_items(&*keys()?).into_py()
    } else if let Some(slice) = constant.exact::<Slice>() {
        (key(&slice.start)?, key(&slice.stop)?, key(&slice.step)?).into_py()
    } else {
        constant.id().into_py()
    };
    (constant.class(), essence?).into_py()
}

impl Code {
    /// The names of the variables that have a [`local_kind`].
    pub fn variables_of(&self, kind: u8) -> PyResult<Owned<Tuple>> {
        let variables = self.variable_names().iter().zip(self.variable_kinds.as_slice());
        Tuple::try_collect(variables.filter(|&(_, kinds)| kinds & kind != 0).map(|(&name, _)| name))
    }

    /// Everything that equality looks at, with `constants` in place of the constants.
    fn essence(&self, constants: &Object) -> PyResult<Owned> {
        let counts = (self.argument_count, self.positional_only_count, self.keyword_only_count);
        let tables = (&self.bytecode, &self.line_table, &self.exception_table);
        let names = (&self.name, &self.names, &self.variable_names);
        (self.first_line, self.flags.get(), counts, names, tables, constants).into_py()
    }
}

#[methods(ATTRIBUTES)]
impl Code {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        text.push_text("<code object ")?;
        text.push_str(&self.name)?;
        write!(text, " at {self:p}, file \"")?;
        text.push_str(&self.filename.get())?;
        write!(text, "\", line {}>", if self.first_line == 0 { -1 } else { self.first_line })?;
        text.finish()
    }

    #[slot(hash)]
    fn hash_value(&self) -> PyResult<isize> {
        check_stack(" while hashing")?;
        self.essence(&self.constants)?.hash()
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let essence = |code: &Self| code.essence(&*key(&code.constants)?);
        let other = other.exact::<Self>().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| essence(self)?.compare(&*essence(other)?, op)))
    }

    #[getter]
    fn co_argcount(&self) -> u32 {
        self.argument_count
    }

    #[getter]
    fn co_posonlyargcount(&self) -> u32 {
        self.positional_only_count
    }

    #[getter]
    fn co_kwonlyargcount(&self) -> u32 {
        self.keyword_only_count
    }

    #[getter]
    fn co_stacksize(&self) -> u32 {
        self.stack_size.max(1)
    }

    #[getter]
    fn co_flags(&self) -> u32 {
        self.flags.get()
    }

    #[getter]
    fn co_nlocals(&self) -> u32 {
        self.local_count
    }

    #[getter]
    fn co_consts(&self) -> &Tuple {
        &self.constants
    }

    #[getter(name = "co_names")]
    pub fn name_tuple(&self) -> &Tuple {
        &self.names
    }

    #[getter]
    fn co_filename(&self) -> Owned<Str> {
        self.filename.get()
    }

    #[getter]
    fn co_name(&self) -> &Str {
        &self.name
    }

    #[getter]
    fn co_qualname(&self) -> &Str {
        &self.qualified_name
    }

    #[getter]
    fn co_firstlineno(&self) -> i32 {
        self.first_line
    }

    #[getter]
    fn co_linetable(&self) -> &Bytes {
        &self.line_table
    }

    #[getter]
    fn co_exceptiontable(&self) -> &Bytes {
        &self.exception_table
    }

    #[getter]
    fn co_code(&self) -> &Bytes {
        &self.bytecode
    }

    /// The same as co_code: rvm's specialized instructions are not ones that dis knows.
    #[getter]
    fn _co_code_adaptive(&self) -> &Bytes {
        &self.bytecode
    }

    #[getter]
    fn co_varnames(&self) -> PyResult<Owned<Tuple>> {
        self.variables_of(local_kind::LOCAL)
    }

    #[getter]
    fn co_cellvars(&self) -> PyResult<Owned<Tuple>> {
        self.variables_of(local_kind::CELL)
    }

    #[getter]
    fn co_freevars(&self) -> PyResult<Owned<Tuple>> {
        self.variables_of(local_kind::FREE)
    }

    /// The name of the variable that an instruction's argument stands for.
    #[method]
    fn _varname_from_oparg(&self, #[named] oparg: i32) -> PyResult<&Str> {
        self.variable_names().get(oparg as usize).copied().ok_or_else(|| raise!(IndexError, "tuple index out of range"))
    }

    /// Its size in bytes, with the instructions.
    #[method]
    fn __sizeof__(&self) -> usize {
        size_of::<Self>() + self.bytecode.len()
    }
}
