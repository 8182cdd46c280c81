//! The parameters of functions and lambdas, and type parameters.

use super::{Failure, Parsed, Parser};
use crate::ast::{Arg, Arguments, Expr, ExprKind, Span, TypeParam, TypeParamKind};
use crate::tokenizer::Kind;

impl Parser<'_> {
    /// A parameter list, up to but without `closer`: a parenthesis for a function, a colon for a lambda.
    pub(super) fn parameters(&mut self, closer: Kind) -> Parsed<Box<Arguments>> {
        let mut all = Box::new(Arguments::EMPTY);
        let mut after_star = false;
        while self.peek() != closer {
            let span = self.next_span();
            match self.peek() {
                Kind::Slash => self.slash(&mut all, after_star, closer)?,
                Kind::Star if after_star => {
                    self.require(self.diagnosing)?;
                    self.advance();
                    if !self.eat(Kind::Comma) {
                        self.parameter(closer, Self::expression).and_then(|arg| self.finish_parameter(arg, closer))?;
                    }
                    return Err(self.fail("* argument may appear only once", span));
                }
                Kind::Star => {
                    after_star = true;
                    all.vararg = self.star_parameter(closer)?;
                }
                Kind::DoubleStar => {
                    all.kwarg = Some(self.double_star_parameter(closer)?);
                    break;
                }
                Kind::LeftParen if !after_star && all.defaults.is_empty() && all.posonlyargs.is_empty() => {
                    return self.parenthesized_parameters(closer);
                }
                _ => {
                    let arg = self.parameter(closer, Self::expression)?;
                    let default = self.parameter_default()?;
                    let arg = self.finish_parameter(arg, closer)?;
                    if after_star {
                        all.kwonlyargs.push(arg);
                        all.kw_defaults.push(default);
                    } else if default.is_none() && !all.defaults.is_empty() {
                        return self.mistake("parameter without a default follows parameter with a default", arg.span);
                    } else {
                        all.args.push(arg);
                        all.defaults.extend(default);
                    }
                }
            }
        }
        if !all.posonlyargs.is_empty() {
            self.since(8, "Positional-only parameters are")?;
        }
        Ok(all)
    }

    fn parameter(&mut self, closer: Kind, annotation: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Arg> {
        let start = self.at;
        let arg = self.name()?;
        let annotation = if closer == Kind::Colon { None } else { self.after(Kind::Colon, annotation)? };
        Ok(Arg { arg, annotation: annotation.map(Box::new), type_comment: None, span: self.span_from(start) })
    }

    fn parameter_default(&mut self) -> Parsed<Option<Expr>> {
        if self.peek() == Kind::Equal && matches!(self.peek_ahead(1), Kind::Comma | Kind::RightParen) {
            return self.mistake("expected default value expression", self.next_span());
        }
        self.after(Kind::Equal, Self::expression)
    }

    /// The comma after a parameter, which the last may go without, and its type comment.
    fn finish_parameter(&mut self, mut arg: Arg, closer: Kind) -> Parsed<Arg> {
        let has_comma = self.eat(Kind::Comma);
        if closer != Kind::Colon {
            arg.type_comment = self.type_comment();
        }
        if has_comma || self.peek() == closer { Ok(arg) } else { Err(Failure::Mismatch) }
    }

    fn slash(&mut self, all: &mut Arguments, after_star: bool, closer: Kind) -> Parsed<()> {
        let slash = self.next_span();
        if after_star {
            return self.mistake("/ must be ahead of *", slash);
        }
        if !all.posonlyargs.is_empty() {
            return self.mistake("/ may appear only once", slash);
        }
        if all.args.is_empty() {
            let is_listed = self.diagnosing && self.peek_ahead(1) == Kind::Comma;
            return self.require(is_listed).and_then(|()| self.mistake("at least one argument must precede /", slash));
        }
        self.advance();
        all.posonlyargs = std::mem::take(&mut all.args);
        if self.peek() == Kind::Star {
            return self.mistake("expected comma between / and *", self.next_span());
        }
        if self.peek() == closer { Ok(()) } else { self.expect(Kind::Comma).map(drop) }
    }

    fn star_parameter(&mut self, closer: Kind) -> Parsed<Option<Arg>> {
        let star = self.advance();
        if self.eat(Kind::Comma) || self.peek() == closer {
            let next = self.peek();
            let span = if closer == Kind::Colon { self.next_span() } else { star };
            return match next {
                Kind::TypeComment => self.mistake("bare * has associated type comment", self.next_span()),
                _ if next == closer || next == Kind::DoubleStar => {
                    self.mistake("named arguments must follow bare *", span)
                }
                _ => Ok(None),
            };
        }
        let arg = self.parameter(closer, Self::star_expression)?;
        if self.peek() == Kind::Equal {
            return self.mistake("var-positional argument cannot have default value", self.next_span());
        }
        self.finish_parameter(arg, closer).map(Some)
    }

    fn double_star_parameter(&mut self, closer: Kind) -> Parsed<Arg> {
        self.advance();
        let arg = self.parameter(closer, Self::expression)?;
        if self.peek() == Kind::Equal {
            return self.mistake("var-keyword argument cannot have default value", self.next_span());
        }
        let arg = self.finish_parameter(arg, closer)?;
        let follower = match self.peek() {
            Kind::Name if self.diagnosing => self.parameter(closer, Self::expression)?.span,
            Kind::Star | Kind::DoubleStar | Kind::Slash => self.next_span(),
            _ => return Ok(arg),
        };
        self.mistake("arguments cannot follow var-keyword argument", follower)
    }

    /// Fails on Python 2's `def f((a, b))`.
    fn parenthesized_parameters<T>(&mut self, closer: Kind) -> Parsed<T> {
        self.require(self.diagnosing)?;
        let opening = self.advance();
        self.list(|parser| parser.parameter(closer, Self::expression))?;
        self.eat(Kind::Comma);
        let span: Span = opening.to(self.expect(Kind::RightParen)?);
        let owner = if closer == Kind::Colon { "Lambda expression" } else { "Function" };
        self.mistake(format!("{owner} parameters cannot be parenthesized"), span)
    }

    /// A list of type parameters, if there is one.
    pub(super) fn type_parameters(&mut self) -> Parsed<Vec<TypeParam>> {
        let parameters = self.after(Kind::LeftBracket, |parser| {
            if parser.diagnosing && parser.peek() == Kind::RightBracket {
                return Err(parser.fail_from("Type parameter list cannot be empty", parser.next_span()));
            }
            let first = parser.type_parameter()?;
            let parameters = parser.rest_of_sequence(first, Self::type_parameter)?;
            parser.expect(Kind::RightBracket)?;
            parser.since(12, "Type parameter lists are").map(|()| parameters)
        })?;
        Ok(parameters.unwrap_or_default())
    }

    fn type_parameter(&mut self) -> Parsed<TypeParam> {
        let (start, first) = (self.at, self.peek());
        let is_variadic = self.eat(Kind::Star) || self.eat(Kind::DoubleStar);
        let name = self.name()?;
        let colon = self.next_span();
        let bound = self.after(Kind::Colon, Self::expression)?.map(Box::new);
        if let Some(bound) = bound.as_ref().filter(|_| is_variadic) {
            self.require(self.diagnosing)?;
            let what = if matches!(bound.kind, ExprKind::Tuple { .. }) { "constraints" } else { "bound" };
            let class = if first == Kind::Star { "TypeVarTuple" } else { "ParamSpec" };
            return Err(self.fail_from(format!("cannot use {what} with {class}"), colon));
        }
        let default = if first == Kind::Star { Self::star_expression } else { Self::expression };
        let default_value = self.after(Kind::Equal, default)?.map(Box::new);
        if default_value.is_some() {
            self.since(13, "Type parameter defaults are")?;
        }
        let kind = match first {
            Kind::Star => TypeParamKind::TypeVarTuple { name, default_value },
            Kind::DoubleStar => TypeParamKind::ParamSpec { name, default_value },
            _ => TypeParamKind::TypeVar { name, bound, default_value },
        };
        Ok(TypeParam { kind, span: self.span_from(start) })
    }
}
