//! Compressing in such a way that a stop need not wait.
//!
//! The library sets up its tables in one call, and compresses each block in one, however the input is cut up. At the
//! higher levels either takes from ten to hundreds of milliseconds. Smaller blocks would change the output, so under a
//! host those calls are errands.

use super::library::{Context, Fault};
use crate::modules::compression::{Coder, Status, Step, in_pieces};
use crate::modules::foreign::errand::Errand;
use crate::prelude::*;
use crate::runtime::blocking;

pub const CONTINUE: i32 = 0;
pub const FLUSH_BLOCK: i32 = 1;
pub const FLUSH_FRAME: i32 = 2;

/// How much input the library gathers before it compresses any, unless it is flushed.
const BLOCK: usize = 128 << 10;

/// One call of the library, with its own copies of the buffers.
struct Call {
    context: Context,
    piece: Vec<u8>,
    room: Vec<u8>,
    mode: i32,
    outcome: Step,
}

impl Call {
    fn make(&mut self) {
        self.outcome = self.context.step(&self.piece, &mut self.room, self.mode);
    }
}

pub struct Encoder {
    /// It is missing while an errand has it.
    context: Option<Context>,
    errand: Option<Errand<Call>>,
    /// The least block that is worth an errand, if any is.
    long_block: Option<usize>,
    /// How much of the next block the library has.
    gathered: usize,
    has_tables: bool,
}

pub fn failure(fault: Fault) -> Raised {
    fault.raise("compress Zstandard data")
}

impl Encoder {
    pub fn new(context: Context, level: i32) -> Self {
        let long_block = match level {
            // A dictionary is in the instance's heap, which an errand may outlive.
            _ if !blocking::has_host() || context.is_primed() => None,
            ..9 => None,
            9..12 => Some(BLOCK),
            12..16 => Some(BLOCK / 4),
            16.. => Some(BLOCK / 16),
        };
        Self { context: Some(context), errand: None, long_block, gathered: 0, has_tables: false }
    }

    /// After a stop, this waits for the call that was left running, and gives up its frame.
    pub fn context(&mut self) -> PyResult<&mut Context> {
        if let Some(errand) = &mut self.errand {
            let context = self.context.insert(errand.wait()?.context);
            context.reset();
            self.errand = None;
        }
        Ok(self.context.as_mut().expect("there is no errand"))
    }

    /// Gives the output that is ready. On failure the frame is given up.
    pub fn compress(&mut self, mut data: &[u8], mode: i32) -> PyResult<HeapVec<u8>> {
        // The tables for a frame that is known to be small are small too.
        let mut sets_up = !self.has_tables && (mode != FLUSH_FRAME || data.len() >= BLOCK);
        self.has_tables |= sets_up;
        let mut out = HeapVec::new();
        let advance =
            |piece: &[u8], room: &mut [u8], mode| self.advance(piece, room, mode, std::mem::take(&mut sets_up));
        let raised = match in_pieces(&mut data, &mut out, usize::MAX, mode, advance) {
            Ok(Status::Failed(code)) => failure(Fault(code)),
            Ok(_) => return Ok(out),
            Err(raised) => raised,
        };
        self.gathered = 0;
        self.context.iter_mut().for_each(Context::reset);
        Err(raised)
    }

    fn advance(&mut self, piece: &[u8], room: &mut [u8], mode: i32, sets_up: bool) -> PyResult<Step> {
        let block = self.gathered + piece.len();
        let is_long =
            self.long_block.is_some_and(|long| sets_up || block >= if mode == CONTINUE { BLOCK } else { long });
        let step @ (_, read, _) =
            if is_long { self.send_away(piece, room, mode)? } else { self.context()?.advance(piece, room, mode) };
        self.gathered = if mode != CONTINUE && read == piece.len() { 0 } else { (self.gathered + read) % BLOCK };
        Ok(step)
    }

    fn send_away(&mut self, piece: &[u8], room: &mut [u8], mode: i32) -> PyResult<Step> {
        self.context()?.meter().settle();
        let context = self.context.take().expect("there is no errand");
        let call =
            Call { context, piece: piece.to_vec(), room: vec![0; room.len()], mode, outcome: (Status::Going, 0, 0) };
        let call = match Errand::start(call, Call::make) {
            Ok(errand) => self.errand.insert(errand).wait()?,
            Err(call) => return Ok(self.context.insert(call.context).advance(piece, room, mode)),
        };
        self.errand = None;
        self.context.insert(call.context).meter().settle();
        let (_, _, written) = call.outcome;
        room[..written].copy_from_slice(&call.room[..written]);
        Ok(call.outcome)
    }
}
