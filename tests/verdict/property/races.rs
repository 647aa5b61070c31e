//! Loads and stores of several PEs race with a DMA engine, in a random interleaving with issues and
//! replays, and one load may return a value that is stale, early or mangled. A judge that only keeps
//! a list of memory's states says whether the run must pass.

use tilecosim::base::random::Random;
use tilecosim::program::assemble;
use tilecosim::{Channel, Cosim, Field, Isa};

use crate::bench::block;
use crate::tilecosim;

const BASE: u64 = 0x2000;
const BYTES: usize = 8;
const HEADER_TAG: u64 = 99;

type Memory = [u8; BYTES];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    /// It loads the word at this offset, and extends its sign.
    Load(usize),
    /// It loads all of the memory into a tile.
    Fetch,
    /// It stores a2, which differs between PEs, at this offset.
    Store(usize),
}

#[derive(Clone, Debug, PartialEq)]
enum Call {
    Issue,
    Step,
    Deliver(Vec<u8>),
    Replay,
    Complete,
}

#[derive(Clone, Debug)]
enum Event {
    Dma { offset: usize, bytes: Vec<u8> },
    Pe { pe: usize, op: Op, call: Call },
}

fn stored_by(pe: usize) -> [u8; 4] {
    [0xa0 + pe as u8; 4]
}

fn result(op: Op, pe: usize, memory: &Memory) -> Vec<u8> {
    match op {
        Op::Load(offset) => {
            let word = i32::from_le_bytes(memory[offset..][..4].try_into().unwrap());
            i64::from(word).to_le_bytes().into()
        }
        Op::Fetch => memory.into(),
        Op::Store(_) => stored_by(pe).into(),
    }
}

/// Every state of memory in turn: the first, and that after each event.
fn states(events: &[Event]) -> Vec<Memory> {
    let mut states = vec![[0; BYTES]];
    for event in events {
        let mut memory = states[states.len() - 1];
        if let Event::Dma { offset, bytes }
        | Event::Pe { op: Op::Store(offset), call: Call::Deliver(bytes), .. } = event
        {
            memory[*offset..][..bytes.len()].copy_from_slice(bytes);
        }
        states.push(memory);
    }
    states
}

/// The calls of one instruction, with its data left empty.
fn script(op: Op, random: &mut Random) -> Vec<Call> {
    let deliver = || Call::Deliver(Vec::new());
    let mut calls = vec![deliver()];
    if random.below(4) == 0 && !matches!(op, Op::Store(_)) {
        calls.extend([Call::Replay, deliver()]);
    }
    if random.below(2) == 0 {
        calls.insert(0, Call::Issue);
    }
    calls.insert(random.below(calls.len() as u64 + 1) as usize, Call::Step);
    calls.push(Call::Complete);
    calls
}

/// A run in which each load reads memory as it delivers.
fn faultless(pes: usize, random: &mut Random) -> Vec<Event> {
    let (mut events, mut pending) = (Vec::new(), vec![Vec::new(); pes]);
    for calls in &mut pending {
        for _ in 0..5 {
            let offset = 4 * random.below(2) as usize;
            let op =
                random.pick(&[Op::Load(offset), Op::Load(offset), Op::Fetch, Op::Store(offset)]);
            calls.extend(script(op, random).into_iter().map(|call| (op, call)));
        }
        calls.reverse();
    }
    while pending.iter().any(|calls| !calls.is_empty()) {
        let pe = random.below(pes as u64) as usize;
        if random.below(3) == 0 {
            let bytes = Vec::from_iter((0..=random.below(3)).map(|_| random.bits() as u8));
            events.push(Event::Dma { offset: random.below(6) as usize, bytes });
        } else if let Some((op, mut call)) = pending[pe].pop() {
            if let Call::Deliver(bytes) = &mut call {
                *bytes = result(op, pe, &states(&events)[events.len()]);
            }
            events.push(Event::Pe { pe, op, call });
        }
    }
    events
}

/// Makes one load deliver what memory held a little earlier or later, perhaps in one byte only.
fn damage(events: &mut [Event], random: &mut Random) {
    let states = states(events);
    let is_load = |&index: &usize| {
        matches!(
            &events[index],
            Event::Pe { op: Op::Load(_) | Op::Fetch, call: Call::Deliver(_), .. }
        )
    };
    let loads = Vec::from_iter((0..events.len()).filter(is_load));
    let index = random.pick(&loads);
    let Event::Pe { pe, op, call: Call::Deliver(bytes) } = &mut events[index] else {
        unreachable!()
    };
    let time = (index + 3).saturating_sub(random.below(16) as usize).min(states.len() - 1);
    let (other, byte) = (result(*op, *pe, &states[time]), random.below(8) as usize);
    if random.below(2) == 0 { *bytes = other } else { bytes[byte] = other[byte] }
}

