//! Compiles ISLE files with Cranelift's prelude and its own mid-end rules.
//! Arguments: the folder of `cranelift-codegen`, a folder for generated files, and the files.

use cranelift_codegen_meta::{generate_isle, isle::get_isle_compilations};
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [codegen, generated, files @ ..] = &paths[..] else { panic!("expected two folders and some files") };
    generate_isle(generated).expect("Cranelift's generated definitions can be written");
    let compilations = get_isle_compilations(codegen, generated);
    let mut inputs = compilations.lookup("opt").expect("Cranelift has a mid-end").inputs();
    inputs.extend_from_slice(files);
    match cranelift_isle::compile::from_files(inputs, &Default::default()) {
        Ok(_) => ExitCode::SUCCESS,
        Err(errors) => {
            eprintln!("{errors:?}");
            ExitCode::FAILURE
        }
    }
}
