//! `TreeBuilder`: from the starts and ends of elements to a tree.

use std::cell::{Cell, RefCell};

use super::element::{Element, as_element};
use super::tree::{Factories, parse_error};
use crate::object::{number, state};
use crate::prelude::*;

/// How comments, or processing instructions, become elements.
#[derive(Default, Traverse)]
pub struct Aside {
    factory: Field,
    pub is_inserted: Cell<bool>,
}

#[layout]
pub struct TreeBuilder {
    base: Object,
    root: Field,
    /// The elements that have been started and not ended.
    open: Owned<List>,
    /// The element that text goes to, and whether as its tail.
    last: Field,
    is_tail: Cell<bool>,
    pieces: RefCell<HeapVec<Field>>,
    element_factory: Field,
    pub comments: Aside,
    pub instructions: Aside,
}

/// Builds a tree of elements from calls of `start`, `data` and `end`.
#[class(name = "xml.etree.ElementTree.TreeBuilder", flags(BASE_TYPE))]
impl TreeBuilder {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            root: Field::empty(),
            open: List::new()?,
            last: Field::empty(),
            is_tail: Cell::new(false),
            pieces: RefCell::default(),
            element_factory: Field::empty(),
            comments: Aside::default(),
            instructions: Aside::default(),
        }
        .allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(None)]
        element_factory: Option<&Object>,
        #[keyword]
        #[default(None)]
        comment_factory: Option<&Object>,
        #[default(None)] pi_factory: Option<&Object>,
        #[default(false)] insert_comments: bool,
        #[default(false)] insert_pis: bool,
    ) {
        let defaults = state::<Factories>();
        self.element_factory.set(element_factory.map(Object::retain));
        for (aside, factory, default, is_inserted) in [
            (&self.comments, comment_factory, &defaults.comment, insert_comments),
            (&self.instructions, pi_factory, &defaults.instruction, insert_pis),
        ] {
            aside.factory.set(factory.map(Object::retain).or_else(|| default.get()));
            aside.is_inserted.set(is_inserted && aside.factory.is_set());
        }
    }

    /// Gives the gathered text to the element that it belongs to.
    fn flush(&self) -> PyResult<()> {
        let count = self.pieces.borrow().len();
        let text = match count {
            0 => return Ok(()),
            1 => self.pieces.borrow_mut().pop().and_then(|piece| piece.take()).into_py()?,
            _ => {
                let pieces = List::collect(self.pieces.take().into_iter().map(|piece| piece.take()))?;
                Str::empty().call_method(name!("join"), &[&pieces])?
            }
        };
        let (last, is_tail) = (self.last.get_or_none(), self.is_tail.get());
        let after = |before: Owned| if before.is_none() { Ok(text.clone()) } else { number::add(&before, &text) };
        if let Some(element) = last.exact::<Element>() {
            let field = if is_tail { &element.tail } else { &element.text };
            return after(field.get_or_none()).map(|text| field.set(text));
        }
        let name = if is_tail { name!("tail") } else { name!("text") };
        last.set_attr(name, &*after(last.get_attr(name)?)?)
    }

    /// Appends to the innermost open element. Tells whether there is one.
    fn add(&self, node: &Object) -> PyResult<bool> {
        let Some(parent) = self.open.get(self.open.len().wrapping_sub(1)) else { return Ok(false) };
        match parent.exact::<Element>() {
            Some(parent) => parent.append(as_element(node)?),
            None => parent.call_method(name!("append"), &[node]).map(drop),
        }
        .map(|()| true)
    }

    fn follow(&self, node: &Object, is_tail: bool) {
        self.is_tail.set(is_tail);
        self.last.set(node.retain());
    }

    pub fn begin(&self, tag: &Object, attributes: Option<Owned<Dict>>) -> PyResult<Owned> {
        self.flush()?;
        let node = match self.element_factory.get() {
            Some(factory) => factory.call(&[tag, &*attributes.map_or_else(Dict::new, Ok)?])?,
            None => Element::new(tag, attributes)?.into_object(),
        };
        if !self.add(&node)? {
            if self.root.is_set() {
                return Err(raise_own!(parse_error, "multiple elements on top level"));
            }
            self.root.set(node.clone());
        }
        self.open.push(node.clone())?;
        self.follow(&node, false);
        Ok(node)
    }

    /// Opens an element, and returns it.
    #[method]
    fn start(&self, tag: &Object, attrs: &Dict) -> PyResult<Owned> {
        self.begin(tag, Some(attrs.retain()))
    }

    /// Closes the innermost element, and returns it.
    #[method]
    pub fn end(&self, _tag: &Object) -> PyResult<Owned> {
        self.flush()?;
        let node = self.open.pop().ok_or_else(|| raise!(IndexError, "pop from empty stack"))?;
        self.follow(&node, true);
        Ok(node)
    }

    /// Adds text. Any before the first element is dropped.
    #[method]
    pub fn data(&self, data: &Object) -> PyResult<()> {
        if self.last.is_set() { self.pieces.borrow_mut().push(Field::new(data.retain())) } else { Ok(()) }
    }

    fn aside(&self, kind: &Aside, parts: &[&Object]) -> PyResult<Owned> {
        let node = match (kind.factory.get(), parts) {
            (Some(factory), _) => factory.call(parts)?,
            (None, [only]) => only.to_object(),
            (None, _) => Tuple::new(parts)?.into_object(),
        };
        if kind.is_inserted.get() && self.flush().and_then(|()| self.add(&node))? {
            self.follow(&node, true);
        }
        Ok(node)
    }

    /// Makes a comment, and returns it.
    #[method]
    fn comment(&self, text: &Object) -> PyResult<Owned> {
        self.aside(&self.comments, &[text])
    }

    /// Makes a processing instruction, and returns it.
    #[method]
    fn pi(&self, target: &Object, #[default(none())] text: &Object) -> PyResult<Owned> {
        self.aside(&self.instructions, &[target, text])
    }

    /// Returns the root of the tree.
    #[method]
    fn close(&self) -> Option<Owned> {
        self.root.get()
    }
}
