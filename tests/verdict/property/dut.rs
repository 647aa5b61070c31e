//! Random programs, and a DUT that runs them out of order, with cancels and resets.

use tilecosim::base::random::Random;

use super::machine::{Kind, Machine, Op, Outcome, VECTOR_BYTES, lanes};
use super::{Answering, Call, Excuses, Report};

const BEAT_BYTES: usize = 64;
/// Tags are used again after this many operations.
const TAGS: u64 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Completes,
    /// It is cancelled once, with wrong results, and then runs again.
    RunsTwice,
    IsCutByReset,
    /// It delivers a wrong result, and is replayed under the same tag.
    IsReplayed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Behaviour {
    Exact,
    /// It differs wherever a waiver, a tolerance or volatile memory allows.
    Excused,
    /// The same, and the operation at this index is wrong in one bit.
    Wrong(usize),
}

fn one_of_each(random: &mut Random) -> [Op; 7] {
    let [to, from] = [(); 2].map(|()| 2 + random.below(3));
    let (slot, buffer) = (random.below(2), random.below(3) as usize);
    [
        Op::Fetch { buffer: random.below(2) as usize },
        Op::Load { to, slot },
        Op::Add { to: from, from: to, amount: random.below(100) },
        Op::Recip,
        Op::Store { from, slot: random.below(2) },
        Op::Double,
        Op::Put { buffer },
    ]
}

pub fn excuses(has_no_tiles: bool, random: &mut Random) -> Excuses {
    let machine = Machine::new(has_no_tiles);
    let waivers = (0..random.below(4)).map(|_| {
        let ops = one_of_each(random);
        let op = random.pick(&ops);
        let own_kind = machine.execute(op).kind;
        (op, random.pick(&[own_kind, own_kind, own_kind, Kind::Flags, Kind::Store, Kind::Reg]))
    });
    Excuses {
        has_no_tiles,
        waivers: waivers.collect(),
        recip_ulps: random.pick(&[0, 1, 4]),
        has_volatile: random.below(2) == 0,
        max_errors: random.pick(&[1, 1, 2, 10]),
        own_add: random.pick(&[None, None, Some(Answering::Expects), Some(Answering::Adopts)]),
    }
}

/// Two rounds of all operations, each of which starts with a fetch, and perhaps a reset between.
pub fn plan(random: &mut Random) -> Vec<(Op, Fate)> {
    let mut plan = Vec::new();
    for round in 0..2 {
        let mut ops = one_of_each(random);
        if round == 1 && random.below(2) == 0 {
            plan.push((ops[1 + random.below(2) as usize], Fate::IsCutByReset));
        }
        for _ in 0..3 {
            ops.swap(1 + random.below(6) as usize, 1 + random.below(6) as usize);
        }
        let mut fate = || match random.below(6) {
            0 => Fate::RunsTwice,
            1 => Fate::IsReplayed,
            _ => Fate::Completes,
        };
        plan.extend(ops.map(|op| (op, fate())));
    }
    plan
}

/// A byte's index and a bit of it. In vectors it is one of a fraction, often the last, so that every
/// lane stays a normal number and some faults are within the tolerance.
pub fn some_bit(report: &Report, random: &mut Random) -> (usize, u8) {
    let bit = match (report.kind, report.bytes.len() as u64) {
        (Kind::Flags, _) => random.below(5),
        (Kind::Reg, _) => random.below(64),
        (_, length) => {
            let width = random.pick(&[2, 23]);
            32 * random.below(length / 4) + random.below(width)
        }
    };
    (bit as usize / 8, 1 << (bit % 8))
}

fn report(kind: Kind, at: u64, bytes: &[u8]) -> Report {
    Report { kind, at, bytes: bytes.to_vec(), unknown: vec![0; bytes.len()] }
}

fn flip_a_bit(outcome: &mut Outcome, random: &mut Random) {
    let (byte, bit) = some_bit(&report(outcome.kind, outcome.at, &outcome.bytes), random);
    outcome.bytes[byte] ^= bit;
}

