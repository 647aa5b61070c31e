//! Matching a real datapath: limited settings, tables, bounds, and `tilecosim fit`.

mod bounds;
mod runs;
#[path = "../common/schema.rs"]
mod schema;
mod scopes;
mod vectors;

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;
use tilecosim::base::random::Random;

/// A folder in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The first JSON value in a file.
    fn json(&self, name: &str) -> Value {
        serde_json::Deserializer::from_str(&self.read(name)).into_iter().next().unwrap().unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    /// What `tilecosim` prints when it is given `input`. It must exit with `code`.
    #[track_caller]
    fn pipe(&self, code: i32, arguments: &str, input: &str) -> String {
        let mut command = cargo_bin_cmd!("tilecosim");
        command.current_dir(&self.0).args(arguments.split_whitespace()).write_stdin(input);
        let ended = command.output().unwrap();
        let printed = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        assert_eq!(ended.status.code(), Some(code), "{arguments}: {printed}");
        printed
    }

    #[track_caller]
    fn run(&self, code: i32, arguments: &str) -> String {
        self.pipe(code, arguments, "")
    }

    /// Writes `dut.jsonl`: the trace of a DUT that runs `program` as the model does under `device`,
    /// from a bench that gave no settings.
    fn record(&self, program: &str, device: &str) {
        self.write("program.s", program);
        self.run(0, &format!("run {} program.s --trace run.jsonl", options(device)));
        let trace = self.read("run.jsonl");
        let (header, events) = trace.split_once('\n').unwrap();
        let mut header: Value = serde_json::from_str(header).unwrap();
        header["settings"] = serde_json::json!({});
        self.write("dut.jsonl", format!("{header}\n{events}"));
    }
}

/// `--setting` before each of the words.
fn options(settings: &str) -> String {
    settings.split_whitespace().map(|word| format!("--setting {word} ")).collect()
}

#[track_caller]
fn assert_says(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.contains(part), "`{part}` is not in:\n{printed}");
    }
}

fn validate(schema: &str, value: &Value) {
    schema::validate(schema, value).unwrap_or_else(|why| panic!("{why}"));
}

/// A PTO program that applies `block` to one row of `values`, which are of `dtype`.
fn on_a_row(dtype: &str, values: &str, block: &str) -> String {
    let (count, directive) = (values.split(',').count(), dtype.to_lowercase());
    let dims = format!(
        "B.DIM zero, {count}, ->lb0\nB.DIM zero, 1, ->lb1\nB.DIM zero, {}, ->lb2",
        count.next_power_of_two()
    );
    let sources = if block == "TMUL" { "t#1, t#1" } else { "t#1" };
    format!(
        ".data\nx: .{directive} {values}\n.text\nC.BSTART.STD\nli x, ->a0\n\
         BSTART.TLOAD {dtype}\n{dims}\nB.IOR [a0]\nB.IOT mask=1000, last, ->t<1KB>\n\
         BSTART.{block} {dtype}\n{dims}\nB.IOT {sources}, mask=1000, last, ->u<1KB>\nBSTOP\n"
    )
}

/// A PTO program with a product of random FP16 matrices, 8×16 by 16×8, under this PreQuantMode.
fn product(mode: u32) -> String {
    let random = &mut Random(7);
    let mut value = |_| {
        format!("{:.5}", (random.below(4001) as f64 - 2000.0) / f64::from(250 << random.below(6)))
    };
    let values: Vec<_> = (0..256).map(&mut value).collect();
    let load = |layout: &str, registers: &str, cols: u32, rows: u32| {
        format!(
            "BSTART.TLOAD FP16\nB.DATR {layout}, DTYPE_NONE, Zero\nC.B.DIMI {cols}, ->lb0\n\
             C.B.DIMI {rows}, ->lb1\nB.IOR [{registers}]\nB.IOT mask=1000, last, ->t<1KB>\n"
        )
    };
    format!(
        ".data\nx: .fp16 {}\n.text\nC.BSTART.STD\nli x, ->a0\naddi a0, 256, ->a1\nli 32, ->a2\nli 16, ->a3\n{}{}\
         BSTART.TMATMUL FP16\nB.FPATR {mode}, 0, 0, 0, 0, 0, 0, 0, 0\nC.B.DIMI 8, ->lb0\n\
         C.B.DIMI 8, ->lb1\nC.B.DIMI 16, ->lb2\nB.IOT t#2, t#1, mask=1000, last, ->u<1KB>\nBSTOP\n",
        values.join(", "),
        load("ND2M16", "a0, a2", 16, 8),
        load("ND2N8", "a1, a3", 8, 16),
    )
}
