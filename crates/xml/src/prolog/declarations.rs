//! The grammar of declarations. It advances a token at a time, since input and entities may end between any two.

use super::Region;
use crate::dtd::Entity;
use crate::error::{Error, Result};
use crate::event::{Event, ExternalId, Interest, Particle, ParticleKind, Quantifier};
use crate::parser::{Mode, Run, Subject};
use crate::scan::Aside;
use crate::scan::prolog::Token;
use crate::values::public_id;

const ATTRIBUTE_TYPES: [&str; 8] = ["CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS"];

/// What has to come next in a declaration.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    DoctypeName,
    DoctypeId,
    DoctypeSubset,
    DoctypeEnd,
    PublicId,
    SystemId,
    /// A notation may have only a public identifier.
    OptionalSystemId,
    EntityName,
    ParameterEntityName,
    EntityDefinition,
    EntityNotation,
    EntityNotationName,
    NotationName,
    NotationId,
    ListedElement,
    AttributeName,
    AttributeType,
    NotationChoices,
    Choice,
    AfterChoice,
    AttributeDefault,
    FixedValue,
    ElementName,
    ContentModel,
    /// The first item of the outermost group, which may be `#PCDATA`.
    FirstParticle,
    Particle,
    AfterParticle,
    MixedName,
    AfterMixedName,
    SectionKeyword,
    IncludedSection,
    IgnoredSection,
    End,
}

/// The parts of a declaration that have been read.
#[derive(Default)]
pub struct Declaration {
    /// The event that tells of it.
    interest: Option<Interest>,
    name: String,
    id: ExternalId,
    is_parameter: bool,
    attribute: String,
    attribute_type: String,
    model: Vec<Particle>,
    /// The length of all the names in the model.
    names_length: usize,
    /// The groups of the model that are open.
    groups: Vec<usize>,
}

impl Declaration {
    pub fn new(interest: Option<Interest>) -> Self {
        Self { interest, ..Self::default() }
    }

    pub fn memory(&self) -> usize {
        self.attribute_type.capacity()
            + self.names_length
            + self.model.capacity() * (size_of::<Particle>() + size_of::<usize>())
    }

    fn group(&mut self) -> Option<&mut Particle> {
        self.groups.last().map(|&index| &mut self.model[index])
    }

    fn add_particle(&mut self, kind: ParticleKind, quantifier: Quantifier, name: Option<&str>) {
        self.group().into_iter().for_each(|group| group.child_count += 1);
        self.groups.extend((kind == ParticleKind::Sequence).then_some(self.model.len()));
        self.names_length += name.map_or(0, str::len);
        self.model.push(Particle { kind, quantifier, name: name.map(Box::from), child_count: 0 });
    }
}

/// What to expect after a token, or `None` at the end of the declaration.
type Next = Result<Option<Expect>>;

