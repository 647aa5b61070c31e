//! Puts a [`Difference`] into words and numbers.

use super::{
    Cell, Detail, Difference, Effect, Element, ElementWriter, Finding, Image, Line, Problem, Shown,
    State,
};
use crate::Isa;
use crate::base::text::Hex;
use crate::data::Bits;
use crate::data::record::{Effects, Operand, TileWrite};
use crate::num::{self, DType};

/// How many elements of one difference a mismatch lists.
const ELEMENTS: usize = 16;

/// Describes a difference from the `expected` effects, which give it types, names and operands.
pub fn describe(isa: Isa, expected: &Effects, difference: &Difference) -> Finding {
    let mut finding = match &difference.detail {
        Detail::Data { output, image } => {
            describe_data(difference.effect, *output, image, expected)
        }
        _ => describe_value(isa, expected, difference),
    };
    for element in &mut finding.elements {
        let writer = difference.writer(expected, element.at.unwrap_or_default().0);
        element.writer = writer.map(|writer| ElementWriter {
            group: writer.group,
            lane: writer.lane,
            instruction: Line::new(isa, writer.pc, &writer.instruction()),
        });
    }
    finding
}

fn describe_value(isa: Isa, expected: &Effects, difference: &Difference) -> Finding {
    let kind = difference.effect;
    let (wanted, given) = difference.values().unwrap_or_default();
    let types = expected.operation.and_then(|operation| operation.types);
    let dtype = types.map(|types| types.1).filter(|dtype| kind == Effect::Reg && dtype.is_float());
    let state = State::of(wanted, given, 64).max(State::Wrong);
    let state = if given.is_none() { State::Missing } else { state };
    let mut element =
        Element::new(&Cell { at: 0, expected: wanted, actual: given, state }, dtype, 4);
    let subject = match &difference.detail {
        Detail::Reg { reg, .. } => format!("register {}", isa.reg_name(*reg)),
        Detail::TrapArgument { .. } => "trap argument".into(),
        _ => kind.name().replace('_', " "),
    };
    let mut message = format!("{subject}: {element}");
    match (kind, &expected.trap) {
        _ if difference.shows_status(isa, expected) => {
            let wanted = wanted.unwrap_or_default().value;
            message += &status_fields(isa, wanted, difference.wrong_bits());
        }
        (Effect::Trap, Some(trap)) if !trap.kind.is_empty() => {
            message += &format!("; the model raises {}: {}", trap.kind, trap.rule);
        }
        (Effect::Reg, _) => element.operands = operands(expected, None),
        _ => {}
    }
    Finding {
        kind,
        problem: element.problem,
        message,
        differing: 1,
        total: 1,
        elements: vec![element],
        worst_sum: None,
    }
}

impl Difference {
    /// Whether its values are status bits: the flags, the status, or a read of STATUS.
    pub fn shows_status(&self, isa: Isa, expected: &Effects) -> bool {
        let read = expected.control_read.is_some_and(|reg| isa.reg_name(reg) == "STATUS");
        matches!(self.effect, Effect::Flags | Effect::Status) || self.effect == Effect::Reg && read
    }
}

/// Names each status bit or field that differs, with its meaning.
fn status_fields(isa: Isa, expected: u64, wrong: u64) -> String {
    let fields = isa.status_fields();
    let mut text = String::new();
    for field in fields.iter().filter(|field| field.mask & wrong != 0) {
        let (low, high) = (field.mask.trailing_zeros(), field.mask.ilog2());
        let value = (expected & field.mask) >> low;
        let (place, wanted) = match (low == high, value) {
            (true, 0) => (format!("bit {low}"), "clear".into()),
            (true, _) => (format!("bit {low}"), "set".into()),
            (false, _) => (format!("bits {high}:{low}"), format!("{value:#x}")),
        };
        text += &format!("; {place}, {} ({}), should be {wanted}", field.name, field.meaning);
    }
    match fields.iter().fold(wrong, |left, field| left & !field.mask) {
        0 => text,
        others => format!("{text}; bits {others:#x} have no documented meaning"),
    }
}

