//! One block with its sources, in either revision.

use tilecosim::Isa;

use crate::bench::{Bench, Done, dims};
use crate::oracle::Matrix;

/// The size of every source, and of a result unless a test says otherwise.
pub const SIZE: usize = 4096;

pub const BOTH: [Isa; 2] = [Isa::Pto, Isa::Linx];

/// LB0 to LB2 for a matrix as it is loaded.
pub fn usual(rows: usize, cols: usize) -> Vec<usize> {
    vec![cols, rows, cols.next_power_of_two()]
}

/// The elements of destination 0 outside its valid region, by rows.
pub fn padding(done: &Done) -> Vec<Option<u64>> {
    let shape = done.tiles[0].shape;
    let places = (0..shape.rows).flat_map(|row| (0..shape.cols).map(move |col| (row, col)));
    let outside = places.filter(|&(row, col)| row >= shape.valid_rows || col >= shape.valid_cols);
    let elements: Vec<_> =
        outside.map(|(row, col)| done.stored(0, shape.index(row, col))).collect();
    assert!(!elements.is_empty(), "the tile is full");
    elements
}

/// Element `offset` of destination `index`: its known bits, and which are unknown.
pub fn partly(done: &Done, index: usize, offset: usize) -> (u64, u64) {
    let tile = &done.tiles[index];
    let read = |bytes| tilecosim::data::tile::element(bytes, tile.shape.dtype.bits(), offset);
    (read(&tile.bytes) & !read(&tile.unknown), read(&tile.unknown))
}

#[derive(Clone)]
pub struct Op {
    isa: Isa,
    settings: String,
    start: String,
    datr: String,
    dims: Vec<usize>,
    scalars: Vec<u64>,
    sources: Vec<Matrix>,
    sizes: Vec<usize>,
    spread: bool,
}

/// A PTO block with the type and the usual LBs of its first source.
pub fn op(name: &str, sources: &[&Matrix]) -> Op {
    let Matrix { dtype, rows, cols, .. } = *sources[0];
    let sources = sources.iter().copied().cloned().collect();
    Op { dims: usual(rows, cols), sources, ..bare(&format!("{name}, {dtype}")) }
}

/// A PTO block with no source and no LB. `start` is the operation and its type.
pub fn bare(start: &str) -> Op {
    Op {
        isa: Isa::Pto,
        settings: String::new(),
        start: start.into(),
        datr: String::new(),
        dims: Vec::new(),
        scalars: Vec::new(),
        sources: Vec::new(),
        sizes: vec![SIZE],
        spread: false,
    }
}

impl Op {
    pub fn on(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    pub fn settings(self, settings: &str) -> Self {
        Self { settings: settings.into(), ..self }
    }

    pub fn datr(self, fields: &str) -> Self {
        Self { datr: format!("B.DATR {fields}\n"), ..self }
    }

    pub fn dims(self, dims: &[usize]) -> Self {
        Self { dims: dims.into(), ..self }
    }

    pub fn scalars(self, scalars: &[u64]) -> Self {
        Self { scalars: scalars.into(), ..self }
    }

    /// The size of each result, in bytes.
    pub fn sizes(self, sizes: &[usize]) -> Self {
        Self { sizes: sizes.into(), ..self }
    }

    /// Puts the sources and the result in separate B.IOTs.
    pub fn spread(self) -> Self {
        Self { spread: true, ..self }
    }

    fn binding(&self, sources: &[String], last: bool, size: Option<usize>) -> String {
        let last = if last { ", last" } else { "" };
        let size = size.map(|size| match size {
            ..1024 => format!("->u<{size}B>"),
            _ => format!("->u<{}KB>", size / 1024),
        });
        let sources = sources.join(", ");
        match self.isa {
            Isa::Linx => format!("B.IOT [{sources}]{last} {}\n", size.unwrap_or_default()),
            _ => {
                let parts = [sources, format!("mask=1111{last}"), size.unwrap_or_default()];
                let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
                format!("B.IOT {}\n", parts.join(", "))
            }
        }
    }

    /// Runs it on a new machine. A block that fails must leave the tiles as they were.
    pub fn try_run(&self) -> Result<Done, String> {
        let mut bench = Bench::new(self.isa, &self.settings);
        for matrix @ Matrix { dtype, rows, cols, .. } in &self.sources {
            let start = if self.isa == Isa::Linx { "TMA TLOAD," } else { "TLOAD" };
            let result = self.binding(&[], true, Some(SIZE)).replace("->u", "->t");
            let shape = dims(&usual(*rows, *cols));
            bench.load_with(matrix, &format!("BSTART.{start} {dtype}\n{shape}{result}"));
        }
        let mut header = format!("BSTART.TEPL {}\n{}{}", self.start, self.datr, dims(&self.dims));
        let mut sources: Vec<_> =
            (1..=self.sources.len()).rev().map(|back| format!("t#{back}")).collect();
        if self.spread {
            header += &self.binding(&std::mem::take(&mut sources), false, None);
        }
        for (index, &size) in self.sizes.iter().enumerate() {
            let last = index + 1 == self.sizes.len();
            header += &self.binding(&std::mem::take(&mut sources), last, Some(size));
        }
        let before = bench.machine.tiles();
        let result = bench.block(&header, &self.scalars);
        assert!(result.is_ok() || bench.machine.tiles() == before, "{result:?} changed a tile");
        result
    }

    #[track_caller]
    pub fn run(&self) -> Done {
        self.try_run().unwrap_or_else(|message| panic!("{}: {message}", self.start))
    }

    /// The valid region of the first result, and the flags.
    #[track_caller]
    pub fn answer(&self) -> (Vec<u64>, u64) {
        let done = self.run();
        (done.bits(0), done.flags())
    }

    #[track_caller]
    pub fn faults(&self, rule: &str) {
        crate::bench::assert_fault(self.try_run(), rule);
    }
}