impl Run<'_> {
    pub(super) fn is_declaration_wanted(&self) -> bool {
        match self.state.prolog.declaration.interest {
            Some(Interest::EntityDeclaration | Interest::AttributeDeclaration)
                if self.parser.dtd.borrow().is_cut_short =>
            {
                false
            }
            interest => interest.is_some_and(|interest| self.handler.wants(interest)),
        }
    }

    pub(super) fn continue_declaration(&mut self, expect: Expect, token: Token<'_>) -> Result<bool> {
        let is_wanted = self.is_declaration_wanted();
        // It is taken out so that events can refer to it.
        let mut declaration = std::mem::take(&mut self.state.prolog.declaration);
        let next = match (token, declaration.interest) {
            (Token::Space, _) => Ok(Some(expect)),
            (Token::Aside(Aside::Instruction { target: "xml", .. }), _) => Err(Error::MisplacedXmlPi),
            (Token::Mark(b'>'), _) if expect == Expect::End => Ok(None),
            (_, Some(Interest::StartDoctype)) => self.doctype(&mut declaration, expect, token),
            (_, Some(Interest::EntityDeclaration)) => self.entity(&mut declaration, expect, token),
            (_, Some(Interest::NotationDeclaration)) => self.notation(&mut declaration, expect, token),
            (_, Some(Interest::AttributeDeclaration)) => self.attribute_list(&mut declaration, expect, token),
            (_, Some(_)) => self.element(&mut declaration, expect, token),
            (_, None) => self.section(expect, token),
        }?;
        let ends_doctype = next.is_none() && self.state.prolog.region == Region::AfterDoctype;
        (self.state.prolog.declaration, self.state.prolog.expect) = (declaration, next);
        if ends_doctype {
            self.read_external_subset()?;
            return Ok(self.offer(Event::EndDoctype)? || is_wanted && expect != Expect::DoctypeEnd);
        }
        Ok(is_wanted)
    }

    /// `SYSTEM` or `PUBLIC` and their literals, after which comes `after`.
    fn external_id(&self, id: &mut ExternalId, expect: Expect, token: Token<'_>, after: Expect) -> Next {
        id.base = self.parser.base.borrow().clone();
        Ok(Some(match (expect, token) {
            (Expect::PublicId, Token::Literal(literal)) => {
                id.public = Some(public_id(literal).map_err(|offset| self.error_at(offset + 1, Error::Publicid))?);
                Expect::SystemId
            }
            (Expect::SystemId | Expect::OptionalSystemId, Token::Literal(literal)) => {
                id.system = Some(literal.into());
                after
            }
            (Expect::DoctypeId | Expect::EntityDefinition | Expect::NotationId, Token::Name("SYSTEM")) => {
                Expect::SystemId
            }
            (Expect::DoctypeId | Expect::EntityDefinition | Expect::NotationId, Token::Name("PUBLIC")) => {
                Expect::PublicId
            }
            _ => return Err(Error::Syntax),
        }))
    }

    fn doctype(&mut self, it: &mut Declaration, expect: Expect, token: Token<'_>) -> Next {
        match (expect, token) {
            (Expect::DoctypeName, Token::Name(name) | Token::Prefixed(name)) => {
                it.name = name.into();
                return Ok(Some(Expect::DoctypeId));
            }
            (Expect::DoctypeId | Expect::DoctypeSubset, Token::Mark(mark @ (b'[' | b'>'))) => {
                self.offer(Event::StartDoctype { name: &it.name, id: &it.id, has_internal_subset: mark == b'[' })?;
            }
            (Expect::DoctypeEnd, Token::Mark(b'>')) => {}
            _ => {
                let next = self.external_id(&mut it.id, expect, token, Expect::DoctypeSubset)?;
                if next == Some(Expect::DoctypeSubset) {
                    self.name_external_subset(it.id.clone())?;
                }
                return Ok(next);
            }
        }
        self.state.prolog.region =
            if token == Token::Mark(b'[') { Region::InternalSubset } else { Region::AfterDoctype };
        Ok(None)
    }

    fn entity(&mut self, it: &mut Declaration, expect: Expect, token: Token<'_>) -> Next {
        Ok(Some(match (expect, token) {
            (Expect::EntityName, Token::Mark(b'%')) => Expect::ParameterEntityName,
            (Expect::EntityName | Expect::ParameterEntityName, Token::Name(name)) => {
                (it.name, it.is_parameter) = (name.into(), expect == Expect::ParameterEntityName);
                Expect::EntityDefinition
            }
            (Expect::EntityDefinition, Token::Literal(_)) if self.parser.dtd.borrow().is_cut_short => Expect::End,
            (Expect::EntityDefinition, Token::Literal(literal)) => {
                let value = self.entity_value(literal)?;
                it.id.base = self.parser.base.borrow().clone();
                self.declare_entity(it, Some(value), None).map(|()| Expect::End)?
            }
            (Expect::EntityNotation, Token::Mark(b'>')) => return self.declare_entity(it, None, None).map(|()| None),
            (Expect::EntityNotation, Token::Name("NDATA")) if !it.is_parameter => Expect::EntityNotationName,
            (Expect::EntityNotationName, Token::Name(name)) => {
                self.declare_entity(it, None, Some(name)).map(|()| Expect::End)?
            }
            _ => return self.external_id(&mut it.id, expect, token, Expect::EntityNotation),
        }))
    }

    fn declare_entity(&mut self, it: &Declaration, value: Option<String>, notation: Option<&str>) -> Result<()> {
        let Declaration { ref name, ref id, is_parameter, .. } = *it;
        let added = self.parser.dtd.borrow_mut().add_entity(Entity {
            name: name.clone(),
            is_parameter,
            value,
            id: id.clone(),
            notation: notation.map(str::to_owned),
            is_in_document: self.parser.subject == Subject::Document && !self.is_in_entity,
            ..Entity::default()
        });
        let Some(entity) = added else { return Ok(()) };
        if !notation
            .map_or(Ok(false), |notation| self.offer(Event::UnparsedEntityDeclaration { name, id, notation }))?
        {
            self.offer(Event::EntityDeclaration { name, is_parameter, value: entity.value.as_deref(), id, notation })?;
        }
        Ok(())
    }

    fn notation(&mut self, it: &mut Declaration, expect: Expect, token: Token<'_>) -> Next {
        let next = match (expect, token) {
            (Expect::NotationName, Token::Name(name)) => {
                it.name = name.into();
                Some(Expect::NotationId)
            }
            (Expect::OptionalSystemId, Token::Mark(b'>')) => None,
            _ => self.external_id(&mut it.id, expect, token, Expect::End)?,
        };
        if matches!(next, None | Some(Expect::End)) {
            self.offer(Event::NotationDeclaration { name: &it.name, id: &it.id })?;
        }
        Ok(if expect == Expect::PublicId { Some(Expect::OptionalSystemId) } else { next })
    }

    fn attribute_list(&mut self, it: &mut Declaration, expect: Expect, token: Token<'_>) -> Next {
        let (spelling, next) = match (expect, token) {
            (Expect::ListedElement, Token::Name(name) | Token::Prefixed(name)) => {
                it.name = name.into();
                ("", Expect::AttributeName)
            }
            (Expect::AttributeName, Token::Mark(b'>')) => return Ok(None),
            (Expect::AttributeName, Token::Name(name) | Token::Prefixed(name)) => {
                (it.attribute, it.attribute_type) = (name.into(), String::new());
                ("", Expect::AttributeType)
            }
            (Expect::AttributeType, Token::Name(name)) if ATTRIBUTE_TYPES.contains(&name) => {
                (name, Expect::AttributeDefault)
            }
            (Expect::AttributeType, Token::Name(name @ "NOTATION")) => (name, Expect::NotationChoices),
            (Expect::AttributeType | Expect::NotationChoices, Token::Mark(b'(')) => ("(", Expect::Choice),
            (Expect::Choice, Token::Name(name)) => (name, Expect::AfterChoice),
            (Expect::Choice, Token::Prefixed(name) | Token::NameParts(name)) if it.attribute_type.starts_with('(') => {
                (name, Expect::AfterChoice)
            }
            (Expect::AfterChoice, Token::Mark(b'|')) => ("|", Expect::Choice),
            (Expect::AfterChoice, Token::EndGroup(Quantifier::Once)) => (")", Expect::AttributeDefault),
            (Expect::AttributeDefault, Token::Keyword("FIXED")) => ("", Expect::FixedValue),
            (Expect::AttributeDefault, Token::Keyword(keyword @ ("IMPLIED" | "REQUIRED"))) => {
                return self.declare_attribute(it, None, keyword == "REQUIRED");
            }
            (Expect::AttributeDefault | Expect::FixedValue, Token::Literal(literal)) => {
                return self.declare_attribute(it, Some(literal), expect == Expect::FixedValue);
            }
            _ => return Err(Error::Syntax),
        };
        it.attribute_type.push_str(spelling);
        Ok(Some(next))
    }

    fn declare_attribute(&mut self, it: &Declaration, literal: Option<&str>, is_required: bool) -> Next {
        let (element, name, kind) = (&*it.name, &*it.attribute, &*it.attribute_type);
        if !self.parser.dtd.borrow().is_cut_short {
            let default = literal.map(|literal| self.attribute_value(literal, 1, kind != "CDATA")).transpose()?;
            let default = default.as_deref();
            self.parser.dtd.borrow_mut().add_attribute(element, name, kind != "CDATA", default);
            self.offer(Event::AttributeDeclaration { element, name, kind, default, is_required })?;
        }
        Ok(Some(Expect::AttributeName))
    }

    fn element(&mut self, it: &mut Declaration, expect: Expect, token: Token<'_>) -> Next {
        use Expect::{AfterMixedName, AfterParticle, ContentModel, End, FirstParticle, MixedName};
        let (is_mixed_list, once) = (it.model.len() > 1, Quantifier::Once);
        let next = match (expect, token, it.group()) {
            (Expect::ElementName, Token::Name(name) | Token::Prefixed(name), _) => {
                it.name = name.into();
                ContentModel
            }
            (ContentModel, Token::Name(name @ ("EMPTY" | "ANY")), _) => {
                it.add_particle(if name == "ANY" { ParticleKind::Any } else { ParticleKind::Empty }, once, None);
                End
            }
            (ContentModel | FirstParticle | Expect::Particle, Token::Mark(b'('), _) => {
                it.add_particle(ParticleKind::Sequence, once, None);
                if expect == ContentModel { FirstParticle } else { Expect::Particle }
            }
            (FirstParticle, Token::Keyword("PCDATA"), Some(group)) => {
                group.kind = ParticleKind::Mixed;
                AfterMixedName
            }
            (FirstParticle | Expect::Particle | MixedName, Token::Name(name) | Token::Prefixed(name), _) => {
                it.add_particle(ParticleKind::Name, once, Some(name));
                if expect == MixedName { AfterMixedName } else { AfterParticle }
            }
            (FirstParticle | Expect::Particle, Token::Quantified(name, quantifier), _) => {
                it.add_particle(ParticleKind::Name, quantifier, Some(name));
                AfterParticle
            }
            (AfterMixedName, Token::Mark(b'|'), _) => MixedName,
            // The first connector says what kind of group it is, and the others have to agree.
            (AfterParticle, Token::Mark(mark @ (b'|' | b',')), Some(group)) => {
                let kind = if mark == b'|' { ParticleKind::Choice } else { ParticleKind::Sequence };
                if std::mem::replace(&mut group.kind, kind) != kind && group.child_count > 1 {
                    return Err(Error::Syntax);
                }
                Expect::Particle
            }
            (AfterParticle | AfterMixedName, Token::EndGroup(quantifier), Some(group))
                if expect == AfterParticle
                    || quantifier == Quantifier::Repeated
                    || quantifier == once && !is_mixed_list =>
            {
                group.quantifier = quantifier;
                it.groups.pop();
                if it.groups.is_empty() { End } else { AfterParticle }
            }
            _ => return Err(Error::Syntax),
        };
        if next == End {
            self.offer(Event::ElementDeclaration { name: &it.name, model: &it.model })?;
        }
        Ok(Some(next))
    }

    fn section(&mut self, expect: Expect, token: Token<'_>) -> Next {
        match (expect, token) {
            (Expect::SectionKeyword, Token::Name("INCLUDE")) => return Ok(Some(Expect::IncludedSection)),
            (Expect::SectionKeyword, Token::Name("IGNORE")) => return Ok(Some(Expect::IgnoredSection)),
            (Expect::IncludedSection, Token::Mark(b'[')) => self.state.prolog.included += 1,
            (Expect::IgnoredSection, Token::Mark(b'[')) => self.state.mode = Mode::Ignoring,
            _ => return Err(Error::Syntax),
        }
        Ok(None)
    }
}
