//! PTO's matrix blocks: which operands they take, and in what shapes
//! (`ExecuteBundleTMATMULOperation`).

use super::fixed_point::FixedPointStage;
use super::sum::{Factor, Product, Totals};
use super::{
    Addend, QuantMode, Signature, Variant, accumulator, check_right_type, expect_roles, scale,
};
use crate::data::tile::{Layout, Shape, Storage};
use crate::num::{DType, Sums};
use crate::target::block_isa::tile::{
    ALL_PES, Block, Outcome, Pad, Request, Resolved, Source, View, illegal,
};
use crate::target::block_isa::{FaultKind, Stop};

/// What an operand must be.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Its part in the block, such as `A` or `the bias`.
    pub role: &'static str,
    pub dtype: DType,
    pub rows: u32,
    pub cols: u32,
}

/// A block's local and shared sources, to be taken in order once they are counted.
pub struct Operands<'a> {
    block: &'a Block<'a>,
    local: usize,
    shared: usize,
}

impl<'a> Operands<'a> {
    /// The next local source, which must be in one of `layouts`.
    pub fn local(&mut self, wanted: Wanted, layouts: &[Storage]) -> Result<View<'a>, Stop> {
        let Source { name, tile, complete, .. } = &self.block.sources[self.local];
        self.local += 1;
        let Wanted { role, dtype, rows, cols } = wanted;
        let shape = tile.shape;
        let found = if !complete {
            "holds only some PEs' quarters of its tile".into()
        } else if shape.predicate {
            format!("is a predicate, and {dtype} numbers are needed")
        } else if shape.dtype != dtype {
            format!("holds {}, and {dtype} is needed", shape.dtype)
        } else if !layouts.iter().any(|layout| layout.pto(dtype) == shape.layout) {
            let needed: Vec<_> = layouts.iter().map(|layout| layout.name()).collect();
            format!("is in the {} layout, and {} is needed", order(shape), needed.join(" or "))
        } else if (shape.valid_rows, shape.valid_cols) != (rows, cols) {
            format!("is {}x{}, and {rows}x{cols} is needed", shape.valid_rows, shape.valid_cols)
        } else {
            return Ok(View { name, shape, tile });
        };
        Err(illegal(format_args!("{name} ({role}) {found}")))
    }

    /// The next shared source (`BundleMatrixSharedPrimarySchemaLegal`).
    fn shared(&mut self, wanted: Wanted, transposed: bool) -> Result<View<'a>, Stop> {
        let operand = &self.block.shared[self.shared];
        self.shared += 1;
        let Wanted { role, dtype, rows: valid_rows, cols: valid_cols } = wanted;
        let fault = |found: &str| illegal(format_args!("S{} ({role}) {found}", operand.id));
        if operand.capacity.is_some() {
            return Err(fault("is bound as a destination"));
        }
        let held = operand.current.as_ref().ok_or_else(|| fault("was never written"))?;
        let shape = held.tile.shape;
        let (rows, cols) =
            if transposed { (valid_cols, valid_rows) } else { (valid_rows, valid_cols) };
        let found = if held.allocated & held.initialized != ALL_PES {
            format!("was written by {} of the four PEs", held.initialized.count_ones())
        } else if !held.published {
            "is not published".into()
        } else if shape.dtype != dtype {
            format!("holds {}, and {dtype} is needed", shape.dtype)
        } else if shape.layout != Layout::RowMajor {
            format!("is in the {} layout, and ND is needed", order(shape))
        } else if shape.valid_rows < rows || shape.valid_cols < cols || shape.cols != cols {
            format!(
                "is {}x{} valid in {} columns, and {rows} full rows of {cols} columns are needed",
                shape.valid_rows, shape.valid_cols, shape.cols
            )
        } else {
            let shape = if transposed {
                Shape { rows: shape.cols, cols: shape.rows, layout: Layout::ColumnMajor, ..shape }
            } else {
                shape
            };
            let shape = Shape { valid_rows, valid_cols, ..shape };
            return Ok(View { name: role, shape, tile: &held.tile });
        };
        Err(fault(&found))
    }

    /// One side of the product, and its shape. `transposed` is given if the side is shared.
    fn factor(
        &mut self,
        matrix: Wanted,
        scales: Option<Wanted>,
        layouts: &[Storage],
        transposed: Option<bool>,
    ) -> Result<(Factor<'a>, Shape), Stop> {
        let view = match transposed {
            Some(transposed) => self.shared(matrix, transposed)?,
            None => self.local(matrix, layouts)?,
        };
        let scales = scales.map(|scales| match transposed {
            Some(_) => self.shared(scales, false),
            None => self.local(scales, &[Storage::Nd]),
        });
        Ok((Factor::new(self.block, view, scales.transpose()?)?, view.shape))
    }
}

