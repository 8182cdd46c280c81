//! The wrapper that `lru_cache` and `cache` make. The order of its dict is the order of use.

use std::cell::Cell;
use std::mem::offset_of;

use crate::object::slots::VectorcallFunction;
use crate::prelude::*;
use crate::types::class::instance::DICT_PROPERTY;

#[layout]
pub struct Cached {
    base: Object,
    function: Owned,
    results: Owned<Dict>,
    limit: Option<usize>,
    /// Whether arguments that are equal but of different types count as different.
    is_typed: bool,
    hits: Cell<u64>,
    misses: Cell<u64>,
    info_class: Owned,
    #[dict]
    dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

impl Cached {
    fn key(&self, args: Args<'_>) -> PyResult<Owned> {
        if !self.is_typed && !args.has_keywords() {
            return match args.values() {
                [only] if only.is_exact::<Int>() || only.is_exact::<Str>() => Ok(only.to_object()),
                all => Tuple::new(all).into_py(),
            };
        }
        let mut parts = HeapVec::from_slice(args.positional())?;
        // The keywords come after an object that no caller has a reason to pass.
        parts.extend(args.has_keywords().then(|| Self::type_object().as_object()))?;
        parts.extend(args.keywords().flat_map(|(name, value)| [name.as_object(), value]))?;
        parts.extend(args.values().iter().filter(|_| self.is_typed).map(|value| value.class().as_object()))?;
        Tuple::new(&parts).into_py()
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let compute = || {
            self.misses.set(self.misses.get() + 1);
            self.function.call_with(args)
        };
        if self.limit == Some(0) {
            return compute();
        }
        let (results, key) = (&self.results, self.key(args)?);
        let hash = key.hash()?;
        if let Some(position) = results.position(&key, hash)?
            && let Some(result) = results.value_at(position)
        {
            self.hits.set(self.hits.get() + 1);
            return self.limit.map_or(Ok(()), |_| results.move_to_back(position)).map(|()| result);
        }
        let result = compute()?;
        results.replace_hashed(&key, hash, result.clone())?;
        if self.limit.is_some_and(|limit| results.len() > limit) {
            results.first_position().and_then(|oldest| results.remove_at(oldest));
        }
        Ok(result)
    }
}

/// A function that remembers its results, for the `maxsize` sets of arguments last used or with None for all.
#[class(
    name = "functools._lru_cache_wrapper", flags(METHOD_DESCRIPTOR), include(DICT_PROPERTY),
    vectorcall_offset = offset_of!(Cached, vectorcall)
)]
impl Cached {
    #[slot]
    fn new(
        _class: &Type,
        #[named] user_function: &Object,
        maxsize: &Object,
        typed: bool,
        cache_info_type: &Object,
    ) -> PyResult<Owned<Self>> {
        if !user_function.is_callable() {
            return Err(raise!(TypeError, "the first argument must be callable"));
        }
        let limit = match maxsize.unless_none() {
            None => None,
            Some(size) if size.has_index() => Some(size.to_isize_or(exc::OverflowError)?.max(0) as usize),
            Some(_) => return Err(raise!(TypeError, "maxsize should be integer or None")),
        };
        Self {
            base: Object::blank(),
            function: user_function.retain(),
            results: Dict::new()?,
            limit,
            is_typed: typed,
            hits: Cell::new(0),
            misses: Cell::new(0),
            info_class: cache_info_type.retain(),
            dict: Field::empty(),
            weaklist: WeakList::empty(),
            vectorcall: vectorcall!(Cached::invoke),
        }
        .allocate()
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        super::bind_as_method(self, instance)
    }

    /// The hits, the misses, the limit and the present size.
    #[method]
    fn cache_info(&self) -> PyResult<Owned> {
        let facts = (self.hits.get(), self.misses.get(), self.limit, self.results.len()).into_py()?;
        self.info_class.call_unpacked(facts.extract()?, None)
    }

    /// Forgets the results, the hits and the misses.
    #[method]
    fn cache_clear(&self) {
        self.hits.set(0);
        self.misses.set(0);
        self.results.clear();
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.get_attr(name!("__qualname__"))
    }

    #[method]
    fn __copy__(&self) -> &Self {
        self
    }

    #[method]
    fn __deepcopy__(&self, _memo: &Object) -> &Self {
        self
    }
}
