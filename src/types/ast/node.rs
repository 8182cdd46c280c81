//! `ast.AST`, which learns what fields a node has from the attributes of its class.

use super::Classes;
use super::forms::Form;
use crate::object::attribute::attribute_name;
use crate::object::{check_stack, plural, unless_being_shown};
use crate::prelude::*;
use crate::runtime::warn;
use crate::types::class::instance::DICT_PROPERTY;
use crate::types::generic_alias::GenericAlias;
use crate::types::union::Union;

/// How many levels of a tree its `repr` shows.
const SHOWN_LEVELS: usize = 3;
const WILL_FAIL: &str = "This will become an error in Python 3.15.";

#[layout]
pub struct Node {
    base: Object,
    #[dict]
    dict: Field<Dict>,
}

fn declare_no_fields(class: &Type) -> PyResult<()> {
    let attributes = class.attributes();
    attributes.set_str("__module__", name!("ast"))?;
    ["_fields", "__match_args__", "_attributes"]
        .into_iter()
        .try_for_each(|name| attributes.set_str(name, Tuple::empty()))
}

fn deprecate(message: &str) -> PyResult<()> {
    warn(exc::DeprecationWarning, message, 1)
}

impl Node {
    pub(super) fn with_attributes(class: &Type, attributes: Option<Owned<Dict>>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), dict: Field::new(attributes) }.allocate_as(class)
    }

    /// The class's `_fields` or `_attributes`.
    fn declared(&self, which: &Str) -> PyResult<Owned<Tuple>> {
        self.class().retain().get_attr(which)?.to_tuple()
    }

    /// Gives a field that the constructor was not passed its default.
    fn fill(&self, name: &Object, types: &Object) -> PyResult<()> {
        let (class, shown) = (self.type_name().to_owned(), || name.repr());
        let Some(kind) = types.find_item(name)? else {
            return deprecate(&format!("Field {} is missing from {class}._field_types. {WILL_FAIL}", shown()?));
        };
        if kind.is_exact::<Union>() {
            return Ok(());
        }
        let classes = Classes::get()?;
        if kind.is_exact::<GenericAlias>() {
            self.set_attr(name.extract()?, &*List::new()?)
        } else if kind.is(&*classes.named("expr_context")?) {
            self.set_attr(name.extract()?, &*classes.tag(Form::Load)?)
        } else {
            deprecate(&format!("{class}.__init__ missing 1 required positional argument: {}. {WILL_FAIL}", shown()?))
        }
    }

    fn write(&self, text: &mut StrBuilder, levels: usize) -> PyResult<()> {
        check_stack(" while getting the repr of an object")?;
        write!(text, "{}(", self.type_name())?;
        let write_fields = || {
            for (index, name) in self.declared(name!("_fields"))?.iter().enumerate() {
                let name = name.extract::<&Str>()?;
                write!(text, "{}{name}=", if index > 0 { ", " } else { "" })?;
                write_field(text, &*self.get_attr(name)?, levels - 1)?;
            }
            Ok(())
        };
        let is_shown = levels > 0 && unless_being_shown(self, write_fields)?.is_some();
        text.push_text(if is_shown { ")" } else { "...)" })
    }
}

fn write_value(text: &mut StrBuilder, value: &Object, levels: usize) -> PyResult<()> {
    match value.downcast::<Node>() {
        Some(node) => node.write(text, levels),
        None => text.push_str(&*value.repr()?),
    }
}

/// Of a list or tuple, only the ends are shown.
fn write_field(text: &mut StrBuilder, value: &Object, levels: usize) -> PyResult<()> {
    let is_list = value.is_a::<List>();
    let items = if is_list || value.is_a::<Tuple>() { value.to_vec()? } else { HeapVec::new() };
    let Some((first, rest)) = items.split_first() else { return write_value(text, value, levels) };
    text.push_text(if is_list { "[" } else { "(" })?;
    write_value(text, first, levels)?;
    if let Some(last) = rest.last() {
        text.push_text(if rest.len() > 1 { ", ..., " } else { ", " })?;
        write_value(text, last, levels)?;
    }
    text.push_text(if is_list { "]" } else { ")" })
}

