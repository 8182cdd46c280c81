//! How many items an array has and how they are spaced. Nothing here reaches their memory.

use crate::heap::HeapVec;

pub const MOST_DIMENSIONS: usize = 64;

pub struct Arrangement {
    pub item_size: usize,
    pub is_readonly: bool,
    pub dimensions: usize,
    /// The shape, the strides and, if the array is indirect, the suboffsets.
    pub(super) numbers: HeapVec<isize>,
}

impl Arrangement {
    pub fn shape(&self) -> &[isize] {
        &self.numbers[..self.dimensions]
    }

    pub fn strides(&self) -> &[isize] {
        &self.numbers[self.dimensions..2 * self.dimensions]
    }

    pub fn suboffsets(&self) -> &[isize] {
        &self.numbers[2 * self.dimensions..]
    }

    pub fn item_count(&self) -> usize {
        self.shape().iter().fold(1, |count, &extent| count.wrapping_mul(extent as usize))
    }

    /// The size of all the items in bytes.
    pub fn size(&self) -> usize {
        self.item_count() * self.item_size
    }

    /// Whether the items lie one after another in order `C`, in order `F`, or for `A` in either.
    pub fn is_contiguous(&self, order: u8) -> bool {
        let axes = self.shape().iter().zip(self.strides());
        let is_vacuous = self.dimensions > 1 && self.size() == 0;
        self.suboffsets().is_empty()
            && match order {
                b'C' => is_vacuous || lie_densely(axes.rev(), self.item_size as isize),
                b'F' => is_vacuous || lie_densely(axes, self.item_size as isize),
                _ => self.is_contiguous(b'C') || self.is_contiguous(b'F'),
            }
    }
}

/// Whether items lie one after another. Each axis is an extent and a stride, and the innermost comes first.
pub fn lie_densely<'a>(mut axes: impl Iterator<Item = (&'a isize, &'a isize)>, item_size: isize) -> bool {
    let step = |expected: isize, (&extent, &stride): (&isize, &isize)| {
        (extent == 1 || stride == expected).then_some(expected.wrapping_mul(extent))
    };
    axes.try_fold(item_size, step).is_some()
}

/// Sets the strides of items that lie one after another, for axes in the same order.
pub fn lay_densely<'a>(axes: impl Iterator<Item = (&'a isize, &'a mut isize)>, item_size: isize) {
    axes.fold(item_size, |step, (&extent, stride)| {
        *stride = step;
        step.wrapping_mul(extent)
    });
}
