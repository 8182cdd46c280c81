//! The handlers of a `pyexpat.xmlparser`, and the arguments that each is given.

use std::slice;

use rvm_xml::{Attribute, Error, Event, ExternalId, Interest, Particle};

use super::parser::XmlParser;
use super::session::Listener;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::codecs;

macro_rules! handlers {
    ($($interest:ident $name:literal $getter:ident $setter:ident)*) => {
        #[methods(HANDLERS)]
        impl XmlParser {
            $(
                #[getter(name = $name)]
                fn $getter(&self) -> Option<Owned> {
                    self.handlers[Interest::$interest as usize].get()
                }

                #[setter(name = $name)]
                fn $setter(&self, handler: Option<&Object>) -> PyResult<()> {
                    self.set_handler(Interest::$interest, handler)
                }
            )*

            /// Is given the source of all that no other handler takes. Entities are then not expanded.
            #[getter(name = "DefaultHandler")]
            fn markup(&self) -> Option<Owned> {
                self.default_handlers[0].get()
            }

            #[setter(name = "DefaultHandler")]
            fn on_markup(&self, handler: Option<&Object>) -> PyResult<()> {
                self.set_default_handler(false, handler)
            }

            /// The same, except that entities are expanded.
            #[getter(name = "DefaultHandlerExpand")]
            fn expanded_markup(&self) -> Option<Owned> {
                self.default_handlers[1].get()
            }

            #[setter(name = "DefaultHandlerExpand")]
            fn on_expanded_markup(&self, handler: Option<&Object>) -> PyResult<()> {
                self.set_default_handler(true, handler)
            }
        }
    };
}

handlers! {
    StartElement "StartElementHandler" start on_start
    EndElement "EndElementHandler" end on_end
    Text "CharacterDataHandler" text on_text
    Comment "CommentHandler" comment on_comment
    Instruction "ProcessingInstructionHandler" instruction on_instruction
    StartCdata "StartCdataSectionHandler" start_cdata on_start_cdata
    EndCdata "EndCdataSectionHandler" end_cdata on_end_cdata
    StartNamespace "StartNamespaceDeclHandler" start_namespace on_start_namespace
    EndNamespace "EndNamespaceDeclHandler" end_namespace on_end_namespace
    XmlDeclaration "XmlDeclHandler" declaration on_declaration
    StartDoctype "StartDoctypeDeclHandler" start_doctype on_start_doctype
    EndDoctype "EndDoctypeDeclHandler" end_doctype on_end_doctype
    ElementDeclaration "ElementDeclHandler" element on_element
    AttributeDeclaration "AttlistDeclHandler" attribute on_attribute
    EntityDeclaration "EntityDeclHandler" entity on_entity
    UnparsedEntityDeclaration "UnparsedEntityDeclHandler" unparsed_entity on_unparsed_entity
    NotationDeclaration "NotationDeclHandler" notation on_notation
    ExternalEntity "ExternalEntityRefHandler" external_entity on_external_entity
    SkippedEntity "SkippedEntityHandler" skipped_entity on_skipped_entity
    NotStandalone "NotStandaloneHandler" not_standalone on_not_standalone
}

impl Listener for XmlParser {
    fn wants(&self, interest: Interest) -> bool {
        self.handlers[interest as usize].is_set()
    }

    fn receive(&self, event: Event<'_>) -> PyResult<bool> {
        if let Event::Text { text } = event
            && self.buffers_text.get()
        {
            if self.buffer.borrow().len() + text.len() > self.buffer_size.get() {
                self.flush()?;
            }
            if text.len() <= self.buffer_size.get() {
                return self.buffer.borrow_mut().extend_from_slice(text.as_bytes()).map(|()| true);
            }
        }
        self.flush()?;
        let Some(handler) = self.handlers[event.interest() as usize].get() else { return Ok(true) };
        let result = self.report(&handler, event)?;
        match event {
            Event::ExternalEntity { .. } | Event::NotStandalone => Ok(result.extract::<i64>()? != 0),
            _ => Ok(true),
        }
    }

    fn complain(&self, error: Error) -> Raised {
        self.failure(error, error.message())
    }
}

