//! The methods of `str`.

use std::ops::Range;

use super::{Unit, Units};
use crate::prelude::*;
use crate::types::format::template::{self, Source};
use crate::types::format::{self, Subject, printf};
use crate::types::text::methods::text_methods;
use crate::types::text::{Alphabet, Sink, edit};
use crate::types::{ByteArray, codecs};

impl Content for &Str {
    #[inline(always)]
    fn units(&self) -> Units<'_> {
        Str::units(self)
    }
}

impl Text for Str {
    const ALPHABET: Alphabet = Alphabet::Unicode;
    type View<'a> = &'a Str;
    type Builder = StrBuilder;

    #[inline(always)]
    fn view(&self) -> &Str {
        self
    }

    #[inline]
    fn part(&self, range: Range<usize>) -> PyResult<Owned<Self>> {
        self.substring(range)
    }

    fn from_builder(builder: StrBuilder) -> PyResult<Owned<Self>> {
        builder.finish()
    }
}

text_methods!(Str, &'a Str, &Str);

/// `str(object, encoding, errors)`.
pub fn decode_object(
    object: &Object,
    encoding: Option<codecs::Name<'_>>,
    errors: Option<codecs::Name<'_>>,
) -> PyResult<Owned<Str>> {
    if object.is_a::<Str>() {
        return Err(raise!(TypeError, "decoding str is not supported"));
    }
    if !object.is_a::<ByteArray>() && !object.has_buffer() {
        return Err(raise!(TypeError, "decoding to str: need a bytes-like object, {} found", object.type_name()));
    }
    codecs::decode(
        &object.buffer()?.settled()?,
        encoding.map_or("utf-8", |it| it.0),
        errors.map_or("strict", |it| it.0),
    )
}

#[methods(STR)]
impl Str {
    #[slot(new)]
    fn construct(
        class: &Type,
        #[named] object: Option<&Object>,
        encoding: Option<codecs::Name<'_>>,
        errors: Option<codecs::Name<'_>>,
    ) -> PyResult<Owned<Str>> {
        let text = match object {
            None => Self::empty().retain(),
            Some(object) if encoding.is_none() && errors.is_none() => object.str()?,
            Some(object) => decode_object(object, encoding, errors)?,
        };
        if class.is(Self::type_object()) { Ok(text) } else { text.copy_as(class) }
    }

    #[slot(str)]
    fn plain(&self) -> PyResult<Owned<Str>> {
        self.to_exact()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut out = StrBuilder::new();
        out.reserve(self.len() + 2)?;
        with_units!(self, |units| {
            let quote = edit::best_quote(units);
            out.put(quote.into())?;
            edit::escape(units, Some(quote), rvm_unicode::is_printable, &mut out)?;
            out.put(quote.into())?;
        });
        out.finish()
    }

    #[slot]
    fn remainder(template: &Object, values: &Object) -> PyResult<Owned> {
        or_not_implemented(template.downcast().map(|template| printf::format_str(template, values)))
    }

    /// The text as bytes in an encoding. `errors` names the handler of what that cannot express.
    #[method]
    fn encode(
        &self,
        #[named] encoding: Option<codecs::Name<'_>>,
        errors: Option<codecs::Name<'_>>,
    ) -> PyResult<Owned<Bytes>> {
        codecs::encode(self, encoding.map_or("utf-8", |it| it.0), errors.map_or("strict", |it| it.0))
    }

    /// The strings of an iterable end to end, with this one between them.
    #[method(name = "join")]
    pub fn join_iterable(&self, iterable: &Object) -> PyResult<Owned<Str>> {
        iterable.with_items_to_join(|items| {
            if let Some(index) = items.iter().position(|item| !item.is_a::<Str>()) {
                let found = items[index].type_name();
                return Err(raise!(TypeError, "sequence item {index}: expected str instance, {found} found"));
            }
            match items {
                [only] if let Some(only) = only.exact::<Str>() => Ok(only.retain()),
                _ => Self::join(self, items.iter().filter_map(|item| item.downcast())),
            }
        })
    }

    /// A copy with `new` in place of `old`: everywhere, or only the first `count` times.
    #[method]
    pub fn replace(
        &self,
        old: &Str,
        new: &Str,
        #[named]
        #[default(-1)]
        count: isize,
    ) -> PyResult<Owned<Str>> {
        if let (Some(text), Some(&[old]), Some(&[new])) =
            (self.as_ascii(), old.as_ascii().map(str::as_bytes), new.as_ascii().map(str::as_bytes))
            && count < 0
            && text.as_bytes().contains(&old)
        {
            return self.ascii_replacing(old, new);
        }
        operations::replace(self, old.units(), new.units(), count)
    }

    /// A copy without distinctions of case, for comparing.
    #[method]
    fn casefold(&self) -> PyResult<Owned<Str>> {
        self.with_case(Case::Folded)
    }

    fn with_case(&self, case: Case) -> PyResult<Owned<Str>> {
        if self.is_ascii() {
            return self.ascii_with_case(case);
        }
        let mut out = StrBuilder::new();
        with_units!(self, |units| case.convert(units, &mut out))?;
        out.finish()
    }

    fn fill_character(_method: &str, fill: &Object) -> PyResult<u32> {
        let Some(text) = fill.downcast::<Str>() else {
            return Err(raise!(TypeError, "The fill character must be a unicode character, not {}", fill.type_name()));
        };
        text.only_char().ok_or_else(|| raise!(TypeError, "The fill character must be exactly one character long"))
    }

    /// Whether all the characters, if any, are ASCII.
    #[method]
    fn isascii(&self) -> bool {
        self.is_ascii()
    }

    /// Whether it is not empty and holds only digits that decimal numbers are written with.
    #[method]
    fn isdecimal(&self) -> PyResult<bool> {
        operations::consists_of(self, rvm_unicode::is_decimal)
    }

    /// Whether it is not empty and each character stands for a number.
    #[method]
    fn isnumeric(&self) -> PyResult<bool> {
        operations::consists_of(self, |code| rvm_unicode::numeric(code).is_some())
    }

    /// Whether `repr` shows every character as it is.
    #[method]
    fn isprintable(&self) -> bool {
        with_units!(self, |units| units.iter().all(|unit| rvm_unicode::is_printable(unit.code())))
    }

    /// Whether it has the form of a name in Python. Keywords do too.
    #[method]
    fn isidentifier(&self) -> PyResult<bool> {
        // Whatever can start a name can also go on in one.
        let starts_well = self.char_at(0).is_some_and(rvm_unicode::is_identifier_start);
        Ok(starts_well && operations::consists_of(self, rvm_unicode::is_identifier_continue)?)
    }

    /// The same, where nothing can be raised.
    pub fn is_identifier(&self) -> bool {
        let mut codes = self.chars();
        codes.next().is_some_and(rvm_unicode::is_identifier_start) && codes.all(rvm_unicode::is_identifier_continue)
    }

    /// A copy with each `{field}` replaced by the argument that it names.
    #[method(name = "format")]
    fn fill_from_arguments(&self, args: Args<'_>) -> PyResult<Owned<Str>> {
        template::fill(self, Source::Arguments(args))
    }

    /// A copy with each `{field}` replaced by the item of `mapping` that it names.
    #[method]
    fn format_map(&self, mapping: &Object) -> PyResult<Owned<Str>> {
        template::fill(self, Source::Mapping(mapping))
    }

    /// The text laid out as the specification says.
    #[method]
    fn __format__(&self, format_spec: &Str) -> PyResult<Owned<Str>> {
        format::by_spec(self, format_spec, Subject::Text, |out, spec| format::write_str(out, self, spec))
    }

    #[method]
    fn __getnewargs__(&self) -> impl IntoPy {
        (with_units!(self, |units| Self::from_units(units)),)
    }

    /// The bytes that the string takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.memory_size()
    }
}

impl Object {
    /// Hands `join` the items of an iterable.
    pub fn with_items_to_join<R>(&self, join: impl FnOnce(&[Owned]) -> PyResult<R>) -> PyResult<R> {
        match self.exact::<Tuple>() {
            Some(tuple) => join(tuple.items()),
            None if self.is_iterable() => {
                let items = self.to_vec()?;
                let joined = join(&items)?;
                if self.exact::<List>().is_some_and(|list| list.len() != items.len()) {
                    return Err(raise!(RuntimeError, "sequence changed size during iteration"));
                }
                Ok(joined)
            }
            None => Err(raise!(TypeError, "can only join an iterable")),
        }
    }
}
