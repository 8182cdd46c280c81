//! The `match` statement and its patterns.

use super::targets::describe;
use super::{Failure, Parsed, Parser};
use crate::ast::{
    Constant, Expr, ExprContext, ExprKind, MatchCase, Name, Operator, Pattern, PatternKind, StmtKind, UnaryOperator,
};
use crate::tokenizer::Kind;

impl Parser<'_> {
    /// A `match` statement, or nothing if the word is only a name here.
    pub(super) fn match_statement(&mut self) -> Parsed<Option<StmtKind>> {
        let keyword = self.next_span();
        if self.diagnosing
            && self.lookahead(|parser| parser.undiagnosed(|parser| parser.simple_line(&mut Vec::new())))?.is_some()
        {
            return Ok(None);
        }
        let subject = self.after(Kind::Name, |parser| {
            let subject = parser.tuple_of(Self::star_named_expression)?;
            parser.require(!matches!(subject.kind, ExprKind::Starred { .. }))?;
            parser.colon()?;
            parser.expect(Kind::Newline).map(|_| Box::new(subject))
        })?;
        let Some(subject) = subject else { return Ok(None) };
        self.indent("'match' statement", keyword)?;
        let mut cases = vec![self.case()?];
        while !self.eat(Kind::Dedent) {
            cases.push(self.case()?);
        }
        self.since(10, "Pattern matching is")?;
        Ok(Some(StmtKind::Match { subject, cases }))
    }

    fn case(&mut self) -> Parsed<MatchCase> {
        if !self.is_at_word("case") {
            return Err(Failure::Mismatch);
        }
        let keyword = self.advance();
        let start = self.at;
        let first = self.sequence_item()?;
        let pattern = match self.is_sequence_of(&first)? {
            true => {
                let patterns = self.rest_of_sequence(first, Self::sequence_item)?;
                self.pattern_from(start, PatternKind::MatchSequence { patterns })
            }
            false => first,
        };
        let guard = self.after(Kind::If, Self::named_expression)?.map(Box::new);
        self.colon()?;
        Ok(MatchCase { pattern, guard, body: self.block("'case' statement", keyword)? })
    }

    fn pattern_from(&self, start: usize, kind: PatternKind) -> Pattern {
        Pattern { kind, span: self.span_from(start) }
    }

    /// Whether a comma makes `first` the start of a sequence, which is the only place for a star.
    fn is_sequence_of(&mut self, first: &Pattern) -> Parsed<bool> {
        let has_comma = self.peek() == Kind::Comma;
        self.require(has_comma || !matches!(first.kind, PatternKind::MatchStar { .. })).map(|()| has_comma)
    }

    fn sequence_item(&mut self) -> Parsed<Pattern> {
        let start = self.at;
        if !self.eat(Kind::Star) {
            return self.pattern();
        }
        let name = self.capture_or_wildcard()?;
        Ok(self.pattern_from(start, PatternKind::MatchStar { name }))
    }

    fn capture_or_wildcard(&mut self) -> Parsed<Option<Name>> {
        if self.is_at_word("_") {
            self.advance();
            return Ok(None);
        }
        self.capture().map(Some)
    }

    fn capture(&mut self) -> Parsed<Name> {
        if self.is_at_word("_") {
            return Err(Failure::Mismatch);
        }
        let name = self.name()?;
        if matches!(self.peek(), Kind::Dot | Kind::LeftParen | Kind::Equal) { Err(Failure::Mismatch) } else { Ok(name) }
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let start = self.at;
        let mut pattern = self.nested(Self::closed_pattern)?;
        if self.peek() == Kind::Bar {
            let patterns = self.extend(pattern, Kind::Bar, |parser| parser.nested(Self::closed_pattern))?;
            pattern = self.pattern_from(start, PatternKind::MatchOr { patterns });
        }
        if !self.eat(Kind::As) {
            return Ok(pattern);
        }
        if let name @ Some(_) = self.attempt(Self::capture)? {
            return Ok(self.pattern_from(start, PatternKind::MatchAs { pattern: Some(Box::new(pattern)), name }));
        }
        self.require(self.diagnosing)?;
        if self.is_at_word("_") {
            return self.mistake("cannot use '_' as a target", self.next_span());
        }
        let target = self.expression()?;
        self.mistake(format!("cannot use {} as pattern target", describe(&target)), target.span)
    }

    fn closed_pattern(&mut self) -> Parsed<Pattern> {
        let start = self.at;
        let kind = match self.peek() {
            Kind::Name if self.next_text() != "_" && matches!(self.peek_ahead(1), Kind::Dot | Kind::LeftParen) => {
                let value = Box::new(self.dotted_value()?);
                if self.eat(Kind::LeftParen) { self.class_pattern(value)? } else { PatternKind::MatchValue { value } }
            }
            Kind::Name => PatternKind::MatchAs { pattern: None, name: self.capture_or_wildcard()? },
            Kind::None => self.singleton(Constant::None),
            Kind::True => self.singleton(Constant::Bool(true)),
            Kind::False => self.singleton(Constant::Bool(false)),
            Kind::LeftBrace => self.mapping_pattern()?,
            opening @ (Kind::LeftParen | Kind::LeftBracket) => {
                self.advance();
                let closer = if opening == Kind::LeftParen { Kind::RightParen } else { Kind::RightBracket };
                let mut patterns = Vec::new();
                if self.peek() != closer {
                    let first = self.sequence_item()?;
                    if opening == Kind::LeftParen && !self.is_sequence_of(&first)? {
                        return self.expect(closer).map(|_| first);
                    }
                    patterns = self.rest_of_sequence(first, Self::sequence_item)?;
                }
                self.expect(closer)?;
                PatternKind::MatchSequence { patterns }
            }
            _ => PatternKind::MatchValue { value: Box::new(self.literal()?) },
        };
        Ok(self.pattern_from(start, kind))
    }

    fn singleton(&mut self, value: Constant) -> PatternKind {
        self.advance();
        PatternKind::MatchSingleton { value }
    }

    /// A name and any attributes of it.
    fn dotted_value(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut value = self.atom()?;
        while self.eat(Kind::Dot) {
            let attr = self.name()?;
            value = self.expr(start, ExprKind::Attribute { value: Box::new(value), attr, ctx: ExprContext::Load });
        }
        Ok(value)
    }

    /// Strings, a number with or without a minus sign, or a complex number written as a sum.
    fn literal(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if matches!(self.peek(), Kind::String | Kind::FStringStart | Kind::TStringStart) {
            return self.strings();
        }
        let is_imaginary =
            |number: &Expr| matches!(number.kind, ExprKind::Constant { value: Constant::Complex { .. }, .. });
        let is_negative = self.eat(Kind::Minus);
        let mut left = self.number()?;
        let misplaced = is_imaginary(&left).then_some(left.span);
        if is_negative {
            left = self.expr(start, ExprKind::UnaryOp { op: UnaryOperator::USub, operand: Box::new(left) });
        }
        let op = match self.peek() {
            Kind::Plus => Operator::Add,
            Kind::Minus => Operator::Sub,
            _ => return Ok(left),
        };
        if let Some(span) = misplaced {
            return Err(self.fail("real number required in complex literal", span));
        }
        self.advance();
        let right = self.number()?;
        if !is_imaginary(&right) {
            return Err(self.fail("imaginary number required in complex literal", right.span));
        }
        Ok(self.expr(start, ExprKind::BinOp { left: Box::new(left), op, right: Box::new(right) }))
    }

    fn mapping_pattern(&mut self) -> Parsed<PatternKind> {
        self.advance();
        let (mut keys, mut patterns, mut rest) = (Vec::new(), Vec::new(), None);
        while self.peek() != Kind::RightBrace && rest.is_none() {
            if self.eat(Kind::DoubleStar) {
                rest = Some(self.capture()?);
            } else {
                keys.push(match self.peek() {
                    Kind::Name if self.peek_ahead(1) == Kind::Dot => self.dotted_value()?,
                    Kind::None | Kind::True | Kind::False => self.atom()?,
                    _ => self.literal()?,
                });
                self.expect(Kind::Colon)?;
                patterns.push(self.pattern()?);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(PatternKind::MatchMapping { keys, patterns, rest })
    }

    /// What follows the opening parenthesis of a class pattern.
    fn class_pattern(&mut self, cls: Box<Expr>) -> Parsed<PatternKind> {
        let (mut patterns, mut kwd_attrs, mut kwd_patterns) = (Vec::new(), Vec::new(), Vec::new());
        while self.peek() != Kind::RightParen {
            if self.peek() == Kind::Name && self.peek_ahead(1) == Kind::Equal {
                kwd_attrs.push(self.name()?);
                self.advance();
                kwd_patterns.push(self.pattern()?);
            } else if kwd_attrs.is_empty() {
                patterns.push(self.pattern()?);
            } else {
                self.require(self.diagnosing)?;
                let misplaced = self.list(Self::pattern)?;
                let span = misplaced[0].span.to(misplaced[misplaced.len() - 1].span);
                return self.mistake("positional patterns follow keyword patterns", span);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen)?;
        Ok(PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns })
    }
}
