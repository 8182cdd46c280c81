//! `Element`: a tag with attributes, text and children.

use super::search::SEARCHING;
use crate::object::{check_stack, insertion_point, unless_being_shown, within};
use crate::prelude::*;
use crate::runtime::{import_from, warn};
use crate::types::Slice;

#[layout]
pub struct Element {
    base: Object,
    pub tag: Field,
    pub text: Field,
    pub tail: Field,
    /// These two are made when they are first needed.
    attributes: Field<Dict>,
    children: Field<List>,
    #[weaklist]
    weaklist: WeakList,
}

/// The attributes for a new element: a dict after the `required` arguments or as `attrib`, and the other keywords.
pub fn attributes_from(function: &str, required: usize, args: Args<'_>) -> PyResult<Option<Owned<Dict>>> {
    let (given, keywords) = (args.positional().len(), args.keyword_dict()?);
    if given < required || given > required + 1 {
        let (bound, count) = if given < required { ("least", required) } else { ("most", required + 1) };
        let plural = if count == 1 { "" } else { "s" };
        return Err(raise!(TypeError, "{function}() takes at {bound} {count} argument{plural} ({given} given)"));
    }
    let (first, name) = match (args.positional().get(required), &keywords) {
        (Some(first), _) => (Some(first.to_object()), format!("{function}() argument {given}")),
        (None, Some(keywords)) => (keywords.remove(name!("attrib"))?, "attrib".into()),
        (None, None) => return Ok(None),
    };
    let Some(first) = first else { return Ok(keywords) };
    let first =
        first.downcast::<Dict>().ok_or_else(|| raise!(TypeError, "{name} must be dict, not {}", first.type_name()))?;
    let attributes = first.duplicate()?;
    keywords.map_or(Ok(()), |keywords| attributes.update(&keywords)).map(|()| Some(attributes))
}

pub fn as_element(object: &Object) -> PyResult<&Element> {
    object.downcast().ok_or_else(|| raise!(TypeError, "expected an Element, not \"{}\"", object.type_name()))
}

fn elements(objects: &Object) -> PyResult<HeapVec<Owned>> {
    let objects = objects.to_vec()?;
    objects.iter().try_for_each(|object| as_element(object).map(drop)).map(|()| objects)
}

fn assigned(value: Option<&Object>) -> PyResult<Owned> {
    value.map(Object::retain).ok_or_else(|| raise!(AttributeError, "can't delete element attribute"))
}

/// An element of an XML document. It is a sequence of its children.
#[class(name = "xml.etree.ElementTree.Element", flags(BASE_TYPE), include(SEARCHING))]
impl Element {
    fn unallocated(tag: Option<Owned>, attributes: Option<Owned<Dict>>) -> Self {
        let (tag, attributes) = (Field::new(tag), Field::new(attributes));
        let (text, tail, children) = (Field::empty(), Field::empty(), Field::empty());
        Self { base: Object::blank(), tag, text, tail, attributes, children, weaklist: WeakList::empty() }
    }

