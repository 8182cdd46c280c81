//! The module `_elementtree`.

use super::builder::TreeBuilder;
use super::element::{Element, attributes_from};
use super::tree_parser::TreeParser;
use crate::object::state;
use crate::prelude::*;

exception_class!(pub fn parse_error = "xml.etree.ElementTree" "ParseError" (SyntaxError) "");

/// What makes the elements for comments and processing instructions, unless a builder is told otherwise.
#[derive(Default)]
pub struct Factories {
    pub comment: Field,
    pub instruction: Field,
}

pub struct ElementTree;

/// The native half of `xml.etree.ElementTree`.
#[module(name = "_elementtree", exec = fill)]
impl ElementTree {
    /// Makes an element, as `Element` would from the other arguments, and appends it to the first.
    #[function(name = "SubElement")]
    fn sub_element(args: Args<'_>) -> PyResult<Owned<Element>> {
        let (parent, tag, attributes) =
            attributes_from("SubElement", 2, args).map(|it| (args.positional()[0], args.positional()[1], it))?;
        let wrong = || {
            raise!(
                TypeError,
                "SubElement() argument 1 must be xml.etree.ElementTree.Element, not {}",
                parent.type_name()
            )
        };
        let (parent, element) = (parent.downcast::<Element>().ok_or_else(wrong)?, Element::new(tag, attributes)?);
        parent.append(&element).map(|()| element)
    }

    /// Sets the default factories for comments and processing instructions, and returns the old ones.
    #[function]
    fn _set_factories(comment_factory: &Object, pi_factory: &Object) -> PyResult<(Option<Owned>, Option<Owned>)> {
        for (factory, kind) in [(comment_factory, "Comment"), (pi_factory, "PI")] {
            if !factory.is_none() && !factory.is_callable() {
                return Err(raise!(TypeError, "{kind} factory must be callable, not {}", factory.type_name()));
            }
        }
        let (factories, given) = (state::<Factories>(), |factory: &Object| factory.unless_none().map(Object::retain));
        Ok((factories.comment.replace(given(comment_factory)), factories.instruction.replace(given(pi_factory))))
    }
}

fn fill(module: &Module) -> PyResult<()> {
    module.add_class::<Element>()?;
    module.add_class::<TreeBuilder>()?;
    module.add_class::<TreeParser>()?;
    module.add("ParseError", parse_error()?)
}
