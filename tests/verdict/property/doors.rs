//! Makes a bench's calls on the product: live, and then through `check` and `diff`.

use std::path::Path;

use serde_json::{Value, json};
use tilecosim::program::assemble;
use tilecosim::{Channel, Cosim, Field, Isa, Status};

use super::machine::{ACCUMULATOR, BUFFERS, Kind, LANES, Op, SLOTS, initial_memory, number};
use super::{Call, Excuses, Report};
use crate::bench::block;
use crate::tilecosim;

/// The tag of the words of a tile block after its first.
const HEADER_TAG: u64 = 99;

/// An operation's mnemonic, as a waiver names it, and its assembly. Registers 6 to 8 point at the
/// buffers, 9 at the slots, and on c220 10 at the accumulator.
fn spelled(isa: Isa, op: Op) -> (&'static str, String) {
    if isa == Isa::C220 {
        let vector = |name, operands: &str| (name, format!("{name}.f32 {operands}, X11, MASK"));
        return match op {
            Op::Add { to, from, amount } => ("ADD", format!("ADD.s64 X{to}, X{from}, #{amount}")),
            Op::Load { to, slot } => ("LD", format!("LD.b64 X{to}, [X9, #{}]", 8 * slot)),
            Op::Store { from, slot } => ("ST", format!("ST.b64 X{from}, [X9, #{}]", 8 * slot)),
            Op::Fetch { buffer } => vector("VMAX", &format!("[X10], [X{0}], [X{0}]", 6 + buffer)),
            Op::Double => vector("VADD", "[X10], [X10], [X10]"),
            Op::Recip => ("VREC", "VREC.f32 [X10], [X10], X12, MASK".into()),
            Op::Put { buffer } => vector("VMIN", &format!("[X{}], [X10], [X10]", 6 + buffer)),
        };
    }
    let tile = |name, unit: &str, base: Option<usize>, sources: &str, has_result: bool| {
        let (start, base) = match (isa, base) {
            (Isa::Pto, _) => {
                (format!("{name} FP32"), base.map(|it| format!("B.IOR [a{}];", 4 + it)))
            }
            _ => {
                (format!("{unit} {name}, FP32"), base.map(|it| format!("B.IOR [a{}],[];", 4 + it)))
            }
        };
        let operands = match (isa, has_result) {
            (Isa::Pto, true) if sources.is_empty() => "mask=1000, last, ->t<128B>".into(),
            (Isa::Pto, true) => format!("{sources}, mask=1000, last, ->t<128B>"),
            (Isa::Pto, false) => format!("{sources}, mask=1000, last"),
            (_, true) => format!("[{}], last ->t<512B>", sources.replace(',', ".reuse,")),
            (_, false) => format!("[{sources}.reuse], last"),
        };
        let rest = format!("{} B.IOT {operands}", base.unwrap_or_default());
        (name, block(&start, (1, LANES as u32, 32), &rest))
    };
    match op {
        Op::Add { to, from, amount } => {
            ("ADDI", format!("addi a{}, {amount}, ->a{}", from - 2, to - 2))
        }
        Op::Load { to, slot } => ("LDI", format!("ldi [a7, {}], ->a{}", 8 * slot, to - 2)),
        Op::Store { from, slot } => ("SDI", format!("sdi a{}, [a7, {}]", from - 2, 8 * slot)),
        Op::Fetch { buffer } => tile("TLOAD", "TMA", Some(buffer), "", true),
        Op::Double => tile("TADD", "TEPL", None, "t#1, t#1", true),
        Op::Recip => tile("TRECIP", "TEPL", None, "t#1", true),
        Op::Put { buffer } => tile("TSTORE", "TMA", Some(buffer), "t#1", false),
    }
}

struct Bench {
    cosim: Cosim,
    pc: u64,
    /// Where the newest operation starts.
    last_start: u64,
    failures: String,
    /// The register that the newest addition under each tag writes.
    destinations: [u64; 3],
}

impl Bench {
    fn set_registers(&mut self) {
        let is_c220 = self.cosim.isa() == Isa::C220;
        for (number, value) in (6..).zip(BUFFERS.into_iter().chain([SLOTS, ACCUMULATOR])) {
            let name = format!("{}{number}", if is_c220 { "X" } else { "r" });
            self.cosim.write_reg(&name, value).unwrap();
        }
        // One contiguous repeat with two sources, the same with one, and the lanes of a vector.
        let vector = [
            ("X11", 0x0100_0808_0801_0101),
            ("X12", 0x0100_0808_0001_0001),
            ("MASK0", (1 << LANES) - 1),
            ("MASK1", 0),
        ];
        for (name, value) in vector.into_iter().filter(|_| is_c220) {
            self.cosim.write_reg(name, value).unwrap();
        }
    }

    fn note(&mut self, call: impl FnOnce(&mut Cosim) -> tilecosim::Result<Status>) {
        if call(&mut self.cosim).unwrap() == Status::Mismatch {
            self.failures += &self.cosim.message();
        }
    }

