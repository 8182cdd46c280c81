//! `_string`: the parser of `str.format`, for `string.Formatter`.

use std::cell::Cell;

use crate::prelude::*;
use crate::types::format::template::Scanner;

/// The unread end of a string.
#[derive(Traverse)]
struct Rest {
    text: Owned<Str>,
    start: Cell<usize>,
}

impl Rest {
    fn of(text: &Object) -> PyResult<Self> {
        let refuse = || raise!(TypeError, "expected str, got {}", text.type_name());
        Ok(Self { text: text.downcast::<Str>().ok_or_else(refuse)?.retain(), start: 0.into() })
    }

    fn scan<R>(&self, read: impl FnOnce(&mut Scanner<'_>) -> R) -> R {
        let mut scanner = Scanner { text: &self.text, rest: self.start.get()..self.text.len() };
        let result = read(&mut scanner);
        self.start.set(scanner.rest.start);
        result
    }
}

#[layout]
struct Pieces {
    base: Object,
    rest: Rest,
}

#[class(name = "formatteriterator", flags(DISALLOW_INSTANTIATION))]
impl Pieces {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(piece) = self.rest.scan(|scanner| scanner.next_piece())? else { return Ok(None) };
        let part = |range| self.rest.text.substring(range);
        match piece.field {
            Some(field) => {
                (part(piece.literal), part(field.name), part(field.spec), field.conversion.map(Str::from_char))
                    .into_py()
            }
            None => (part(piece.literal), (), (), ()).into_py(),
        }
        .map(Some)
    }
}

#[layout]
struct Accesses {
    base: Object,
    rest: Rest,
}

#[class(name = "fieldnameiterator", flags(DISALLOW_INSTANTIATION))]
impl Accesses {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.rest.scan(|scanner| match scanner.next_access()? {
            None => Ok(None),
            Some(access) if access.is_attribute => (true, scanner.text.substring(access.name)).into_py().map(Some),
            Some(access) => (false, scanner.key(access.name)).into_py().map(Some),
        })
    }
}

pub struct Strings;

/// The parser of format strings.
#[module(name = "_string")]
impl Strings {
    /// The pieces of a format string: literal text, then a field's name, specification and conversion.
    #[function]
    fn formatter_parser(template: &Object) -> PyResult<Owned<Pieces>> {
        Pieces { base: Object::blank(), rest: Rest::of(template)? }.allocate()
    }

    /// The start of a field's name, and its further steps: whether each is an attribute, and its name or index.
    #[function]
    fn formatter_field_name_split(name: &Object) -> PyResult<(Owned, Owned<Accesses>)> {
        let rest = Rest::of(name)?;
        let first = rest.scan(|scanner| {
            let first = scanner.first_name();
            scanner.key(first)
        })?;
        Ok((first, Accesses { base: Object::blank(), rest }.allocate()?))
    }
}
