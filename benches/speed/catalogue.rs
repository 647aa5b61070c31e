//! Every operation of the catalogue but products, transfers and sorts, in every type of 32 bits or
//! fewer, each on 16,384 elements.

use std::collections::HashMap;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::base::text::same_name;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Op};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::tile::map::{Input, Lane, Map};
use tilecosim::target::block_isa::tile::rearrange::Rearrangement::*;
use tilecosim::target::block_isa::tile::special::Special::*;
use tilecosim::target::block_isa::tile::{Catalogue, Entry, Family};

use crate::blocks::{Blocks, bindings, dims};
use crate::data::{self, Signs};
use crate::maps::EXP_FP32;
use crate::measure::{Race, TURNS, once, seconds};
use crate::peers;

const SIDE: usize = 128;
const ELEMENTS: usize = SIDE * SIDE;
/// The sets of operands that take turns.
const SETS: usize = 4;
/// Each round times the slowest so many cases again, and takes the best of so many turns.
const ROUNDS: [(usize, usize); 2] = [(usize::MAX, 6), (200, 30)];
/// How many cases are then raced.
const FINALISTS: usize = 8;

/// The settings under which a revision takes the most types.
fn widest(isa: Isa) -> &'static str {
    if isa == Isa::Pto { "tile_types=asl other_to_e8m0=allow" } else { "" }
}

/// What a source holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contents {
    Numbers(DType, Signs),
    RowNumbers,
}

/// The tiles of each kind, made once.
#[derive(Default)]
struct Store(HashMap<Contents, Vec<Vec<u8>>>);

impl Store {
    fn tile(&mut self, contents: Contents, index: usize) -> &[u8] {
        let random = &mut Random(5);
        let make = |_| match contents {
            Contents::Numbers(dtype, signs) => data::elements(random, dtype, ELEMENTS, signs),
            Contents::RowNumbers => data::shuffled_rows(random, SIDE),
        };
        &self.0.entry(contents).or_insert_with(|| (0..SETS).map(make).collect())[index % SETS]
    }
}

/// The operands and the result of one block.
struct Operands {
    /// Each source, with the words of its shape but the type.
    sources: Vec<(Contents, String)>,
    scalars: Vec<u64>,
    dims: Vec<usize>,
    result_bits: usize,
}

#[derive(Clone, Copy)]
struct Case {
    isa: Isa,
    entry: &'static Entry,
    from: DType,
    to: DType,
}

impl Case {
    /// Those of PTO, and of the operations that only LinxISA has.
    fn all() -> Vec<Self> {
        let mut cases: Vec<Self> = Vec::new();
        for isa in [Isa::Pto, Isa::Linx] {
            let mut settings = Settings::new(isa);
            widest(isa).split_whitespace().for_each(|word| settings.assign(word).unwrap());
            let catalogue = Catalogue::of(&settings).unwrap();
            for operation in catalogue.cases() {
                let (entry, (from, to)) =
                    (catalogue.find(operation.name).unwrap(), operation.types.unwrap());
                let is_left_out = matches!(
                    entry.family,
                    Family::Matrix(_) | Family::Memory(_) | Family::Special(Sort | Merge)
                );
                let covers = |known: &Self| {
                    known.entry.name == entry.name
                        && (known.isa != isa || (known.from, known.to) == (from, to))
                };
                if !is_left_out
                    && from.bits().max(to.bits()) <= 32
                    && !cases.iter().rev().any(covers)
                {
                    cases.push(Self { isa, entry, from, to });
                }
            }
        }
        cases
    }

    fn name(&self) -> String {
        let to = if self.to == self.from { String::new() } else { format!(" to {}", self.to) };
        format!("{} {}{to}", self.entry.name, self.from)
    }

    fn operands(&self) -> Operands {
        let Self { entry, from, to, .. } = *self;
        let needs_positive = matches!(
            entry.family,
            Family::Map(Map::Lanes(_, Lane::Kernel(Op::Sqrt | Op::Rsqrt | Op::Log)))
        );
        let signs = if needs_positive || to == E8M0 { Signs::Positive } else { Signs::Both };
        let numbers = Contents::Numbers(from, signs);
        let tile = |contents, rows: usize, cols| (contents, format!("rows={rows} cols={cols}"));
        let whole = tile(numbers, SIDE, SIDE);
        let inner = (numbers, format!("{} valid_rows={1} valid_cols={1}", whole.1, SIDE - 1));
        let scalar = |dtype| num::convert(U8, dtype, 3, &Env::DEFAULT).value;
        let with = |sources: &[(Contents, String)], scalars: &[u64]| Operands {
            sources: sources.to_vec(),
            scalars: scalars.to_vec(),
            dims: vec![SIDE, SIDE],
            result_bits: ELEMENTS * to.bits() as usize,
        };
        match entry.family {
            Family::Map(map) => {
                let sources = Vec::from_iter(map.inputs().iter().filter_map(|input| match input {
                    Input::Tile => Some(whole.clone()),
                    Input::PerRow => Some(tile(numbers, SIDE, 1)),
                    Input::PerColumn => Some(tile(numbers, 1, SIDE)),
                    Input::Scalar => None,
                }));
                let usual =
                    with(&sources, &Vec::from_iter((0..entry.scalars).map(|_| scalar(from))));
                match map {
                    Map::Compare(_) => Operands { result_bits: ELEMENTS, ..usual },
                    _ => usual,
                }
            }
            Family::Reduce(_) => {
                Operands { result_bits: SIDE * to.bits() as usize, ..with(&[whole], &[]) }
            }
            Family::Rearrange(Concatenate) => {
                let half = tile(numbers, SIDE, SIDE / 2);
                Operands { dims: vec![SIDE; 3], ..with(&[half.clone(), half], &[]) }
            }
            Family::Rearrange(Extract) => {
                Operands { dims: vec![SIDE - 1, SIDE - 1, SIDE], ..with(&[whole], &[1, 1]) }
            }
            Family::Rearrange(Insert) => with(&[whole, inner], &[1, 1]),
            Family::Rearrange(FillPadding) => with(&[inner], &[0]),
            Family::Rearrange(Gather | Scatter) => {
                with(&[whole, tile(Contents::RowNumbers, SIDE, SIDE)], &[])
            }
            Family::Special(Sequence) => Operands { dims: vec![ELEMENTS], ..with(&[], &[3, 0]) },
            Family::Special(Triangle) => with(&[], &[0, 0]),
            Family::Special(Histogram) => {
                let filter = tile(Contents::Numbers(U8, signs), SIDE, 1);
                Operands { dims: Vec::new(), ..with(&[tile(numbers, 64, 256), filter], &[]) }
            }
            Family::Special(Quantize | Dequantize) => with(&[whole], &[scalar(Fp32), 3]),
            Family::Special(Partial(_)) => with(&[whole, inner], &[]),
            _ => with(&[whole], &[]),
        }
    }

