//! A streaming XML parser that behaves as Expat does.
//!
//! It reads XML 1.0 with namespaces and does not validate. Input comes in pieces of any size, and a [`Handler`] is told
//! of each part of the document as soon as it is whole. Nothing recurses, so no document can exhaust the stack.

#![forbid(unsafe_code)]

mod content;
mod declaration;
mod dtd;
mod error;
mod event;
mod input;
mod limits;
mod namespaces;
mod parser;
mod prolog;
mod scan;
mod values;

pub use error::Error;
pub use event::{Attribute, Event, ExternalId, Handler, Interest, Particle, ParticleKind, Quantifier};
pub use input::{ByteMap, Position};
pub use limits::Limit;
pub use parser::{ParameterEntities, Parser};

/// The release of Expat whose behaviour this follows.
pub const EXPAT_VERSION: (u8, u8, u8) = (2, 8, 5);
