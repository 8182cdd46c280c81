//! Character names, in both directions.

use crate::table::hexadecimal;

const ALIASES: &str = include_str!("../data/name_aliases.txt");
const SEQUENCES: &str = include_str!("../data/named_sequences.txt");
const TANGUT_PREFIX: &str = "TANGUT IDEOGRAPH-";

/// The name of a character, if it has one.
pub fn name(code: u32) -> Option<String> {
    unicode_names2::name(char::from_u32(code)?).map(|name| name.to_string())
}

/// The character with this name, in any case. Aliases don't count.
pub fn lookup_name(wanted: &str) -> Option<u32> {
    // Python reads these names, though it never gives them.
    if let Some((prefix, digits)) = wanted.split_at_checked(TANGUT_PREFIX.len())
        && prefix.eq_ignore_ascii_case(TANGUT_PREFIX)
    {
        return hexadecimal(digits)
            .filter(|code| digits.len() == 5 && matches!(code, 0x17000..=0x187F7 | 0x18D00..=0x18D08));
    }
    let code = unicode_names2::character(wanted)?.into();
    // The crate also accepts aliases, and names with something after them.
    name(code)?.eq_ignore_ascii_case(wanted).then_some(code)
}

/// The character that `\N{wanted}` stands for: a name or an alias, in any case.
pub fn lookup(wanted: &str) -> Option<u32> {
    lookup_name(wanted).or_else(|| hexadecimal(listed(ALIASES, wanted)?))
}

/// The characters of a named sequence.
pub fn lookup_sequence(wanted: &str) -> Option<Vec<u32>> {
    listed(SEQUENCES, wanted)?.split(' ').map(hexadecimal).collect()
}

fn listed(file: &'static str, wanted: &str) -> Option<&'static str> {
    let mut entries = file.lines().filter_map(|line| line.split_once(';'));
    entries.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, codes)| codes)
}
