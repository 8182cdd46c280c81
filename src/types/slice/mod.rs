//! `slice`, and the positions that one selects in a sequence.

mod methods;

use crate::prelude::*;

#[layout]
pub struct Slice {
    base: Object,
    pub start: Owned,
    pub stop: Owned,
    pub step: Owned,
}

pin_layout!(Slice: 40, start @ 16, stop @ 24, step @ 32);

/// A slice's fields as numbers. Read the sequence's length only after making this, which can run Python code.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: isize,
    pub stop: isize,
    /// Neither zero nor `isize::MIN`.
    pub step: isize,
}

/// The positions that a slice selects.
#[derive(Clone, Copy)]
pub struct Selection {
    /// -1 only if nothing is selected.
    pub start: isize,
    pub stop: isize,
    pub step: isize,
    pub count: usize,
}

/// One bound of a slice, or `None` for `None`.
#[inline(always)]
pub fn bound(value: &Object) -> PyResult<Option<isize>> {
    #[inline(never)]
    fn convert(value: &Object) -> PyResult<isize> {
        match value.has_index() {
            true => value.to_isize_clamped(),
            false => Err(raise!(TypeError, "slice indices must be integers or None or have an __index__ method")),
        }
    }
    match value.exact::<Int>().and_then(Int::compact) {
        Some(index) => Ok(Some(index as isize)),
        None if value.is_none() => Ok(None),
        None => convert(value).map(Some),
    }
}

impl Slice {
    pub fn new(start: Owned, stop: Owned, step: Owned) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), start, stop, step }.allocate()
    }

    #[inline(always)]
    pub fn bounds(&self) -> PyResult<Bounds> {
        Bounds::new(&self.start, &self.stop, &self.step)
    }
}

impl Bounds {
    #[inline(always)]
    pub fn new(start: &Object, stop: &Object, step: &Object) -> PyResult<Self> {
        let step = bound(step)?;
        let bounds = if step == Some(0) { None } else { Self::of(bound(start)?, bound(stop)?, step) };
        bounds.ok_or_else(|| raise!(ValueError, "slice step cannot be zero"))
    }

    /// There are none if the step is zero.
    #[inline]
    pub fn of(start: Option<isize>, stop: Option<isize>, step: Option<isize>) -> Option<Self> {
        let step = step.unwrap_or(1).max(-isize::MAX);
        let (first, last) = if step < 0 { (isize::MAX, isize::MIN) } else { (0, isize::MAX) };
        (step != 0).then(|| Self { start: start.unwrap_or(first), stop: stop.unwrap_or(last), step })
    }

    #[inline]
    pub fn select(self, length: usize) -> Selection {
        let (length, back) = (length as isize, isize::from(self.step < 0));
        let clip = |index: isize| if index < 0 { (index + length).max(-back) } else { index.min(length - back) };
        let (start, stop, step) = (clip(self.start), clip(self.stop), self.step);
        let distance = if step < 0 { start - stop } else { stop - start }.max(0) as usize;
        let count = if step.unsigned_abs() == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) };
        Selection { start, stop, step, count }
    }
}

impl Selection {
    /// Moves the items that are not selected to the front, and tells how many bytes they take.
    pub fn close_gaps(self, bytes: &mut [u8], item_size: usize) -> usize {
        let Some(lowest) = self.positions().take(1).chain(self.positions().next_back()).min() else {
            return bytes.len();
        };
        let (mut end, step) = (lowest * item_size, self.step.unsigned_abs());
        for gone in 0..self.count {
            let start = (lowest + gone * step + 1) * item_size;
            let stop = if gone + 1 == self.count { bytes.len() } else { start + (step - 1) * item_size };
            bytes.copy_within(start..stop, end);
            end += stop - start;
        }
        end
    }

    /// The positions, if the step is one.
    #[inline]
    pub fn range(self) -> Option<std::ops::Range<usize>> {
        (self.step == 1).then(|| self.start as usize..self.start as usize + self.count)
    }

    #[inline]
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        (0..self.count).map(move |index| self.position(index))
    }

    #[inline]
    pub fn position(self, index: usize) -> usize {
        (self.start + index as isize * self.step) as usize
    }
}

/// The start, stop and step that `sequence[start:stop:step]` passes to the sequence.
#[class(
    name = "slice", export = "PySlice_Type", include(methods::METHODS),
    fields = fields!(Slice: c"start" readonly start, c"stop" readonly stop, c"step" readonly step), ends_quietly = true
)]
impl Slice {}
