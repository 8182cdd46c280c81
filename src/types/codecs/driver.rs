//! Runs a built-in codec over all its input, consulting the error handler at each fault.

use std::ops::Range;

use super::charmap::UNDEFINED;
use super::engine::{Decoder, Encoder, Fault, Outcome};
use super::handlers::subject;
use super::policy::{Policy, Replacement};
use super::registry::error_handler;
use crate::prelude::*;

/// The one exception that a conversion updates for each of its faults.
struct Report {
    class: &'static Type,
    exception: Option<Owned<BaseException>>,
}

impl Report {
    fn of(&mut self, fault: &Fault, encoding: &str, input: impl IntoPy) -> PyResult<Owned<BaseException>> {
        let (start, end, reason) = (fault.span.start.into_py()?, fault.span.end.into_py()?, fault.reason.into_py()?);
        let Some(exception) = &self.exception else {
            let new = self.class.new_exception(&[&*encoding.into_py()?, &*input.into_py()?, &start, &end, &reason])?;
            return Ok(self.exception.insert(new).clone());
        };
        exception.set_attr(name!("start"), &start)?;
        exception.set_attr(name!("end"), &end)?;
        exception.set_attr(name!("reason"), &reason)?;
        Ok(exception.clone())
    }
}

/// Calls a registered handler, and gives its replacement and the position at which to go on.
fn consult(
    errors: &str,
    error: &BaseException,
    accepts: fn(&Object) -> bool,
    complaint: &str,
) -> PyResult<(Owned, isize)> {
    let answer = error_handler(errors)?.call(&[error])?;
    match answer.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([replacement, position]) if accepts(replacement) => {
            Ok((replacement.to_object(), position.to_isize_clamped()?))
        }
        _ => Err(raise!(TypeError, "{complaint}")),
    }
}

fn resume_at(position: isize, length: usize) -> PyResult<usize> {
    let position = if position < 0 { position + length as isize } else { position };
    let within = usize::try_from(position).ok().filter(|&position| position <= length);
    within.ok_or_else(|| raise!(IndexError, "position {position} from error handler out of bounds"))
}

/// Decodes the input from `at` on. It gives the text, and how far it came.
pub fn run_decoder(
    decoder: &mut impl Decoder,
    original: &[u8],
    mut at: usize,
    errors: &str,
    is_final: bool,
) -> PyResult<(Owned<Str>, usize)> {
    let mut report = Report { class: exc::UnicodeDecodeError, exception: None };
    // A handler may put other input in the exception.
    let (mut out, mut replaced) = (StrBuilder::new(), None::<Owned<Bytes>>);
    out.reserve(original.len())?;
    loop {
        let input = replaced.as_deref().map_or(original, Bytes::as_slice);
        let fault = match decoder.decode(input, at, is_final, &mut out)? {
            Outcome::Reached(end) => return Ok((out.finish()?, if is_final { original.len() } else { end })),
            Outcome::Fault(fault) => fault,
        };
        poll()?;
        let encoding = decoder.decoder_name();
        if let Some(policy) = Policy::named(errors)
            && let Some(resume) = policy.replace_bytes(input, fault.span.clone(), encoding, &mut out)?
        {
            at = resume;
            continue;
        }
        let error = report.of(&fault, encoding, input)?;
        let complaint = "decoding error handler must return (str, int) tuple";
        let (replacement, position) = consult(errors, &error, Object::is_a::<Str>, complaint)?;
        at = resume_at(position, replaced.insert(subject(&error)?).len())?;
        out.push_str(replacement.extract()?)?;
    }
}

/// Encodes the text, after what is in `out` already.
pub fn run_encoder(encoder: &impl Encoder, text: &Str, errors: &str, mut out: HeapVec<u8>) -> PyResult<Owned<Bytes>> {
    let mut report = Report { class: exc::UnicodeEncodeError, exception: None };
    let (encoding, mut at) = (encoder.encoder_name(), 0);
    out.reserve(text.len() + text.len() / 4)?;
    while let Outcome::Fault(mut fault) = with_units!(text, |units| encoder.encode(units, at, &mut out))? {
        poll()?;
        let policy = Policy::named(errors);
        if policy == Some(Policy::SurrogateEscape) && encoding != "charmap" {
            // The escapes that a run starts with are no part of the error. A table's run is taken whole or not at all.
            let is_escape = |&index: &usize| matches!(text.char_at(index), Some(0xDC80..0xDD00));
            let escapes = fault.span.clone().take_while(is_escape).count();
            fault.span.end = if escapes > 0 { fault.span.start + escapes } else { fault.span.end };
        }
        let standard = policy.map(|policy| policy.replace_text(text, fault.span.clone(), encoding)).transpose()?;
        let replacement;
        (replacement, at) = match standard.flatten() {
            Some(replacement) => (replacement, fault.span.end),
            None => {
                let accepts = |it: &Object| it.is_a::<Str>() || it.is_a::<Bytes>();
                let complaint = "encoding error handler must return (str/bytes, int) tuple";
                let (answer, position) = consult(errors, &*report.of(&fault, encoding, text)?, accepts, complaint)?;
                let answer = answer.downcast_into().map(Replacement::Text);
                (
                    answer.or_else(|bytes| Bytes::new(&bytes.buffer()?).map(Replacement::Bytes))?,
                    resume_at(position, text.len())?,
                )
            }
        };
        if !put_replacement(encoder, &replacement, &mut out)? {
            return Err(report.of(&fault, encoding, text)?.raise());
        }
    }
    Bytes::new(&out)
}

/// Writes a handler's replacement for characters that a table does not map, and tells where to go on.
pub fn replace_untranslated(text: &Str, span: Range<usize>, errors: &str, out: &mut StrBuilder) -> PyResult<usize> {
    let (start, end, reason) = (span.start.into_py()?, span.end.into_py()?, UNDEFINED.into_py()?);
    let error = exc::UnicodeTranslateError.new_exception(&[text, &start, &end, &reason])?;
    let complaint = "translating error handler must return (str, int) tuple";
    let (replacement, position) = consult(errors, &error, Object::is_a::<Str>, complaint)?;
    out.push_str(replacement.extract()?)?;
    resume_at(position, text.len())
}

/// Tells whether the encoding can take it.
fn put_replacement(encoder: &impl Encoder, replacement: &Replacement, out: &mut HeapVec<u8>) -> PyResult<bool> {
    match (replacement, encoder.utf_unit()) {
        (Replacement::Bytes(bytes), Some(size)) if !bytes.len().is_multiple_of(size) => Ok(false),
        (Replacement::Bytes(bytes), _) => out.extend_from_slice(bytes.as_slice()).map(|()| true),
        (Replacement::Text(text), Some(_)) if !text.is_ascii() => Ok(false),
        (Replacement::Text(text), _) => {
            Ok(matches!(with_units!(text, |units| encoder.encode_replacement(units, out))?, Outcome::Reached(_)))
        }
    }
}
