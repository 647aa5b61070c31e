//! `eval` and the stateless hooks answer as the block of the same operation does.
//!
//! The cases are spelled out here and not taken from the catalogue, so one that it forgot counts.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType;
use tilecosim::settings::Settings;

use crate::bench::*;
use crate::convert::MODES;
use crate::oracle::{landmarks, noise};

/// The lanes of each block.
const COUNT: usize = 8;

/// Each operation of `eval`, with its block and its number of operands.
const OPERATIONS: [(&str, &str, usize); 18] = [
    ("add", "TADD", 2),
    ("sub", "TSUB", 2),
    ("mul", "TMUL", 2),
    ("div", "TDIV", 2),
    ("min", "TMIN", 2),
    ("max", "TMAX", 2),
    ("fma", "TFMA", 3),
    ("sqrt", "TSQRT", 1),
    ("exp", "TEXP", 1),
    ("log", "TLOG", 1),
    ("recip", "TRECIP", 1),
    ("rsqrt", "TRSQRT", 1),
    ("EQ", "TCMP", 2),
    ("NE", "TCMP", 2),
    ("LT", "TCMP", 2),
    ("LE", "TCMP", 2),
    ("GT", "TCMP", 2),
    ("GE", "TCMP", 2),
];

/// Each RMode and Sat, as `eval` and as B.DATR spell them.
fn controls() -> impl Iterator<Item = (String, String)> {
    ["NONE"].into_iter().chain(MODES).flat_map(|mode| {
        let field = if mode == "NONE" { String::new() } else { format!(", {mode}") };
        [(format!("{mode} 0"), field.clone()), (format!("{mode} 1"), field + ", sat")]
    })
}

/// Legal elements that are not zero, since an integer divisor of zero faults a block.
fn operands(random: &mut Random, dtype: DType) -> Vec<u64> {
    let mut values = landmarks(dtype).to_vec();
    values.extend(noise(random, dtype.bits() as usize, COUNT));
    let padding = dtype.float().map_or(0, |float| float.padding);
    let legal = values.into_iter().map(|bits| bits >> padding << padding);
    let legal = legal.filter(|&bits| bits != 0 && dtype.is_encoding(bits));
    legal.collect::<Vec<_>>().into_iter().cycle().take(COUNT).collect()
}

struct Pair {
    bench: Bench,
    settings: Settings,
    /// How many blocks ran and were compared.
    compared: usize,
}

impl Pair {
    fn new(isa: Isa, assignments: &str) -> Self {
        let mut settings = Settings::new(isa);
        assignments.split_whitespace().for_each(|pair| settings.assign(pair).unwrap());
        Self { bench: Bench::new(isa, assignments), settings, compared: 0 }
    }

    /// What `eval` answers for each lane and the OR of the flags, unless it says `illegal`.
    fn eval(&self, question: &str, operands: &[Vec<u64>]) -> Option<(Vec<Cell>, u64)> {
        let mut results = (Vec::new(), 0);
        for lane in 0..COUNT {
            let words: String = operands.iter().map(|it| format!(" {:x}", it[lane])).collect();
            let answer = self.settings.eval(&format!("{question}{words}")).unwrap();
            let (value, flags) = answer.split_once(' ')?;
            results.0.push(u64::from_str_radix(value, 16).ok());
            results.1 |= u64::from_str_radix(flags, 16).unwrap();
        }
        Some(results)
    }

    /// Every conversion is either refused by both, or gives the same bits and flags.
    fn compare_conversions(&mut self, random: &mut Random) {
        for &from in DType::ALL {
            let values = [operands(random, from)];
            self.bench.row(from, &values[0]);
            let pairs = if self.bench.isa == Isa::Linx && from.bits() == 4 { 2 } else { 1 };
            for &to in DType::ALL {
                for (words, fields) in controls() {
                    let block = self.bench.block("TCVT", from);
                    let block = block.datr(format_args!("NORM, {to}, Null{fields}"));
                    let block = block.dims(&[COUNT / pairs, 1, LANES / pairs]).from("t#1.reuse");
                    let done = block.to("u", row_bytes(to)).run().ok();
                    let expected = done.map(|done| lanes(&done, to.bits()));
                    let question = format!("cvt {from} {to} {words}");
                    assert_eq!(self.eval(&question, &values), expected, "{question} {values:x?}");
                    self.compared += usize::from(expected.is_some());
                }
            }
        }
    }

