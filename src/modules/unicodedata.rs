//! `unicodedata`. Its functions are the methods of the current database.

use rvm_unicode::{Database, Form, names};

use crate::object::Mismatch;
use crate::prelude::*;

struct Character(u32);

impl FromPy<'_> for Character {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        object.downcast().and_then(Str::only_char).map(Self).ok_or(Mismatch::Expected("a unicode character"))
    }
}

fn form_named(name: &str) -> PyResult<Form> {
    match name {
        "NFC" => Ok(Form::Nfc),
        "NFD" => Ok(Form::Nfd),
        "NFKC" => Ok(Form::Nfkc),
        "NFKD" => Ok(Form::Nfkd),
        _ => Err(raise!(ValueError, "invalid normalization form")),
    }
}

fn normalize(database: Database, form: Form, text: &Str) -> PyResult<Owned<Str>> {
    // A stop cuts the check short.
    let (mut pace, mut outcome) = (Pace::default(), Ok(()));
    let paced = text.chars().take_while(|_| pace.step().map_err(|raised| outcome = Err(raised)).is_ok());
    let is_normal = text.is_ascii() || database == Database::Current && form.quick_check(paced) == Some(true);
    outcome?;
    if is_normal {
        return text.to_exact();
    }
    let mut out = StrBuilder::new();
    database.normalize(form, text.chars(), |code| poll().and_then(|()| out.push(code)))?;
    out.finish()
}

fn lookup(database: Database, name: &Object) -> PyResult<Owned<Str>> {
    const LONGEST: usize = 256;
    let name = match name.downcast::<Str>() {
        Some(name) => name.to_str()?.into(),
        None => String::from_utf8_lossy(name.extract::<&Bytes>()?.as_slice()),
    };
    if name.len() > LONGEST {
        return Err(raise!(KeyError, "name too long"));
    }
    let found = match database {
        Database::Current => names::lookup(&name).map(|code| vec![code]).or_else(|| names::lookup_sequence(&name)),
        Database::Version3_2 => names::lookup_name(&name).map(|code| vec![code]),
    };
    Str::from_units(&found.ok_or_else(|| raise!(KeyError, "undefined character name '{name}'"))?)
}

fn or_default(value: Option<impl IntoPy>, default: Option<&Object>, complaint: &str) -> PyResult<Owned> {
    value
        .map(IntoPy::into_py)
        .or(default.map(IntoPy::into_py))
        .unwrap_or_else(|| Err(raise!(ValueError, "{complaint}")))
}

/// Defines each query as a function of the module and as a method of [`Version`].
macro_rules! queries {
    ($database:ident; $(#[doc = $doc:literal] fn $name:ident($($parameter:ident: [$($kind:tt)*]),*) -> $result:ty $body:block)*) => {
        #[methods(FUNCTIONS)]
        impl UnicodeData {$(
            #[doc = $doc]
            #[function]
            fn $name($($parameter: $($kind)*),*) -> $result {
                #[allow(unused_variables, reason = "one query is the same in every version")]
                let $database = Database::Current;
                $body
            }
        )*}

        #[methods(METHODS)]
        impl Version {$(
            #[doc = $doc]
            #[method]
            fn $name(&self, $($parameter: $($kind)*),*) -> $result {
                #[allow(unused_variables, reason = "one query is the same in every version")]
                let $database = self.database;
                $body
            }
        )*}
    };
}

queries! {
    database;

    /// The value of a decimal digit.
    fn decimal(chr: [Character], default: [Option<&Object>]) -> PyResult<Owned> {
        or_default(database.decimal(chr.0), default, "not a decimal")
    }

    /// The value of a digit of any kind.
    fn digit(chr: [Character], default: [Option<&Object>]) -> PyResult<Owned> {
        or_default(rvm_unicode::digit(chr.0), default, "not a digit")
    }

    /// The number that a character stands for, as a float.
    fn numeric(chr: [Character], default: [Option<&Object>]) -> PyResult<Owned> {
        or_default(database.numeric(chr.0), default, "not a numeric character")
    }

    /// The name of a character.
    fn name(chr: [Character], default: [Option<&Object>]) -> PyResult<Owned> {
        or_default(database.name(chr.0), default, "no such name")
    }

    /// The character, or the sequence of them, that has this name.
    fn lookup(name: [&Object]) -> PyResult<Owned<Str>> {
        lookup(database, name)
    }

    /// The general category, in two letters.
    fn category(chr: [Character]) -> &'static str {
        database.category(chr.0)
    }

    /// The bidirectional class, or an empty string.
    fn bidirectional(chr: [Character]) -> String {
        database.bidirectional(chr.0)
    }

    /// The canonical combining class.
    fn combining(chr: [Character]) -> u8 {
        database.combining(chr.0)
    }

    /// 1 if the character is mirrored in right-to-left text, and otherwise 0.
    fn mirrored(chr: [Character]) -> u8 {
        database.is_mirrored(chr.0).into()
    }

    /// The width class in East Asian text.
    fn east_asian_width(chr: [Character]) -> &'static str {
        database.east_asian_width(chr.0)
    }

    /// What the character decomposes to, in hexadecimal, or an empty string.
    fn decomposition(chr: [Character]) -> String {
        database.decomposition(chr.0)
    }

    /// A string in the normal form NFC, NFD, NFKC or NFKD.
    fn normalize(form: [&str], unistr: [&Str]) -> PyResult<Owned<Str>> {
        normalize(database, form_named(form)?, unistr)
    }

    /// Whether a string is in a normal form.
    fn is_normalized(form: [&str], unistr: [&Str]) -> PyResult<bool> {
        Ok(*normalize(database, form_named(form)?, unistr)? == *unistr)
    }
}

#[layout]
struct Version {
    base: Object,
    #[untraced]
    database: Database,
}

/// One version of the character database.
#[class(name = "unicodedata.UCD", flags(DISALLOW_INSTANTIATION), include(METHODS))]
impl Version {
    /// The version of Unicode.
    #[getter]
    fn unidata_version(&self) -> &'static str {
        self.database.version()
    }
}

pub struct UnicodeData;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Version>()?;
    module.add("ucd_3_2_0", Version { base: Object::blank(), database: Database::Version3_2 }.allocate())?;
    module.add("unidata_version", Database::Current.version())
}

/// The properties of characters. Where one has none, a function gives `default` or else raises ValueError.
#[module(name = "unicodedata", exec = exec, include(FUNCTIONS))]
impl UnicodeData {}
