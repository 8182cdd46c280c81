//! What lies outside the root element: the document type, the subsets of its DTD, and parameter entities.

mod declarations;

use declarations::{Declaration, Expect};

use crate::dtd::Entity;
use crate::error::{Error, Result};
use crate::event::{Event, ExternalId, Interest};
use crate::parser::{Mode, ParameterEntities, Run, Step, Subject};
use crate::scan::prolog::Token;

/// Where the parser is, between declarations.
#[derive(Clone, Copy, Default, PartialEq)]
enum Region {
    #[default]
    BeforeDoctype,
    InternalSubset,
    AfterDoctype,
    ExternalSubset,
}

#[derive(Default)]
pub struct Prolog {
    region: Region,
    /// The declaration that is being read, and what has to come next in it.
    declaration: Declaration,
    expect: Option<Expect>,
    /// How many `INCLUDE` sections are open.
    included: usize,
    external_subset: Option<ExternalId>,
}

impl Prolog {
    pub fn begin_external_subset(&mut self) {
        self.region = Region::ExternalSubset;
    }

    pub fn is_between_declarations(&self) -> bool {
        self.expect.is_none()
    }

    pub fn is_complete(&self) -> bool {
        self.is_between_declarations() && self.included == 0
    }

    pub fn memory(&self) -> usize {
        self.declaration.memory()
    }
}

