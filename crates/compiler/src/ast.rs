//! Python 3.14's abstract syntax tree.
//!
//! [`describe_ast!`](crate::describe_ast) is the only description of the nodes. The Rust types and their traversal are
//! generated from it here, and the `ast` module's classes and conversions by the runtime.

mod constant;

use std::rc::Rc;

pub use constant::{Constant, Text};

/// An identifier in NFKC form, or a dotted module name.
pub type Name = Rc<str>;

/// Where a node is. Lines count from 1, columns are UTF-8 byte offsets from 0, and the end is exclusive.
///
/// The numbers are signed because a tree that a program built may hold anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub line: i32,
    pub column: i32,
    pub end_line: i32,
    pub end_column: i32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end_line: last.end_line, end_column: last.end_column, ..self }
    }
}

/// Hands the description of every node to the macro `$consumer`. Each quoted name is a class of the `ast` module.
///
/// - `tags` are alternatives without fields.
/// - `choices` are alternatives with fields. After the `in` comes the struct that gives one a position.
/// - `records` have one form. `is` names an abstract base class, and `[span]` says that there is a position.
#[macro_export]
macro_rules! describe_ast {
    ($consumer:ident) => {
        $consumer! {
            tags {
                ExprContext "expr_context" { Load, Store, Del }
                BoolOperator "boolop" { And, Or }
                Operator "operator" {
                    Add, Sub, Mult, MatMult, Div, Mod, Pow, LShift, RShift, BitOr, BitXor, BitAnd, FloorDiv
                }
                UnaryOperator "unaryop" { Invert, Not, UAdd, USub }
                CompareOperator "cmpop" { Eq, NotEq, Lt, LtE, Gt, GtE, Is, IsNot, In, NotIn }
            }
            choices {
                Mod "mod" {
                    Module { body: Vec<Stmt>, type_ignores: Vec<TypeIgnore> }
                    Interactive { body: Vec<Stmt> }
                    Expression { body: Box<Expr> }
                    FunctionType { argtypes: Vec<Expr>, returns: Box<Expr> }
                }
                StmtKind in Stmt "stmt" {
                    FunctionDef {
                        name: Name, args: Box<Arguments>, body: Vec<Stmt>, decorator_list: Vec<Expr>,
                        returns: Option<Box<Expr>>, type_comment: Option<Text>, type_params: Vec<TypeParam>
                    }
                    AsyncFunctionDef {
                        name: Name, args: Box<Arguments>, body: Vec<Stmt>, decorator_list: Vec<Expr>,
                        returns: Option<Box<Expr>>, type_comment: Option<Text>, type_params: Vec<TypeParam>
                    }
                    ClassDef {
                        name: Name, bases: Vec<Expr>, keywords: Vec<Keyword>, body: Vec<Stmt>,
                        decorator_list: Vec<Expr>, type_params: Vec<TypeParam>
                    }
                    Return { value: Option<Box<Expr>> }
                    Delete { targets: Vec<Expr> }
                    Assign { targets: Vec<Expr>, value: Box<Expr>, type_comment: Option<Text> }
                    TypeAlias { name: Box<Expr>, type_params: Vec<TypeParam>, value: Box<Expr> }
                    AugAssign { target: Box<Expr>, op: Operator, value: Box<Expr> }
                    AnnAssign { target: Box<Expr>, annotation: Box<Expr>, value: Option<Box<Expr>>, simple: i32 }
                    For {
                        target: Box<Expr>, iter: Box<Expr>, body: Vec<Stmt>, orelse: Vec<Stmt>,
                        type_comment: Option<Text>
                    }
                    AsyncFor {
                        target: Box<Expr>, iter: Box<Expr>, body: Vec<Stmt>, orelse: Vec<Stmt>,
                        type_comment: Option<Text>
                    }
                    While { test: Box<Expr>, body: Vec<Stmt>, orelse: Vec<Stmt> }
                    If { test: Box<Expr>, body: Vec<Stmt>, orelse: Vec<Stmt> }
                    With { items: Vec<WithItem>, body: Vec<Stmt>, type_comment: Option<Text> }
                    AsyncWith { items: Vec<WithItem>, body: Vec<Stmt>, type_comment: Option<Text> }
                    Match { subject: Box<Expr>, cases: Vec<MatchCase> }
                    Raise { exc: Option<Box<Expr>>, cause: Option<Box<Expr>> }
                    Try { body: Vec<Stmt>, handlers: Vec<ExceptHandler>, orelse: Vec<Stmt>, finalbody: Vec<Stmt> }
                    TryStar { body: Vec<Stmt>, handlers: Vec<ExceptHandler>, orelse: Vec<Stmt>, finalbody: Vec<Stmt> }
                    Assert { test: Box<Expr>, msg: Option<Box<Expr>> }
                    Import { names: Vec<Alias> }
                    ImportFrom { module: Option<Name>, names: Vec<Alias>, level: Option<i32> }
                    Global { names: Vec<Name> }
                    Nonlocal { names: Vec<Name> }
                    Expr { value: Box<Expr> }
                    Pass
                    Break
                    Continue
                }
                ExprKind in Expr "expr" {
                    BoolOp { op: BoolOperator, values: Vec<Expr> }
                    NamedExpr { target: Box<Expr>, value: Box<Expr> }
                    BinOp { left: Box<Expr>, op: Operator, right: Box<Expr> }
                    UnaryOp { op: UnaryOperator, operand: Box<Expr> }
                    Lambda { args: Box<Arguments>, body: Box<Expr> }
                    IfExp { test: Box<Expr>, body: Box<Expr>, orelse: Box<Expr> }
                    Dict { keys: Vec<Option<Expr>>, values: Vec<Expr> }
                    Set { elts: Vec<Expr> }
                    ListComp { elt: Box<Expr>, generators: Vec<Comprehension> }
                    SetComp { elt: Box<Expr>, generators: Vec<Comprehension> }
                    DictComp { key: Box<Expr>, value: Box<Expr>, generators: Vec<Comprehension> }
                    GeneratorExp { elt: Box<Expr>, generators: Vec<Comprehension> }
                    Await { value: Box<Expr> }
                    Yield { value: Option<Box<Expr>> }
                    YieldFrom { value: Box<Expr> }
                    Compare { left: Box<Expr>, ops: Vec<CompareOperator>, comparators: Vec<Expr> }
                    Call { func: Box<Expr>, args: Vec<Expr>, keywords: Vec<Keyword> }
                    FormattedValue { value: Box<Expr>, conversion: i32, format_spec: Option<Box<Expr>> }
                    Interpolation { value: Box<Expr>, str: Constant, conversion: i32, format_spec: Option<Box<Expr>> }
                    JoinedStr { values: Vec<Expr> }
                    TemplateStr { values: Vec<Expr> }
                    Constant { value: Constant, kind: Option<Text> }
                    Attribute { value: Box<Expr>, attr: Name, ctx: ExprContext }
                    Subscript { value: Box<Expr>, slice: Box<Expr>, ctx: ExprContext }
                    Starred { value: Box<Expr>, ctx: ExprContext }
                    Name { id: Name, ctx: ExprContext }
                    List { elts: Vec<Expr>, ctx: ExprContext }
                    Tuple { elts: Vec<Expr>, ctx: ExprContext }
                    Slice { lower: Option<Box<Expr>>, upper: Option<Box<Expr>>, step: Option<Box<Expr>> }
                }
                PatternKind in Pattern "pattern" {
                    MatchValue { value: Box<Expr> }
                    MatchSingleton { value: Constant }
                    MatchSequence { patterns: Vec<Pattern> }
                    MatchMapping { keys: Vec<Expr>, patterns: Vec<Pattern>, rest: Option<Name> }
                    MatchClass {
                        cls: Box<Expr>, patterns: Vec<Pattern>, kwd_attrs: Vec<Name>, kwd_patterns: Vec<Pattern>
                    }
                    MatchStar { name: Option<Name> }
                    MatchAs { pattern: Option<Box<Pattern>>, name: Option<Name> }
                    MatchOr { patterns: Vec<Pattern> }
                }
                TypeParamKind in TypeParam "type_param" {
                    TypeVar { name: Name, bound: Option<Box<Expr>>, default_value: Option<Box<Expr>> }
                    ParamSpec { name: Name, default_value: Option<Box<Expr>> }
                    TypeVarTuple { name: Name, default_value: Option<Box<Expr>> }
                }
            }
            records {
                Comprehension "comprehension" { target: Expr, iter: Expr, ifs: Vec<Expr>, is_async: i32 }
                ExceptHandler "ExceptHandler" is "excepthandler" [span] {
                    r#type: Option<Box<Expr>>, name: Option<Name>, body: Vec<Stmt>
                }
                Arguments "arguments" {
                    posonlyargs: Vec<Arg>, args: Vec<Arg>, vararg: Option<Arg>, kwonlyargs: Vec<Arg>,
                    kw_defaults: Vec<Option<Expr>>, kwarg: Option<Arg>, defaults: Vec<Expr>
                }
                Arg "arg" [span] { arg: Name, annotation: Option<Box<Expr>>, type_comment: Option<Text> }
                Keyword "keyword" [span] { arg: Option<Name>, value: Expr }
                Alias "alias" [span] { name: Name, asname: Option<Name> }
                WithItem "withitem" { context_expr: Expr, optional_vars: Option<Box<Expr>> }
                MatchCase "match_case" { pattern: Pattern, guard: Option<Box<Expr>>, body: Vec<Stmt> }
                TypeIgnore "TypeIgnore" is "type_ignore" { lineno: i32, tag: Text }
            }
        }
    };
}

