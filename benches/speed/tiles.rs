//! Tile operations as whole blocks through `step`, beside their peers.

use std::hint::black_box;

use tilecosim::base::random::Random;
use tilecosim::data::tile::{Shape, Storage, element};
use tilecosim::kernel::simd::Vectors;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Rounding};
use tilecosim::{Cosim, Isa, Status};

use crate::measure::{Race, seconds};
use crate::peers::{self, Peer};

const TILE_BYTES: usize = 64 << 10;
/// The tiles that take turns as sources, so that no branch predictor learns the data.
const SOURCES: usize = 8;
const TURNS: usize = 40;

/// Standard-normal values, of which 1% are zeros, infinities, NaNs, subnormals or the largest.
fn data(random: &mut Random, dtype: DType, bytes: usize) -> Vec<u8> {
    let (float, size) = (dtype.float().unwrap(), dtype.bits() as usize / 8);
    let specials = [0, dtype.infinity().unwrap(), dtype.nan().unwrap(), 3, dtype.largest()];
    let mut next = || {
        if random.below(100) == 0 {
            return random.pick(&specials) | random.bits() & float.sign;
        }
        let [u, v] = [(); 2].map(|()| (1 + random.below(1 << 53)) as f64 / (1u64 << 53) as f64);
        let normal = (-2.0 * u.ln()).sqrt() * (std::f64::consts::TAU * v).cos();
        num::convert(Fp64, dtype, normal.to_bits(), &Env::DEFAULT).value
    };
    (0..bytes / size).flat_map(|_| next().to_le_bytes().into_iter().take(size)).collect()
}

/// An instance, and the words of the blocks that it runs.
struct Blocks {
    cosim: Cosim,
    words: Vec<(u64, u64)>,
    pc: u64,
}

impl Blocks {
    fn new(isa: Isa, options: &str, source: &str) -> Self {
        let revision = isa.revision().unwrap();
        let program = tilecosim::program::assemble(revision, source, "bench").unwrap();
        let words = program.words(revision).map(|(_, word, bytes)| (word, bytes as u64)).collect();
        let cosim = Cosim::open(&format!("isa={isa} out=none {options}")).unwrap();
        Self { cosim, words, pc: 0x1000 }
    }

    /// Steps and completes each word. A trap would be a mismatch.
    fn run(&mut self) {
        for &(word, bytes) in &self.words {
            assert_eq!(self.cosim.step(0, self.pc, word, 0).unwrap(), Status::Ok);
            assert_eq!(self.cosim.complete(0).unwrap(), Status::Ok, "{}", self.cosim.message());
            self.pc += bytes;
        }
    }

    fn push_tile(&mut self, shape: &str, bytes: &[u8]) {
        self.cosim.create_tile("t", shape).unwrap();
        self.cosim.write_tile("t#1", 0, bytes).unwrap();
    }

    fn tile(&self, name: &str) -> Vec<u8> {
        let mut bytes = vec![0; self.cosim.tile_size(name).unwrap()];
        self.cosim.read_tile(name, 0, &mut bytes).unwrap();
        bytes
    }
}

/// A TCVT or a TADD on tiles of 128 rows.
pub struct Map {
    from: DType,
    to: DType,
    peer: Peer,
}

pub const CVT_FP16: Map = Map { from: Fp32, to: Fp16, peer: peers::to_fp16 };
pub const CVT_BF16: Map = Map { from: Fp32, to: Bf16, peer: peers::to_bf16 };
pub const CVT_S32: Map = Map { from: Fp32, to: S32, peer: peers::to_s32 };
pub const CVT_E4M3: Map = Map { from: Fp32, to: E4M3, peer: peers::to_e4m3 };
pub const ADD_FP16: Map = Map { from: Fp16, to: Fp16, peer: peers::add_fp16 };

impl Map {
    fn lanes(&self) -> usize {
        TILE_BYTES * 8 / self.from.bits() as usize
    }

    fn result_bytes(&self) -> usize {
        self.lanes() * self.to.bits() as usize / 8
    }

    fn sources(&self) -> Vec<Vec<u8>> {
        let random = &mut Random(1);
        (0..SOURCES).map(|_| data(random, self.from, TILE_BYTES)).collect()
    }

