//! The base-64 alphabet, and the regrouping of bits that UTF-7 and `binascii` share.

pub const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[inline]
pub fn digit_value(byte: u8) -> Option<u32> {
    static VALUES: [u8; 256] = {
        let (mut values, mut value) = ([u8::MAX; 256], 0);
        while value < DIGITS.len() {
            values[DIGITS[value] as usize] = value as u8;
            value += 1;
        }
        values
    };
    Some(VALUES[usize::from(byte)].into()).filter(|&value| value < 64)
}

/// Bits that go in and come out in groups of different sizes, most significant first.
#[derive(Default)]
pub struct BitQueue {
    bits: u32,
    pub count: u32,
}

impl BitQueue {
    #[inline]
    pub fn push(&mut self, value: u32, width: u32) {
        (self.bits, self.count) = (self.bits << width | value, self.count + width);
    }

    #[inline]
    pub fn pop(&mut self, width: u32) -> Option<u32> {
        self.count = self.count.checked_sub(width)?;
        let value = self.bits >> self.count;
        self.bits &= (1 << self.count) - 1;
        Some(value)
    }

    /// What is left, filled up with zeros to `width`.
    pub fn finish(self, width: u32) -> Option<u32> {
        (self.count > 0).then(|| self.bits << (width - self.count))
    }

    pub fn is_all_zeros(&self) -> bool {
        self.bits == 0
    }
}
