//! Compiles files without a runtime, so that the output can be compared with CPython's.
//!
//! `marshal DIRECTORY < LIST` writes the code of the file on line N of the list, counting from 0, to `DIRECTORY/N`.

use std::path::PathBuf;

use rvm_compiler::{CompileOptions, Mode, PlainHost, Source, compile_source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: marshal DIRECTORY < LIST")?);
    for (number, path) in std::io::stdin().lines().enumerate() {
        let path = path?;
        let (source, host) = (std::fs::read(&path)?, PlainHost::with_stack(4 << 20));
        match compile_source(Source::Bytes(&source), Mode::Exec, &CompileOptions::default(), &host) {
            Ok(code) => {
                std::fs::write(directory.join(number.to_string()), rvm_bytecode::marshal::write_code(&code, &path))?
            }
            Err(error) => eprintln!("{path}:{error}"),
        }
    }
    Ok(())
}
