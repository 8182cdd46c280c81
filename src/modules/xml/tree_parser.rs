//! ElementTree's `XMLParser`: it calls the methods of a target, or builds a tree directly.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use rvm_xml::{Attribute, EXPAT_VERSION, Error, Event, Interest, Parser};

use super::builder::TreeBuilder;
use super::expat::optional_text;
use super::session::{Listener, Session};
use super::tree::parse_error;
use crate::prelude::*;
use crate::runtime::warn;

/// How much `_parse_whole` asks for at a time.
const READ_SIZE: usize = 64 << 10;

/// The events that a target has methods for, and what `iterparse` calls them.
const METHODS: [(Interest, &str, Option<&str>); 8] = [
    (Interest::StartNamespace, "start_ns", Some("start-ns")),
    (Interest::EndNamespace, "end_ns", Some("end-ns")),
    (Interest::StartElement, "start", Some("start")),
    (Interest::Text, "data", None),
    (Interest::EndElement, "end", Some("end")),
    (Interest::Comment, "comment", Some("comment")),
    (Interest::Instruction, "pi", Some("pi")),
    (Interest::StartDoctype, "doctype", None),
];

#[layout]
pub struct TreeParser {
    base: Object,
    /// Missing until `__init__` has run.
    #[untraced]
    session: RefCell<Option<Rc<Session>>>,
    target: Field,
    methods: [Field; Interest::COUNT],
    close: Field,
    entities: Field<Dict>,
    /// For each event that is to be queued, its name. `enqueue` adds to the queue.
    event_names: [Field; Interest::COUNT],
    enqueue: Field,
    /// The tags that names have become.
    #[untraced]
    tags: RefCell<HashMap<Box<str>, Owned<Str>>>,
}

