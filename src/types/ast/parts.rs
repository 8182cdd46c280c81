//! Converting the parts of a tree: fields, lists, positions, names and constants.

use num_bigint::BigInt;
use rvm_compiler::ast::{Constant, Name, Span, Text};

use super::forms::Form;
use super::{Classes, Node};
use crate::heap::Charge;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::complex::Complex;
use crate::types::{FrozenSet, ellipsis};

/// What a field holds, in the terms of the abstract grammar.
#[derive(Clone, Copy)]
pub(super) struct Schema {
    pub class: &'static str,
    pub is_optional: bool,
    pub is_list: bool,
}

impl Schema {
    pub const fn one(class: &'static str) -> Self {
        Self { class, is_optional: false, is_list: false }
    }
}

/// The classes, for a tree that is being read. One object may stand in any number of places, so each copy is charged.
pub(super) struct Intake<'a> {
    pub classes: &'a Classes,
    pub memory: &'a Charge,
}

impl std::ops::Deref for Intake<'_> {
    type Target = Classes;

    fn deref(&self) -> &Classes {
        self.classes
    }
}

impl Intake<'_> {
    /// Counts a part, with as many bytes of its own.
    fn admit(&self, size: usize) -> PyResult<()> {
        poll().and_then(|()| self.memory.add(size_of::<rvm_compiler::ast::Stmt>() + size))
    }

    fn text_of(&self, string: &Str) -> PyResult<Text> {
        self.admit(size_of::<char>() * string.len())?;
        let mut text = Text::default();
        string.chars().for_each(|code| text.push(code));
        Ok(text)
    }
}

pub(super) trait Part: Sized {
    const SCHEMA: Schema;

    fn to_object(&self, classes: &Classes) -> PyResult<Owned>;

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self>;

    /// The value of a field that is not set, if it can do without.
    fn missing() -> Option<Self> {
        None
    }
}

/// The attributes that hold a position.
pub(super) fn position_names() -> [&'static Str; 4] {
    [name!("lineno"), name!("col_offset"), name!("end_lineno"), name!("end_col_offset")]
}

/// A node that is being made.
pub(super) struct Writer<'a> {
    form: Form,
    classes: &'a Classes,
    attributes: Owned<Dict>,
}

impl<'a> Writer<'a> {
    pub fn new(form: Form, classes: &'a Classes) -> PyResult<Self> {
        check_stack(" during ast construction")?;
        poll()?;
        let description = form.description();
        let count = description.fields.len() + if description.is_located { position_names().len() } else { 0 };
        Ok(Self { form, classes, attributes: Dict::with_capacity(count)? })
    }

    pub fn fields(self, values: &[&dyn Fn() -> PyResult<Owned>]) -> PyResult<Self> {
        for (name, value) in self.classes.field_names(self.form).iter().zip(values) {
            self.attributes.replace(name, value()?)?;
        }
        Ok(self)
    }

    pub fn finish(self, span: Option<Span>) -> PyResult<Owned> {
        if let Some(Span { line, column, end_line, end_column }) = span {
            for (name, number) in position_names().into_iter().zip([line, column, end_line, end_column]) {
                self.attributes.replace(name, number.into_py()?)?;
            }
        }
        Node::with_attributes(self.classes.of(self.form), Some(self.attributes)).into_py()
    }
}

/// A node whose fields are being read, in order.
pub(super) struct Reader<'a> {
    object: &'a Object,
    form: Form,
    classes: &'a Intake<'a>,
    next: usize,
}

impl<'a> Reader<'a> {
    pub fn new(object: &'a Object, form: Form, classes: &'a Intake<'a>) -> PyResult<Self> {
        check_stack(" while traversing an ast node")?;
        classes.admit(0)?;
        Ok(Self { object, form, classes, next: 0 })
    }

    pub fn field<T: Part>(&mut self) -> PyResult<T> {
        let (name, owner) = (&*self.classes.field_names(self.form)[self.next], self.form.description().name);
        self.next += 1;
        let Some(value) = self.object.find_attr(name)? else { return T::missing().ok_or_else(|| absent(name, owner)) };
        let Schema { class, is_optional, is_list } = T::SCHEMA;
        if is_list && !value.is_a::<List>() {
            return Err(raise!(
                TypeError,
                "{owner} field \"{name}\" must be a list, not a {}",
                value.class().short_name()
            ));
        }
        if value.is_none() && !is_optional && matches!(class, "expr" | "pattern" | "identifier" | "string") {
            return Err(raise!(ValueError, "field '{name}' is required for {owner}"));
        }
        let length = || value.downcast::<List>().map(List::len);
        let (before, part) = (length(), T::from_object(&value, self.classes)?);
        if before != length() {
            return Err(raise!(RuntimeError, "{owner} field \"{name}\" changed size during iteration"));
        }
        Ok(part)
    }

    pub fn span(&self) -> PyResult<Span> {
        let description = self.form.description();
        let read = |name: &Str, default: Option<i32>| match (self.object.find_attr(name)?, default) {
            (Some(value), _) if default.is_none() || !value.is_none() => i32::from_object(&value, self.classes),
            _ => default.ok_or_else(|| absent(name, description.family())),
        };
        let [line, column, end_line, end_column] = position_names();
        let (line, column) = (read(line, None)?, read(column, None)?);
        let default = |start| (!description.needs_end()).then_some(start);
        Ok(Span {
            line,
            column,
            end_line: read(end_line, default(line))?,
            end_column: read(end_column, default(column))?,
        })
    }
}

fn absent(field: &Str, owner: &str) -> Raised {
    raise!(TypeError, "required field \"{field}\" missing from {owner}")
}

