//! The arguments of calls and class definitions.

use super::{Failure, Parsed, Parser};
use crate::ast::{Expr, ExprKind, Keyword, Span};
use crate::tokenizer::Kind;

const BARE_GENERATOR: &str = "Generator expression must be parenthesized";

#[derive(Default)]
struct Arguments {
    positional: Vec<Expr>,
    keywords: Vec<Keyword>,
    unpacks_keywords: bool,
}

impl Arguments {
    /// What is wrong with an argument coming next that has no name, if anything is.
    fn objection(&self, is_starred: bool) -> Option<&'static str> {
        match (is_starred, self.unpacks_keywords) {
            (true, true) => Some("iterable argument unpacking follows keyword argument unpacking"),
            (false, true) => Some("positional argument follows keyword argument unpacking"),
            (false, false) if !self.keywords.is_empty() => Some("positional argument follows keyword argument"),
            _ => None,
        }
    }
}

impl Parser<'_> {
    /// Arguments and their parentheses, which a generator expression may share if `allow_generator` is set.
    pub(super) fn call_arguments(&mut self, allow_generator: bool) -> Parsed<(Vec<Expr>, Vec<Keyword>)> {
        let start = self.at;
        self.expect(Kind::LeftParen)?;
        let mut arguments = Arguments::default();
        while self.peek() != Kind::RightParen {
            if self.is_at_keyword_argument() {
                let keyword = self.keyword_argument()?;
                arguments.unpacks_keywords |= keyword.arg.is_none();
                arguments.keywords.push(keyword);
            } else {
                let is_starred = self.peek() == Kind::Star;
                if let Some(objection) = arguments.objection(is_starred) {
                    return self.misplaced_argument(objection, is_starred);
                }
                let is_first = self.at == start + 1;
                let value = self.positional_argument()?;
                if self.is_at_comprehension() {
                    self.require(allow_generator || self.diagnosing)?;
                    let generator = self.generator_argument(start, value, is_first)?;
                    return self.require(allow_generator).map(|()| (vec![generator], Vec::new()));
                }
                arguments.positional.push(value);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen)?;
        Ok((arguments.positional, arguments.keywords))
    }

    fn is_at_keyword_argument(&mut self) -> bool {
        self.peek() == Kind::DoubleStar || (self.peek() == Kind::Name && self.peek_ahead(1) == Kind::Equal)
    }

    fn positional_argument(&mut self) -> Parsed<Expr> {
        let (start, first) = (self.at, self.peek());
        if first == Kind::Star {
            return self.unpacking();
        }
        let value = self.walrus_or_expression()?;
        if self.diagnosing && self.peek() == Kind::Equal {
            let message = match first {
                Kind::True | Kind::False | Kind::None if self.at == start + 1 => {
                    format!("cannot assign to {}", self.input.text(&self.tokens[start]))
                }
                _ => "expression cannot contain assignment, perhaps you meant \"==\"?".into(),
            };
            return Err(self.fail(message, value.span.to(self.next_span())));
        }
        Ok(value)
    }

    fn keyword_argument(&mut self) -> Parsed<Keyword> {
        let start = self.at;
        let arg = if self.eat(Kind::DoubleStar) { None } else { Some(self.name()?) };
        if arg.is_some() {
            self.advance();
        }
        let head = self.span_from(start);
        if self.diagnosing && arg.is_some() && matches!(self.peek(), Kind::Comma | Kind::RightParen) {
            return Err(self.fail("expected argument value expression", head));
        }
        let value = self.expression()?;
        if self.diagnosing {
            if arg.is_some() && self.is_at_comprehension() {
                self.comprehensions()?;
                return Err(self.fail("invalid syntax. Maybe you meant '==' or ':=' instead of '='?", head));
            }
            if arg.is_none()
                && let Some(assigned) = self.after(Kind::Equal, Self::expression)?
            {
                return Err(self.fail("cannot assign to keyword argument unpacking", head.to(assigned.span)));
            }
        }
        Ok(Keyword { arg, value, span: self.span_from(start) })
    }

    /// The rest of `f(element for ...)`, whose opening parenthesis is the token at `start`.
    fn generator_argument(&mut self, start: usize, element: Expr, is_first: bool) -> Parsed<Expr> {
        let is_starred = matches!(element.kind, ExprKind::Starred { .. });
        self.require(self.diagnosing || (is_first && !is_starred))?;
        let generators = self.comprehensions()?;
        if self.diagnosing {
            if is_first && is_starred {
                return Err(self.fail("iterable unpacking cannot be used in comprehension", element.span));
            }
            if !is_first || self.peek() == Kind::Comma {
                return Err(self.fail(BARE_GENERATOR, element.span.to(last_part(&generators))));
            }
        }
        self.expect(Kind::RightParen)?;
        Ok(self.expr(start, ExprKind::GeneratorExp { elt: Box::new(element), generators }))
    }

    /// Fails on an argument that is out of order, with `objection` unless it has a worse mistake.
    fn misplaced_argument<T>(&mut self, objection: &str, is_starred: bool) -> Parsed<T> {
        self.require(self.diagnosing)?;
        let comma = self.tokens[self.at - 1].span;
        if is_starred {
            self.list(Self::unpacking)?;
            return Err(self.fail_from(objection, comma));
        }
        let value = self.positional_argument()?;
        if self.is_at_comprehension()
            && let Some(generators) = self.attempt(Self::comprehensions)?
        {
            return Err(self.fail(BARE_GENERATOR, value.span.to(last_part(&generators))));
        }
        // The error points at the end of the arguments that would be in order if the list began here.
        let mut seen_keyword = false;
        while let Some(is_keyword) = self.after(Kind::Comma, |parser| match parser.is_at_keyword_argument() {
            true => parser.keyword_argument().map(|_| true),
            false if seen_keyword && parser.peek() != Kind::Star => parser.expression().and(Err(Failure::Mismatch)),
            false => parser.positional_argument().map(|_| false),
        })? {
            seen_keyword |= is_keyword;
        }
        Err(self.fail_at_furthest(objection))
    }
}

fn last_part(clauses: &[crate::ast::Comprehension]) -> Span {
    clauses.last().map(|clause| clause.ifs.last().unwrap_or(&clause.iter).span).unwrap_or_default()
}
