//! `tilecosim diff`, and LinxCore's dialects in `tilecosim check`.

mod alignment;
mod bad_input;
mod check;
mod dialects;
mod encodings;
#[path = "../common/page.rs"]
mod fenced;
mod gaps;
mod manual;
mod mutation;
mod options;
mod own;
mod rows;
mod socket;
mod tensors;

use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

/// A folder of files, in which the tool runs.
struct Desk(TempDir);

/// What one command gave.
#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A desk with the traces `a` and `b`.
    fn with(a: &[Value], b: &[Value]) -> Self {
        let desk = Self::new();
        desk.write("a", lines(a)).write("b", lines(b));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// Runs a shell command, with `tilecosim` on the path.
    fn shell(&self, command: &str) -> Ran {
        let folder = PathBuf::from(env!("CARGO_BIN_EXE_tilecosim")).with_file_name("");
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut shell = std::process::Command::new("bash");
        let output = shell.args(["-c", command]).env("PATH", path).current_dir(&self.0).output();
        let (output, text) = (output.unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Ran {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("tilecosim {arguments}"))
    }

    /// The trace that the model gives for a program.
    fn model_trace(&self, isa: &str, source: &str) -> Vec<Value> {
        self.write("program.s", source)
            .run(&format!("run --isa {isa} program.s --trace model"))
            .passes();
        parse(&std::fs::read_to_string(self.path("model")).unwrap())
    }
}

impl Ran {
    #[track_caller]
    fn exits(&self, code: i32, words: &str) -> &Self {
        let said = if code == 2 { &self.err } else { &self.out };
        assert!(self.code == code && said.contains(words), "wanted {code}, {words:?}: {self:#?}");
        self
    }

    #[track_caller]
    fn passes(&self) -> &Self {
        self.exits(0, "")
    }

    /// The mismatches and the result that --json printed.
    #[track_caller]
    fn json(&self) -> (Vec<Value>, Value) {
        let mut lines = parse(&self.out);
        let result = lines.pop().unwrap_or_else(|| panic!("{self:#?}"));
        assert_eq!(self.code, i32::from(!lines.is_empty()), "{self:#?}");
        (lines, result)
    }

    /// The kind and the step of each mismatch, as `reg@5`.
    #[track_caller]
    fn findings(&self) -> Vec<String> {
        let brief = |it: &Value| format!("{}@{}", it["kind"].as_str().unwrap(), it["step"]);
        self.json().0.iter().map(brief).collect()
    }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn parse(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn diff(a: &[Value], b: &[Value], options: &str) -> Ran {
    Desk::with(a, b).run(&format!("diff a b {options}"))
}

#[track_caller]
fn findings(a: &[Value], b: &[Value]) -> Vec<String> {
    diff(a, b, "--json").findings()
}

/// `rows`, with one key of one row changed.
fn changed(rows: &[Value], index: usize, key: &str, value: impl Into<Value>) -> Vec<Value> {
    let mut rows = rows.to_vec();
    rows[index][key] = value.into();
    rows
}

fn without(rows: &[Value], range: std::ops::Range<usize>) -> Vec<Value> {
    [&rows[..range.start], &rows[range.end..]].concat()
}
