//! Turns an expression back into source, as `from __future__ import annotations` stores it.

mod constants;

pub(crate) use constants::repr;

use crate::ast::{
    Arg, Arguments, BoolOperator, CompareOperator, Comprehension, Constant, Expr, ExprKind, Operator, Text,
    UnaryOperator,
};
use crate::{Error, Host, OtherKind, Result};

// How tightly the forms of expression bind. One that binds less tightly than its place demands gets parentheses.
const TUPLE: u8 = 0;
const TEST: u8 = 1;
const OR: u8 = 2;
const AND: u8 = 3;
const NOT: u8 = 4;
const COMPARE: u8 = 5;
const BIT_OR: u8 = 6;
const FACTOR: u8 = 12;
const POWER: u8 = 13;
const AWAIT: u8 = 14;
const ATOM: u8 = 15;

pub fn unparse(expr: &Expr, host: &dyn Host) -> Result<Text> {
    Writer::capture(host, |writer| writer.expr(expr, TEST))
}

fn binary_operator(op: Operator) -> (&'static str, u8) {
    match op {
        Operator::BitOr => (" | ", BIT_OR),
        Operator::BitXor => (" ^ ", BIT_OR + 1),
        Operator::BitAnd => (" & ", BIT_OR + 2),
        Operator::LShift => (" << ", BIT_OR + 3),
        Operator::RShift => (" >> ", BIT_OR + 3),
        Operator::Add => (" + ", BIT_OR + 4),
        Operator::Sub => (" - ", BIT_OR + 4),
        Operator::Mult => (" * ", BIT_OR + 5),
        Operator::MatMult => (" @ ", BIT_OR + 5),
        Operator::Div => (" / ", BIT_OR + 5),
        Operator::FloorDiv => (" // ", BIT_OR + 5),
        Operator::Mod => (" % ", BIT_OR + 5),
        Operator::Pow => (" ** ", POWER),
    }
}

fn unary_operator(op: UnaryOperator) -> &'static str {
    match op {
        UnaryOperator::Invert => "~",
        UnaryOperator::Not => "not ",
        UnaryOperator::UAdd => "+",
        UnaryOperator::USub => "-",
    }
}

fn compare_operator(op: CompareOperator) -> &'static str {
    match op {
        CompareOperator::Eq => " == ",
        CompareOperator::NotEq => " != ",
        CompareOperator::Lt => " < ",
        CompareOperator::LtE => " <= ",
        CompareOperator::Gt => " > ",
        CompareOperator::GtE => " >= ",
        CompareOperator::Is => " is ",
        CompareOperator::IsNot => " is not ",
        CompareOperator::In => " in ",
        CompareOperator::NotIn => " not in ",
    }
}

fn binding(kind: &ExprKind) -> u8 {
    match kind {
        ExprKind::NamedExpr { .. } => TUPLE,
        ExprKind::Tuple { elts, .. } if !elts.is_empty() => TUPLE,
        ExprKind::Lambda { .. } | ExprKind::IfExp { .. } => TEST,
        ExprKind::BoolOp { op: BoolOperator::Or, .. } => OR,
        ExprKind::BoolOp { .. } => AND,
        ExprKind::UnaryOp { op: UnaryOperator::Not, .. } => NOT,
        ExprKind::Compare { .. } => COMPARE,
        ExprKind::BinOp { op, .. } => binary_operator(*op).1,
        ExprKind::UnaryOp { .. } => FACTOR,
        ExprKind::Await { .. } => AWAIT,
        _ => ATOM,
    }
}

struct Writer<'a> {
    output: Text,
    host: &'a dyn Host,
}

impl<'a> Writer<'a> {
    fn capture(host: &'a dyn Host, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Text> {
        let mut writer = Writer { output: Text::default(), host };
        write(&mut writer).map(|()| writer.output)
    }

    fn put(&mut self, text: &str) -> &mut Self {
        self.output.push_str(text);
        self
    }

    /// Writes the comma that every item of a list but the first has before it. The list began at `start`.
    fn comma_since(&mut self, start: usize) -> &mut Self {
        self.put(if self.output.0.len() > start { ", " } else { "" })
    }

    fn join(&mut self, items: &[Expr], separator: &str, level: u8) -> Result<()> {
        let mut separators = std::iter::once("").chain(std::iter::repeat(separator));
        items.iter().try_for_each(|item| self.put(separators.next().unwrap_or_default()).expr(item, level))
    }

    fn optional(&mut self, before: &str, expr: Option<&Expr>) -> Result<()> {
        expr.map_or(Ok(()), |expr| self.put(before).expr(expr, TEST))
    }

    fn enclosed(&mut self, opening: &str, closing: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        write(self.put(opening))?;
        self.put(closing);
        Ok(())
    }

