//! The rows that time whole processes: `tilecosim diff` and `check`, and the sample bench.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tilecosim::base::random::Random;

use crate::hooks::record_trace;
use crate::measure::{Race, process};

const CLI: &str = env!("CARGO_BIN_EXE_tilecosim");
const ROWS: usize = 300_000;
const JSON_LOADS: &str = "
import json, sys
for path in sys.argv[1:]:
    for line in open(path):
        json.loads(line)
";

/// Register writes, loads and stores in LinxCore's QEMU dialect. `pace` makes the cycles differ.
fn write_trace(path: &Path, pace: usize) -> std::io::Result<()> {
    let (mut out, random) = (BufWriter::new(File::create(path)?), &mut Random(3));
    for row in 0..ROWS {
        let (cycle, pc, reg) = (row * pace, 0x10000 + 4 * (row % 5000), 1 + random.below(23));
        // ADDI, LDI and SDI.
        let (opcode, loads, stores) = random.pick(&[(0x15, 0, 0), (0x3019, 1, 0), (0x3059, 0, 1)]);
        let (insn, writes, accesses) = (opcode | reg << 7, 1 - stores, loads + stores);
        let data = random.bits() >> random.below(64);
        let (reg, written, address) = (writes * reg, writes * data, random.below(1 << 24) * 8);
        let (address, stored, loaded) = (accesses * address, stores * data, loads * data);
        let (size, next) = (accesses * 8, 0x10000 + 4 * ((row + 1) % 5000));
        writeln!(
            out,
            "{{\"cycle\":{cycle},\"pc\":{pc},\"insn\":{insn},\"len\":4,\"wb_valid\":{writes},\
             \"wb_rd\":{reg},\"wb_data\":{written},\"src0_valid\":0,\"src0_reg\":0,\"src0_data\":0,\
             \"src1_valid\":0,\"src1_reg\":0,\"src1_data\":0,\"dst_valid\":{writes},\
             \"dst_reg\":{reg},\"dst_data\":{written},\"mem_valid\":{accesses},\
             \"mem_is_store\":{stores},\"mem_addr\":{address},\"mem_wdata\":{stored},\
             \"mem_rdata\":{loaded},\"mem_size\":{size},\"trap_valid\":0,\"trap_cause\":0,\
             \"block_kind\":\"scalar\",\"lane_id\":-1,\"tile_meta\":\"\",\"tile_ref_src\":0,\
             \"tile_ref_dst\":0,\"trapno_full\":0,\"traparg0\":0,\"next_pc\":{next}}}"
        )?;
    }
    out.flush()
}

/// A command on some traces, beside `json.loads` on each of their lines.
fn race_on(verb: &str, traces: &[PathBuf]) -> Race {
    let ours = || process(Command::new(CLI).arg(verb).args(traces)).0;
    let python = || process(Command::new("python3").args(["-c", JSON_LOADS]).args(traces)).0;
    Race::run(3, ROWS, ours, python)
}

/// Items are pairs of rows.
pub fn diff() -> Race {
    let folder = tempfile::tempdir().unwrap();
    let traces = [1, 3].map(|pace| {
        let path = folder.path().join(format!("{pace}.jsonl"));
        write_trace(&path, pace).unwrap();
        path
    });
    race_on("diff", &traces)
}

/// `diff` or `check` on traces of our own, one for each pace. Items are instructions.
pub fn on_own_traces(verb: &str, paces: &[usize]) -> Race {
    let folder = tempfile::tempdir().unwrap();
    let record = |&pace: &usize| record_trace(&folder.path().join(pace.to_string()), ROWS, pace);
    race_on(verb, &Vec::from_iter(paces.iter().map(record)))
}

/// The CPU seconds of a whole `tilecosim eval` process.
pub fn cli_start_up() -> f64 {
    let eval = |_| process(Command::new(CLI).args("eval add fp32 rne 0 1.0 2.0".split(' '))).0;
    (0..20).map(eval).fold(f64::INFINITY, f64::min)
}

/// The PTO sample bench on its demo program, with checking on, beside the same bench with the hooks
/// compiled out. Items are laps of the program.
pub fn lockstep(build: &Path) -> Race {
    const LAPS: usize = 1000;
    let folder = tempfile::tempdir().unwrap();
    let image = folder.path().join("program.hex");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/verilator_tb/pto/demo.s");
    process(
        Command::new(CLI).args(["asm", source, "--format", "readmemh", "--output"]).arg(&image),
    );
    let plusargs = [
        format!("+program={}", image.display()),
        format!("+laps={LAPS}"),
        format!("+tilecosim_out={}", folder.path().display()),
    ];
    let run = |name| process(Command::new(build.join(name).join("bench")).args(&plusargs)).0;
    let race = Race::run(5, LAPS, || run("pto"), || run("pto-bare"));
    process(Command::new(CLI).arg("report").arg(folder.path()));
    race
}
