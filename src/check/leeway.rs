//! The tolerance of a vector block. Its results are not those of one function, so each element that
//! depends on an approximation comes with a range of its own.

use std::sync::Arc;

use crate::data::memory::Memory;
use crate::data::record::{Effects, Leeway, Spot, TileWrite};
use crate::data::{Bits, ByteRun, Spans};

/// What some runs of bytes leave behind.
struct Delivered {
    values: Memory,
    /// A 1 for each byte that they give.
    present: Memory,
}

impl Delivered {
    fn of<'a>(runs: impl Iterator<Item = ByteRun<'a>>) -> Self {
        let (mut values, mut present) = (Memory::default(), Memory::default());
        for run in runs {
            values.write(run.at, run.bytes, run.unknown);
            present.write(run.at, &vec![1; run.bytes.len()], &[]);
        }
        Self { values, present }
    }

    /// An element, if all of it came with no unknown bit.
    fn element(&self, at: u64, size: usize) -> Option<Bits> {
        let (mut value, mut present) = ([0; 8], [1; 8]);
        let unknown = self.values.read(at, &mut value[..size]);
        self.present.read(at, &mut present[..size]);
        (unknown.is_empty() && present == [1; 8]).then(|| u64::from_le_bytes(value).into())
    }
}

/// Whether two known values differ, and only as far as `leeway` allows.
fn is_excused(leeway: &Leeway, expected: Bits, actual: Bits) -> bool {
    let mask = leeway.dtype.mask();
    expected.unknown | actual.unknown | (expected.value ^ actual.value) & !mask == 0
        && expected != actual
        && leeway.admits(expected.value & mask)
        && leeway.admits(actual.value & mask)
}

/// The expected effects of a vector block, with the DUT's value in each element that is excused. An
/// exact comparison with them then finds all that is not.
pub struct Adjusted {
    pub effects: Effects,
    /// How many elements were changed.
    pub in_tiles: u64,
    pub in_stores: u64,
    pub in_regs: u64,
}

impl Adjusted {
    pub fn of(expected: &Effects, actual: &Effects) -> Self {
        let tiles = |effects: &Effects, output: usize| {
            Delivered::of(effects.tiles.get(output).into_iter().flat_map(TileWrite::runs))
        };
        let sides = |output| [tiles(expected, output), tiles(actual, output)];
        let of_tiles: Vec<_> = (0..expected.tiles.len()).map(sides).collect();
        let mut of_stores = [expected, actual].map(|effects| Delivered::of(effects.stores.runs()));
        let excused = |[expected, actual]: &[Delivered; 2], at: u64, leeway: &Leeway| {
            let given = actual.element(at, leeway.bytes())?;
            is_excused(leeway, expected.element(at, leeway.bytes())?, given)
                .then(|| given.value.to_le_bytes())
        };

        let mut new = Self { effects: expected.clone(), in_tiles: 0, in_stores: 0, in_regs: 0 };
        for (&spot, leeway) in expected.body.iter().flat_map(|body| &body.leeways) {
            let size = leeway.bytes();
            match spot {
                Spot::Tile(output, at) => {
                    if let Some(TileWrite::Whole { tile, .. }) = new.effects.tiles.get_mut(output)
                        && let Some(bytes) = excused(&of_tiles[output], at, leeway)
                    {
                        Arc::make_mut(tile).bytes[at as usize..][..size]
                            .copy_from_slice(&bytes[..size]);
                        new.in_tiles += 1;
                    }
                }
                Spot::Memory(at) => {
                    if let Some(bytes) = excused(&of_stores, at, leeway) {
                        of_stores[0].values.write(at, &bytes[..size], &[]);
                        new.in_stores += 1;
                    }
                }
                Spot::Reg(reg) => {
                    if let Some(write) = new.effects.regs.iter_mut().rfind(|it| it.reg == reg)
                        && let Some(given) = actual.regs.iter().rfind(|it| it.reg == reg)
                        && is_excused(leeway, write.bits, given.bits)
                    {
                        write.bits = given.bits;
                        new.in_regs += 1;
                    }
                }
            }
        }
        if new.in_stores > 0 {
            new.effects.stores = with_values(&expected.stores, &of_stores[0].values);
        }
        new
    }
}

/// The same runs, with the values that `memory` holds. A byte that comes twice still does.
fn with_values(stores: &Spans, memory: &Memory) -> Spans {
    let mut changed = Spans::default();
    for run in stores.runs() {
        let mut bytes = vec![0; run.bytes.len()];
        let unknown = memory.read(run.at, &mut bytes);
        changed.push(run.at, &bytes, &unknown);
    }
    changed
}