/// A pass over a tree. Each method decides whether to go deeper, by calling `walk` on the node's `kind`, and has to
/// check the stack before it does.
pub trait Visitor: Sized {
    fn stmt(&mut self, stmt: &mut Stmt) -> crate::Result<()>;
    fn expr(&mut self, expr: &mut Expr) -> crate::Result<()>;
    fn pattern(&mut self, pattern: &mut Pattern) -> crate::Result<()>;

    fn type_param(&mut self, parameter: &mut TypeParam) -> crate::Result<()> {
        parameter.kind.walk(self)
    }
}

/// Any part of a tree.
pub trait Walk {
    /// Shows `visitor` the outermost statements, expressions and patterns in `self`, in the order of their fields.
    fn walk(&mut self, _visitor: &mut impl Visitor) -> crate::Result<()> {
        Ok(())
    }
}

macro_rules! define_nodes {
    (
        tags { $($tag:ident $tag_class:literal { $($member:ident),* })* }
        choices { $($choice:ident $(in $located:ident)? $choice_class:literal {
            $($variant:ident $({ $($field:ident: $field_type:ty),* })?)*
        })* }
        records { $($record:ident $record_class:literal $(is $base:literal)? $([$span:ident])? {
            $($part:ident: $part_type:ty),*
        })* }
    ) => {
        $(
            #[doc = concat!("`ast.", $tag_class, "`")]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $tag { $($member),* }

            impl Walk for $tag {}
        )*
        $(
            #[doc = concat!("The forms of `ast.", $choice_class, "`")]
            #[derive(Debug)]
            pub enum $choice { $($variant $({ $($field: $field_type),* })?),* }

            impl Walk for $choice {
                fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
                    match self {
                        $(Self::$variant $({ $($field),* })? => { $($($field.walk(visitor)?;)*)? })*
                    }
                    Ok(())
                }
            }

            $(
                #[derive(Debug)]
                pub struct $located { pub kind: $choice, pub span: Span }
            )?
        )*
        $(
            #[doc = concat!("`ast.", $record_class, "`")]
            #[derive(Debug)]
            pub struct $record { $(pub $part: $part_type,)* $(pub $span: Span)? }

            impl Walk for $record {
                fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
                    $(self.$part.walk(visitor)?;)*
                    Ok(())
                }
            }
        )*
    };
}

