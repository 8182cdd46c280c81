//! Opens the scopes, and records what each does with its names. Statements are here, expressions in `expressions`.

mod expressions;

use super::{CLASS_DICT, CONDITIONAL_ANNOTATIONS, Privacy, Scope, ScopeId, ScopeKind, Scopes, Symbol, address, usage};
use crate::ast::{
    Alias, Arguments, Expr, ExprKind, Keyword, Mod, Name, Pattern, PatternKind, Span, Stmt, StmtKind, TypeParam,
    TypeParamKind, Visitor, Walk,
};
use crate::future::Future;
use crate::{Error, Host, OtherKind, Result};

pub fn collect(
    scopes: &mut Scopes,
    tree: &mut Mod,
    future: Future,
    top_level_await: bool,
    host: &dyn Host,
) -> Result<()> {
    if matches!(tree, Mod::FunctionType { .. }) {
        return Err(Error::other(OtherKind::SystemError, "this compiler does not handle FunctionTypes"));
    }
    let mut collector = Collector { scopes, at: Place::default(), future, top_level_await, host };
    collector.open(0, ScopeKind::Module, "top".into(), 0);
    tree.walk(&mut collector)
}

/// Where the collector is, within the current scope.
#[derive(Clone, Copy)]
struct Place {
    scope: ScopeId,
    /// What a scope of the kind `TypeVariable` holds, as errors name it.
    role: &'static str,
    is_conditional: bool,
    in_comprehension_target: bool,
    /// Unlike the rest, this holds for nested scopes too.
    in_comprehension_iterable: bool,
    /// In the annotation of a local variable, which is never evaluated.
    is_unevaluated: bool,
}

impl Default for Place {
    fn default() -> Place {
        Place {
            scope: ScopeId::MODULE,
            role: "",
            is_conditional: false,
            in_comprehension_target: false,
            in_comprehension_iterable: false,
            is_unevaluated: false,
        }
    }
}

struct Collector<'a> {
    scopes: &'a mut Scopes,
    at: Place,
    future: Future,
    top_level_await: bool,
    host: &'a dyn Host,
}

