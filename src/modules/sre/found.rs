//! `re.Match`.

use std::ops::Range;

use super::pattern::{Pattern, Scan};
use super::subject::Subject;
use super::substitution::{Output, Template};
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;

/// The span of a group that took no part.
const NOWHERE: (isize, isize) = (-1, -1);

#[layout]
pub struct Match {
    base: Object,
    pattern: Owned<Pattern>,
    string: Held<Object>,
    limits: (usize, usize),
    last_group: Option<usize>,
    whole: (isize, isize),
    /// From group 1 on.
    spans: HeapVec<(isize, isize)>,
}

/// What a pattern found.
#[class(
    name = "re.Match", flags(DISALLOW_INSTANTIATION),
    fields = fields!(Match: c"re" readonly pattern, c"string" readonly string), include(SUBSCRIPTABLE),
    ends_quietly = true
)]
impl Match {
    pub fn new(scan: &Scan, whole: Range<usize>) -> PyResult<Owned<Self>> {
        let span = |number| scan.span(&whole, number).map_or(NOWHERE, |span| (span.start as isize, span.end as isize));
        Self {
            base: Object::blank(),
            pattern: scan.pattern.clone(),
            string: Held::new(scan.subject.object.clone()),
            limits: scan.limits,
            last_group: scan.last_group(),
            whole: span(0),
            spans: HeapVec::collect((1..scan.pattern.program.groups + 1).map(span))?,
        }
        .allocate()
    }

    /// The number of the group that an index or a name stands for, which is 0 if there is neither.
    #[inline]
    fn number(&self, group: Option<&Object>) -> PyResult<usize> {
        let number = match group {
            None => 0,
            Some(index) if index.has_index() => index.to_isize_clamped()?,
            Some(_) if self.pattern.numbers_by_name.is_empty() => -1,
            Some(name) => self.pattern.numbers_by_name.get(name)?.map_or(Ok(-1), |number| number.to_isize_clamped())?,
        };
        usize::try_from(number).ok().filter(|&number| number <= self.spans.len()).ok_or_else(no_such_group)
    }

    #[inline]
    fn ends(&self, number: usize) -> (isize, isize) {
        if number == 0 { self.whole } else { self.spans[number - 1] }
    }

    fn range(&self, number: usize) -> Option<Range<usize>> {
        Some(self.ends(number)).filter(|&ends| ends != NOWHERE).map(|(start, end)| start as usize..end as usize)
    }

    #[inline]
    fn text(&self, number: usize, default: &Object) -> PyResult<Owned> {
        self.range(number).map_or_else(|| Ok(default.retain()), |range| Subject::new(&self.string.get())?.part(range))
    }

    #[slot]
    fn subscript(&self, group: &Object) -> PyResult<Owned> {
        self.text(self.number(Some(group))?, none())
    }

    /// The text of a group, by number or name, or a tuple of several. Group 0, the default, is the whole match.
    #[method]
    fn group(&self, #[rest] groups: &[&Object]) -> PyResult<Owned> {
        match groups {
            [] => self.text(0, none()),
            [only] => self.subscript(only),
            _ => Tuple::try_collect(groups.iter().map(|group| self.subscript(group))).into_py(),
        }
    }

    /// The texts of all groups, with `default` for those that took no part.
    #[method]
    fn groups(
        &self,
        #[named]
        #[default(None)]
        default: Option<&Object>,
    ) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect((1..self.spans.len() + 1).map(|number| self.text(number, default.unwrap_or(none()))))
    }

    /// The texts of the named groups, with `default` for those that took no part.
    #[method]
    fn groupdict(
        &self,
        #[named]
        #[default(None)]
        default: Option<&Object>,
    ) -> PyResult<Owned<Dict>> {
        let texts = Dict::with_capacity(self.pattern.numbers_by_name.len())?;
        for (name, number) in self.pattern.numbers_by_name.entries() {
            texts.set(&name, &*self.text(self.number(Some(&number))?, default.unwrap_or(none()))?)?;
        }
        Ok(texts)
    }

    /// Where a group starts, or -1 if it took no part.
    #[method]
    fn start(&self, group: Option<&Object>) -> PyResult<isize> {
        Ok(self.span(group)?.0)
    }

    /// Where a group ends, or -1 if it took no part.
    #[method]
    fn end(&self, group: Option<&Object>) -> PyResult<isize> {
        Ok(self.span(group)?.1)
    }

    /// The start and the end of a group.
    #[method]
    fn span(&self, group: Option<&Object>) -> PyResult<(isize, isize)> {
        Ok(self.ends(self.number(group)?))
    }

    /// A template with its escapes and references to groups filled in, as `sub` does.
    #[method]
    fn expand(&self, #[named] template: &Object) -> PyResult<Owned> {
        let (template, subject) = (Template::compile(&self.pattern, template)?, Subject::new(&self.string.get())?);
        let mut out = Output::like(&subject);
        template.expand(&subject, self.spans.len(), |number| self.range(number), &mut out)?;
        out.finish()
    }

    /// The spans of the match and of all groups.
    #[getter]
    fn regs(&self) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect((0..self.spans.len() + 1).map(|number| self.ends(number)))
    }

    /// Where the search started.
    #[getter]
    fn pos(&self) -> usize {
        self.limits.0
    }

    /// Where the search had to end.
    #[getter]
    fn endpos(&self) -> usize {
        self.limits.1
    }

    /// The number of the group that closed last, or None.
    #[getter]
    fn lastindex(&self) -> Option<usize> {
        self.last_group
    }

    /// The name of the group that closed last, or None.
    #[getter]
    fn lastgroup(&self) -> Option<&Object> {
        self.pattern.names_by_number.as_slice().get(self.last_group?).copied()
    }

    #[method]
    fn __copy__(&self) -> &Self {
        self
    }

    #[method]
    fn __deepcopy__(&self, #[name("memo")] _memo: &Object) -> &Self {
        self
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let ((start, end), text) = (self.whole, self.text(0, none())?.repr()?);
        Str::format(format_args!("<re.Match object; span=({start}, {end}), match={text:.50}>"))
    }
}

pub fn no_such_group() -> Raised {
    raise!(IndexError, "no such group")
}
