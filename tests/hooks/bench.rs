//! A bench with no DUT: each test reports what a DUT would. Every run is recorded, and its files
//! must fit their schemas and give the same verdict under `tilecosim check`.

use std::collections::VecDeque;
use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;
use tilecosim::program::assemble;
use tilecosim::{Channel, Cosim, Field, Status};

#[path = "../common/schema.rs"]
mod schema;
pub use schema::validate;

pub const A0: Field = Field::Reg(2);
pub const A1: Field = Field::Reg(3);
pub const TILE: Channel = Channel::Tile(0);
/// The tag of the words that have no effects.
const QUIET: u64 = 999;

pub struct Bench {
    cosim: Cosim,
    pub folder: TempDir,
    /// The pc and the word of each instruction that has not retired.
    pub words: VecDeque<(u64, u64)>,
}

impl Deref for Bench {
    type Target = Cosim;

    fn deref(&self) -> &Cosim {
        &self.cosim
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Cosim {
        &mut self.cosim
    }
}

pub fn bytes<const N: usize, T>(
    values: impl IntoIterator<Item = T>,
    of: fn(T) -> [u8; N],
) -> Vec<u8> {
    values.into_iter().flat_map(of).collect()
}

pub fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    bytes(values, u32::to_le_bytes)
}

pub fn json_lines(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn json(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The files of a run that has ended.
pub struct Run {
    pub result: Value,
    pub mismatches: Vec<Value>,
    pub folder: TempDir,
}

impl Run {
    /// The only mismatch, which is of this kind.
    pub fn only(&self, kind: &str) -> &Value {
        let kinds: Vec<_> = self.mismatches.iter().map(|mismatch| &mismatch["kind"]).collect();
        assert_eq!(kinds, [kind], "{}", self.result["message"]);
        assert_eq!((&self.result["verdict"], &self.result["reason"]), (&"fail".into(), kinds[0]));
        &self.mismatches[0]
    }

    /// The counts of a run that passed.
    pub fn passed(&self) -> &Value {
        assert_eq!(self.result["verdict"], "pass", "{}", self.result["message"]);
        assert!(self.mismatches.is_empty());
        &self.result["counts"]
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

#[track_caller]
pub fn assert_says(mismatch: &Value, parts: &[&str]) {
    let message = mismatch["message"].as_str().unwrap();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[track_caller]
pub fn ok(status: tilecosim::Result<Status>) {
    assert_eq!(status, Ok(Status::Ok));
}

impl Bench {
    /// Opens an instance and loads `source`, whose lines are separated by `;`.
    pub fn new(options: &str, source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().display();
        let cosim = Cosim::open(&format!("out={out} trace=yes {options}")).unwrap();
        let mut bench = Self { cosim, folder, words: VecDeque::new() };
        bench.load_program(source);
        bench
    }

    pub fn load_program(&mut self, source: &str) {
        let Some(revision) = self.isa().revision().filter(|_| !source.is_empty()) else { return };
        let (source, path) = (source.replace(';', "\n"), self.folder.path().join("program.s"));
        fs::write(&path, &source).unwrap();
        self.load(&path, "", 0).unwrap();
        let program = assemble(revision, &source, "program.s").unwrap();
        self.words = program.words(revision).map(|(pc, word, _)| (pc, word)).collect();
    }

    pub fn tile(&mut self, name: &str, shape: &str, bytes: &[u8]) {
        self.create_tile(name, shape).unwrap();
        self.write_tile(name, 0, bytes).unwrap();
    }

    /// Steps the next word.
    pub fn issue(&mut self, tag: u64) -> Status {
        let (pc, word) = self.words.pop_front().unwrap();
        self.step(tag, pc, word, 100 + tag).unwrap()
    }

    /// Retires the next word with these values.
    pub fn retire(&mut self, values: &[(Field, u64)]) -> Status {
        let stepped = self.issue(QUIET);
        for &(field, value) in values {
            self.compare(QUIET, field, value, 0).map(drop).unwrap();
        }
        let completed = self.complete(QUIET).unwrap();
        if stepped == Status::Ok { completed } else { stepped }
    }

    /// Steps a tile block up to its C.BSTOP, and leaves its tag open.
    pub fn block(&mut self, tag: u64) {
        assert_eq!(self.issue(tag), Status::Ok, "{}", self.message());
        loop {
            let last = self.words[0].1 == 0;
            assert_eq!(self.retire(&[]), Status::Ok, "{}", self.message());
            if last {
                return;
            }
        }
    }

    pub fn data(&mut self, tag: u64, channel: Channel, at: u64, bytes: &[u8]) {
        ok(self.compare_data(tag, channel, at, bytes, &[]));
    }

    /// Finishes the run.
    pub fn end(mut self) -> Run {
        let status = self.finish().unwrap();
        let run = self.close();
        assert_eq!(status == Status::Ok, run.result["verdict"] == "pass");
        run
    }

    pub fn close(self) -> Run {
        self.cosim.close().map(drop).unwrap();
        let path = |name| self.folder.path().join(name);
        let (result, mismatches) =
            (json(&path("result.json")), json_lines(&path("mismatches.jsonl")));
        let fit = |name, value| validate(name, value).unwrap_or_else(|why| panic!("{why}"));
        fit("result", &result);
        mismatches.iter().for_each(|mismatch| fit("mismatch", mismatch));
        let trace = json_lines(&path("trace.jsonl"));
        let mut kinds = std::collections::BTreeSet::new();
        let shape = |line: &Value| line.to_string().replace(|c: char| c.is_ascii_hexdigit(), "");
        trace.iter().filter(|line| kinds.insert(shape(line))).for_each(|line| fit("trace", line));

        let mut check = cargo_bin_cmd!("tilecosim");
        check.arg("check").arg(path("trace.jsonl")).arg("--out").arg(path("offline"));
        check.assert().code(i32::from(result["verdict"] != "pass"));
        assert_eq!(json(&path("offline/result.json")), result);
        assert_eq!(json_lines(&path("offline/mismatches.jsonl")), mismatches);
        Run { result, mismatches, folder: self.folder }
    }
}

/// A PTO block on a `rows` × `cols` valid region of `width` physical columns.
pub fn block(start: &str, (rows, cols, width): (u32, u32, u32), rest: &str) -> String {
    let dims = format!("C.B.DIMI {cols}, ->lb0; C.B.DIMI {rows}, ->lb1; C.B.DIMI {width}, ->lb2");
    format!("BSTART.{start}; {dims}; {rest}; C.BSTOP;")
}

/// A bench whose program starts with t#1 + t#1 on the 4×8 S32 elements 0, 1, 2…, and the sum.
pub fn doubling(options: &str, then: &str) -> (Bench, Vec<u8>) {
    let add = block("TADD S32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new(options, &(add + then));
    bench.tile("t", "type=S32 rows=4 cols=8", &words(0..32));
    (bench, words((0..32).map(|n| 2 * n)))
}

/// Stores the 4×8 S32 tile u#1 at a0, with a stride of a1.
pub fn store() -> String {
    block("TSTORE S32", (4, 8, 8), "B.IOR [a0, a1]; B.IOT u#1, mask=1000, last")
}
