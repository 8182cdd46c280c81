//! Shortening runs of `SWAP`, and removing those that reordering the next few stores makes needless.

use rvm_bytecode::Opcode::*;

use super::Instruction;

pub fn simplify(instructions: &mut [Instruction]) {
    let mut index = 0;
    while index < instructions.len() {
        if instructions[index].opcode == Swap {
            let length = instructions[index..].iter().take_while(|next| matches!(next.opcode, Swap | Nop)).count();
            if instructions[index + 1..index + length].iter().any(|next| next.opcode == Swap) {
                shorten(&mut instructions[index..index + length]);
                index += length - 1;
            }
            reorder_consumers(instructions, index);
        }
        index += 1;
    }
}

/// Rewrites a run with the fewest swaps that permute the stack in the same way, one cycle after the other.
fn shorten(run: &mut [Instruction]) {
    let depths = || run.iter().filter(|swap| swap.opcode == Swap).map(|swap| swap.arg as usize);
    let mut permutation: Vec<_> = (0..depths().max().unwrap_or(0)).collect();
    depths().for_each(|depth| permutation.swap(0, depth - 1));
    let mut swaps = Vec::new();
    for start in 0..permutation.len() {
        if permutation[start] != start {
            let mut slot = start;
            swaps.push(slot);
            while permutation[slot] != slot {
                slot = std::mem::replace(&mut permutation[slot], slot);
                swaps.push(slot);
            }
        }
    }
    // The top needs no swap to get there.
    let mut swaps = swaps.into_iter().filter(|&slot| slot != 0);
    for instruction in run.iter_mut().rev() {
        match swaps.next() {
            Some(slot) => instruction.set(Swap, slot as u32 + 1),
            None => instruction.erase(),
        }
    }
}

fn stored(instruction: &Instruction) -> Option<u32> {
    matches!(instruction.opcode, StoreFast | StoreFastMaybeNull).then_some(instruction.arg)
}

fn only_consumes(instruction: &Instruction) -> bool {
    instruction.opcode == PopTop || stored(instruction).is_some()
}

/// Works backwards from `last`, for as long as each swap can go.
fn reorder_consumers(instructions: &mut [Instruction], last: usize) {
    for index in (0..=last).rev() {
        let instruction = instructions[index];
        if instruction.opcode == Nop || only_consumes(&instruction) {
            continue;
        }
        let Some((top, deep)) = (instruction.opcode == Swap).then(|| consumers(instructions, index)).flatten() else {
            return;
        };
        instructions[index].erase();
        instructions.swap(top, deep);
    }
}

/// The instructions that take the two values which a swap exchanges, if nobody could tell them being exchanged instead.
fn consumers(instructions: &[Instruction], swap: usize) -> Option<(usize, usize)> {
    let top = (swap + 1..instructions.len()).find(|&index| instructions[index].opcode != Nop)?;
    let deep = (top..instructions.len())
        .take_while(|&index| {
            instructions[top].span.line < 0 || instructions[index].span.line == instructions[top].span.line
        })
        .filter(|&index| instructions[index].opcode != Nop)
        .take_while(|&index| only_consumes(&instructions[index]))
        .nth(instructions[swap].arg as usize - 1)?;
    let is_overwritten = |index: usize| {
        let local = stored(&instructions[index]);
        local.is_some() && (top..=deep).any(|other| other != index && stored(&instructions[other]) == local)
    };
    (!is_overwritten(top) && !is_overwritten(deep)).then_some((top, deep))
}
