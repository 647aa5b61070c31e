//! Mismatches in which the flags or the status are wrong, and no value.

use super::{Candidate, Fit};
use crate::Isa;
use crate::check::Difference;
use crate::target::c220;

pub(super) const ONLY: &str = "flags_only";

pub(super) fn candidates(isa: Isa, pc: u64, difference: &Difference) -> Vec<Candidate> {
    let (expected, actual) = difference.values().unwrap_or_default();
    let (expected, wrong) = (expected.unwrap_or_default().value, difference.wrong_bits());
    if isa == Isa::C220 && wrong & !c220::STATUS_PC_FIELD == 0 {
        return actual.map(|actual| pc_field(pc, actual.value >> 16 & 0xff)).into_iter().collect();
    }
    let fields = isa.status_fields().iter().filter(|field| field.mask & wrong != 0);
    let parts = fields.map(|field| match actual {
        None => format!("; {} was not reported", field.name),
        _ if !field.mask.is_power_of_two() => format!("; {} differs", field.name),
        _ if expected & field.mask != 0 => format!("; {} ({}) is lost", field.name, field.meaning),
        _ => format!("; {} ({}) is raised in excess", field.name, field.meaning),
    });
    vec![Candidate::new(
        Fit::Shape,
        ONLY,
        format!("no reported value is wrong{}", parts.collect::<String>()),
    )]
}

/// STATUS[23:16] should be PC[9:2].
fn pc_field(pc: u64, given: u64) -> Candidate {
    let slices = (0..=4).map(|low| (pc >> low, format!("PC[{}:{low}]", low + 7)));
    let neighbours = [(pc.wrapping_add(4), "next"), (pc.wrapping_sub(4), "previous")];
    let neighbours =
        neighbours.map(|(pc, which)| (pc >> 2, format!("PC[9:2] of the {which} instruction")));
    let (fit, holds) = match slices.chain(neighbours).find(|(bits, _)| bits & 0xff == given) {
        Some((_, words)) => (Fit::Whole, format!(": it holds {words}")),
        None => (Fit::Shape, String::new()),
    };
    Candidate::new(fit, "wrong_pc_field", format!("only STATUS[23:16] differs{holds}"))
}
