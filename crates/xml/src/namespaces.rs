//! Prefixes, and the namespaces that they are bound to.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use crate::error::{Error, Result};

const XML: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS: &str = "http://www.w3.org/2000/xmlns/";

/// What parts the items of the context that the parser of an external entity is given.
const CONTEXT_SEPARATOR: char = '\x0C';

/// The empty prefix stands for the default namespace.
pub struct Namespaces {
    /// What comes between a namespace and a local name. It may be empty.
    pub separator: String,
    default: Option<Rc<str>>,
    prefixes: HashMap<Rc<str>, Rc<str>>,
    /// Each binding that is in force, with what its prefix meant before.
    shadowed: Vec<(Rc<str>, Option<Rc<str>>)>,
    pub memory: usize,
}

/// About what a binding takes.
fn size_of_binding(prefix: &str, uri: Option<&str>) -> usize {
    128 + prefix.len() + uri.map_or(0, str::len)
}

impl Namespaces {
    pub fn new(separator: &str) -> Self {
        let prefixes = HashMap::from([("xml".into(), XML.into())]);
        Self { separator: separator.into(), default: None, prefixes, shadowed: Vec::new(), memory: 0 }
    }

    /// How many bindings are in force.
    pub fn depth(&self) -> usize {
        self.shadowed.len()
    }

    fn replace(&mut self, prefix: &Rc<str>, uri: Option<Rc<str>>) -> Option<Rc<str>> {
        match uri {
            _ if prefix.is_empty() => std::mem::replace(&mut self.default, uri),
            Some(uri) => self.prefixes.insert(prefix.clone(), uri),
            None => self.prefixes.remove(prefix),
        }
    }

    pub fn bind(&mut self, prefix: &str, uri: &str) -> Result<()> {
        // A separator that could be part of a URI is the application's own risk.
        let is_safe =
            self.separator.chars().all(|it| it.is_ascii_alphanumeric() || "-._~%!$&'()*+,;=:/?#[]@".contains(it));
        match prefix {
            _ if uri.is_empty() && !prefix.is_empty() => return Err(Error::UndeclaringPrefix),
            "xmlns" => return Err(Error::ReservedPrefixXmlns),
            _ if !is_safe && uri.contains(&self.separator) => return Err(Error::Syntax),
            "xml" if uri != XML => return Err(Error::ReservedPrefixXml),
            "xml" => {}
            _ if uri == XML || uri == XMLNS => return Err(Error::ReservedNamespaceUri),
            _ => {}
        }
        self.memory += size_of_binding(prefix, Some(uri));
        let prefix = Rc::from(prefix);
        let before = self.replace(&prefix, (!uri.is_empty()).then(|| uri.into()));
        self.shadowed.push((prefix, before));
        Ok(())
    }

    /// Ends the latest binding, if more than `depth` are in force, and gives its prefix.
    pub fn unbind_above(&mut self, depth: usize) -> Option<Rc<str>> {
        let is_above = self.depth() > depth;
        let (prefix, before) = self.shadowed.pop_if(|_| is_above)?;
        let uri = self.replace(&prefix, before);
        self.memory -= size_of_binding(&prefix, uri.as_deref());
        Some(prefix)
    }

    /// The namespace and the local name, and if `adds_prefix` then that too. The default applies only to elements.
    pub fn expand<'a>(&self, name: &'a str, is_element: bool, adds_prefix: bool) -> Result<Cow<'a, str>> {
        let separator = &*self.separator;
        let Some((prefix, local)) = name.split_once(':') else {
            let default = self.default.as_deref().filter(|_| is_element);
            return Ok(default.map_or(name.into(), |uri| [uri, separator, name].concat().into()));
        };
        let parts = [self.prefixes.get(prefix).ok_or(Error::UnboundPrefix)?, separator, local, separator, prefix];
        Ok(parts[..if adds_prefix && !separator.is_empty() { 5 } else { 3 }].concat().into())
    }

    /// The bindings, and then the name of the entity, as Expat writes them.
    pub fn context(this: Option<&Self>, entity: &str) -> String {
        let default = this.and_then(|this| this.default.as_deref()).map(|uri| ("", uri));
        let prefixed = this.iter().flat_map(|this| &this.prefixes).map(|(prefix, uri)| (&**prefix, &**uri));
        let mut bindings: Vec<_> =
            prefixed.chain(default).map(|(prefix, uri)| format!("{prefix}={uri}{CONTEXT_SEPARATOR}")).collect();
        bindings.sort();
        bindings.concat() + entity
    }

    pub fn from_context(separator: &str, context: &str) -> Self {
        let mut namespaces = Self::new(separator);
        for (prefix, uri) in context.split(CONTEXT_SEPARATOR).filter_map(|item| item.split_once('=')) {
            namespaces.memory += size_of_binding(prefix, Some(uri));
            namespaces.replace(&prefix.into(), Some(uri.into()));
        }
        namespaces
    }
}
