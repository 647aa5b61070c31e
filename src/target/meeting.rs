//! Passes operands between PEs that are streams of their own, at the blocks where they meet.

use std::collections::VecDeque;

use crate::data::record::{Offer, PE_COUNT};

/// The n-th meeting of two PEs is the same one for both, so each pair needs only a queue.
#[derive(Debug, Default)]
pub struct Meetings {
    /// The offers that have not been collected, by receiver and then by sender.
    mail: [[VecDeque<Vec<Offer>>; PE_COUNT]; PE_COUNT],
    /// The PEs that have made their offers and wait for the others'. One that is squashed and comes
    /// to the block again does not offer twice.
    has_offered: [bool; PE_COUNT],
}

fn others(pe: usize, pes: u8) -> impl Iterator<Item = usize> + Clone {
    (0..PE_COUNT).filter(move |&other| other != pe && pes >> other & 1 == 1)
}

impl Meetings {
    /// PE `pe` is at a block with the PEs of the mask `pes`. It gets their operands once all of
    /// them have come, and may ask as often as it likes until then.
    pub fn meet(&mut self, pe: usize, pes: u8, offers: &[Offer]) -> Option<Vec<Offer>> {
        if !std::mem::replace(&mut self.has_offered[pe], true) {
            others(pe, pes).for_each(|other| self.mail[other][pe].push_back(offers.to_vec()));
        }
        if self.absent(pe, pes).is_some() {
            return None;
        }
        self.has_offered[pe] = false;
        Some(
            others(pe, pes)
                .filter_map(|other| self.mail[pe][other].pop_front())
                .flatten()
                .collect(),
        )
    }

    /// The first PE for which `pe` still waits.
    pub fn absent(&self, pe: usize, pes: u8) -> Option<usize> {
        others(pe, pes).find(|&other| self.mail[pe][other].is_empty())
    }
}
