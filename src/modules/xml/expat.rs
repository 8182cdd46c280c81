//! The module `pyexpat`.

use rvm_xml::{EXPAT_VERSION, Error, Parser, ParticleKind, Quantifier};

use super::parser::XmlParser;
use super::session::Session;
use crate::prelude::*;
use crate::runtime::importing::add_module;
use crate::types::codecs::Name;

exception_class!(pub fn expat_error = "xml.parsers.expat" "ExpatError" (Exception) "");

pub struct Expat;

/// A streaming XML parser with Expat's interface.
#[module(name = "pyexpat", exec = fill)]
impl Expat {
    /// A new parser. With a separator, a name in a namespace comes as the namespace, the separator and the local name.
    #[function(name = "ParserCreate")]
    fn create(
        #[named]
        #[default(None)]
        encoding: Option<&Object>,
        #[default(None)] namespace_separator: Option<&Object>,
        intern: Option<&Object>,
    ) -> PyResult<Owned<XmlParser>> {
        let encoding = optional_text(encoding, "ParserCreate() argument 'encoding'")?;
        let separator = optional_text(namespace_separator, "ParserCreate() argument 'namespace_separator'")?;
        if separator.is_some_and(|separator| separator.len() > 1) {
            return Err(raise!(ValueError, "namespace_separator must be at most one character, omitted, or None"));
        }
        let as_dict = |it: &Object| {
            it.downcast().map(Dict::retain).ok_or_else(|| raise!(TypeError, "intern must be a dictionary"))
        };
        let names = intern.map_or_else(|| Some(Dict::new()), |given| given.unless_none().map(as_dict)).transpose()?;
        XmlParser::new(Session::new(Parser::new(encoding, separator))?, names).allocate()
    }

    /// The message for an error code.
    #[function(name = "ErrorString")]
    fn error_string(code: i64) -> Option<&'static str> {
        Error::ALL.iter().find(|&&error| error as i64 == code).map(|error| error.message())
    }
}

/// An argument that is a `str` or `None`.
pub fn optional_text<'a>(value: Option<&'a Object>, argument: &str) -> PyResult<Option<&'a str>> {
    match value.and_then(Object::unless_none) {
        Some(text) if text.is_a::<Str>() => text.extract().map(|Name(text)| Some(text)),
        Some(other) => Err(raise!(TypeError, "{argument} must be str or None, not {}", other.type_name())),
        None => Ok(None),
    }
}

fn add_submodule(module: &Module, name: &str, doc: &str) -> PyResult<Owned<Module>> {
    let submodule = add_module(&*Str::format(format_args!("pyexpat.{name}"))?)?;
    submodule.add("__doc__", doc)?;
    module.add(name, &submodule).map(|()| submodule)
}

fn fill(module: &Module) -> PyResult<()> {
    let (major, minor, micro) = EXPAT_VERSION;
    module.add("EXPAT_VERSION", format!("expat_{major}.{minor}.{micro}"))?;
    module.add("version_info", EXPAT_VERSION)?;
    module.add("native_encoding", "UTF-8")?;
    module.add("XMLParserType", XmlParser::type_object())?;
    module.add("ExpatError", expat_error()?)?;
    module.add("error", expat_error()?)?;
    for (value, name) in ["NEVER", "UNLESS_STANDALONE", "ALWAYS"].into_iter().enumerate() {
        module.add(&format!("XML_PARAM_ENTITY_PARSING_{name}"), value)?;
    }

    let features = List::collect([
        ("sizeof(XML_Char)", 1),
        ("sizeof(XML_LChar)", 1),
        ("XML_DTD", 0),
        ("XML_NS", 0),
        ("XML_GE", 0),
    ])?;
    for (name, limit) in ["BLAP", "AT"].into_iter().zip(Parser::new(None, None).limits().into_iter().flatten()) {
        features.push((format!("XML_{name}_MAX_AMP"), limit.factor.get() as u64).into_py()?)?;
        features.push((format!("XML_{name}_ACT_THRES"), limit.threshold.get()).into_py()?)?;
    }
    module.add("features", features)?;

    let errors = add_submodule(module, "errors", "The parser's error messages, and their codes.")?;
    let (codes, messages) = (Dict::new()?, Dict::new()?);
    for &error in Error::ALL {
        let (code, message) = ((error as u8).into_py()?, error.message().into_py()?);
        errors.add(error.name(), &message)?;
        codes.set(&message, &code)?;
        messages.set(&code, &message)?;
    }
    errors.add("codes", codes)?;
    errors.add("messages", messages)?;

    let model = add_submodule(module, "model", "The kinds of nodes in a content model, and their quantifiers.")?;
    let constants = [
        ("XML_CTYPE_EMPTY", ParticleKind::Empty as u8),
        ("XML_CTYPE_ANY", ParticleKind::Any as u8),
        ("XML_CTYPE_MIXED", ParticleKind::Mixed as u8),
        ("XML_CTYPE_NAME", ParticleKind::Name as u8),
        ("XML_CTYPE_CHOICE", ParticleKind::Choice as u8),
        ("XML_CTYPE_SEQ", ParticleKind::Sequence as u8),
        ("XML_CQUANT_NONE", Quantifier::Once as u8),
        ("XML_CQUANT_OPT", Quantifier::Optional as u8),
        ("XML_CQUANT_REP", Quantifier::Repeated as u8),
        ("XML_CQUANT_PLUS", Quantifier::AtLeastOnce as u8),
    ];
    constants.into_iter().try_for_each(|(name, value)| model.add(name, value))
}