/// Parses XML, and tells a target of what it finds. The default target builds a tree.
#[class(
    name = "xml.etree.ElementTree.XMLParser", flags(BASE_TYPE),
    fields = fields!(TreeParser: c"entity" readonly entities, c"target" readonly target)
)]
impl TreeParser {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            session: RefCell::default(),
            target: Field::empty(),
            methods: Default::default(),
            close: Field::empty(),
            entities: Field::empty(),
            event_names: Default::default(),
            enqueue: Field::empty(),
            tags: RefCell::default(),
        }
        .allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[keyword]
        #[default(None)]
        target: Option<&Object>,
        #[default(None)] encoding: Option<&Object>,
    ) -> PyResult<()> {
        let parser = Parser::new(optional_text(encoding, "XMLParser() argument 'encoding'")?, Some("}"));
        let target =
            target.map_or_else(|| TreeBuilder::type_object().as_object().call(&[]), |given| Ok(given.retain()))?;
        for (interest, name, _) in METHODS {
            self.methods[interest as usize].set(target.find_attr(&*Str::interned(name)?)?);
        }
        self.close.set(target.find_attr(name!("close"))?);
        self.entities.set(Dict::new()?);
        parser.joins_lines.set(target.is_exact::<TreeBuilder>());
        self.target.set(target);
        self.session.replace(Some(Rc::new(Session::new(parser)?)));
        Ok(())
    }

    fn session(&self) -> PyResult<Rc<Session>> {
        self.session.borrow().clone().ok_or_else(|| raise!(ValueError, "XMLParser.__init__() wasn't called"))
    }

    /// Parses the next piece of the document.
    #[method]
    fn feed(&self, data: &Object) -> PyResult<()> {
        self.session()?.parse(data, false, self)
    }

    /// Parses all that has been fed, even a token that would otherwise wait for more.
    #[method]
    fn flush(&self) -> PyResult<()> {
        let session = self.session()?;
        let defers = session.defers_reparsing.replace(false);
        let result = session.parse_bytes(&[], false, self);
        session.defers_reparsing.set(defers);
        result
    }

    /// Ends the document, and returns what the target's `close` does.
    #[method]
    fn close(&self) -> PyResult<Option<Owned>> {
        self.session()?.parse_bytes(&[], true, self)?;
        self.close.get().map(|close| close.call(&[])).transpose()
    }

    /// Parses all that a file has.
    #[method]
    fn _parse_whole(&self, file: &Object) -> PyResult<Option<Owned>> {
        let (session, read) = (self.session()?, file.get_attr(name!("read"))?);
        loop {
            let piece = read.call(&[&*READ_SIZE.into_py()?])?;
            if !(piece.is_a::<Str>() || piece.has_buffer()) || piece.length()? == 0 {
                return self.close();
            }
            session.parse(&piece, false, self)?;
        }
    }

    /// Has events appended to a queue, each as its name and what the target made of it. The default is "end".
    #[method]
    fn _setevents(&self, events_queue: &Object, #[default(None)] events_to_report: Option<&Object>) -> PyResult<()> {
        self.session()?;
        self.enqueue.set(events_queue.get_attr(name!("append"))?);
        self.event_names.iter().for_each(|name| name.set(None));
        for name in events_to_report.map_or_else(|| HeapVec::collect([name!("end").to_object()]), Object::to_vec)? {
            let spelled = match name.downcast::<Bytes>() {
                Some(bytes) => String::from_utf8_lossy(bytes.as_slice()),
                None => name
                    .downcast::<Str>()
                    .ok_or_else(|| raise!(ValueError, "invalid events sequence"))?
                    .to_str()?
                    .into(),
            };
            let found = METHODS.iter().find(|(.., event)| *event == Some(&spelled));
            let (interest, ..) = found.ok_or_else(|| raise!(ValueError, "unknown event '{spelled}'"))?;
            self.event_names[*interest as usize].set(name.clone());
        }
        Ok(())
    }

    #[getter]
    fn version(&self) -> String {
        let (major, minor, micro) = EXPAT_VERSION;
        format!("Expat {major}.{minor}.{micro}")
    }

    fn failure(&self, error: Error, message: impl Display) -> Raised {
        let describe = || {
            let session = self.session()?;
            let exception = session.exception(&*parse_error()?, error, message)?;
            exception.set_attr(name!("position"), &*session.place().into_py()?).map(|()| exception)
        };
        describe().map_or_else(|raised| raised, |exception| exception.raise())
    }

    /// A name as ElementTree spells it, with its namespace in braces.
    fn tag(&self, name: &str) -> PyResult<Owned<Str>> {
        if let Some(tag) = self.tags.borrow().get(name) {
            return Ok(tag.clone());
        }
        let tag = if name.contains('}') { Str::format(format_args!("{{{name}")) } else { Str::new(name) }?;
        self.tags.borrow_mut().insert(name.into(), tag.clone());
        Ok(tag)
    }

    fn attributes(&self, attributes: &[Attribute<'_>]) -> PyResult<Owned<Dict>> {
        let dict = Dict::new()?;
        attributes.iter().try_for_each(|it| dict.set(&*self.tag(&it.name)?, &*Str::new(&it.value)?)).map(|()| dict)
    }

    /// Calls the target's method for an event, if it has one.
    fn tell(&self, interest: Interest, arguments: &[&Object]) -> PyResult<Option<Owned>> {
        self.methods[interest as usize].get().map(|method| method.call(arguments)).transpose()
    }

    fn text(&self, text: &Object, builder: Option<&TreeBuilder>) -> PyResult<Option<Owned>> {
        builder.map_or_else(|| self.tell(Interest::Text, &[text]), |builder| builder.data(text).map(|()| None))
    }

    /// Gives what is to be queued for the event.
    fn deliver(&self, event: Event<'_>, builder: Option<&TreeBuilder>) -> PyResult<Option<Owned>> {
        let (interest, or_empty) = (event.interest(), |text: Option<&str>| text.unwrap_or("").into_py());
        match (event, builder) {
            (Event::StartElement { name, attributes, .. }, Some(builder)) => {
                let attributes = (!attributes.is_empty()).then(|| self.attributes(attributes)).transpose()?;
                builder.begin(&*self.tag(name)?, attributes).map(Some)
            }
            (Event::StartElement { name, attributes, .. }, None) => {
                self.tell(interest, &[&*self.tag(name)?, &*self.attributes(attributes)?])
            }
            (Event::EndElement { .. }, Some(builder)) => builder.end(none()).map(Some),
            (Event::EndElement { name }, None) => self.tell(interest, &[&*self.tag(name)?]),
            (Event::Text { text }, _) => self.text(&*Str::new(text)?, builder),
            (Event::Comment { text }, _) => self.tell(interest, &[&*text.into_py()?]),
            (Event::Instruction { target, data }, _) => self.tell(interest, &[&*target.into_py()?, &*data.into_py()?]),
            (Event::StartNamespace { prefix, uri }, _) => {
                let (prefix, uri) = (or_empty(prefix)?, or_empty(uri)?);
                self.tell(interest, &[&prefix, &uri])?.map_or_else(|| (prefix, uri).into_py(), Ok).map(Some)
            }
            (Event::EndNamespace { prefix }, _) => self.tell(interest, &[&*or_empty(prefix)?]),
            (Event::StartDoctype { name, id, .. }, _) => {
                let (public, system) = (id.public.as_deref().into_py()?, id.system.as_deref().into_py()?);
                if self.tell(interest, &[&*self.tag(name)?, &public, &system])?.is_none()
                    && self.has_attr(name!("doctype"))?
                {
                    let message = "The doctype() method of XMLParser is ignored.  Define doctype() method on the \
                                   TreeBuilder target.";
                    warn(exc::RuntimeWarning, message, 1)?;
                }
                Ok(None)
            }
            // An entity that the document does not define may be in `entity`.
            (Event::Markup { text }, _)
                if let Some(name) = text.strip_prefix('&').and_then(|it| it.strip_suffix(';')) =>
            {
                let value = self.entities.get().map_or(Ok(None), |entities| entities.get(&*name.into_py()?))?;
                let missing = || self.failure(Error::UndefinedEntity, format_args!("undefined entity {text:.100}"));
                self.text(&*value.ok_or_else(missing)?, builder)
            }
            _ => Ok(None),
        }
    }
}

impl Listener for TreeParser {
    fn wants(&self, interest: Interest) -> bool {
        let is_kept = |inserts: fn(&TreeBuilder) -> bool| self.target.get_or_none().exact().is_none_or(inserts);
        match interest {
            Interest::Text | Interest::Markup | Interest::StartDoctype => true,
            _ if self.event_names[interest as usize].is_set() => true,
            Interest::Comment if !is_kept(|builder| builder.comments.is_inserted.get()) => false,
            Interest::Instruction if !is_kept(|builder| builder.instructions.is_inserted.get()) => false,
            _ => self.methods[interest as usize].is_set(),
        }
    }

    fn receive(&self, event: Event<'_>) -> PyResult<bool> {
        let made = self.deliver(event, self.target.get_or_none().exact())?;
        if let Some((name, enqueue)) = self.event_names[event.interest() as usize].get().zip(self.enqueue.get()) {
            enqueue.call(&[&*(name, made).into_py()?])?;
        }
        Ok(true)
    }

    fn complain(&self, error: Error) -> Raised {
        self.failure(error, error.message())
    }
}
