//! The parser: its settings, and the loop that takes tokens from the document and from the entities that are open.
//!
//! A handler may use the parser that calls it, for anything but feeding it. So no cell that a method of [`Parser`]
//! needs is mutably borrowed during an event.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::content::Elements;
use crate::dtd::{Dtd, Entity};
use crate::error::{Error, Result};
use crate::event::{Event, Handler, Interest};
use crate::input::{Input, Position};
use crate::limits::{Accounts, Limit};
use crate::namespaces::Namespaces;
use crate::prolog::Prolog;
use crate::scan::{Aside, Halt, Scan, Scanner};
use crate::values::normalize_lines;

/// How much is decoded at a time, and how many steps pass between pauses.
const PIECE_SIZE: usize = 1 << 20;
const STEPS_PER_PAUSE: u32 = 1024;

/// When external parameter entities, and the external subset, are asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum ParameterEntities {
    Never,
    UnlessStandalone,
    Always,
}

/// What a parser reads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Document,
    GeneralEntity,
    ParameterEntity,
    /// A parameter entity that is referred to in an entity's value.
    ValuePart,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    /// The encoding has yet to be guessed.
    #[default]
    Fresh,
    /// An XML declaration may come next.
    Start,
    Prolog,
    Ignoring,
    Content,
    Cdata,
    Epilog,
    ValuePart,
}

pub struct Parser {
    pub(crate) subject: Subject,
    /// An encoding that overrides the declared one.
    pub encoding: RefCell<Option<String>>,
    pub base: RefCell<Option<String>>,
    pub parameter_entities: Cell<ParameterEntities>,
    /// Asks for an external subset even if the document names none.
    pub uses_foreign_dtd: Cell<bool>,
    /// Expanded names end with their prefix.
    pub adds_prefixes: Cell<bool>,
    /// Internal entities in content are expanded, rather than reported as skipped.
    pub expands_entities: Cell<bool>,
    /// A text event may hold several lines.
    pub joins_lines: Cell<bool>,
    /// An unfinished token is scanned again only when its text has doubled, which keeps the work linear.
    pub defers_reparsing: Cell<bool>,
    pub(crate) namespaces: Option<RefCell<Namespaces>>,
    pub(crate) dtd: Rc<RefCell<Dtd>>,
    pub(crate) accounts: Rc<Accounts>,
    pub(crate) input: RefCell<Input>,
    /// Where in the input the current event or the error is.
    mark: Cell<usize>,
    has_started: Cell<bool>,
    is_finished: Cell<bool>,
    error: Cell<Option<Error>>,
    state: RefCell<State>,
}

/// An internal entity that is being read.
pub(crate) struct OpenEntity {
    pub entity: Rc<Entity>,
    pub offset: usize,
    /// How many elements were open when it began.
    pub depth: usize,
    pub is_between_declarations: bool,
}

impl Drop for OpenEntity {
    fn drop(&mut self) {
        self.entity.is_open.set(false);
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub mode: Mode,
    /// How much of the input has been dealt with.
    pub offset: usize,
    /// How much input there was when it last proved too little for a token.
    stalled_at: usize,
    steps: u32,
    pub entities: Vec<OpenEntity>,
    pub elements: Elements,
    pub prolog: Prolog,
}

impl Parser {
    /// With a separator, a name in a namespace is reported as the namespace, the separator and the local name.
    pub fn new(encoding: Option<&str>, separator: Option<&str>) -> Self {
        Self {
            subject: Subject::Document,
            encoding: RefCell::new(encoding.map(str::to_owned)),
            base: RefCell::default(),
            parameter_entities: Cell::new(ParameterEntities::Never),
            uses_foreign_dtd: Cell::new(false),
            adds_prefixes: Cell::new(false),
            expands_entities: Cell::new(true),
            joins_lines: Cell::new(false),
            defers_reparsing: Cell::new(true),
            namespaces: separator.map(|separator| RefCell::new(Namespaces::new(separator))),
            dtd: Rc::default(),
            accounts: Rc::new(Accounts::new()),
            input: RefCell::default(),
            mark: Cell::new(0),
            has_started: Cell::new(false),
            is_finished: Cell::new(false),
            error: Cell::new(None),
            state: RefCell::default(),
        }
    }

