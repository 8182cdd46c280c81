//! `co_linetable`: the source position of each instruction.
//!
//! An entry covers up to eight code units. Its first byte has the top bit set, then four bits of form and three of
//! length. Varints are little-endian, six bits a byte.

/// Forms below this hold the column's high bits, on the same line as before.
const ONE_LINE: u8 = 10;
const NO_COLUMNS: u8 = 13;
const LONG: u8 = 14;
const NOWHERE: u8 = 15;
const MORE: u8 = 0x40;
const ENTRY_START: u8 = 0x80;

/// A span of source. Lines count from 1, columns are UTF-8 offsets from 0, and what is unknown is -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: i32,
    pub end_line: i32,
    pub column: i32,
    pub end_column: i32,
}

impl Position {
    pub const UNKNOWN: Self = Self { line: -1, end_line: -1, column: -1, end_column: -1 };
}

/// The position of the code units in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: u32,
    pub end: u32,
    pub position: Position,
}

/// The place that a reader has reached in a table, for those that cannot keep it borrowed.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    index: usize,
    offset: u32,
    line: i32,
}

impl Cursor {
    pub fn new(first_line: i32) -> Self {
        Self { index: 0, offset: 0, line: first_line }
    }

    /// The next entry: `None` at the end of the table, and where it is malformed.
    pub fn next_entry(&mut self, table: &[u8]) -> Option<Entry> {
        let rest = &mut table.get(self.index..)?;
        let first = *rest.split_off_first()?;
        let mut line = self.line;
        let position = match first >> 3 & 15 {
            NOWHERE => Position::UNKNOWN,
            LONG => {
                line = line.wrapping_add(read_signed(rest)?);
                let end_line = line.wrapping_add_unsigned(read_varint(rest)?);
                let column = read_varint(rest)?.wrapping_sub(1) as i32;
                Position { line, end_line, column, end_column: read_varint(rest)?.wrapping_sub(1) as i32 }
            }
            NO_COLUMNS => {
                line = line.wrapping_add(read_signed(rest)?);
                Position { line, end_line: line, ..Position::UNKNOWN }
            }
            form @ ONE_LINE.. => {
                line = line.wrapping_add(i32::from(form - ONE_LINE));
                let column = i32::from(*rest.split_off_first()?);
                Position { line, end_line: line, column, end_column: i32::from(*rest.split_off_first()?) }
            }
            form => {
                let second = *rest.split_off_first()?;
                let column = i32::from(form << 3 | second >> 4 & 7);
                Position { line, end_line: line, column, end_column: column + i32::from(second & 15) }
            }
        };
        let entry = Entry { start: self.offset, end: self.offset.checked_add(u32::from(first & 7) + 1)?, position };
        *self = Self { index: table.len() - rest.len(), offset: entry.end, line };
        Some(entry)
    }
}

/// The entries in order, up to the first that is malformed.
pub fn entries(table: &[u8], first_line: i32) -> impl Iterator<Item = Entry> {
    let mut cursor = Cursor::new(first_line);
    std::iter::from_fn(move || cursor.next_entry(table))
}

/// The position of the code unit at `offset`.
pub fn position_at(table: &[u8], first_line: i32, offset: u32) -> Position {
    entries(table, first_line).find(|entry| offset < entry.end).map_or(Position::UNKNOWN, |entry| entry.position)
}

/// Builds a table from the start of the code onwards.
pub struct Writer {
    table: Vec<u8>,
    line: i32,
}

impl Writer {
    pub fn new(first_line: i32) -> Self {
        Self { table: Vec::new(), line: first_line }
    }

    /// Gives the next `units` code units a position.
    pub fn push(&mut self, position: Position, mut units: usize) {
        while units > 0 {
            let length = units.min(8);
            self.push_entry(position, length as u8);
            units -= length;
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.table
    }

    fn push_entry(&mut self, position: Position, length: u8) {
        let Position { line, end_line, column, end_column } = position;
        let header = |form: u8| ENTRY_START | form << 3 | (length - 1);
        if line < 0 {
            return self.table.push(header(NOWHERE));
        }
        let advance = line.wrapping_sub(std::mem::replace(&mut self.line, line));
        let has_columns = column >= 0 && end_column >= 0;
        let on_one_line = has_columns && end_line == line;
        if !has_columns && (end_line == line || end_line < 0) {
            self.table.push(header(NO_COLUMNS));
            self.push_signed(advance);
        } else if on_one_line && advance == 0 && column < 80 && (0..16).contains(&(end_column - column)) {
            self.table.extend([header(column as u8 >> 3), (column as u8 & 7) << 4 | (end_column - column) as u8]);
        } else if on_one_line && (0..3).contains(&advance) && column < 128 && end_column < 128 {
            self.table.extend([header(ONE_LINE + advance as u8), column as u8, end_column as u8]);
        } else {
            self.table.push(header(LONG));
            self.push_signed(advance);
            for value in [end_line.wrapping_sub(line), column.wrapping_add(1), end_column.wrapping_add(1)] {
                self.push_varint(value as u32);
            }
        }
    }

    fn push_signed(&mut self, value: i32) {
        self.push_varint(value.unsigned_abs() << 1 | u32::from(value < 0));
    }

    fn push_varint(&mut self, mut value: u32) {
        while value >= 64 {
            self.table.push(value as u8 & 63 | MORE);
            value >>= 6;
        }
        self.table.push(value as u8);
    }
}

fn read_signed(table: &mut &[u8]) -> Option<i32> {
    let value = read_varint(table)?;
    let magnitude = (value >> 1) as i32;
    Some(if value & 1 == 0 { magnitude } else { -magnitude })
}

fn read_varint(table: &mut &[u8]) -> Option<u32> {
    let mut value = 0u64;
    for shift in (0..32).step_by(6) {
        let byte = *table.split_off_first()?;
        value |= u64::from(byte & 63) << shift;
        if byte & MORE == 0 {
            return value.try_into().ok();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn position(line: i32, end_line: i32, column: i32, end_column: i32) -> Position {
        Position { line, end_line, column, end_column }
    }

    #[test]
    fn every_form_reads_back() {
        let positions = [
            position(1, 1, 79, 94),
            position(3, 3, 100, 127),
            Position::UNKNOWN,
            position(2, 2, -1, -1),
            position((1 << 30) - 1, 1 << 30, 64, 1 << 30),
            position(i32::MAX, i32::MAX, 0, i32::MAX),
            position(0, 1, 0, 0),
        ];
        let mut writer = Writer::new(1);
        positions.iter().for_each(|&position| writer.push(position, 11));
        let table = writer.finish();
        for offset in 0..77 {
            assert_eq!(position_at(&table, 1, offset), positions[offset as usize / 11]);
        }
        assert_eq!(position_at(&table, 1, 77), Position::UNKNOWN);
    }

    #[test]
    fn varints_are_little_endian() {
        let mut writer = Writer::new(1);
        writer.push(position(34, 34, -1, -1), 1);
        assert_eq!(writer.finish(), [0xE8, 0x42, 1]);
    }

    #[test]
    fn an_unterminated_varint_ends_the_table() {
        assert_eq!(entries(&[0xE8, 0x42], 1).count(), 0);
        assert_eq!(entries(&[0xE8, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0x7F, 0], 1).count(), 0);
    }
}
