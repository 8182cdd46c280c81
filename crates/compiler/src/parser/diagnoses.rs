//! The common mistakes in expressions and assignments that take some reading ahead to recognize.
//!
//! Each `diagnose_` method runs in the diagnosing pass only. It fails if it finds its mistake, and otherwise leaves the
//! parser where it was.

use super::statements::augmented_operator;
use super::targets::{Use, describe, invalid_part};
use super::{Failure, Parsed, Parser};
use crate::ast::{Expr, ExprKind, Span};
use crate::tokenizer::Kind;

impl Parser<'_> {
    /// Fails, and says why if this is the diagnosing pass.
    pub(super) fn mistake<T>(&mut self, message: impl Into<String>, span: Span) -> Parsed<T> {
        Err(if self.diagnosing { self.fail(message, span) } else { Failure::Mismatch })
    }

    /// Tries a rule, and rewinds whether or not it matches.
    pub(super) fn lookahead<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.at;
        let found = self.attempt(rule);
        self.at = start;
        found
    }

    /// Runs a rule that ends in [`Parser::mistake`] if it matches, from the token at `start`.
    fn suspect(&mut self, start: usize, rule: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let rule = |parser: &mut Self| {
            parser.at = start;
            rule(parser)
        };
        self.lookahead(rule).map(drop)
    }

    /// Runs a rule as the first pass would.
    pub(super) fn undiagnosed<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let diagnosing = std::mem::replace(&mut self.diagnosing, false);
        let result = rule(self);
        self.diagnosing = diagnosing;
        result
    }

    /// Two expressions with nothing between them. `first` starts at the token at `start`, and has just ended.
    pub(super) fn diagnose_adjacent_expressions(&mut self, start: usize, first: &Expr) -> Parsed<()> {
        let (opening, word) = (self.tokens[start].kind, self.input.text(&self.tokens[start]));
        let second = self.tokens[start + 1].kind;
        if opening == Kind::String {
            self.suspect(start + 1, Self::words_between_strings)?;
        }
        let is_name = opening == Kind::Name;
        let was_statement = is_name && matches!(word, "print" | "exec");
        // These may be a misspelt string prefix or a soft keyword, which no comma would mend.
        let is_exempt = is_name && (second == Kind::String || matches!(word, "_" | "case" | "match" | "type"));
        if !is_exempt {
            self.suspect(self.at, |parser| {
                let next = parser.undiagnosed(Self::expression)?;
                let is_legacy = matches!(&first.kind, ExprKind::Name { id, .. } if matches!(&**id, "print" | "exec"));
                parser.require(parser.tokens[parser.at - 1].depth > 0 && !is_legacy)?;
                let span = match first.span.end_line > first.span.line {
                    true => Span { line: first.span.end_line, ..first.span },
                    false => first.span.to(next.span),
                };
                parser.mistake("invalid syntax. Perhaps you forgot a comma?", span)
            })?;
        }
        if is_name && second != Kind::LeftParen && (was_statement || self.at == start + 1) {
            self.suspect(start + 1, |parser| {
                parser.require(!is_exempt)?;
                let second = parser.undiagnosed(Self::disjunction)?;
                parser.nested(|parser| parser.diagnose_adjacent_expressions(start + 1, &second))
            })?;
            self.suspect(start + 1, |parser| {
                let operands =
                    if is_exempt { parser.star_expressions()? } else { parser.undiagnosed(Self::star_expressions)? };
                parser.require(was_statement)?;
                let message = format!("Missing parentheses in call to '{word}'. Did you mean {word}(...)?");
                parser.mistake(message, parser.tokens[start].span.to(operands.span))
            })?;
        }
        Ok(())
    }

    /// The middle of `"a "quoted" word"`.
    fn words_between_strings(&mut self) -> Parsed<()> {
        let mut words: Option<Span> = None;
        while self.peek() != Kind::String {
            let word = self.undiagnosed(Self::expression)?.span;
            words = Some(words.unwrap_or(word).to(word));
        }
        self.mistake("invalid syntax. Is this intended to be part of the string?", words.ok_or(Failure::Mismatch)?)
    }

    /// `pass if a else b`, which never is an expression.
    pub(super) fn diagnose_conditional_statement(&mut self) -> Parsed<Expr> {
        let keyword = self.advance();
        self.expect(Kind::If)?;
        self.disjunction()?;
        self.expect(Kind::Else)?;
        self.simple_statement()?;
        self.mistake("expected expression before 'if', but statement is given", keyword)
    }

    /// `a + not b`, with the operator next.
    pub(super) fn diagnose_not_after_operator(&mut self) -> Parsed<()> {
        self.suspect(self.at + 1, |parser| {
            let keyword = parser.expect(Kind::Not)?;
            let operand = parser.nested(Self::inversion)?;
            parser.mistake("'not' after an operator must be parenthesized", keyword.to(operand.span))
        })
    }

    /// After an attempt at `*value` from the token at `start`.
    pub(super) fn diagnose_unpacking(&mut self, start: usize, matched: bool) -> Parsed<()> {
        if !matched {
            self.require(self.tokens[start].kind == Kind::Star)?;
            return Err(self.fail_at_furthest("Invalid star expression"));
        }
        self.suspect(self.at, |parser| {
            parser.expect(Kind::Equal)?;
            let value = parser.expression()?;
            parser.mistake("cannot assign to iterable argument unpacking", parser.tokens[start].span.to(value.span))
        })
    }

    /// Stars right after an opening bracket.
    pub(super) fn diagnose_leading_unpacking(&mut self) -> Parsed<()> {
        let in_parentheses = self.tokens[self.at - 1].kind == Kind::LeftParen;
        self.suspect(self.at, |parser| {
            let stars = parser.next_span();
            if in_parentheses && parser.eat(Kind::DoubleStar) {
                parser.expression()?;
                parser.expect(Kind::RightParen)?;
                return parser.mistake("cannot use double starred expression here", stars);
            }
            let starred = parser.unpacking()?;
            if in_parentheses && parser.eat(Kind::RightParen) {
                return parser.mistake("cannot use starred expression here", starred.span);
            }
            parser.comprehensions()?;
            parser.mistake("iterable unpacking cannot be used in comprehension", starred.span)
        })
    }

    /// `=` or `:=` after `target`, which starts at the token at `start`, where only an expression can be.
    pub(super) fn diagnose_misplaced_assignment(&mut self, start: usize, target: &Expr) -> Parsed<()> {
        let is_walrus = self.tokens[start].kind == Kind::Name && self.tokens[start + 1].kind == Kind::ColonEqual;
        match self.peek() {
            Kind::ColonEqual if !is_walrus => self.suspect(self.at + 1, |parser| {
                parser.expression()?;
                parser.mistake(format!("cannot use assignment expressions with {}", describe(target)), target.span)
            }),
            Kind::Equal => self.suspect(start, Self::assignment_for_comparison),
            _ => Ok(()),
        }
    }

    fn assignment_for_comparison(&mut self) -> Parsed<()> {
        let start = self.at;
        let opening = self.lookahead(|parser| parser.undiagnosed(Self::atom))?;
        let is_exempt = opening.is_some_and(|atom| match atom.kind {
            ExprKind::List { .. } | ExprKind::Tuple { .. } | ExprKind::GeneratorExp { .. } => {
                (atom.span.line, atom.span.column) == (self.next_span().line, self.next_span().column)
            }
            _ => matches!(self.tokens[start].kind, Kind::True | Kind::False | Kind::None),
        });
        self.require(!is_exempt)?;
        let target = self.undiagnosed(Self::bitwise_or)?;
        let is_name = self.at == start + 1 && self.tokens[start].kind == Kind::Name;
        self.expect(Kind::Equal)?;
        let value = self.bitwise_or()?;
        if matches!(self.peek(), Kind::Equal | Kind::ColonEqual) {
            return Err(Failure::Mismatch);
        }
        if is_name {
            let message = "invalid syntax. Maybe you meant '==' or ':=' instead of '='?";
            return self.mistake(message, target.span.to(value.span));
        }
        let message = format!("cannot assign to {} here. Maybe you meant '==' instead of '='?", describe(&target));
        self.mistake(message, target.span)
    }

    /// A statement from the token at `start` that is not a valid assignment.
    pub(super) fn diagnose_assignment(&mut self, start: usize) -> Parsed<()> {
        self.suspect(start, |parser| {
            let first = parser.star_named_expression()?;
            let is_bare_tuple = parser.peek() == Kind::Comma;
            let (span, what) = (first.span, describe(&first));
            parser.rest_of_sequence(first, Self::star_named_expression)?;
            parser.expect(Kind::Colon)?;
            parser.expression()?;
            match if is_bare_tuple { "tuple" } else { what } {
                what @ ("tuple" | "list") => {
                    parser.mistake(format!("only single target (not {what}) can be annotated"), span)
                }
                "starred" => Ok(()),
                _ => parser.mistake("illegal target for annotation", span),
            }
        })?;
        self.suspect(start, |parser| {
            loop {
                let is_yield = parser.peek() == Kind::Yield;
                let target = parser.assigned_value()?;
                parser.expect(Kind::Equal)?;
                if is_yield {
                    return parser.mistake("assignment to yield expression not possible", target.span);
                }
                if invalid_part(&target, Use::Assignment).is_some() {
                    return Err(parser.reject_target(&target, Use::Assignment));
                }
            }
        })?;
        self.suspect(start, |parser| {
            let target = parser.star_expressions()?;
            augmented_operator(parser.peek()).ok_or(Failure::Mismatch)?;
            parser.advance();
            parser.assigned_value()?;
            let message = format!("'{}' is an illegal expression for augmented assignment", describe(&target));
            parser.mistake(message, target.span)
        })
    }
}
