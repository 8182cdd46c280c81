//! Atoms: names, literals, and everything in brackets.

use super::targets::Use;
use super::{Failure, Parsed, Parser};
use crate::ast::{Comprehension, Constant, Expr, ExprContext, ExprKind, Span};
use crate::tokenizer::Kind;

const LOAD: ExprContext = ExprContext::Load;

impl Parser<'_> {
    pub(super) fn atom(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let value = match self.peek() {
            Kind::Name => {
                let span = self.next_span();
                return Ok(Expr { kind: ExprKind::Name { id: self.name()?, ctx: LOAD }, span });
            }
            Kind::Number => return self.number(),
            Kind::String | Kind::FStringStart | Kind::TStringStart => return self.strings(),
            Kind::LeftParen => return self.parenthesized(),
            Kind::LeftBracket => return self.list_display().map(|kind| self.expr(start, kind)),
            Kind::LeftBrace => return self.brace_display().map(|kind| self.expr(start, kind)),
            Kind::True => Constant::Bool(true),
            Kind::False => Constant::Bool(false),
            Kind::None => Constant::None,
            Kind::Ellipsis => Constant::Ellipsis,
            _ => return Err(Failure::Mismatch),
        };
        Ok(Expr::constant(value, self.advance()))
    }

    pub(super) fn is_at_comprehension(&mut self) -> bool {
        matches!(self.peek(), Kind::For | Kind::Async)
    }

    fn parenthesized(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.advance();
        let kind = match self.peek() {
            Kind::RightParen => ExprKind::Tuple { elts: Vec::new(), ctx: LOAD },
            Kind::Yield => {
                let inner = self.nested(Self::yield_expression)?;
                return self.expect(Kind::RightParen).map(|_| inner);
            }
            _ => {
                let first = self.first_element()?;
                let is_starred = matches!(first.kind, ExprKind::Starred { .. });
                if self.peek() == Kind::Comma {
                    ExprKind::Tuple { elts: self.rest_of_sequence(first, Self::star_named_expression)?, ctx: LOAD }
                } else if is_starred {
                    return Err(Failure::Mismatch);
                } else if self.is_at_comprehension() {
                    ExprKind::GeneratorExp { elt: Box::new(first), generators: self.comprehensions()? }
                } else {
                    return self.expect(Kind::RightParen).map(|_| first);
                }
            }
        };
        self.expect(Kind::RightParen)?;
        Ok(self.expr(start, kind))
    }

    fn first_element(&mut self) -> Parsed<Expr> {
        if self.diagnosing && matches!(self.peek(), Kind::Star | Kind::DoubleStar) {
            self.diagnose_leading_unpacking()?;
        }
        self.nested(Self::star_named_expression)
    }

    fn list_display(&mut self) -> Parsed<ExprKind> {
        self.advance();
        if self.eat(Kind::RightBracket) {
            return Ok(ExprKind::List { elts: Vec::new(), ctx: LOAD });
        }
        let first = self.first_element()?;
        let kind = match self.is_comprehension_of(&first) {
            true => ExprKind::ListComp { elt: Box::new(first), generators: self.comprehensions()? },
            false => ExprKind::List { elts: self.rest_of_display(first)?, ctx: LOAD },
        };
        self.expect(Kind::RightBracket).map(|_| kind)
    }

    fn is_comprehension_of(&mut self, element: &Expr) -> bool {
        self.is_at_comprehension() && !matches!(element.kind, ExprKind::Starred { .. })
    }

    fn rest_of_display(&mut self, first: Expr) -> Parsed<Vec<Expr>> {
        let elements = self.rest_of_sequence(first, Self::star_named_expression)?;
        if self.diagnosing && self.is_at_comprehension() {
            let last = match &elements[..] {
                [_, .., last] => last.span,
                _ => self.tokens[self.at - 1].span,
            };
            self.comprehensions()?;
            let message = "did you forget parentheses around the comprehension target?";
            return Err(self.fail(message, elements[0].span.to(last)));
        }
        Ok(elements)
    }

    fn brace_display(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let kind = match self.peek() {
            Kind::RightBrace => ExprKind::Dict { keys: Vec::new(), values: Vec::new() },
            Kind::DoubleStar => {
                let stars = self.next_span();
                let entry = self.nested(Self::dict_entry)?;
                if self.diagnosing && self.is_at_comprehension() {
                    self.comprehensions()?;
                    self.expect(Kind::RightBrace)?;
                    return Err(self.fail("dict unpacking cannot be used in dict comprehension", stars));
                }
                self.rest_of_dict(entry)?
            }
            opening => {
                let is_key = opening != Kind::Star && (opening != Kind::Name || self.peek_ahead(1) != Kind::ColonEqual);
                let first = self.first_element()?;
                if is_key && self.peek() == Kind::Colon {
                    let value = self.dict_value()?;
                    if self.is_at_comprehension() {
                        let generators = self.comprehensions()?;
                        ExprKind::DictComp { key: Box::new(first), value: Box::new(value), generators }
                    } else {
                        self.rest_of_dict((Some(first), value))?
                    }
                } else if self.is_comprehension_of(&first) {
                    ExprKind::SetComp { elt: Box::new(first), generators: self.comprehensions()? }
                } else {
                    ExprKind::Set { elts: self.rest_of_display(first)? }
                }
            }
        };
        self.expect(Kind::RightBrace).map(|_| kind)
    }

    fn rest_of_dict(&mut self, first: (Option<Expr>, Expr)) -> Parsed<ExprKind> {
        let (keys, values) = self.rest_of_sequence(first, Self::dict_entry)?.into_iter().unzip();
        Ok(ExprKind::Dict { keys, values })
    }

    fn dict_entry(&mut self) -> Parsed<(Option<Expr>, Expr)> {
        if self.eat(Kind::DoubleStar) {
            return Ok((None, self.bitwise_or()?));
        }
        let key = self.undiagnosed(Self::expression)?;
        if self.diagnosing && self.peek() != Kind::Colon {
            let last_character = Span { column: key.span.end_column - 1, end_column: -1, ..key.span };
            return Err(self.fail("':' expected after dictionary key", last_character));
        }
        Ok((Some(key), self.dict_value()?))
    }

    fn dict_value(&mut self) -> Parsed<Expr> {
        let colon = self.expect(Kind::Colon)?;
        match self.peek() {
            Kind::Star if self.diagnosing => {
                let starred = self.starred(Self::bitwise_or)?;
                Err(self.fail_from("cannot use a starred expression in a dictionary value", starred.span))
            }
            Kind::RightBrace | Kind::Comma if self.diagnosing => {
                Err(self.fail("expression expected after dictionary key and ':'", colon))
            }
            _ => self.expression(),
        }
    }

    /// One or more `for` clauses, each with its conditions.
    pub(super) fn comprehensions(&mut self) -> Parsed<Vec<Comprehension>> {
        let mut clauses = vec![self.nested(Self::comprehension)?];
        while self.is_at_comprehension()
            && let Some(clause) = self.attempt(|parser| parser.nested(Self::comprehension))?
        {
            clauses.push(clause);
        }
        Ok(clauses)
    }

    fn comprehension(&mut self) -> Parsed<Comprehension> {
        let is_async = self.eat(Kind::Async);
        self.expect(Kind::For)?;
        let target = self.loop_target(Use::Comprehension)?;
        let iter = self.disjunction()?;
        let mut ifs = Vec::new();
        while let Some(condition) = self.after(Kind::If, Self::disjunction)? {
            ifs.push(condition);
        }
        if is_async {
            self.since(6, "Async comprehensions are")?;
        }
        Ok(Comprehension { target, iter, ifs, is_async: is_async.into() })
    }
}