fn order(shape: Shape) -> &'static str {
    shape.pto_storage().map_or("?", Storage::name)
}

/// Whether A and B come from shared tiles (`TileMatrixSharedSourceCountLegal`).
fn shared_sides(block: &Block, signature: &Signature) -> Result<[bool; 2], Stop> {
    let Signature { m, n, k, .. } = *signature;
    let (left, right) = (signature.left_roles(), signature.right_roles());
    let count = block.shared.len();
    if count == 0 {
        Ok([false; 2])
    } else if signature.variant.vector {
        Err(illegal(format_args!("it takes no shared tile, and the header has {count} B.IOS")))
    } else if count != right.len() && count != left.len() + right.len() {
        let (left, right) = (left.join(", "), right.join(", "));
        Err(illegal(format_args!(
            "its shared tiles are ({right}) or ({left}, {right}), and the header has {count} B.IOS"
        )))
    } else if ![m, n, k].iter().all(|dim| dim.is_power_of_two()) {
        Err(illegal(format_args!(
            "M, N and K are {m}, {n} and {k}, and with a shared operand each must be a power of two"
        )))
    } else {
        Ok([count != right.len(), true])
    }
}

/// The rules that tie C to D. The first compares encodings, not tiles
/// (`BundleMatrixAccumulatorDestinationIndicesDistinct`).
fn check_accumulator(block: &Block, converted: bool) -> Result<(), Stop> {
    let Source { name, tile, .. } = &block.sources[0];
    let destination = block.destinations[0];
    let hand = destination.hand;
    let code = destination.hand as usize;
    if ["t#1", "t#2", "t#3", "t#4"].get(code) == Some(name) {
        return Err(illegal(format_args!(
            "C ({name}) and D (->{hand}) are both encoded as {code}, and the codes must differ"
        )));
    }
    if !converted && tile.bytes.len() != destination.capacity {
        return Err(illegal(format_args!(
            "C ({name}) has {} bytes and D has {}, and without PreQuantMode they must be equal",
            tile.bytes.len(),
            destination.capacity
        )));
    }
    Ok(())
}

/// B.FPATR decides the result's type, mode and saturation. A and B may each have any of `types`.
pub fn resolve(types: &[DType], request: &Request) -> Result<Resolved, Stop> {
    let Some(fields) = request.fixed_point else {
        return Err(FaultKind::BundleControl.because("it needs a B.FPATR, and the header has none"));
    };
    check_right_type(types, request)?;
    let (left, right) = (request.dtype, request.second_type());
    if accumulator(left) != accumulator(right) {
        return Err(illegal(format_args!(
            "A is {left} and B is {right}, and both must be floats, signed or unsigned"
        )));
    }
    QuantMode::of(fields.pre_quant_mode, accumulator(left)).resolve(fields, request)
}