impl XmlParser {
    /// Reports the text that has been gathered.
    pub fn flush(&self) -> PyResult<()> {
        if self.buffer.borrow().is_empty() {
            return Ok(());
        }
        let (text, _) = codecs::decode_utf8(&self.buffer.borrow(), "strict", true)?;
        self.buffer.borrow_mut().clear();
        self.handlers[Interest::Text as usize].get().map_or(Ok(()), |handler| handler.call(&[&text]).map(drop))
    }

    /// The one string for a name.
    fn intern(&self, name: &str) -> PyResult<Owned> {
        let name = name.into_py()?;
        self.names.get().map_or(Ok(name.clone()), |names| names.set_default(&name, &name))
    }

    fn attributes(&self, attributes: &[Attribute<'_>]) -> PyResult<Owned> {
        if self.orders_attributes.get() {
            return HeapVec::try_collect(attributes.iter().flat_map(|it| [self.intern(&it.name), it.value.into_py()]))
                .into_py();
        }
        let dict = Dict::new()?;
        attributes.iter().try_for_each(|it| dict.set(&*self.intern(&it.name)?, &*it.value.into_py()?))?;
        dict.into_py()
    }

    fn report(&self, handler: &Object, event: Event<'_>) -> PyResult<Owned> {
        macro_rules! call {
            ($($argument:expr),*) => {
                handler.call(&[$(&*IntoPy::into_py($argument)?),*])
            };
        }
        let name_of = |name| self.intern(name);
        let parts = |id: &ExternalId| [id.base.clone(), id.system.clone(), id.public.clone()];
        match event {
            Event::StartElement { name, attributes, specified } => {
                call!(
                    name_of(name),
                    self.attributes(if self.omits_defaults.get() { &attributes[..specified] } else { attributes })
                )
            }
            Event::EndElement { name } => call!(name_of(name)),
            Event::Text { text } | Event::Comment { text } | Event::Markup { text } => call!(text),
            Event::Instruction { target, data } => call!(name_of(target), data),
            Event::StartCdata | Event::EndCdata | Event::EndDoctype | Event::NotStandalone => call!(),
            Event::StartNamespace { prefix, uri } => call!(prefix.map(name_of), uri.map(name_of)),
            Event::EndNamespace { prefix } => call!(prefix.map(name_of)),
            Event::XmlDeclaration { version, encoding, standalone } => {
                call!(version, encoding, standalone.map_or(-1, i32::from))
            }
            Event::StartDoctype { name, id, has_internal_subset } => {
                call!(name_of(name), id.system.as_deref(), id.public.as_deref(), u8::from(has_internal_subset))
            }
            Event::ElementDeclaration { name, model } => call!(name_of(name), content_model(&mut model.iter())),
            Event::AttributeDeclaration { element, name, kind, default, is_required } => {
                call!(name_of(element), name_of(name), kind, default, u8::from(is_required))
            }
            Event::EntityDeclaration { name, is_parameter, value, id, notation } => {
                let [base, system, public] = parts(id);
                call!(name_of(name), u8::from(is_parameter), value, base, system, public, notation.map(name_of))
            }
            Event::UnparsedEntityDeclaration { name, id, notation } => {
                let [base, system, public] = parts(id);
                call!(name_of(name), base, system, public, name_of(notation))
            }
            Event::NotationDeclaration { name, id } => {
                let [base, system, public] = parts(id);
                call!(name_of(name), base, system, public)
            }
            Event::ExternalEntity { context, id } => {
                let [base, system, public] = parts(id);
                call!(context, base, system, public)
            }
            Event::SkippedEntity { name, is_parameter } => call!(name_of(name), u8::from(is_parameter)),
        }
    }
}

/// The next particle with its descendants, as nested tuples.
fn content_model(particles: &mut slice::Iter<'_, Particle>) -> PyResult<Owned> {
    check_stack(" while converting a content model")?;
    let Some(particle) = particles.next() else { return ().into_py() };
    let children = Tuple::try_collect((0..particle.child_count).map(|_| content_model(particles)))?;
    (particle.kind as u8, particle.quantifier as u8, particle.name.as_deref(), children).into_py()
}