impl<T: Part> Part for Box<T> {
    const SCHEMA: Schema = T::SCHEMA;

    fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
        T::to_object(self, classes)
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        T::from_object(object, classes).map(Box::new)
    }
}

impl<T: Part> Part for Option<T> {
    const SCHEMA: Schema = Schema { is_optional: true, ..T::SCHEMA };

    fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
        self.as_ref().map(|part| part.to_object(classes)).into_py()
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        object.unless_none().map(|object| T::from_object(object, classes)).transpose()
    }

    fn missing() -> Option<Self> {
        Some(None)
    }
}

impl<T: Part> Part for Vec<T> {
    const SCHEMA: Schema = Schema { is_list: true, ..T::SCHEMA };

    fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
        List::collect(self.iter().map(|part| part.to_object(classes))).into_py()
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        let read = |item: Owned| match T::SCHEMA.class {
            "stmt" if item.is_none() => Err(raise!(ValueError, "None disallowed in statement list")),
            "expr" if item.is_none() && !T::SCHEMA.is_optional => {
                Err(raise!(ValueError, "None disallowed in expression list"))
            }
            _ => T::from_object(&item, classes),
        };
        let items = object.extract::<&List>()?.snapshot()?;
        classes.memory.add(items.len() * size_of::<T>())?;
        items.into_iter().map(read).collect()
    }

    fn missing() -> Option<Self> {
        Some(Vec::new())
    }
}

impl Part for i32 {
    const SCHEMA: Schema = Schema::one("int");

    fn to_object(&self, _: &Classes) -> PyResult<Owned> {
        self.into_py()
    }

    fn from_object(object: &Object, _: &Intake<'_>) -> PyResult<Self> {
        if object.is_a::<Int>() {
            object.extract()
        } else {
            Err(raise!(ValueError, "invalid integer value: {}", object.repr()?))
        }
    }
}

impl Part for Name {
    const SCHEMA: Schema = Schema::one("identifier");

    fn to_object(&self, _: &Classes) -> PyResult<Owned> {
        Str::interned(self).into_py()
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        let name = object.exact::<Str>().ok_or_else(|| raise!(TypeError, "AST identifier must be of type str"))?;
        let name = name.to_str()?;
        classes.admit(name.len()).map(|()| name.into())
    }
}

impl Part for Text {
    const SCHEMA: Schema = Schema::one("string");

    fn to_object(&self, _: &Classes) -> PyResult<Owned> {
        match str::from_utf8(self.as_bytes()) {
            Ok(text) => text.into_py(),
            Err(_) => Str::from_units(&HeapVec::collect(self.code_points())?).into_py(),
        }
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        classes.text_of(object.exact().ok_or_else(|| raise!(TypeError, "AST string must be of type str"))?)
    }
}

impl Part for Constant {
    const SCHEMA: Schema = Schema::one("constant");

    fn to_object(&self, classes: &Classes) -> PyResult<Owned> {
        let tuple = |items: &[Self]| {
            check_stack(" during ast construction")?;
            Tuple::try_collect(items.iter().map(|item| item.to_object(classes))).into_py()
        };
        match self {
            Self::None => ().into_py(),
            Self::Ellipsis => ellipsis().into_py(),
            Self::Bool(value) => value.into_py(),
            Self::Int(value) => Int::from_bytes(&value.to_signed_bytes_le(), true, true).into_py(),
            Self::Float(value) => value.into_py(),
            Self::Complex { real, imag } => Complex::new(*real, *imag).into_py(),
            Self::Str(text) => text.to_object(classes),
            Self::Bytes(bytes) => bytes.as_slice().into_py(),
            Self::Tuple(items) => tuple(items),
            Self::FrozenSet(items) => Object::call(FrozenSet::type_object(), &[&*tuple(items)?]),
        }
    }

    fn from_object(object: &Object, classes: &Intake<'_>) -> PyResult<Self> {
        constant_of(object, classes)
    }
}

fn constant_of(object: &Object, intake: &Intake<'_>) -> PyResult<Constant> {
    intake.admit(0)?;
    let items = || {
        check_stack(" during compilation")?;
        object.iterate()?.map(|item| constant_of(&*item?, intake)).collect::<PyResult<_>>()
    };
    Ok(if object.is_none() {
        Constant::None
    } else if object.is(ellipsis()) {
        Constant::Ellipsis
    } else if object.is_exact::<Bool>() {
        Constant::Bool(object.is_true()?)
    } else if let Some(number) = object.exact::<Int>() {
        let mut bytes = HeapVec::filled(size_of_val(number.digits()) + 1, 0)?;
        intake.admit(bytes.len())?;
        number.to_bytes_into(&mut bytes, true, true)?;
        Constant::Int(BigInt::from_signed_bytes_le(&bytes))
    } else if let Some(number) = object.exact::<Float>() {
        Constant::Float(number.value())
    } else if let Some(number) = object.exact::<Complex>() {
        Constant::Complex { real: number.value().real, imag: number.value().imag }
    } else if let Some(string) = object.exact::<Str>() {
        Constant::Str(intake.text_of(string)?)
    } else if let Some(bytes) = object.exact::<Bytes>() {
        intake.admit(bytes.as_slice().len())?;
        Constant::Bytes(bytes.as_slice().to_vec())
    } else if object.is_exact::<Tuple>() {
        Constant::Tuple(items()?)
    } else if object.is_exact::<FrozenSet>() {
        Constant::FrozenSet(items()?)
    } else {
        return Err(raise!(TypeError, "got an invalid type in Constant: {}", object.class().short_name()));
    })
}
