//! A whole tile operation of a bare unit: a product, a reduction or a lane map.
//!
//! Operands and results are matrices packed by rows. They are laid out as the ISA wants them, and
//! run as a block of the real tile unit, so the answer is the one that a program would get.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::RESULT;
use crate::base::text::{quoted, same_name};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Operand, TileWrite};
use crate::data::tile::{self, Conversion, Layout, Shape, Storage, Tile};
use crate::num::{DType, Rounding};
use crate::settings::{PackedK, Settings};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::header::{Binding, Command, Registers, SourceField};
use crate::target::block_isa::tile::product::{self, Addend, Variant, accumulator};
use crate::target::block_isa::tile::reduce::Axis;
use crate::target::block_isa::tile::{
    ALL_PES, Catalogue, Comparison, Context, Datr, Destination, Entry, Family, Fields, FixedPoint,
    Hand, Header, Pad, Unit,
};
use crate::{Error, Result};

/// A, its scales, B, its scales, and an addend.
const MAX_OPERANDS: usize = 5;
const MAX_OPERAND_BYTES: u64 = 512 << 10;
const MAX_SIDE: u32 = 0xffff;
/// The sources are u#1 and so on, whose selectors start here.
const FIRST_SELECTOR: u8 = 16;

/// One operand: little-endian elements by rows, the low nibble first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matrix {
    #[serde(rename = "type")]
    pub dtype: DType,
    pub rows: u32,
    pub cols: u32,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

impl Matrix {
    fn packed(&self) -> Shape {
        Shape::holding(self.dtype, Layout::RowMajor, self.rows, self.cols)
    }

    /// Refuses a size past the limits, and more bytes than the elements take.
    fn check(&self) -> Result<()> {
        let Self { dtype, rows, cols, .. } = *self;
        if ![rows, cols].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(Error::usage(format_args!("it is {rows}x{cols}; a side is 1 to 65535")));
        }
        match self.packed().storage_bytes() {
            size if size > MAX_OPERAND_BYTES => Err(Error::limit("it is larger than 512 KiB")),
            size if size < self.bytes.len() as u64 => Err(Error::usage(format_args!(
                "{rows}x{cols} elements of {dtype} take {size} bytes, and {} were given",
                self.bytes.len()
            ))),
            _ => Ok(()),
        }
    }

    /// As a tile of this shape, with don't-cares around it.
    fn laid_out(&self, shape: Shape) -> Arc<Tile> {
        let size = shape.storage_bytes() as usize;
        let (mut bytes, mut unknown) = (vec![0; size], vec![0xff; size]);
        shape.unpack(&self.bytes, &mut bytes);
        shape.unpack(&vec![0; self.bytes.len()], &mut unknown);
        if crate::data::all_zero(&unknown) {
            unknown.clear();
        }
        Arc::new(Tile { shape, bytes, unknown })
    }
}

/// A tile operation by its mnemonic, such as `TMATMUL` or `TROWSUM`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TileOperation {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    result_type: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rounding: Option<Rounding>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    saturate: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    operands: Vec<Matrix>,
}

impl TileOperation {
    /// The operation with its own result type and rounding mode, and without Sat.
    pub fn new(name: &str) -> Self {
        let name = name.trim().into();
        Self { name, result_type: None, rounding: None, saturate: false, operands: Vec::new() }
    }

    /// The same with this type of result, which a conversion needs.
    #[must_use]
    pub fn result_type(self, dtype: DType) -> Self {
        Self { result_type: Some(dtype), ..self }
    }

    /// The same in this mode.
    #[must_use]
    pub fn rounding(self, mode: Rounding) -> Self {
        Self { rounding: Some(mode), ..self }
    }

    /// The same, with or without Sat.
    #[must_use]
    pub fn saturate(self, saturate: bool) -> Self {
        Self { saturate, ..self }
    }
}

/// The block that runs an operation.
struct Plan {
    /// Each source with the number of its operand, in the block's order.
    sources: Vec<(usize, Arc<Tile>)>,
    acc: Option<Arc<Tile>>,
    scalar: Option<u64>,
    dims: [u32; 3],
    /// B.DATR's type.
    second_type: Option<DType>,
    destination: Destination,
}

fn refusal(stop: Stop) -> Error {
    match stop {
        Stop::Fault(fault) => Error::usage(format_args!("the ISA rejects it: {}", fault.rule)),
        Stop::Error(error) => *error,
    }
}

#[doc(hidden)]
impl TileOperation {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// About the memory that it takes to keep.
    pub fn size(&self) -> usize {
        self.name.len() + self.operands.iter().map(|operand| operand.bytes.len()).sum::<usize>()
    }