fn describe_data(kind: Effect, output: usize, image: &Image, expected: &Effects) -> Finding {
    let listed = image.errors().take(ELEMENTS);
    let elements: Vec<_> =
        listed.map(|(index, cell)| image.element(index, cell, expected)).collect();
    let subject = match (kind, expected.tiles.get(output)) {
        (Effect::Tile, Some(TileWrite::Whole { name, .. })) => format!("tile {name}"),
        (Effect::Tile, _) => format!("destination tile {output}"),
        _ => format!("{kind} data"),
    };
    let total = image.total();
    let unit = if image.valid.is_some() { "elements" } else { "bytes" };
    let verbs = [
        (State::Wrong, "differ"),
        (State::Unknown, "hold X or Z"),
        (State::Missing, "were never delivered"),
        (State::Stray, ""),
    ];
    let parts = verbs.into_iter().filter_map(|(state, verb)| {
        let cells = image.errors().filter(|(_, cell)| cell.state == state);
        let omitted = image.omitted.errors.get(&state).copied();
        let first = cells.clone().next().map(|(_, cell)| cell.at).or(omitted.map(|it| it.1))?;
        let omitted_bytes = omitted.map_or(0, |(count, _)| count);
        let count = cells.clone().count() as u64 + omitted_bytes;
        let bits = cells.map(|(index, _)| u64::from(index.map_or(8, |_| image.bits)));
        let bytes = bits.sum::<u64>().div_ceil(8) + omitted_bytes;
        Some(match state {
            State::Stray => format!("{bytes} stray bytes, the first at {first:#x}"),
            State::Missing => {
                format!("{count} of {total} {unit} {verb} ({bytes} bytes, the first at {first:#x})")
            }
            _ => format!("{count} of {total} {unit} {verb}"),
        })
    });
    let sums = expected.sums.as_deref().filter(|_| (kind, output) == (Effect::Tile, 0));
    Finding {
        kind,
        problem: elements[0].problem,
        message: format!("{subject}: {}", parts.collect::<Vec<_>>().join("; ")),
        differing: image.errors().count() as u64 + image.omitted.error_count(),
        total: total as u64,
        elements,
        worst_sum: sums.and_then(|sums| super::WorstSum::of(sums, image)),
    }
}

impl Image {
    /// One cell with its place and operands. A loose cell has no `index`.
    pub fn element(&self, index: Option<usize>, cell: &Cell, expected: &Effects) -> Element {
        let Some(index) = index.filter(|_| self.valid.is_some()) else {
            return Element { at: Some(Hex(cell.at)), ..Element::new(cell, None, 8) };
        };
        let (row, col) = self.position(index);
        let is_result = cell.expected.is_some() && !self.is_padding(index);
        let inputs = is_result.then(|| operands(expected, Some((row, col))));
        Element {
            row: Some(row),
            col: Some(col),
            at: Some(Hex(cell.at)),
            operands: inputs.unwrap_or_default(),
            ..Element::new(cell, self.dtype, self.bits)
        }
    }
}

impl Element {
    fn new(cell: &Cell, dtype: Option<DType>, bits: u32) -> Self {
        let problem = match cell.state {
            State::Unknown => Problem::Unknown,
            State::Missing => Problem::Missing,
            State::Stray => Problem::Stray,
            _ => Problem::Wrong,
        };
        let shown = |side: Option<Bits>| side.map(|side| Shown::new(side, dtype, bits));
        let (expected, actual, ulps) = (shown(cell.expected), shown(cell.actual), cell.ulps(dtype));
        Self {
            problem,
            row: None,
            col: None,
            at: None,
            expected,
            actual,
            ulps,
            operands: Vec::new(),
            writer: None,
        }
    }
}

impl Cell {
    /// How many representable values lie between the two sides, if both are known numbers.
    pub fn ulps(&self, dtype: Option<DType>) -> Option<u64> {
        let (dtype, expected, actual) = (dtype?, self.expected?, self.actual?);
        let lane = u64::MAX >> (64 - dtype.bits());
        let known = expected.unknown | actual.unknown == 0;
        num::ulp_distance(dtype, expected.value & lane, actual.value & lane).filter(|_| known)
    }
}

impl Shown {
    pub(crate) fn new(bits: Bits, dtype: Option<DType>, width: u32) -> Self {
        let digits = width.div_ceil(4) as usize;
        let value = |dtype: DType| num::show(dtype, bits.value & u64::MAX >> (64 - dtype.bits()));
        Self {
            name: None,
            bits: format!("0x{:0digits$x}", bits.value),
            unknown: (bits.unknown != 0).then_some(Hex(bits.unknown)),
            value: dtype.filter(|_| bits.unknown == 0).map(value),
        }
    }
}

/// The scalar operands, and the elements of the tile operands that feed `position`.
fn operands(expected: &Effects, position: Option<(u32, u32)>) -> Vec<Shown> {
    // No operand of a vector block belongs to one element. A lane's path shows what it read.
    let shown =
        expected.operands.iter().filter(|_| expected.body.is_none()).filter_map(|operand| {
            let (name, shown) = match operand {
                Operand::Scalar { name, dtype, bits } => {
                    (&**name, Shown::new((*bits).into(), Some(*dtype), dtype.bits()))
                }
                Operand::Tile { name, tile, lanewise } => {
                    let (shape, (row, col)) = (&tile.shape, position?);
                    let (bits, width) =
                        (tile.get(row, col).filter(|_| *lanewise)?, shape.element_bits());
                    (&**name, Shown::new(bits, (!shape.predicate).then_some(shape.dtype), width))
                }
            };
            Some(Shown { name: Some(name.into()), ..shown })
        });
    shown.collect()
}