    pub fn new(tag: &Object, attributes: Option<Owned<Dict>>) -> PyResult<Owned<Self>> {
        Self::unallocated(Some(tag.retain()), attributes).allocate()
    }

    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated(None, None).allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        if let Some(attributes) = attributes_from("Element", 1, args)?.filter(|attributes| !attributes.is_empty()) {
            self.attributes.set(attributes);
        }
        self.tag.set(args.positional()[0].retain());
        self.text.set(None);
        self.tail.set(None);
        Ok(())
    }

    pub fn child(&self, index: usize) -> Option<Owned<Self>> {
        self.children.get()?.get(index)?.downcast_into().ok()
    }

    /// Each is read when its turn comes.
    pub fn children(&self) -> impl Iterator<Item = Owned<Self>> {
        (0..).map_while(|index| self.child(index))
    }

    fn child_list(&self) -> PyResult<Owned<List>> {
        self.children.get_or_try_init(List::new)
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn count(&self) -> usize {
        self.children.get().map_or(0, |children| children.len())
    }

    #[slot]
    fn truth(&self) -> PyResult<bool> {
        let message = "Testing an element's truth value will always return True in future versions.  Use specific \
                       'len(elem)' or 'elem is not None' test instead.";
        warn(exc::DeprecationWarning, message, 1).map(|()| self.count() > 0)
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned<Self>> {
        self.child(index as usize).ok_or_else(|| raise!(IndexError, "child index out of range"))
    }

    #[slot(set_item)]
    fn replace_item(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        if index as usize >= self.count() {
            return Err(raise!(IndexError, "child assignment index out of range"));
        }
        value.map(as_element).transpose()?;
        self.child_list()?.assign_at(index, value)
    }

    /// The position that a key stands for, unless it is a slice. One that is out of range is negative.
    fn position(&self, key: &Object) -> PyResult<Option<isize>> {
        match key.is_exact::<Slice>() {
            true => Ok(None),
            false if !key.has_index() => Err(raise!(TypeError, "element indices must be integers")),
            false => Ok(Some(within(key.to_isize_or(exc::IndexError)?, self.count()).map_or(-1, |it| it as isize))),
        }
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        self.position(key)?.map_or_else(|| self.child_list()?.get_item(key), |index| self.item(index).into_py())
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        if let Some(index) = self.position(key)? {
            return self.replace_item(index, value);
        }
        if value.is_some_and(|value| !value.is_iterable()) {
            return Err(raise!(TypeError, "assignment expects an iterable"));
        }
        let replacement = value.map(|value| elements(value).into_py()).transpose()?;
        self.child_list()?.assign_item(key, replacement.as_deref())
    }

    #[slot(repr)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        let tag = unless_being_shown(self, || self.tag.get_or_none().repr())?;
        let tag = tag.ok_or_else(|| raise!(RuntimeError, "reentrant call inside {}.__repr__", self.type_name()))?;
        Str::format(format_args!("<Element {tag} at {:#x}>", self.id()))
    }

    /// Adds a child at the end.
    #[method]
    pub fn append(&self, subelement: &Element) -> PyResult<()> {
        self.child_list()?.push(subelement.to_object())
    }

    /// Adds children at the end.
    #[method]
    fn extend(&self, #[name("elements")] added: &Object) -> PyResult<()> {
        if !added.is_iterable() {
            return Err(raise!(TypeError, "'elements' must be an iterable"));
        }
        let added = elements(added)?;
        self.child_list()?.edit(|children| children.extend(added))
    }

    /// Adds a child before the one at an index.
    #[method]
    fn insert(&self, index: isize, subelement: &Element) -> PyResult<()> {
        self.child_list()?
            .edit(|children| children.insert(insertion_point(index, children.len()), subelement.to_object()))
    }

    /// Takes away the first child that equals the argument.
    #[method]
    fn remove(&self, subelement: &Element) -> PyResult<()> {
        for (index, child) in self.children().enumerate() {
            poll()?;
            if child.equals(subelement)? {
                // Comparing may have taken it away already.
                return if index < self.count() { self.replace_item(index as isize, None) } else { Ok(()) };
            }
        }
        Err(raise!(ValueError, "Element.remove(x): element not found"))
    }

    /// Takes away the children, the attributes, the text and the tail.
    #[method]
    fn clear(&self) {
        self.children.set(None);
        self.attributes.set(None);
        self.text.set(None);
        self.tail.set(None);
    }

    /// The value of an attribute, or the default.
    #[method]
    fn get(&self, #[named] key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        let found = self.attributes.get().map_or(Ok(None), |attributes| attributes.get(key))?;
        Ok(found.unwrap_or_else(|| default.retain()))
    }

    /// Sets an attribute.
    #[method]
    fn set(&self, key: &Object, value: &Object) -> PyResult<()> {
        self.attrib()?.set(key, value)
    }

    /// A list of the attributes' names.
    #[method]
    fn keys(&self) -> PyResult<Owned<List>> {
        List::collect(self.attributes.get().iter().flat_map(|attributes| attributes.entries()).map(|(key, _)| key))
    }

    /// A list of the attributes' names and values, in pairs.
    #[method]
    fn items(&self) -> PyResult<Owned<List>> {
        List::collect(self.attributes.get().iter().flat_map(|attributes| attributes.entries()))
    }

    /// A new element.
    #[method]
    fn makeelement(&self, tag: &Object, attrib: &Dict) -> PyResult<Owned<Self>> {
        Self::new(tag, Some(attrib.duplicate()?))
    }

    #[method]
    fn __copy__(&self) -> PyResult<Owned<Self>> {
        let copy = Self::new(&self.tag.get_or_none(), self.attributes.get())?;
        copy.text.set(self.text.get());
        copy.tail.set(self.tail.get());
        copy.children.set(self.children.get().map(|children| children.to_list()).transpose()?);
        Ok(copy)
    }

    #[method]
    fn __deepcopy__(&self, memo: &Dict) -> PyResult<Owned<Self>> {
        check_stack(" in Element.__deepcopy__")?;
        let deep = |value: Owned| match value.is_none() || value.is_exact::<Str>() {
            true => Ok(value),
            false => import_from("copy", name!("deepcopy"))?.call(&[&value, memo]),
        };
        let copy = Self::new(&*deep(self.tag.get_or_none())?, None)?;
        if let Some(attributes) = self.attributes.get() {
            copy.set_attrib(Some(&*deep(attributes.into_object())?))?;
        }
        copy.text.set(deep(self.text.get_or_none())?);
        copy.tail.set(deep(self.tail.get_or_none())?);
        for child in self.children() {
            poll()?;
            // With no other reference than the list's and this one, it cannot be met twice.
            let is_plain = child.is_exact::<Self>() && child.reference_count() == 2;
            let child = if is_plain { child.__deepcopy__(memo).into_py() } else { deep(child.into_object()) }?;
            copy.append(as_element(&child)?)?;
        }
        memo.set(&*self.id().into_py()?, &copy).map(|()| copy)
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        let children = self.children.get().map(|children| children.edit(|items| items.capacity()));
        self.class().basic_size.get() + children.map_or(0, |capacity| size_of::<List>() + capacity * size_of::<Owned>())
    }

    #[method]
    fn __getstate__(&self) -> PyResult<Owned<Dict>> {
        let state = Dict::new()?;
        state.set_str("tag", self.tag.get())?;
        state.set_str("_children", List::collect(self.children()))?;
        state.set_str("attrib", self.attributes.get().map_or_else(Dict::new, Ok))?;
        state.set_str("text", self.text.get())?;
        state.set_str("tail", self.tail.get()).map(|()| state)
    }

    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        let Some(state) = state.exact::<Dict>() else {
            return Err(raise!(TypeError, "Don't know how to unpickle \"{}\" as an Element", state.repr()?));
        };
        self.tag.set(state.get_str(name!("tag")).ok_or_else(|| raise!(TypeError, "tag may not be NULL"))?);
        self.text.set(state.get_str(name!("text")));
        self.tail.set(state.get_str(name!("tail")));
        if let Some(children) = state.get_str(name!("_children")) {
            let children = children.downcast::<List>().ok_or_else(|| raise!(TypeError, "'_children' is not a list"))?;
            self.children.set(List::from_vec(elements(children)?)?);
        }
        state.get_str(name!("attrib")).map_or(Ok(()), |attributes| self.set_attrib(Some(&attributes)))
    }

    /// What kind of element it is.
    #[getter]
    fn tag(&self) -> Option<Owned> {
        self.tag.get()
    }

    #[setter]
    fn set_tag(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value).map(|value| self.tag.set(value))
    }

    /// The text before the first child, or None.
    #[getter]
    fn text(&self) -> Option<Owned> {
        self.text.get()
    }

    #[setter]
    fn set_text(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value).map(|value| self.text.set(value))
    }

    /// The text between the element and the next tag, or None.
    #[getter]
    fn tail(&self) -> Option<Owned> {
        self.tail.get()
    }

    #[setter]
    fn set_tail(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value).map(|value| self.tail.set(value))
    }

    /// The dict of the attributes.
    #[getter]
    fn attrib(&self) -> PyResult<Owned<Dict>> {
        self.attributes.get_or_try_init(Dict::new)
    }

    #[setter]
    fn set_attrib(&self, value: Option<&Object>) -> PyResult<()> {
        let wrong = |other: Owned| raise!(TypeError, "attrib must be dict, not {}", other.type_name());
        assigned(value)?.downcast_into::<Dict>().map(|attributes| self.attributes.set(attributes)).map_err(wrong)
    }
}
