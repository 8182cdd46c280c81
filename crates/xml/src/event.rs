//! What the parser reports, and to whom.

use std::borrow::Cow;

use crate::error::Result;
use crate::input::ByteMap;

pub struct Attribute<'a> {
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
}

/// Where something outside the document is to be found.
#[derive(Clone, Default)]
pub struct ExternalId {
    /// What the system identifier is relative to.
    pub base: Option<String>,
    pub system: Option<String>,
    pub public: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ParticleKind {
    Empty = 1,
    Any,
    Mixed,
    Name,
    Choice,
    Sequence,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quantifier {
    Once,
    Optional,
    Repeated,
    AtLeastOnce,
}

/// A node of an element's content model. In a list of them, each is followed by its descendants.
pub struct Particle {
    pub kind: ParticleKind,
    pub quantifier: Quantifier,
    pub name: Option<Box<str>>,
    pub child_count: usize,
}

macro_rules! events {
    ($($(#[$doc:meta])* $name:ident $({ $($field:ident: $kind:ty),* })?,)*) => {
        #[derive(Clone, Copy)]
        pub enum Event<'a> {
            $($(#[$doc])* $name $({ $($field: $kind),* })?),*
        }

        /// A kind of [`Event`].
        #[derive(Clone, Copy, PartialEq)]
        pub enum Interest {
            $($name),*
        }

        impl Interest {
            pub const COUNT: usize = [$(Self::$name),*].len();
        }

        impl Event<'_> {
            pub fn interest(&self) -> Interest {
                match self {
                    $(Self::$name { .. } => Interest::$name),*
                }
            }
        }
    };
}

events! {
    /// The attributes after the first `specified` come from the DTD's defaults.
    StartElement { name: &'a str, attributes: &'a [Attribute<'a>], specified: usize },
    EndElement { name: &'a str },
    Text { text: &'a str },
    Comment { text: &'a str },
    Instruction { target: &'a str, data: &'a str },
    StartCdata,
    EndCdata,
    StartNamespace { prefix: Option<&'a str>, uri: Option<&'a str> },
    EndNamespace { prefix: Option<&'a str> },
    XmlDeclaration { version: Option<&'a str>, encoding: Option<&'a str>, standalone: Option<bool> },
    StartDoctype { name: &'a str, id: &'a ExternalId, has_internal_subset: bool },
    EndDoctype,
    ElementDeclaration { name: &'a str, model: &'a [Particle] },
    AttributeDeclaration {
        element: &'a str, name: &'a str, kind: &'a str, default: Option<&'a str>, is_required: bool
    },
    EntityDeclaration {
        name: &'a str, is_parameter: bool, value: Option<&'a str>, id: &'a ExternalId, notation: Option<&'a str>
    },
    UnparsedEntityDeclaration { name: &'a str, id: &'a ExternalId, notation: &'a str },
    NotationDeclaration { name: &'a str, id: &'a ExternalId },
    /// The handler may parse the entity with [`crate::Parser::for_entity`]. It refuses if it cannot.
    ExternalEntity { context: Option<&'a str>, id: &'a ExternalId },
    SkippedEntity { name: &'a str, is_parameter: bool },
    /// The document relies on declarations outside it. The handler may refuse that.
    NotStandalone,
    /// The source of whatever no other event has told of.
    Markup { text: &'a str },
}

/// An error from any of these ends the parse, and is passed on.
pub trait Handler {
    /// Asked anew before each event.
    fn wants(&self, interest: Interest) -> bool;

    /// Gives false to refuse, where the event allows that.
    fn handle(&mut self, event: Event<'_>) -> Result<bool>;

    /// The characters of a single-byte encoding that the parser does not know itself.
    fn describe_encoding(&mut self, _name: &str) -> Result<Option<Box<ByteMap>>> {
        Ok(None)
    }

    /// Called now and then, with about how many bytes of memory the parser holds.
    fn pause(&mut self, _memory: usize) -> Result<()> {
        Ok(())
    }
}
