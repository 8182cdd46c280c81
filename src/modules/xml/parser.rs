//! `pyexpat.xmlparser`: its methods and settings.

use std::cell::{Cell, RefCell};

use rvm_xml::{Error, Interest, Limit, ParameterEntities};

use super::events::HANDLERS;
use super::expat::{expat_error, optional_text};
use super::session::{Listener, Session};
use crate::modules::arguments::non_negative;
use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::codecs::Name;

/// How much `ParseFile` asks for at a time.
const READ_SIZE: usize = 2048;

#[layout]
pub struct XmlParser {
    base: Object,
    #[untraced]
    pub session: Session,
    pub handlers: [Field; Interest::COUNT],
    /// What was last assigned to `DefaultHandler` and `DefaultHandlerExpand`. The later of the two is in force.
    pub default_handlers: [Field; 2],
    pub names: Field<Dict>,
    /// Text that has yet to be reported, as UTF-8.
    #[untraced]
    pub buffer: RefCell<HeapVec<u8>>,
    pub buffer_size: Cell<usize>,
    pub buffers_text: Cell<bool>,
    pub orders_attributes: Cell<bool>,
    pub omits_defaults: Cell<bool>,
}

struct Threshold(u64);

impl FromPy<'_> for Threshold {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self(non_negative(object)?.extract()?))
    }
}

fn assigned(value: Option<&Object>) -> PyResult<&Object> {
    value.ok_or_else(|| raise!(RuntimeError, "Cannot delete attribute"))
}

/// An XML parser. It calls the functions that are assigned to its handlers.
#[class(name = "pyexpat.xmlparser", include(HANDLERS), fields = fields!(XmlParser: c"intern" readonly names))]
impl XmlParser {
    pub fn new(session: Session, names: Option<Owned<Dict>>) -> Self {
        Self {
            base: Object::blank(),
            session,
            handlers: Default::default(),
            default_handlers: Default::default(),
            names: Field::new(names),
            buffer: RefCell::default(),
            buffer_size: Cell::new(8192),
            buffers_text: Cell::new(false),
            orders_attributes: Cell::new(false),
            omits_defaults: Cell::new(false),
        }
    }

    /// Parses the next piece of the document. `isfinal` says that it is the last.
    #[method(name = "Parse")]
    fn parse(&self, data: &Object, #[default(false)] isfinal: bool) -> PyResult<u8> {
        self.session.parse(data, isfinal, self)?;
        self.flush().map(|()| 1)
    }

    /// Parses all that a binary file has.
    #[method(name = "ParseFile")]
    fn parse_file(&self, file: &Object) -> PyResult<u8> {
        let read =
            file.find_attr(name!("read"))?.ok_or_else(|| raise!(TypeError, "argument must have 'read' attribute"))?;
        loop {
            let piece = read.call(&[&*READ_SIZE.into_py()?])?;
            if !piece.is_a::<Bytes>() && !piece.is_a::<ByteArray>() {
                return Err(raise!(TypeError, "read() did not return a bytes object (type={})", piece.type_name()));
            }
            let bytes = piece.buffer()?.settled()?;
            if bytes.len() > READ_SIZE {
                let counts = format_args!("{READ_SIZE} bytes requested, {} returned", bytes.len());
                return Err(raise!(ValueError, "read() returned too much data: {counts}"));
            }
            self.session.parse_bytes(&bytes, bytes.is_empty(), self)?;
            if bytes.is_empty() {
                return self.flush().map(|()| 1);
            }
        }
    }

    /// Says what the system identifiers that follow are relative to.
    #[method(name = "SetBase")]
    fn set_base(&self, base: Name<'_>) -> PyResult<()> {
        self.session.set_base(base.0)
    }

    /// What `SetBase` was given, or None.
    #[method(name = "GetBase")]
    fn get_base(&self) -> Option<String> {
        self.session.base.borrow().clone()
    }

    /// In a handler, the input from the current event on, as it came. Otherwise None.
    #[method(name = "GetInputContext")]
    fn input_context(&self) -> PyResult<Option<Owned<Bytes>>> {
        self.session.is_busy().then(|| Bytes::new(&self.session.context())).transpose()
    }

