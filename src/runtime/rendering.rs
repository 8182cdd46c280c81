//! An exception as text, in the form of the `traceback` module but without importing anything.

use std::fmt::Write;

use super::{source_lines, stops, sys_attribute};
use crate::interp::Traceback;
use crate::object::instance;
use crate::prelude::*;

/// How often a frame is shown before its repetitions are only counted.
const REPETITIONS_SHOWN: usize = 3;
const DEEPEST_GROUP: usize = 10;
const WIDEST_GROUP: usize = 15;
/// In the whole report, since groups that share members can stand for astronomically many.
const MOST_EXCEPTIONS: usize = 1000;
/// In bytes. One long text may be referred to any number of times, so what is listed ends once it has reached this.
const LONGEST_LISTING: usize = 1 << 22;
/// In characters, under a memory limit. The report is outside the instance's heap, and holds several copies of a text.
const LONGEST_TEXT: usize = 1 << 16;

/// The whole report, with causes and contexts. It works at the memory limit, and leaves no exception set.
pub fn render(exception: &BaseException) -> String {
    thread().heap().with_reserve(|| Report::default().chain(exception, 0))
}

fn or_nothing<T>(result: PyResult<T>) -> Option<T> {
    result.map_err(Raised::clear).ok()
}

fn attribute(object: &Object, name: &Str) -> Option<Owned> {
    or_nothing(object.find_attr(name)).flatten().filter(|value| !value.is_none())
}

fn text_of(object: &Object) -> Option<String> {
    // Reading sources may have used up a short time limit. The grace that follows a stop is enough for a message.
    let text = object.str().catch(stops::Stopped).and_then(|text| text.map_or_else(|| object.str(), Ok));
    let text = or_nothing(text)?;
    if text.len() <= LONGEST_TEXT || !instance().heap().has_limit() {
        return Some(text.to_string());
    }
    Some(format!("{}...", or_nothing(text.substring(0..LONGEST_TEXT))?))
}

#[derive(Default)]
struct Report {
    seen: Vec<Owned<BaseException>>,
    size: usize,
}

impl Report {
    fn chain(&mut self, last: &BaseException, depth: usize) -> String {
        let (mut parts, mut next) = (Vec::new(), Some(last.retain()));
        while let Some(exception) =
            next.take().filter(|_| self.seen.len() < MOST_EXCEPTIONS && self.size < LONGEST_LISTING)
        {
            self.seen.push(exception.clone());
            parts.push(self.single(&exception, depth));
            let unseen = |field: &Field| {
                let earlier = field.get()?.downcast_into::<BaseException>().ok()?;
                self.seen.iter().all(|seen| !seen.is(&earlier)).then_some(earlier)
            };
            let cause = unseen(&exception.cause)
                .zip(Some("The above exception was the direct cause of the following exception"));
            let context = unseen(&exception.context).filter(|_| !exception.suppress_context.get());
            let context = context.zip(Some("During handling of the above exception, another exception occurred"));
            if let Some((earlier, relation)) = cause.or(context) {
                parts.push(format!("\n{relation}:\n\n"));
                next = Some(earlier);
            }
        }
        // Exceptions and their links alternate, so a whole chain has an odd number of parts.
        if parts.len() % 2 == 0 {
            parts.push("[More exceptions are left out]\n".to_owned());
        }
        parts.into_iter().rev().collect()
    }

    fn single(&mut self, exception: &BaseException, depth: usize) -> String {
        let mut text = frames(exception) + &summary(exception);
        self.size += text.len();
        let members = attribute(exception, name!("exceptions")).and_then(|it| it.downcast_into::<Tuple>().ok());
        let members = members.filter(|_| exception.has_type(exc::BaseExceptionGroup) && depth < DEEPEST_GROUP);
        let members = members.iter().flat_map(|members| members.iter()).filter_map(Object::downcast::<BaseException>);
        for (index, member) in members.enumerate() {
            if index == WIDEST_GROUP {
                text += "  +---------------- ... ----------------\n";
                break;
            }
            _ = writeln!(text, "  +---------------- {} ----------------", index + 1);
            self.chain(member, depth + 1).lines().for_each(|line| _ = writeln!(text, "  | {line}"));
        }
        text
    }
}

/// "Traceback (most recent call last)" and its entries, or nothing if there are none.
pub(super) fn frames(exception: &BaseException) -> String {
    Traceback::of(exception).as_deref().map(traceback).unwrap_or_default()
}

