//! Making code objects from the compiler's output.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rvm_bytecode::marshal::looks_like_name;
use rvm_bytecode::{CodeUnit, Constant, code_flag, op};
use rvm_compiler::ConstantKey;

use super::{Code, CodeParts};
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::{FrozenSet, Slice, codecs, ellipsis};

/// Equal constants and tables become one object, across all the code of a compilation.
struct Converter<'a> {
    filename: &'a Str,
    made: FxHashMap<ConstantKey, Owned>,
}

impl Converter<'_> {
    fn code(&mut self, code: &rvm_bytecode::Code) -> PyResult<Owned<Code>> {
        poll()?;
        let units: Vec<_> = code.units.iter().map(|unit| unit.to_bytes()).collect();
        // Code objects that differ only in their qualified names count as equal, and must not be merged.
        let constants = match code.constants.iter().any(|constant| matches!(constant, Constant::Code(_))) {
            true => self.tuple(&code.constants)?,
            false => self.shared_as(Constant::Tuple(code.constants.as_slice().into()))?,
        };
        Code::new(CodeParts {
            argument_count: code.argument_count,
            positional_only_count: code.positional_only_count,
            keyword_only_count: code.keyword_only_count,
            stack_size: code.stack_size,
            flags: code.flags,
            first_line: code.first_line,
            bytecode: Bytes::new(units.as_flattened())?,
            constants,
            names: names(&code.names)?,
            variable_names: names(&code.local_names)?,
            variable_kinds: Bytes::new(&code.local_kinds)?,
            filename: self.filename.retain(),
            name: Str::interned(&code.name)?,
            qualified_name: Str::interned(&code.qualified_name)?,
            line_table: self.shared_as(Constant::Bytes(code.line_table.as_slice().into()))?,
            exception_table: Bytes::new(&code.exception_table)?,
            is_trusted: true,
        })
    }

    fn tuple(&mut self, items: &[Constant]) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect(items.iter().map(|item| self.shared(item)))
    }

    fn shared_as<T: Class>(&mut self, constant: Constant) -> PyResult<Owned<T>> {
        Ok(self.shared(&constant)?.downcast_into().expect("each kind of constant becomes one type"))
    }

    fn shared(&mut self, constant: &Constant) -> PyResult<Owned> {
        if matches!(constant, Constant::Code(_)) {
            return self.fresh(constant);
        }
        let key = ConstantKey(constant.clone());
        if let Some(object) = self.made.get(&key) {
            return Ok(object.clone());
        }
        self.fresh(constant).inspect(|object| drop(self.made.insert(key, object.clone())))
    }

    fn fresh(&mut self, constant: &Constant) -> PyResult<Owned> {
        check_stack(" during compilation")?;
        match constant {
            Constant::None => ().into_py(),
            Constant::Ellipsis => ellipsis().into_py(),
            Constant::Bool(value) => value.into_py(),
            Constant::Int(value) => match i64::try_from(&**value) {
                Ok(small) => small.into_py(),
                Err(_) => Int::from_bytes(&value.to_signed_bytes_le(), true, true).into_py(),
            },
            Constant::Float(value) => value.into_py(),
            Constant::Complex(real, imaginary) => Complex::new(*real, *imaginary).into_py(),
            Constant::Str(bytes) => {
                let (text, _) = codecs::decode_utf8(bytes, "surrogatepass", true)?;
                if looks_like_name(bytes) { text.intern().into_py() } else { text.into_py() }
            }
            Constant::Bytes(bytes) => Bytes::new(bytes).into_py(),
            Constant::Tuple(items) => self.tuple(items).into_py(),
            Constant::FrozenSet(items) => FrozenSet::of_items(&*self.tuple(items)?).into_py(),
            Constant::Slice(parts) => {
                Slice::new(self.shared(&parts[0])?, self.shared(&parts[1])?, self.shared(&parts[2])?).into_py()
            }
            Constant::Code(code) => self.code(code).into_py(),
        }
    }
}

fn names(names: &[Rc<str>]) -> PyResult<Owned<Tuple>> {
    Tuple::try_collect(names.iter().map(|name| Str::interned(name)))
}

impl Code {
    pub fn from_compiled(code: &rvm_bytecode::Code, filename: &Str) -> PyResult<Owned<Self>> {
        Converter { filename: &*filename.intern()?, made: FxHashMap::default() }.code(code)
    }

    /// Code that only gives a frame its file, name and line. Running it raises `AssertionError`.
    pub fn empty(filename: &Str, name: &Str, first_line: i32) -> PyResult<Owned<Self>> {
        const UNITS: [CodeUnit; 3] = [
            CodeUnit::new(op::RESUME, 0),
            CodeUnit::new(op::LOAD_COMMON_CONSTANT, 0),
            CodeUnit::new(op::RAISE_VARARGS, 1),
        ];
        /// All three units are on the first line, with no columns.
        const LINE_TABLE: [u8; 2] = [0xEA, 0];
        let (no_items, no_bytes) = (Tuple::empty(), Bytes::empty());
        Self::new(CodeParts {
            argument_count: 0,
            positional_only_count: 0,
            keyword_only_count: 0,
            stack_size: 1,
            flags: 0,
            first_line,
            bytecode: Bytes::new(UNITS.map(CodeUnit::to_bytes).as_flattened())?,
            constants: no_items.retain(),
            names: no_items.retain(),
            variable_names: no_items.retain(),
            variable_kinds: no_bytes.retain(),
            filename: filename.retain(),
            name: name.retain(),
            qualified_name: name.retain(),
            line_table: Bytes::new(&LINE_TABLE)?,
            exception_table: no_bytes.retain(),
            is_trusted: true,
        })
    }

    /// Code with the same names, file and line, which takes no arguments and is valid whatever this code holds.
    pub fn placeholder(&self) -> PyResult<Owned<Self>> {
        if self.is_trusted && self.variable_count == 0 {
            return Ok(self.retain());
        }
        let parts = Self::empty(&self.filename.get(), &self.name, self.first_line)?.parts();
        let flags = self.flags.get() & (code_flag::OPTIMIZED | code_flag::NEW_LOCALS);
        Self::new(CodeParts { flags, qualified_name: self.qualified_name.clone(), is_trusted: true, ..parts })
    }
}
