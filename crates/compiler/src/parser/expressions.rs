//! Expressions, from tuples without parentheses down to attributes, calls and subscripts.

use super::{Failure, Parsed, Parser};
use crate::ast::{BoolOperator, CompareOperator, Expr, ExprContext, ExprKind, Operator, UnaryOperator};
use crate::tokenizer::Kind;

/// How tightly `+` and `-` bind.
const SUM: u8 = 5;

/// The operator that a token stands for between two operands, and how tightly it binds.
fn binary_operator(kind: Kind) -> Option<(Operator, u8)> {
    Some(match kind {
        Kind::Bar => (Operator::BitOr, 1),
        Kind::Caret => (Operator::BitXor, 2),
        Kind::Ampersand => (Operator::BitAnd, 3),
        Kind::LeftShift => (Operator::LShift, 4),
        Kind::RightShift => (Operator::RShift, 4),
        Kind::Plus => (Operator::Add, SUM),
        Kind::Minus => (Operator::Sub, SUM),
        Kind::Star => (Operator::Mult, 6),
        Kind::Slash => (Operator::Div, 6),
        Kind::DoubleSlash => (Operator::FloorDiv, 6),
        Kind::Percent => (Operator::Mod, 6),
        Kind::At => (Operator::MatMult, 6),
        _ => return None,
    })
}

