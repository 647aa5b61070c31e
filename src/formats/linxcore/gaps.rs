//! The effects that a dialect cannot log. A row has room for one register and one access, and some
//! writers leave out more. Such an effect is not observed, but only while the trace has not shown
//! that its writer logs that sort of thing, and only if all the rest is there.

use crate::check::{Effect, Observed};
use crate::data::Spans;
use crate::data::record::{Effects, Reg};
use crate::isa::{Decoded, Field};

const SP: Reg = Reg(1);
/// The most bytes in the access of one row, and the size of a frame's slot.
const ROW_BYTES: usize = 8;

/// An instruction that does more than one row can hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Crowded {
    /// FENTRY. A single row shows sp and the last store.
    FrameEntry,
    /// FEXIT and FRET. A single row shows the last load, and the `last` register.
    FrameExit { last: Reg },
    /// Two results, or an access in several parts. A single row shows any one of each.
    Other { has_parts: bool },
}

impl Crowded {
    fn of(decoded: Decoded) -> Option<Self> {
        let form = decoded.form;
        match form.handler {
            "ExecuteFrameEntry" => Some(Self::FrameEntry),
            name if name.starts_with("ExecuteFrame") => {
                Some(Self::FrameExit { last: Reg(decoded.get(Field::End) as u32) })
            }
            "ExecuteScalarLoadPair" | "ExecuteScalarStorePair" | "ExecuteScalarDMACopy64" => {
                Some(Self::Other { has_parts: true })
            }
            _ => form.has(Field::RegDst1).then_some(Self::Other { has_parts: false }),
        }
    }
}

/// What the rows so far have shown that their writer logs.
#[derive(Default)]
pub struct Habits {
    /// Pushes to the t and u queues. QEMU and pyc do not log them.
    pub pushes: bool,
    /// FRET.STK's write of sp. LinxCore does not log it.
    return_sp: bool,
    /// A row for each step of a frame's entry, of its exit, and of other crowded instructions.
    entry_steps: bool,
    exit_steps: bool,
    other_steps: bool,
}

impl Habits {
    /// Learns from an instruction of which `rows` rows had an effect, and gives what they may lack.
    pub fn gaps(&mut self, decoded: Option<Decoded>, logged: &Effects, rows: usize) -> Gaps {
        let crowded = decoded.and_then(Crowded::of).filter(|crowded| {
            let logs_steps = match crowded {
                Crowded::FrameEntry => &mut self.entry_steps,
                Crowded::FrameExit { .. } => &mut self.exit_steps,
                Crowded::Other { .. } => &mut self.other_steps,
            };
            *logs_steps |= rows > 1;
            !*logs_steps
        });
        let returns = decoded.is_some_and(|it| it.form.handler == "ExecuteFrameReturnStack");
        self.return_sp |= returns && writes(logged, SP);
        Gaps {
            pushes: !self.pushes && logged.regs.is_empty(),
            sp: returns && !self.return_sp,
            crowded,
        }
    }
}

fn writes(effects: &Effects, reg: Reg) -> bool {
    effects.regs.iter().any(|write| write.reg == reg)
}

/// What the rows of one instruction may lack.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Gaps {
    pushes: bool,
    sp: bool,
    crowded: Option<Crowded>,
}

impl Gaps {
    /// `shows`, changed so that a part is enough of each kind of effect in which `logged` lacks, out of
    /// `whole`, only what its dialect cannot log.
    #[inline]
    pub fn narrow(self, shows: Observed, logged: &Effects, whole: &Effects) -> Observed {
        if self == Self::default() {
            return shows;
        }
        let hidden = [
            (Effect::Reg, self.hides_registers(logged, whole)),
            (Effect::Load, self.hides_bytes(&logged.loads, &whole.loads)),
            (Effect::Store, self.hides_bytes(&logged.stores, &whole.stores)),
        ];
        let hidden = hidden.into_iter().filter(|(_, is_hidden)| *is_hidden);
        hidden.fold(shows, |shows, (effect, _)| shows.with_part_of(effect))
    }

    fn hides_registers(self, logged: &Effects, whole: &Effects) -> bool {
        let lacked = || whole.regs.iter().map(|write| write.reg).filter(|&it| !writes(logged, it));
        let has_its_share = match self.crowded {
            Some(Crowded::FrameExit { last }) => writes(logged, last),
            Some(Crowded::Other { .. }) => lacked().count() < whole.regs.len(),
            Some(Crowded::FrameEntry) | None => false,
        };
        lacked().next().is_some()
            && (has_its_share
                || self.sp && lacked().all(|reg| reg == SP)
                || self.pushes && super::only_pushes(whole))
    }

    fn hides_bytes(self, logged: &Spans, whole: &Spans) -> bool {
        let lowest = |spans: &Spans| spans.runs().map(|run| run.at).min();
        match self.crowded {
            _ if logged.is_empty() || logged.len() >= whole.len() => false,
            // A frame's slots run downwards.
            Some(Crowded::FrameEntry | Crowded::FrameExit { .. }) => {
                logged.len() == ROW_BYTES && lowest(logged) == lowest(whole)
            }
            Some(Crowded::Other { has_parts }) => {
                has_parts && logged.len() == ROW_BYTES.min(whole.len() / 2)
            }
            None => false,
        }
    }
}
