//! The costly part of scrypt, after RFC 7914. The library's own cannot be interrupted, though it may take hours.

use crate::modules::foreign::work_on;
use crate::prelude::*;

type Block = [u32; 16];

/// The bytes of a lane, for each unit of the parameter `r`.
pub const LANE_UNIT: usize = 2 * size_of::<Block>();
const BLOCKS_BETWEEN_POLLS: usize = 1 << 13;

/// The core of Salsa20 with eight rounds.
fn salsa(input: Block) -> Block {
    const COLUMNS: [[usize; 4]; 4] = [[0, 4, 8, 12], [5, 9, 13, 1], [10, 14, 2, 6], [15, 3, 7, 11]];
    const ROWS: [[usize; 4]; 4] = [[0, 1, 2, 3], [5, 6, 7, 4], [10, 11, 8, 9], [15, 12, 13, 14]];
    let mut x = input;
    let mut quarter_round = |[a, b, c, d]: [usize; 4]| {
        x[b] ^= x[a].wrapping_add(x[d]).rotate_left(7);
        x[c] ^= x[b].wrapping_add(x[a]).rotate_left(9);
        x[d] ^= x[c].wrapping_add(x[b]).rotate_left(13);
        x[a] ^= x[d].wrapping_add(x[c]).rotate_left(18);
    };
    for _ in 0..4 {
        COLUMNS.into_iter().for_each(&mut quarter_round);
        ROWS.into_iter().for_each(&mut quarter_round);
    }
    std::array::from_fn(|at| x[at].wrapping_add(input[at]))
}

fn xor(left: &Block, right: &Block) -> Block {
    std::array::from_fn(|at| left[at] ^ right[at])
}

/// Chains the blocks through [`salsa`]. The even results fill the first half of `out`, and the odd ones the second.
fn block_mix(input: &[Block], out: &mut [Block]) {
    let mut link = input[input.len() - 1];
    for (index, block) in input.iter().enumerate() {
        link = salsa(xor(&link, block));
        out[index / 2 + index % 2 * (input.len() / 2)] = link;
    }
}

/// Mixes each lane, which has `r` units, with a table of `n` entries. `n` is a power of two.
pub fn mix_lanes(lanes: &mut [u8], n: usize, r: usize) -> PyResult<()> {
    let width = 2 * r;
    let stride = BLOCKS_BETWEEN_POLLS.div_ceil(width);
    let (mut table, mut rows) = (HeapVec::<Block>::with_capacity(n * width)?, HeapVec::filled(2 * width, [0; 16])?);
    let (state, scratch) = rows.split_at_mut(width);
    for lane in lanes.chunks_mut(r * LANE_UNIT) {
        let words = lane.as_chunks_mut().0;
        state.as_flattened_mut().iter_mut().zip(&*words).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        for first in (0..2 * n).step_by(stride) {
            let steps = first..(2 * n).min(first + stride);
            poll()?;
            table.resize(table.len().max(steps.end.min(n) * width), [0; 16])?;
            let table = &mut table[..];
            work_on(steps.len() * r * LANE_UNIT, || {
                for step in steps {
                    if step < n {
                        let entry = &mut table[step * width..][..width];
                        entry.copy_from_slice(state);
                        block_mix(entry, state);
                    } else {
                        let [low, high, ..] = state[width - 1];
                        let entry = &table[(((high as usize) << 32 | low as usize) & (n - 1)) * width..];
                        scratch.iter_mut().zip(state.iter().zip(entry)).for_each(|(out, (a, b))| *out = xor(a, b));
                        block_mix(scratch, state);
                    }
                }
            });
        }
        words.iter_mut().zip(state.as_flattened()).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    }
    Ok(())
}
