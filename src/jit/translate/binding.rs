//! Matching a call's arguments to its callee's parameters, once for all the times that it runs.

use rvm_bytecode::code_flag;

use super::calls::Callee;
use super::*;

/// Where a parameter's value comes from.
#[derive(Clone)]
pub(super) enum Source<'a> {
    Argument(usize),
    Default(&'a Object),
    /// `*args`.
    Rest(std::ops::Range<usize>),
    /// An empty `**kwargs`, once it has been made.
    Surplus(Option<Value>),
}

impl Translator<'_> {
    /// A source for each parameter, unless the call would raise or needs more than these. The last of the `count`
    /// arguments are for `names`.
    pub(super) fn bind<'a>(&mut self, callee: &Callee<'_>, count: usize, names: &[&Object]) -> Option<Vec<Source<'a>>> {
        let (code, positional) = (callee.code, count.checked_sub(names.len())?);
        let is_plain = code.executable.is_plainly_callable() && code.has(code_flag::OPTIMIZED);
        let expected = code.argument_count as usize;
        if !is_plain || positional > expected && !code.has(code_flag::VARARGS) {
            return None;
        }
        let named = &code.variable_names()[..expected + code.keyword_only_count as usize];
        let mut sources: Vec<_> =
            (0..named.len()).map(|at| (at < positional.min(expected)).then_some(Source::Argument(at))).collect();
        for (argument, name) in (positional..).zip(names) {
            let at = (code.positional_only_count as usize..named.len()).find(|&at| named[at].is(name))?;
            sources[at].replace(Source::Argument(argument)).is_none().then_some(())?;
        }
        let default_of = |this: &mut Self, at: usize| {
            let function = callee.sample.filter(|_| callee.is_certain)?;
            if at >= expected {
                let name = this.find_name(&*function.keyword_defaults.get()?, named[at])?;
                return if let super::globals::Name::Constant(value) = name { Some(value) } else { None };
            }
            let defaults = this.keep(function.defaults.get()?);
            defaults.as_slice().get((at + defaults.len()).checked_sub(expected)?).copied()
        };
        let bound = sources
            .into_iter()
            .enumerate()
            .map(|(at, source)| source.or_else(|| default_of(self, at).map(Source::Default)));
        let rest = code.has(code_flag::VARARGS).then_some(Some(Source::Rest(expected.min(positional)..positional)));
        let surplus = code.has(code_flag::VARKEYWORDS).then_some(Some(Source::Surplus(None)));
        bound.chain(rest).chain(surplus).collect()
    }

    /// The same for a special method, whose operands need no preparing.
    pub(super) fn bind_special<'a>(&mut self, callee: &Callee<'_>, count: usize) -> Option<Vec<Source<'a>>> {
        self.bind(callee, count, &[]).filter(|_| !callee.code.has(code_flag::VARARGS | code_flag::VARKEYWORDS))
    }

    /// Readies the arguments, which are in slots from `first` on, for what the binding will do with them. Nothing may
    /// leave between this and [`Self::parameters`].
    pub(super) fn prepare_arguments(&mut self, binding: &mut [Source<'_>], first: usize) {
        for source in binding {
            match source {
                Source::Rest(range) => range.clone().for_each(|argument| _ = self.for_field(first + argument)),
                Source::Surplus(dict) => *dict = Some(self.new_dict()),
                Source::Argument(_) | Source::Default(_) => {}
            }
        }
    }

    /// What the callee's variables start with.
    pub(super) fn parameters(&mut self, code: &Code, binding: Vec<Source<'_>>, arguments: &[Content]) -> Vec<Content> {
        let mut variables: Vec<_> = binding
            .into_iter()
            .map(|source| match source {
                Source::Argument(at) => arguments[at],
                Source::Default(value) if value.is_immortal() => Content::constant(value),
                // Only the function keeps it, and the call may have the last reference to that.
                Source::Default(value) => Content::Object(Value::address(value), Hold::Lent),
                Source::Rest(range) => self.virtual_tuple(arguments[range].to_vec()),
                Source::Surplus(dict) => Content::Object(dict.expect("the arguments are prepared"), Hold::Owned),
            })
            .collect();
        variables.resize(code.variable_count as usize, Content::Null);
        variables
    }
}
