//! `co_exceptiontable`: which handler covers each instruction.
//!
//! An entry is four big-endian varints of six bits a byte. Bit 6 says that more follows, and bit 7 marks the first byte
//! of an entry.

const MORE: u8 = 0x40;
const ENTRY_START: u8 = 0x80;

/// Offsets count code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: u32,
    /// The first offset that is no longer covered.
    pub end: u32,
    pub target: u32,
    /// How many stack slots survive.
    pub depth: u32,
    /// Whether the offset of the raising instruction is pushed before the exception.
    pub push_offset: bool,
}

/// The table ends within an entry, or holds a number beyond 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// The entries in order. Nothing follows an error.
pub fn entries(mut table: &[u8]) -> impl Iterator<Item = Result<Entry, Malformed>> {
    std::iter::from_fn(move || {
        (!table.is_empty()).then(|| read_entry(&mut table).ok_or(Malformed).inspect_err(|_| table = &[]))
    })
}

/// The offset to look up for an instruction. The entry that covers a `NOT_TAKEN` is arbitrary and may not fit the stack, so
/// that one goes with the instruction before it.
pub const fn key_of(opcode: u8, offset: usize) -> u32 {
    offset.saturating_sub((opcode == crate::op::NOT_TAKEN) as usize) as u32
}

/// The entry that covers `offset`.
pub fn find_handler(table: &[u8], offset: u32) -> Option<Entry> {
    const WORTH_BISECTING: usize = 64;
    let mut table = table;
    while table.len() > WORTH_BISECTING {
        let middle = table[..=table.len() / 2].iter().rposition(|byte| byte & ENTRY_START != 0);
        let Some(middle @ 1..) = middle else { break };
        let (before, after) = table.split_at(middle);
        table = if read_varint(&mut { after })? > offset { before } else { after };
    }
    std::iter::from_fn(|| read_entry(&mut table)).find(|entry| offset < entry.end).filter(|entry| entry.start <= offset)
}

/// Appends an entry, which must start no earlier than the previous one ends.
pub fn write_entry(table: &mut Vec<u8>, entry: Entry) {
    let first = table.len();
    for value in [entry.start, entry.end - entry.start, entry.target, entry.depth << 1 | u32::from(entry.push_offset)] {
        let leading = value.checked_ilog2().unwrap_or(0) / 6;
        table.extend((1..=leading).rev().map(|group| (value >> (6 * group)) as u8 & 63 | MORE));
        table.push(value as u8 & 63);
    }
    table[first] |= ENTRY_START;
}

#[inline(always)]
fn read_entry(table: &mut &[u8]) -> Option<Entry> {
    let start = read_varint(table)?;
    let end = start.checked_add(read_varint(table)?)?;
    let target = read_varint(table)?;
    let depth = read_varint(table)?;
    Some(Entry { start, end, target, depth: depth >> 1, push_offset: depth & 1 != 0 })
}

#[inline(always)]
fn read_varint(table: &mut &[u8]) -> Option<u32> {
    let mut byte = *table.split_off_first()?;
    let mut value = u32::from(byte & 63);
    while byte & MORE != 0 {
        byte = *table.split_off_first()?;
        value = value.checked_mul(64)? | u32::from(byte & 63);
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(start: u32, end: u32) -> Entry {
        Entry { start, end, target: end, depth: 3, push_offset: true }
    }

    #[test]
    fn varints_are_big_endian() {
        let mut table = Vec::new();
        write_entry(&mut table, entry(65, 66));
        assert_eq!(table, [0xC1, 1, 1, 0x41, 2, 7]);
    }

    #[test]
    fn offsets_cover_all_of_u32() {
        for start in [0, 63, 64, (1 << 30) - 1, 1 << 30, u32::MAX - 1] {
            let mut table = Vec::new();
            write_entry(&mut table, entry(start, start + 1));
            assert_eq!(find_handler(&table, start), Some(entry(start, start + 1)));
        }
    }

    #[test]
    fn unterminated_and_oversized_varints_are_errors() {
        for table in [&[0x81, 1, 1, 0x41][..], &[0xFF, 0x7F, 0x7F, 0x7F, 0x7F, 0x3F, 0, 0, 0]] {
            assert_eq!(entries(table).collect::<Vec<_>>(), [Err(Malformed)]);
        }
    }

    #[test]
    fn long_tables_find_every_handler_and_gap() {
        let mut table = Vec::new();
        (0..500).for_each(|index| write_entry(&mut table, entry(index * 3, index * 3 + 2)));
        for offset in 0..1500 {
            let start = offset - offset % 3;
            assert_eq!(find_handler(&table, offset), (offset % 3 < 2).then(|| entry(start, start + 2)));
        }
    }
}
