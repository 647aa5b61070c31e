//! `tilecosim report`, on the files of real runs.

mod buckets;
#[path = "../common/page.rs"]
mod fenced;
mod formats;
mod states;

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use tilecosim::{Cosim, Field};

/// A folder with the jobs under `out`.
struct Farm(TempDir);

impl Farm {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn open(&self, job: &str, options: &str) -> Cosim {
        let out = format!("out={}", self.path("out").join(job).display());
        Cosim::open(&format!("isa=c220 {} {options}", shlex::try_quote(&out).unwrap())).unwrap()
    }

    /// A job that adds rightly `steps` times. It is not finished.
    fn start(&self, job: &str, seed: u64, steps: u64, options: &str) -> Cosim {
        let mut cosim = self.open(job, &format!("test=add seed={seed} {options}"));
        cosim.write_reg("X1", seed).unwrap();
        (0..steps).for_each(|step| retire(&mut cosim, step, "ADD.s64 X3, X1, X1", 2 * seed));
        cosim
    }

    fn pass(&self, job: &str, seed: u64) {
        let _ = self.start(job, seed, 3, "").finish().unwrap();
    }

    /// A job whose `operation` of the seed with itself gives `result`, at step `step`.
    fn fail(&self, job: &str, seed: u64, step: u64, operation: &str, result: u64) {
        let mut cosim = self.start(job, seed, step - 1, "");
        retire(&mut cosim, step - 1, &format!("{operation}.s64 X3, X1, X1"), result);
        let _ = cosim.finish().unwrap();
    }

    /// Runs a shell command, with `tilecosim` on the path.
    fn shell(&self, command: &str) -> Output {
        let folder = PathBuf::from(env!("CARGO_BIN_EXE_tilecosim")).with_file_name("");
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        Command::new("bash")
            .args(["-c", command])
            .env("PATH", path)
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn text(&self, arguments: &str, code: i32) -> String {
        let output = self.shell(&format!("tilecosim report {arguments}"));
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &str, code: i32) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"), code)).unwrap()
    }

    /// Changes a file that holds one JSON value.
    fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(name)).unwrap();
        change(&mut value);
        self.write(name, &value.to_string());
    }
}

fn retire(cosim: &mut Cosim, step: u64, text: &str, result: u64) {
    let _ = cosim.step_text(step, 4 * step, text, step).unwrap();
    let _ = cosim.compare(step, Field::Reg(3), result, 0).unwrap();
    let _ = cosim.complete(step).unwrap();
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}