pub fn product(block: &Block, variant: Variant) -> Result<Outcome, Stop> {
    let fields = block.fixed_point.expect("`resolve` requires B.FPATR");
    let signature @ Signature { left, right, m, n, k, .. } = Signature::of(block, variant)?;
    let accumulator = accumulator(left);
    let accumulates = variant.addend == Addend::Accumulator;
    let biased = variant.addend == Addend::Bias;
    let stage = FixedPointStage::new(block, fields, accumulator)?;

    let [left_shared, right_shared] = shared_sides(block, &signature)?;
    for (side, transposed, shared) in
        [("A", fields.transpose_a, left_shared), ("B", fields.transpose_b, right_shared)]
    {
        if transposed && !shared {
            return Err(illegal(format_args!("Trans{side} is set, and {side} is not shared")));
        }
    }
    let mut roles = Vec::from_iter(accumulates.then_some("C"));
    roles.extend(signature.left_roles().iter().filter(|_| !left_shared));
    roles.extend(signature.right_roles().iter().filter(|_| !right_shared));
    roles.extend(biased.then_some("the bias").into_iter().chain(stage.sources()));
    expect_roles("local sources", &roles, block.sources.len())?;
    expect_roles("destinations", &stage.destinations(), block.destinations.len())?;

    let mut operands = Operands { block, local: 0, shared: 0 };
    let wanted = |role, dtype, rows, cols| Wanted { role, dtype, rows, cols };
    let by_rows = [Storage::M16, Storage::M32];
    let start = accumulates.then(|| operands.local(wanted("C", accumulator, m, n), &by_rows));
    let start = start.transpose()?;
    let groups = scale::bytes_along_k(DType::E8M0, k);
    let (a, a_shape) = operands.factor(
        wanted("A", left, m, k),
        variant.scales(left).then(|| wanted("A's scales", DType::E8M0, m, groups)),
        &by_rows,
        left_shared.then_some(fields.transpose_a),
    )?;
    let (b, _) = operands.factor(
        wanted("B", right, k, n),
        variant.scales(right).then(|| wanted("B's scales", DType::E8M0, groups, n)),
        &[Storage::N8],
        right_shared.then_some(fields.transpose_b),
    )?;
    let bias = wanted("the bias", accumulator, 1, n);
    let bias = biased.then(|| operands.local(bias, &[Storage::Nd])).transpose()?;

    // `BundleMatrixCooperativeMLayout`.
    let local_a = a_shape.pto_storage().filter(|_| !left_shared);
    let storage = match (local_a, start.and_then(|start| start.shape.pto_storage())) {
        (Some(a), Some(c)) if a != c => {
            return Err(illegal(format_args!("A is in the {a} layout, and C is in {c}")));
        }
        (Some(storage), _) | (_, Some(storage)) => storage,
        _ if m <= 16 => Storage::M16,
        _ if m <= 32 => Storage::M32,
        _ => return Err(illegal(format_args!("M (LB0) is {m}, and D has at most 32 rows"))),
    };
    if accumulates {
        check_accumulator(block, fields.pre_quant_mode != 0)?;
    }
    let plan = stage.plan(&mut operands, m, n)?;
    let capacity = block.destinations[0].capacity;
    let shape = Shape::cube(storage, block.resolved.to, m, n, capacity)
        .map_err(|rule| FaultKind::TileAllocation.because(format_args!("D: {rule}")))?;

    let start = start.map(|view| view.packed());
    let bias = bias.map(|view| view.packed());
    let product = Product { signature, accumulator, left: a, right: b, start, bias };
    let Totals { elements, mut flags, sums } = product.compute(block, !fields.keeps_sums());
    let maxima = plan.maxima(&elements, &mut flags);
    let result = Pad::Null.surround(shape, capacity, plan.convert(elements, &mut flags));
    Ok(Outcome {
        tiles: [result].into_iter().chain(maxima).collect(),
        flags,
        sums: sums.map(|sums| Sums { finish: plan.into_finish(), ..sums }),
        ..Outcome::default()
    })
}