describe_ast!(define_nodes);

macro_rules! visit_with {
    ($($node:ty => $method:ident),*) => {$(
        impl Walk for $node {
            fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
                visitor.$method(self)
            }
        }
    )*};
}

visit_with!(Stmt => stmt, Expr => expr, Pattern => pattern, TypeParam => type_param);

impl Walk for i32 {}
impl Walk for Name {}
impl Walk for Text {}
impl Walk for Constant {}

impl<T: Walk> Walk for Box<T> {
    fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
        T::walk(self, visitor)
    }
}

impl<T: Walk> Walk for Option<T> {
    fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
        self.iter_mut().try_for_each(|node| node.walk(visitor))
    }
}

impl<T: Walk> Walk for Vec<T> {
    fn walk(&mut self, visitor: &mut impl Visitor) -> crate::Result<()> {
        self.iter_mut().try_for_each(|node| node.walk(visitor))
    }
}

impl Arguments {
    /// No parameters at all.
    pub const EMPTY: Arguments = Arguments {
        posonlyargs: Vec::new(),
        args: Vec::new(),
        vararg: None,
        kwonlyargs: Vec::new(),
        kw_defaults: Vec::new(),
        kwarg: None,
        defaults: Vec::new(),
    };
}

impl Expr {
    pub fn constant(value: Constant, span: Span) -> Expr {
        Expr { kind: ExprKind::Constant { value, kind: None }, span }
    }

    /// Moves the contents out, leaving the constant `None`.
    pub fn take_kind(&mut self) -> ExprKind {
        std::mem::replace(&mut self.kind, ExprKind::Constant { value: Constant::None, kind: None })
    }
}

impl TypeParam {
    pub fn name(&self) -> &Name {
        let (TypeParamKind::TypeVar { name, .. }
        | TypeParamKind::ParamSpec { name, .. }
        | TypeParamKind::TypeVarTuple { name, .. }) = &self.kind;
        name
    }
}

impl ExprKind {
    /// The operand through which `a + b + c` and `a.b()[c]` nest to the left.
    fn chained(&mut self) -> Option<&mut Expr> {
        match self {
            Self::BinOp { left: inner, .. }
            | Self::Attribute { value: inner, .. }
            | Self::Subscript { value: inner, .. }
            | Self::Call { func: inner, .. } => Some(inner),
            _ => None,
        }
    }
}

// The parser builds operator chains and `elif` chains in loops, so no stack check has limited their depth, and they
// are taken apart in loops too. Any other nesting took a larger frame to build than it takes to drop.

impl Drop for Expr {
    fn drop(&mut self) {
        let mut link = self.kind.chained().map(Expr::take_kind);
        while let Some(mut kind) = link {
            link = kind.chained().map(Expr::take_kind);
        }
    }
}

impl Drop for Stmt {
    fn drop(&mut self) {
        let detach = |stmt: &mut Stmt| match &mut stmt.kind {
            StmtKind::If { orelse, .. } => orelse.pop(),
            _ => None,
        };
        let mut link = detach(self);
        while let Some(mut stmt) = link {
            link = detach(&mut stmt);
        }
    }
}
