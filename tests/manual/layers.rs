//! The source keeps to the layers that `docs/architecture.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use crate::read;

/// The folders of `src`, lowest layer first.
fn layers() -> Vec<String> {
    let page = read("docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    rows.map_while(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.into())).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

/// The layers that a file names in its code. What `lib.rs` exports counts as its layer.
fn imports(source: &str, layers: &[String]) -> Vec<usize> {
    let code: Vec<_> = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = Vec::new();
    for path in code.join(" ").split("crate::").skip(1) {
        let firsts = match path.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').collect(),
            None => vec![path],
        };
        for first in firsts {
            let name = match first.trim().split(|c| !is_word(c)).next().unwrap() {
                "Cosim" | "Status" => "cosim",
                "Channel" | "Field" => "data",
                name => name,
            };
            found.extend(layers.iter().position(|layer| layer == name));
        }
    }
    found
}

#[test]
fn the_reader_of_imports_sees_each_way_to_write_one() {
    let layers = ["base", "data", "cosim"].map(String::from);
    let source = "use crate::{Error, Cosim};\n// crate::cosim\nfn f() { crate::data::g() }";
    assert_eq!(imports(source, &layers), [2, 1]);
}

#[test]
fn no_import_runs_upward() {
    let layers = layers();
    let mut folders: Vec<_> =
        fs::read_dir("src").unwrap().map(|e| e.unwrap().file_name()).collect();
    folders.retain(|name| name != "lib.rs" && !layers.iter().any(|layer| name == &**layer));
    assert!(folders.is_empty(), "docs/architecture.md gives no layer to {folders:?}");

    let mut upward = Vec::new();
    for (level, layer) in layers.iter().enumerate() {
        for file in rust_files(&Path::new("src").join(layer)) {
            let above = imports(&read(&file), &layers).into_iter().filter(|&used| used > level);
            upward.extend(above.map(|used| format!("{} uses {}", file.display(), layers[used])));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn only_the_tools_parse_a_command_line() {
    let library = rust_files(Path::new("src")).into_iter();
    for file in library.filter(|file| !file.starts_with("src/tools")) {
        assert!(!read(&file).contains("clap::"), "{}", file.display());
    }
}
