//! The layout of code objects. What the interpreter runs is a private copy, made when the code first runs.

mod attributes;
mod compiled;
mod construct;
mod locations;

use std::cell::Cell;

use rvm_bytecode::line_table::{self, Position};
use rvm_bytecode::{CodeUnit, code_flag, local_kind};

pub use self::construct::Variables;
use crate::interp::Executable;
use crate::object::{Visitor, borrow_all, check_stack};
use crate::prelude::*;
use crate::runtime::watchers;

/// `PyCodeObject`, as far as wheels use it.
#[layout(custom_traverse)]
pub struct Code {
    base: Object,
    unit_count: usize,
    pub constants: Owned<Tuple>,
    /// Interned strings.
    names: Owned<Tuple>,
    pub exception_table: Owned<Bytes>,
    /// See [`code_flag`]. Cython writes it.
    pub flags: Cell<u32>,
    /// Positional parameters, the positional-only ones included.
    pub argument_count: u32,
    pub positional_only_count: u32,
    pub keyword_only_count: u32,
    pub stack_size: u32,
    pub first_line: i32,
    /// All the frame's variables: locals, cells and free variables.
    pub variable_count: u32,
    reserved: u32,
    pub local_count: u32,
    pub cell_count: u32,
    pub free_count: u32,
    /// Whether the compiler made it, so that it needs no verification.
    pub is_trusted: bool,
    /// Interned strings.
    variable_names: Owned<Tuple>,
    /// The [`local_kind`] of each variable.
    pub variable_kinds: Owned<Bytes>,
    pub filename: Held<Str>,
    pub name: Owned<Str>,
    pub qualified_name: Owned<Str>,
    pub line_table: Owned<Bytes>,
    #[weaklist]
    weaklist: WeakList,
    /// `co_code`.
    pub bytecode: Owned<Bytes>,
    #[untraced]
    unused: [usize; 4],
    /// Cython writes here.
    first_traceable: Cell<i32>,
    pub executable: Executable,
}

pin_layout!(
    Code: _, flags @ 48, argument_count @ 52, variable_count @ 72, free_count @ 88, filename @ 112, name @ 120,
    first_traceable @ 192
);

/// Everything that a code object is made of.
#[derive(Clone)]
pub struct CodeParts {
    pub argument_count: u32,
    pub positional_only_count: u32,
    pub keyword_only_count: u32,
    pub stack_size: u32,
    pub flags: u32,
    pub first_line: i32,
    pub bytecode: Owned<Bytes>,
    pub constants: Owned<Tuple>,
    pub names: Owned<Tuple>,
    pub variable_names: Owned<Tuple>,
    pub variable_kinds: Owned<Bytes>,
    pub filename: Owned<Str>,
    pub name: Owned<Str>,
    pub qualified_name: Owned<Str>,
    pub line_table: Owned<Bytes>,
    pub exception_table: Owned<Bytes>,
    pub is_trusted: bool,
}

/// The tuple with each of its strings interned.
fn interned_names(names: Owned<Tuple>) -> PyResult<Owned<Tuple>> {
    if names.iter().all(|name| name.exact::<Str>().is_some_and(Str::is_interned)) {
        return Ok(names);
    }
    let intern = |name: &Object| {
        name.exact::<Str>().ok_or_else(|| raise!(SystemError, "non-string found in code slot"))?.intern()
    };
    Tuple::try_collect(names.iter().map(intern))
}

fn without_columns(table: &Bytes, first_line: i32) -> PyResult<Owned<Bytes>> {
    let mut writer = line_table::Writer::new(first_line);
    for line_table::Entry { start, end, position: Position { line, .. } } in
        line_table::entries(table.as_slice(), first_line)
    {
        writer.push(Position { line, end_line: line, ..Position::UNKNOWN }, (end - start) as usize);
    }
    Bytes::new(&writer.finish())
}