    /// A parser for an external entity, given the context that came with [`Event::ExternalEntity`].
    pub fn for_entity(&self, context: Option<&str>, encoding: Option<&str>) -> Self {
        let inherit =
            |outer: &RefCell<Namespaces>| Namespaces::from_context(&outer.borrow().separator, context.unwrap_or(""));
        Self {
            subject: match context {
                Some(_) => Subject::GeneralEntity,
                None if self.dtd.borrow().value_in_progress.is_some() => Subject::ValuePart,
                None => Subject::ParameterEntity,
            },
            parameter_entities: self.parameter_entities.clone(),
            adds_prefixes: self.adds_prefixes.clone(),
            expands_entities: self.expands_entities.clone(),
            defers_reparsing: self.defers_reparsing.clone(),
            namespaces: self.namespaces.as_ref().map(inherit).map(RefCell::new),
            dtd: self.dtd.clone(),
            accounts: self.accounts.clone(),
            ..Self::new(encoding, None)
        }
    }

    /// Whether it has begun and not finished.
    pub fn is_parsing(&self) -> bool {
        self.has_started.get() && !self.is_finished.get()
    }

    /// Whether [`Self::feed`] is running.
    pub fn is_busy(&self) -> bool {
        self.state.try_borrow().is_err()
    }

    pub fn error(&self) -> Option<Error> {
        self.error.get()
    }

    /// That of the current event, of the error, or else of what comes next. There is none before any input.
    pub fn position(&self) -> Option<Position> {
        self.has_started.get().then(|| self.input.borrow().position(self.mark.get()))
    }

    /// The input from the current event on.
    pub fn context(&self) -> Vec<u8> {
        self.input.borrow().source_from(self.mark.get())
    }

    /// About how many bytes its settings and its input take. [`Handler::pause`] is told of its tables too.
    pub fn memory(&self) -> usize {
        let settings = [&self.encoding, &self.base].map(|text| text.borrow().as_ref().map_or(0, String::len));
        let bindings = self.namespaces.as_ref().map_or(0, |namespaces| namespaces.borrow().memory);
        size_of::<Self>() + settings.iter().sum::<usize>() + bindings + self.input.borrow().memory()
    }

    /// The limits on the expansion of entities and on memory. Only a document's own parser has them.
    pub fn limits(&self) -> Option<[&Limit; 2]> {
        (self.subject == Subject::Document).then(|| [&self.accounts.expansion, &self.accounts.memory])
    }

    /// Parses the next piece of input. An error is for good.
    pub fn feed(&self, bytes: &[u8], is_final: bool, handler: &mut dyn Handler) -> Result<()> {
        let mut state = self.state.try_borrow_mut().map_err(|_| Error::UnexpectedState)?;
        if self.is_finished.get() {
            self.error.set(Some(Error::Finished));
        }
        self.error.get().map_or(Ok(()), Err)?;
        self.has_started.set(true);
        let mut run = Run { parser: self, state: &mut state, handler, is_in_entity: false };
        let (most, last) = bytes.split_at(bytes.len().saturating_sub(1) / PIECE_SIZE * PIECE_SIZE);
        let result = most.chunks(PIECE_SIZE).try_for_each(|piece| run.take(piece, false));
        let result = result.and_then(|()| run.take(last, is_final));
        state.entities.clear();
        self.error.set(result.err());
        self.is_finished.set(result.map_or_else(|error| error == Error::Aborted, |()| is_final));
        result
    }
}

/// A parser at work.
pub(crate) struct Run<'a> {
    pub parser: &'a Parser,
    pub state: &'a mut State,
    pub handler: &'a mut dyn Handler,
    /// The current token is from an internal entity. Positions are then that of the outermost reference.
    pub is_in_entity: bool,
}

/// The length of the token that was dealt with, or `None` if there is not yet a whole one.
pub(crate) type Step = Result<Option<usize>>;