impl Run<'_> {
    pub fn prolog_step(&mut self, text: &str, is_last: bool) -> Step {
        let mut scanner = self.scanner(text, is_last);
        if self.state.mode == Mode::Ignoring {
            let Some(()) = self.scanned(scanner.ignored_section())? else { return Ok(None) };
            self.state.mode = Mode::Prolog;
            return self.pass_on(&text[..scanner.at]).map(|()| Some(scanner.at));
        }
        let Some(token) = self.scanned(scanner.prolog())? else { return Ok(None) };
        let (source, prolog) = (&text[..scanner.at], &self.state.prolog);
        let is_reported = match (token, prolog.expect) {
            (Token::Space, None) => false,
            (Token::Aside(aside), None) => match self.aside(aside, source) {
                Err(Error::MisplacedXmlPi) if self.state.mode == Mode::Epilog => {
                    return Err(Error::JunkAfterDocElement);
                }
                result => result.map(|()| true)?,
            },
            _ if self.state.mode == Mode::Epilog => return Err(Error::JunkAfterDocElement),
            (Token::ParameterReference(name), expect) => match (prolog.region, expect) {
                (Region::ExternalSubset, _) | (Region::InternalSubset, None) => self.parameter_reference(name)?,
                _ => return Err(Error::ParamEntityRef),
            },
            (token, Some(expect)) => self.continue_declaration(expect, token)?,
            (token, None) => self.between_declarations(token)?,
        };
        if !is_reported {
            self.pass_on(source)?;
        }
        Ok(Some(source.len()))
    }

    /// This and its kin tell whether the token is covered by an event, now or later.
    fn between_declarations(&mut self, token: Token<'_>) -> Result<bool> {
        let prolog = &mut self.state.prolog;
        let (expect, interest) = match (prolog.region, token) {
            (Region::BeforeDoctype | Region::AfterDoctype, Token::Root) => {
                self.read_external_subset()?;
                self.state.mode = Mode::Content;
                return Ok(true);
            }
            (Region::BeforeDoctype, Token::Declaration("DOCTYPE")) => {
                (Expect::DoctypeName, Some(Interest::StartDoctype))
            }
            (Region::BeforeDoctype | Region::AfterDoctype, _) => return Err(Error::Syntax),
            (_, Token::Declaration("ENTITY")) => (Expect::EntityName, Some(Interest::EntityDeclaration)),
            (_, Token::Declaration("ATTLIST")) => (Expect::ListedElement, Some(Interest::AttributeDeclaration)),
            (_, Token::Declaration("ELEMENT")) => (Expect::ElementName, Some(Interest::ElementDeclaration)),
            (_, Token::Declaration("NOTATION")) => (Expect::NotationName, Some(Interest::NotationDeclaration)),
            (Region::InternalSubset, Token::Mark(b']')) if self.is_in_entity => return Err(Error::InvalidToken),
            (Region::InternalSubset, Token::Mark(b']')) => (Expect::DoctypeEnd, Some(Interest::StartDoctype)),
            (Region::ExternalSubset, Token::StartSection) => (Expect::SectionKeyword, None),
            (Region::ExternalSubset, Token::EndSection) if prolog.included > 0 => {
                prolog.included -= 1;
                return Ok(false);
            }
            _ => return Err(Error::Syntax),
        };
        (prolog.declaration, prolog.expect) = (Declaration::new(interest), Some(expect));
        Ok(self.is_declaration_wanted())
    }

    fn reads_parameter_entities(&self) -> bool {
        match self.parser.parameter_entities.get() {
            ParameterEntities::Never => false,
            ParameterEntities::UnlessStandalone => !self.parser.dtd.borrow().is_standalone,
            ParameterEntities::Always => true,
        }
    }

    fn depend_on_outside(&mut self) -> Result<()> {
        let is_standalone = self.parser.dtd.borrow().is_standalone;
        if is_standalone { Ok(()) } else { self.ask(Event::NotStandalone).map(drop) }
    }

    /// Tells whether the handler parsed the entity, unless there is no handler.
    pub fn fetch_parameter_entity(&mut self, entity: &Entity) -> Result<Option<bool>> {
        self.parser.dtd.borrow_mut().was_entity_read = false;
        Ok(self.fetch(entity, None)?.then(|| self.parser.dtd.borrow().was_entity_read))
    }

    fn parameter_reference(&mut self, name: &str) -> Result<bool> {
        self.parser.dtd.borrow_mut().may_be_incomplete = true;
        if !self.reads_parameter_entities() {
            self.parser.dtd.borrow_mut().cut_short();
            return self.depend_on_outside().map(|()| false);
        }
        let Some(entity) = self.resolve(name, true, self.is_strict())? else {
            self.parser.dtd.borrow_mut().cut_short();
            let is_alone = self.state.prolog.is_between_declarations();
            return Ok(is_alone && self.offer(Event::SkippedEntity { name, is_parameter: true })?);
        };
        if entity.value.is_some() {
            return self.open(entity).map(|open| self.state.entities.push(open)).map(|()| true);
        }
        let was_read = self.fetch_parameter_entity(&entity)?;
        if was_read == Some(true) {
            self.depend_on_outside()?;
        } else {
            self.parser.dtd.borrow_mut().cut_short();
        }
        Ok(was_read.is_some())
    }

    /// Notes that the document type has a system identifier.
    fn name_external_subset(&mut self, id: ExternalId) -> Result<()> {
        self.parser.uses_foreign_dtd.set(false);
        self.parser.dtd.borrow_mut().may_be_incomplete = true;
        self.state.prolog.external_subset = Some(id);
        if self.reads_parameter_entities() { Ok(()) } else { self.depend_on_outside() }
    }

    /// Asks for the subset that the document names, or for a foreign one, unless that has been done.
    fn read_external_subset(&mut self) -> Result<()> {
        let foreign = self.parser.uses_foreign_dtd.take() && self.parser.subject == Subject::Document;
        let foreign = foreign.then(|| ExternalId { base: self.parser.base.borrow().clone(), ..ExternalId::default() });
        let Some(id) = self.state.prolog.external_subset.take().or(foreign) else { return Ok(()) };
        let was_incomplete = std::mem::replace(&mut self.parser.dtd.borrow_mut().may_be_incomplete, true);
        if !self.reads_parameter_entities() {
            return Ok(());
        }
        match self.fetch_parameter_entity(&Entity { id, ..Entity::default() })? {
            Some(true) => self.depend_on_outside()?,
            Some(false) => self.parser.dtd.borrow_mut().may_be_incomplete = was_incomplete,
            None => {}
        }
        Ok(())
    }
}
