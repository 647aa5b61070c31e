//! The shape of the damage in a vector block: one lane, group or instruction wrote all of it.

use rustc_hash::FxHashSet;

use super::damage::is_rare;
use super::{Candidate, Fit};
use crate::Isa;
use crate::check::{Difference, Image, State};
use crate::data::record::{Effects, Writer};

pub(super) fn candidates(
    isa: Isa,
    expected: &Effects,
    difference: &Difference,
    image: &Image,
) -> Vec<Candidate> {
    let writer = |at| difference.writer(expected, at);
    // The bytes of one lane's store are wrong together, so each writer counts once.
    let wrong = image.errors().map(|(_, cell)| writer(cell.at));
    let Some(wrong) = wrong.collect::<Option<FxHashSet<_>>>() else { return Vec::new() };
    let Some(first) = wrong.iter().next() else { return Vec::new() };
    let defined = image.cells.iter().filter(|cell| cell.state > State::Masked);
    let all: FxHashSet<_> = defined.filter_map(|cell| writer(cell.at)).collect();

    let shape = |name: String, words: String, class: fn(&Writer) -> u64| {
        let is_member = |writer: &&Writer| class(writer) == class(first);
        let members = all.iter().filter(is_member).count();
        let evidence = format!("{words} wrote every wrong element");
        (wrong.iter().all(|it| is_member(&it)) && is_rare(wrong.len(), members, all.len()))
            .then(|| Candidate::new(Fit::Shape, name, evidence))
    };
    let Writer { group, lane, pc, .. } = *first;
    let (lane, text) = (lane.unwrap_or_default(), isa.disassemble(pc, &first.instruction()));
    let shapes = [
        shape(format!("lane={lane}"), format!("lane {lane} of the groups"), |it| {
            it.lane.unwrap_or_default().into()
        }),
        shape(format!("group={group}"), format!("group {group}"), |it| it.group),
        shape(format!("body_instruction={pc:#x}"), format!("`{text}`"), |it| it.pc),
    ];
    shapes.into_iter().flatten().collect()
}
