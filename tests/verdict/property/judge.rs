//! Whether a bench's calls deserve a pass, by the manual's rules and with no code of the product.

use std::collections::BTreeMap;

use super::machine::{Kind, Machine, Op, Outcome, VECTOR_BYTES, lanes, number};
use super::{Call, Excuses, Report};

enum Retired {
    /// An operation with its reports. They are None while its tag is open.
    Op(Op, Option<Vec<Report>>),
    /// The bench's own operation that follows must write this, or may write anything.
    Answer(Option<Vec<u8>>),
    NoAnswer,
    Reset,
}

/// The operations in program order, or None if a tag stays open or data has no step.
fn retirements(calls: &[Call]) -> Option<Vec<Retired>> {
    let mut retired = Vec::new();
    let (mut stepped, mut delivered) = (BTreeMap::new(), BTreeMap::<u64, Vec<Report>>::new());
    for call in calls {
        match call {
            Call::Step { tag, op } => {
                retired.push(Retired::NoAnswer);
                stepped.insert(tag, (retired.len(), *op));
                retired.push(Retired::Op(*op, None));
            }
            Call::Report { tag, report } => delivered.entry(*tag).or_default().push(report.clone()),
            Call::Complete { tag } => {
                let (index, op) = stepped.remove(tag)?;
                retired[index] = Retired::Op(op, Some(delivered.remove(tag).unwrap_or_default()));
            }
            Call::Cancel { tag } => {
                retired.truncate(stepped.remove(tag)?.0);
                delivered.remove(tag);
            }
            Call::Replay { tag } => drop(delivered.remove(tag)),
            Call::Answer { tag, expected } => {
                retired[stepped.get(tag)?.0 - 1] = Retired::Answer(expected.clone());
            }
            Call::Reset => {
                stepped.clear();
                delivered.clear();
                retired.push(Retired::Reset);
            }
        }
    }
    (stepped.is_empty() && delivered.is_empty()).then_some(retired)
}

pub fn passes(calls: &[Call], excuses: &Excuses) -> bool {
    let Some(retired) = retirements(calls) else { return false };
    let mut machine = Machine::new(excuses.has_no_tiles);
    let mut answer = None;
    retired.iter().all(|retired| match retired {
        Retired::Answer(_) | Retired::NoAnswer => {
            answer = if let Retired::Answer(given) = retired { Some(given) } else { None };
            true
        }
        // An adopted operation is whatever the DUT says, as long as that has no X.
        Retired::Op(op, Some(reports)) if answer == Some(&None) => reports.iter().all(|report| {
            machine.write(report.kind, report.at, &report.bytes);
            let kind = report.kind;
            report.unknown.iter().all(|&mask| mask == 0) || excuses.waives(*op, kind)
        }),
        Retired::Op(op, Some(reports)) => {
            let mut expected = machine.execute(*op);
            if let Some(Some(bytes)) = answer {
                expected.bytes.clone_from(bytes);
            }
            let is_volatile = excuses.has_volatile && op.reads_device();
            let mut trial =
                Trial { op: *op, expected, is_volatile, excuses, machine: &mut machine };
            let of = |kind| Vec::from_iter(reports.iter().filter(|report| report.kind == kind));
            trial.regs(&of(Kind::Reg))
                && trial.flags(&of(Kind::Flags))
                && trial.data(Kind::Store, &of(Kind::Store))
                && trial.data(Kind::Tile, &of(Kind::Tile))
        }
        Retired::Op(_, None) => true,
        Retired::Reset => {
            machine.reset();
            true
        }
    })
}

/// One operation. Each method says whether one kind of its results is right or excused, and leaves
/// the machine with the DUT's values, and with its own where the DUT gave none.
struct Trial<'a> {
    op: Op,
    expected: Outcome,
    is_volatile: bool,
    excuses: &'a Excuses,
    machine: &'a mut Machine,
}

impl Trial<'_> {
    fn regs(&mut self, reports: &[&Report]) -> bool {
        let Outcome { kind, at, bytes, .. } = &self.expected;
        let is_right = match reports {
            [] if *kind == Kind::Reg && self.is_volatile => return false,
            _ if *kind != Kind::Reg => reports.is_empty(),
            [only] => {
                only.at == *at
                    && (self.is_volatile || only.bytes == *bytes && number(&only.unknown) == 0)
            }
            _ => false,
        };
        if *kind == Kind::Reg {
            self.machine.write(Kind::Reg, *at, bytes);
        }
        for report in reports {
            let unknown = number(&report.unknown);
            let value = number(&report.bytes) & !unknown | self.machine.reg(report.at) & unknown;
            self.machine.write(Kind::Reg, report.at, &value.to_le_bytes());
        }
        is_right || self.excuses.waives(self.op, Kind::Reg)
    }

    fn flags(&self, reports: &[&Report]) -> bool {
        let raised = reports.iter().fold(0, |flags, report| flags | number(&report.bytes));
        raised == self.expected.flags && reports.iter().all(|report| number(&report.unknown) == 0)
            || self.excuses.waives(self.op, Kind::Flags)
    }

    fn data(&mut self, kind: Kind, reports: &[&Report]) -> bool {
        let own = if self.expected.kind == kind { &self.expected.bytes[..] } else { &[] };
        let mut taken = own.to_vec();
        // For each expected byte that came, its X bits.
        let mut came = vec![None; own.len()];
        let mut has_strays = false;
        for report in reports {
            for ((at, &value), &unknown) in (report.at..).zip(&report.bytes).zip(&report.unknown) {
                let index = at.wrapping_sub(self.expected.at) as usize;
                if index < own.len() {
                    // A byte that was wrong once stays wrong.
                    if self.is_volatile
                        || came[index].unwrap_or(0) == 0 && taken[index] == own[index]
                    {
                        taken[index] = value & !unknown | own[index] & unknown;
                        came[index] = Some(unknown);
                    }
                } else if kind == Kind::Store {
                    has_strays = true;
                    let old = self.machine.read(at, 1)[0];
                    self.machine.write(kind, at, &[value & !unknown | old & unknown]);
                } else {
                    has_strays |= own.len() != VECTOR_BYTES;
                }
            }
        }
        let ulps = if self.op == Op::Recip { self.excuses.recip_ulps } else { 0 };
        let is_close = lanes(own).zip(lanes(&taken)).all(|(own, dut)| own.abs_diff(dut) <= ulps);
        let is_whole = came.iter().all(|&unknown| unknown == Some(0));
        if !own.is_empty() {
            self.machine.write(kind, self.expected.at, &taken);
        }
        is_whole && !has_strays && (is_close || self.is_volatile)
            || self.excuses.waives(self.op, kind)
    }
}
