//! `_zoneinfo`: the time zones of the IANA database.

mod history;
mod rule;

use self::history::{History, Period};
use super::datetime::{DateTime, Delta, TzInfo};
use crate::object::then_always;
use crate::object::{number, state};
use crate::prelude::*;
use crate::runtime::{import, import_from};

/// The zones of `ZoneInfo` itself, by key. A subclass has only a weak cache, as an attribute.
#[derive(Default)]
struct Caches {
    weak: Field,
    /// The zones that were last asked for, kept alive, the latest last.
    recent: Field<Dict>,
}

const RECENT_COUNT: usize = 8;

fn new_weak_cache() -> PyResult<Owned> {
    import_from("weakref", name!("WeakValueDictionary"))?.call(&[])
}

fn weak_cache(class: &Type) -> PyResult<Owned> {
    if class.is(ZoneInfo::type_object()) {
        return state::<Caches>().weak.get_or_try_init(new_weak_cache);
    }
    class.as_object().get_attr(name!("_weak_cache"))
}

fn recent_zones(class: &Type) -> PyResult<Option<Owned<Dict>>> {
    class.is(ZoneInfo::type_object()).then(|| state::<Caches>().recent.get_or_try_init(Dict::new)).transpose()
}

#[derive(Traverse)]
enum Source {
    Cache,
    NoCache,
    /// The repr of the file.
    File(Owned<Str>),
}

#[layout]
pub struct ZoneInfo {
    base: TzInfo,
    key: Field,
    source: Source,
    #[untraced]
    history: History,
    #[weaklist]
    weaklist: WeakList,
}

impl ZoneInfo {
    fn read(class: &Type, file: &Object, key: &Object, source: Source) -> PyResult<Owned<Self>> {
        let history = History::new(&*import_from("zoneinfo._common", name!("load_data"))?.call(&[file])?)?;
        let (base, key) = (TzInfo::unallocated(), Field::new(key.retain()));
        Self { base, key, source, history, weaklist: WeakList::empty() }.allocate_as(class)
    }

    fn load(class: &Type, key: &Object, source: Source) -> PyResult<Owned<Self>> {
        let file = match import_from("zoneinfo._tzpath", name!("find_tzfile"))?.call(&[key])?.unless_none() {
            Some(path) => import_from("io", name!("open"))?.call(&[path, name!("rb")])?,
            None => import_from("zoneinfo._common", name!("load_tzdata"))?.call(&[key])?,
        };
        then_always(Self::read(class, &file, key, source), || file.call_method(name!("close"), &[]).map(drop))
    }

    fn shared(class: &Type, key: &Object) -> PyResult<Owned> {
        let cache = weak_cache(class)?;
        let mut zone = cache.call_method(name!("get"), &[key, none()])?;
        if zone.is_none() {
            zone = cache.call_method(name!("setdefault"), &[key, &*Self::load(class, key, Source::Cache)?])?;
        }
        if !zone.has_type(class) {
            let (key, found, class) = (key.repr()?, zone.type_name(), class.short_name());
            return Err(raise!(RuntimeError, "Unexpected instance of {found} in {class} weak cache for key {key}"));
        }
        Ok(zone)
    }

    /// The period that a datetime is in. A time of day asks with None, which only a fixed zone can answer.
    fn period(&self, subject: &Object) -> PyResult<Option<&Period>> {
        if subject.is_none() {
            return Ok(self.history.fixed());
        }
        let moment = subject.extract::<&DateTime>()?;
        Ok(Some(self.history.at_local(moment.reading(), moment.fold())))
    }
}

/// The time zone with a key such as 'Europe/London'. The same key gives the same object.
#[class(name = "zoneinfo.ZoneInfo", base = TzInfo, flags(BASE_TYPE), fields = fields!(ZoneInfo: c"key" readonly key))]
impl ZoneInfo {
    #[slot]
    fn new(class: &Type, #[named] key: &Object) -> PyResult<Owned> {
        let Some(recent) = recent_zones(class)? else { return Self::shared(class, key) };
        let zone = recent.remove(key)?.map_or_else(|| Self::shared(class, key), Ok)?;
        recent.set(key, &zone)?;
        if let Some(oldest) = recent.first_position().filter(|_| recent.len() > RECENT_COUNT) {
            recent.remove_at(oldest);
        }
        Ok(zone)
    }

