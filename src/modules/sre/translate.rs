//! Reads the code that `re._compiler` emits and builds a [`Program`]. Code of any other shape is refused, so the
//! matcher never meets a bad target or register.

use super::class::{Bits, Category, Class, Member, Members, Rules};
use super::program::{Anchor, Appetite, Item, Program, Step, UNBOUNDED};
use crate::heap::HeapVec;
use crate::object::{PyResult, Raised, check_stack, poll};

/// The version of the code, which `re` compares with its own.
pub const MAGIC: u32 = 20230612;
pub const MAX_GROUPS: usize = i32::MAX as usize / 2;

/// Numbers names from zero, as `re._constants` does.
macro_rules! opcodes {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        enum Opcode { $($name),* }
        const OPCODES: &[Opcode] = &[$(Opcode::$name),*];
    };
}

opcodes! {
    Failure Success Any AnyAll Assert AssertNot At Branch Category Charset BigCharset GroupRef GroupRefExists In Info
    Jump Literal Mark MaxUntil MinUntil NotLiteral Negate Range Repeat RepeatOne Subpattern MinRepeatOne AtomicGroup
    PossessiveRepeat PossessiveRepeatOne
    GroupRefIgnore InIgnore LiteralIgnore NotLiteralIgnore
    GroupRefLocIgnore InLocIgnore LiteralLocIgnore NotLiteralLocIgnore
    GroupRefUniIgnore InUniIgnore LiteralUniIgnore NotLiteralUniIgnore RangeUniIgnore
}

impl Opcode {
    /// The plain form of an opcode, and the rules by which this form ignores case.
    fn split_case(self) -> (Self, Option<Rules>) {
        let plain = [Self::GroupRef, Self::In, Self::Literal, Self::NotLiteral];
        match (self as usize).checked_sub(Self::GroupRefIgnore as usize) {
            Some(rank @ ..12) => (plain[rank % 4], Some([Rules::Ascii, Rules::Locale, Rules::Unicode][rank / 4])),
            _ => (self, None),
        }
    }
}

const ANCHORS: [Anchor; 12] = [
    Anchor::TextStart,
    Anchor::LineStart,
    Anchor::TextStart,
    Anchor::Boundary(Rules::Ascii),
    Anchor::NoBoundary(Rules::Ascii),
    Anchor::LastLineEnd,
    Anchor::LineEnd,
    Anchor::TextEnd,
    Anchor::Boundary(Rules::Locale),
    Anchor::NoBoundary(Rules::Locale),
    Anchor::Boundary(Rules::Unicode),
    Anchor::NoBoundary(Rules::Unicode),
];

/// Each has two numbers: its own, then its negation's.
const CATEGORIES: [(Category, Rules); 9] = [
    (Category::Digit, Rules::Ascii),
    (Category::Space, Rules::Ascii),
    (Category::Word, Rules::Ascii),
    (Category::LineBreak, Rules::Ascii),
    (Category::Word, Rules::Locale),
    (Category::Digit, Rules::Unicode),
    (Category::Space, Rules::Unicode),
    (Category::Word, Rules::Unicode),
    (Category::LineBreak, Rules::Unicode),
];

fn invalid() -> Raised {
    raise!(RuntimeError, "invalid SRE code")
}

fn require(condition: bool) -> PyResult<()> {
    if condition { Ok(()) } else { Err(invalid()) }
}

/// The unread part of a stretch of code.
#[derive(Clone, Copy)]
struct Code<'a>(&'a [u32]);

