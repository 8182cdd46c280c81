//! `str.translate` and `str.maketrans`.

use super::Unit;
use crate::prelude::*;
use crate::types::codecs;

/// What a table says of one character.
#[derive(Clone)]
enum Entry {
    Deleted,
    Character(u32),
    Text(Owned<Str>),
}

fn look_up(table: &Object, code: u32) -> PyResult<Entry> {
    let key = code.into_py()?;
    let found = match table.exact::<Dict>() {
        Some(dict) => dict.get(&key)?,
        None => table.get_item(&key).catch(exc::LookupError)?,
    };
    let Some(found) = found else { return Ok(Entry::Character(code)) };
    if let Some(number) = found.downcast::<Int>() {
        let code = number.compact().and_then(|it| u32::try_from(it).ok()).filter(|&code| code <= rvm_unicode::MAX);
        return code
            .map(Entry::Character)
            .ok_or_else(|| raise!(ValueError, "character mapping must be in range(0x110000)"));
    }
    match found.downcast_into::<Str>() {
        Ok(text) => Ok(Entry::Text(text)),
        Err(other) if other.is_none() => Ok(Entry::Deleted),
        Err(_) => Err(raise!(TypeError, "character mapping must return integer, None or str")),
    }
}

fn table_from_dict(source: &Object) -> PyResult<Owned<Dict>> {
    let Some(source) = source.exact::<Dict>() else {
        return Err(raise!(TypeError, "if you give only one argument to maketrans it must be a dict"));
    };
    let table = Dict::with_capacity(source.len())?;
    for (key, value) in source.entries() {
        let key = match key.downcast::<Str>().map(Str::only_char) {
            Some(Some(code)) => code.into_py()?,
            Some(None) => return Err(raise!(ValueError, "string keys in translate table must be of length 1")),
            None if key.is_a::<Int>() => key,
            None => return Err(raise!(TypeError, "keys in translate table must be strings or integers")),
        };
        table.set(&key, &value)?;
    }
    Ok(table)
}

#[methods(TRANSLATION)]
impl Str {
    /// A copy with each character replaced by `table[ord(character)]`: a string, a code point, or None to drop it.
    ///
    /// A character for which that raises LookupError stays.
    #[method]
    pub fn translate(&self, table: &Object) -> PyResult<Owned<Str>> {
        // The table is asked only once about an ASCII character that it maps to one other.
        const UNKNOWN: u8 = u8::MAX;
        let (mut known, mut out) = ([UNKNOWN; 0x80], StrBuilder::new());
        out.reserve(self.len())?;
        with_units!(self, |units| for code in units.iter().map(|unit| unit.code()) {
            let memo = known.get_mut(code as usize);
            if let Some(&mut mapped) = memo
                && mapped != UNKNOWN
            {
                out.push(mapped.into())?;
                continue;
            }
            poll()?;
            match look_up(table, code)? {
                Entry::Deleted => {}
                Entry::Text(text) => out.push_str(&text)?,
                Entry::Character(mapped) => {
                    memo.into_iter().for_each(|memo| *memo = u8::try_from(mapped).unwrap_or(UNKNOWN));
                    out.push(mapped)?;
                }
            }
        });
        out.finish()
    }

    /// Like [`Self::translate`], but an error handler decides what becomes of a character that maps to None.
    pub fn translate_handling(&self, table: &Object, errors: &str) -> PyResult<Owned<Str>> {
        let (mut at, mut out) = (0, StrBuilder::new());
        while let Some(code) = self.char_at(at) {
            poll()?;
            let mut end = at + 1;
            match look_up(table, code)? {
                Entry::Text(text) => out.push_str(&text)?,
                Entry::Character(mapped) => out.push(mapped)?,
                Entry::Deleted => {
                    while let Some(code) = self.char_at(end)
                        && let Entry::Deleted = look_up(table, code)?
                    {
                        end += 1;
                    }
                    end = codecs::replace_untranslated(self, at..end, errors, &mut out)?;
                }
            }
            at = end;
        }
        out.finish()
    }

    /// A table for `translate`.
    ///
    /// Give either a dict whose keys are characters or code points, or two strings of one length that pair
    /// characters with their replacements, and then perhaps a third of characters to drop.
    #[staticmethod]
    fn maketrans(x: &Object, y: Option<&Str>, z: Option<&Str>) -> PyResult<Owned<Dict>> {
        let Some(replacements) = y else { return table_from_dict(x) };
        let Some(originals) = x.downcast::<Str>() else {
            return Err(raise!(TypeError, "first maketrans argument must be a string if there is a second argument"));
        };
        if originals.len() != replacements.len() {
            return Err(raise!(ValueError, "the first two maketrans arguments must have equal length"));
        }
        let table = Dict::new()?;
        let replaced = originals.chars().zip(replacements.chars().map(Some));
        for (code, replacement) in replaced.chain(z.into_iter().flat_map(Str::chars).map(|code| (code, None))) {
            table.set(&*code.into_py()?, &*replacement.into_py()?)?;
        }
        Ok(table)
    }
}
