//! Elements, and what is in them.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::dtd::predefined;
use crate::error::{Error, Result};
use crate::event::{Attribute, Event};
use crate::input::Encoding;
use crate::namespaces::Namespaces;
use crate::parser::{Mode, Run, Step, Subject};
use crate::scan::Reference;
use crate::scan::content::{RawAttribute, Token};

/// Text that had to be converted to UTF-8 is reported in pieces of at most this size.
const CONVERTED_PIECE_SIZE: usize = 1024;

struct OpenElement {
    name_start: usize,
    /// How many namespace bindings were in force outside it.
    outer_bindings: usize,
}

/// The elements that are open.
#[derive(Default)]
pub struct Elements {
    /// Their names as they are written, one after the other.
    names: String,
    open: Vec<OpenElement>,
}

impl Elements {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn memory(&self) -> usize {
        self.names.capacity() + self.open.capacity() * size_of::<OpenElement>()
    }
}

/// The index of the first name that has come before.
fn first_repeated<'a>(mut names: impl ExactSizeIterator<Item = &'a str> + Clone) -> Option<usize> {
    if names.len() <= 8 {
        return names.clone().enumerate().position(|(index, name)| names.clone().take(index).any(|it| it == name));
    }
    let mut seen = HashSet::new();
    names.position(|name| !seen.insert(name))
}

