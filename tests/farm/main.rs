//! `make regress`. `make test-regress` runs the tests of local cores, and `make test-farm` those of
//! Slurm.

mod local;
#[path = "../install/page.rs"]
mod page;
mod slurm;

use page::{CHECKOUT, Reader};
use serde_json::Value;

/// A reader in the checkout, whose regressions go to a folder of their own.
fn engineer() -> Reader {
    let mut reader = Reader::new();
    reader.run(r#": "${LIBRARY:?run this with make test-regress or make test-farm}""#);
    reader.export("REGRESS_OUT", reader.folder.join("it's 100% out"));
    reader.folder = CHECKOUT.into();
    reader
}

/// A JSON file of the last regression.
fn written(reader: &Reader, file: &str) -> Value {
    reader.json(&reader.run(&format!(r#"printf %s "$REGRESS_OUT/{file}""#)))
}

/// The seeds that have a result, as the results themselves give them.
fn seeds_run(reader: &Reader) -> Vec<String> {
    let folders = reader.run(r#"ls -v "$REGRESS_OUT/runs""#);
    let seed = |folder| {
        written(reader, &format!("runs/{folder}/result.json"))["seed"].as_str().unwrap().into()
    };
    folders.lines().map(seed).collect()
}

#[track_caller]
fn assert_has(output: &str, words: &str) {
    assert!(output.contains(words), "no `{words}` in:\n{output}");
}