    fn expr(&mut self, expr: &Expr, level: u8) -> Result<()> {
        self.host.check_stack()?;
        let own = binding(&expr.kind);
        if own < level { self.enclosed("(", ")", |writer| writer.bare(expr, own)) } else { self.bare(expr, own) }
    }

    fn bare(&mut self, expr: &Expr, own: u8) -> Result<()> {
        match &expr.kind {
            ExprKind::BoolOp { values, .. } => self.join(values, if own == OR { " or " } else { " and " }, own + 1),
            ExprKind::NamedExpr { target, value } => {
                self.expr(target, ATOM)?;
                self.put(" := ").expr(value, ATOM)
            }
            ExprKind::BinOp { left, op, right } => {
                self.expr(left, own + u8::from(own == POWER))?;
                self.put(binary_operator(*op).0).expr(right, own + u8::from(own != POWER))
            }
            ExprKind::UnaryOp { op, operand } => self.put(unary_operator(*op)).expr(operand, own),
            ExprKind::Lambda { args, body } => {
                let has_positional = !args.posonlyargs.is_empty() || !args.args.is_empty();
                self.put(if has_positional { "lambda " } else { "lambda" }).parameters(args)?;
                self.put(": ").expr(body, TEST)
            }
            ExprKind::IfExp { test, body, orelse } => {
                self.expr(body, OR)?;
                self.put(" if ").expr(test, OR)?;
                self.put(" else ").expr(orelse, TEST)
            }
            ExprKind::Dict { keys, values } => self.enclosed("{", "}", |writer| {
                let start = writer.output.0.len();
                keys.iter().zip(values).try_for_each(|(key, value)| match key {
                    Some(key) => writer.comma_since(start).entry(key, value),
                    None => writer.comma_since(start).put("**").expr(value, BIT_OR),
                })
            }),
            ExprKind::Set { elts } if elts.is_empty() => self.enclosed("{*(", ")}", |_| Ok(())),
            ExprKind::Set { elts } => self.enclosed("{", "}", |writer| writer.join(elts, ", ", TEST)),
            ExprKind::List { elts, .. } => self.enclosed("[", "]", |writer| writer.join(elts, ", ", TEST)),
            ExprKind::Tuple { elts, .. } => match elts.len() {
                0 => self.enclosed("(", ")", |_| Ok(())),
                count => self.enclosed("", if count == 1 { "," } else { "" }, |writer| writer.join(elts, ", ", TEST)),
            },
            ExprKind::ListComp { elt, generators } => self.comprehension("[", "]", None, elt, generators),
            ExprKind::SetComp { elt, generators } => self.comprehension("{", "}", None, elt, generators),
            ExprKind::DictComp { key, value, generators } => self.comprehension("{", "}", Some(key), value, generators),
            ExprKind::GeneratorExp { elt, generators } => self.comprehension("(", ")", None, elt, generators),
            ExprKind::Await { value } => self.put("await ").expr(value, ATOM),
            ExprKind::Yield { value } => self.enclosed("(yield", ")", |writer| writer.optional(" ", value.as_deref())),
            ExprKind::YieldFrom { value } => self.enclosed("(yield from ", ")", |writer| writer.expr(value, TEST)),
            ExprKind::Compare { left, ops, comparators } => {
                self.expr(left, BIT_OR)?;
                ops.iter()
                    .zip(comparators)
                    .try_for_each(|(op, right)| self.put(compare_operator(*op)).expr(right, BIT_OR))
            }
            ExprKind::Call { func, args, keywords } => {
                self.expr(func, ATOM)?;
                if let ([generator @ Expr { kind: ExprKind::GeneratorExp { .. }, .. }], []) = (&args[..], &keywords[..])
                {
                    return self.expr(generator, ATOM);
                }
                self.enclosed("(", ")", |writer| {
                    let start = writer.output.0.len();
                    writer.join(args, ", ", TEST)?;
                    keywords.iter().try_for_each(|keyword| match &keyword.arg {
                        Some(name) => writer.comma_since(start).put(name).put("=").expr(&keyword.value, TEST),
                        None => writer.comma_since(start).put("**").expr(&keyword.value, TEST),
                    })
                })
            }
            ExprKind::FormattedValue { .. } | ExprKind::Interpolation { .. } => self.template_part(expr),
            ExprKind::JoinedStr { .. } | ExprKind::TemplateStr { .. } => {
                let body = Writer::capture(self.host, |writer| writer.template_part(expr))?;
                let prefix = if matches!(expr.kind, ExprKind::JoinedStr { .. }) { "f" } else { "t" };
                self.put(prefix).constant(&Constant::Str(body))
            }
            ExprKind::Constant { value, kind } => {
                self.output.0.extend(kind.iter().flat_map(Text::as_bytes));
                self.constant(value)
            }
            ExprKind::Attribute { value, attr, .. } => {
                self.expr(value, ATOM)?;
                let is_integer = matches!(value.kind, ExprKind::Constant { value: Constant::Int(_), .. });
                self.put(if is_integer { " ." } else { "." }).put(attr);
                Ok(())
            }
            ExprKind::Subscript { value, slice, .. } => {
                self.expr(value, ATOM)?;
                self.enclosed("[", "]", |writer| writer.expr(slice, TUPLE))
            }
            ExprKind::Starred { value, .. } => self.put("*").expr(value, BIT_OR),
            ExprKind::Name { id, .. } => {
                self.put(id);
                Ok(())
            }
            ExprKind::Slice { lower, upper, step } => {
                self.optional("", lower.as_deref())?;
                self.put(":").optional("", upper.as_deref())?;
                self.optional(":", step.as_deref())
            }
        }
    }