    /// A parser for the entity that `ExternalEntityRefHandler` was asked for, with this one's handlers and settings.
    #[method(name = "ExternalEntityParserCreate")]
    fn for_entity(&self, context: &Object, encoding: Option<Name<'_>>) -> PyResult<Owned<Self>> {
        let context = optional_text(Some(context), "ExternalEntityParserCreate() argument 1")?;
        let copy = |handler: &Field| Field::new(handler.get());
        Self {
            handlers: self.handlers.each_ref().map(copy),
            default_handlers: self.default_handlers.each_ref().map(copy),
            buffer_size: self.buffer_size.clone(),
            buffers_text: self.buffers_text.clone(),
            orders_attributes: self.orders_attributes.clone(),
            omits_defaults: self.omits_defaults.clone(),
            ..Self::new(Session::new(self.session.for_entity(context, encoding.map(|name| name.0)))?, self.names.get())
        }
        .allocate()
    }

    /// Says when parameter entities are read. It tells whether that could still be changed.
    #[method(name = "SetParamEntityParsing")]
    fn set_parameter_entities(&self, flag: i32) -> u8 {
        if self.session.is_parsing() {
            return 0;
        }
        self.session.parameter_entities.set(match flag {
            0 => ParameterEntities::Never,
            1 => ParameterEntities::UnlessStandalone,
            _ => ParameterEntities::Always,
        });
        1
    }

    /// Has `ExternalEntityRefHandler` asked for a DTD even if the document names none.
    #[method(name = "UseForeignDTD")]
    fn use_foreign_dtd(&self, #[default(true)] flag: bool) -> PyResult<()> {
        if self.session.is_parsing() {
            return Err(self.complain(Error::CantChangeFeatureOnceParsing));
        }
        self.session.uses_foreign_dtd.set(flag);
        Ok(())
    }

    /// Says whether an unfinished token waits for much more input before it is tried again.
    #[method(name = "SetReparseDeferralEnabled")]
    fn set_deferral(&self, enabled: bool) {
        self.session.defers_reparsing.set(enabled);
    }

    /// Tells what `SetReparseDeferralEnabled` was last given.
    #[method(name = "GetReparseDeferralEnabled")]
    fn deferral(&self) -> bool {
        self.session.defers_reparsing.get()
    }

    pub fn failure(&self, error: Error, message: &str) -> Raised {
        let describe = || {
            let (exception, (line, column)) =
                (self.session.exception(&*expat_error()?, error, message)?, self.session.place());
            exception.set_attr(name!("offset"), &*column.into_py()?)?;
            exception.set_attr(name!("lineno"), &*line.into_py()?).map(|()| exception)
        };
        describe().map_or_else(|raised| raised, |exception| exception.raise())
    }

    fn limits(&self) -> PyResult<[&Limit; 2]> {
        self.session.limits().ok_or_else(|| self.failure(Error::InvalidArgument, "parser must be a root parser"))
    }

    fn factor(&self, factor: f64) -> PyResult<f32> {
        (factor >= 1.0)
            .then_some(factor as f32)
            .ok_or_else(|| self.failure(Error::InvalidArgument, "'max_factor' must be at least 1.0"))
    }

    /// Sets how many bytes entities may expand to before their amplification is limited.
    #[method(name = "SetBillionLaughsAttackProtectionActivationThreshold")]
    fn set_expansion_threshold(&self, threshold: Threshold) -> PyResult<()> {
        self.limits().map(|[expansion, _]| expansion.threshold.set(threshold.0))
    }

    /// Sets how many times its own size a document may expand to.
    #[method(name = "SetBillionLaughsAttackProtectionMaximumAmplification")]
    fn set_expansion_factor(&self, max_factor: f64) -> PyResult<()> {
        let factor = self.factor(max_factor)?;
        self.limits().map(|[expansion, _]| expansion.factor.set(factor))
    }

    /// Sets how much memory the parser may take before that is limited.
    #[method(name = "SetAllocTrackerActivationThreshold")]
    fn set_memory_threshold(&self, threshold: Threshold) -> PyResult<()> {
        self.limits().map(|[_, memory]| memory.threshold.set(threshold.0))
    }

