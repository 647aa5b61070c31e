//! Benches of a bare unit: its calls, findings, vector files and stimulus.

#[path = "../common/page.rs"]
mod fenced;
mod files;
mod findings;
mod lanes;
mod manual;
#[allow(dead_code)]
#[path = "../install/page.rs"]
mod page;
#[path = "../common/schema.rs"]
mod schema;
mod stimulus;
mod tiles;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;
use tilecosim::{Cosim, Status};

/// A folder in which runs and commands leave their files.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// An instance that writes to `out`, with a trace.
    fn open(&self, options: &str) -> Cosim {
        Cosim::open(&format!("out={}/out trace=yes {options}", self.0.path().display())).unwrap()
    }

    /// The exit code of a command, and what it printed on either stream.
    fn cli(&self, line: &str, input: impl Into<Vec<u8>>) -> (i32, String) {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
        command.current_dir(&self.0).args(shlex::split(line).unwrap()).write_stdin(input);
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), text)
    }

    /// The objects of one of the files in `out`, each of which must fit its schema.
    fn objects(&self, name: &str, schema: &str) -> Vec<Value> {
        let text = self.read(name);
        let objects = serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap);
        objects.inspect(|object| schema::validate(schema, object).unwrap()).collect()
    }

    fn result(&self) -> Value {
        self.objects("out/result.json", "result").remove(0)
    }

    fn mismatches(&self) -> Vec<Value> {
        self.objects("out/mismatches.jsonl", "mismatch")
    }

    /// Finishes a run, and gives its result. Its trace must give the same files.
    #[track_caller]
    fn finish(&self, mut cosim: Cosim) -> Value {
        let passed = cosim.finish().unwrap() == Status::Ok;
        drop(cosim);
        let (code, printed) = self.cli("check out/trace.jsonl --out again", "");
        assert_eq!(code, i32::from(!passed), "{printed}");
        for name in ["result.json", "mismatches.jsonl"] {
            assert_eq!(self.read(&format!("again/{name}")), self.read(&format!("out/{name}")));
        }
        self.result()
    }

    /// The result of `check --vectors` on these lines.
    fn check(&self, lines: &str, flags: &str) -> Value {
        let (code, printed) = self.cli(&format!("check --vectors - --out out {flags}"), lines);
        assert!(code < 2, "{printed}");
        let result = self.result();
        assert_eq!(result["verdict"] == "pass", code == 0);
        result
    }

    fn generate(&self, flags: &str) -> String {
        let (code, printed) = self.cli(&format!("gen --vectors {flags}"), "");
        assert_eq!(code, 0, "{printed}");
        printed
    }

    /// The option that gives one waiver with these selectors.
    fn waiver(&self, selectors: &str) -> String {
        let waivers = format!(r#""waivers": [{{"reason": "known", {selectors}}}]"#);
        let json = format!(r#"{{"format": "tilecosim-waivers", "version": 2, {waivers}}}"#);
        format!("waivers={}", self.write("waivers.json", json))
    }
}

#[track_caller]
fn ok(status: tilecosim::Result<Status>) {
    assert_eq!(status.unwrap(), Status::Ok);
}

fn hex(word: &str) -> u64 {
    u64::from_str_radix(word, 16).unwrap()
}
