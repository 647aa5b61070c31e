//! A machine that assembles and runs one block at a time, and a writer of such blocks.

use std::fmt::{Display, Write};

use tilecosim::Isa;
use tilecosim::data::Bits;
use tilecosim::data::record::{Effects, Instruction, Step, TileWrite};
use tilecosim::num::DType;
use tilecosim::program::assemble;
use tilecosim::settings::Settings;
use tilecosim::target::{self, Machine};

pub const BOTH: [Isa; 2] = [Isa::Pto, Isa::Linx];
/// Where operands are put, and where results are stored.
pub const IN: u64 = 0x1_0000;
pub const OUT: u64 = 0x2_0000;
/// The lanes of a tile made by [`Bench::row`].
pub const LANES: usize = 256;

/// An element, or `None` for a don't-care.
pub type Cell = Option<u64>;

pub fn known(values: impl IntoIterator<Item = u64>) -> Vec<Cell> {
    values.into_iter().map(Some).collect()
}

/// Little-endian `bits`-wide elements, the low bits of a byte first.
pub fn pack(bits: usize, values: &[u64]) -> Vec<u8> {
    if bits >= 8 {
        return values.iter().flat_map(|value| value.to_le_bytes()[..bits / 8].to_vec()).collect();
    }
    let byte = |part: &[u64]| part.iter().rfold(0, |byte, &value| byte << bits | value as u8);
    values.chunks(8 / bits).map(byte).collect()
}

pub fn unpack(bits: usize, bytes: &[u8]) -> Vec<u64> {
    if bits >= 8 {
        let word = |part: &[u8]| part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        return bytes.chunks(bits / 8).map(word).collect();
    }
    let part = |byte: u8, shift| u64::from(byte >> shift) % (1 << bits);
    bytes.iter().flat_map(|&byte| (0..8).step_by(bits).map(move |at| part(byte, at))).collect()
}

/// The elements of `bytes`, each of which must be all known or all unknown.
fn cells(bits: usize, bytes: &[u8], unknown: &[u8]) -> Vec<Cell> {
    let masks = unpack(bits, unknown).into_iter().chain(std::iter::repeat(0));
    let cell = |(value, mask): (u64, u64)| {
        assert!(mask == 0 || mask.count_ones() as usize == bits, "{mask:#x} is partly unknown");
        (mask == 0).then_some(value)
    };
    unpack(bits, bytes).into_iter().zip(masks).map(cell).collect()
}

/// What a block did.
#[derive(Debug)]
pub struct Done(pub Effects);

impl Done {
    /// All of destination `index` in storage order.
    pub fn cells(&self, index: usize, bits: usize) -> Vec<Cell> {
        let run = self.0.tiles[index].runs().next().unwrap();
        cells(bits, run.bytes, run.unknown)
    }

    /// The first `count` elements of the first destination, with their unknown bits cleared.
    pub fn bits(&self, bits: usize, count: usize) -> Vec<(u64, u64)> {
        let run = self.0.tiles[0].runs().next().unwrap();
        let masks = unpack(bits, run.unknown).into_iter().chain(std::iter::repeat(0));
        let pairs = unpack(bits, run.bytes).into_iter().zip(masks).take(count);
        pairs.map(|(value, mask)| (value & !mask, mask)).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        let names = self.0.tiles.iter().map(|write| match write {
            TileWrite::Whole { name, .. } => name.as_str(),
            TileWrite::Beats(_) => unreachable!("the model writes whole tiles"),
        });
        names.collect()
    }

    pub fn flags(&self) -> u64 {
        let Bits { value, unknown } = self.0.flags.unwrap_or_default();
        assert_eq!(unknown, 0);
        value
    }
}

/// Checks that a block stopped, and that the message has `rule`.
#[track_caller]
pub fn assert_stops(result: Result<Done, String>, rule: &str) {
    let message = result.map(|_| ()).expect_err(rule);
    assert!(message.contains(rule), "`{message}` does not say `{rule}`");
}

pub struct Bench {
    pub isa: Isa,
    pub machine: Box<dyn Machine>,
    /// The argument of the last trap.
    pub argument: u64,
}

impl Bench {
    /// `settings` are `NAME=VALUE` pairs with spaces between them.
    pub fn new(isa: Isa, settings: &str) -> Self {
        let mut values = Settings::new(isa);
        settings.split_whitespace().for_each(|pair| values.assign(pair).unwrap());
        Self { isa, machine: target::machine(&values), argument: 0 }
    }

    pub fn pto(settings: &str) -> Self {
        Self::new(Isa::Pto, settings)
    }

    pub fn linx(settings: &str) -> Self {
        Self::new(Isa::Linx, settings)
    }

