//! Finding elements, and going through a tree. Anything more than a plain tag is left to `ElementPath`.

use std::cell::{Cell, RefCell};

use super::element::Element;
use crate::prelude::*;
use crate::runtime::import_from;

/// Whether it is a tag as it stands, with no syntax of paths outside its namespace.
fn is_plain_tag(path: &Object) -> bool {
    let Some(Ok(path)) = path.exact::<Str>().map(|path| path.to_str().map_err(Raised::clear)) else { return false };
    let mut is_in_namespace = false;
    let has_syntax = path.bytes().any(|byte| {
        is_in_namespace = (is_in_namespace || byte == b'{') && byte != b'}';
        !is_in_namespace && b"/*[@.".contains(&byte)
    });
    !has_syntax && !path.starts_with("{}") && !path.starts_with("{*}")
}

fn by_path(function: &Str, arguments: &[&Object]) -> PyResult<Owned> {
    import_from("xml.etree.ElementPath", function)?.call(arguments)
}

#[methods(SEARCHING)]
impl Element {
    fn tagged(&self, tag: &Object) -> impl Iterator<Item = PyResult<Owned<Self>>> {
        self.children().filter_map(move |child| {
            let is_match = poll().and_then(|()| child.tag.get_or_none().equals(tag));
            is_match.map(|is_match| is_match.then_some(child)).transpose()
        })
    }

    /// The first element that a tag or a path matches, or None.
    #[method]
    fn find(&self, #[named] path: &Object, #[default(none())] namespaces: &Object) -> PyResult<Owned> {
        match namespaces.is_none() && is_plain_tag(path) {
            true => self.tagged(path).next().into_py(),
            false => by_path(name!("find"), &[self, path, namespaces]),
        }
    }

    /// The text of the first element that a tag or a path matches, or else the default.
    #[method]
    fn findtext(
        &self,
        #[named] path: &Object,
        #[default(none())] default: &Object,
        #[default(none())] namespaces: &Object,
    ) -> PyResult<Owned> {
        if !namespaces.is_none() || !is_plain_tag(path) {
            return by_path(name!("findtext"), &[self, path, default, namespaces]);
        }
        let Some(found) = self.tagged(path).next().transpose()? else { return Ok(default.retain()) };
        found.text.get().filter(|text| !text.is_none()).map_or_else(|| "".into_py(), Ok)
    }

    /// A list of the elements that a tag or a path matches.
    #[method]
    fn findall(&self, #[named] path: &Object, #[default(none())] namespaces: &Object) -> PyResult<Owned> {
        match namespaces.is_none() && is_plain_tag(path) {
            true => List::collect(self.tagged(path)).into_py(),
            false => by_path(name!("findall"), &[self, path, namespaces]),
        }
    }

    /// An iterator over the elements that a tag or a path matches.
    #[method]
    fn iterfind(&self, #[named] path: &Object, #[default(none())] namespaces: &Object) -> PyResult<Owned> {
        by_path(name!("iterfind"), &[self, path, namespaces])
    }

    /// An iterator over this element and all those in it, or only those with a tag.
    #[method]
    fn iter(
        &self,
        #[named]
        #[default(None)]
        tag: Option<&Object>,
    ) -> PyResult<Owned<Walk>> {
        let is_any = |tag: &&Object| {
            tag.downcast::<Str>().is_some_and(|it| *it == *"*") || tag.downcast().map(Bytes::as_slice) == Some(b"*")
        };
        Walk::new(self, tag.filter(|tag| !is_any(tag)), false)
    }

    /// An iterator over all the text inside the element.
    #[method]
    fn itertext(&self) -> PyResult<Owned<Walk>> {
        Walk::new(self, None, true)
    }
}

/// A walk through a tree, in the order of the document.
#[layout]
pub struct Walk {
    base: Object,
    /// Missing once it has been entered.
    root: Field<Element>,
    /// The elements that have been entered and not left, each with the index of its next child.
    path: RefCell<HeapVec<(Field<Element>, Cell<usize>)>>,
    tag: Field,
    yields_text: bool,
}

enum Move {
    Enter(Owned<Element>),
    Leave(Owned<Element>),
}

#[class(name = "_elementtree._element_iterator")]
impl Walk {
    fn new(root: &Element, tag: Option<&Object>, yields_text: bool) -> PyResult<Owned<Self>> {
        let (root, tag) = (Field::new(root.retain()), Field::new(tag.map(Object::retain)));
        Self { base: Object::blank(), root, path: RefCell::default(), tag, yields_text }.allocate()
    }

    /// The root is never left, since its tail is not inside it.
    fn advance(&self) -> Option<Move> {
        if let Some(root) = self.root.take() {
            return Some(Move::Enter(root));
        }
        let mut path = self.path.borrow_mut();
        let (parent, index) = path.last()?;
        if let Some(child) = parent.get()?.child(index.replace(index.get() + 1)) {
            return Some(Move::Enter(child));
        }
        let (left, is_root) = (path.pop()?.0.take(), path.is_empty());
        drop(path);
        left.filter(|_| !is_root).map(Move::Leave)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        while let Some(step) = self.advance() {
            poll()?;
            let text = match step {
                Move::Leave(element) => element.tail.get().filter(|_| self.yields_text),
                Move::Enter(element) => {
                    self.path.borrow_mut().push((Field::new(element.clone()), Cell::new(0)))?;
                    let tag = element.tag.get_or_none();
                    if !self.yields_text && self.tag.get().map_or(Ok(true), |wanted| tag.equals(&wanted))? {
                        return Ok(Some(element.into_object()));
                    }
                    // A comment or a processing instruction has a function for its tag.
                    element.text.get().filter(|_| self.yields_text && (tag.is_none() || tag.is_a::<Str>()))
                }
            };
            if text.as_ref().map_or(Ok(false), |text| text.is_true())? {
                return Ok(text);
            }
        }
        Ok(None)
    }
}
