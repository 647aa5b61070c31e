//! A result that the DUT delivered twice, as a core does that executes an instruction again.

use super::{Candidate, Case, Fit};
use crate::check::{self, Counts};
use crate::data::Spans;
use crate::data::memory::Memory;
use crate::data::record::{Effects, TileWrite};

/// The same addresses, each with the last byte that was delivered for it.
fn last_bytes(spans: &Spans) -> Spans {
    let (mut memory, mut last) = (Memory::default(), Spans::default());
    memory.apply(spans);
    for run in spans.runs() {
        let mut bytes = vec![0; run.bytes.len()];
        let unknown = memory.read(run.at, &mut bytes);
        last.push(run.at, &bytes, &unknown);
    }
    last
}

/// What is left of the DUT's results if each replaces those before it.
fn last_deliveries(expected: &Effects, actual: &Effects) -> Effects {
    let mut last = actual.clone();
    last.regs = Vec::new();
    for (index, write) in actual.regs.iter().enumerate() {
        let later = actual.regs[index + 1..].iter().filter(|it| it.reg == write.reg).count();
        if later < expected.regs.iter().filter(|it| it.reg == write.reg).count().max(1) {
            last.regs.push(*write);
        }
    }
    last.loads = last_bytes(&actual.loads);
    last.stores = last_bytes(&actual.stores);
    for tile in &mut last.tiles {
        if let TileWrite::Beats(spans) = tile {
            *spans = last_bytes(spans);
        }
    }
    last
}

pub fn candidate(case: &Case) -> Option<Candidate> {
    let last =
        Some(last_deliveries(&case.expected, &case.actual)).filter(|it| *it != case.actual)?;
    let found = check::compare(&case.expected, &last, &case.rules, &mut Counts::default());
    let evidence = "the tag delivered a result twice, and the last is right; if the core executed \
                    the instruction again, call `replay` in between, which discards the first try";
    found.differences.is_empty().then(|| Candidate::new(Fit::Whole, "delivered_twice", evidence))
}