impl<'a> Code<'a> {
    fn take(&mut self, count: usize) -> PyResult<&'a [u32]> {
        self.0.split_off(..count).ok_or_else(invalid)
    }

    fn word(&mut self) -> PyResult<u32> {
        Ok(self.take(1)?[0])
    }

    fn opcode(&mut self) -> PyResult<Opcode> {
        OPCODES.get(self.word()? as usize).copied().ok_or_else(invalid)
    }

    fn accept(&mut self, opcode: Opcode) -> bool {
        self.0.first() == Some(&(opcode as u32)) && self.0.split_off_first().is_some()
    }

    /// A stretch that starts with its own length, counted from `behind` words before that.
    fn block(&mut self, behind: usize) -> PyResult<Self> {
        let length = (self.word()? as usize).checked_sub(1 + behind).ok_or_else(invalid)?;
        self.take(length).map(Code)
    }

    /// The stretch without its last word, which must be `opcode`.
    fn ending_in(mut self, opcode: Opcode) -> PyResult<Self> {
        require(self.0.split_off_last() == Some(&(opcode as u32))).map(|()| self)
    }

    fn bounds(&mut self) -> PyResult<(u32, u32)> {
        let (min, max) = (self.word()?, self.word()?);
        require(min <= max).map(|()| (min, max))
    }

    fn bits(&mut self) -> PyResult<Bits> {
        let words = self.take(8)?;
        Ok(Bits(std::array::from_fn(|index| words[index])))
    }

    /// Reads one part of a class into `members`.
    fn member(&mut self, members: &mut Members) -> PyResult<()> {
        let member = match self.opcode()? {
            Opcode::Literal => return self.word().and_then(|code| members.ranges.add(code, code)),
            Opcode::Range => return members.ranges.add(self.word()?, self.word()?),
            Opcode::RangeUniIgnore => return members.ranges_or_upper.add(self.word()?, self.word()?),
            Opcode::Category => {
                let number = self.word()? as usize;
                let &(category, rules) = CATEGORIES.get(number / 2).ok_or_else(invalid)?;
                Member::Category { category, rules, negated: number % 2 == 1 }
            }
            Opcode::Charset => Member::Small(self.bits()?),
            Opcode::BigCharset => {
                let (count, mut blocks_by_page, mut blocks) = (self.word()?, HeapVec::new(), HeapVec::new());
                self.take(64)?.iter().try_for_each(|word| blocks_by_page.extend_from_slice(&word.to_ne_bytes()))?;
                (0..count).try_for_each(|_| blocks.push(self.bits()?))?;
                require(blocks_by_page.iter().all(|&block| u32::from(block) < count))?;
                Member::Large { blocks_by_page, blocks }
            }
            _ => return Err(invalid()),
        };
        members.others.push(member)
    }
}

/// Builds the program for a pattern with `groups` capturing groups.
pub fn translate(code: &[u32], groups: usize) -> PyResult<Program> {
    require(groups <= MAX_GROUPS && code.len() <= MAX_GROUPS)?;
    let mut program = Program::new(groups);
    let mut code = Code(code).ending_in(Opcode::Success)?;
    if code.accept(Opcode::Info) {
        // The rest of the summary is a prefix or a first set, which `analyze` finds in more cases.
        program.min_length = code.block(0)?.take(3)?[1] as usize;
    }
    program.whole_sequence(code)?;
    program.emit(Step::Accept)?;
    program.analyze()?;
    Ok(program)
}

/// The methods that read a construct answer whether it always consumes a character.
impl Program {
    fn here(&self) -> u32 {
        self.steps.len() as u32
    }

    fn emit(&mut self, step: Step) -> PyResult<usize> {
        self.steps.push(step).map(|()| self.steps.len() - 1)
    }

    /// Leaves room for a step whose target is not yet known.
    fn gap(&mut self) -> PyResult<usize> {
        self.emit(Step::Fail)
    }

    fn register_pair(&mut self) -> u32 {
        self.registers += 2;
        self.registers as u32 - 2
    }

    fn start_mark(&self, code: &mut Code) -> PyResult<u32> {
        let group = code.word()?;
        require((group as usize) < self.groups).map(|()| 2 * group)
    }

    fn whole_sequence(&mut self, mut code: Code) -> PyResult<bool> {
        let consumes = self.sequence(&mut code)?;
        require(code.0.is_empty()).map(|()| consumes)
    }

