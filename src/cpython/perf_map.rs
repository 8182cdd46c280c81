//! The file in which `perf` looks up the names of generated code.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::sync::Mutex;

use super::prelude::*;
use crate::os::{self, locked};

static PERF_MAP: Mutex<Option<File>> = Mutex::new(None);

fn append_to_perf_map(text: &[u8]) -> Option<()> {
    let append = |map: &mut Option<File>| {
        let file = match map {
            Some(file) => file,
            None => {
                let mut options = OpenOptions::new();
                os::path::refuse_links(options.append(true).create(true));
                map.insert(options.open(format!("/tmp/perf-{}.map", std::process::id()))?)
            }
        };
        file.write_all(text)
    };
    append(&mut locked(&PERF_MAP)).map_err(|error: io::Error| os::Errno::from(error).store()).ok()
}

#[export]
fn PyUnstable_PerfMapState_Init() -> Option<()> {
    append_to_perf_map(b"")
}

#[export]
fn PyUnstable_WritePerfMapEntry(address: usize, size: u32, name: Option<&CStr>) -> Option<()> {
    append_to_perf_map(&[format!("{address:x} {size:x} ").as_bytes(), name?.to_bytes(), b"\n"].concat())
}

#[export]
fn PyUnstable_CopyPerfMapFile(other: Option<&CStr>) -> Option<()> {
    append_to_perf_map(&std::fs::read(os::path::from_bytes(other?.to_bytes())).ok()?)
}

#[export]
fn PyUnstable_PerfMapState_Fini() {
    locked(&PERF_MAP).take();
}