#[class(name = "ast.AST", flags(BASE_TYPE), include(DICT_PROPERTY), setup = declare_no_fields)]
impl Node {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::with_attributes(class, None)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let (fields, positional) = (self.declared(name!("_fields"))?, args.positional());
        let Some((given, others)) = fields.as_slice().split_at_checked(positional.len()) else {
            let (class, count) = (self.class().short_name(), fields.len());
            let (bound, plural) = (if count == 0 { "" } else { "at most " }, plural(count));
            return Err(raise!(TypeError, "{class} constructor takes {bound}{count} positional argument{plural}"));
        };
        for (name, value) in given.iter().zip(positional) {
            self.set_attr(attribute_name(name)?, value)?;
        }
        for (name, value) in args.keywords() {
            poll()?;
            let is_named = |field: &&Object| field.downcast::<Str>() == Some(name);
            if given.iter().any(is_named) {
                let shown = name.as_object().repr()?;
                return Err(raise!(TypeError, "{} got multiple values for argument {shown}", self.type_name()));
            }
            if !others.iter().any(is_named) && !self.class().retain().get_attr(name!("_attributes"))?.contains(name)? {
                let shown = name.as_object().repr()?;
                deprecate(&format!(
                    "{}.__init__ got an unexpected keyword argument {shown}. Support for arbitrary keyword arguments \
                     is deprecated and will be removed in Python 3.15.",
                    self.type_name()
                ))?;
            }
            self.set_attr(name, value)?;
        }
        let Some(types) = self.class().retain().find_attr(name!("_field_types"))? else { return Ok(()) };
        for field in others {
            poll()?;
            if args.keywords().all(|(name, _)| field.downcast::<Str>() != Some(name)) {
                self.fill(field, &types)?;
            }
        }
        Ok(())
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        self.write(&mut text, SHOWN_LEVELS)?;
        text.finish()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        // The constructor is given placeholders, so that it does not warn about fields that the state will set.
        let (attributes, mut count) = (self.dict_attribute()?, 0);
        for name in self.declared(name!("_fields"))?.iter() {
            if !attributes.has(name)? {
                break;
            }
            count += 1;
        }
        (self.class(), Tuple::of_nones(count), attributes).into_py()
    }

    /// A copy of the node, with some fields changed.
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned> {
        if !args.positional().is_empty() {
            return Err(raise!(TypeError, "__replace__() takes no positional arguments"));
        }
        let (fields, positions) = (self.declared(name!("_fields"))?, self.declared(name!("_attributes"))?);
        let (class, attributes, values) = (self.class().retain(), self.dict_attribute()?, Dict::new()?);
        for name in fields.iter().chain(positions.iter()) {
            attributes.get(name)?.map_or(Ok(()), |value| values.set(name, &value))?;
        }
        for (name, value) in args.keywords() {
            poll()?;
            if !fields.as_object().contains(name)? && !positions.as_object().contains(name)? {
                let shown = name.as_object().repr()?;
                return Err(raise!(
                    TypeError,
                    "{}.__replace__ got an unexpected keyword argument {shown}.",
                    class.name()
                ));
            }
            values.set(name, value)?;
        }
        let (types, mut missing) = (class.find_attr(name!("_field_types"))?, Vec::new());
        for name in fields.iter() {
            let kind = types.as_ref().map_or(Ok(None), |types| types.find_item(name))?;
            if !values.has(name)? && !kind.is_some_and(|kind| kind.is_exact::<Union>()) {
                missing.push(name.repr()?.to_string());
            }
        }
        if missing.is_empty() {
            return class.call_unpacked(Tuple::empty(), Some(&values));
        }
        missing.sort();
        let (count, plural, names) = (missing.len(), plural(missing.len()), missing.join(", "));
        Err(raise!(TypeError, "{}.__replace__ missing {count} keyword argument{plural}: {names}.", class.name()))
    }
}