    /// A new object for the zone with that key, whatever the cache holds.
    #[classmethod]
    fn no_cache(class: &Type, #[named] key: &Object) -> PyResult<Owned<Self>> {
        Self::load(class, key, Source::NoCache)
    }

    /// Reads a zone from a binary file in the TZif format.
    #[classmethod]
    fn from_file(
        class: &Type,
        file_obj: &Object,
        #[named]
        #[default(none())]
        key: &Object,
    ) -> PyResult<Owned<Self>> {
        Self::read(class, file_obj, key, Source::File(file_obj.repr()?))
    }

    /// Forgets the zones with these keys, or all of them.
    #[classmethod]
    fn clear_cache(
        class: &Type,
        #[keyword]
        #[default(None)]
        only_keys: Option<&Object>,
    ) -> PyResult<()> {
        let (weak, recent) = (weak_cache(class)?, recent_zones(class)?);
        let Some(keys) = only_keys else {
            recent.inspect(|recent| recent.clear());
            return weak.call_method(name!("clear"), &[]).map(drop);
        };
        keys.iterate()?.try_for_each(|key| {
            let key = key?;
            recent.as_ref().map(|recent| recent.remove(&key)).transpose()?;
            weak.call_method(name!("pop"), &[&key, none()]).map(drop)
        })
    }

    /// Gives each subclass a cache of its own.
    #[classmethod]
    fn __init_subclass__(class: &Type, _args: Args<'_>) -> PyResult<()> {
        class.as_object().set_attr(name!("_weak_cache"), &*new_weak_cache()?)
    }

    /// How far the zone is ahead of UTC at a datetime.
    #[method]
    fn utcoffset(&self, dt: &Object) -> PyResult<Option<&Delta>> {
        Ok(self.period(dt)?.map(|period| &*period.offset))
    }

    /// How much of the offset at a datetime is daylight saving.
    #[method]
    fn dst(&self, dt: &Object) -> PyResult<Option<&Delta>> {
        Ok(self.period(dt)?.map(|period| &*period.saving))
    }

    /// The zone's abbreviation at a datetime.
    #[method]
    fn tzname(&self, dt: &Object) -> PyResult<Option<&Str>> {
        Ok(self.period(dt)?.map(|period| &*period.name))
    }

    /// The local time for a datetime that is in this zone but whose fields are UTC.
    #[method]
    fn fromutc(&self, dt: &Object) -> PyResult<Owned> {
        let reading = self.own_datetime(dt)?.reading();
        let (period, fold) = self.history.at_utc(reading);
        if dt.is_exact::<DateTime>() {
            return DateTime::of_class(dt.class(), reading.plus(period.offset.shift())?, Some(self), fold);
        }
        let local = number::add(dt, &period.offset)?;
        if !fold {
            return Ok(local);
        }
        let names = Tuple::new(&[name!("fold")])?;
        local.get_attr(name!("replace"))?.call_with(Args::with_names(&[Int::of_byte(1)], Some(&names)))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        if let Source::File(_) = self.source {
            let message = name!("Cannot pickle a ZoneInfo file from a file stream.");
            return Err(import_from("pickle", name!("PicklingError"))?.extract::<&Type>()?.raise(&[message]));
        }
        let is_cached = u8::from(matches!(self.source, Source::Cache));
        (self.get_attr(name!("_unpickle")), (self.key.get(), is_cached)).into_py()
    }

    /// Rebuilds a pickled zone.
    #[classmethod]
    fn _unpickle(class: &Type, key: &Object, from_cache: bool) -> PyResult<Owned> {
        if from_cache { class.as_object().call(&[key]) } else { Self::no_cache(class, key).into_py() }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        match (self.key.get_or_none(), &self.source) {
            (key, Source::File(file)) if key.is_none() => {
                Str::format(format_args!("{}.from_file({file})", self.type_name()))
            }
            (key, _) => key.repr().and_then(|key| Str::format(format_args!("{}(key={key})", self.type_name()))),
        }
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.key.get_or_none().unless_none().map_or_else(|| self.show(), Object::str)
    }
}

pub struct Zones;

fn exec(module: &Module) -> PyResult<()> {
    // Without `_datetime`, `zoneinfo` must fall back on classes that suit the pure `datetime`.
    import("_datetime")?;
    module.add_class::<ZoneInfo>()
}

/// The native implementation of `zoneinfo`.
#[module(name = "_zoneinfo", exec = exec)]
impl Zones {}
