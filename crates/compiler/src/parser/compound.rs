//! The statements that have blocks, apart from `match`.

use super::targets::{Use, describe};
use super::{Failure, Parsed, Parser};
use crate::ast::{ExceptHandler, Expr, ExprKind, Name, Span, Stmt, StmtKind, Text, WithItem};
use crate::tokenizer::Kind;

impl Parser<'_> {
    /// A compound statement, or nothing if the next line does not start one.
    pub(super) fn compound_statement(&mut self) -> Parsed<Option<Stmt>> {
        let mut decorators = Vec::new();
        while self.eat(Kind::At) {
            decorators.push(self.named_expression()?);
            self.expect(Kind::Newline)?;
        }
        let start = self.at;
        let is_async = self.eat(Kind::Async);
        let kind = match self.peek() {
            Kind::Def => self.function(decorators, is_async)?,
            Kind::Class if !is_async => self.class(decorators)?,
            _ if !decorators.is_empty() => return Err(Failure::Mismatch),
            Kind::For => self.for_statement(is_async)?,
            Kind::With => self.with_statement(is_async)?,
            _ if is_async => return Err(Failure::Mismatch),
            Kind::If => self.if_statement()?,
            Kind::While => self.while_statement()?,
            Kind::Try => self.try_statement()?,
            Kind::Name if self.next_text() == "match" => match self.match_statement()? {
                Some(kind) => kind,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Stmt { kind, span: self.span_from(start) }))
    }

    /// The colon of a header. Leaving it out at the end of the line has its own message.
    pub(super) fn colon(&mut self) -> Parsed<()> {
        if self.diagnosing && self.peek() == Kind::Newline {
            return Err(self.fail_at_furthest("expected ':'"));
        }
        self.expect(Kind::Colon).map(drop)
    }

    /// A token that nothing else could take the place of.
    fn insist(&mut self, kind: Kind, spelling: char) -> Parsed<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            Err(self.fail(format!("expected '{spelling}'"), self.token_extent(self.at)))
        }
    }

    /// The indent that opens the block of the `header` whose keyword is at `keyword`.
    pub(super) fn indent(&mut self, header: &str, keyword: Span) -> Parsed<()> {
        if self.diagnosing && self.peek() != Kind::Indent {
            let message = match self.tokens[self.at - 2].kind {
                Kind::Colon => format!("expected an indented block after {header} on line {}", keyword.line),
                _ => "expected an indented block".into(),
            };
            return Err(self.fail_indentation(message));
        }
        self.expect(Kind::Indent).map(drop)
    }

    pub(super) fn block(&mut self, header: &str, keyword: Span) -> Parsed<Vec<Stmt>> {
        if !self.eat(Kind::Newline) {
            let mut body = Vec::new();
            return self.simple_line(&mut body).map(|()| body);
        }
        self.indent(header, keyword)?;
        let body = self.statements(Kind::Dedent)?;
        self.advance();
        self.require(!body.is_empty()).map(|()| body)
    }

    /// A clause that is only a keyword and a block, or nothing.
    fn plain_clause(&mut self, keyword: Kind, header: &str) -> Parsed<Vec<Stmt>> {
        if self.peek() != keyword {
            return Ok(Vec::new());
        }
        let keyword = self.advance();
        self.insist(Kind::Colon, ':')?;
        self.block(header, keyword)
    }

    fn else_clause(&mut self) -> Parsed<Vec<Stmt>> {
        let body = self.plain_clause(Kind::Else, "'else' statement")?;
        if self.diagnosing && !body.is_empty() && self.peek() == Kind::Elif {
            return Err(self.fail_at_furthest("'elif' block follows an 'else' block"));
        }
        Ok(body)
    }

    fn conditional_clause(&mut self, header: &str) -> Parsed<(Box<Expr>, Vec<Stmt>)> {
        let keyword = self.advance();
        let test = Box::new(self.named_expression()?);
        self.colon()?;
        Ok((test, self.block(header, keyword)?))
    }

    fn if_statement(&mut self) -> Parsed<StmtKind> {
        let (test, body) = self.conditional_clause("'if' statement")?;
        let mut alternatives = Vec::new();
        while self.peek() == Kind::Elif {
            alternatives.push((self.at, self.conditional_clause("'elif' statement")?));
        }
        let mut orelse = self.else_clause()?;
        for (start, (test, body)) in alternatives.into_iter().rev() {
            orelse = vec![Stmt { kind: StmtKind::If { test, body, orelse }, span: self.span_from(start) }];
        }
        Ok(StmtKind::If { test, body, orelse })
    }

    fn while_statement(&mut self) -> Parsed<StmtKind> {
        let (test, body) = self.conditional_clause("'while' statement")?;
        Ok(StmtKind::While { test, body, orelse: self.else_clause()? })
    }

    fn for_statement(&mut self, is_async: bool) -> Parsed<StmtKind> {
        let keyword = self.advance();
        let target = Box::new(self.loop_target(Use::Loop)?);
        let iter = Box::new(self.star_expressions()?);
        self.colon()?;
        let type_comment = self.type_comment();
        let body = self.block("'for' statement", keyword)?;
        let orelse = self.else_clause()?;
        if !is_async {
            return Ok(StmtKind::For { target, iter, body, orelse, type_comment });
        }
        self.since(5, "Async for loops are")?;
        Ok(StmtKind::AsyncFor { target, iter, body, orelse, type_comment })
    }

    fn with_statement(&mut self, is_async: bool) -> Parsed<StmtKind> {
        let keyword = self.advance();
        let parenthesized = self.after(Kind::LeftParen, |parser| {
            let items = parser.list(Self::with_item)?;
            parser.eat(Kind::Comma);
            parser.expect(Kind::RightParen)?;
            parser.colon().map(|()| items)
        })?;
        let items = match parenthesized {
            Some(items) => items,
            None => self.list(Self::with_item).and_then(|items| self.colon().map(|()| items))?,
        };
        let type_comment = self.type_comment();
        let body = self.block("'with' statement", keyword)?;
        if !is_async {
            return Ok(StmtKind::With { items, body, type_comment });
        }
        self.since(5, "Async with statements are")?;
        Ok(StmtKind::AsyncWith { items, body, type_comment })
    }

    fn with_item(&mut self) -> Parsed<WithItem> {
        let context_expr = self.expression()?;
        let ends_item = |parser: &mut Self| matches!(parser.peek(), Kind::Comma | Kind::RightParen | Kind::Colon);
        let target = self.after(Kind::As, |parser| {
            let target = parser.star_target()?;
            let is_complete = ends_item(parser) || parser.peek() == Kind::Newline;
            parser.require(is_complete).map(|()| Box::new(target))
        })?;
        if self.diagnosing
            && target.is_none()
            && let Some(written) = self.after(Kind::As, Self::expression)?
        {
            return Err(if ends_item(self) {
                self.reject_target(&written, Use::Assignment)
            } else {
                Failure::Mismatch
            });
        }
        Ok(WithItem { context_expr, optional_vars: target })
    }

    fn try_statement(&mut self) -> Parsed<StmtKind> {
        let body = self.plain_clause(Kind::Try, "'try' statement")?;
        if !matches!(self.peek(), Kind::Except | Kind::Finally) {
            self.require(self.diagnosing)?;
            return Err(self.fail_at_furthest("expected 'except' or 'finally' block"));
        }
        let is_star = self.peek() == Kind::Except && self.peek_ahead(1) == Kind::Star;
        let mut handlers = Vec::new();
        while self.peek() == Kind::Except {
            handlers.push(self.handler(is_star)?);
        }
        let orelse = self.else_clause()?;
        let finalbody = self.plain_clause(Kind::Finally, "'finally' statement")?;
        if !is_star {
            return Ok(StmtKind::Try { body, handlers, orelse, finalbody });
        }
        self.since(11, "Except* expressions are")?;
        Ok(StmtKind::TryStar { body, handlers, orelse, finalbody })
    }

    fn handler(&mut self, should_be_star: bool) -> Parsed<ExceptHandler> {
        let start = self.at;
        let keyword = self.advance();
        let is_star = self.eat(Kind::Star);
        let introduction = self.span_from(start);
        self.require(self.diagnosing || is_star == should_be_star)?;
        let (mut r#type, mut name, mut is_bare_tuple) = (None, None, false);
        if !matches!(self.peek(), Kind::Colon | Kind::Newline) {
            let first_token = self.at;
            let first = self.expression()?;
            let first_span = first.span;
            is_bare_tuple = self.peek() == Kind::Comma;
            r#type = Some(Box::new(if is_bare_tuple {
                let elts = self.rest_of_sequence(first, Self::expression)?;
                self.expr(first_token, ExprKind::Tuple { elts, ctx: crate::ast::ExprContext::Load })
            } else {
                first
            }));
            name = self.handler_name(is_star, is_bare_tuple.then_some(first_span))?;
        } else if is_star {
            self.require(self.diagnosing && should_be_star)?;
            return Err(self.fail_at_furthest("expected one or more exception types"));
        }
        if is_bare_tuple { self.expect(Kind::Colon).map(drop) } else { self.colon() }?;
        if is_star != should_be_star {
            return self.mistake("cannot have both 'except' and 'except*' on the same 'try'", introduction);
        }
        let body = self.block(if is_star { "'except*' statement" } else { "'except' statement" }, keyword)?;
        if is_bare_tuple {
            self.since(14, "except expressions without parentheses are")?;
        }
        Ok(ExceptHandler { r#type, name, body, span: self.span_from(start) })
    }

    /// `as name`, if it is there. `bare_tuple` is the first of several types that have no parentheses.
    fn handler_name(&mut self, is_star: bool, bare_tuple: Option<Span>) -> Parsed<Option<Name>> {
        if self.peek() != Kind::As {
            return Ok(None);
        }
        self.require(self.diagnosing || bare_tuple.is_none())?;
        self.advance();
        if let Some(first) = bare_tuple {
            self.name()?;
            self.expect(Kind::Colon)?;
            return Err(self.fail_from("multiple exception types must be parenthesized when using 'as'", first));
        }
        if !self.diagnosing || (self.peek() == Kind::Name && matches!(self.peek_ahead(1), Kind::Colon | Kind::Newline))
        {
            return self.name().map(Some);
        }
        let target = self.expression()?;
        self.expect(Kind::Colon)?;
        self.undiagnosed(|parser| parser.block("'except' statement", target.span))?;
        let star = if is_star { "*" } else { "" };
        self.mistake(format!("cannot use except{star} statement with {}", describe(&target)), target.span)
    }

    fn function(&mut self, decorator_list: Vec<Expr>, is_async: bool) -> Parsed<StmtKind> {
        let keyword = self.advance();
        let name = self.name()?;
        let type_params = self.type_parameters()?;
        self.insist_when_diagnosing(Kind::LeftParen, '(')?;
        let args = self.parameters(Kind::RightParen)?;
        self.expect(Kind::RightParen)?;
        let returns = self.after(Kind::Arrow, Self::expression)?.map(Box::new);
        self.insist_when_diagnosing(Kind::Colon, ':')?;
        let type_comment = self.function_type_comment()?;
        let body = self.block("function definition", keyword)?;
        if !is_async {
            return Ok(StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_comment, type_params });
        }
        self.since(5, "Async functions are")?;
        Ok(StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_comment, type_params })
    }

    fn insist_when_diagnosing(&mut self, kind: Kind, spelling: char) -> Parsed<()> {
        if self.diagnosing { self.insist(kind, spelling) } else { self.expect(kind).map(drop) }
    }

    /// A function's type comment is on the line of its header or on the next.
    fn function_type_comment(&mut self) -> Parsed<Option<Text>> {
        let on_header = self.type_comment();
        if !self.options.type_comments || self.peek() != Kind::Newline || self.peek_ahead(1) != Kind::TypeComment {
            return Ok(on_header);
        }
        if on_header.is_some() {
            self.require(self.diagnosing)?;
            self.peek_ahead(3);
            return Err(self.fail_at_furthest("Cannot have two type comments on def"));
        }
        self.advance();
        Ok(self.type_comment())
    }

    fn class(&mut self, decorator_list: Vec<Expr>) -> Parsed<StmtKind> {
        let keyword = self.advance();
        let name = self.name()?;
        let type_params = self.type_parameters()?;
        let (bases, keywords) = self.attempt(|parser| parser.call_arguments(false))?.unwrap_or_default();
        self.colon()?;
        let body = self.block("class definition", keyword)?;
        Ok(StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params })
    }
}
