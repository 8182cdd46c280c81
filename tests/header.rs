//! The committed header is the one that `src/embed` generates, and keeps all that hosts have been built with.

#[test]
fn the_header_is_current() {
    let generated = concat!(env!("OUT_DIR"), "/rvm.h");
    let is_current = include_str!(concat!(env!("OUT_DIR"), "/rvm.h")) == include_str!("../include/rvm.h");
    assert!(is_current, "include/rvm.h is out of date: copy {generated} over it");
}

const CURRENT: &str = include_str!("../include/rvm.h");

/// The lines of a header that are neither blank nor comments.
fn code(header: &str) -> impl Iterator<Item = &str> {
    header.lines().map(|line| line.trim_end_matches('\\').trim()).filter(|it| !it.is_empty() && !it.starts_with("//"))
}

#[test]
fn the_header_has_only_grown() {
    let (frozen, mut current) = (include_str!("../capi-tests/frozen/rvm.h"), code(CURRENT));
    let may_change = |line: &&str| line.contains("define RVM_API_VERSION") || line.contains("define RVM_MAGIC_NUMBER");
    for line in code(frozen).filter(|line| !may_change(line)) {
        assert!(current.any(|kept| kept == line), "include/rvm.h has changed, moved or lost `{line}`");
    }
}

#[test]
fn the_suite_pins_each_constant_and_field() {
    let (pins, mut owner) = (include_str!("../capi-tests/cases/layouts.c"), None);
    for line in code(CURRENT) {
        let pin = match *line.split([' ', '*', ';']).filter(|word| !word.is_empty()).collect::<Vec<_>>() {
            ["#define", name, _] => Some(format!("{name} ")),
            ["typedef", "struct", name, "{"] => owner.replace(name).and(None),
            ["}", ..] => owner.take().and(None),
            [.., field] => owner.map(|owner| format!("FIELD({owner}, {field}")),
            [] => None,
        };
        assert!(pin.is_none_or(|pin| pins.contains(&pin)), "capi-tests/cases/layouts.c does not pin `{line}`");
    }
}

#[test]
fn the_sweep_calls_each_fallible_function() {
    let sweep = concat!(include_str!("sweeps/sweep.c"), include_str!("sweeps/hosting.c"));
    for declaration in code(CURRENT).filter_map(|line| line.strip_prefix("rvm_status ")) {
        let name = declaration.split_inclusive('(').next().unwrap();
        assert!(!name.starts_with("rvm_") || sweep.contains(name), "tests/sweeps never calls `{name})`");
    }
}