    /// Reads up to the end of the code, or up to a jump.
    fn sequence(&mut self, code: &mut Code) -> PyResult<bool> {
        check_stack(" while compiling a pattern")?;
        let mut consumes = false;
        while code.0.first().is_some_and(|&word| word != Opcode::Jump as u32) {
            poll()?;
            consumes |= self.construct(code)?;
        }
        Ok(consumes)
    }

    fn construct(&mut self, code: &mut Code) -> PyResult<bool> {
        let mut from_opcode = *code;
        let (opcode, ignore_case) = code.opcode()?.split_case();
        let step = match opcode {
            Opcode::Failure => Step::Fail,
            Opcode::At => Step::At(*ANCHORS.get(code.word()? as usize).ok_or_else(invalid)?),
            Opcode::Mark => {
                let mark = code.word()?;
                require((mark as usize) < 2 * self.groups)?;
                Step::Mark(mark)
            }
            Opcode::GroupRef => Step::Again { mark: self.start_mark(code)?, ignore_case },
            Opcode::RepeatOne => self.run(code, Appetite::Greedy)?,
            Opcode::MinRepeatOne => self.run(code, Appetite::Lazy)?,
            Opcode::PossessiveRepeatOne => self.run(code, Appetite::Possessive)?,
            Opcode::Branch => return self.alternatives(code),
            Opcode::GroupRefExists => return self.conditional(code),
            Opcode::Assert | Opcode::AssertNot => return self.assertion(code, opcode == Opcode::AssertNot),
            Opcode::AtomicGroup => {
                let body = code.block(0)?.ending_in(Opcode::Success)?;
                return self.atomic(|program| program.whole_sequence(body));
            }
            Opcode::Repeat | Opcode::PossessiveRepeat => {
                let mut body = code.block(0)?;
                let bounds = body.bounds()?;
                let body = move |program: &mut Self| program.whole_sequence(body);
                return match (opcode, code.opcode()?) {
                    (Opcode::Repeat, Opcode::MaxUntil) => self.repeat(bounds, false, body),
                    (Opcode::Repeat, Opcode::MinUntil) => self.repeat(bounds, true, body),
                    (Opcode::PossessiveRepeat, Opcode::Success) => {
                        self.atomic(|program| program.repeat(bounds, false, |program| program.atomic(body)))
                    }
                    _ => Err(invalid()),
                };
            }
            _ => {
                let item = self.item(&mut from_opcode)?;
                *code = from_opcode;
                if let Item::Is(literal) = item { Step::Literal(literal) } else { Step::One(item) }
            }
        };
        self.emit(step)?;
        Ok(matches!(step, Step::Literal(_) | Step::One(_) | Step::Run { min: 1.., .. }))
    }

    fn item(&mut self, code: &mut Code) -> PyResult<Item> {
        let (opcode, ignore_case) = code.opcode()?.split_case();
        let mut members = Members::default();
        let mut negated = opcode == Opcode::NotLiteral;
        match (opcode, ignore_case) {
            (Opcode::Any, _) => return Ok(Item::IsNot(0x0A)),
            (Opcode::AnyAll, _) => return Ok(Item::Any),
            (Opcode::Literal, None) => return code.word().map(Item::Is),
            (Opcode::NotLiteral, None) => return code.word().map(Item::IsNot),
            (Opcode::Literal | Opcode::NotLiteral, _) => code.word().and_then(|only| members.ranges.add(only, only))?,
            // An empty class.
            (Opcode::Failure, _) => {}
            (Opcode::In, _) => {
                let mut set = code.block(0)?.ending_in(Opcode::Failure)?;
                negated = set.accept(Opcode::Negate);
                while !set.0.is_empty() {
                    set.member(&mut members)?;
                }
            }
            _ => return Err(invalid()),
        }
        self.classes.push(Class::new(members, negated, ignore_case))?;
        Ok(Item::In(self.classes.len() as u32 - 1))
    }

