//! Writing values as JSON.

use super::strings;
use crate::modules::serializing::locate;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::float::text::{self, Style};

#[layout]
pub struct Encoder {
    base: Object,
    /// `None` if cycles are not looked for.
    markers: Owned,
    default: Owned,
    encoder: Owned,
    indent: Owned,
    key_separator: Owned<Str>,
    item_separator: Owned<Str>,
    sort_keys: bool,
    skip_keys: bool,
    allow_nan: bool,
    /// If `encoder` is one of this module's functions, whether it is the one that writes only ASCII.
    #[untraced]
    only_ascii: Option<bool>,
}

/// Turns a value into a tuple of pieces of JSON text, with the settings of a JSONEncoder.
#[class(
    name = "_json.Encoder",
    fields = fields!(Encoder: c"markers" readonly markers, c"default" readonly default, c"encoder" readonly encoder,
        c"indent" readonly indent, c"key_separator" readonly key_separator, c"item_separator" readonly item_separator)
)]
impl Encoder {
    #[slot]
    #[expect(clippy::too_many_arguments, reason = "json fixes this signature")]
    fn new(
        _class: &Type,
        #[named] markers: &Object,
        default: &Object,
        encoder: &Object,
        indent: &Object,
        key_separator: &Str,
        item_separator: &Str,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> PyResult<Owned<Self>> {
        if !markers.is_none() && !markers.is_a::<Dict>() {
            return Err(raise!(
                TypeError,
                "make_encoder() argument 1 must be dict or None, not {}",
                markers.type_name()
            ));
        }
        let own =
            crate::runtime::importing::loaded(name!("_json")).and_then(|module| module.downcast_into::<Module>().ok());
        let own = own.map(|module| module.namespace()).transpose()?;
        let is_own = |name| {
            encoder.is_exact::<crate::types::NativeFunction>()
                && own.as_ref().and_then(|own| own.get_str(name)).is_some_and(|function| function.is(encoder))
        };
        let only_ascii = is_own(name!("encode_basestring_ascii"));
        Self {
            base: Object::blank(),
            markers: markers.retain(),
            default: default.retain(),
            encoder: encoder.retain(),
            indent: indent.retain(),
            key_separator: key_separator.retain(),
            item_separator: item_separator.retain(),
            sort_keys,
            skip_keys: skipkeys,
            allow_nan,
            only_ascii: (only_ascii || is_own(name!("encode_basestring"))).then_some(only_ascii),
        }
        .allocate()
    }

    #[getter]
    fn sort_keys(&self) -> bool {
        self.sort_keys
    }

    #[getter]
    fn skipkeys(&self) -> bool {
        self.skip_keys
    }

    #[slot(call)]
    fn encode(&self, #[named] obj: &Object, _current_indent_level: isize) -> PyResult<(Owned<Str>,)> {
        let indent = self.indent.unless_none().map(Object::extract).transpose()?;
        let level = _current_indent_level.max(0) as usize;
        let mut writing = Writing { encoder: self, indent, level, open: HeapVec::new(), output: StrBuilder::new() };
        writing.value(obj)?;
        Ok((writing.output.finish()?,))
    }
}

struct Writing<'a> {
    encoder: &'a Encoder,
    indent: Option<&'a Str>,
    level: usize,
    /// The addresses of the values that are being written.
    open: HeapVec<usize>,
    output: StrBuilder,
}