/// The prefix that an attribute declares, if it declares one.
fn declared_prefix(name: &str) -> Option<&str> {
    name.strip_prefix("xmlns").and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') })
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

impl Run<'_> {
    pub fn content_step(&mut self, text: &str, is_last: bool) -> Step {
        let (mut scanner, joins_lines) = (self.scanner(text, is_last), self.parser.joins_lines.get());
        let scan =
            if self.state.mode == Mode::Cdata { scanner.cdata(joins_lines) } else { scanner.content(joins_lines) };
        let Some(token) = self.scanned(scan)? else { return Ok(None) };
        let source = &text[..scanner.at];
        match token {
            Token::Text(text) => self.text(text, source)?,
            Token::Reference(Reference::Character(character)) => {
                self.report(
                    Event::Text { text: character.ok_or(Error::BadCharRef)?.encode_utf8(&mut [0; 4]) },
                    source,
                )?;
            }
            Token::Reference(Reference::Entity(name)) => self.entity_reference(name, source)?,
            Token::StartTag { name, attributes, is_empty } => self.start_tag(name, &attributes, is_empty, source)?,
            Token::EndTag(name) => self.end_tag(name, source)?,
            Token::Aside(aside) => self.aside(aside, source)?,
            Token::StartCdata => {
                self.state.mode = Mode::Cdata;
                self.report(Event::StartCdata, source)?;
            }
            Token::EndCdata => {
                self.state.mode = Mode::Content;
                self.report(Event::EndCdata, source)?;
            }
        }
        Ok(Some(source.len()))
    }

    fn text(&mut self, mut text: &str, source: &str) -> Result<()> {
        let is_converted = || !matches!(self.parser.input.borrow().encoding, Encoding::Utf8 | Encoding::Ascii);
        if text.len() <= CONVERTED_PIECE_SIZE || self.is_in_entity || !is_converted() {
            return self.report(Event::Text { text }, source);
        }
        while !text.is_empty() {
            self.point_at(source.len() - text.len());
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(CONVERTED_PIECE_SIZE));
            self.report(Event::Text { text: piece }, piece)?;
        }
        Ok(())
    }

    fn entity_reference(&mut self, name: &str, source: &str) -> Result<()> {
        if let Some(text) = predefined(name) {
            return self.report(Event::Text { text }, source);
        }
        match self.resolve(name, false, self.is_strict())? {
            Some(entity) if entity.value.is_none() => {
                let context =
                    Namespaces::context(self.parser.namespaces.as_ref().map(|it| it.borrow()).as_deref(), name);
                if self.fetch(&entity, Some(&context))? { Ok(()) } else { self.pass_on(source) }
            }
            Some(entity) if self.parser.expands_entities.get() => {
                self.open(entity).map(|it| self.state.entities.push(it))
            }
            _ => self.report(Event::SkippedEntity { name, is_parameter: false }, source),
        }
    }

    fn start_tag(&mut self, name: &str, written: &[RawAttribute<'_>], is_empty: bool, source: &str) -> Result<()> {
        let outer_bindings = self.parser.namespaces.as_ref().map_or(0, |namespaces| namespaces.borrow().depth());
        let declared = self.parser.dtd.borrow().attributes_of(name);
        let repeated = first_repeated(written.iter().map(|attribute| attribute.name));
        let (mut attributes, mut size) = (Vec::with_capacity(written.len()), 0);
        for (index, &RawAttribute { name, name_offset, value, value_offset }) in written.iter().enumerate() {
            if repeated == Some(index) {
                return Err(self.error_at(name_offset, Error::DuplicateAttribute));
            }
            let is_tokenized = declared.as_ref().is_some_and(|list| list.is_tokenized.get(name) == Some(&true));
            let value = self.attribute_value(value, value_offset, is_tokenized)?;
            size += value.len();
            self.tick(size)?;
            self.add_attribute(&mut attributes, name, value)?;
        }
        let specified = attributes.len();
        if let Some(declared) = declared.as_ref().filter(|list| !list.defaults.is_empty()) {
            let given: HashSet<_> = written.iter().map(|attribute| attribute.name).collect();
            for (name, value) in declared.defaults.iter().filter(|(name, _)| !given.contains(&**name)) {
                self.add_attribute(&mut attributes, name, value.into())?;
            }
        }
        self.expand_attribute_names(&mut attributes)?;
        let expanded = self.element_name(name)?;
        let event = Event::StartElement { name: &expanded, attributes: &attributes, specified };
        if !is_empty {
            let elements = &mut self.state.elements;
            elements.open.push(OpenElement { name_start: elements.names.len(), outer_bindings });
            elements.names.push_str(name);
            return self.report(event, source);
        }
        if self.offer(event)? {
            self.point_at(source.len());
            self.offer(Event::EndElement { name: &expanded })?;
        } else {
            self.report(Event::EndElement { name: &expanded }, source)?;
        }
        self.leave_element(outer_bindings)
    }

    /// Adds an attribute to the list, unless it declares a namespace.
    fn add_attribute<'a>(&mut self, list: &mut Vec<Attribute<'a>>, name: &'a str, value: Cow<'a, str>) -> Result<()> {
        let Some((namespaces, prefix)) = self.parser.namespaces.as_ref().zip(declared_prefix(name)) else {
            list.push(Attribute { name: name.into(), value });
            return Ok(());
        };
        namespaces.borrow_mut().bind(prefix, &value)?;
        self.tick(value.len())?;
        self.offer(Event::StartNamespace { prefix: non_empty(prefix), uri: non_empty(&value) }).map(drop)
    }

    fn expand_attribute_names(&mut self, attributes: &mut [Attribute<'_>]) -> Result<()> {
        let Some(namespaces) = &self.parser.namespaces else { return Ok(()) };
        let (mut identities, mut size) = (Vec::new(), 0);
        for attribute in attributes.iter_mut().filter(|attribute| attribute.name.contains(':')) {
            let expand =
                |adds_prefix| namespaces.borrow().expand(&attribute.name, false, adds_prefix).map(Cow::into_owned);
            identities.push(expand(false)?);
            attribute.name = expand(self.parser.adds_prefixes.get())?.into();
            size += 2 * attribute.name.len();
            self.tick(size)?;
        }
        first_repeated(identities.iter().map(String::as_str)).map_or(Ok(()), |_| Err(Error::DuplicateAttribute))
    }

    fn element_name<'a>(&self, name: &'a str) -> Result<Cow<'a, str>> {
        let namespaces = self.parser.namespaces.as_ref();
        namespaces.map_or(Ok(name.into()), |it| it.borrow().expand(name, true, self.parser.adds_prefixes.get()))
    }

    fn end_tag(&mut self, name: &str, source: &str) -> Result<()> {
        let floor = self.state.entities.last().map_or(0, |entity| entity.depth);
        let elements = &mut self.state.elements;
        let is_own = elements.depth() > floor;
        let OpenElement { name_start, outer_bindings } = elements.open.pop_if(|_| is_own).ok_or(Error::AsyncEntity)?;
        if elements.names[name_start..] != *name {
            return Err(self.error_at("</".len(), Error::TagMismatch));
        }
        elements.names.truncate(name_start);
        self.report(Event::EndElement { name: &self.element_name(name)? }, source)?;
        self.leave_element(outer_bindings)
    }

    fn leave_element(&mut self, outer_bindings: usize) -> Result<()> {
        let namespaces = self.parser.namespaces.as_ref();
        while let Some(prefix) = namespaces.and_then(|it| it.borrow_mut().unbind_above(outer_bindings)) {
            self.offer(Event::EndNamespace { prefix: non_empty(&prefix) })?;
        }
        if self.state.elements.depth() == 0 && self.parser.subject == Subject::Document {
            self.state.mode = Mode::Epilog;
        }
        Ok(())
    }
}