    /// One block for each set of operands, after a first run that warms what it uses.
    fn blocks(&self, store: &mut Store) -> Blocks {
        let Self { isa, entry, from, to } = *self;
        let Operands { sources, scalars, dims: sizes, result_bits } = self.operands();
        let mut blocks = Blocks::open(isa, widest(isa));
        let mut names = Vec::new();
        for (set, place) in (0..SETS).flat_map(|set| (0..sources.len()).map(move |it| (set, it))) {
            let (contents, shape) = &sources[place];
            let dtype = if let Contents::Numbers(dtype, _) = *contents { dtype } else { U32 };
            blocks.push_tile(&format!("type={dtype} {shape}"), store.tile(*contents, set + place));
            names.push(format!("t#{}", SETS * sources.len() - names.len()));
        }
        let mut header = format!("BSTART.{} {from}\n", entry.name);
        let names_result = match entry.family {
            Family::Special(Histogram) => true,
            Family::Reduce(_) => false,
            _ => from != to,
        };
        if names_result {
            header += &format!("B.DATR {to}\n");
        }
        header += &dims(&sizes);
        let registers = &["a0", "a1"][..scalars.len()];
        for (name, value) in registers.iter().zip(scalars) {
            blocks.cosim.write_reg(name, value).unwrap();
        }
        if !registers.is_empty() {
            header += &format!("B.IOR [{}]\n", registers.join(","));
        }
        let selects = matches!(entry.family, Family::Map(Map::Select(_)));
        if selects {
            let mask = bindings(isa, &names[..2], ELEMENTS / 8).replace("->u", "->m");
            let compare = format!("BSTART.TCMP {from}\nB.DATR LT\n{}{mask}BSTOP", dims(&sizes));
            blocks.assemble(&compare);
            blocks.run();
        }
        let block = |set: usize| {
            let mut names = names[set * sources.len()..][..sources.len()].to_vec();
            names.splice(..0, selects.then(|| "m#1".to_string()));
            format!("{header}{}BSTOP\n", bindings(isa, &names, result_bits / 8))
        };
        blocks.assemble(&String::from_iter((0..SETS).map(block)));
        blocks.run();
        blocks
    }
}

/// Each case with its seconds for an element, the slowest first.
fn ranking(store: &mut Store) -> Vec<(Case, f64)> {
    let mut times = Vec::from_iter(Case::all().into_iter().map(|case| (case, f64::INFINITY)));
    for (count, turns) in ROUNDS {
        for (case, best) in times.iter_mut().take(count) {
            let mut blocks = case.blocks(store);
            let turn = |_| once(|| blocks.run()) / (SETS * ELEMENTS) as f64;
            *best = (0..turns).map(turn).fold(*best, f64::min);
        }
        times.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    times
}

/// The slowest case, beside a loop of `expf`.
pub fn slowest_op() -> Race {
    let store = &mut Store::default();
    let cases = ranking(store);
    let races = cases[..FINALISTS].iter().map(|(case, _)| {
        let mut blocks = case.blocks(store);
        let ours = || seconds(|| blocks.run()) / (SETS * ELEMENTS) as f64;
        let note = format!("{}, of {} cases", case.name(), cases.len());
        Race { note, ..Race::run(TURNS / 2, 1, ours, EXP_FP32.clock_of(peers::exp)) }
    });
    races.min_by(|a, b| a.ratio().total_cmp(&b.ratio())).unwrap()
}

/// Prints the rate of each case, the slowest first.
pub fn list() {
    for (case, time) in ranking(&mut Store::default()) {
        println!("{:36}{:8.0} million elements a second", case.name(), 1e-6 / time);
    }
}

/// Runs one case for some seconds, for a profiler.
pub fn repeat(name: &str) {
    let Some(case) = Case::all().into_iter().find(|case| same_name(&case.name(), name)) else {
        eprintln!("error: {name} is not one of the cases that --list prints");
        std::process::exit(2);
    };
    let mut blocks = case.blocks(&mut Store::default());
    let best = (0..500).map(|_| seconds(|| blocks.run())).fold(f64::INFINITY, f64::min);
    println!("{name}: {:.0} million elements a second", (SETS * ELEMENTS) as f64 * 1e-6 / best);
}
