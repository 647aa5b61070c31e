//! The shape of the damage: which elements, or which bits of them, are wrong.

use super::{Candidate, Fit};
use crate::check::{Cell, Detail, Difference, Image, State};
use crate::data::Bits;
use crate::data::record::{Effects, Operand};
use crate::num::{self, DType};

/// A pattern is reported only if scattered errors would form it less often than one time in this.
const ODDS: f64 = 1000.0;
/// Approximations are closer than this many ULPs.
const MAX_APPROXIMATION_ULPS: u64 = 8;

/// The errors of an image, all of one sort.
struct Errors<'a> {
    image: &'a Image,
    /// With their indices. Loose bytes are left out.
    cells: Vec<(usize, &'a Cell)>,
}

fn shape(name: impl Into<String>, evidence: String) -> Candidate {
    Candidate::new(Fit::Shape, name, evidence)
}

fn value(bits: Option<Bits>) -> u64 {
    bits.unwrap_or_default().value
}

pub(super) fn candidates(image: &Image, expected: &Effects, fit: Fit) -> Vec<Candidate> {
    let cells = image.errors().filter_map(|(index, cell)| Some((index?, cell))).collect();
    let errors = Errors { image, cells };
    let all = |state: State| image.errors().all(|(_, cell)| cell.state == state);
    if all(State::Stray) {
        return vec![errors.strays()];
    } else if !image.loose.is_empty() || image.errors().any(|(_, cell)| cell.state == State::Stray)
    {
        return Vec::new();
    }
    let mut candidates = Vec::new();
    if all(State::Missing) {
        candidates.extend(errors.missing());
    } else if all(State::Wrong) {
        candidates.extend(
            [errors.nan_results(expected, fit), errors.approximation(expected), errors.one_bit()]
                .into_iter()
                .flatten(),
        );
    }
    if candidates.iter().all(|candidate| candidate.name.starts_with("bit")) {
        candidates.extend([errors.one_line(), errors.one_lane()].into_iter().flatten());
    }
    if errors.cells.iter().all(|&(index, _)| image.is_padding(index)) {
        // A pattern within a small part of the padding says more than that it is padding.
        let padding = errors.defined().filter(|&(index, _)| image.is_padding(index)).count();
        if candidates.is_empty() || 2 * errors.cells.len() >= padding {
            candidates.insert(0, errors.padding(fit));
        }
    }
    candidates
}

/// For data so large that the image holds a part of it: only the shapes that need no other part.
pub(super) fn of_part(image: &Image) -> Vec<Candidate> {
    let cells = image.errors().filter_map(|(index, cell)| Some((index?, cell))).collect();
    let errors = Errors { image, cells };
    let omitted = &image.omitted.errors;
    let all = |state| image.errors().all(|(_, cell)| cell.state == state);
    if all(State::Stray) && omitted.keys().all(|&state| state == State::Stray) {
        return vec![errors.strays()];
    }
    let one_bit = (all(State::Wrong) && omitted.is_empty()).then(|| errors.one_bit()).flatten();
    Vec::from_iter(one_bit.filter(|candidate| candidate.name.starts_with("bit_flipped")))
}

/// A register or another single value.
pub(super) fn of_value(difference: &Difference) -> Option<Candidate> {
    let Detail::Reg { expected: Some(expected), actual: Some(actual), .. } = difference.detail
    else {
        return None;
    };
    let wrong = difference.wrong_bits();
    let extended = |bits: u32| {
        let shift = 64 - bits;
        let (zero, sign) =
            (expected.value << shift >> shift, (expected.value << shift) as i64 >> shift);
        [[zero, sign as u64], [sign as u64, zero]].contains(&[expected.value, actual.value])
    };
    match [8, 16, 32].into_iter().find(|&bits| extended(bits)) {
        _ if actual.unknown != 0 => None,
        Some(bits) => {
            let evidence = format!(
                "equal to the low {bits} bits of the expected value, extended the other way"
            );
            Some(Candidate::new(Fit::Data, "signedness", evidence))
        }
        None => wrong.is_power_of_two().then(|| {
            shape(format!("bit_flipped={}", wrong.ilog2()), "every other bit is right".into())
        }),
    }
}

