//! `_sre`: the regular expressions that `re` compiles.

mod class;
mod found;
mod matcher;
mod pattern;
mod program;
mod subject;
mod substitution;
mod translate;

use self::class::Rules;
use self::pattern::Pattern;
use self::substitution::Template;
use crate::prelude::*;

pub struct Sre;

fn exec(module: &Module) -> PyResult<()> {
    module.add("MAGIC", translate::MAGIC)?;
    module.add("CODESIZE", size_of::<u32>())?;
    module.add("MAXREPEAT", program::UNBOUNDED)?;
    module.add("MAXGROUPS", translate::MAX_GROUPS)?;
    module.add("copyright", "The regular-expression engine of rvm")
}

/// The matching engine behind `re`.
#[module(name = "_sre", exec = exec)]
impl Sre {
    /// A pattern, from the code that `re._compiler` emits.
    #[function]
    fn compile(
        #[named] pattern: &Object,
        flags: i32,
        code: &List,
        groups: isize,
        groupindex: &Dict,
        indexgroup: &Tuple,
    ) -> PyResult<Owned<Pattern>> {
        let word = |word: Owned| {
            let word = word.extract::<&Int>()?.to_i64().and_then(|word| u32::try_from(word).ok());
            word.ok_or_else(|| raise!(OverflowError, "regular expression code size limit exceeded"))
        };
        let code = HeapVec::try_collect(code.iter().map(word))?;
        Pattern::new(pattern, flags, translate::translate(&code, groups as usize)?, groupindex, indexgroup)
    }

    /// A replacement, from a list of literal texts with the numbers of groups between them.
    #[function]
    fn template(#[name("pattern")] _pattern: &Object, items: &List) -> PyResult<Owned<Template>> {
        Template::new(&items.snapshot()?)
    }

    /// The size of a word of code in bytes.
    #[function]
    fn getcodesize() -> usize {
        size_of::<u32>()
    }

    /// Whether a character is an ASCII letter.
    #[function]
    fn ascii_iscased(character: i32) -> bool {
        u8::try_from(character).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }

    /// Whether a character has another case.
    #[function]
    fn unicode_iscased(character: i32) -> bool {
        let code = character as u32;
        Rules::Unicode.lower(code) != code || rvm_unicode::to_upper(code).first() != code
    }

    /// A character in lower case, if it is an ASCII letter.
    #[function]
    fn ascii_tolower(character: i32) -> i32 {
        Rules::Ascii.lower(character as u32) as i32
    }

    /// A character in lower case.
    #[function]
    fn unicode_tolower(character: i32) -> i32 {
        Rules::Unicode.lower(character as u32) as i32
    }
}
