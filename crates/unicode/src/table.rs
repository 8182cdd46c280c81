//! Look-up in the files under `data/`. They are bisected as text, so they cost nothing at build time or start-up.

/// Lines of `FIRST;value` or `FIRST..LAST;value`, in ascending order.
#[derive(Clone, Copy)]
pub struct Table(pub &'static str);

impl Table {
    /// The value of the line that covers `code`.
    pub fn get(self, code: u32) -> Option<&'static str> {
        let mut lines = self.0;
        while !lines.is_empty() {
            let start = lines[..lines.len() / 2].rfind('\n').map_or(0, |newline| newline + 1);
            let (line, after) = lines[start..].split_once('\n')?;
            let (range, value) = line.split_once(';')?;
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            if code < hexadecimal(first)? {
                lines = &lines[..start];
            } else if code > hexadecimal(last)? {
                lines = after;
            } else {
                return Some(value.trim_end());
            }
        }
        None
    }
}

pub fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}
