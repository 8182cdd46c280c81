//! The encodings that write three bytes as four characters: base 64 and uuencoding.

use super::error;
use crate::prelude::*;
use crate::types::codecs::base64::{BitQueue, DIGITS, digit_value};

/// Writes four digits for each three bytes, and for any that are left over as if zeroes followed.
#[inline]
fn spread(data: &[u8], out: &mut [u8], digit: impl Fn(u8) -> u8) {
    let (whole, rest) = data.as_chunks();
    let last = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
    let digits = |&[a, b, c]: &[u8; 3]| [a >> 2, a << 4 | b >> 4, b << 2 | c >> 6, c].map(|bits| digit(bits & 63));
    let (groups, _) = out.as_chunks_mut();
    groups.iter_mut().zip(whole).for_each(|(group, bytes)| *group = digits(bytes));
    if !rest.is_empty() {
        groups[whole.len()] = digits(&last);
    }
}

pub fn encode_base64(data: &[u8], newline: bool) -> PyResult<Owned<Bytes>> {
    let length = 4 * data.len().div_ceil(3);
    Bytes::build(length + usize::from(newline), |out| {
        spread(data, out, |value| DIGITS[usize::from(value)]);
        out[(4 * data.len()).div_ceil(3)..length].fill(b'=');
        out[length..].fill(b'\n');
        Ok(())
    })
}

/// Decodes whole groups of four digits for as long as there are any, and tells how many.
fn gather(text: &[u8], out: &mut [u8]) -> usize {
    let mut groups = 0;
    for (digits, bytes) in text.as_chunks::<4>().0.iter().zip(out.as_chunks_mut::<3>().0) {
        let [Some(a), Some(b), Some(c), Some(d)] = digits.map(digit_value) else { break };
        let [_, decoded @ ..] = (a << 18 | b << 12 | c << 6 | d).to_be_bytes();
        (*bytes, groups) = (decoded, groups + 1);
    }
    groups
}

pub fn decode_base64(text: &[u8], is_strict: bool) -> PyResult<Owned<Bytes>> {
    Bytes::build_up_to(text.len().div_ceil(4) * 3, |out| decode_base64_into(text, is_strict, out))
}

fn decode_base64_into(text: &[u8], is_strict: bool, out: &mut [u8]) -> PyResult<usize> {
    let (mut queue, mut digits, mut pads, mut rest) = (BitQueue::default(), 0usize, 0, text);
    let is_padded = |digits: usize, pads: usize| digits % 4 >= 2 && digits % 4 + pads >= 4;
    loop {
        // That is usually all of a line.
        if digits.is_multiple_of(4) && pads == 0 {
            let count = 4 * gather(rest, &mut out[digits / 4 * 3..]);
            (digits, rest) = (digits + count, &rest[count..]);
        }
        let Some(&byte) = rest.split_off_first() else { break };
        let complaint = match digit_value(byte) {
            None if byte == b'=' => {
                pads += 1;
                match digits % 4 {
                    1 if is_strict => break,
                    place if !is_strict || place >= 2 && place + pads <= 4 => continue,
                    _ if rest.len() + 1 == text.len() => "Leading padding not allowed",
                    _ => "Excess padding not allowed",
                }
            }
            None if is_strict => "Only base64 data is allowed",
            None => continue,
            Some(_) if is_strict && is_padded(digits, pads) => "Excess data after padding",
            Some(_) if is_strict && pads > 0 => "Discontinuous padding not allowed",
            Some(value) => {
                (digits, pads) = (digits + 1, 0);
                queue.push(value, 6);
                if let Some(byte) = queue.pop(8) {
                    out[digits * 3 / 4 - 1] = byte as u8;
                }
                continue;
            }
        };
        return Err(raise_own!(error, "{complaint}"));
    }
    match digits % 4 {
        1 => Err(raise_own!(
            error,
            "Invalid base64-encoded string: number of data characters ({digits}) cannot be 1 more than a multiple of 4"
        )),
        2 | 3 if !is_padded(digits, pads) => Err(raise_own!(error, "Incorrect padding")),
        _ => Ok(digits * 3 / 4),
    }
}

pub fn encode_uu(data: &[u8], backtick: bool) -> PyResult<Owned<Bytes>> {
    if data.len() > 45 {
        return Err(raise_own!(error, "At most 45 bytes at once"));
    }
    let digit = |value: u8| if value == 0 && backtick { b'`' } else { b' ' + value };
    let length = 1 + 4 * data.len().div_ceil(3);
    Bytes::build(length + 1, |out| {
        (out[0], out[length]) = (digit(data.len() as u8), b'\n');
        spread(data, &mut out[1..], digit);
        Ok(())
    })
}

pub fn decode_uu(line: &[u8]) -> PyResult<HeapVec<u8>> {
    let value = |digit: u8| digit.wrapping_sub(b' ') & 63;
    let mut digits = line.iter().copied();
    let length = value(digits.next().ok_or_else(|| raise_own!(error, "Missing length byte"))?);
    let (mut out, mut queue) = (HeapVec::new(), BitQueue::default());
    while out.len() < length.into() {
        match digits.next() {
            // Mail strips spaces from the ends of lines.
            None | Some(b'\n' | b'\r') => queue.push(0, 6),
            Some(digit @ b' '..=b'`') => queue.push(value(digit).into(), 6),
            Some(_) => return Err(raise_own!(error, "Illegal char")),
        }
        out.extend(queue.pop(8).map(|byte| byte as u8))?;
    }
    if digits.all(|digit| b" `\n\r".contains(&digit)) { Ok(out) } else { Err(raise_own!(error, "Trailing garbage")) }
}
