//! Sequences of statements, and the statements that have no block.

use super::targets::{Use, describe, invalid_part, is_single_target, set_context};
use super::{Failure, Parsed, Parser};
use crate::ast::{Alias, Expr, ExprContext, ExprKind, Mod, Name, Operator, Stmt, StmtKind};
use crate::discard::discard_statements;
use crate::tokenizer::Kind;

const NOTHING_IMPORTED: &str = "Expected one or more names after 'import'";

pub(super) fn augmented_operator(kind: Kind) -> Option<Operator> {
    Some(match kind {
        Kind::PlusEqual => Operator::Add,
        Kind::MinusEqual => Operator::Sub,
        Kind::StarEqual => Operator::Mult,
        Kind::AtEqual => Operator::MatMult,
        Kind::SlashEqual => Operator::Div,
        Kind::PercentEqual => Operator::Mod,
        Kind::AmpersandEqual => Operator::BitAnd,
        Kind::BarEqual => Operator::BitOr,
        Kind::CaretEqual => Operator::BitXor,
        Kind::LeftShiftEqual => Operator::LShift,
        Kind::RightShiftEqual => Operator::RShift,
        Kind::DoubleStarEqual => Operator::Pow,
        Kind::DoubleSlashEqual => Operator::FloorDiv,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Statements up to but without `closer`.
    pub(super) fn statements(&mut self, closer: Kind) -> Parsed<Vec<Stmt>> {
        let mut body = Vec::new();
        match self.push_statements(closer, &mut body) {
            Ok(()) => Ok(body),
            Err(failure) => {
                discard_statements(body, self.host);
                Err(failure)
            }
        }
    }

    fn push_statements(&mut self, closer: Kind, body: &mut Vec<Stmt>) -> Parsed<()> {
        while self.peek() != closer {
            match self.nested(Self::compound_statement)? {
                Some(statement) => {
                    if self.diagnosing && statement.span.line >= self.last_statement.line {
                        self.last_statement = statement.span;
                    }
                    body.push(statement);
                }
                None => self.simple_line(body)?,
            }
        }
        Ok(())
    }

    /// One line, or one compound statement and the blank line that ends it.
    pub(super) fn interactive(&mut self) -> Parsed<Mod> {
        let mut body = Vec::new();
        if self.peek() == Kind::Newline {
            body.push(Stmt { kind: StmtKind::Pass, span: self.advance() });
        } else if let Some(statement) = self.compound_statement()? {
            body.push(statement);
            self.expect(Kind::Newline)?;
        } else {
            self.simple_line(&mut body)?;
        }
        let unread = &self.input.tokenizer.text()[self.tokens[self.at - 1].end as usize..];
        if unread.lines().any(|line| !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'))) {
            return Err(self.fail_at_furthest("multiple statements found while compiling a single statement"));
        }
        Ok(Mod::Interactive { body })
    }

    /// Simple statements with semicolons between them, and the end of their line.
    pub(super) fn simple_line(&mut self, body: &mut Vec<Stmt>) -> Parsed<()> {
        body.push(self.simple_statement()?);
        while self.eat(Kind::Semicolon) && self.peek() != Kind::Newline {
            body.push(self.simple_statement()?);
        }
        self.expect(Kind::Newline).map(drop)
    }

    pub(super) fn simple_statement(&mut self) -> Parsed<Stmt> {
        let (start, first) = (self.at, self.peek());
        let rule: fn(&mut Self) -> Parsed<StmtKind> = match first {
            Kind::Pass | Kind::Break | Kind::Continue if self.diagnosing && self.peek_ahead(1) == Kind::If => {
                |parser| parser.expression().and(Err(Failure::Mismatch))
            }
            Kind::Pass => |parser| parser.expect(Kind::Pass).map(|_| StmtKind::Pass),
            Kind::Break => |parser| parser.expect(Kind::Break).map(|_| StmtKind::Break),
            Kind::Continue => |parser| parser.expect(Kind::Continue).map(|_| StmtKind::Continue),
            Kind::Return => Self::return_statement,
            Kind::Raise => Self::raise_statement,
            Kind::Assert => Self::assert_statement,
            Kind::Del => Self::del_statement,
            Kind::Import => Self::import_statement,
            Kind::From => Self::import_from_statement,
            Kind::Global => |parser| Ok(StmtKind::Global { names: parser.declared_names()? }),
            Kind::Nonlocal => |parser| Ok(StmtKind::Nonlocal { names: parser.declared_names()? }),
            Kind::Name if self.next_text() == "type" && self.peek_ahead(1) == Kind::Name => {
                |parser| parser.attempt(Self::type_alias)?.map_or_else(|| parser.assignment_or_expression(), Ok)
            }
            _ => Self::assignment_or_expression,
        };
        Ok(Stmt { kind: rule(self)?, span: self.span_from(start) })
    }

    fn assignment_or_expression(&mut self) -> Parsed<StmtKind> {
        let start = self.at;
        let statement = self.attempt(|parser| {
            let first = parser.assigned_value()?;
            match parser.peek() {
                Kind::Equal => parser.assignment(first),
                Kind::Colon => parser.annotated_assignment(start, first),
                next => match augmented_operator(next) {
                    Some(op) => parser.augmented_assignment(first, op),
                    None => Ok(StmtKind::Expr { value: Box::new(first) }),
                },
            }
        })?;
        if self.diagnosing && statement.is_none() {
            self.diagnose_assignment(start)?;
        }
        statement.ok_or(Failure::Mismatch)
    }

    fn assignment(&mut self, first: Expr) -> Parsed<StmtKind> {
        let (mut targets, mut value) = (Vec::new(), first);
        while self.peek() == Kind::Equal {
            self.require(invalid_part(&value, Use::Assignment).is_none())?;
            set_context(&mut value, ExprContext::Store);
            targets.push(value);
            self.advance();
            value = self.assigned_value()?;
        }
        Ok(StmtKind::Assign { targets, value: Box::new(value), type_comment: self.type_comment() })
    }

    /// Takes the operator after a single target.
    fn single_target(&mut self, mut target: Expr) -> Parsed<Box<Expr>> {
        self.require(is_single_target(&target))?;
        set_context(&mut target, ExprContext::Store);
        self.advance();
        Ok(Box::new(target))
    }

    fn annotated_assignment(&mut self, start: usize, target: Expr) -> Parsed<StmtKind> {
        let simple = self.at == start + 1;
        let target = self.single_target(target)?;
        let annotation = Box::new(self.expression()?);
        let value = self.after(Kind::Equal, Self::assigned_value)?.map(Box::new);
        self.since(6, if simple { "Variable annotation syntax is" } else { "Variable annotations syntax is" })?;
        Ok(StmtKind::AnnAssign { target, annotation, value, simple: simple.into() })
    }

    fn augmented_assignment(&mut self, target: Expr, op: Operator) -> Parsed<StmtKind> {
        let target = self.single_target(target)?;
        if op == Operator::MatMult {
            self.since(5, "The '@' operator is")?;
        }
        Ok(StmtKind::AugAssign { target, op, value: Box::new(self.assigned_value()?) })
    }

    fn type_alias(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let span = self.next_span();
        let name = Box::new(Expr { kind: ExprKind::Name { id: self.name()?, ctx: ExprContext::Store }, span });
        let type_params = self.type_parameters()?;
        self.expect(Kind::Equal)?;
        let value = Box::new(self.expression()?);
        self.since(12, "Type statement is")?;
        Ok(StmtKind::TypeAlias { name, type_params, value })
    }

    fn return_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        Ok(StmtKind::Return { value: self.attempt(Self::star_expressions)?.map(Box::new) })
    }

    fn raise_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let exc = self.attempt(Self::expression)?.map(Box::new);
        let cause = if exc.is_some() { self.after(Kind::From, Self::expression)?.map(Box::new) } else { None };
        Ok(StmtKind::Raise { exc, cause })
    }

    fn assert_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let test = Box::new(self.expression()?);
        Ok(StmtKind::Assert { test, msg: self.after(Kind::Comma, Self::expression)?.map(Box::new) })
    }

    fn declared_names(&mut self) -> Parsed<Vec<Name>> {
        self.advance();
        self.list(Self::name)
    }

    fn del_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let target = |parser: &mut Self| {
            let mut target = parser.primary()?;
            parser.require(invalid_part(&target, Use::Deletion).is_none())?;
            set_context(&mut target, ExprContext::Del);
            Ok(target)
        };
        let targets = self.attempt(|parser| {
            let targets = parser.list(target)?;
            parser.eat(Kind::Comma);
            let next = parser.peek();
            parser.require(matches!(next, Kind::Semicolon | Kind::Newline)).map(|()| targets)
        })?;
        if let Some(targets) = targets {
            return Ok(StmtKind::Delete { targets });
        }
        self.require(self.diagnosing)?;
        let written = self.star_expressions()?;
        Err(self.reject_target(&written, Use::Deletion))
    }

    fn import_statement(&mut self) -> Parsed<StmtKind> {
        let keyword = self.advance();
        if self.diagnosing && self.peek() == Kind::Newline {
            return Err(self.fail_from(NOTHING_IMPORTED, self.next_span()));
        }
        let names = self.list(|parser| parser.alias(Self::dotted_name))?;
        let is_plain = names.iter().all(|alias| alias.asname.is_none());
        if self.diagnosing && is_plain && self.after(Kind::From, Self::dotted_name)?.is_some() {
            return Err(self.fail_from("Did you mean to use 'from ... import ...' instead?", keyword));
        }
        Ok(StmtKind::Import { names })
    }

    fn import_from_statement(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let mut level = 0;
        while let dots @ (Kind::Dot | Kind::Ellipsis) = self.peek() {
            level += if dots == Kind::Dot { 1 } else { 3 };
            self.advance();
        }
        let module = if level > 0 && self.peek() == Kind::Import { None } else { Some(self.dotted_name()?) };
        self.expect(Kind::Import)?;
        let names = self.imported_names()?;
        if level == 0 && module.as_deref() == Some("__future__") {
            self.options.barry_as_flufl |= names.iter().any(|alias| &*alias.name == "barry_as_FLUFL");
        }
        Ok(StmtKind::ImportFrom { module, names, level: Some(level) })
    }

    fn imported_names(&mut self) -> Parsed<Vec<Alias>> {
        match self.peek() {
            Kind::Star => return Ok(vec![Alias { name: "*".into(), asname: None, span: self.advance() }]),
            Kind::Newline if self.diagnosing => return Err(self.fail_from(NOTHING_IMPORTED, self.next_span())),
            _ => {}
        }
        let is_parenthesized = self.eat(Kind::LeftParen);
        let names = self.list(|parser| parser.alias(Self::name))?;
        let has_trailing_comma = self.eat(Kind::Comma);
        if is_parenthesized {
            self.expect(Kind::RightParen)?;
        } else if has_trailing_comma {
            self.expect(Kind::Newline)?;
            self.require(self.diagnosing)?;
            return Err(self.fail_at_furthest("trailing comma not allowed without surrounding parentheses"));
        }
        Ok(names)
    }

    fn alias(&mut self, imported: fn(&mut Self) -> Parsed<Name>) -> Parsed<Alias> {
        let start = self.at;
        let name = imported(self)?;
        if self.diagnosing && self.peek() == Kind::As {
            let is_name = self.peek_ahead(1) == Kind::Name
                && matches!(self.peek_ahead(2), Kind::Comma | Kind::RightParen | Kind::Semicolon | Kind::Newline);
            if !is_name && let Some(target) = self.after(Kind::As, Self::expression)? {
                return Err(self.fail(format!("cannot use {} as import target", describe(&target)), target.span));
            }
        }
        let asname = self.after(Kind::As, Self::name)?;
        Ok(Alias { name, asname, span: self.span_from(start) })
    }

    fn dotted_name(&mut self) -> Parsed<Name> {
        let first = self.name()?;
        Ok(self.extend(first, Kind::Dot, Self::name)?.join(".").into())
    }
}