    /// A machine with every type that the revision may have, and room for any number of tiles.
    pub fn roomy(isa: Isa) -> Self {
        Self::new(isa, if isa == Isa::Pto { "tile_types=asl tile_capacity=0" } else { "" })
    }

    pub fn set(&mut self, register: &str, value: u64) {
        self.machine.set_reg(self.isa.reg_named(register).unwrap(), value).unwrap();
    }

    pub fn write(&mut self, at: u64, bits: usize, values: &[u64]) {
        self.machine.memory_mut().write(at, &pack(bits, values), &[]);
    }

    /// Writes elements to memory, some of them as don't-cares.
    pub fn write_cells(&mut self, at: u64, bits: usize, cells: &[Cell]) {
        let ones = u64::MAX >> (64 - bits);
        let (values, masks): (Vec<_>, Vec<_>) =
            cells.iter().map(|cell| cell.map_or((0, ones), |value| (value, 0))).unzip();
        self.machine.memory_mut().write(at, &pack(bits, &values), &pack(bits, &masks));
    }

    pub fn read(&self, at: u64, bits: usize, count: usize) -> Vec<Cell> {
        let mut bytes = vec![0; count * bits / 8];
        let unknown = self.machine.memory().read(at, &mut bytes);
        cells(bits, &bytes, &unknown)
    }

    /// All of a tile register in storage order.
    pub fn tile(&self, name: &str, bits: usize) -> Vec<Cell> {
        let tile = self.machine.tile(name).unwrap();
        cells(bits, &tile.bytes, &tile.unknown)
    }

    pub fn assemble(&self, text: &str) -> Vec<(u64, usize)> {
        let revision = self.isa.revision().unwrap();
        let program = assemble(revision, text, text).unwrap_or_else(|error| panic!("{error}"));
        program.words(revision).map(|(_, word, bytes)| (word, bytes)).collect()
    }

    /// Runs a header and a BSTOP. The error is the message of a fault or of an error.
    pub fn run(&mut self, header: &str) -> Result<Done, String> {
        self.run_words(&self.assemble(&format!("{header}\nBSTOP")))
    }

    /// Runs the words of one block. If it stops, checks that it changed no tile, flag or data.
    pub fn run_words(&mut self, words: &[(u64, usize)]) -> Result<Done, String> {
        let (before, mut step) = (self.machine.fork(), Step { detailed: true, ..Step::default() });
        for &(value, bytes) in words {
            step.clear();
            let word = Instruction::Word { value, bytes: bytes as u8 };
            let message = match (self.machine.step(&word, &mut step), &step.own.trap) {
                (Err(error), _) => error.to_string(),
                (_, Some(trap)) => {
                    self.argument = trap.argument.value;
                    format!("{}: {}", trap.kind, trap.rule)
                }
                _ => continue,
            };
            let state = |machine: &dyn Machine| {
                let window = |at| {
                    let mut bytes = vec![0; 8192];
                    (machine.memory().read(at, &mut bytes), bytes)
                };
                (machine.tiles(), machine.status(), [0, IN, OUT].map(window))
            };
            assert!(state(&*self.machine) == state(&*before), "`{message}` left a change");
            assert!(!step.block.writes(), "`{message}` reports results");
            self.machine = before;
            return Err(message);
        }
        assert!(step.ended_block);
        Ok(Done(step.block))
    }

    /// Starts writing a block.
    pub fn block(&mut self, name: &str, dtype: impl Display) -> Block<'_> {
        let text = format!("BSTART.{name} {dtype}\n");
        Block { bench: self, text, mask: "1111", sources: Vec::new(), results: Vec::new() }
    }

    /// Loads a new T tile of `size` bytes from `values`, which fill the valid region of `dims`.
    pub fn load(&mut self, dtype: DType, dims: &[usize], size: usize, values: &[u64]) {
        self.load_cells(dtype, dims, size, &known(values.iter().copied()));
    }

    pub fn load_cells(&mut self, dtype: DType, dims: &[usize], size: usize, cells: &[Cell]) {
        let bits = dtype.bits() as usize;
        self.write_cells(IN, bits, cells);
        let stride = (dims[0] * bits / 8) as u64;
        let mut dims = dims.to_vec();
        if self.isa == Isa::Linx && bits == 4 {
            dims.iter_mut().step_by(2).for_each(|columns| *columns = columns.div_ceil(2));
        }
        self.block("TLOAD", dtype).dims(&dims).scalars(&[IN, stride]).to("t", size).done();
    }

    /// Loads a tile that is one row of [`LANES`] columns.
    pub fn row(&mut self, dtype: DType, values: &[u64]) {
        self.load(dtype, &[values.len(), 1, LANES], row_bytes(dtype), values);
    }

    /// A block on new one-row tiles that hold `operands`. It still lacks its destination.
    pub fn lanes(&mut self, name: &str, dtype: DType, operands: &[&[u64]]) -> Block<'_> {
        operands.iter().for_each(|values| self.row(dtype, values));
        let sources: Vec<_> = (1..=operands.len()).rev().map(|age| format!("t#{age}")).collect();
        self.block(name, dtype).dims(&[operands[0].len(), 1, LANES]).from(&sources.join(" "))
    }

    /// The valid results and the flags of a lane map whose result has its operands' type.
    pub fn map(
        &mut self,
        name: &str,
        dtype: DType,
        operands: &[&[u64]],
        scalars: &[u64],
    ) -> (Vec<Cell>, u64) {
        let done =
            self.lanes(name, dtype, operands).scalars(scalars).to("u", row_bytes(dtype)).done();
        (done.cells(0, dtype.bits() as usize)[..operands[0].len()].to_vec(), done.flags())
    }
}