    /// One block for each source, with the next source as any second operand.
    fn blocks(&self, mode: Rounding) -> Blocks {
        let (Self { from, to, .. }, cols) = (self, self.lanes() / 128);
        let block = |first: usize| {
            let (start, second) = match from == to {
                true => (format!("TADD, {from}"), format!("t#{}, ", first % SOURCES + 1)),
                false => (format!("TCVT, {from}\n B.DATR {to}, {mode}"), String::new()),
            };
            format!(
                "BSTART.VEC {start}\n B.DIM zero, {cols}, ->lb0\n B.DIM zero, 128, ->lb1
                 B.IOT t#{first}, {second}mask=1000, last, ->u<{}KB>\n BSTOP\n",
                self.result_bytes() >> 10
            )
        };
        let source = String::from_iter((1..=SOURCES).map(block));
        let mut blocks = Blocks::new(Isa::Pto, "tile_capacity=0 observe=trap", &source);
        for tile in self.sources().iter().rev() {
            blocks.push_tile(&format!("type={from} rows=128 cols={cols}"), tile);
        }
        blocks
    }

    fn run_peer(&self, sources: &[Vec<u8>], output: &mut [u8]) {
        for (index, first) in sources.iter().enumerate() {
            black_box((self.peer)([first, &sources[(index + 1) % SOURCES]], black_box(output)));
        }
    }

    pub fn race(&self) -> Race {
        let (mut blocks, sources) = (self.blocks(Rounding::Rne), self.sources());
        let mut output = vec![0; self.result_bytes()];
        let peer = || seconds(|| self.run_peer(&sources, &mut output));
        let race = Race::run(TURNS, SOURCES * self.lanes(), || seconds(|| blocks.run()), peer);

        // The peers have their own NaNs, and their own integers for what is out of range.
        let (ours, bits) = (blocks.tile("u#1"), self.to.bits());
        for lane in 0..self.lanes() {
            let [ours, peers] = [&ours, &output].map(|tile| element(tile, bits, lane));
            let both_nan = num::is_nan(self.to, ours) && num::is_nan(self.to, peers);
            let clamped = self.to == S32 && [S32.largest(), S32.lowest()].contains(&peers);
            assert!(ours == peers || both_nan || clamped, "lane {lane}: {ours:x}, peer {peers:x}");
        }
        race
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

    /// The bare kernel at one vector level, beside the peer.
    pub fn race_kernel(&self, level: Vectors) -> Race {
        let (sources, env) = (self.sources(), &Env::DEFAULT);
        let [mut ours, mut peers] = [(); 2].map(|()| vec![0; self.result_bytes()]);
        let mut kernel = || {
            for (index, first) in sources.iter().enumerate() {
                let pair = [&first[..], &sources[(index + 1) % SOURCES]];
                let flags = match self.from == self.to {
                    true => level.map(num::Op::Add, self.from, &pair, &mut ours, env),
                    false => level.convert(self.from, self.to, first, &mut ours, env),
                };
                black_box(flags.unwrap());
            }
        };
        let peer = || seconds(|| self.run_peer(&sources, &mut peers));
        Race::run(TURNS / 2, SOURCES * self.lanes(), || seconds(&mut kernel), peer)
    }
}

/// TMATMUL in linx-0.56, where one block can have 128 rows. Items are multiply-adds.
pub fn matmul_fp16() -> Race {
    const BLOCK: &str = "BSTART.CUBE TMATMUL, FP16
        B.DIM zero, 128, ->lb0\n B.DIM zero, 128, ->lb1\n B.DIM zero, 128, ->lb2
        B.IOT [t#2.reuse, t#1.reuse], last ->acc<64KB>\n BSTOP";
    let mut blocks = Blocks::new(Isa::Linx, "matrix_multiply_add=fused observe=trap", BLOCK);
    let random = &mut Random(2);
    let [a, b] = [Storage::Nz, Storage::Zn].map(|storage| {
        let (matrix, mut tile) = (data(random, Fp16, 2 * 128 * 128), vec![0; 2 * 128 * 128]);
        Shape::holding(Fp16, storage.linx(Fp16), 128, 128).unpack(&matrix, &mut tile);
        blocks.push_tile(&format!("type=FP16 rows=128 cols=128 layout={storage}"), &tile);
        matrix
    });
    let mut output = vec![0; TILE_BYTES];
    let peer = || seconds(|| _ = black_box(peers::matmul_fp16([&a, &b], &mut output)));
    let race = Race::run(TURNS, 128 * 128 * 128, || seconds(|| blocks.run()), peer);
    let acc = Shape::holding(Fp32, Storage::Nz.fractals(16, 16), 128, 128);
    assert!(acc.pack(&blocks.tile("acc")) == output, "the peer's product differs");
    race
}
