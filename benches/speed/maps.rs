//! The rows of single lane maps, beside their peers.

use std::hint::black_box;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::data::tile::element;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Class, Flags, Rounding};

use crate::blocks::{Blocks, bindings, dims};
use crate::data::{self, Signs};
use crate::measure::{Race, TURNS, seconds};
use crate::peers::{self, Peer};

const TILE_BYTES: usize = 64 << 10;
const ROWS: usize = 128;
/// The tiles that take turns as sources, so that no branch predictor learns the data.
const SOURCES: usize = 8;
/// The lanes of the tiles on which flags are compared. A whole source raises nearly every flag.
const PIECE: usize = 128;

/// One operation on tiles of 128 rows.
pub struct Map {
    name: &'static str,
    from: DType,
    to: DType,
    signs: Signs,
    peer: Peer,
    /// The settings under which we make the peer's choices where IEEE 754 leaves one.
    as_peer: &'static str,
    /// What we raise for an infinite operand and the peer does not, if the result type lacks it.
    on_infinity: Flags,
    /// How many steps of the type the peer's results may be off.
    peer_error: u64,
}

const fn map(name: &'static str, from: DType, to: DType, peer: Peer) -> Map {
    Map {
        name,
        from,
        to,
        signs: Signs::Both,
        peer,
        as_peer: "",
        on_infinity: Flags::empty(),
        peer_error: 0,
    }
}

pub const CVT_FP16: Map = map("TCVT", Fp32, Fp16, peers::to_fp16);
pub const CVT_BF16: Map = map("TCVT", Fp32, Bf16, peers::to_bf16);
pub const CVT_S32: Map = Map {
    as_peer: "invalid_integer=nan_largest integer_overflow=clamp",
    ..map("TCVT", Fp32, S32, peers::to_s32)
};
pub const CVT_E4M3: Map = Map {
    as_peer: "tininess=delivered",
    on_infinity: Flags::OF,
    ..map("TCVT", Fp32, E4M3, peers::to_e4m3)
};
pub const ADD_FP16: Map = map("TADD", Fp16, Fp16, peers::add_fp16);
pub const EXP_FP32: Map = Map { peer_error: 1, ..map("TEXP", Fp32, Fp32, peers::exp) };
pub const LOG_FP32: Map =
    Map { peer_error: 1, signs: Signs::Positive, ..map("TLOG", Fp32, Fp32, peers::log) };

impl Map {
    fn lanes(&self) -> usize {
        TILE_BYTES * 8 / self.from.bits() as usize
    }

    fn result_bytes(&self, lanes: usize) -> usize {
        lanes * self.to.bits() as usize / 8
    }

    fn sources(&self) -> Vec<Vec<u8>> {
        let random = &mut Random(1);
        (0..SOURCES).map(|_| data::elements(random, self.from, self.lanes(), self.signs)).collect()
    }

    /// The block on `t#first`, with the next source as any second operand.
    fn block(&self, first: usize, [cols, rows]: [usize; 2], mode: Rounding) -> String {
        let Self { name, from, to, .. } = self;
        let datr = if from == to { String::new() } else { format!("B.DATR {to}, {mode}\n") };
        let sources = [first, first % SOURCES + 1].map(|age| format!("t#{age}"));
        let sources = &sources[..if *name == "TADD" { 2 } else { 1 }];
        let bindings = bindings(Isa::Pto, sources, self.result_bytes(rows * cols));
        format!("BSTART.{name} {from}\n{datr}{}{bindings}BSTOP\n", dims(&[cols, rows]))
    }

    /// One block for each source.
    fn blocks(&self, mode: Rounding) -> Blocks {
        let (mut blocks, cols) = (Blocks::open(Isa::Pto, ""), self.lanes() / ROWS);
        let source = (1..=SOURCES).map(|first| self.block(first, [cols, ROWS], mode));
        blocks.assemble(&String::from_iter(source));
        for tile in self.sources().iter().rev() {
            blocks.push_tile(&format!("type={} rows={ROWS} cols={cols}", self.from), tile);
        }
        blocks
    }

    /// A clock for `peer`, which gives its seconds for each element.
    pub fn clock_of(&self, peer: Peer) -> impl FnMut() -> f64 + use<> {
        let (sources, lanes) = (self.sources(), self.lanes());
        let mut output = vec![0; self.result_bytes(lanes)];
        move || {
            let all = seconds(|| {
                for (index, first) in sources.iter().enumerate() {
                    let operands = [&first[..], &sources[(index + 1) % SOURCES]];
                    black_box(peer(operands, black_box(&mut output)));
                }
            });
            all / (SOURCES * lanes) as f64
        }
    }

    /// Our blocks beside any loop over the same sources.
    pub fn race_with(&self, peer: Peer) -> Race {
        let (mut blocks, items) = (self.blocks(Rounding::Rne), (SOURCES * self.lanes()) as f64);
        Race::run(TURNS, 1, || seconds(|| blocks.run()) / items, self.clock_of(peer))
    }

    pub fn race(&self) -> Race {
        self.check([self.lanes() / ROWS, ROWS]);
        self.check([PIECE, 1]);
        self.race_with(self.peer)
    }

    /// Cuts the sources into tiles of this size, and compares each one's results and flags.
    fn check(&self, size @ [cols, rows]: [usize; 2]) {
        let (mut blocks, sources) = (Blocks::open(Isa::Pto, self.as_peer), self.sources().concat());
        blocks.assemble(&self.block(1, size, Rounding::Rne));
        let shape = format!("type={} rows={rows} cols={cols}", self.from);
        let tiles = Vec::from_iter(sources.chunks(rows * cols * self.from.bits() as usize / 8));
        let mut expected = vec![0; self.result_bytes(rows * cols)];
        for pair in tiles.windows(2) {
            pair.iter().rev().for_each(|tile| blocks.push_tile(&shape, tile));
            let class = |lane| num::classify(self.from, element(pair[0], self.from.bits(), lane));
            let has_infinity = (0..rows * cols).any(|lane| class(lane) == Class::Infinite);
            let flags = (self.peer)([pair[0], pair[1]], &mut expected)
                | self.on_infinity.when(has_infinity);
            assert_eq!(blocks.run_for_flags(), flags, "{} to {}: flags", self.name, self.to);
            assert_same(self.to, &blocks.tile("u#1"), &expected, self.peer_error);
        }
    }

    /// The slowest mode of a conversion, and its time over that of RNE.
    pub fn slowest_mode(&self) -> (Rounding, f64) {
        let mut nearest = self.blocks(Rounding::Rne);
        let slowdowns = Rounding::ALL[1..].iter().map(|&mode| {
            let mut other = self.blocks(mode);
            let rne = || seconds(|| nearest.run());
            (mode, Race::run(TURNS / 4, 0, rne, || seconds(|| other.run())).ratio())
        });
        slowdowns.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    }
}

/// Compares our elements with a peer's, which has its own NaNs and may be `error` steps off.
pub fn assert_same(dtype: DType, ours: &[u8], peers: &[u8], error: u64) {
    for lane in 0..peers.len() * 8 / dtype.bits() as usize {
        let [ours, peers] = [ours, peers].map(|tile| element(tile, dtype.bits(), lane));
        let agree = match num::ulp_distance(dtype, ours, peers) {
            Some(steps) => ours == peers || (1..=error).contains(&steps),
            None => num::is_nan(dtype, ours) && num::is_nan(dtype, peers),
        };
        assert!(agree, "{dtype} lane {lane}: {ours:x}, and the peer has {peers:x}");
    }
}
