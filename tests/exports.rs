//! The library and the command export the whole Stable ABI, and every symbol that the surveyed wheels import.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

const LISTS: [&str; 2] = [include_str!("abi/stable.txt"), include_str!("abi/wheels.txt")];

#[test]
fn every_listed_symbol_is_exported() {
    let library = std::env::current_exe().unwrap().with_file_name("librvm.so");
    for binary in [library, PathBuf::from(env!("CARGO_BIN_EXE_rvm"))] {
        let listing = Command::new("nm").args(["--dynamic", "--defined-only", "--just-symbols"]).arg(&binary).output();
        let listing = String::from_utf8(listing.unwrap().stdout).unwrap();
        let exported: BTreeSet<_> = listing.lines().collect();
        let missing: BTreeSet<_> = LISTS.into_iter().flat_map(str::lines).filter(|it| !exported.contains(it)).collect();
        assert!(missing.is_empty(), "{} lacks {missing:?}", binary.display());
    }
}
