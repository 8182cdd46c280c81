//! Constants as text.

use num_bigint::BigInt;

use crate::ast::Constant;
use crate::{Error, Host, OtherKind, Result};

/// A constant as source spells it.
pub fn literal(value: &Constant, host: &dyn Host) -> Result<String> {
    spell(value, "1e309", host)
}

/// A constant as a message shows it.
pub fn repr(value: &Constant, host: &dyn Host) -> Result<String> {
    spell(value, "inf", host)
}

fn spell(value: &Constant, infinity: &str, host: &dyn Host) -> Result<String> {
    host.check_stack()?;
    let join = |items: &[Constant]| {
        items.iter().map(|item| spell(item, infinity, host)).collect::<Result<Vec<_>>>().map(|items| items.join(", "))
    };
    Ok(match value {
        Constant::None => "None".into(),
        Constant::Ellipsis => "...".into(),
        Constant::Bool(true) => "True".into(),
        Constant::Bool(false) => "False".into(),
        Constant::Int(value) => integer(value, host.max_int_digits())?,
        Constant::Float(value) => float(*value, ".0", infinity),
        Constant::Complex { real, imag } if real.to_bits() == 0 => format!("{}j", float(*imag, "", infinity)),
        Constant::Complex { real, imag } => {
            let (real, imag) = (float(*real, "", infinity), float(*imag, "", infinity));
            format!("({real}{}{imag}j)", if imag.starts_with('-') { "" } else { "+" })
        }
        Constant::Str(text) => quote(&text.code_points().collect::<Vec<_>>(), rvm_unicode::is_printable),
        Constant::Bytes(bytes) => {
            let codes: Vec<u32> = bytes.iter().copied().map(u32::from).collect();
            format!("b{}", quote(&codes, |code| (0x20..0x7F).contains(&code)))
        }
        Constant::FrozenSet(items) if items.is_empty() => "frozenset()".into(),
        Constant::FrozenSet(items) => format!("frozenset({{{}}})", join(items)?),
        Constant::Tuple(items) => format!("({}{})", join(items)?, if items.len() == 1 { "," } else { "" }),
    })
}

/// A literal in another base can be of any length, and writing it in decimal cannot be interrupted.
fn integer(value: &BigInt, limit: usize) -> Result<String> {
    if limit == 0 {
        return Ok(value.to_string());
    }
    // A decimal digit holds less than four bits.
    let text = (value.bits() / 4 <= limit as u64).then(|| value.to_string());
    text.filter(|text| text.trim_start_matches('-').len() <= limit).ok_or_else(|| {
        let advice = "use sys.set_int_max_str_digits() to increase the limit";
        let message = format!("Exceeds the limit ({limit} digits) for integer string conversion; {advice}");
        Error::other(OtherKind::ValueError, message)
    })
}

/// Whole numbers get `whole_suffix`.
fn float(value: f64, whole_suffix: &str, infinity: &str) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        None => scientific.replace("inf", infinity).to_ascii_lowercase(),
        Some((_, -4..16)) if value.fract() == 0.0 => format!("{value}{whole_suffix}"),
        Some((_, -4..16)) => value.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
    }
}

/// A string literal as `repr` writes it.
fn quote(codes: &[u32], is_printable: impl Fn(u32) -> bool) -> String {
    let quote = if codes.contains(&'\''.into()) && !codes.contains(&'"'.into()) { '"' } else { '\'' };
    let mut literal = String::from(quote);
    for &code in codes {
        match char::from_u32(code) {
            Some(special @ ('\\' | '\t' | '\n' | '\r')) => literal.extend(special.escape_default()),
            Some(character) if character == quote => literal.extend(['\\', quote]),
            Some(character) if is_printable(code) => literal.push(character),
            _ if code <= 0xFF => literal += &format!("\\x{code:02x}"),
            _ if code <= 0xFFFF => literal += &format!("\\u{code:04x}"),
            _ => literal += &format!("\\U{code:08x}"),
        }
    }
    literal.push(quote);
    literal
}