/// Whether each byte of each load's last delivery is one that memory held while it was in flight.
fn passes(events: &[Event]) -> bool {
    let states = states(events);
    let (mut since, mut is_right) = ([None; 4], [true; 4]);
    events.iter().enumerate().all(|(now, event)| {
        let Event::Pe { pe, op, call } = event else { return true };
        let start = *since[*pe].get_or_insert(now);
        match call {
            Call::Issue | Call::Replay => since[*pe] = Some(now),
            Call::Deliver(bytes) => {
                let held =
                    |at: usize, byte| states[start..=now].iter().any(|state| state[at] == byte);
                is_right[*pe] = match *op {
                    Op::Load(offset) => {
                        let sign = if bytes[3] < 0x80 { 0 } else { 0xff };
                        (0..4).all(|n| held(offset + n, bytes[n])) && bytes[4..] == [sign; 4]
                    }
                    Op::Fetch => (0..BYTES).all(|n| held(n, bytes[n])),
                    Op::Store(_) => true,
                };
            }
            Call::Complete => since[*pe] = None,
            Call::Step => {}
        }
        *call != Call::Complete || is_right[*pe]
    })
}

fn spelled(op: Op) -> String {
    match op {
        Op::Load(offset) => format!("lwi [a0, {offset}], ->a1"),
        Op::Store(offset) => format!("swi a2, [a0, {offset}]"),
        Op::Fetch => block("TLOAD U8", (1, 8, 8), "B.IOR [a0]; B.IOT mask=1111, last, ->t<128B>"),
    }
}

/// Makes the calls, and says whether they passed.
fn live(options: &str, pes: usize, events: &[Event]) -> tilecosim::Result<(bool, String)> {
    let mut cosim = Cosim::open(&format!("{options} other_masters=yes streams={pes} trace=yes"))?;
    let (mut pcs, revision) = ([0x10000; 4], Isa::Pto.revision().unwrap());
    for pe in 0..pes {
        let _ = cosim.select_pe(pe as u32)?;
        cosim.write_reg("a0", BASE)?;
        cosim.write_reg("a2", u32::from_le_bytes(stored_by(pe)).into())?;
    }
    for event in events {
        let (pe, op, call) = match event {
            Event::Dma { offset, bytes } => {
                let _ = cosim.outside_write(BASE + *offset as u64, bytes, &[])?;
                continue;
            }
            Event::Pe { pe, op, call } => (*pe, *op, call),
        };
        let _ = cosim.select_pe(pe as u32)?;
        let _ = match (call, op) {
            (Call::Issue, _) => cosim.issue(1),
            (Call::Replay, _) => cosim.replay(1),
            (Call::Complete, _) => cosim.complete(1),
            (Call::Deliver(bytes), Op::Load(_)) => {
                cosim.compare(1, Field::Reg(3), super::machine::number(bytes), 0)
            }
            (Call::Deliver(bytes), Op::Fetch) => {
                cosim.compare_data(1, Channel::Tile(0), 0, bytes, &[])
            }
            (Call::Deliver(bytes), Op::Store(offset)) => {
                cosim.compare_data(1, Channel::Store, BASE + offset as u64, bytes, &[])
            }
            (Call::Step, _) => {
                let program = assemble(revision, &spelled(op).replace(';', "\n"), "op")?;
                for (index, (_, word, bytes)) in program.words(revision).enumerate() {
                    let _ =
                        cosim.step(if index == 0 { 1 } else { HEADER_TAG }, pcs[pe], word, 0)?;
                    let _ = (index > 0).then(|| cosim.complete(HEADER_TAG)).transpose()?;
                    pcs[pe] += bytes as u64;
                }
                continue;
            }
        }?;
    }
    let _ = cosim.finish()?;
    Ok((cosim.get("verdict")? == "pass", cosim.message()))
}

fn agree_on(seeds: std::ops::Range<u64>) {
    let mut outcomes = [0; 2];
    for seed in seeds.clone() {
        let (random, pes) = (&mut Random(seed), [1, 2, 4][seed as usize % 3]);
        let mut events = faultless(pes, random);
        assert!(passes(&events), "seed {seed}");
        if events.iter().any(|it| matches!(it, Event::Pe { op: Op::Load(_) | Op::Fetch, .. })) {
            damage(&mut events, random);
        }
        let (folder, passes) = (tempfile::tempdir().unwrap(), passes(&events));
        let (passed, words) =
            live(&format!("out={}", folder.path().display()), pes, &events).unwrap();
        assert!(passed == passes, "seed {seed}: {words}\n{events:?}");
        // Starting a process costs more than all the rest.
        if seed % 8 == 0 {
            assert_eq!(
                tilecosim(folder.path(), "check trace.jsonl").0,
                i32::from(!passes),
                "seed {seed}"
            );
        }
        outcomes[usize::from(passes)] += 1;
    }
    assert!(outcomes.iter().all(|&count| 8 * count > seeds.end - seeds.start), "{outcomes:?}");
}

#[test]
fn a_racing_load_passes_exactly_if_memory_held_its_bytes_in_flight() {
    agree_on(0..240);
}

#[test]
#[ignore = "takes minutes"]
fn a_racing_load_passes_exactly_if_memory_held_its_bytes_in_flight_on_many_seeds() {
    agree_on(240..20_000);
}
