//! The parser's trees, positions and errors. The expected values are CPython 3.14's.

use rvm_compiler::ast::{Constant, ExprKind, Mod, Span, StmtKind};
use rvm_compiler::{Error, Mode, ParseOptions, PlainHost, Result, Source, SyntaxKind, parse, unparse};

fn parse_as(mode: Mode, source: &str) -> Result<Mod> {
    parse(Source::Text(source), mode, &ParseOptions::default(), &PlainHost::default())
}

#[test]
fn operators_group_by_precedence() {
    for (source, plain) in [
        ("((a + b) * c) - (d ** (-e))", "(a + b) * c - d ** (-e)"),
        ("(not (a < b <= c)) or (d and e)", "not a < b <= c or d and e"),
        ("lambda a,/,b=1,*c,d,**e:(a if b else c)", "lambda a, /, b=1, *c, d, **e: a if b else c"),
        ("x[1:2,::3](*a,k=1,**b)", "x[1:2, ::3](*a, k=1, **b)"),
        ("f'{a!r:>{b}}' 'c'", "f'{a!r:>{b}}c'"),
    ] {
        let Ok(Mod::Expression { body }) = parse_as(Mode::Eval, source) else { panic!("{source} does not parse") };
        assert_eq!(unparse(&body, &PlainHost::default()).unwrap(), plain.into());
    }
}

#[test]
fn columns_count_bytes_in_a_file_with_a_bom_and_crlf() {
    let source = Source::Bytes("\u{FEFF}pass\r\n'é'; (1,\r\n 2)".as_bytes());
    let tree = parse(source, Mode::Exec, &ParseOptions::default(), &PlainHost::default());
    let Ok(Mod::Module { body, .. }) = tree else { panic!("{tree:?}") };
    assert_eq!(body[2].span, Span { line: 2, column: 6, end_line: 3, end_column: 3 });
}

#[test]
fn literals_keep_lone_surrogates() {
    let Ok(Mod::Expression { body }) = parse_as(Mode::Eval, r"'\ud800\N{BULLET}'") else { panic!() };
    let ExprKind::Constant { value: Constant::Str(text), .. } = &body.kind else { panic!("{body:?}") };
    assert_eq!(text.code_points().collect::<Vec<_>>(), [0xD800, 0x2022]);
}

#[test]
fn an_interpolation_keeps_the_blanks_around_its_source() {
    let Ok(Mod::Expression { body }) = parse_as(Mode::Eval, "t'{ a }'") else { panic!() };
    let ExprKind::TemplateStr { values } = &body.kind else { panic!("{body:?}") };
    assert!(matches!(&values[0].kind, ExprKind::Interpolation { str, .. } if *str == Constant::Str(" a ".into())));
}

#[test]
fn soft_keywords_are_names_elsewhere() {
    let Ok(Mod::Module { body, .. }) = parse_as(Mode::Exec, "match (a)\nmatch (a):\n case _: pass\ntype type = type")
    else {
        panic!()
    };
    let kinds: Vec<_> = body.iter().map(|statement| &statement.kind).collect();
    assert!(matches!(kinds[..], [StmtKind::Expr { .. }, StmtKind::Match { .. }, StmtKind::TypeAlias { .. }]));
}

#[test]
fn errors_name_the_mistake_and_its_place() {
    for (source, message, start, end) in [
        ("f(a b)", "invalid syntax. Perhaps you forgot a comma?", (1, 3), (1, 6)),
        ("x = (1,\n2", "'(' was never closed", (1, 5), (1, 0)),
        ("if x\n  pass", "expected ':'", (1, 5), (1, 6)),
        ("é = ub'a'", "'u' and 'b' prefixes are incompatible", (1, 5), (1, 7)),
        ("(True := 1)", "cannot use assignment expressions with True", (1, 2), (1, 6)),
        ("del f()", "cannot delete function call", (1, 5), (1, 8)),
        ("t'{x:{;}}'", "t-string: expecting a valid expression after '{'", (1, 7), (1, 8)),
        ("class C(x for x in L): pass", "invalid syntax", (1, 11), (1, 14)),
    ] {
        let Err(Error::Syntax(error)) = parse_as(Mode::Exec, source) else { panic!("{source} parses") };
        assert_eq!((&*error.message, error.start, error.end), (message, Some(start), Some(end)), "{source}");
    }
}

#[test]
fn unfinished_input_is_told_from_wrong_input() {
    let options = ParseOptions { allow_incomplete_input: true, dont_imply_dedent: true, ..ParseOptions::default() };
    let kind = |source| match parse(Source::Text(source), Mode::Single, &options, &PlainHost::default()) {
        Err(Error::Syntax(error)) => error.kind,
        other => panic!("{other:?}"),
    };
    assert_eq!(kind("if a:\n  pass"), SyntaxKind::IncompleteInput);
    assert_eq!(kind("'''text"), SyntaxKind::IncompleteInput);
    assert_eq!(kind("a b\n"), SyntaxKind::SyntaxError);
}

#[test]
fn deep_nesting_is_an_error() {
    for link in ["(", "[", "-", "not ", "lambda: ", "a if b else ", "2 ** ", "f'{", "f(", "{1: ", "lambda a="] {
        assert!(parse_as(Mode::Exec, &format!("{}x", link.repeat(100_000))).is_err(), "{link}");
    }
}

#[test]
fn long_chains_parse_and_drop_without_recursion() {
    for link in [" + a", ".a", "()", "[0]", ": pass\nelif a"] {
        assert!(parse_as(Mode::Exec, &format!("if a{}: pass", link.repeat(100_000))).is_ok(), "{link}");
    }
}