impl Errors<'_> {
    /// The elements that the model defines.
    fn defined(&self) -> impl Iterator<Item = (usize, &Cell)> + Clone {
        let cells = self.image.cells.iter().enumerate();
        cells.filter(|(_, cell)| cell.expected.is_some() && cell.state != State::Masked)
    }

    /// Whether the errors are exactly the defined elements that `select` takes.
    fn are(&self, select: impl Fn(usize, &Cell) -> bool) -> bool {
        self.defined().all(|(index, cell)| select(index, cell) == cell.state.is_error())
    }

    fn strays(&self) -> Candidate {
        let first = self.image.errors().map(|(_, cell)| cell.at).min().unwrap_or_default();
        let follows = self
            .defined()
            .find(|(_, cell)| cell.at.wrapping_add(self.image.bits.div_ceil(8).into()) == first);
        let place = match (follows, self.image.valid) {
            (Some((index, _)), Some(_)) => {
                format!(", just past the end of row {}", self.image.position(index).0)
            }
            (Some(_), None) => ", just past expected data".into(),
            (None, _) => String::new(),
        };
        shape(
            "stray_write",
            format!("all expected data is right; more starts at {first:#x}{place}"),
        )
    }

    fn missing(&self) -> Option<Candidate> {
        let (image, count) = (self.image, self.cells.len());
        let first = self.cells.iter().map(|(_, cell)| cell.at).min()?;
        let row = |index: usize| image.position(index).0;
        let last_row = self.defined().map(|(index, _)| row(index)).max()?;
        let bytes = (count as u64 * u64::from(image.bits)).div_ceil(8);
        if count == image.total() {
            Some(shape("nothing_delivered", format!("none of the {bytes} expected bytes came")))
        } else if image.valid.is_some() && self.are(|index, _| row(index) == last_row) {
            let evidence =
                format!("the {count} elements of row {last_row} never came; all others are right");
            Some(shape("last_row_missing", evidence))
        } else {
            let evidence = format!(
                "the last {bytes} bytes, from {first:#x}, never came; all others are right"
            );
            self.are(|_, cell| cell.at >= first).then(|| shape("last_beat_missing", evidence))
        }
    }

    fn padding(&self, fit: Fit) -> Candidate {
        let count = self.cells.len();
        let padding = self.defined().filter(|&(index, _)| self.image.is_padding(index));
        let holds = |pad: u64| padding.clone().all(|(_, cell)| cell.actual == Some(pad.into()));
        let pads = self
            .image
            .dtype
            .into_iter()
            .flat_map(|dtype| [("Zero", 0), ("Max", dtype.largest()), ("Min", dtype.lowest())]);
        match pads.into_iter().find(|&(_, pad)| holds(pad)) {
            Some((name, _)) => {
                let evidence = format!(
                    "all padding holds pad value {name}; {count} elements differ from the expected"
                );
                Candidate::new(fit, format!("pad={name}"), evidence)
            }
            None => {
                let evidence = format!(
                    "every valid element is right; {count} of the padding do not hold the pad value"
                );
                shape("pad_ignored", evidence)
            }
        }
    }

    /// Every NaN operand, and nothing else, gives one special value.
    fn nan_results(&self, expected: &Effects, fit: Fit) -> Option<Candidate> {
        let (dtype, given) = (self.image.dtype?, value(self.cells.first()?.1.actual));
        let has_nan = |index: usize, cell: &Cell| {
            let (row, col) = self.image.position(index);
            let nan_operand = expected.operands.iter().any(|operand| match operand {
                Operand::Tile { tile, lanewise: true, .. } => {
                    tile.get(row, col).is_some_and(|bits| {
                        !tile.shape.predicate && num::is_nan(tile.shape.dtype, bits.value)
                    })
                }
                _ => false,
            });
            !self.image.is_padding(index)
                && (nan_operand || num::is_nan(dtype, value(cell.expected)))
        };
        let uniform = self.defined().all(|(index, cell)| match has_nan(index, cell) {
            true => value(cell.actual) == given,
            false => !cell.state.is_error(),
        });
        let (count, shown) = (self.cells.len(), num::show(dtype, given));
        let evidence = format!(
            "every lane with a NaN gives {given:#x} ({shown}), and all others are right; {count} differ"
        );
        // One lane could hold anything, unless it is a value that hardware would choose.
        (uniform && (count > 2 || is_special(dtype, given)))
            .then(|| Candidate::new(fit, format!("nan_result={given:#x}"), evidence))
    }

    fn approximation(&self, expected: &Effects) -> Option<Candidate> {
        let function = expected.operation?.approximate?;
        let ulps = self.cells.iter().map(|(_, cell)| cell.ulps(self.image.dtype));
        let most = ulps.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let evidence =
            format!("no element is more than {most} ulp from the correctly rounded {function}");
        (most <= MAX_APPROXIMATION_ULPS).then(|| shape("approximation", evidence))
    }

    fn one_bit(&self) -> Option<Candidate> {
        let flipped = |cell: &Cell| {
            (value(cell.expected) ^ value(cell.actual)) & !cell.expected.unwrap_or_default().unknown
        };
        let wrong = self.cells.iter().fold(0, |bits, (_, cell)| bits | flipped(cell));
        if !wrong.is_power_of_two() || self.image.bits == 1 {
            return None;
        }
        let (bit, count, total) = (wrong.ilog2(), self.cells.len(), self.image.total());
        let valid = self.defined().filter(|&(index, _)| !self.image.is_padding(index));
        let level = value(self.cells[0].1.actual) & wrong;
        Some(
            match count > 1
                && valid.into_iter().all(|(_, cell)| value(cell.actual) & wrong == level)
            {
                true => {
                    let evidence = format!(
                        "bit {bit} is {} in every element; that alone makes {count} differ",
                        level >> bit
                    );
                    shape(format!("bit_stuck={bit}"), evidence)
                }
                false => shape(
                    format!("bit_flipped={bit}"),
                    format!("only bit {bit} is wrong, in {count} of {total} elements"),
                ),
            },
        )
    }

    /// Whether `class` holds all the errors, where scattered ones would rarely all fall in the
    /// class of the first.
    fn is_telling(&self, class: impl Fn(usize) -> bool) -> bool {
        let members = self.defined().filter(|&(index, _)| class(index)).count();
        self.cells.iter().all(|&(index, _)| class(index))
            && is_rare(self.cells.len(), members, self.image.total())
    }

    fn one_line(&self) -> Option<Candidate> {
        let ((rows, cols), count) = (self.image.valid?, self.cells.len());
        let (row, col) = self.image.position(self.cells.first()?.0);
        let lines = [
            ("row", row, rows, self.is_telling(|index| self.image.position(index).0 == row)),
            ("column", col, cols, self.is_telling(|index| self.image.position(index).1 == col)),
        ];
        let (line, number, lines, _) = lines.into_iter().find(|line| line.3)?;
        let last = if number + 1 == lines { ", the last" } else { "" };
        Some(shape(
            format!("one_{line}={number}"),
            format!("all {count} errors are in {line} {number}{last}"),
        ))
    }

    fn one_lane(&self) -> Option<Candidate> {
        let (first, count) = (self.cells.first()?.0, self.cells.len());
        let in_lane = |lanes: usize| move |index: usize| index % lanes == first % lanes;
        let mut widths =
            (1..=8).map(|power| 1 << power).filter(|&lanes| self.is_telling(in_lane(lanes)));
        // The narrowest datapath in which the whole lane is wrong, or else the widest that fits.
        let whole = widths.clone().find(|&lanes| self.are(|index, _| in_lane(lanes)(index)));
        let lanes = whole.or(widths.next_back())?;
        let lane = first % lanes;
        Some(shape(
            format!("one_lane={lane}/{lanes}"),
            format!("all {count} errors are in lane {lane} of every {lanes}"),
        ))
    }
}

/// Whether so many `errors`, scattered over `total` places, would rarely all fall in the class of
/// the first, which has `members`.
pub(super) fn is_rare(errors: usize, members: usize, total: usize) -> bool {
    let odds = |taken: usize| (total - taken) as f64 / (members - taken) as f64;
    (1..errors.min(members)).map(odds).product::<f64>() >= ODDS
}

fn is_special(dtype: DType, bits: u64) -> bool {
    let plain = [0, dtype.mask(), dtype.mask() >> 1, dtype.largest(), dtype.lowest()];
    plain.contains(&bits) || !num::is_finite(dtype, bits)
}