    fn run(&mut self, code: &mut Code, appetite: Appetite) -> PyResult<Step> {
        let mut body = code.block(0)?.ending_in(Opcode::Success)?;
        let ((min, max), item) = (body.bounds()?, self.item(&mut body)?);
        require(body.0.is_empty()).map(|()| Step::Run { item, min, max, appetite })
    }

    fn alternatives(&mut self, code: &mut Code) -> PyResult<bool> {
        let (mut exits, mut consumes) = (HeapVec::new(), true);
        while !code.accept(Opcode::Failure) {
            let mut body = code.block(0)?;
            let fork = self.gap()?;
            consumes &= self.sequence(&mut body)?;
            let (Opcode::Jump, distance, []) = (body.opcode()?, body.word()?, body.0) else { return Err(invalid()) };
            exits.push((self.gap()?, (code.0.len() + 1).checked_sub(distance as usize)))?;
            self.steps[fork] = Step::Fork { first: fork as u32 + 1, second: self.here() };
        }
        self.emit(Step::Fail)?;
        for &(exit, left_after_jump) in exits.iter() {
            require(left_after_jump == Some(code.0.len()))?;
            self.steps[exit] = Step::Jump(self.here());
        }
        Ok(consumes)
    }

    fn conditional(&mut self, code: &mut Code) -> PyResult<bool> {
        let (mark, mut present) = (self.start_mark(code)?, code.block(1)?);
        let test = self.gap()?;
        let consumes = self.sequence(&mut present)?;
        let exit = self.gap()?;
        self.steps[test] = Step::IfGroup { mark, otherwise: self.here() };
        let absent = match present.0 {
            [] => &[],
            &[_jump, distance @ 1..=u32::MAX] => code.take(distance as usize - 1)?,
            _ => return Err(invalid()),
        };
        let consumes = self.whole_sequence(Code(absent))? && consumes;
        self.steps[exit] = Step::Jump(self.here());
        Ok(consumes)
    }

    fn assertion(&mut self, code: &mut Code, negated: bool) -> PyResult<bool> {
        let mut body = code.block(0)?.ending_in(Opcode::Success)?;
        let register = self.register_pair();
        self.emit(Step::Remember { register })?;
        let fork = negated.then(|| self.gap()).transpose()?;
        if let distance @ 1.. = body.word()? {
            self.emit(Step::Retreat(distance))?;
        }
        self.whole_sequence(body)?;
        self.emit(Step::Commit { register, rewind: true })?;
        if let Some(fork) = fork {
            self.emit(Step::Fail)?;
            self.steps[fork] = Step::Fork { first: fork as u32 + 1, second: self.here() };
        }
        Ok(false)
    }

    fn atomic(&mut self, body: impl FnOnce(&mut Self) -> PyResult<bool>) -> PyResult<bool> {
        let register = self.register_pair();
        self.emit(Step::Remember { register })?;
        let consumes = body(self)?;
        self.emit(Step::Commit { register, rewind: false })?;
        Ok(consumes)
    }

    fn repeat(
        &mut self,
        (min, max): (u32, u32),
        lazy: bool,
        body: impl FnOnce(&mut Self) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let (entry, head, pass) = (self.gap()?, self.gap()?, self.gap()?);
        let start = self.here();
        let consumes = body(self)?;
        let end = self.gap()?;
        let exit = self.here();
        let fork =
            if lazy { Step::Fork { first: exit, second: start } } else { Step::Fork { first: start, second: exit } };
        // `?`, `*` and `+` need no count, unless a pass can be empty.
        (self.steps[entry], self.steps[end]) = match (min, max) {
            (0, 1) => (fork, Step::Jump(exit)),
            (0, UNBOUNDED) if consumes => (fork, fork),
            (1, UNBOUNDED) if consumes => (Step::Jump(start), fork),
            _ => {
                let register = self.register_pair();
                self.steps[head] = Step::Loop { register, min, max, lazy, exit };
                self.steps[pass] = Step::OptionalPass { register };
                (Step::EnterLoop { register }, Step::Jump(head as u32))
            }
        };
        Ok(consumes && min > 0)
    }
}