impl Writing<'_> {
    fn value(&mut self, value: &Object) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            return self.string(text);
        }
        if write_scalar(value, self.encoder.allow_nan, &mut self.output)? {
            return Ok(());
        }
        check_stack(" while encoding a JSON object")?;
        if !self.encoder.markers.is_none() && self.open.contains(&value.id()) {
            return Err(raise!(ValueError, "Circular reference detected"));
        }
        self.open.push(value.id())?;
        if let Some(list) = value.exact::<List>() {
            self.array(value, list.iter())?;
        } else if value.is_a::<List>() || value.is_a::<Tuple>() {
            self.array(value, value.to_tuple()?.iter().map(Object::retain))?;
        } else if let Some(dict) = value.downcast::<Dict>() {
            self.object(dict)?;
        } else {
            let substitute = self.encoder.default.call(&[value])?;
            self.value(&substitute).map_err(|raised| locate(raised, value, || Ok("object".into())))?;
        }
        self.open.pop();
        Ok(())
    }

    fn string(&mut self, text: &Str) -> PyResult<()> {
        if let Some(only_ascii) = self.encoder.only_ascii {
            return strings::quote(text, only_ascii, &mut self.output);
        }
        let quoted = self.encoder.encoder.call(&[text])?;
        let wrong = || raise!(TypeError, "encoder() must return a string, not {}", quoted.type_name());
        self.output.push_str(quoted.downcast().ok_or_else(wrong)?)
    }

    fn new_line(&mut self) -> PyResult<()> {
        let Some(indent) = self.indent else { return Ok(()) };
        self.output.push(b'\n'.into())?;
        (0..self.level).try_for_each(|_| poll().and_then(|()| self.output.push_str(indent)))
    }

    /// Writes what comes before a member, after `count` others.
    fn start_member(&mut self, count: usize) -> PyResult<()> {
        poll()?;
        match count {
            0 => self.level += 1,
            _ => self.output.push_str(&self.encoder.item_separator)?,
        }
        self.new_line()
    }

    fn close(&mut self, count: usize, closer: u8) -> PyResult<()> {
        if count > 0 {
            self.level -= 1;
            self.new_line()?;
        }
        self.output.push(closer.into())
    }

    fn array(&mut self, container: &Object, items: impl Iterator<Item = Owned>) -> PyResult<()> {
        self.output.push(b'['.into())?;
        let mut count = 0;
        for item in items {
            self.start_member(count)?;
            self.value(&item).map_err(|raised| locate(raised, container, || Ok(format!("item {count}"))))?;
            count += 1;
        }
        self.close(count, b']')
    }

    fn object(&mut self, dict: &Dict) -> PyResult<()> {
        self.output.push(b'{'.into())?;
        let mut count = 0;
        if dict.is_empty() || dict.is_exact::<Dict>() && !self.encoder.sort_keys {
            dict.entries().try_for_each(|(key, value)| self.pair(dict, &key, &value, &mut count))?;
            return self.close(count, b'}');
        }
        let items = dict.call_method(name!("items"), &[])?.to_list()?;
        if self.encoder.sort_keys {
            items.sort()?;
        }
        for item in items.iter() {
            let Some(&[key, value]) = item.downcast::<Tuple>().map(Tuple::as_slice) else {
                return Err(raise!(ValueError, "items must return 2-tuples"));
            };
            self.pair(dict, key, value, &mut count)?;
        }
        self.close(count, b'}')
    }

    fn pair(&mut self, dict: &Dict, key: &Object, value: &Object, count: &mut usize) -> PyResult<()> {
        let mut spelt = StrBuilder::new();
        let name = match key.downcast::<Str>() {
            Some(name) => name.retain(),
            None if write_scalar(key, self.encoder.allow_nan, &mut spelt)? => spelt.finish()?,
            None if self.encoder.skip_keys => return Ok(()),
            None => {
                return Err(raise!(
                    TypeError,
                    "keys must be str, int, float, bool or None, not {}",
                    key.class().short_name()
                ));
            }
        };
        self.start_member(*count)?;
        *count += 1;
        self.string(&name)?;
        self.output.push_str(&self.encoder.key_separator)?;
        self.value(value).map_err(|raised| locate(raised, dict, || Ok(format!("item {}", key.repr()?))))
    }
}

/// Writes `None`, a truth value or a number, and says whether the value was one.
fn write_scalar(value: &Object, allow_nan: bool, output: &mut StrBuilder) -> PyResult<bool> {
    if value.is_none() {
        output.push_text("null")?;
    } else if value.is_exact::<Bool>() {
        output.push_text(if value.is(Bool::of(true)) { "true" } else { "false" })?;
    } else if let Some(number) = value.downcast::<Int>() {
        match number.to_i64() {
            Some(small) => output.push_text(itoa::Buffer::new().format(small))?,
            None => output.push_str(&*number.to_text(10)?)?,
        }
    } else if let Some(number) = value.downcast::<Float>().map(Float::value) {
        match number {
            _ if number.is_finite() => output.push_units(&text::format(number, Style::REPR)?)?,
            _ if !allow_nan => {
                return Err(raise!(ValueError, "Out of range float values are not JSON compliant: {}", value.repr()?));
            }
            f64::INFINITY => output.push_text("Infinity")?,
            f64::NEG_INFINITY => output.push_text("-Infinity")?,
            _ => output.push_text("NaN")?,
        }
    } else {
        return Ok(false);
    }
    Ok(true)
}
