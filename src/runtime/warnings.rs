//! Warnings: whom to blame, which filter applies, and whether the same one has been shown already.
//!
//! The settings are attributes of the `warnings` module once that is imported. Until then they are kept here, so that
//! a warning which is ignored imports nothing.

use std::cell::Cell;

use super::threads::RecursiveLock;
use super::{import, is_finalizing, report_unraisable, sys_attribute};
use crate::interp::{Frame, current_frame};
use crate::object::{instance, state};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::types::context::ContextVar;

#[derive(Default)]
pub struct Settings {
    filters: Field,
    once_registry: Field,
    default_action: Field,
    context: Field<ContextVar>,
    /// Changes with the filters, and so outdates what the registries remember.
    pub version: Cell<i64>,
    pub lock: RecursiveLock,
}

fn loaded_module() -> Option<Owned> {
    instance().modules.get()?.get_str(name!("warnings"))
}

fn default_filters() -> PyResult<Owned> {
    let (deprecated, pending) = (exc::DeprecationWarning, exc::PendingDeprecationWarning);
    let ignored = [deprecated, pending, exc::ImportWarning, exc::ResourceWarning].map(|it| ("ignore", it, None));
    let filters = [("default", deprecated, Some("__main__"))].into_iter().chain(ignored);
    List::collect(filters.map(|(action, category, module)| (action, (), category, module, 0))).into_py()
}

impl Settings {
    /// The `warnings` module's attribute, or else its last known value.
    fn setting(known: &Field, name: &Str, initial: fn() -> PyResult<Owned>) -> PyResult<Owned> {
        if let Some(value) = loaded_module().map_or(Ok(None), |module| module.find_attr(name))? {
            known.set(value);
        }
        known.get_or_try_init(initial)
    }

    pub fn filters(&self) -> PyResult<Owned> {
        Self::setting(&self.filters, name!("filters"), default_filters)
    }

    pub fn once_registry(&self) -> PyResult<Owned<Dict>> {
        let registry = Self::setting(&self.once_registry, name!("onceregistry"), || Dict::new().into_py())?;
        let wrong = |it: Owned| raise!(TypeError, "_warnings.onceregistry must be a dict, not '{}'", it.type_name());
        registry.downcast_into().map_err(wrong)
    }

    pub fn default_action(&self) -> PyResult<Owned<Str>> {
        let action = Self::setting(&self.default_action, name!("defaultaction"), || name!("default").into_py())?;
        let wrong = |it: Owned| raise!(TypeError, "_warnings.defaultaction must be a string, not '{}'", it.type_name());
        action.downcast_into().map_err(wrong)
    }

    /// The variable in which `catch_warnings` may keep filters of its own.
    pub fn context(&self) -> PyResult<Owned<ContextVar>> {
        self.context.get_or_try_init(|| ContextVar::new(ContextVar::type_object(), name!("_warnings_context"), None))
    }

    fn current_filters(&self) -> PyResult<Owned<List>> {
        let context = self.context.get().map_or(Ok(None), |variable| variable.find(None))?;
        let filters =
            context.filter(|it| !it.is_none()).map_or_else(|| self.filters(), |it| it.get_attr(name!("_filters")));
        filters?.downcast_into().map_err(|_| raise!(ValueError, "_warnings.filters must be a list"))
    }

    /// Whether a registry has the key from the present filters. With `remember`, it has afterwards.
    fn has_seen(&self, registry: &Dict, key: &Object, remember: bool) -> PyResult<bool> {
        let version = registry.get_str(name!("version")).and_then(|version| version.exact::<Int>()?.to_i64());
        if version != Some(self.version.get()) {
            registry.clear();
            registry.set_str("version", self.version.get())?;
        } else if registry.get(key)?.map_or(Ok(false), |seen| seen.is_true())? {
            return Ok(true);
        }
        if remember { registry.set(key, Bool::of(true)).map(|()| false) } else { Ok(false) }
    }
}

/// The place that a warning is about.
pub struct Origin {
    pub filename: Owned<Str>,
    pub line: i32,
    /// What filters match. If it is missing, it follows from the file name.
    pub module: Option<Owned>,
    /// The warnings that have been shown for the module.
    pub registry: Option<Owned>,
    /// The text of the line, if it is known.
    pub text: Option<Owned<Str>>,
}

fn is_import_machinery(frame: &Frame) -> bool {
    frame.code().filename.get().as_ascii().is_some_and(|name| name.contains("importlib") && name.contains("_bootstrap"))
}

