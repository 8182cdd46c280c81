//! The classes of character behind `str.isalpha` and its kin.

pub(crate) use unicode_general_category::GeneralCategory;
use unicode_general_category::GeneralCategory::*;
use unicode_xid::UnicodeXID;

#[inline]
pub(crate) fn category(code: u32) -> GeneralCategory {
    match char::from_u32(code) {
        Some(character) => unicode_general_category::get_general_category(character),
        None if code > crate::MAX => Unassigned,
        None => Surrogate,
    }
}

fn is_letter(category: GeneralCategory) -> bool {
    matches!(category, UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
}

#[inline]
pub fn is_alpha(code: u32) -> bool {
    if code < 0x80 { (code as u8).is_ascii_alphabetic() } else { is_letter(category(code)) }
}

#[inline]
pub fn is_alphanumeric(code: u32) -> bool {
    if code < 0x80 {
        return (code as u8).is_ascii_alphanumeric();
    }
    let category = category(code);
    is_letter(category) || matches!(category, DecimalNumber | LetterNumber | OtherNumber)
}

#[inline]
pub fn is_decimal(code: u32) -> bool {
    if code < 0x80 { (code as u8).is_ascii_digit() } else { category(code) == DecimalNumber }
}

#[inline]
pub fn is_space(code: u32) -> bool {
    if code <= 0x20 {
        return matches!(code, 0x09..=0x0D | 0x1C..=0x20);
    }
    code >= 0x85 && matches!(code, 0x85 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000)
}

/// Whether `str.splitlines` ends a line here.
#[inline]
pub fn is_line_break(code: u32) -> bool {
    matches!(code, 0x0A..=0x0D | 0x1C..=0x1E | 0x85 | 0x2028 | 0x2029)
}

/// Whether `repr` shows the character as it is.
#[inline]
pub fn is_printable(code: u32) -> bool {
    if code < 0x80 {
        return (0x20..0x7F).contains(&code);
    }
    !matches!(
        category(code),
        Control | Format | Surrogate | PrivateUse | Unassigned | LineSeparator | ParagraphSeparator | SpaceSeparator
    )
}

/// XID_Start, or an underscore.
#[inline]
pub fn is_identifier_start(code: u32) -> bool {
    char::from_u32(code).is_some_and(|character| character == '_' || character.is_xid_start())
}

/// XID_Continue.
#[inline]
pub fn is_identifier_continue(code: u32) -> bool {
    char::from_u32(code).is_some_and(UnicodeXID::is_xid_continue)
}
