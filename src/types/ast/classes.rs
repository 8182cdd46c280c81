//! The subclasses of `AST`. Scripts change them, so each instance makes its own, on first use.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Node;
use super::forms::{DESCRIPTIONS, Description, Form};
use super::parts::{Schema, position_names};
use crate::object::state;
use crate::prelude::*;
use crate::types::{class, generic_alias, union};

struct Concrete {
    class: Owned<Type>,
    field_names: Vec<Owned<Str>>,
    /// The one instance of an operator or a context.
    tag: Field<Node>,
}

pub struct Classes {
    by_name: Owned<Dict>,
    /// In the order of [`Form`].
    concrete: Vec<Concrete>,
}

fn field_name(rust_name: &str) -> &str {
    rust_name.trim_start_matches("r#")
}

/// The line of the abstract grammar for a class.
fn signature(description: &Description) -> String {
    let field = |&(name, Schema { class, is_optional, is_list }): &(&str, Schema)| {
        format!("{class}{}{} {}", if is_optional { "?" } else { "" }, if is_list { "*" } else { "" }, field_name(name))
    };
    match description.fields.iter().map(field).collect::<Vec<_>>().join(", ").as_str() {
        "" => description.name.to_owned(),
        fields => format!("{}({fields})", description.name),
    }
}

fn declare_position(class: &Type, description: &Description) -> PyResult<()> {
    let names = position_names();
    let names = if description.is_located { &names[..] } else { &[] };
    class.set_attr(name!("_attributes"), &*Tuple::try_collect(names.iter().copied())?)?;
    names.iter().skip(2).filter(|_| !description.needs_end()).try_for_each(|name| class.set_attr(name, none()))
}

impl Classes {
    pub fn get() -> PyResult<Rc<Self>> {
        let cell = state::<OnceCell<Rc<Self>>>();
        if let Some(classes) = cell.get() {
            return Ok(classes.clone());
        }
        let classes = Self::new()?;
        Ok(cell.get_or_init(|| Rc::new(classes)).clone())
    }

    fn new() -> PyResult<Self> {
        let mut classes = Self { by_name: Dict::new()?, concrete: Vec::new() };
        for family in DESCRIPTIONS.chunk_by(|one, next| one.family() == next.family()) {
            classes.add_family(family)?;
        }
        for (description, concrete) in DESCRIPTIONS.iter().zip(&classes.concrete) {
            classes.declare_types(description, concrete)?;
        }
        Ok(classes)
    }

    fn add(&self, name: &str, base: &Type, doc: &str, field_names: &[Owned<Str>]) -> PyResult<Owned<Type>> {
        let (class, fields) = (class::new_class("ast", name, &[base], doc)?, Tuple::try_collect(field_names)?);
        class.set_attr(name!("_fields"), &fields)?;
        class.set_attr(name!("__match_args__"), &fields)?;
        self.by_name.set_str(name, &class)?;
        Ok(class)
    }

    fn add_family(&mut self, family: &[Description]) -> PyResult<()> {
        let mut base = Node::type_object().retain();
        if let Some(name) = family[0].base {
            let separator = if family[0].is_tag { " | ".to_owned() } else { format!("\n{:1$} | ", "", name.len()) };
            let forms = family.iter().map(signature).collect::<Vec<_>>().join(&separator);
            base = self.add(name, &base, &format!("{name} = {forms}"), &[])?;
            declare_position(&base, &family[0])?;
        }
        for description in family {
            let field_names = description.fields.iter().map(|(name, _)| Str::interned(field_name(name)));
            let field_names = field_names.collect::<PyResult<Vec<_>>>()?;
            let class = self.add(description.name, &base, &signature(description), &field_names)?;
            if description.base.is_none() {
                declare_position(&class, description)?;
            }
            self.concrete.push(Concrete { class, field_names, tag: Field::empty() });
        }
        Ok(())
    }

    fn declare_types(&self, description: &Description, Concrete { class, field_names, .. }: &Concrete) -> PyResult<()> {
        let types = Dict::new()?;
        for (name, (_, schema)) in field_names.iter().zip(description.fields) {
            let mut annotation = match schema.class {
                "identifier" | "string" => Str::type_object().into_py(),
                "int" => Int::type_object().into_py(),
                "constant" => Object::type_object().into_py(),
                node => self.named(node),
            }?;
            if schema.is_list {
                annotation = generic_alias::new(List::type_object(), &annotation)?;
            } else if schema.is_optional {
                annotation = union::of(&[&annotation, none()])?;
                class.set_attr(name, none())?;
            }
            types.set(name, &annotation)?;
        }
        class.set_attr(name!("_field_types"), &types)?;
        class.set_attr(name!("__annotations__"), &types)
    }

    /// Every class, by its name.
    pub fn all(&self) -> &Dict {
        &self.by_name
    }

    pub(super) fn named(&self, name: &str) -> PyResult<Owned> {
        self.by_name.get_item(&*Str::new(name)?)
    }

    pub(super) fn of(&self, form: Form) -> &Type {
        &self.concrete[form as usize].class
    }

    pub(super) fn field_names(&self, form: Form) -> &[Owned<Str>] {
        &self.concrete[form as usize].field_names
    }

    pub(super) fn tag(&self, form: Form) -> PyResult<Owned> {
        self.concrete[form as usize].tag.get_or_try_init(|| Node::with_attributes(self.of(form), None)).into_py()
    }

    /// The first of a family's forms that the object is an instance of.
    pub(super) fn alternative<'a, T>(
        &self,
        object: &Object,
        family: &str,
        forms: &'a [(Form, T)],
    ) -> PyResult<&'a (Form, T)> {
        match forms.iter().find(|(form, _)| object.has_type(self.of(*form))) {
            Some(found) => Ok(found),
            None => Err(raise!(TypeError, "expected some sort of {family}, but got {}", object.repr()?)),
        }
    }
}
