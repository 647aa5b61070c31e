//! One fault in a passing run, under a random mix of everything that can excuse a difference. A
//! small judge that shares no code with the product says whether the run must pass, and the live
//! hooks, `check` and `diff` must all agree with it.
//!
//! To cover a new call: add it to [`Call`], emit it in `dut.rs`, give it its meaning in `judge.rs`,
//! and make it in `doors.rs`. A new instruction is an [`Op`](machine::Op), spelled in `doors.rs`.

mod doors;
mod dut;
mod judge;
mod machine;
mod races;

use std::collections::BTreeMap;

use tilecosim::Isa;
use tilecosim::base::random::Random;

use machine::{Kind, Op};

/// What a run is allowed to get away with.
#[derive(Clone, Debug)]
pub struct Excuses {
    /// Vector operations have their results in memory, as on c220, and not in a tile.
    pub has_no_tiles: bool,
    /// Each waives one kind of result of one operation, whatever its operands.
    pub waivers: Vec<(Op, Kind)>,
    pub recip_ulps: u32,
    /// Whether scalar slot 0 and buffer 0 are volatile.
    pub has_volatile: bool,
    pub max_errors: u64,
    /// How the bench answers for [`Op::Add`], if it has declared that as its own.
    pub own_add: Option<Answering>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answering {
    Expects,
    Adopts,
}

impl Excuses {
    fn waives(&self, op: Op, kind: Kind) -> bool {
        let same_op = |other: &Op| std::mem::discriminant(other) == std::mem::discriminant(&op);
        self.waivers.iter().any(|(other, other_kind)| same_op(other) && *other_kind == kind)
    }
}

/// One register, one set of flags, or one beat of data.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub kind: Kind,
    /// The register's number, the address, or the offset in the tile.
    pub at: u64,
    pub bytes: Vec<u8>,
    /// The X bits of `bytes`.
    pub unknown: Vec<u8>,
}

/// What a bench does.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    /// Steps every word of an operation. Its results belong to `tag`.
    Step {
        tag: u64,
        op: Op,
    },
    Report {
        tag: u64,
        report: Report,
    },
    Complete {
        tag: u64,
    },
    /// Squashes the newest operation.
    Cancel {
        tag: u64,
    },
    Reset,
    /// Discards the reports of a tag so far.
    Replay {
        tag: u64,
    },
    /// Gives the register that an own operation must write, or adopts the DUT's if there is none.
    Answer {
        tag: u64,
        expected: Option<Vec<u8>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// One bit of a result is wrong, and later instructions use it.
    Miscompute,
    /// One bit is wrong in the report alone.
    Spoil,
    /// One bit is X in the report.
    Blur,
    Drop,
    Repeat,
    Delay,
}

/// Applies a fault to one of the reports among `calls`.
fn damage(calls: &mut Vec<Call>, fault: Fault, random: &mut Random) {
    let is_report = |&index: &usize| matches!(calls[index], Call::Report { .. });
    let index = random.pick(&Vec::from_iter((0..calls.len()).filter(is_report)));
    let Call::Report { report, .. } = &mut calls[index] else { unreachable!() };
    let (byte, bit) = dut::some_bit(report, random);
    match fault {
        Fault::Miscompute => {}
        Fault::Spoil => report.bytes[byte] ^= bit,
        Fault::Blur => report.unknown[byte] |= bit,
        Fault::Drop => drop(calls.remove(index)),
        Fault::Repeat => calls.insert(index, calls[index].clone()),
        Fault::Delay => {
            let call = calls.remove(index);
            calls.insert((index + 1 + random.below(12) as usize).min(calls.len()), call);
        }
    }
}

fn agree_on(seeds: std::ops::Range<u64>) {
    use Fault::*;
    let mut outcomes = BTreeMap::<_, u32>::new();
    for seed in seeds {
        let random = &mut Random(seed);
        let isa = [Isa::Pto, Isa::Linx, Isa::C220][seed as usize % 3];
        let fault = [Miscompute, Spoil, Blur, Drop, Repeat, Delay][seed as usize / 3 % 6];
        let excuses = dut::excuses(isa == Isa::C220, random);
        let plan = dut::plan(random);
        let run = |behaviour| dut::run(&plan, &excuses, behaviour, seed);
        let reference = run(dut::Behaviour::Exact);
        let mut calls = run(dut::Behaviour::Excused);
        assert!(judge::passes(&reference, &excuses) && judge::passes(&calls, &excuses), "{seed}");

        if fault == Miscompute {
            calls = run(dut::Behaviour::Wrong(random.below(plan.len() as u64) as usize));
        }
        damage(&mut calls, fault, random);
        let passes = judge::passes(&calls, &excuses);
        for (door, passed, words) in doors::verdicts(isa, &excuses, &reference, &calls) {
            // `diff` holds adopted results against the other trace's, and so may be stricter.
            let is_stricter = door == "diff" && excuses.own_add == Some(Answering::Adopts);
            assert!(
                passed == passes || is_stricter && !passed,
                "seed {seed}, {isa}, {fault:?}, {excuses:?}: {door}: {words}"
            );
        }
        *outcomes.entry((fault, passes)).or_default() += 1;
    }
    assert_eq!(outcomes.len(), 12, "each fault is both excused and caught: {outcomes:?}");
}

#[test]
fn every_door_agrees_with_an_independent_judge() {
    agree_on(0..180);
}

#[test]
#[ignore = "takes minutes"]
fn every_door_agrees_with_an_independent_judge_on_many_seeds() {
    agree_on(180..1500);
}
