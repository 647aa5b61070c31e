//! `tilecosim layout`: the permutation of a layout conversion, as JSON or as grids.

use std::io::Write;

use crate::cli::common::{Exit, Outcome};
use tilecosim::base::text;
use tilecosim::data::tile::{Conversion, Layout, Shape, Storage};
use tilecosim::num::DType;
use tilecosim::{Error, Isa, Result};

/// The largest tile of any target.
const MAX_BYTES: usize = 512 << 10;
/// A grid shows this many rows and columns at most.
const GRID_SIDE: u32 = 32;

#[derive(clap::Args)]
pub struct Args {
    /// A value of B.DATR's Layout field, such as ND2NZ
    conversion: Conversion,
    /// The width of an element: 4, 8, 16, 32 or 64
    #[arg(long, default_value = "16", value_parser = small_number)]
    bits: u32,
    /// The type of an element, in place of --bits; E8M0 has its own ZZ and NN fractals
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "bits")]
    dtype: Option<DType>,
    /// The tile's rows [default: two fractals]
    #[arg(long, value_parser = small_number)]
    rows: Option<u32>,
    /// The tile's columns [default: two fractals]
    #[arg(long, value_parser = small_number)]
    cols: Option<u32>,
    /// The target: linx-0.56 (the default, but for CUBE layouts) or pto-0.58.3
    #[arg(long)]
    isa: Option<Isa>,
    /// Print one array: the source offset of each destination element
    #[arg(long)]
    json: bool,
}

fn small_number(digits: &str) -> Result<u32> {
    let value = u32::try_from(text::number(digits)?).ok().filter(|&value| value > 0);
    value.ok_or_else(|| Error::usage(format_args!("it is not between 1 and {}", u32::MAX)))
}

impl Args {
    fn element_type(&self) -> Result<DType> {
        self.dtype.or(DType::unsigned(self.bits)).ok_or_else(|| {
            Error::usage(format_args!("--bits is 4, 8, 16, 32 or 64, not {}", self.bits))
        })
    }

    /// The shapes of the source and the destination.
    fn shapes(&self) -> Result<[Shape; 2]> {
        let conversion @ Conversion { from, to } = self.conversion;
        let cube = [from, to].into_iter().find(|storage| storage.is_cube());
        let isa = self.isa.unwrap_or(if cube.is_some() { Isa::Pto } else { Isa::Linx });
        let has = |decode: fn(u8) -> _| (0..32).any(|code| decode(code) == Some(conversion));
        let layout: fn(Storage, DType) -> Layout = match isa {
            Isa::Linx if has(Conversion::linx) => Storage::linx,
            Isa::Pto if has(Conversion::pto) => Storage::pto,
            _ => return Err(Error::usage(format_args!("{isa} has no layout {conversion}"))),
        };
        let dtype = self.element_type()?;
        let layouts = [from, to].map(|storage| layout(storage, dtype));
        let [first, second] = layouts.map(Layout::fractal);
        let fractals_down = if cube.is_some() { 1 } else { 2 };
        let rows = self.rows.unwrap_or(fractals_down * first.0.max(second.0).max(2));
        let cols = self.cols.unwrap_or(2 * first.1.max(second.1).max(2));
        let plain = Shape::holding(dtype, Layout::RowMajor, rows, cols);
        if plain.storage_bytes() > MAX_BYTES as u64 {
            return Err(Error::limit(format_args!(
                "{rows}x{cols} elements of {} bits exceed the largest tile, {MAX_BYTES} bytes",
                dtype.bits()
            )));
        }
        if let Some(storage) = cube {
            Shape::cube(storage, dtype, rows, cols, MAX_BYTES).map_err(Error::usage)?;
        }
        let shapes = layouts.map(|layout| Shape { layout, ..plain });
        for (shape, storage) in shapes.iter().zip([from, to]) {
            shape.check(MAX_BYTES).map_err(|rule| Error::usage(rule).at(storage))?;
        }
        Ok(shapes)
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let [source, destination] = args.shapes()?;
    if args.json {
        let mut permutation = vec![0; source.rows as usize * source.cols as usize];
        for row in 0..source.rows {
            for col in 0..source.cols {
                permutation[destination.index(row, col)] = source.index(row, col);
            }
        }
        writeln!(out, "{}", serde_json::Value::from(permutation))?;
    } else {
        let (rows, cols, bits) = (source.rows, source.cols, source.element_bits());
        writeln!(out, "{}: {rows}x{cols} elements of {bits} bits.", args.conversion)?;
        writeln!(out, "Each grid is the matrix, and each number is that element's offset.")?;
        draw(out, "Source", args.conversion.from, &source)?;
        draw(out, "Destination", args.conversion.to, &destination)?;
    }
    Ok(Outcome::Passed)
}

/// Draws the offsets of a tile's first rows and columns, with rules between its fractals.
fn draw(out: &mut dyn Write, role: &str, storage: Storage, shape: &Shape) -> std::io::Result<()> {
    write!(out, "\n{role}, {storage}")?;
    let (height, width) = match shape.layout.fractal() {
        (1, 1) => (shape.rows, shape.cols),
        (height, width) => {
            write!(out, ", in {height}x{width} fractals")?;
            (height, width)
        }
    };
    let (rows, cols) = (shape.rows.min(GRID_SIDE), shape.cols.min(GRID_SIDE));
    if (rows, cols) != (shape.rows, shape.cols) {
        write!(out, " (the first {rows}x{cols}; --json gives all)")?;
    }
    writeln!(out, ":")?;
    let digits = shape.index(rows - 1, cols - 1).to_string().len();
    for row in 0..rows {
        let cell = |col| {
            let rule = if col > 0 && col % width == 0 { " |" } else { "" };
            format!("{rule} {:digits$}", shape.index(row, col))
        };
        let line: String = (0..cols).map(cell).collect();
        if row > 0 && row % height == 0 {
            writeln!(out, " {}", "-".repeat(line.len() - 1))?;
        }
        writeln!(out, "{line}")?;
    }
    Ok(())
}