impl Collector<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scopes[self.at.scope]
    }

    /// Makes a scope inside the current one, for the node at the address `node`.
    fn open(&mut self, node: usize, kind: ScopeKind, name: Name, line: i32) -> ScopeId {
        let id = ScopeId(self.scopes.scopes.len());
        let parent = self.scopes.scopes.get(self.at.scope.0);
        self.scopes.scopes.push(Scope {
            kind,
            name,
            line,
            symbols: Default::default(),
            parameters: Vec::new(),
            children: Vec::new(),
            is_nested: parent.is_some_and(|parent| parent.is_nested || parent.kind.is_optimized()),
            parent: parent.map(|_| self.at.scope),
            privacy: parent.map(|parent| parent.privacy.clone()).unwrap_or_default(),
            comprehension: None,
            is_inlined: false,
            is_generator: false,
            is_coroutine: false,
            sees_class: false,
            provides: [false; 3],
            annotations: None,
            declarations: Vec::new(),
        });
        self.scopes.by_node.insert((node, kind), id);
        // Annotations that are kept as strings capture nothing.
        if id != ScopeId::MODULE && !(kind == ScopeKind::Annotation && self.future.annotations()) {
            self.scope().children.push(id);
        }
        id
    }

    /// Makes a scope for annotations or types, which sees the class that it is written in.
    fn open_for_types(&mut self, node: usize, kind: ScopeKind, name: Name, line: i32) -> ScopeId {
        let sees_class = self.scope().kind == ScopeKind::Class || self.scope().sees_class;
        let id = self.open(node, kind, name, line);
        let scope = &mut self.scopes[id];
        if kind != ScopeKind::TypeParameters {
            scope.parameters.push(".format".into());
            scope
                .symbols
                .insert(".format".into(), Symbol { usage: usage::PARAMETER | usage::READ, ..Symbol::default() });
        }
        if sees_class {
            scope.sees_class = true;
            scope.symbols.insert(CLASS_DICT.into(), Symbol { usage: usage::READ, ..Symbol::default() });
        }
        id
    }

    fn inside(&mut self, scope: ScopeId, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let in_comprehension_iterable = self.at.in_comprehension_iterable;
        self.at(Place { scope, in_comprehension_iterable, ..Place::default() }, visit)
    }

    fn at(&mut self, place: Place, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = std::mem::replace(&mut self.at, place);
        visit(self)?;
        self.at = outer;
        Ok(())
    }

    fn usage_in(&self, scope: ScopeId, name: &Name) -> Symbol {
        self.scopes[scope].symbol(&self.scopes[self.at.scope].privacy.apply(name))
    }

    fn record(&mut self, name: &Name, new: u16, span: Span) -> Result<()> {
        if new & usage::BOUND != 0 {
            check_assignable(name, span)?;
        }
        let in_target = self.at.in_comprehension_target;
        let mangled = self.scope().privacy.apply(name);
        if mangled.len() > name.len() {
            // The class's name is copied here, and again for the code.
            self.host.reserve(2 * mangled.len())?;
        }
        let scope = self.scope();
        let symbol = scope.symbols.entry(mangled.clone()).or_default();
        let refusal = if symbol.is(new & usage::PARAMETER) {
            Some(format!("duplicate argument '{name}' in function definition"))
        } else if symbol.is(new & usage::TYPE_PARAMETER) {
            Some(format!("duplicate type parameter '{name}'"))
        } else if in_target && (symbol.usage | new) & (usage::GLOBAL | usage::NONLOCAL) != 0 {
            Some(format!("comprehension inner loop cannot rebind assignment expression target '{name}'"))
        } else {
            None
        };
        refusal.map_or(Ok(()), |message| Err(Error::syntax(message, span)))?;
        symbol.usage |= new | if in_target { usage::ITERATED } else { 0 };
        if new & usage::PARAMETER != 0 {
            scope.parameters.push(mangled);
        } else if new & usage::GLOBAL != 0 {
            self.scopes[ScopeId::MODULE].symbols.entry(mangled).or_default().usage |= new;
        }
        Ok(())
    }

    /// Records a name as `global` or `nonlocal`.
    fn declare(&mut self, name: &Name, how: u16, span: Span) -> Result<()> {
        self.record(name, how, span)?;
        let mangled = self.scope().privacy.apply(name);
        self.scope().declarations.push((mangled, span));
        Ok(())
    }

    fn declaration(&mut self, names: &[Name], how: u16, span: Span) -> Result<()> {
        let keyword = if how == usage::GLOBAL { "global" } else { "nonlocal" };
        for name in names {
            let message = match self.usage_in(self.at.scope, name) {
                used if used.is(usage::PARAMETER) => format!("name '{name}' is parameter and {keyword}"),
                used if used.is(usage::READ) => format!("name '{name}' is used prior to {keyword} declaration"),
                used if used.is(usage::ANNOTATED) => format!("annotated name '{name}' can't be {keyword}"),
                used if used.is(usage::ASSIGNED) => {
                    format!("name '{name}' is assigned to before {keyword} declaration")
                }
                _ => {
                    self.declare(name, how, span)?;
                    continue;
                }
            };
            return Err(Error::syntax(message, span));
        }
        Ok(())
    }

    fn import(&mut self, Alias { name, asname, span }: &Alias) -> Result<()> {
        let name = asname.as_ref().unwrap_or(name);
        match name.split_once('.') {
            Some((package, _)) => self.record(&package.into(), usage::IMPORTED, *span),
            None if &**name != "*" => self.record(name, usage::IMPORTED, *span),
            None if self.at.scope == ScopeId::MODULE => Ok(()),
            None => Err(Error::syntax("import * only allowed at module level", *span)),
        }
    }

    fn parameters(&mut self, arguments: &Arguments) -> Result<()> {
        let named = arguments.posonlyargs.iter().chain(&arguments.args).chain(&arguments.kwonlyargs);
        named
            .chain(&arguments.vararg)
            .chain(&arguments.kwarg)
            .try_for_each(|parameter| self.record(&parameter.arg, usage::PARAMETER, parameter.span))
    }

    fn keywords(&mut self, keywords: &mut Vec<Keyword>) -> Result<()> {
        for keyword in keywords.iter() {
            keyword.arg.iter().try_for_each(|name| check_assignable(name, keyword.span))?;
        }
        keywords.walk(self)
    }

    /// Visits a definition inside the scope of its type parameters, if it has any. `prepare` adds what its kind needs.
    fn generic(
        &mut self,
        (node, name, span): (usize, &Name, Span),
        parameters: &mut Vec<TypeParam>,
        prepare: impl FnOnce(&mut Self, &[TypeParam]) -> Result<()>,
        visit: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if parameters.is_empty() {
            return visit(self);
        }
        let scope = self.open_for_types(node, ScopeKind::TypeParameters, name.clone(), span.line);
        self.inside(scope, |this| {
            prepare(this, parameters)?;
            parameters.walk(this)?;
            visit(this)
        })
    }

    fn function(&mut self, stmt: &mut Stmt) -> Result<()> {
        let (node, span) = (address(stmt), stmt.span);
        let is_async = matches!(stmt.kind, StmtKind::AsyncFunctionDef { .. });
        let (StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
        | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. }) = &mut stmt.kind
        else {
            unreachable!("the caller has matched a function")
        };
        self.record(name, usage::ASSIGNED, span)?;
        args.defaults.walk(self)?;
        args.kw_defaults.walk(self)?;
        decorator_list.walk(self)?;
        let has_keyword_defaults = args.kw_defaults.iter().any(Option::is_some);
        let receive_defaults = |this: &mut Self, _: &[TypeParam]| {
            let names = &[".defaults", ".kwdefaults"][..1 + usize::from(has_keyword_defaults)];
            names.iter().try_for_each(|&name| this.record(&name.into(), usage::PARAMETER, span))
        };
        self.generic((node, name, span), type_params, receive_defaults, |this| {
            let annotations = this.open_for_types(node, ScopeKind::Annotation, "__annotate__".into(), span.line);
            this.inside(annotations, |this| {
                args.posonlyargs.walk(this)?;
                args.args.walk(this)?;
                args.vararg.walk(this)?;
                args.kwarg.walk(this)?;
                args.kwonlyargs.walk(this)?;
                returns.walk(this)
            })?;
            let scope = this.open(node, ScopeKind::Function, name.clone(), span.line);
            this.scopes[scope].is_coroutine = is_async;
            this.inside(scope, |this| {
                this.parameters(args)?;
                body.walk(this)
            })
        })
    }

    fn class(&mut self, stmt: &mut Stmt) -> Result<()> {
        let (node, span) = (address(stmt), stmt.span);
        let StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } = &mut stmt.kind else {
            unreachable!("the caller has matched a class")
        };
        self.record(name, usage::ASSIGNED, span)?;
        decorator_list.walk(self)?;
        let is_generic = !type_params.is_empty();
        let prepare = |this: &mut Self, parameters: &[TypeParam]| {
            let only = parameters.iter().map(|parameter| parameter.name().clone()).collect();
            this.scope().privacy = Privacy { class: Some(name.clone()), only: Some(only) };
            this.record(&".type_params".into(), usage::ASSIGNED | usage::READ, span)?;
            this.record(&".generic_base".into(), usage::ASSIGNED | usage::READ, span)
        };
        self.generic((node, name, span), type_params, prepare, |this| {
            bases.walk(this)?;
            this.keywords(keywords)?;
            let scope = this.open(node, ScopeKind::Class, name.clone(), span.line);
            this.scopes[scope].privacy = Privacy { class: Some(name.clone()), only: None };
            this.inside(scope, |this| {
                if is_generic {
                    this.record(&"__type_params__".into(), usage::ASSIGNED, span)?;
                    this.record(&".type_params".into(), usage::READ, span)?;
                }
                body.walk(this)
            })
        })
    }

    fn annotated_target(&mut self, target: &mut Expr, is_simple: bool, is_assigned: bool, span: Span) -> Result<()> {
        let ExprKind::Name { id, .. } = &target.kind else { return target.walk(self) };
        let used = self.usage_in(self.at.scope, id);
        if is_simple && used.is(usage::GLOBAL | usage::NONLOCAL) && self.at.scope != ScopeId::MODULE {
            let keyword = if used.is(usage::GLOBAL) { "global" } else { "nonlocal" };
            return Err(Error::syntax(format!("annotated name '{id}' can't be {keyword}"), span));
        }
        match (is_simple, is_assigned) {
            (true, _) => self.record(id, usage::ANNOTATED | usage::ASSIGNED, target.span),
            (false, true) => self.record(id, usage::ASSIGNED, target.span),
            (false, false) => Ok(()),
        }
    }

    fn variable_annotation(&mut self, annotation: &mut Expr) -> Result<()> {
        let kind = self.scope().kind;
        // Any part of a module may never run.
        if kind == ScopeKind::Module || kind == ScopeKind::Class && self.at.is_conditional {
            self.scope().provide(CONDITIONAL_ANNOTATIONS);
            self.record(&CONDITIONAL_ANNOTATIONS.into(), usage::READ, annotation.span)?;
        }
        let scope = self.scope().annotations.unwrap_or_else(|| {
            self.open_for_types(address(annotation), ScopeKind::Annotation, "__annotate__".into(), annotation.span.line)
        });
        self.scope().annotations = Some(scope);
        let is_unevaluated = kind == ScopeKind::Function;
        self.at(Place { scope, is_unevaluated, ..Place::default() }, |this| annotation.walk(this))
    }

    fn may_await_here(&self) -> bool {
        self.top_level_await && self.at.scope == ScopeId::MODULE
    }

    fn in_async_function(&self) -> bool {
        let scope = &self.scopes[self.at.scope];
        scope.kind == ScopeKind::Function && scope.is_coroutine
    }

    fn async_statement(&mut self, keyword: &str, span: Span) -> Result<()> {
        if !self.may_await_here() && !self.in_async_function() {
            return Err(Error::syntax(format!("'async {keyword}' outside async function"), span));
        }
        self.scope().is_coroutine = true;
        Ok(())
    }

    fn conditionally(&mut self, visit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.at(Place { is_conditional: true, ..self.at }, visit)
    }
}