pub fn row_bytes(dtype: DType) -> usize {
    LANES * dtype.bits() as usize / 8
}

/// A block's assembly text, in the syntax of the bench's revision.
#[must_use]
pub struct Block<'a> {
    bench: &'a mut Bench,
    text: String,
    mask: &'static str,
    sources: Vec<String>,
    results: Vec<String>,
}

fn size_name(bytes: usize) -> String {
    if bytes < 1024 { format!("{bytes}B") } else { format!("{}KB", bytes / 1024) }
}

impl Block<'_> {
    pub fn line(mut self, line: impl Display) -> Self {
        writeln!(self.text, "{line}").unwrap();
        self
    }

    /// A B.DATR with these operands, unless there are none.
    pub fn datr(self, operands: impl Display) -> Self {
        let operands = operands.to_string();
        if operands.is_empty() { self } else { self.line(format_args!("B.DATR {operands}")) }
    }

    /// LB0, LB1 and LB2, as far as they are given.
    pub fn dims(self, sizes: &[usize]) -> Self {
        let set =
            |block: Self, (lb, size)| block.line(format_args!("B.DIM zero, {size}, ->lb{lb}"));
        sizes.iter().enumerate().fold(self, set)
    }

    /// Puts `values` in a0, a1 and a2, and names those in a B.IOR.
    pub fn scalars(self, values: &[u64]) -> Self {
        let names = &["a0", "a1", "a2"][..values.len()];
        names.iter().zip(values).for_each(|(name, &value)| self.bench.set(name, value));
        if values.is_empty() {
            self
        } else {
            self.line(format_args!("B.IOR [{}]", names.join(",")))
        }
    }

    pub fn mask(self, mask: &'static str) -> Self {
        Self { mask, ..self }
    }

    /// Sources with spaces between them. PTO, which keeps every source, ignores `.reuse`.
    pub fn from(mut self, sources: &str) -> Self {
        let suffix = if self.bench.isa == Isa::Pto { "" } else { ".reuse" };
        self.sources.extend(sources.split_whitespace().map(|name| name.replace(".reuse", suffix)));
        self
    }

    pub fn to(mut self, hand: &str, bytes: usize) -> Self {
        self.results.push(format!("->{hand}<{}>", size_name(bytes)));
        self
    }

    pub fn read_shared(self, id: u8) -> Self {
        let mask = self.mask;
        self.line(format_args!("B.IOS S{id}, mask={mask}"))
    }

    pub fn write_shared(self, id: u8, bytes: usize) -> Self {
        let mask = self.mask;
        self.line(format_args!("B.IOS mask={mask}, ->S{id}<{}>", size_name(bytes)))
    }

    /// The header, with two sources in each B.IOT and the results in the last ones.
    pub fn text(&self) -> String {
        let (Self { bench, mask, sources, results, .. }, mut text) = (self, self.text.clone());
        let words = results.len().max(sources.len().div_ceil(2));
        for word in 0..words {
            let pair = sources.chunks(2).nth(word).unwrap_or_default().join(", ");
            let last = if word + 1 == words { ", last" } else { "" };
            let result = (word + results.len()).checked_sub(words).map_or("", |it| &results[it]);
            let comma = |operand: &str| if operand.is_empty() { "" } else { ", " };
            let (first, second) = (comma(&pair), comma(result));
            text += &match bench.isa {
                Isa::Pto => format!("B.IOT {pair}{first}mask={mask}{last}{second}{result}\n"),
                _ => format!("B.IOT [{pair}]{last} {result}\n"),
            };
        }
        text
    }

    pub fn run(self) -> Result<Done, String> {
        let text = self.text();
        self.bench.run(&text)
    }

    #[track_caller]
    pub fn done(self) -> Done {
        self.run().unwrap()
    }

    #[track_caller]
    pub fn stops(self, rule: &str) {
        assert_stops(self.run(), rule);
    }
}
