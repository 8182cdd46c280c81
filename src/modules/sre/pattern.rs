//! `re.Pattern`, and scanning a text for one match after another.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::found::Match;
use super::matcher::{Memory, Mode};
use super::program::Program;
use super::subject::Subject;
use crate::prelude::*;
use crate::types::MappingProxy;
use crate::types::generic_alias::SUBSCRIPTABLE;

const LOCALE: i32 = 4;
const UNICODE: i32 = 32;
const ASCII: i32 = 256;
/// By bit, from the second.
const FLAG_NAMES: [&str; 8] = ["IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];

#[layout]
pub struct Pattern {
    base: Object,
    source: Owned,
    flag_bits: i32,
    /// Whether it is for strings or for bytes. One without a source takes both.
    is_for_text: Option<bool>,
    #[untraced]
    pub program: Program,
    pub numbers_by_name: Owned<Dict>,
    pub names_by_number: Owned<Tuple>,
    /// Kept from the last match, so that the next allocates nothing.
    #[untraced]
    spare_memory: Cell<Memory>,
    #[weaklist]
    weaklist: WeakList,
}

/// A pattern's way through a text.
#[derive(Traverse)]
pub struct Scan {
    pub pattern: Owned<Pattern>,
    pub subject: Subject,
    /// The `pos` and `endpos`.
    pub limits: (usize, usize),
    next_start: usize,
    /// The last match was empty, so the next may not end there too.
    must_advance: bool,
    #[untraced]
    memory: Memory,
}

impl Scan {
    #[inline]
    pub fn next(&mut self, mode: Mode) -> PyResult<Option<Range<usize>>> {
        let (program, end) = (&self.pattern.program, self.limits.1);
        let found = with_units!(self.subject, |units| {
            program.find(&mut self.memory, &units[..end], self.next_start, mode, self.must_advance)
        })?;
        (self.next_start, self.must_advance) =
            found.as_ref().map_or((usize::MAX, false), |span| (span.end, span.is_empty()));
        Ok(found)
    }

    fn next_match(&mut self, mode: Mode) -> PyResult<Option<Owned<Match>>> {
        self.next(mode)?.map(|span| Match::new(self, span)).transpose()
    }

    /// Where a group lies in the last match, which is `whole`.
    #[inline]
    pub fn span(&self, whole: &Range<usize>, number: usize) -> Option<Range<usize>> {
        if number == 0 { Some(whole.clone()) } else { self.memory.group(number) }
    }

    pub fn last_group(&self) -> Option<usize> {
        self.memory.last_group(&self.pattern.program)
    }
}

impl Drop for Scan {
    #[inline]
    fn drop(&mut self) {
        if self.memory.is_small() {
            self.pattern.spare_memory.set(std::mem::take(&mut self.memory));
        }
    }
}

/// A compiled regular expression.
#[class(
    name = "re.Pattern",
    flags(DISALLOW_INSTANTIATION),
    fields = fields!(Pattern: c"pattern" readonly source),
    include(super::substitution::SUBSTITUTION, SUBSCRIPTABLE)
)]
impl Pattern {
    pub fn new(
        source: &Object,
        flag_bits: i32,
        program: Program,
        numbers: &Dict,
        names: &Tuple,
    ) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            source: source.retain(),
            flag_bits,
            is_for_text: source.unless_none().map(Subject::new).transpose()?.map(|source| source.is_text()),
            program,
            numbers_by_name: numbers.retain(),
            names_by_number: names.retain(),
            spare_memory: Cell::default(),
            weaklist: WeakList::empty(),
        }
        .allocate()
    }

    #[inline]
    pub fn scan(&self, string: &Object, start: isize, end: isize) -> PyResult<Scan> {
        let subject = Subject::new(string)?;
        match self.is_for_text {
            Some(true) if !subject.is_text() => {
                return Err(raise!(TypeError, "cannot use a string pattern on a bytes-like object"));
            }
            Some(false) if subject.is_text() => {
                return Err(raise!(TypeError, "cannot use a bytes pattern on a string-like object"));
            }
            _ => {}
        }
        let clip = |index: isize| (index.max(0) as usize).min(subject.units().len());
        let (limits, memory) = ((clip(start), clip(end)), self.spare_memory.take());
        Ok(Scan { pattern: self.retain(), subject, limits, next_start: limits.0, must_advance: false, memory })
    }

    /// The match that starts at `pos`, or None.
    #[method(name = "match")]
    fn match_start(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Owned<Match>>> {
        self.scan(string, pos, endpos)?.next_match(Mode::Match)
    }

    /// The match that reaches from `pos` to `endpos`, or None.
    #[method]
    fn fullmatch(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Owned<Match>>> {
        self.scan(string, pos, endpos)?.next_match(Mode::FullMatch)
    }

    /// The first match from `pos` on, or None.
    #[method]
    fn search(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Owned<Match>>> {
        self.scan(string, pos, endpos)?.next_match(Mode::Search)
    }

    /// A list with an entry for each match: its text, that of the only group, or a tuple of those of all groups.
    #[method]
    fn findall(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<HeapVec<Owned>> {
        let (mut scan, mut found) = (self.scan(string, pos, endpos)?, HeapVec::new());
        while let Some(whole) = scan.next(Mode::Search)? {
            poll()?;
            let group = |number| scan.subject.part(scan.span(&whole, number).unwrap_or_default());
            found.push(match self.program.groups {
                only @ (0 | 1) => group(only)?,
                count => Tuple::try_collect((1..count + 1).map(group))?.into_object(),
            })?;
        }
        Ok(found)
    }

    /// An iterator over the matches, which do not overlap.
    #[method]
    fn finditer(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Owned> {
        let search = self.scanner(string, pos, endpos)?.get_attr(name!("search"))?;
        crate::types::iterator::until_sentinel(&search, none())
    }

    /// An object whose `match` and `search` each go on where the last ended.
    #[method]
    fn scanner(
        &self,
        #[named] string: &Object,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Owned<Scanner>> {
        Scanner { base: Object::blank(), pattern: self.retain(), scan: self.scan(string, pos, endpos)?.into() }
            .allocate()
    }

    /// The texts between the matches, and those of any groups. At most `maxsplit` matches count, unless it is zero.
    #[method]
    fn split(&self, #[named] string: &Object, #[default(0)] maxsplit: isize) -> PyResult<HeapVec<Owned>> {
        let (mut scan, mut parts, mut start) = (self.scan(string, 0, isize::MAX)?, HeapVec::new(), 0);
        for _ in 0..if maxsplit == 0 { isize::MAX } else { maxsplit } {
            let Some(whole) = scan.next(Mode::Search)? else { break };
            poll()?;
            parts.push(scan.subject.part(start..whole.start)?)?;
            for number in 1..=self.program.groups {
                parts.push(scan.span(&whole, number).map(|span| scan.subject.part(span)).into_py()?)?;
            }
            start = whole.end;
        }
        parts.push(scan.subject.part(start..scan.limits.1)?)?;
        Ok(parts)
    }

    /// The flags, with those that the pattern itself sets.
    #[getter]
    fn flags(&self) -> i32 {
        self.flag_bits
    }

    /// The number of groups.
    #[getter]
    fn groups(&self) -> usize {
        self.program.groups
    }

    /// The numbers of the groups that have names.
    #[getter]
    fn groupindex(&self) -> PyResult<Owned> {
        if self.numbers_by_name.is_empty() {
            Dict::new().into_py()
        } else {
            MappingProxy::new(&self.numbers_by_name).into_py()
        }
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
        let is_implied = self.is_for_text == Some(true) && self.flag_bits & (LOCALE | UNICODE | ASCII) == UNICODE;
        let flags = if is_implied { self.flag_bits & !UNICODE } else { self.flag_bits };
        let named =
            FLAG_NAMES.iter().zip(1..).filter(|(_, bit)| flags >> bit & 1 == 1).map(|(name, _)| format!("re.{name}"));
        let unnamed = Some(flags & !0x1FE).filter(|&rest| rest != 0).map(|rest| format!("{rest:#x}"));
        let names = named.chain(unnamed).collect::<Vec<_>>().join("|");
        let comma = if names.is_empty() { "" } else { ", " };
        Str::format(format_args!("re.compile({:.200}{comma}{names})", self.source.repr()?))
    }

    #[slot(hash)]
    fn hash_source(&self) -> PyResult<isize> {
        Ok((self.source.hash()? ^ self.flag_bits as isize) & isize::MAX)
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.exact::<Self>().filter(|_| op.is_equality()) else {
            return or_not_implemented(None::<()>);
        };
        let is_alike = (self.flag_bits, self.is_for_text) == (other.flag_bits, other.is_for_text);
        let is_comparable = self.is(other) || !self.source.is_none();
        or_not_implemented(op.of_equality(is_alike && is_comparable && self.source.equals(&other.source)?))
    }
}

#[layout]
pub struct Scanner {
    base: Object,
    pattern: Owned<Pattern>,
    scan: RefCell<Scan>,
}

#[class(name = "_sre.SRE_Scanner", flags(DISALLOW_INSTANTIATION), fields = fields!(Scanner: c"pattern" readonly pattern))]
impl Scanner {
    fn advance(&self, mode: Mode) -> PyResult<Option<Owned<Match>>> {
        let busy = |_| raise!(ValueError, "regular expression scanner already executing");
        self.scan.try_borrow_mut().map_err(busy)?.next_match(mode)
    }

    /// The match that starts where the last ended, or None.
    #[method(name = "match")]
    fn match_start(&self) -> PyResult<Option<Owned<Match>>> {
        self.advance(Mode::Match)
    }

    /// The next match, or None.
    #[method]
    fn search(&self) -> PyResult<Option<Owned<Match>>> {
        self.advance(Mode::Search)
    }
}
