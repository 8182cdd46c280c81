//! The settings that tell one kind of CSV from another.

use super::Csv;
use crate::object::Signature;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Traverse)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
    Strings,
    NotNull,
}

impl Quoting {
    pub const ALL: [(&str, Self); 6] = [
        ("QUOTE_MINIMAL", Self::Minimal),
        ("QUOTE_ALL", Self::All),
        ("QUOTE_NONNUMERIC", Self::NonNumeric),
        ("QUOTE_NONE", Self::Never),
        ("QUOTE_STRINGS", Self::Strings),
        ("QUOTE_NOTNULL", Self::NotNull),
    ];

    fn read(value: &Object) -> PyResult<Self> {
        let number = value.exact::<Int>().ok_or_else(|| raise!(TypeError, "\"quoting\" must be an integer"))?;
        let found = usize::try_from(number.extract::<i32>()?).ok().and_then(|index| Self::ALL.get(index));
        found.map(|found| found.1).ok_or_else(|| raise!(TypeError, "bad \"quoting\" value"))
    }

    /// Whether an empty field without quotes stands for None.
    pub fn has_nulls(self) -> bool {
        matches!(self, Self::Strings | Self::NotNull)
    }
}

pub const NEWLINE: u32 = b'\n' as u32;
pub const RETURN: u32 = b'\r' as u32;
pub const SPACE: u32 = b' ' as u32;

#[layout]
pub struct Dialect {
    base: Object,
    pub delimiter: u32,
    pub quote: Option<u32>,
    pub escape: Option<u32>,
    pub terminator: Owned<Str>,
    pub quoting: Quoting,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub is_strict: bool,
}

fn character(name: &str, value: &Object, alternative: &str) -> PyResult<u32> {
    let refuse = |found: &str| raise!(TypeError, "\"{name}\" must be a unicode character{alternative}, not {found}");
    let text = value.downcast::<Str>().ok_or_else(|| refuse(value.type_name()))?;
    text.only_char().ok_or_else(|| refuse(&format!("a string of length {}", text.len())))
}

fn optional_character(name: &str, value: &Object) -> PyResult<Option<u32>> {
    value.unless_none().map(|value| character(name, value, " or None")).transpose()
}

const SIGNATURE: Signature = Signature {
    owner: "Dialect",
    name: "",
    parameters: &[
        "dialect",
        "delimiter",
        "doublequote",
        "escapechar",
        "lineterminator",
        "quotechar",
        "quoting",
        "skipinitialspace",
        "strict",
    ],
    positional_only: 0,
    positional: 9,
    required: 0,
    variadic: false,
};

impl Dialect {
    pub fn described_by(args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::new(Self::type_object(), args)
    }

    fn from_settings(settings: [Option<&Object>; 8]) -> PyResult<Self> {
        let [delimiter, doubles_quotes, escape, terminator, quote, quoting, skips_spaces, is_strict] = settings;
        let terminator = terminator.unwrap_or(name!("\r\n"));
        let refuse = || raise!(TypeError, "\"lineterminator\" must be a string, not {}", terminator.type_name());
        let usual_quoting = if quote.is_some_and(Object::is_none) { Quoting::Never } else { Quoting::Minimal };
        Ok(Self {
            base: Object::blank(),
            delimiter: delimiter.map_or(Ok(b','.into()), |value| character("delimiter", value, ""))?,
            doubles_quotes: doubles_quotes.map_or(Ok(true), Object::is_true)?,
            escape: escape.map_or(Ok(None), |value| optional_character("escapechar", value))?,
            terminator: terminator.downcast::<Str>().ok_or_else(refuse)?.retain(),
            quote: quote.map_or(Ok(Some(b'"'.into())), |value| optional_character("quotechar", value))?,
            quoting: quoting.map_or(Ok(usual_quoting), Quoting::read)?,
            skips_spaces: skips_spaces.map_or(Ok(false), Object::is_true)?,
            is_strict: is_strict.map_or(Ok(false), Object::is_true)?,
        })
    }

    /// Refuses settings under which a character would mean two things.
    fn check(&self) -> PyResult<()> {
        if self.quote.is_none() && self.quoting != Quoting::Never {
            return Err(raise!(TypeError, "quotechar must be set if quoting enabled"));
        }
        let marks = [("delimiter", Some(self.delimiter)), ("escapechar", self.escape), ("quotechar", self.quote)];
        for (index, &(name, mark)) in marks.iter().enumerate() {
            let Some(code) = mark else { continue };
            if matches!(code, NEWLINE | RETURN) || code == SPACE && self.skips_spaces && index > 0 {
                return Err(raise!(ValueError, "bad {name} value"));
            }
            if self.terminator.chars().any(|other| other == code) {
                return Err(raise!(ValueError, "bad {name} or lineterminator value"));
            }
            if let Some((other, _)) = marks[..index].iter().find(|other| other.1 == mark) {
                return Err(raise!(ValueError, "bad {other} or {name} value"));
            }
        }
        Ok(())
    }
}

/// The checked and unchangeable settings of a reader or a writer.
#[class(name = "_csv.Dialect", flags(BASE_TYPE), fields = fields!(Dialect: c"lineterminator" readonly terminator))]
impl Dialect {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let [model, given @ ..] = SIGNATURE.bind::<9>(args)?;
        let mut settings = given.map(|value| value.map(Object::retain));
        if let Some(model) = model {
            let model = if model.is_a::<Str>() { Csv::get_dialect(model)? } else { model.retain() };
            if let Some(model) = model.downcast::<Self>().filter(|_| given.iter().all(Option::is_none)) {
                return Ok(model.retain());
            }
            for (setting, name) in settings.iter_mut().zip(&SIGNATURE.parameters[1..]).filter(|it| it.0.is_none()) {
                *setting = model.find_attr(&*Str::interned(name)?)?;
            }
        }
        let dialect = Self::from_settings(settings.each_ref().map(Option::as_deref))?;
        dialect.check()?;
        dialect.allocate_as(class)
    }

    /// The character between fields.
    #[getter]
    fn delimiter(&self) -> PyResult<Owned<Str>> {
        Str::from_char(self.delimiter)
    }

    /// The character around fields that hold special ones, or None.
    #[getter]
    fn quotechar(&self) -> Option<PyResult<Owned<Str>>> {
        self.quote.map(Str::from_char)
    }

    /// The character that takes the meaning from the next, or None.
    #[getter]
    fn escapechar(&self) -> Option<PyResult<Owned<Str>>> {
        self.escape.map(Str::from_char)
    }

    /// Which fields are quoted: one of the `QUOTE_` constants.
    #[getter]
    fn quoting(&self) -> u8 {
        self.quoting as u8
    }

    /// Whether a quote inside a field is written twice, and not escaped.
    #[getter]
    fn doublequote(&self) -> bool {
        self.doubles_quotes
    }

    /// Whether spaces at the start of a field are ignored.
    #[getter]
    fn skipinitialspace(&self) -> bool {
        self.skips_spaces
    }

    /// Whether misplaced quotes are errors.
    #[getter]
    fn strict(&self) -> bool {
        self.is_strict
    }

    /// A dialect cannot be pickled.
    #[method]
    #[method(name = "__reduce_ex__")]
    fn __reduce__(&self, _args: Args<'_>) -> PyResult<()> {
        Err(raise!(TypeError, "cannot pickle '{}' instances", self.class().short_name()))
    }
}