fn check_assignable(name: &str, span: Span) -> Result<()> {
    if name == "__debug__" { Err(Error::syntax("cannot assign to __debug__", span)) } else { Ok(()) }
}

impl Visitor for Collector<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) -> Result<()> {
        self.host.check_stack()?;
        let (node, span) = (address(stmt), stmt.span);
        match &mut stmt.kind {
            StmtKind::FunctionDef { .. } | StmtKind::AsyncFunctionDef { .. } => self.function(stmt),
            StmtKind::ClassDef { .. } => self.class(stmt),
            StmtKind::TypeAlias { name: target, type_params, value } => {
                target.walk(self)?;
                let ExprKind::Name { id: name, .. } = &target.kind else { unreachable!("the tree is valid") };
                let visit_value = |this: &mut Self| {
                    let scope = this.open_for_types(node, ScopeKind::TypeAlias, name.clone(), span.line);
                    this.inside(scope, |this| value.walk(this))
                };
                self.generic((node, name, span), type_params, |_, _| Ok(()), visit_value)
            }
            StmtKind::AnnAssign { target, annotation, value, simple } => {
                self.annotated_target(target, *simple != 0, value.is_some(), span)?;
                self.variable_annotation(annotation)?;
                value.walk(self)
            }
            StmtKind::Import { names } => names.iter().try_for_each(|alias| self.import(alias)),
            StmtKind::ImportFrom { names, .. } => {
                names.iter().try_for_each(|alias| self.import(alias))?;
                self.future.check_placement(stmt)
            }
            StmtKind::Global { names } => self.declaration(names, usage::GLOBAL, span),
            StmtKind::Nonlocal { names } => self.declaration(names, usage::NONLOCAL, span),
            StmtKind::Try { body, handlers, orelse, finalbody }
            | StmtKind::TryStar { body, handlers, orelse, finalbody } => self.conditionally(|this| {
                body.walk(this)?;
                for handler in handlers {
                    handler.r#type.walk(this)?;
                    handler.name.iter().try_for_each(|name| this.record(name, usage::ASSIGNED, handler.span))?;
                    handler.body.walk(this)?;
                }
                orelse.walk(this)?;
                finalbody.walk(this)
            }),
            compound => {
                match compound {
                    StmtKind::AsyncFor { .. } => self.async_statement("for", span)?,
                    StmtKind::AsyncWith { .. } => self.async_statement("with", span)?,
                    _ => {}
                }
                // Simple statements hold no others, so it does no harm to count them as conditional too.
                self.conditionally(|this| compound.walk(this))
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        self.host.check_stack()?;
        self.expression(expr)
    }

    fn pattern(&mut self, pattern: &mut Pattern) -> Result<()> {
        self.host.check_stack()?;
        if let PatternKind::MatchClass { kwd_attrs, kwd_patterns, .. } = &pattern.kind {
            kwd_attrs.iter().zip(kwd_patterns).try_for_each(|(name, pattern)| check_assignable(name, pattern.span))?;
        }
        pattern.kind.walk(self)?;
        match &pattern.kind {
            PatternKind::MatchStar { name: Some(name) }
            | PatternKind::MatchAs { name: Some(name), .. }
            | PatternKind::MatchMapping { rest: Some(name), .. } => self.record(name, usage::ASSIGNED, pattern.span),
            _ => Ok(()),
        }
    }

    fn type_param(&mut self, parameter: &mut TypeParam) -> Result<()> {
        let name = parameter.name().clone();
        self.record(&name, usage::TYPE_PARAMETER | usage::ASSIGNED, parameter.span)?;
        if &*name == CLASS_DICT {
            let message = format!("reserved name '{name}' cannot be used for type parameter");
            return Err(Error::syntax(message, parameter.span));
        }
        let mut lazy = |value: &mut Option<Box<Expr>>, role| {
            let Some(value) = value.as_deref_mut() else { return Ok(()) };
            let scope = self.open_for_types(address(value), ScopeKind::TypeVariable, name.clone(), value.span.line);
            self.at(Place { scope, role, ..Place::default() }, |this| value.walk(this))
        };
        match &mut parameter.kind {
            TypeParamKind::TypeVar { bound, default_value, .. } => {
                let is_tuple = bound.as_ref().is_some_and(|bound| matches!(bound.kind, ExprKind::Tuple { .. }));
                lazy(bound, if is_tuple { "a TypeVar constraint" } else { "a TypeVar bound" })?;
                lazy(default_value, "a TypeVar default")
            }
            TypeParamKind::ParamSpec { default_value, .. } => lazy(default_value, "a ParamSpec default"),
            TypeParamKind::TypeVarTuple { default_value, .. } => lazy(default_value, "a TypeVarTuple default"),
        }
    }
}
