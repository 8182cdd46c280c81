//! `warnings.h`.

use super::format::PyUnicode_FromFormat;
use super::prelude::*;
use crate::runtime::warnings::{Origin, issue};
use crate::types::codecs;

fn warn(category: Option<&Object>, message: &Str, level: isize, source: Option<&Object>) -> PyResult<()> {
    issue(category.unwrap_or(exc::RuntimeWarning), message, &Origin::of_caller(level, &[])?, source)
}

#[export]
fn PyErr_WarnEx(category: Option<&Object>, message: &str, level: isize) -> PyResult<()> {
    warn(category, &*Str::new(message)?, level, None)
}

#[export]
unsafe fn PyErr_WarnFormat(category: Option<&Object>, level: isize, format: &CStr, rest: Variadic) -> PyResult<()> {
    // SAFETY: the arguments are as the format says.
    warn(category, &*unsafe { PyUnicode_FromFormat(format, rest) }?, level, None)
}

#[export]
unsafe fn PyErr_ResourceWarning(source: Option<&Object>, level: isize, format: &CStr, rest: Variadic) -> PyResult<()> {
    // SAFETY: the arguments are as the format says.
    warn(Some(exc::ResourceWarning), &*unsafe { PyUnicode_FromFormat(format, rest) }?, level, source)
}

#[export]
fn PyErr_WarnExplicitObject(
    category: Option<&Object>,
    message: &Object,
    file: &Str,
    line: i32,
    module: Option<&Object>,
    registry: Option<&Object>,
) -> PyResult<()> {
    let (module, registry) = (module.map(Object::retain), registry.map(Object::retain));
    let origin = Origin { module, registry, ..Origin::in_file(file, line) };
    issue(category.unwrap_or(exc::RuntimeWarning), message, &origin, None)
}

/// The same for a place that C gives as text.
fn warn_at(
    category: Option<&Object>,
    message: &Str,
    file: &CStr,
    line: i32,
    module: Option<&str>,
    registry: Option<&Object>,
) -> PyResult<()> {
    let (file, module) = (codecs::fs_decode(file.to_bytes())?, module.map(IntoPy::into_py).transpose()?);
    PyErr_WarnExplicitObject(category, message, &file, line, module.as_deref(), registry)
}

#[export]
fn PyErr_WarnExplicit(
    category: Option<&Object>,
    message: &str,
    file: &CStr,
    line: i32,
    module: Option<&str>,
    registry: Option<&Object>,
) -> PyResult<()> {
    warn_at(category, &*Str::new(message)?, file, line, module, registry)
}

#[export]
unsafe fn PyErr_WarnExplicitFormat(
    category: Option<&Object>,
    file: &CStr,
    line: i32,
    module: Option<&str>,
    registry: Option<&Object>,
    format: &CStr,
    rest: Variadic,
) -> PyResult<()> {
    // SAFETY: the arguments are as the format says.
    warn_at(category, &*unsafe { PyUnicode_FromFormat(format, rest) }?, file, line, module, registry)
}
