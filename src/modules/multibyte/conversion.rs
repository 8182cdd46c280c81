//! A multibyte codec in the form that the driver of built-in codecs runs, and so consults error handlers for.

use std::cell::Cell;

use arrayvec::ArrayVec;
use rvm_cjk::{Codec, Failure, Next, State};

use crate::prelude::*;
use crate::types::codecs::engine::{BLOCK, Decoder, Encoder, Outcome};
use crate::types::codecs::{run_decoder, run_encoder};
use crate::types::str::Unit;
use crate::types::text::Sink;

const ILLEGAL: &str = "illegal multibyte sequence";

struct Conversion<'a> {
    codec: &'static Codec,
    state: &'a Cell<State>,
    is_final: bool,
    /// How many characters the encoder has taken.
    taken: Cell<usize>,
}

/// The bytes, and how many characters they stand for. Unless the text `is_final`, the last may wait for an accent.
pub fn encode(
    codec: &'static Codec,
    state: &Cell<State>,
    text: &Str,
    errors: &str,
    is_final: bool,
) -> PyResult<(Owned<Bytes>, usize)> {
    let conversion = Conversion { codec, state, is_final, taken: Cell::new(0) };
    Ok((run_encoder(&conversion, text, errors, HeapVec::new())?, conversion.taken.get()))
}

/// The text, and how many bytes it took.
pub fn decode(
    codec: &'static Codec,
    state: &Cell<State>,
    input: &[u8],
    errors: &str,
    is_final: bool,
) -> PyResult<(Owned<Str>, usize)> {
    run_decoder(&mut Conversion { codec, state, is_final, taken: Cell::new(0) }, input, 0, errors, is_final)
}

impl Conversion<'_> {
    fn with_state<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.get();
        let result = work(&mut state);
        self.state.set(state);
        result
    }

    /// `end` is what follows the text.
    fn encode_until<U: Unit>(&self, text: &[U], mut at: usize, end: Next, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        self.with_state(|state| {
            let mut pace = Pace::default();
            while let Some(unit) = text.get(at) {
                pace.step()?;

                match self.codec.encode(
                    state,
                    unit.code(),
                    text.get(at + 1).map_or(end, |next| Next::Character(next.code())),
                ) {
                    Ok((taken, bytes)) => {
                        bytes.as_slice().iter().try_for_each(|&byte| out.push(byte)).map(|()| at += taken)?
                    }
                    Err(Failure::Illegal(count)) => return Outcome::fault(at..at + count, ILLEGAL),
                    Err(Failure::Incomplete) => break,
                }
            }
            Ok(Outcome::Reached(at))
        })
    }
}

impl Encoder for Conversion<'_> {
    fn encoder_name(&self) -> &'static str {
        self.codec.name
    }

    fn encode<U: Unit>(&self, text: &[U], at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        let outcome = self.encode_until(text, at, if self.is_final { Next::End } else { Next::Unknown }, out)?;
        if let Outcome::Reached(end) = outcome {
            self.taken.set(end);
            if self.is_final {
                out.extend_from_slice(self.with_state(|state| self.codec.reset(state)).as_slice())?;
            }
        }
        Ok(outcome)
    }

    fn encode_replacement<U: Unit>(&self, text: &[U], out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        self.encode_until(text, 0, Next::End, out)
    }
}

impl Decoder for Conversion<'_> {
    fn decoder_name(&self) -> &'static str {
        self.codec.name
    }

    fn decode(&mut self, input: &[u8], mut at: usize, is_final: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        // A step gives at most two characters.
        let (mut codes, mut failure) = (ArrayVec::<u32, { BLOCK + 1 }>::new(), None);
        let mut pace = Pace::default();
        while at < input.len() && failure.is_none() {
            pace.advance(BLOCK)?;

            failure = self
                .with_state(|state| {
                    while at < input.len() && codes.len() < BLOCK {
                        let (taken, text) = self.codec.decode(state, &input[at..])?;
                        text.as_slice().iter().for_each(|&code| codes.push(code));
                        at += taken;
                    }
                    Ok::<(), Failure>(())
                })
                .err();
            out.put_units(codes.as_slice())?;
            codes.clear();
        }
        match failure {
            None => Ok(Outcome::Reached(at)),
            Some(Failure::Illegal(count)) => Outcome::fault(at..at + count, ILLEGAL),
            Some(Failure::Incomplete) => {
                Outcome::unfinished(at..input.len(), is_final, "incomplete multibyte sequence")
            }
        }
    }
}
