//! Generates `rvm.h`, and the table of its functions, from `src/embed`.
//!
//! `rvm.h.in` is the frame. Each `@section` line in it stands for what cbindgen finds in one file, and `@functions` for
//! the list of all functions in the order of `table.txt`, to which names are only ever appended.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cbindgen::{Builder, Config, ItemType};

/// The results and parameters of functions, by name.
type Prototypes = BTreeMap<String, (String, String)>;

fn read(name: &str) -> String {
    fs::read_to_string(Path::new("src/embed").join(name)).unwrap_or_else(|error| panic!("src/embed/{name}: {error}"))
}

/// The declarations of these kinds in a file, as C.
fn declarations(file: &str, kinds: &[ItemType]) -> String {
    let mut config = Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    config.export.item_types = kinds.to_vec();
    // Left to itself, cbindgen drops the types that no function of the same file names.
    let source = read(file);
    let words = source.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    config.export.include = words.filter(|word| word.starts_with("rvm_")).map(String::from).collect();
    let bindings = Builder::new().with_config(config).with_src(Path::new("src/embed").join(file)).generate();
    let mut text = Vec::new();
    bindings.expect("src/embed can be parsed").write(&mut text);
    // Every type has a typedef, so a tag is needed only to define one, and in the fields of a struct.
    let mut is_in_definition = false;
    let untagged = |line: &str| {
        let is_head = line.starts_with("typedef struct") || line.starts_with("typedef union");
        is_in_definition = if is_head { line.ends_with('{') } else { is_in_definition && !line.starts_with('}') };
        match is_head || is_in_definition && line.contains('*') {
            true => line.to_owned(),
            false => line.replace("struct rvm_", "rvm_").replace("union rvm_", "rvm_"),
        }
    };
    String::from_utf8(text).expect("cbindgen writes UTF-8").trim().lines().map(untagged).collect::<Vec<_>>().join("\n")
}

fn section(name: &str, prototypes: &mut Prototypes) -> String {
    use ItemType::*;
    let file = format!("{name}.rs");
    let source = read(&file);
    let title = source.lines().map_while(|line| line.strip_prefix("//!")).map(|line| format!("//{line}\n"));
    let rule = format!("// {}", "-".repeat(117));
    let mut parts = vec![format!("{rule}\n{}{rule}", title.collect::<String>())];
    parts.push(declarations(&file, &[Constants, OpaqueItems, Structs, Typedefs, Unions]));
    let functions = declarations(&file, &[Functions]);
    let code = functions.lines().filter(|line| !line.starts_with("//")).map(str::trim).collect::<Vec<_>>().join(" ");
    for (head, parameters) in code.split(';').filter_map(|prototype| prototype.split_once('(')) {
        let (result, name) = head.split_at(head.rfind("rvm_").expect("every function has the prefix"));
        prototypes.insert(name.into(), (result.trim().into(), format!("({parameters}")));
    }
    if !functions.is_empty() {
        parts.push(format!("#ifndef RVM_NO_PROTOTYPES\n\n{functions}\n\n#endif"));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn function_list(table: &str, mut prototypes: Prototypes) -> String {
    let mut text = String::from("#define RVM_FUNCTIONS(X)");
    for name in table.lines() {
        let found = prototypes.remove(name);
        let (result, parameters) = found.unwrap_or_else(|| panic!("{name} is in no section of src/embed/rvm.h.in"));
        text += &format!(" \\\n    X({result}, {name}, {parameters})");
    }
    prototypes.remove("rvm_get_api");
    assert!(prototypes.is_empty(), "append these to src/embed/table.txt: {:?}", prototypes.keys());
    text
}

/// Writes `rvm.h`, which a test compares with the committed one, and `table.rs`.
pub fn generate(out: &Path) {
    let (table, mut prototypes, mut header) = (read("table.txt"), Prototypes::new(), String::new());
    for line in read("rvm.h.in").lines() {
        header += &match line.strip_prefix("@section ") {
            Some(name) => section(name, &mut prototypes),
            None if line == "@functions" => function_list(&table, std::mem::take(&mut prototypes)),
            None => line.into(),
        };
        header.push('\n');
    }
    let entries: String = table.lines().map(|name| format!("{name} as *const (),\n")).collect();
    fs::write(out.join("rvm.h"), header).expect("OUT_DIR is writable");
    fs::write(out.join("table.rs"), format!("[{entries}]")).expect("OUT_DIR is writable");
}