    /// Every other block that runs gives what `eval` does. `eval` also answers for the types and
    /// modes that no block can ask for.
    fn compare_arithmetic(&mut self, random: &mut Random) {
        for &dtype in DType::ALL {
            let values = [(); 3].map(|()| {
                let mut values = operands(random, dtype);
                values.rotate_left(random.below(COUNT as u64) as usize);
                values
            });
            values.iter().rev().for_each(|values| self.bench.row(dtype, values));
            for (op, name, arity) in OPERATIONS {
                if name == "TFMA" && self.bench.isa == Isa::Linx {
                    continue;
                }
                let sources = ["t#1.reuse", "t#2.reuse", "t#3.reuse"][..arity].join(" ");
                let (cmode, bits) = match name {
                    "TCMP" => (format!(", {op}"), 1),
                    _ => (String::new(), dtype.bits()),
                };
                for (words, fields) in controls() {
                    let block = self.bench.block(name, dtype);
                    let block = block.datr(format_args!("NORM, Null{cmode}{fields}"));
                    let block = block.dims(&[COUNT, 1, LANES]).from(&sources);
                    // The first is the plain block. If its type is refused, so are the others.
                    let Ok(done) = block.to("u", row_bytes(dtype)).run() else { break };
                    let question = format!("{op} {dtype} {words}");
                    let answers = self.eval(&question, &values[..arity]);
                    assert_eq!(answers, Some(lanes(&done, bits)), "{question} {values:x?}");
                    self.compared += 1;
                }
            }
        }
    }
}

fn lanes(done: &Done, bits: u32) -> (Vec<Cell>, u64) {
    (done.cells(0, bits as usize)[..COUNT].to_vec(), done.flags())
}

fn conversions_agree(isa: Isa, assignments: &str, legal_pairs: usize) {
    let mut pair = Pair::new(isa, assignments);
    pair.compare_conversions(&mut Random(1));
    assert_eq!(pair.compared, legal_pairs * 16);
}

#[test]
fn eval_equals_every_conversion_of_pto() {
    // Only three types convert to E8M0.
    conversions_agree(Isa::Pto, "", 25 * 24 + 3);
}

#[test]
fn eval_equals_every_conversion_of_linx_with_its_own_defaults() {
    let defaults = "implicit_saturation=integers default_rounding=RUP default_integer_rounding=RNA";
    conversions_agree(Isa::Linx, defaults, 25 * 25);
}

#[test]
#[ignore = "a longer sweep"]
fn eval_equals_every_conversion_under_other_settings() {
    conversions_agree(Isa::Pto, "other_to_e8m0=allow flush_results=yes integer_flags=yes", 25 * 25);
    for saturation in ["none", "small_floats", "all"] {
        conversions_agree(Isa::Linx, &format!("implicit_saturation={saturation}"), 25 * 25);
    }
}

#[test]
fn eval_equals_every_block_of_arithmetic() {
    // 13 operations take 16 types, and the 5 functions take the 8 floats among them.
    for (isa, assignments, blocks) in [
        (Isa::Pto, "tile_types=asl", 13 * 16 + 5 * 8),
        (Isa::Linx, "implicit_saturation=all default_rounding=RTZ", 12 * 16 + 5 * 8),
        (Isa::Linx, "stray_attributes=apply", (12 * 16 + 5 * 8) * 16),
    ] {
        let mut pair = Pair::new(isa, assignments);
        pair.compare_arithmetic(&mut Random(2));
        assert_eq!(pair.compared, blocks, "{isa} {assignments}");
    }
}

#[test]
fn linx_saturates_implicitly_and_makes_e8m0_from_any_type() {
    let settings = Pair::new(Isa::Linx, "implicit_saturation=integers").settings;
    assert_eq!(&settings.eval("cvt FP32 S8 NONE 0 300.0").unwrap()[..2], "7f");
    assert_eq!(settings.eval("cvt S32 E8M0 NONE 0 4").unwrap(), "81 00");
}