impl Run<'_> {
    fn take(&mut self, bytes: &[u8], is_final: bool) -> Result<()> {
        let parser = self.parser;
        match parser.subject {
            Subject::Document => parser.accounts.add_document(bytes.len()),
            _ => parser.accounts.add_entity(bytes.len())?,
        }
        let available = {
            let mut input = parser.input.borrow_mut();
            input.discard(std::mem::take(&mut self.state.offset));
            input.add(bytes);
            input.text.len() + input.undecoded().len()
        };
        parser.mark.set(0);
        self.pause(0)?;
        if parser.defers_reparsing.get() && !is_final && available < 2 * self.state.stalled_at {
            return Ok(());
        }
        if self.begin(is_final)? {
            parser.input.borrow_mut().decode(usize::MAX);
            self.read_tokens(is_final)?;
        }
        self.state.stalled_at = if self.state.offset == 0 { available } else { 0 };
        Ok(())
    }

    fn read_tokens(&mut self, is_final: bool) -> Result<()> {
        let input = self.parser.input.borrow();
        let is_last = is_final && !input.is_blocked;
        loop {
            self.tick(0)?;
            self.is_in_entity = !self.state.entities.is_empty();
            if self.is_in_entity {
                self.step_in_entity()?;
                continue;
            }
            self.parser.mark.set(self.state.offset);
            let rest = &input.text[self.state.offset..];
            match self.step(rest, is_last)? {
                Some(length) => self.state.offset += length,
                None if input.is_blocked => return Err(self.error_at(rest.len(), Error::InvalidToken)),
                None if !is_final => return Ok(()),
                None if input.undecoded().is_empty() => return self.finish(rest),
                None if input.encoding.is_wide() && input.undecoded().len() == 1 => return Err(Error::UnclosedToken),
                None => return Err(Error::PartialChar),
            }
        }
    }

    fn step_in_entity(&mut self) -> Result<()> {
        let level = self.state.entities.len() - 1;
        let OpenEntity { ref entity, offset, depth, is_between_declarations } = self.state.entities[level];
        let entity = entity.clone();
        let rest = &entity.text()[offset..];
        match self.step(rest, true)? {
            Some(length) => self.state.entities[level].offset += length,
            None if !rest.is_empty() || matches!(self.state.mode, Mode::Cdata | Mode::Ignoring) => {
                return Err(self.unclosed());
            }
            None if depth != self.state.elements.depth() => return Err(Error::AsyncEntity),
            None if is_between_declarations && !self.state.prolog.is_between_declarations() => {
                return Err(Error::IncompletePe);
            }
            None => self.state.entities.truncate(level),
        }
        Ok(())
    }

    fn step(&mut self, text: &str, is_last: bool) -> Step {
        match self.state.mode {
            _ if text.is_empty() => Ok(None),
            Mode::Content | Mode::Cdata => self.content_step(text, is_last),
            Mode::ValuePart if is_last => self.include_in_value(text).map(|()| Some(text.len())),
            Mode::ValuePart => Ok(None),
            _ => self.prolog_step(text, is_last),
        }
    }

    fn unclosed(&self) -> Error {
        match self.state.mode {
            Mode::Cdata => Error::UnclosedCdataSection,
            Mode::Ignoring => Error::Syntax,
            _ => Error::UnclosedToken,
        }
    }

    /// Checks that the input may end here.
    fn finish(&self, rest: &str) -> Result<()> {
        match (self.state.mode, self.parser.subject) {
            (mode, _) if !rest.is_empty() || matches!(mode, Mode::Cdata | Mode::Ignoring) => Err(self.unclosed()),
            (Mode::Epilog | Mode::ValuePart, _) => Ok(()),
            (_, Subject::GeneralEntity) if self.state.elements.depth() > 0 => Err(Error::AsyncEntity),
            (_, Subject::ParameterEntity) if !self.state.prolog.is_complete() => Err(Error::IncompletePe),
            (_, Subject::Document) => Err(Error::NoElements),
            _ => Ok(()),
        }
    }

    /// Counts a step. `extra` is memory that is held just now, beside the parser's own.
    pub fn tick(&mut self, extra: usize) -> Result<()> {
        self.state.steps = self.state.steps.wrapping_add(1);
        if self.state.steps.is_multiple_of(STEPS_PER_PAUSE) || extra > PIECE_SIZE { self.pause(extra) } else { Ok(()) }
    }

    fn pause(&mut self, extra: usize) -> Result<()> {
        let tables = self.parser.dtd.borrow().memory + self.state.elements.memory() + self.state.prolog.memory();
        let memory = self.parser.memory() + tables + extra;
        if self.parser.subject == Subject::Document {
            self.parser.accounts.check_memory(memory)?;
        }
        self.handler.pause(memory)
    }

    pub fn scanner<'t>(&self, text: &'t str, is_last: bool) -> Scanner<'t> {
        Scanner::new(text, is_last, self.parser.namespaces.is_some())
    }

    /// The token, if there is a whole one.
    pub fn scanned<T>(&self, scan: Scan<T>) -> Result<Option<T>> {
        match scan {
            Ok(token) => Ok(Some(token)),
            Err(Halt::Partial) => Ok(None),
            Err(Halt::Invalid(offset)) => Err(self.error_at(offset, Error::InvalidToken)),
        }
    }

    /// Moves the position to an offset in the current token.
    pub fn point_at(&self, offset: usize) {
        if !self.is_in_entity {
            self.parser.mark.set(self.state.offset + offset);
        }
    }

    pub fn error_at(&self, offset: usize, error: Error) -> Error {
        self.point_at(offset);
        error
    }

    /// Tells whether the handler wanted the event.
    pub fn offer(&mut self, event: Event<'_>) -> Result<bool> {
        let is_wanted = self.handler.wants(event.interest());
        if is_wanted { self.handler.handle(event).map(|_| true) } else { Ok(false) }
    }

    /// Reports the event, or failing that its source.
    pub fn report(&mut self, event: Event<'_>, source: &str) -> Result<()> {
        if self.offer(event)? { Ok(()) } else { self.pass_on(source) }
    }

    pub fn pass_on(&mut self, text: &str) -> Result<()> {
        self.offer(Event::Markup { text }).map(drop)
    }

    /// Reports an event that the handler may refuse. Tells whether it wanted it.
    pub fn ask(&mut self, event: Event<'_>) -> Result<bool> {
        match event.interest() {
            interest if !self.handler.wants(interest) => Ok(false),
            _ if self.handler.handle(event)? => Ok(true),
            Interest::NotStandalone => Err(Error::NotStandalone),
            _ => Err(Error::ExternalEntityHandling),
        }
    }

    pub fn aside(&mut self, aside: Aside<'_>, source: &str) -> Result<()> {
        match aside {
            Aside::Comment(text) => self.report(Event::Comment { text: &normalize_lines(text) }, source),
            Aside::Instruction { target: "xml", .. } => Err(Error::MisplacedXmlPi),
            Aside::Instruction { target, data } => {
                self.report(Event::Instruction { target, data: &normalize_lines(data) }, source)
            }
        }
    }

    /// Begins to read an internal entity.
    pub fn open(&self, entity: Rc<Entity>) -> Result<OpenEntity> {
        self.parser.accounts.add_entity(entity.text().len())?;
        entity.is_open.set(true);
        let is_between_declarations = entity.is_parameter && self.state.prolog.is_between_declarations();
        Ok(OpenEntity { entity, offset: 0, depth: self.state.elements.depth(), is_between_declarations })
    }

    /// The entity that a reference names, if it may be expanded. One that is not declared is an error if `is_strict`.
    pub fn resolve(&self, name: &str, is_parameter: bool, is_strict: bool) -> Result<Option<Rc<Entity>>> {
        match self.parser.dtd.borrow().entity(name, is_parameter) {
            None if is_strict => Err(Error::UndefinedEntity),
            Some(entity) if is_strict && !entity.is_in_document => Err(Error::EntityDeclaredInPe),
            Some(entity) if entity.is_open.get() => Err(Error::RecursiveEntityRef),
            Some(entity) if entity.notation.is_some() => Err(Error::BinaryEntityRef),
            entity => Ok(entity),
        }
    }

    /// Whether an entity that is referred to here has to be declared in the document itself.
    pub fn is_strict(&self) -> bool {
        let dtd = self.parser.dtd.borrow();
        let is_outside = self.parser.subject != Subject::Document || self.is_in_entity;
        (dtd.is_standalone || !dtd.may_be_incomplete) && !(self.state.mode == Mode::Prolog && is_outside)
    }

    /// Asks the handler to parse an external entity. Tells whether there is a handler for that.
    pub fn fetch(&mut self, entity: &Entity, context: Option<&str>) -> Result<bool> {
        entity.is_open.set(true);
        let result = self.ask(Event::ExternalEntity { context, id: &entity.id });
        entity.is_open.set(false);
        result
    }
}