impl Origin {
    /// The frame `level` calls up, not counting importlib's and those of files whose names start with a prefix.
    pub fn of_caller(level: isize, skipped_prefixes: &[&Str]) -> PyResult<Self> {
        let counts_all = current_frame().is_some_and(is_import_machinery);
        let counts = |frame: &&Frame| {
            let filename = frame.code().filename.get();
            let is_under = |prefix: &&Str| filename.chars().take(prefix.len()).eq(prefix.chars());
            counts_all || !(is_import_machinery(frame) || skipped_prefixes.iter().any(is_under))
        };
        let frame = current_frame().and_then(|frame| match level {
            ..=1 => Some(frame),
            _ => frame.chain().skip(1).filter(counts).nth(level as usize - 2),
        });
        let (globals, filename, line) = match frame {
            Some(frame) => (frame.globals().retain(), frame.code().filename.get(), frame.line()),
            None => (instance().sys.get().map_or_else(Dict::new, Ok)?, name!("<sys>").retain(), 0),
        };
        let registry = match globals.get(name!("__warningregistry__"))? {
            Some(registry) => registry,
            None => globals.set_default(name!("__warningregistry__"), &*Dict::new()?)?,
        };
        let module = globals.get(name!("__name__"))?.filter(|name| name.is_none() || name.is_a::<Str>());
        let module = module.unwrap_or_else(|| name!("<string>").to_object());
        Ok(Self { filename, line, module: Some(module), registry: Some(registry), text: None })
    }

    /// A line of a file that is not running.
    pub fn in_file(filename: &Str, line: i32) -> Self {
        Self { filename: filename.retain(), line, module: None, registry: None, text: None }
    }

    fn module_name(&self) -> PyResult<Owned> {
        let (name, suffix) = (&self.filename, ".py".chars().map(u32::from));
        match &self.module {
            Some(module) => Ok(module.clone()),
            None if name.is_empty() => name!("<unknown>").into_py(),
            None if name.chars().rev().take(3).eq(suffix.rev()) => name.substring(0..name.len() - 3).into_py(),
            None => name.into_py(),
        }
    }
}

/// A warning that is being issued.
struct Warning<'a> {
    instance: Owned,
    text: Owned,
    category: &'a Object,
    origin: &'a Origin,
}

fn matches(pattern: &Object, text: &Object) -> PyResult<bool> {
    match pattern.unless_none() {
        None => Ok(true),
        Some(exact) if exact.is_exact::<Str>() => exact.equals(text),
        Some(expression) => expression.call_method(name!("match"), &[text])?.is_true(),
    }
}