    /// Sets how many times the document's size the parser may take in memory.
    #[method(name = "SetAllocTrackerMaximumAmplification")]
    fn set_memory_factor(&self, max_factor: f64) -> PyResult<()> {
        let factor = self.factor(max_factor)?;
        self.limits().map(|[_, memory]| memory.factor.set(factor))
    }

    #[getter(name = "ErrorCode")]
    fn error_code(&self) -> u8 {
        self.session.error().map_or(0, |error| error as u8)
    }

    #[getter(name = "CurrentLineNumber")]
    #[getter(name = "ErrorLineNumber")]
    fn line(&self) -> u64 {
        self.session.place().0
    }

    #[getter(name = "CurrentColumnNumber")]
    #[getter(name = "ErrorColumnNumber")]
    fn column(&self) -> u64 {
        self.session.place().1
    }

    #[getter(name = "CurrentByteIndex")]
    #[getter(name = "ErrorByteIndex")]
    fn byte_index(&self) -> i64 {
        self.session.position().map_or(-1, |position| position.byte as i64)
    }

    /// Whether adjacent pieces of text are reported together.
    #[getter]
    fn buffer_text(&self) -> bool {
        self.buffers_text.get()
    }

    #[setter]
    fn set_buffer_text(&self, value: Option<&Object>) -> PyResult<()> {
        let is_on = assigned(value)?.is_true()?;
        if !is_on {
            self.flush()?;
        }
        self.buffers_text.set(is_on);
        Ok(())
    }

    /// How many bytes of text may be gathered.
    #[getter]
    fn buffer_size(&self) -> usize {
        self.buffer_size.get()
    }

    #[setter]
    fn set_buffer_size(&self, value: Option<&Object>) -> PyResult<()> {
        let size =
            assigned(value)?.downcast::<Int>().ok_or_else(|| raise!(TypeError, "buffer_size must be an integer"))?;
        match size.extract::<i64>()? {
            ..=0 => Err(raise!(ValueError, "buffer_size must be greater than zero")),
            size if size > i32::MAX.into() => {
                Err(raise!(ValueError, "buffer_size must not be greater than {}", i32::MAX))
            }
            size if size as usize == self.buffer_size.get() => Ok(()),
            size => self.flush().map(|()| self.buffer_size.set(size as usize)),
        }
    }

    /// How many bytes of text have been gathered.
    #[getter]
    fn buffer_used(&self) -> usize {
        self.buffer.borrow().len()
    }

    /// Whether a name in a namespace ends with its prefix.
    #[getter]
    fn namespace_prefixes(&self) -> bool {
        self.session.adds_prefixes.get()
    }

    #[setter]
    fn set_namespace_prefixes(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value)?.is_true().map(|is_on| self.session.adds_prefixes.set(is_on))
    }

    /// Whether attributes come as a list of names and values, rather than as a dict.
    #[getter]
    fn ordered_attributes(&self) -> bool {
        self.orders_attributes.get()
    }

    #[setter]
    fn set_ordered_attributes(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value)?.is_true().map(|is_on| self.orders_attributes.set(is_on))
    }

    /// Whether the attributes that come from the DTD's defaults are left out.
    #[getter]
    fn specified_attributes(&self) -> bool {
        self.omits_defaults.get()
    }

    #[setter]
    fn set_specified_attributes(&self, value: Option<&Object>) -> PyResult<()> {
        assigned(value)?.is_true().map(|is_on| self.omits_defaults.set(is_on))
    }

    pub fn set_handler(&self, interest: Interest, handler: Option<&Object>) -> PyResult<()> {
        let handler = assigned(handler)?.unless_none().map(Object::retain);
        if interest == Interest::Text {
            self.flush()?;
        }
        self.handlers[interest as usize].set(handler);
        Ok(())
    }

    pub fn set_default_handler(&self, expands_entities: bool, handler: Option<&Object>) -> PyResult<()> {
        self.set_handler(Interest::Markup, handler)?;
        self.session.expands_entities.set(expands_entities);
        self.default_handlers[usize::from(expands_entities)].set(handler.map(Object::retain));
        Ok(())
    }
}
