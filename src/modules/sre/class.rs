//! Sets of characters: what one step of a pattern accepts.

use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::os::locale;
use rvm_unicode as unicode;

/// A set of the characters below 256.
#[derive(Clone, Copy, Default)]
pub struct Bits(pub [u32; 8]);

impl Bits {
    pub const ALL: Self = Self([u32::MAX; 8]);

    pub fn from_fn(contains: impl Fn(u32) -> bool) -> Self {
        let word = |first: u32| (0..32).fold(0, |word, bit| word | u32::from(contains(first + bit)) << bit);
        Self(std::array::from_fn(|index| word(32 * index as u32)))
    }

    /// The set of one character, which is empty for a character past 255.
    pub fn of(code: u32) -> Self {
        Self(std::array::from_fn(|index| u32::from(code / 32 == index as u32) << (code % 32)))
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 32)] >> (byte % 32) & 1 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    pub fn complement(self) -> Self {
        Self(self.0.map(|word| !word))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(left, right)| left & right != 0)
    }
}

/// Whose idea of letters and case applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Ascii,
    Locale,
    Unicode,
}

impl Rules {
    #[inline]
    pub fn lower(self, code: u32) -> u32 {
        match (self, u8::try_from(code)) {
            (Self::Locale, Ok(byte)) => locale::to_lower(byte).into(),
            (Self::Unicode, _) if code >= 0x80 => unicode::to_lower(code).first(),
            (_, Ok(byte)) => byte.to_ascii_lowercase().into(),
            _ => code,
        }
    }

    #[inline]
    pub fn is_word(self, code: u32) -> bool {
        code == u32::from(b'_')
            || match self {
                Self::Ascii => code < 0x80 && unicode::is_alphanumeric(code),
                Self::Locale => u8::try_from(code).is_ok_and(locale::is_alphanumeric),
                Self::Unicode => unicode::is_alphanumeric(code),
            }
    }
}

/// `\d`, `\s`, `\w` and their kin.
#[derive(Clone, Copy)]
pub enum Category {
    Digit,
    Space,
    Word,
    LineBreak,
}

impl Category {
    fn contains(self, rules: Rules, code: u32) -> bool {
        match (self, rules) {
            (Self::Word, _) => rules.is_word(code),
            (Self::Digit, Rules::Unicode) => unicode::is_decimal(code),
            (Self::Digit, _) => matches!(code, 0x30..=0x39),
            (Self::Space, Rules::Unicode) => unicode::is_space(code),
            (Self::Space, _) => matches!(code, 0x09..=0x0D | 0x20),
            (Self::LineBreak, Rules::Unicode) => unicode::is_line_break(code),
            (Self::LineBreak, _) => code == 0x0A,
        }
    }
}

/// Ranges of characters. There may be any number, and a run is scanned without a poll, so they are searched by halves.
#[derive(Default)]
pub struct Ranges(HeapVec<(u32, u32)>);

impl Ranges {
    pub fn add(&mut self, first: u32, last: u32) -> PyResult<()> {
        if first <= last { self.0.push((first, last)) } else { Ok(()) }
    }

    /// Puts them in order and joins those that overlap, as `contains` needs.
    fn join(&mut self) {
        self.0.sort_unstable();
        let mut count = 0;
        for index in 0..self.0.len() {
            let (first, last) = self.0[index];
            match self.0[..count].last_mut() {
                Some((_, end)) if first <= *end => *end = last.max(*end),
                _ => (self.0[count], count) = ((first, last), count + 1),
            }
        }
        self.0.truncate(count);
    }

    #[inline]
    fn contains(&self, code: u32) -> bool {
        self.0.get(self.0.partition_point(|&(_, last)| last < code)).is_some_and(|&(first, _)| first <= code)
    }

    /// Their characters below 256.
    fn narrow_part(&self) -> Bits {
        let codes = self.0.iter().flat_map(|&(first, last)| first..=last.min(0xFF));
        codes.map(Bits::of).fold(Bits::default(), Bits::union)
    }
}

/// A part of a class that is not a range.
pub enum Member {
    Category {
        category: Category,
        rules: Rules,
        negated: bool,
    },
    Small(Bits),
    /// A set of the characters below 65536: for each high byte, the number of the block that holds its low bytes.
    Large {
        blocks_by_page: HeapVec<u8>,
        blocks: HeapVec<Bits>,
    },
}