impl Warning<'_> {
    /// The action of the first filter that matches, and that filter.
    fn find_action(&self, settings: &Settings) -> PyResult<(Owned<Str>, Owned)> {
        let module = self.origin.module_name()?;
        for (index, filter) in settings.current_filters()?.iter().enumerate() {
            let Some(&[action, text, category, place, line]) = filter.downcast().map(Tuple::as_slice) else {
                return Err(raise!(ValueError, "_warnings.filters item {index} isn't a 5-tuple"));
            };
            let wrong = || raise!(TypeError, "action must be a string, not '{}'", action.type_name());
            let action = action.downcast::<Str>().ok_or_else(wrong)?.retain();
            let tests = [matches(text, &self.text)?, matches(place, &module)?, self.category.is_subclass(category)?];
            if [0, self.origin.line.into()].contains(&line.extract::<i64>()?) && tests == [true; 3] {
                return Ok((action, filter));
            }
        }
        Ok((settings.default_action()?, none().retain()))
    }

    /// Tells whether to show the warning, or raises it.
    fn judge(&self, settings: &Settings) -> PyResult<bool> {
        let registry = self.origin.registry.as_deref().and_then(Object::unless_none);
        let not_a_dict = || raise!(TypeError, "'registry' must be a dict or None");
        let registry = registry.map(|it| it.downcast::<Dict>().ok_or_else(not_a_dict)).transpose()?;
        let key = (&self.text, self.category, self.origin.line).into_py()?;
        if registry.map_or(Ok(false), |registry| settings.has_seen(registry, &key, false))? {
            return Ok(false);
        }
        let (action, filter) = self.find_action(settings)?;
        match action.as_ascii() {
            Some("error") => return Err(self.instance.extract::<&BaseException>()?.raise()),
            Some("ignore") => return Ok(false),
            Some("always" | "all") => return Ok(true),
            _ => registry.map_or(Ok(()), |registry| registry.set(&key, Bool::of(true)))?,
        }
        let (registry, key) = match action.as_ascii() {
            Some("default") => return Ok(true),
            Some("module") => (registry.map(Dict::retain), (&self.text, self.category, 0).into_py()?),
            Some("once") => {
                let registry = registry.map_or_else(|| settings.once_registry(), |it| Ok(it.retain()))?;
                (Some(registry), (&self.text, self.category).into_py()?)
            }
            _ => {
                let (action, filter) = (action.as_object().repr()?, filter.repr()?);
                return Err(raise!(RuntimeError, "Unrecognized action ({action}) in warnings.filters:\n {filter}"));
            }
        };
        Ok(!registry.map_or(Ok(false), |registry| settings.has_seen(&registry, &key, true))?)
    }

    fn show(&self, source: Option<&Object>) -> PyResult<()> {
        // Only the module can read source lines, but it is too late to import one while the instance shuts down.
        let module = match loaded_module() {
            None if !is_finalizing() => import("warnings").catch(exc::ImportError)?,
            loaded => loaded,
        };
        let show = module.as_ref().map_or(Ok(None), |module| module.find_attr(name!("_showwarnmsg")))?;
        let Some((module, show)) = module.zip(show) else {
            return self.show_plainly().catch(exc::Exception).map(drop);
        };
        if !show.is_callable() {
            return Err(raise!(TypeError, "warnings._showwarnmsg() must be set to a callable"));
        }
        let class = module.find_attr(name!("WarningMessage"))?;
        let class = class.ok_or_else(|| raise!(RuntimeError, "unable to get warnings.WarningMessage"))?;
        let Origin { filename, line, text, .. } = self.origin;
        let details = (&self.instance, self.category, filename, *line, (), text.as_ref(), source).into_py()?;
        show.call(&[&*class.call_unpacked(details.extract()?, None)?]).map(drop)
    }

    fn show_plainly(&self) -> PyResult<()> {
        let Some(stream) = sys_attribute(name!("stderr"))? else { return Ok(()) };
        let (Origin { filename, line, text, .. }, mut report) = (self.origin, StrBuilder::new());
        let category = self.category.get_attr(name!("__name__"))?.str()?;
        writeln!(report, "{filename}:{line}: {category}: {}", self.text.str()?)?;
        let read_line = || import("linecache")?.call_method(name!("getline"), &[filename, &*line.into_py()?]);
        let text = text.as_ref().map_or_else(read_line, IntoPy::into_py).catch(exc::Exception)?;
        if let Some(text) = text.filter(|text| text.is_true().map_err(Raised::clear) == Ok(true)) {
            writeln!(report, "  {}", text.call_method(name!("strip"), &[])?.str()?)?;
        }
        stream.call_method(name!("write"), &[&*report.finish()?]).map(drop)
    }
}

/// Shows, raises or ignores a warning, as the filters say. `source` is the object that a `ResourceWarning` is about.
pub fn issue(category: &Object, message: &Object, origin: &Origin, source: Option<&Object>) -> PyResult<()> {
    // A module has lost its name only if it is being torn down, and then there is nothing to filter by.
    if origin.module.as_ref().is_some_and(|module| module.is_none()) {
        return Ok(());
    }
    let class = message.class().retain();
    let warning = match message.is_instance(exc::Warning)? {
        true => Warning { instance: message.retain(), text: message.str().into_py()?, category: &class, origin },
        false => Warning { instance: category.call(&[message])?, text: message.retain(), category, origin },
    };
    let settings = state::<Settings>();
    // A daemon thread may have been stopped with the lock held.
    settings.lock.acquire(if is_finalizing() { Deadline::PAST } else { Deadline::NEVER })?;
    let outcome = warning.judge(&settings).and_then(|is_due| if is_due { warning.show(source) } else { Ok(()) });
    settings.lock.release();
    outcome
}

/// Issues a warning from the frame that is `level` calls up.
pub fn warn(category: &Type, message: &str, level: usize) -> PyResult<()> {
    issue(category, &*Str::new(message)?, &Origin::of_caller(level as isize, &[])?, None)
}

/// Issues the `ResourceWarning` for a file or the like that is finalized while it is open.
pub fn warn_unclosed(kind: &str, source: &Object) {
    let separator = if kind.is_empty() { "" } else { " " };
    let outcome = source.repr().and_then(|shown| {
        let message = Str::format(format_args!("unclosed {kind}{separator}{shown}"))?;
        let Err(raised) = issue(exc::ResourceWarning, &message, &Origin::of_caller(1, &[])?, Some(source)) else {
            return Ok(());
        };
        if raised.is(exc::Warning) {
            let kind = if kind.is_empty() { "socket" } else { kind };
            report_unraisable(raised, format_args!("Exception ignored while finalizing {kind} {shown}"), None);
        }
        Err(raised)
    });
    outcome.unwrap_or_else(Raised::clear);
}