    fn entry(&mut self, key: &Expr, value: &Expr) -> Result<()> {
        self.expr(key, TEST)?;
        self.put(": ").expr(value, TEST)
    }

    fn comprehension(
        &mut self,
        opening: &str,
        closing: &str,
        key: Option<&Expr>,
        element: &Expr,
        clauses: &[Comprehension],
    ) -> Result<()> {
        self.enclosed(opening, closing, |writer| {
            match key {
                Some(key) => writer.entry(key, element)?,
                None => writer.expr(element, TEST)?,
            }
            clauses.iter().try_for_each(|clause| {
                writer.put(if clause.is_async == 0 { " for " } else { " async for " }).expr(&clause.target, TUPLE)?;
                writer.put(" in ").expr(&clause.iter, OR)?;
                clause.ifs.iter().try_for_each(|condition| writer.put(" if ").expr(condition, OR))
            })
        })
    }

    fn parameters(&mut self, all: &Arguments) -> Result<()> {
        let start = self.output.0.len();
        let parameter = |writer: &mut Self, stars: &str, arg: &Arg, default: Option<&Expr>| {
            writer.comma_since(start).put(stars).put(&arg.arg).optional(": ", arg.annotation.as_deref())?;
            writer.optional("=", default)
        };
        let first_default = (all.posonlyargs.len() + all.args.len()).saturating_sub(all.defaults.len());
        for (index, arg) in all.posonlyargs.iter().chain(&all.args).enumerate() {
            parameter(self, "", arg, index.checked_sub(first_default).and_then(|index| all.defaults.get(index)))?;
            self.put(if index + 1 == all.posonlyargs.len() { ", /" } else { "" });
        }
        if let Some(arg) = &all.vararg {
            parameter(self, "*", arg, None)?;
        } else if !all.kwonlyargs.is_empty() {
            self.comma_since(start).put("*");
        }
        for (arg, default) in all.kwonlyargs.iter().zip(&all.kw_defaults) {
            parameter(self, "", arg, default.as_ref())?;
        }
        all.kwarg.iter().try_for_each(|arg| parameter(self, "**", arg, None))
    }

    /// Something between the quotes of an f-string or t-string.
    fn template_part(&mut self, part: &Expr) -> Result<()> {
        self.host.check_stack()?;
        let (source, conversion, format_spec) = match &part.kind {
            ExprKind::JoinedStr { values } | ExprKind::TemplateStr { values } => {
                return values.iter().try_for_each(|value| self.template_part(value));
            }
            ExprKind::Constant { value: Constant::Str(text), .. } => {
                let copies = |byte: &u8| std::iter::repeat_n(*byte, if matches!(byte, b'{' | b'}') { 2 } else { 1 });
                self.output.0.extend(text.as_bytes().iter().flat_map(copies));
                return Ok(());
            }
            ExprKind::Interpolation { str: Constant::Str(source), conversion, format_spec, .. } => {
                (source.clone(), conversion, format_spec)
            }
            ExprKind::FormattedValue { value, conversion, format_spec }
            | ExprKind::Interpolation { value, conversion, format_spec, .. } => {
                (Writer::capture(self.host, |writer| writer.expr(value, OR))?, conversion, format_spec)
            }
            _ => {
                return Err(Error::other(OtherKind::SystemError, "unknown expression kind inside f-string"));
            }
        };
        self.enclosed(if source.as_bytes().starts_with(b"{") { "{ " } else { "{" }, "}", |writer| {
            writer.output.0.extend(source.0);
            if let Ok(letter @ (b'a' | b'r' | b's')) = u8::try_from(*conversion) {
                writer.output.0.extend([b'!', letter]);
            }
            format_spec.iter().try_for_each(|spec| writer.put(":").template_part(spec))
        })
    }

    fn constant(&mut self, value: &Constant) -> Result<()> {
        self.put(&constants::literal(value, self.host)?);
        Ok(())
    }
}