impl Member {
    /// Its characters below 256.
    fn narrow_part(&self) -> Bits {
        match *self {
            Self::Small(bits) => bits,
            _ => Bits::from_fn(|code| self.contains(code)),
        }
    }

    fn contains(&self, code: u32) -> bool {
        match self {
            &Self::Category { category, rules, negated } => category.contains(rules, code) != negated,
            Self::Small(bits) => u8::try_from(code).is_ok_and(|byte| bits.contains(byte)),
            Self::Large { blocks_by_page, blocks } => {
                let block = blocks_by_page.get(code as usize >> 8).and_then(|&block| blocks.get(usize::from(block)));
                block.is_some_and(|bits| bits.contains(code as u8))
            }
        }
    }
}

/// What a class lists, before negation and case are taken into account.
#[derive(Default)]
pub struct Members {
    pub ranges: Ranges,
    /// Ranges that also take the characters whose upper case is in them.
    pub ranges_or_upper: Ranges,
    pub others: HeapVec<Member>,
}

impl Members {
    #[inline]
    fn contains(&self, code: u32) -> bool {
        self.others.iter().any(|member| member.contains(code))
            || self.ranges.contains(code)
            || !self.ranges_or_upper.0.is_empty() && self.has_in_either_case(code)
    }

    fn has_in_either_case(&self, code: u32) -> bool {
        self.ranges_or_upper.contains(code) || self.ranges_or_upper.contains(unicode::to_upper(code).first())
    }

    /// Its characters below 256.
    fn narrow_part(&self) -> Bits {
        if !self.ranges_or_upper.0.is_empty() {
            return Bits::from_fn(|code| self.contains(code));
        }
        self.others.iter().map(Member::narrow_part).fold(self.ranges.narrow_part(), Bits::union)
    }

    /// True only if it has no character past 255.
    fn is_narrow(&self) -> bool {
        let is_narrow = |member: &Member| match member {
            Member::Category { rules, negated, .. } => *rules != Rules::Unicode && !negated,
            other => matches!(other, Member::Small(_)),
        };
        self.ranges.0.iter().all(|&(_, last)| last < 0x100)
            && self.ranges_or_upper.0.is_empty()
            && self.others.iter().all(is_narrow)
    }
}

/// A set of characters, with the answers for the first 256 worked out beforehand.
pub struct Class {
    members: Members,
    negated: bool,
    ignore_case: Option<Rules>,
    /// Exact for the characters below `tabulated`, and otherwise full.
    pub bits: Bits,
    /// 256, or 0 if the answers depend on the locale at the time of matching.
    tabulated: u32,
}

impl Class {
    pub fn new(mut members: Members, negated: bool, ignore_case: Option<Rules>) -> Self {
        members.ranges.join();
        members.ranges_or_upper.join();
        let uses_locale = ignore_case == Some(Rules::Locale)
            || members.others.iter().any(|member| matches!(member, Member::Category { rules: Rules::Locale, .. }));
        let mut class = Self { members, negated, ignore_case, bits: Bits::ALL, tabulated: 0 };
        if !uses_locale {
            let listed = class.members.narrow_part();
            class.bits = match ignore_case {
                None if negated => listed.complement(),
                None => listed,
                Some(rules) => Bits::from_fn(|code| match u8::try_from(rules.lower(code)) {
                    Ok(lower) => listed.contains(lower) != negated,
                    Err(_) => class.evaluate(code),
                }),
            };
            class.tabulated = 256;
        }
        class
    }

    #[inline(always)]
    pub fn contains(&self, code: u32) -> bool {
        if code < self.tabulated { self.bits.contains(code as u8) } else { self.evaluate(code) }
    }

    /// False only if no character past 255 belongs.
    pub fn may_be_wide(&self) -> bool {
        self.negated || self.ignore_case == Some(Rules::Unicode) || !self.members.is_narrow()
    }

    #[inline(never)]
    fn evaluate(&self, code: u32) -> bool {
        let listed = |code| self.members.contains(code);
        let found = match (self.ignore_case, u8::try_from(code)) {
            (None, _) => listed(code),
            (Some(Rules::Locale), Ok(byte)) => {
                listed(code) || listed(locale::to_lower(byte).into()) || listed(locale::to_upper(byte).into())
            }
            (Some(rules), _) => listed(rules.lower(code)),
        };
        found != self.negated
    }
}
