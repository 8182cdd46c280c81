//! `sub`, and the templates that it fills in.

use std::ops::Range;

use super::found::{Match, no_such_group};
use super::matcher::Mode;
use super::pattern::Pattern;
use super::subject::Subject;
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::str::Units;
use crate::types::text::{Sink, search};

/// Text of the same kind as a subject, under construction.
pub struct Output {
    text: StrBuilder,
    bytes: Option<HeapVec<u8>>,
    /// How many pieces there have been, for the error that names a wrong one.
    pieces: usize,
}

impl Output {
    pub fn like(subject: &Subject) -> Self {
        Self { text: StrBuilder::new(), bytes: (!subject.is_text()).then(HeapVec::new), pieces: 0 }
    }

    #[inline]
    fn put(&mut self, units: Units<'_>) -> PyResult<()> {
        self.pieces += 1;
        with_units!(units, |units| match &mut self.bytes {
            Some(bytes) => bytes.put_units(units),
            None => self.text.put_units(units),
        })
    }

    #[inline]
    fn put_part(&mut self, subject: &Subject, range: Range<usize>) -> PyResult<()> {
        let range = range.start..range.end.min(subject.units().len());
        if range.is_empty() { Ok(()) } else { self.put(subject.units().slice(range)) }
    }

    fn put_object(&mut self, piece: &Object) -> PyResult<()> {
        let wanted = match (&self.bytes, piece.downcast::<Str>()) {
            (None, Some(text)) => return self.put(text.units()),
            (None, None) => "str instance",
            (Some(_), _) if piece.has_buffer() => return self.put(Units::One(&piece.extract::<BytesLike<'_>>()?)),
            (Some(_), _) => "a bytes-like object",
        };
        Err(raise!(TypeError, "sequence item {}: expected {wanted}, {} found", self.pieces, piece.type_name()))
    }

    pub fn finish(self) -> PyResult<Owned> {
        self.bytes.map_or_else(|| self.text.finish().into_py(), IntoPy::into_py)
    }
}

#[layout]
pub struct Template {
    base: Object,
    opening: Owned,
    /// The number of a group, and the text after it.
    rest: HeapVec<(usize, Owned)>,
}

#[class(name = "_sre.SRE_Template", flags(DISALLOW_INSTANTIATION))]
impl Template {
    pub fn new(items: &[Owned]) -> PyResult<Owned<Self>> {
        let invalid = || raise!(TypeError, "invalid template");
        let (opening, rest) = items.split_first().filter(|(_, rest)| rest.len() % 2 == 0).ok_or_else(invalid)?;
        let rest = HeapVec::try_collect(rest.as_chunks().0.iter().map(|[number, text]| {
            let number =
                number.required_int()?.to_i64().and_then(|number| usize::try_from(number).ok()).ok_or_else(invalid)?;
            Ok((number, text.clone()))
        }))?;
        Self { base: Object::blank(), opening: opening.clone(), rest }.allocate()
    }

    /// Has `re` parse a template. It caches them, and so needs one that can be hashed.
    pub fn compile(pattern: &Pattern, source: &Object) -> PyResult<Owned<Self>> {
        let source = match source.downcast::<Str>() {
            Some(text) => text.to_exact().into_py()?,
            None if source.has_buffer() => source.to_bytes().into_py()?,
            None => source.retain(),
        };
        let compiled = crate::runtime::import_from("re", name!("_compile_template"))?.call(&[pattern, &source])?;
        let refuse = |other: Owned| {
            raise!(RuntimeError, "the result of compiling a replacement string is {}", other.type_name())
        };
        compiled.downcast_into().map_err(refuse)
    }

    pub fn expand(
        &self,
        subject: &Subject,
        groups: usize,
        span: impl Fn(usize) -> Option<Range<usize>>,
        out: &mut Output,
    ) -> PyResult<()> {
        out.put_object(&self.opening)?;
        for (number, text) in &self.rest {
            if *number > groups {
                return Err(no_such_group());
            }
            out.put_part(subject, span(*number).unwrap_or_default())?;
            out.put_object(text)?;
        }
        Ok(())
    }
}

enum Replacement<'a> {
    Literal(&'a Object),
    Template(Owned<Template>),
    Function(&'a Object),
}

impl<'a> Replacement<'a> {
    fn read(pattern: &Pattern, replacement: &'a Object) -> PyResult<Self> {
        if replacement.is_callable() {
            return Ok(Self::Function(replacement));
        }
        let is_literal = |text: Subject| with_units!(text, |units| search::find_code(units, b'\\'.into()).is_none());
        if Subject::new(replacement).catch(exc::TypeError)?.is_some_and(is_literal) {
            return Ok(Self::Literal(replacement));
        }
        Template::compile(pattern, replacement).map(Self::Template)
    }
}

#[methods(SUBSTITUTION)]
impl Pattern {
    /// A copy with each match replaced, or only the first `count`. `repl` is a template, or a function of the match.
    #[method]
    fn sub(&self, #[named] repl: &Object, string: &Object, #[default(0)] count: isize) -> PyResult<Owned> {
        Ok(self.subn(repl, string, count)?.0)
    }

    /// The result of `sub`, and the number of replacements.
    #[method]
    fn subn(&self, #[named] repl: &Object, string: &Object, #[default(0)] count: isize) -> PyResult<(Owned, isize)> {
        let replacement = Replacement::read(self, repl)?;
        let mut scan = self.scan(string, 0, isize::MAX)?;
        let (mut out, mut start, mut done) = (Output::like(&scan.subject), 0, 0);
        while (count == 0 || done < count)
            && let Some(whole) = scan.next(Mode::Search)?
        {
            poll()?;
            out.put_part(&scan.subject, start..whole.start)?;
            (start, done) = (whole.end, done + 1);
            match &replacement {
                Replacement::Literal(text) => out.put_object(text)?,
                Replacement::Template(template) => {
                    template.expand(
                        &scan.subject,
                        self.program.groups,
                        |number| scan.span(&whole, number),
                        &mut out,
                    )?;
                }
                Replacement::Function(function) => {
                    let text = function.call(&[&*Match::new(&scan, whole)?])?;
                    text.unless_none().map_or(Ok(()), |text| out.put_object(text))?;
                }
            }
        }
        let tail = start..scan.limits.1;
        if done == 0 {
            return Ok((scan.subject.part(tail)?, 0));
        }
        out.put_part(&scan.subject, tail)?;
        Ok((out.finish()?, done))
    }
}