/// Makes an outcome differ in each way that is excused.
fn deviate(op: Op, outcome: &mut Outcome, excuses: &Excuses, random: &mut Random) {
    if op == Op::Recip {
        let near = |lane: u32| lane + random.below(u64::from(excuses.recip_ulps) + 1) as u32;
        outcome.bytes = lanes(&outcome.bytes).map(near).flat_map(u32::to_le_bytes).collect();
    }
    let is_adopted = matches!(op, Op::Add { .. }) && excuses.own_add == Some(Answering::Adopts);
    if is_adopted || excuses.waives(op, outcome.kind) || excuses.has_volatile && op.reads_device() {
        flip_a_bit(outcome, random);
    }
    if excuses.waives(op, Kind::Flags) && !excuses.has_no_tiles {
        outcome.flags ^= 1 << random.below(5);
    }
}

fn reports(tag: u64, outcome: &Outcome, random: &mut Random) -> Vec<Call> {
    let mut bytes = outcome.bytes.clone();
    if outcome.kind == Kind::Tile {
        bytes.extend(random.bits().to_le_bytes());
        assert_eq!(bytes.len(), VECTOR_BYTES + 8, "the padding is garbage");
    }
    let beats = bytes.chunks(BEAT_BYTES).zip((outcome.at..).step_by(BEAT_BYTES));
    let beats = beats.map(|(bytes, at)| report(outcome.kind, at, bytes));
    let flags = (outcome.flags != 0).then(|| report(Kind::Flags, 0, &outcome.flags.to_le_bytes()));
    beats.chain(flags).map(|report| Call::Report { tag, report }).collect()
}

/// The calls of a bench around the DUT.
pub fn run(plan: &[(Op, Fate)], excuses: &Excuses, behaviour: Behaviour, seed: u64) -> Vec<Call> {
    let random = &mut Random(!seed ^ u64::from(behaviour == Behaviour::Exact));
    let mut machine = Machine::new(excuses.has_no_tiles);
    // The calls that close the previous operation may come after those of this one.
    let (mut calls, mut postponed) = (Vec::new(), Vec::new());
    for (index, &(op, fate)) in plan.iter().enumerate() {
        let tag = index as u64 % TAGS;
        let mut outcome = machine.execute(op);
        let answer = excuses.own_add.filter(|_| matches!(op, Op::Add { .. })).map(|answering| {
            let expected = (answering == Answering::Expects).then(|| outcome.bytes.clone());
            Call::Answer { tag, expected }
        });
        if fate == Fate::IsReplayed {
            let mut garbage = outcome.clone();
            flip_a_bit(&mut garbage, random);
            calls.extend(reports(tag, &garbage, random).into_iter().take(1));
            calls.push(Call::Replay { tag });
        } else if fate != Fate::Completes {
            let mut garbage = outcome.clone();
            flip_a_bit(&mut garbage, random);
            calls.append(&mut postponed);
            calls.push(Call::Step { tag, op });
            calls.extend(reports(tag, &garbage, random).into_iter().take(1));
            if fate == Fate::IsCutByReset {
                calls.push(Call::Reset);
                machine.reset();
                continue;
            }
            calls.push(Call::Cancel { tag });
        }
        if behaviour != Behaviour::Exact {
            deviate(op, &mut outcome, excuses, random);
        }
        if behaviour == Behaviour::Wrong(index) {
            flip_a_bit(&mut outcome, random);
        }
        machine.write(outcome.kind, outcome.at, &outcome.bytes);

        let mut own = reports(tag, &outcome, random);
        calls.extend(own.drain(..random.below(2) as usize));
        calls.push(Call::Step { tag, op });
        own.extend(answer);
        own.push(Call::Complete { tag });
        let later = own.split_off(random.below(own.len() as u64 + 1) as usize);
        calls.extend(own);
        calls.extend(std::mem::replace(&mut postponed, later));
    }
    calls.extend(postponed);
    calls
}
