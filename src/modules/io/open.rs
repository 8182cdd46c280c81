//! `open`: from a mode to a stack of streams.

use super::DEFAULT_BUFFER_SIZE;
use super::buffered_types::{Random, Reader, Writer};
use super::file::File;
use super::text::TextWrapper;
use crate::modules::arguments::fspath;
use crate::object::then_always;
use crate::prelude::*;
use crate::runtime::warn;

const LARGEST_DEFAULT_BUFFER: usize = 8 << 20;

pub struct Options<'a> {
    pub buffering: i32,
    pub encoding: Option<&'a Str>,
    pub errors: Option<&'a Str>,
    pub newline: Option<&'a Str>,
    pub closefd: bool,
    pub opener: Option<&'a Object>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { buffering: -1, encoding: None, errors: None, newline: None, closefd: true, opener: None }
    }
}

fn check_mode(mode: &str, options: &Options<'_>) -> PyResult<()> {
    if mode.contains('\0') {
        return Err(raise!(ValueError, "embedded null character"));
    }
    if mode.char_indices().any(|(index, letter)| !"xrwa+tb".contains(letter) || mode[..index].contains(letter)) {
        return Err(raise!(ValueError, "invalid mode: '{mode}'"));
    }
    let is_binary = mode.contains('b');
    let complaint = match () {
        _ if is_binary && mode.contains('t') => "can't have text and binary mode at once",
        _ if mode.matches(['x', 'r', 'w', 'a']).count() > 1 => "must have exactly one of create/read/write/append mode",
        _ if is_binary && options.encoding.is_some() => "binary mode doesn't take an encoding argument",
        _ if is_binary && options.errors.is_some() => "binary mode doesn't take an errors argument",
        _ if is_binary && options.newline.is_some() => "binary mode doesn't take a newline argument",
        _ if is_binary && options.buffering == 1 => {
            let message =
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            return warn(exc::RuntimeWarning, message, 1);
        }
        _ => return Ok(()),
    };
    Err(raise!(ValueError, "{complaint}"))
}

pub fn open(file: &Object, mode: &str, options: &Options<'_>) -> PyResult<Owned> {
    let file = if file.has_index() || file.is_real_number() { file.retain() } else { fspath(file)? };
    check_mode(mode, options)?;
    let raw = File::new(File::type_object(), Args::default())?;
    raw.init(&file, &mode.replace('t', ""), options.closefd, options.opener)?;
    let mut top = raw.to_object();
    match add_layers(&raw, &mut top, mode, options) {
        Ok(()) => Ok(top),
        Err(raised) => then_always(Err(raised), || top.call_method(name!("close"), &[]).map(drop)),
    }
}

fn add_layers(raw: &File, top: &mut Owned, mode: &str, options: &Options<'_>) -> PyResult<()> {
    let is_binary = mode.contains('b');
    let size = match options.buffering {
        0 if is_binary => return Ok(()),
        0 => return Err(raise!(ValueError, "can't have unbuffered text I/O")),
        size @ 2.. => size as usize,
        _ => raw._blksize().clamp(DEFAULT_BUFFER_SIZE, LARGEST_DEFAULT_BUFFER),
    };
    let class = match () {
        _ if mode.contains('+') => Random::type_object(),
        _ if mode.contains('r') => Reader::type_object(),
        _ => Writer::type_object(),
    };
    *top = Object::call(class, &[raw, &*size.into_py()?])?;
    if !is_binary {
        let line_buffering = options.buffering == 1 || (options.buffering < 0 && raw._isatty_open_only()?);
        let text = TextWrapper::new(TextWrapper::type_object(), Args::default())?;
        text.init(top, options.encoding, options.errors, options.newline, line_buffering, false)?;
        *top = text.into_object();
        top.set_attr(name!("mode"), &*mode.into_py()?)?;
    }
    Ok(())
}