pub fn traceback(first: &Traceback) -> String {
    let limit = instance().sys.get().and_then(|_| or_nothing(sys_attribute(name!("tracebacklimit")))?);
    let limit = limit.and_then(|it| it.downcast::<Int>()?.to_i64()).map_or(1000, |limit| limit.max(0) as usize);
    let entries: Vec<_> = first.chain().map(|entry| (entry.frame.code(), entry.line())).collect();
    let entries = &entries[entries.len().saturating_sub(limit)..];
    let mut text = String::from(if entries.is_empty() { "" } else { "Traceback (most recent call last):\n" });
    for run in entries.chunk_by(|left, right| left.0.is(&right.0) && left.1 == right.1) {
        if text.len() > LONGEST_LISTING {
            break;
        }
        let (code, line) = &run[0];
        let number = line.map_or("None".to_owned(), |line| line.to_string());
        let mut entry = format!("  File \"{}\", line {number}, in {}\n", code.filename.get(), code.name);
        if let Some(source) = line.and_then(|line| source_lines::of_code(code, line)).filter(|it| !it.trim().is_empty())
        {
            _ = writeln!(entry, "    {}", source.trim());
        }
        text += &entry.repeat(run.len().min(REPETITIONS_SHOWN));
        if let more @ 1.. = run.len().saturating_sub(REPETITIONS_SHOWN) {
            _ = writeln!(text, "  [Previous line repeated {more} more time{}]", if more == 1 { "" } else { "s" });
        }
    }
    text
}

/// A class's name, with its module unless that is `builtins` or `__main__`.
pub fn class_name(class: &Object) -> String {
    // A built-in class would make strings for its attributes, and there may be no memory for them.
    if let Some(class) = class.downcast::<Type>().filter(|class| class.as_heap_type().is_none()) {
        return class.name().to_owned();
    }
    let name =
        attribute(class, name!("__qualname__")).and_then(|it| text_of(&it)).unwrap_or_else(|| "<unknown>".into());
    match attribute(class, name!("__module__")).and_then(|it| Some(it.downcast::<Str>()?.to_string())).as_deref() {
        Some("builtins" | "__main__") => name,
        module => format!("{}.{name}", module.unwrap_or("<unknown>")),
    }
}

pub(super) fn message_of(value: &Object) -> String {
    text_of(value).unwrap_or_else(|| "<exception str() failed>".into())
}

/// What a report has after the class. That of a syntax error leaves the place out.
pub fn message(exception: &BaseException) -> String {
    let message = syntax_error_origin(exception).and_then(|_| attribute(exception, name!("msg")));
    message_of(message.as_deref().unwrap_or(exception))
}

/// The file and the line that a syntax error names.
pub fn syntax_error_origin(error: &BaseException) -> Option<(String, i32)> {
    let line = attribute(Some(error).filter(|it| it.has_type(exc::SyntaxError))?, name!("lineno"))?;
    let filename = attribute(error, name!("filename")).and_then(|it| text_of(&it));
    Some((filename.unwrap_or_else(|| "<string>".into()), line.downcast::<Int>()?.to_i64()?.try_into().ok()?))
}

/// The class and message, after the place of a syntax error and before any notes.
fn summary(exception: &BaseException) -> String {
    let place = syntax_error_place(exception);
    let message = message(exception);
    let separator = if message.is_empty() { "" } else { ": " };
    let class = class_name(&exception.class().retain());
    let mut text = format!("{}{class}{separator}{message}\n", place.unwrap_or_default());
    let notes = attribute(exception, name!("__notes__")).and_then(|it| it.downcast_into::<List>().ok());
    for note in notes.iter().flat_map(|notes| notes.iter()) {
        if text.len() > LONGEST_LISTING {
            break;
        }
        _ = writeln!(text, "{}", message_of(&note));
    }
    text
}

fn syntax_error_place(error: &BaseException) -> Option<String> {
    let number = |name| attribute(error, name)?.downcast::<Int>()?.to_i64();
    let (filename, line) = syntax_error_origin(error)?;
    let mut text = format!("  File \"{filename}\", line {line}\n");
    let Some(source) = attribute(error, name!("text")).and_then(|it| text_of(&it)) else { return Some(text) };
    let shown = source.trim_start_matches([' ', '\t', '\x0c']).trim_end();
    _ = writeln!(text, "    {shown}");
    let (indent, width) = ((source.trim_end().len().saturating_sub(shown.len())) as i64, shown.chars().count() as i64);
    if let Some(start) =
        number(name!("offset")).map(|offset| offset.saturating_sub(1 + indent).min(width)).filter(|&it| it >= 0)
    {
        let end = number(name!("end_offset")).map_or(0, |offset| offset.saturating_sub(1 + indent).min(width));
        let end = if number(name!("end_lineno")).is_some_and(|last| last > line.into()) { width } else { end };
        _ = writeln!(
            text,
            "    {}{}",
            " ".repeat(start as usize),
            "^".repeat(end.saturating_sub(start).max(1) as usize)
        );
    }
    Some(text)
}