impl Code {
    /// Checks that the parts fit together. The instructions are verified when they first run.
    pub fn new(parts: CodeParts) -> PyResult<Owned<Self>> {
        let kinds = parts.variable_kinds.as_slice();
        let count = |kind: u8| kinds.iter().filter(|&it| it & kind != 0).count() as u32;
        let byte_count = parts.bytecode.as_slice().len();
        if parts.positional_only_count > parts.argument_count || kinds.len() != parts.variable_names.len() {
            return Err(raise!(SystemError, "bad argument to internal function"));
        }
        if byte_count > i32::MAX as usize || kinds.len() > i32::MAX as usize {
            return Err(raise!(OverflowError, "code: co_code larger than INT_MAX"));
        }
        if !byte_count.is_multiple_of(size_of::<CodeUnit>()) {
            return Err(raise!(ValueError, "code: co_code is malformed"));
        }
        let variadic = (parts.flags & (code_flag::VARARGS | code_flag::VARKEYWORDS)).count_ones();
        let parameters = [parts.argument_count, parts.keyword_only_count, variadic].map(u64::from);
        if parameters.iter().sum::<u64>() > count(local_kind::LOCAL).into() {
            return Err(raise!(ValueError, "code: co_varnames is too small"));
        }
        Self {
            base: Object::blank(),
            unit_count: byte_count / size_of::<CodeUnit>(),
            constants: parts.constants,
            names: interned_names(parts.names)?,
            exception_table: parts.exception_table,
            flags: Cell::new(parts.flags),
            argument_count: parts.argument_count,
            positional_only_count: parts.positional_only_count,
            keyword_only_count: parts.keyword_only_count,
            stack_size: parts.stack_size,
            first_line: parts.first_line,
            variable_count: kinds.len() as u32,
            reserved: 0,
            local_count: count(local_kind::LOCAL),
            cell_count: count(local_kind::CELL),
            free_count: count(local_kind::FREE),
            is_trusted: parts.is_trusted,
            variable_names: interned_names(parts.variable_names)?,
            variable_kinds: parts.variable_kinds,
            filename: Held::new(parts.filename),
            name: parts.name,
            qualified_name: parts.qualified_name,
            line_table: match crate::runtime::settings().flags.no_debug_ranges {
                true => without_columns(&parts.line_table, parts.first_line)?,
                false => parts.line_table,
            },
            weaklist: WeakList::empty(),
            bytecode: parts.bytecode,
            executable: Executable::default(),
            unused: [0; 4],
            first_traceable: Cell::new(0),
        }
        .allocate()
        .inspect(|code| watchers::CODE_CREATED.announce(code, None))
    }

    /// The parts, for making a changed copy. They are not marked as trusted.
    pub fn parts(&self) -> CodeParts {
        CodeParts {
            argument_count: self.argument_count,
            positional_only_count: self.positional_only_count,
            keyword_only_count: self.keyword_only_count,
            stack_size: self.stack_size,
            flags: self.flags.get(),
            first_line: self.first_line,
            bytecode: self.bytecode.clone(),
            constants: self.constants.clone(),
            names: self.names.clone(),
            variable_names: self.variable_names.clone(),
            variable_kinds: self.variable_kinds.clone(),
            filename: self.filename.get(),
            name: self.name.clone(),
            qualified_name: self.qualified_name.clone(),
            line_table: self.line_table.clone(),
            exception_table: self.exception_table.clone(),
            is_trusted: false,
        }
    }

    /// Whether any of these [`code_flag`]s is set.
    #[inline(always)]
    pub fn has(&self, flags: u32) -> bool {
        self.flags.get() & flags != 0
    }

    /// The instructions of `co_code`.
    #[expect(unsafe_code)]
    pub fn units(&self) -> &[CodeUnit] {
        // SAFETY: any two bytes are a unit, and the data of `bytes` is aligned.
        unsafe { std::slice::from_raw_parts(self.bytecode.data().cast(), self.unit_count) }
    }

    /// `co_names`.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub fn names(&self) -> &[&Str] {
        // SAFETY: `new` checked that they are strings.
        unsafe { std::mem::transmute(borrow_all(self.names.items())) }
    }

    /// The names of the frame's variables: locals, then cells that are not also locals, then free variables.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub fn variable_names(&self) -> &[&Str] {
        // SAFETY: `new` checked that they are strings.
        unsafe { std::mem::transmute(borrow_all(self.variable_names.items())) }
    }

    pub fn variable_name_tuple(&self) -> &Tuple {
        &self.variable_names
    }

    /// Visits this code and all that is nested in it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) -> PyResult<()> {
        check_stack("")?;
        poll()?;
        visit(self);
        self.constants.iter().filter_map(Object::exact::<Self>).try_for_each(|nested| nested.walk(visit))
    }

    /// Gives a new `co_filename` to this code, and to the nested code that shares its old one. Code that has
    /// run keeps its name, since a host may be reading that.
    pub fn rename_file(&self, new: &Str) -> PyResult<()> {
        let old = self.filename.get();
        self.walk(&mut |code| {
            if code.executable.start().is_null() && *code.filename.get() == *old {
                code.filename.set(new.retain());
            }
        })
    }

    /// Where in the source the code unit at `offset` comes from.
    pub fn position_at(&self, offset: usize) -> Position {
        line_table::position_at(self.line_table.as_slice(), self.first_line, offset as u32)
    }
}

/// Constants hardly ever lead back to their code, so the collector is spared all code objects.
impl Traverse for Code {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}

/// Compiled Python code.
#[class(
    name = "code",
    export = "PyCode_Type",
    dealloc = watchers::dealloc::<Code>,
    include(attributes::ATTRIBUTES, construct::CONSTRUCTION, locations::LOCATIONS)
)]
impl Code {}
