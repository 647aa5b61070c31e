//! Each way to install, followed as the manual gives it. `make test-install` makes the archive and
//! runs the ignored tests.

mod archive;
mod flags;
mod page;
mod source;

use std::path::Path;
use std::{env, fs};

use page::{Reader, section};

/// Where the manual installs.
const PREFIX: &str = "~/tools/tilecosim";

/// A reader in a new home folder, who has the Verilator under test.
fn new_user() -> Reader {
    let reader = Reader::new();
    reader.run(
        r#"export CARGO_HOME=${CARGO_HOME:-~/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-~/.rustup} HOME=$PWD
           if [[ $VERILATOR = */* ]]; then export PATH=${VERILATOR%/*}:$PATH; fi"#,
    );
    reader
}

/// Leaves `reader` with the mended bench, in a folder of its own.
fn catch_the_bug(reader: &mut Reader) {
    reader.folder.push("bench");
    fs::create_dir(&reader.folder).unwrap();
    let page = section("your-bench.md", "# Adding tilecosim to your bench");
    let (finding, mending) = page.split_once("## 5.").unwrap();

    reader.follow(finding);
    assert_eq!(reader.json("tilecosim-out/result.json")["verdict"], "fail");
    let mismatch = reader.json("tilecosim-out/mismatches.jsonl");
    assert_eq!(mismatch["kind"], "tile");
    reader.fail("tilecosim report tilecosim-out");

    reader.follow(mending);
    assert_eq!(reader.json("tilecosim-out/result.json")["verdict"], "pass");
}

/// Each path that the manual lists is under `prefix`, and everyone can read every file.
fn assert_complete(reader: &Reader, prefix: &str) {
    for row in section("install.md", "## What is installed").lines() {
        let paths = row.split('|').nth(1).unwrap_or_default().split('`').skip(1).step_by(2);
        paths.for_each(|path| drop(reader.run(&format!("test -s {prefix}/{path}"))));
    }
    assert_eq!(reader.run(&format!("find -L {prefix} -type l -o ! -perm -o=r -o -empty")), "");
}

fn in_checkout(path: &str) -> String {
    fs::read_to_string(Path::new(page::CHECKOUT).join(path)).unwrap()
}

#[test]
fn the_core_file_has_the_version_and_the_file_list() {
    let core = in_checkout("tilecosim.core");
    assert!(core.contains(concat!("name: ::tilecosim:", env!("CARGO_PKG_VERSION"), "\n")));
    let listed: Vec<_> =
        core.lines().filter_map(|line| line.trim().strip_prefix("- sv/")).collect();
    let list = in_checkout("sv/tilecosim.f") + "tilecosim_uvm_pkg.sv";
    assert_eq!(listed, list.lines().collect::<Vec<_>>());

    let files = fs::read_dir(Path::new(page::CHECKOUT).join("sv")).unwrap();
    for name in files.map(|file| file.unwrap().file_name().into_string().unwrap()) {
        assert!(!name.ends_with(".sv") || listed.contains(&&*name), "{name} is not listed");
    }
}