impl Parser<'_> {
    /// One item, or a tuple if a comma follows it.
    pub(super) fn tuple_of(&mut self, item: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let start = self.at;
        let first = item(self)?;
        if self.peek() != Kind::Comma {
            return Ok(first);
        }
        let elts = self.rest_of_sequence(first, item)?;
        Ok(self.expr(start, ExprKind::Tuple { elts, ctx: ExprContext::Load }))
    }

    /// The items that follow `first`, and a trailing comma.
    pub(super) fn rest_of_sequence<T>(&mut self, first: T, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.extend(first, Kind::Comma, item)?;
        self.eat(Kind::Comma);
        Ok(items)
    }

    pub(super) fn star_expressions(&mut self) -> Parsed<Expr> {
        self.tuple_of(Self::star_expression)
    }

    /// What may stand to the right of `=`.
    pub(super) fn assigned_value(&mut self) -> Parsed<Expr> {
        if self.peek() == Kind::Yield { self.yield_expression() } else { self.star_expressions() }
    }

    pub(super) fn yield_expression(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.expect(Kind::Yield)?;
        let kind = match self.after(Kind::From, Self::expression)? {
            Some(value) => ExprKind::YieldFrom { value: Box::new(value) },
            None => ExprKind::Yield { value: self.attempt(Self::star_expressions)?.map(Box::new) },
        };
        Ok(self.expr(start, kind))
    }

    pub(super) fn starred(&mut self, operand: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let start = self.at;
        self.expect(Kind::Star)?;
        let value = Box::new(operand(self)?);
        Ok(self.expr(start, ExprKind::Starred { value, ctx: ExprContext::Load }))
    }

    pub(super) fn star_expression(&mut self) -> Parsed<Expr> {
        if self.peek() == Kind::Star { self.starred(Self::bitwise_or) } else { self.expression() }
    }

    pub(super) fn star_named_expression(&mut self) -> Parsed<Expr> {
        if self.peek() == Kind::Star { self.starred(Self::bitwise_or) } else { self.named_expression() }
    }

    /// The `*value` of a call or a subscript, whose operand may be any expression.
    pub(super) fn unpacking(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let starred = self.attempt(|parser| parser.starred(Self::expression))?;
        if self.diagnosing {
            self.diagnose_unpacking(start, starred.is_some())?;
        }
        starred.ok_or(Failure::Mismatch)
    }

    pub(super) fn named_expression(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let value = self.walrus_or_expression()?;
        if self.diagnosing {
            self.diagnose_misplaced_assignment(start, &value)?;
        }
        self.require(self.tokens[self.at].kind != Kind::ColonEqual)?;
        Ok(value)
    }

    pub(super) fn walrus_or_expression(&mut self) -> Parsed<Expr> {
        if self.peek() != Kind::Name || self.peek_ahead(1) != Kind::ColonEqual {
            return self.expression();
        }
        let start = self.at;
        let id = self.name()?;
        let target = Box::new(self.expr(start, ExprKind::Name { id, ctx: ExprContext::Store }));
        self.advance();
        let value = Box::new(self.expression()?);
        self.since(8, "Assignment expressions are")?;
        Ok(self.expr(start, ExprKind::NamedExpr { target, value }))
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| match parser.peek() {
            Kind::Lambda => parser.lambda(),
            Kind::Pass | Kind::Break | Kind::Continue if parser.diagnosing => parser.diagnose_conditional_statement(),
            _ => parser.conditional(),
        })
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let start = self.at;
        // CPython names no mistake in what follows `"text" +`.
        let is_opaque =
            self.diagnosing && self.peek() == Kind::String && matches!(self.peek_ahead(1), Kind::Plus | Kind::Minus);
        let body = if is_opaque { self.undiagnosed(Self::disjunction)? } else { self.disjunction()? };
        if self.diagnosing {
            self.diagnose_adjacent_expressions(start, &body)?;
        }
        let branches = self.after(Kind::If, |parser| {
            let test = parser.disjunction()?;
            if parser.diagnosing && !matches!(parser.peek(), Kind::Else | Kind::Colon) {
                return Err(parser.fail("expected 'else' after 'if' expression", body.span.to(test.span)));
            }
            parser.expect(Kind::Else)?;
            match parser.attempt(Self::expression)? {
                Some(orelse) => Ok((Box::new(test), Box::new(orelse))),
                None if parser.diagnosing => {
                    Err(parser.fail_at_next("expected expression after 'else', but statement is given"))
                }
                None => Err(Failure::Mismatch),
            }
        })?;
        Ok(match branches {
            Some((test, orelse)) => self.expr(start, ExprKind::IfExp { test, body: Box::new(body), orelse }),
            None => body,
        })
    }

    fn lambda(&mut self) -> Parsed<Expr> {
        let start = self.at;
        self.advance();
        let args = self.parameters(Kind::Colon)?;
        self.expect(Kind::Colon)?;
        if self.diagnosing
            && let text @ (Kind::FStringMiddle | Kind::TStringMiddle) = self.peek()
        {
            let letter = if text == Kind::FStringMiddle { 'f' } else { 't' };
            let message = format!("{letter}-string: lambda expressions are not allowed without parentheses");
            return Err(self.fail(message, self.span_from(start)));
        }
        let body = Box::new(self.expression()?);
        Ok(self.expr(start, ExprKind::Lambda { args, body }))
    }

    pub(super) fn disjunction(&mut self) -> Parsed<Expr> {
        self.boolean(Kind::Or, BoolOperator::Or, |parser| parser.boolean(Kind::And, BoolOperator::And, Self::inversion))
    }

    #[inline]
    fn boolean(&mut self, word: Kind, op: BoolOperator, operand: impl Fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let start = self.at;
        let first = operand(self)?;
        let Some(second) = self.after(word, &operand)? else { return Ok(first) };
        let mut values = self.extend(second, word, operand)?;
        values.insert(0, first);
        Ok(self.expr(start, ExprKind::BoolOp { op, values }))
    }

    pub(super) fn inversion(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if !self.eat(Kind::Not) {
            return self.comparison();
        }
        let operand = Box::new(self.nested(Self::inversion)?);
        Ok(self.expr(start, ExprKind::UnaryOp { op: UnaryOperator::Not, operand }))
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let left = self.bitwise_or()?;
        let (mut ops, mut comparators) = (Vec::new(), Vec::new());
        while let Some((op, length)) = self.compare_operator()? {
            let operand = self.attempt(|parser| {
                parser.at += length;
                parser.bitwise_or()
            })?;
            let Some(operand) = operand else { break };
            ops.push(op);
            comparators.push(operand);
        }
        if ops.is_empty() {
            return Ok(left);
        }
        Ok(self.expr(start, ExprKind::Compare { left: Box::new(left), ops, comparators }))
    }

    /// The comparison operator that comes next, and how many tokens it has.
    fn compare_operator(&mut self) -> Parsed<Option<(CompareOperator, usize)>> {
        Ok(Some(match self.peek() {
            Kind::EqualEqual => (CompareOperator::Eq, 1),
            Kind::Less => (CompareOperator::Lt, 1),
            Kind::LessEqual => (CompareOperator::LtE, 1),
            Kind::Greater => (CompareOperator::Gt, 1),
            Kind::GreaterEqual => (CompareOperator::GtE, 1),
            Kind::In => (CompareOperator::In, 1),
            Kind::Not if self.peek_ahead(1) == Kind::In => (CompareOperator::NotIn, 2),
            Kind::Is if self.peek_ahead(1) == Kind::Not => (CompareOperator::IsNot, 2),
            Kind::Is => (CompareOperator::Is, 1),
            Kind::NotEqual => match (self.next_text() == "<>", self.options.barry_as_flufl) {
                (true, true) | (false, false) => (CompareOperator::NotEq, 1),
                (false, true) => return Err(self.fail_at_next("with Barry as BDFL, use '<>' instead of '!='")),
                (true, false) if self.diagnosing => {
                    return Err(self.fail_at_next("invalid syntax.  Maybe you meant '!=' instead of '<>'?"));
                }
                (true, false) => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    pub(super) fn bitwise_or(&mut self) -> Parsed<Expr> {
        self.binary(0)
    }

    /// An operand and all the operators after it that bind more tightly than `outer`.
    fn binary(&mut self, outer: u8) -> Parsed<Expr> {
        let start = self.at;
        let mut left = self.factor()?;
        loop {
            let token = self.peek();
            let Some((op, binding)) = binary_operator(token).filter(|&(_, binding)| binding > outer) else {
                return Ok(left);
            };
            self.step()?;
            if self.diagnosing && binding >= SUM {
                self.diagnose_not_after_operator()?;
            }
            let Some(right) = self.after(token, |parser| parser.binary(binding))? else { return Ok(left) };
            if op == Operator::MatMult {
                self.since(5, "The '@' operator is")?;
            }
            left = self.expr(start, ExprKind::BinOp { left: Box::new(left), op, right: Box::new(right) });
        }
    }

    fn factor(&mut self) -> Parsed<Expr> {
        let op = match self.peek() {
            Kind::Plus => UnaryOperator::UAdd,
            Kind::Minus => UnaryOperator::USub,
            Kind::Tilde => UnaryOperator::Invert,
            _ => return self.power(),
        };
        if self.diagnosing {
            self.diagnose_not_after_operator()?;
        }
        let start = self.at;
        self.advance();
        let operand = Box::new(self.nested(Self::factor)?);
        Ok(self.expr(start, ExprKind::UnaryOp { op, operand }))
    }

    fn power(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let is_awaited = self.eat(Kind::Await);
        let mut base = self.primary()?;
        if is_awaited {
            self.since(5, "Await expressions are")?;
            base = self.expr(start, ExprKind::Await { value: Box::new(base) });
        }
        let Some(exponent) = self.after(Kind::DoubleStar, |parser| parser.nested(Self::factor))? else {
            return Ok(base);
        };
        Ok(self.expr(start, ExprKind::BinOp { left: Box::new(base), op: Operator::Pow, right: Box::new(exponent) }))
    }

    /// An atom with the attributes, calls and subscripts that follow it.
    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let mut value = self.atom()?;
        let ctx = ExprContext::Load;
        loop {
            let kind = match self.peek() {
                Kind::Dot => match self.after(Kind::Dot, Self::name)? {
                    Some(attr) => ExprKind::Attribute { value: Box::new(value), attr, ctx },
                    None => return Ok(value),
                },
                Kind::LeftParen => match self.attempt(|parser| parser.call_arguments(true))? {
                    Some((args, keywords)) => ExprKind::Call { func: Box::new(value), args, keywords },
                    None => return Ok(value),
                },
                Kind::LeftBracket => match self.after(Kind::LeftBracket, Self::subscript)? {
                    Some(slice) => ExprKind::Subscript { value: Box::new(value), slice, ctx },
                    None => return Ok(value),
                },
                _ => return Ok(value),
            };
            value = self.expr(start, kind);
        }
    }

    fn subscript(&mut self) -> Parsed<Box<Expr>> {
        let start = self.at;
        let mut slice = self.tuple_of(Self::slice)?;
        if let ExprKind::Starred { .. } = slice.kind {
            slice = self.expr(start, ExprKind::Tuple { elts: vec![slice], ctx: ExprContext::Load });
        }
        self.expect(Kind::RightBracket)?;
        Ok(Box::new(slice))
    }

    fn slice(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let lower = match self.peek() {
            Kind::Star => return self.unpacking(),
            Kind::Colon => None,
            first => {
                let is_walrus = first == Kind::Name && self.peek_ahead(1) == Kind::ColonEqual;
                let index = self.named_expression()?;
                if is_walrus || self.peek() != Kind::Colon {
                    return Ok(index);
                }
                Some(Box::new(index))
            }
        };
        self.advance();
        let upper = self.attempt(Self::expression)?.map(Box::new);
        let step = if self.eat(Kind::Colon) { self.attempt(Self::expression)?.map(Box::new) } else { None };
        Ok(self.expr(start, ExprKind::Slice { lower, upper, step }))
    }
}