    /// Adds operand number `index`, or more bytes of the latest one.
    pub fn add_operand(&mut self, index: usize, part: &Matrix) -> Result<()> {
        let count = self.operands.len();
        let added = match self.operands.last_mut() {
            _ if index >= MAX_OPERANDS => Err(Error::limit("no operation has more than five")),
            _ if index == count => part.check().map(|()| self.operands.push(part.clone())),
            Some(last) if index + 1 == count && last.packed() == part.packed() => {
                let before = last.bytes.len();
                last.bytes.extend(&part.bytes);
                last.check().inspect_err(|_| last.bytes.truncate(before))
            }
            _ => Err(Error::usage("give operands in order from 0, each with one type and shape")),
        };
        added.map_err(|error| error.at(format_args!("operand {index}")))
    }

    /// Its entry in the catalogue, if it is an operation that a bare unit can do.
    pub fn entry<'a>(&self, settings: &'a Settings) -> Result<(Catalogue<'a>, &'static Entry)> {
        let (isa, name) = (settings.isa, self.name.replace('.', "_"));
        let found = Catalogue::of(settings).and_then(|catalogue| {
            Some((catalogue, catalogue.entries().find(|entry| same_name(entry.name, &name))?))
        });
        let missing =
            || Error::usage(format_args!("{isa} has no tile operation {}", quoted(&name)));
        let (catalogue, entry) = found.ok_or_else(missing)?;
        match entry.family {
            Family::Matrix(product::Matrix::ConvertAcc) => {}
            Family::Map(_) if entry.fields.contains(Fields::CMODE) => {}
            Family::Map(_) | Family::Reduce(_) | Family::Matrix(_) => {
                return Ok((catalogue, entry));
            }
            _ => {}
        }
        Err(Error::usage(format_args!(
            "{} needs a program: without one, a tile operation is a product, a reduction, or a \
             lane map that is no comparison",
            entry.name
        )))
    }

    pub(super) fn run(&self, settings: &Settings) -> Result<Effects> {
        let (catalogue, entry) = self.entry(settings)?;
        let run = || {
            self.check_operands()?;
            let plan = match entry.family {
                Family::Matrix(product::Matrix::Product(variant)) => {
                    self.plan_product(catalogue, variant, Hand::T)?
                }
                Family::Matrix(product::Matrix::ProductToAcc(variant)) => {
                    self.plan_product(catalogue, variant, Hand::Acc)?
                }
                _ => self.plan_by_rows(catalogue, entry)?,
            };
            let effects = self.commit(catalogue, entry, &plan)?;
            self.repacked(effects, entry, &plan)
        };
        run().map_err(|error| error.at(entry.name))
    }

    fn check_operands(&self) -> Result<()> {
        if !(1..=MAX_OPERANDS).contains(&self.operands.len()) {
            return Err(Error::usage("give it one to five operands"));
        }
        self.operands.iter().enumerate().try_for_each(|(index, operand)| {
            let (given, size) = (operand.bytes.len() as u64, operand.packed().storage_bytes());
            let short =
                || Error::usage(format_args!("only {given} of its {size} bytes were given"));
            let whole =
                operand.check().and_then(|()| (given == size).then_some(()).ok_or_else(short));
            whole.map_err(|error| error.at(format_args!("operand {index}")))
        })
    }

    /// A lane map or a reduction. A scalar is the last operand.
    fn plan_by_rows(&self, catalogue: Catalogue, entry: &Entry) -> Result<Plan> {
        let first = &self.operands[0];
        let to = self.result_type.unwrap_or(first.dtype);
        if [first.dtype, to].iter().any(|&dtype| catalogue.profile.carrier(dtype) != dtype) {
            return Err(Error::unmodelled("4-bit elements with no program; check them as lanes"));
        }
        let (tiles, scalar) = match self.operands.split_last() {
            Some((last, tiles)) if entry.scalar_lanes && last.packed().storage_bytes() <= 8 => {
                if (last.dtype, last.rows, last.cols) != (first.dtype, 1, 1) || tiles.is_empty() {
                    return Err(Error::usage(
                        "its last operand is a 1x1 scalar of the first's type",
                    ));
                }
                (tiles, Some(tile::element(&last.bytes, last.dtype.bits(), 0)))
            }
            _ if entry.scalar_lanes => return Err(Error::usage("its last operand is a scalar")),
            _ => (&self.operands[..], None),
        };
        // Two rows at least make whole bytes of 4-bit elements.
        let physical = |matrix: &Matrix| Shape {
            rows: matrix.rows.next_power_of_two().max(2),
            cols: matrix.cols.next_power_of_two(),
            ..matrix.packed()
        };
        let frame = physical(first);
        let result = match entry.family {
            Family::Reduce(reduction) if reduction.axis == Axis::Row => {
                Shape { dtype: DType::U64, cols: 1, ..frame }
            }
            Family::Reduce(_) => Shape { dtype: DType::U64, rows: 1, ..frame },
            _ => Shape { dtype: to, ..frame },
        };
        Ok(Plan {
            sources: tiles.iter().map(|it| it.laid_out(physical(it))).enumerate().collect(),
            acc: None,
            scalar,
            dims: [first.cols, first.rows, frame.cols],
            second_type: Some(to).filter(|_| entry.fields.contains(Fields::DATA_TYPE)),
            destination: Destination { hand: Hand::T, capacity: result.storage_bytes() as usize },
        })
    }

    /// The operands are A, its scales, B, its scales, and C or the bias, as far as it has them.
    fn plan_product(&self, catalogue: Catalogue, variant: Variant, hand: Hand) -> Result<Plan> {
        let a = &self.operands[0];
        let has_left_scales = variant.scales(a.dtype);
        let b = self.operands.get(1 + usize::from(has_left_scales));
        let b = b.ok_or_else(|| Error::usage("B is missing"))?;
        let (m, k, n, sums) = (a.rows, a.cols, b.cols, accumulator(a.dtype));
        let by_rows = if m <= 16 { Storage::M16 } else { Storage::M32 };
        let [left, left_scales, right, right_scales] = match hand {
            Hand::Acc if variant.vector => [Storage::Nd, Storage::Nd, Storage::Zn, Storage::Nn],
            Hand::Acc => [Storage::Nz, Storage::Zz, Storage::Zn, Storage::Nn],
            _ if m > 32 => {
                return Err(Error::usage(format_args!("A has {m} rows; 32 is the most")));
            }
            _ => [by_rows, Storage::Nd, Storage::N8, Storage::Nd],
        };
        let shape = |storage, dtype, (rows, cols)| {
            Shape::holding(dtype, (catalogue.profile.layout)(storage, dtype), rows, cols)
        };
        let result = match hand {
            Hand::Acc => Shape::holding(sums, Storage::Nz.fractals(16, 16), m, n),
            _ => shape(by_rows, sums, (m, n)),
        };
        if result.storage_bytes() > MAX_OPERAND_BYTES {
            return Err(Error::limit("its result is larger than 512 KiB"));
        }
        let groups = |dtype| {
            product::scale_bytes_along_k(if hand == Hand::Acc { dtype } else { DType::E8M0 }, k)
        };
        let wanted = [
            Some(("A", shape(left, a.dtype, (m, k)))),
            has_left_scales
                .then(|| ("A's scales", shape(left_scales, DType::E8M0, (m, groups(a.dtype))))),
            Some(("B", shape(right, b.dtype, (k, n)))),
            variant
                .scales(b.dtype)
                .then(|| ("B's scales", shape(right_scales, DType::E8M0, (groups(b.dtype), n)))),
            match variant.addend {
                Addend::None => None,
                Addend::Bias => Some(("the bias", shape(Storage::Nd, sums, (1, n)))),
                Addend::Accumulator => Some(("C", result)),
            },
        ];
        let wanted: Vec<_> = wanted.into_iter().flatten().collect();
        if !wanted.iter().map(|(_, it)| it.packed()).eq(self.operands.iter().map(Matrix::packed)) {
            let each = |(role, it): &(&str, Shape)| {
                format!("{role} ({}x{} {})", it.valid_rows, it.valid_cols, it.dtype)
            };
            let roles = wanted.iter().map(each).collect::<Vec<_>>().join(", ");
            return Err(Error::usage(format_args!("its operands must be {roles}")));
        }
        let tiles = self.operands.iter().zip(wanted).map(|(it, (_, shape))| it.laid_out(shape));
        let mut sources: Vec<_> = tiles.enumerate().collect();
        let mut acc = None;
        match (variant.addend, hand) {
            (Addend::Accumulator, Hand::Acc) => acc = sources.pop().map(|(_, tile)| tile),
            (Addend::Accumulator, _) => sources.rotate_right(1),
            _ => {}
        }
        let k_counts_bytes = hand == Hand::Acc
            && [a, b].iter().all(|side| side.dtype.bits() == 4)
            && catalogue.settings.linx_products.packed_k == PackedK::Bytes;
        if k_counts_bytes && k % 2 == 1 {
            return Err(Error::usage("K counts bytes (setting packed_k), so it must be even"));
        }
        Ok(Plan {
            sources,
            acc,
            scalar: None,
            dims: [m, n, k >> u32::from(k_counts_bytes)],
            second_type: Some(b.dtype),
            destination: Destination { hand, capacity: result.storage_bytes() as usize },
        })
    }

    fn commit(&self, catalogue: Catalogue, entry: &Entry, plan: &Plan) -> Result<Effects> {
        let (revision, mut unit) = (catalogue.profile.revision, Unit::default());
        for (place, (_, tile)) in plan.sources.iter().enumerate() {
            unit.set_tile(&format!("u#{}", place + 1), tile.clone())?;
        }
        plan.acc.iter().try_for_each(|tile| unit.set_tile("acc", tile.clone()))?;

        let mut commands = vec![Command::Attributes(Datr {
            conversion: Conversion::NORM,
            canon: false,
            dtype: plan.second_type.map_or(Datr::NO_TYPE, DType::code),
            pad: Pad::Zero,
            byte_id: 0,
            comparison: Comparison::Eq,
            rounding: self.rounding,
            saturate: self.saturate,
        })];
        commands.extend(entry.fixed_point.then(|| Command::FixedPoint(FixedPoint::default())));
        let dimension = |(index, dim)| Command::Dimension { index, value: u64::from(dim).into() };
        commands.extend(plan.dims.into_iter().enumerate().map(dimension));
        let registers = Registers { sources: [1, 0, 0], destination: 0 };
        commands.extend(plan.scalar.map(|_| Command::Registers(registers)));
        let (count, pes) =
            (plan.sources.len() as u8, if catalogue.profile.has_pe_masks { 1 } else { ALL_PES });
        commands.extend((0..count).step_by(2).map(|first| {
            let field = |place| SourceField { selector: FIRST_SELECTOR + place, release: false };
            let sources = [first, first + 1].map(|place| (place < count).then(|| field(place)));
            let last = first + 2 >= count;
            let destination = last.then_some(plan.destination);
            Command::Tiles { pes, binding: Binding { sources, destination, last } }
        }));

        let dtype = self.operands[0].dtype.code();
        let mut header = Header::named(revision, entry.name, dtype).map_err(refusal)?;
        commands.into_iter().try_for_each(|it| header.apply(revision, it)).map_err(refusal)?;
        let context = Context {
            settings: catalogue.settings,
            memory: &mut Memory::default(),
            gprs: &[0, plan.scalar.unwrap_or(0)].map(Bits::from),
            other_pes: &Default::default(),
            stream: None,
            given: None,
            wait: &mut None,
            detailed: true,
        };
        let mut effects = Effects::default();
        unit.commit(&header, context, &mut effects).map_err(refusal)?;
        Ok(effects)
    }

    /// The block's effects as the bench sees them: the result packed, and the operands by number.
    fn repacked(&self, mut effects: Effects, entry: &Entry, plan: &Plan) -> Result<Effects> {
        for (operand, (index, given)) in effects.operands.iter_mut().zip(&plan.sources) {
            let Operand::Tile { name, tile, .. } = operand else { continue };
            // Where tiles are plain bytes, the block reads them as it likes and finds no fault.
            let read = tile.shape;
            if read.packed() != given.shape.packed() && !matches!(entry.family, Family::Matrix(_)) {
                let Shape { dtype, valid_rows, valid_cols, .. } = read;
                let rule =
                    format_args!("operand {index} must be {valid_rows}x{valid_cols} {dtype}");
                return Err(Error::usage(rule));
            }
            *name = format!("operand {index}");
        }
        let Some(TileWrite::Whole { tile, .. }) = effects.tiles.first() else {
            return Err(Error::usage("it gives no tile"));
        };
        let shape = tile.shape;
        if let Some(wanted) = self.result_type.filter(|&wanted| wanted != shape.dtype) {
            return Err(Error::usage(format_args!("it gives {}, not {wanted}", shape.dtype)));
        }
        let bytes = shape.pack(&tile.bytes);
        let mut unknown = match tile.unknown.is_empty() {
            true => vec![0; bytes.len()],
            false => shape.pack(&tile.unknown),
        };
        let spare_bits =
            (shape.valid_rows * shape.valid_cols * shape.element_bits()).wrapping_neg() % 8;
        if let Some(last) = unknown.last_mut() {
            *last |= !(0xff >> spare_bits);
        }
        if crate::data::all_zero(&unknown) {
            unknown.clear();
        }
        let tile = Arc::new(Tile { shape: shape.packed(), bytes, unknown });
        effects.tiles = vec![TileWrite::Whole { name: RESULT.into(), tile }];
        effects.flags.get_or_insert_default();
        Ok(effects)
    }
}
