//! `tee`: iterators that share a source. Its items wait in a chain of blocks, each freed when the slowest has passed.

use std::cell::Cell;

use super::Itertools;
use crate::prelude::*;

const BLOCK_LENGTH: usize = 32;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Block>()?;
    module.add_class::<Tee>()
}

#[layout]
struct Block {
    base: Object,
    source: Owned,
    items: [Field; BLOCK_LENGTH],
    following: Field<Block>,
    is_reading: Cell<bool>,
}

/// Items that some iterators of a tee have yet to give.
#[class(name = "itertools._tee_dataobject")]
impl Block {
    fn over(source: Owned) -> PyResult<Owned<Self>> {
        let (items, following, is_reading) = Default::default();
        Self { base: Object::blank(), source, items, following, is_reading }.allocate()
    }

    fn item(&self, index: usize) -> PyResult<Option<Owned>> {
        if !self.items[index].is_set() {
            if self.is_reading.replace(true) {
                return Err(raise!(RuntimeError, "cannot re-enter the tee iterator"));
            }
            let item = self.source.next_item();
            self.is_reading.set(false);
            self.items[index].set(item?);
        }
        Ok(self.items[index].get())
    }
}

#[layout]
struct Tee {
    base: Object,
    block: Held<Block>,
    index: Cell<usize>,
    #[weaklist]
    weaklist: WeakList,
}

/// An iterator that can be copied.
#[class(name = "itertools._tee")]
impl Tee {
    fn at(block: Owned<Block>, index: usize) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), block: Held::new(block), index: Cell::new(index), weaklist: WeakList::empty() }
            .allocate()
    }

    #[slot]
    fn new(_class: &Type, iterable: &Object) -> PyResult<Owned<Self>> {
        iterable
            .get_iter()?
            .downcast_into::<Self>()
            .map_or_else(|source| Self::at(Block::over(source)?, 0), |tee| tee.__copy__())
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        // Releasing the items of a block can run code that moves this iterator.
        while self.index.get() == BLOCK_LENGTH {
            let passed = self.block.get();
            self.block.set(passed.following.get_or_try_init(|| Block::over(passed.source.clone()))?);
            self.index.set(0);
        }
        let (block, index) = (self.block.get(), self.index.get());
        Ok(block.item(index)?.inspect(|_| self.index.set(index + 1)))
    }

    /// An iterator that goes on from the same place, on its own.
    #[method]
    fn __copy__(&self) -> PyResult<Owned<Self>> {
        Self::at(self.block.get(), self.index.get())
    }
}

#[methods(FUNCTIONS)]
impl Itertools {
    /// A tuple of `n` iterators that each give all the items of the iterable.
    #[function]
    fn tee(iterable: &Object, #[default(2)] n: isize) -> PyResult<Owned<Tuple>> {
        let count = usize::try_from(n).map_err(|_| raise!(ValueError, "n must be >= 0"))?;
        if count == 0 {
            return Ok(Tuple::empty().retain());
        }
        let model = Tee::new(Tee::type_object(), iterable)?;
        Tuple::try_collect((0..count).map(|_| model.__copy__()))
    }
}
