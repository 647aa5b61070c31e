//! No waiver, volatile range, cancel, filter, fork or stale file ends in a false pass, and nothing
//! grows out of proportion to its input.

#[path = "../hooks/bench.rs"]
#[allow(dead_code, reason = "the hooks' own tests use the rest")]
mod bench;
mod blame;
mod diff;
mod excuses;
mod folder;
mod growth;
mod property;

use std::path::Path;

use serde_json::{Value, json};

/// Runs `tilecosim` in a folder. Gives its exit code, and what it printed on either stream.
fn tilecosim(folder: &Path, arguments: &str) -> (i32, String) {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[track_caller]
fn assert_exits(folder: &Path, arguments: &str, code: i32, words: &str) {
    let (found, text) = tilecosim(folder, arguments);
    assert!(found == code && text.contains(words), "{arguments}: exit {found}, {text}");
}

/// A file with these waivers, to each of which it adds a reason.
fn waiver_file(mut waivers: Value) -> tempfile::NamedTempFile {
    waivers.as_array_mut().unwrap().iter_mut().for_each(|waiver| waiver["reason"] = "known".into());
    let file = tempfile::NamedTempFile::new().unwrap();
    let document = json!({"format": "tilecosim-waivers", "version": 2, "waivers": waivers});
    bench::validate("waivers", &document).unwrap();
    std::fs::write(&file, document.to_string()).unwrap();
    file
}
