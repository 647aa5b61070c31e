//! A machine that assembles and runs one block at a time.

use std::sync::Arc;

use tilecosim::Isa;
use tilecosim::data::Bits;
use tilecosim::data::record::{Instruction, Reg, Step, TileWrite};
use tilecosim::data::tile::{Tile, element};
use tilecosim::program::assemble;
use tilecosim::settings::Settings;
use tilecosim::target::{self, Machine};

use crate::oracle::Matrix;

const DATA: u64 = 0x10_0000;

/// What a block wrote.
#[derive(Debug)]
pub struct Done {
    pub tiles: Vec<Arc<Tile>>,
    pub raised: Bits,
}

impl Done {
    /// The element at `offset` in destination `index`, unless it is a don't-care.
    pub fn stored(&self, index: usize, offset: usize) -> Option<u64> {
        let Tile { shape, bytes, unknown } = &*self.tiles[index];
        let known = unknown.is_empty() || element(unknown, shape.dtype.bits(), offset) == 0;
        known.then(|| element(bytes, shape.dtype.bits(), offset))
    }

    /// The valid region of destination `index`, by rows.
    pub fn elements(&self, index: usize) -> Vec<Option<u64>> {
        let shape = self.tiles[index].shape;
        let row = |row| (0..shape.valid_cols).map(move |col| shape.index(row, col));
        (0..shape.valid_rows).flat_map(row).map(|offset| self.stored(index, offset)).collect()
    }

    pub fn bits(&self, index: usize) -> Vec<u64> {
        self.elements(index).into_iter().map(|bits| bits.expect("a don't-care")).collect()
    }

    pub fn flags(&self) -> u64 {
        assert_eq!(self.raised.unknown, 0);
        self.raised.value
    }
}

#[track_caller]
pub fn assert_fault(result: Result<Done, String>, rule: &str) {
    let message = result.map(|_| ()).expect_err(rule);
    assert!(message.contains(rule), "`{message}` does not say `{rule}`");
}

/// The words that set LB0, LB1 and LB2.
pub fn dims(sizes: &[usize]) -> String {
    sizes.iter().enumerate().map(|(lb, size)| format!("B.DIM zero, {size}, ->lb{lb}\n")).collect()
}

pub struct Bench {
    isa: Isa,
    pub machine: Box<dyn Machine>,
}

impl Bench {
    /// `settings` are `NAME=VALUE` pairs with spaces between them.
    pub fn new(isa: Isa, settings: &str) -> Self {
        let mut values = Settings::new(isa);
        settings.split_whitespace().for_each(|pair| values.assign(pair).unwrap());
        Self { isa, machine: target::machine(&values) }
    }

    pub fn pto(settings: &str) -> Self {
        Self::new(Isa::Pto, settings)
    }

    pub fn linx(settings: &str) -> Self {
        Self::new(Isa::Linx, settings)
    }

    /// Runs a header, with a B.IOR for `scalars`. The error is the message of a fault or an error.
    pub fn block(&mut self, header: &str, scalars: &[u64]) -> Result<Done, String> {
        let mut source = header.to_owned();
        for (index, &value) in scalars.iter().enumerate() {
            self.machine.set_reg(Reg(2 + index as u32), value).unwrap();
        }
        if !scalars.is_empty() {
            source += &format!("\nB.IOR [{}]", ["a0", "a1", "a2"][..scalars.len()].join(", "));
        }
        let revision = self.isa.revision().unwrap();
        let program = assemble(revision, &format!("{source}\nBSTOP"), &source).unwrap();
        let mut step = Step::default();
        for (_, value, bytes) in program.words(revision) {
            step.clear();
            let word = Instruction::Word { value, bytes: bytes as u8 };
            self.machine.step(&word, &mut step).map_err(|error| error.to_string())?;
            if let Some(trap) = &step.own.trap {
                return Err(format!("{}: {}", trap.kind, trap.rule));
            }
        }
        let tiles = step.block.tiles.iter().map(|write| match write {
            TileWrite::Whole { tile, .. } => tile.clone(),
            TileWrite::Beats(_) => unreachable!("the model writes whole tiles"),
        });
        Ok(Done { tiles: tiles.collect(), raised: step.block.flags.unwrap_or_default() })
    }

    /// Runs a TLOAD header on `matrix`, which it first writes to memory by rows.
    pub fn load_with(&mut self, matrix: &Matrix, header: &str) {
        let pitch = matrix.cols.next_multiple_of(2);
        let stride = pitch * matrix.dtype.bits() as usize / 8;
        let [bytes, unknown] = matrix.image(matrix.rows * stride, |row, col| row * pitch + col);
        self.machine.memory_mut().write(DATA, &bytes, &unknown);
        self.block(header, &[DATA, stride as u64]).unwrap();
    }

    /// PTO: loads a 4 KB tile in the layout ND, M16, M32 or N8.
    pub fn load(&mut self, matrix: &Matrix, layout: &str, hand: &str) {
        let Matrix { dtype, rows, cols, .. } = *matrix;
        let shape = match layout {
            "ND" => dims(&[cols, rows, cols.next_power_of_two()]),
            _ => format!("B.DATR ND2{layout}, DTYPE_NONE, Null\n{}", dims(&[cols, rows])),
        };
        let header = format!("BSTART.TLOAD {dtype}\n{shape}B.IOT mask=1111, last, ->{hand}<4KB>");
        self.load_with(matrix, &header);
    }
}
