//! Seeded random blocks: none panics, a stop changes nothing, and a result fits its shape.

use std::collections::BTreeSet;
use std::sync::Arc;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::data::record::TileWrite;
use tilecosim::data::tile::Storage::{Dn, M16, Nd, Nz};
use tilecosim::data::tile::{Shape, Tile};
use tilecosim::isa::{self, TileOperation};
use tilecosim::num::DType::{self, *};
use tilecosim::target::block_isa::tile::Entry;

use crate::bench::*;
use crate::layouts;
use crate::oracle::*;

/// A tile of any shape that the backdoor accepts, empty ones and odd sizes included.
fn odd_tile(random: &mut Random, dtype: DType) -> Arc<Tile> {
    let layout = random.pick(&[Nd, Nd, Nd, Dn, Nz, M16]).pto(dtype);
    let [rows, cols] = [(); 2].map(|()| random.pick(&[0, 1, 1, 2, 3, 16]));
    let shape =
        Shape { predicate: random.below(8) == 0, ..Shape::holding(dtype, layout, rows, cols) };
    let size = shape.storage_bytes().max(random.pick(&[0, 3, 128, 512])) as usize;
    Arc::new(Tile { shape, bytes: vec![8; size], unknown: Vec::new() })
}

/// Runs a block that is close to legal, on fresh operands, now and then with a bit flipped.
fn attempt(bench: &mut Bench, random: &mut Random, operation: &TileOperation) -> bool {
    let linx = bench.isa == Isa::Linx;
    let entry = Entry::find(bench.isa.revision().unwrap(), operation.name).unwrap();
    let dtype = random.pick(if linx { entry.linx_types } else { entry.asl_types });
    let cols = random.pick(&[1, 1, 2, 16, 32, if linx { 24 } else { 8 }]);
    let dims = [1 + random.below(cols as u64) as usize, random.pick(&[1, 1, 2, 4]), cols];
    let size = random.pick(&[128, 512, 1024]);
    let (sources, results) =
        entry.tiles.unwrap_or((random.below(3) as usize, random.below(2) as usize));

    for _ in 0..sources {
        let dtype = if random.below(6) == 0 { random.pick(&[U32, S64, U8]) } else { dtype };
        let mut cells = known(noise(random, dtype.bits() as usize, 256));
        match random.below(4) {
            0 => cells.iter_mut().step_by(3).for_each(|cell| *cell = None),
            1 | 2 => cells.fill(Some(8)),
            _ => {}
        }
        bench.write_cells(IN, dtype.bits() as usize, &cells);
        let _ = bench.block("TLOAD", dtype).dims(&dims).scalars(&[IN, 16]).to("t", size).run();
    }
    if random.below(6) == 0 {
        let name = random.pick(&["t#1", "t#2", "m#1", "s0", "acc"]);
        bench.machine.set_tile(name, odd_tile(random, dtype)).unwrap();
    }
    if random.below(4) == 0 && sources > 1 {
        let _ = bench.block("TCMPS", dtype).dims(&dims).from("t#1.reuse").to("m", size).run();
    }
    let mut names: Vec<_> = (1..=sources).rev().map(|age| format!("t#{age}")).collect();
    if sources > 1 && random.below(3) == 0 {
        names[random.pick(&[0, sources - 1])] = "m#1.reuse".into();
    }

    let mut block = bench.block(&operation.spelling(), dtype).from(&names.join(" "));
    if random.below(3) == 0 {
        let layouts: Vec<_> = layouts::CODES.split(' ').filter(|&name| name != "-").collect();
        let layout =
            random.pick(if linx { &layouts } else { &["ND2DN", "ND2NZ", "ND2N8", "M162ND"] });
        let (other, pad) = (random.pick(DType::ALL), random.pick(&["Zero", "Max", "Null"]));
        let operands =
            [pad.into(), format!("{other}, {pad}"), format!("{layout}, DTYPE_NONE, {pad}")];
        block = block.datr(&operands[random.below(3) as usize]);
    }
    let scalars = [(); 2].map(|()| random.pick(&[0, 1, 8, 64, OUT, u64::MAX - 7, 1 << 63]));
    block = block
        .dims(&dims[..random.pick(&[0, 2, 3, 3, 3])])
        .scalars(&scalars[..entry.scalars.min(2)]);
    for _ in 0..results {
        block = block.to(if linx && random.below(9) == 0 { "acc" } else { "u" }, size);
    }
    if entry.shared && random.below(3) > 0 {
        block = block.mask(random.pick(&["1111", "1111", "1100", "0001"]));
        let id = random.pick(&[0, 0, 1, 255]);
        block =
            if random.below(2) == 0 { block.write_shared(id, size) } else { block.read_shared(id) };
    }
    let text = block.text() + "BSTOP";
    let mut words = bench.assemble(&text);
    if random.below(3) == 0 {
        let index = random.below(words.len() as u64 - 1) as usize;
        words[index].0 ^= 1 << (15 + random.below(17));
    }
    let Ok(done) = bench.run_words(&words) else { return false };
    for write in done.0.tiles {
        let TileWrite::Whole { name, tile } = write else { unreachable!() };
        assert_eq!(tile.shape.check(tile.bytes.len()), Ok(()), "{text}");
        assert!([0, tile.bytes.len()].contains(&tile.unknown.len()), "{text}");
        assert_eq!(bench.machine.tile(&name).unwrap(), tile, "{text}");
    }
    true
}

/// The operations that completed at least once in `rounds` tries each.
fn sweep(isa: Isa, seed: u64, rounds: usize) -> BTreeSet<&'static str> {
    let (mut random, mut completed) = (Random(seed), BTreeSet::new());
    let operations = isa::operations().iter().filter(|it| it.is_in(isa.revision().unwrap()));
    for _ in 0..rounds {
        let settings = match isa {
            Isa::Pto => ["tile_types=asl", "tile_types=asl store_order=first stray_bits=allow"],
            _ => ["", "stray_attributes=apply transfer_layouts=any zero_divisor=unknown"],
        };
        let mut bench = Bench::new(isa, random.pick(&settings));
        for operation in operations.clone() {
            if attempt(&mut bench, &mut random, operation) {
                completed.insert(operation.name);
            }
        }
    }
    completed
}

#[test]
fn random_blocks_never_panic_and_most_operations_complete() {
    for (isa, least) in [(Isa::Pto, 80), (Isa::Linx, 75)] {
        let completed = sweep(isa, 12, 25);
        assert!(completed.len() >= least, "{isa}: only {} completed", completed.len());
    }
}

#[test]
#[ignore = "a longer sweep"]
fn many_random_blocks_never_panic() {
    for isa in BOTH {
        assert!(sweep(isa, 13, 2000).len() >= 80);
    }
}