    fn step(&mut self, tag: u64, op: Op) {
        let (isa, pc) = (self.cosim.isa(), self.pc);
        let source = spelled(isa, op).1;
        self.last_start = pc;
        if let Op::Add { to, .. } = op {
            self.destinations[tag as usize] = to;
        }
        let Some(revision) = isa.revision() else {
            self.pc += 4;
            return self.note(|cosim| cosim.step_text(tag, pc, &source, 0));
        };
        let program = assemble(revision, &source.replace(';', "\n"), "op").unwrap();
        for (index, (_, word, bytes)) in program.words(revision).enumerate() {
            let pc = self.pc;
            self.pc += bytes as u64;
            self.note(|cosim| cosim.step(if index == 0 { tag } else { HEADER_TAG }, pc, word, 0));
            if index > 0 {
                self.note(|cosim| cosim.complete(HEADER_TAG));
            }
        }
    }

    fn report(&mut self, tag: u64, Report { kind, at, bytes, unknown }: &Report) {
        self.note(|cosim| match kind {
            Kind::Reg => cosim.compare(tag, Field::Reg(*at as u32), number(bytes), number(unknown)),
            Kind::Flags => cosim.compare(tag, Field::Flags, number(bytes), number(unknown)),
            Kind::Store => cosim.compare_data(tag, Channel::Store, *at, bytes, unknown),
            Kind::Tile => cosim.compare_data(tag, Channel::Tile(0), *at, bytes, unknown),
        });
    }
}

/// Runs the calls with a trace. Says whether they passed, and if not, why.
fn live(options: &str, out: &Path, excuses: &Excuses, calls: &[Call]) -> (bool, String) {
    let mut cosim = Cosim::open(&format!("{options} trace=yes out={}", out.display())).unwrap();
    initial_memory().iter().for_each(|(at, bytes)| cosim.write_memory(*at, bytes).unwrap());
    if excuses.has_volatile {
        cosim.volatile_memory(SLOTS..=SLOTS + 7).unwrap();
        cosim.volatile_memory(BUFFERS[0]..=BUFFERS[0] + 0xff).unwrap();
    }
    if excuses.own_add.is_some() {
        let (bits, mask) = if cosim.isa() == Isa::C220 { (0, 0) } else { (0x15, 0x707f) };
        let name = spelled(cosim.isa(), Op::Add { to: 2, from: 2, amount: 0 }).0;
        cosim.declare_word(bits, mask, name, 4).unwrap();
    }
    let mut bench =
        Bench { cosim, pc: 0x10000, last_start: 0, failures: String::new(), destinations: [0; 3] };
    bench.set_registers();
    for call in calls {
        match call {
            Call::Step { tag, op } => bench.step(*tag, *op),
            Call::Report { tag, report } => bench.report(*tag, report),
            Call::Complete { tag } => bench.note(|cosim| cosim.complete(*tag)),
            Call::Cancel { tag } => {
                bench.note(|cosim| cosim.cancel(*tag));
                bench.pc = bench.last_start;
            }
            Call::Replay { tag } => bench.note(|cosim| cosim.replay(*tag)),
            Call::Answer { tag, expected: None } => bench.note(|cosim| cosim.adopt(*tag)),
            Call::Answer { tag, expected: Some(bytes) } => {
                let field = Field::Reg(bench.destinations[*tag as usize] as u32);
                bench.note(|cosim| cosim.expect_value(*tag, field, number(bytes), 0));
            }
            Call::Reset => {
                bench.note(Cosim::reset);
                bench.set_registers();
            }
        }
    }
    bench.note(Cosim::finish);
    (bench.cosim.get("verdict").unwrap() == "pass", bench.failures)
}

/// Each door's name, whether `calls` pass it, and its words. `diff` expects `reference`.
pub fn verdicts(
    isa: Isa,
    excuses: &Excuses,
    reference: &[Call],
    calls: &[Call],
) -> [(&'static str, bool, String); 3] {
    let waiver = |&(op, kind): &(Op, Kind)| json!({"operation": spelled(isa, op).0, "kind": format!("{kind:?}").to_lowercase()});
    // No operation here has these types or this mode, so these must hide nothing.
    let decoys = [
        json!({"source_type": "FP16"}),
        json!({"result_type": "BF16"}),
        json!({"rounding": "RTO"}),
    ];
    let waivers = Vec::from_iter(excuses.waivers.iter().map(waiver).chain(decoys));
    let (waivers, folder) =
        (crate::waiver_file(Value::from(waivers)), tempfile::tempdir().unwrap());
    let (waivers, folder) = (waivers.path().display(), folder.path());
    let Excuses { recip_ulps, max_errors, .. } = excuses;
    let options = format!(
        "isa={isa} observe=reg,flags,store,tile ulp_recip={recip_ulps} max_errors={max_errors}"
    );
    let (passed, words) = live(&options, &folder.join("reference"), excuses, reference);
    assert!(passed, "{isa}, {excuses:?}: the reference fails: {words}");

    let options = format!("{options} waivers={waivers}");
    let (passed, words) = live(&options, &folder.join("dut"), excuses, calls);
    let door = |name, arguments: &str| {
        let (code, words) = tilecosim(folder, &format!("{name} {arguments}"));
        assert!(code < 2, "{words}");
        (name, code == 0, words)
    };
    [
        ("live", passed, words),
        door("check", "dut/trace.jsonl"),
        door("diff", &format!("reference/trace.jsonl dut/trace.jsonl --waivers {waivers}")),
    ]
}
