//! One vector block as a program, and one instruction as a function of its lanes.

use std::collections::BTreeSet;
use std::sync::Arc;

use tilecosim::Isa;
use tilecosim::data::Bits;
use tilecosim::data::record::{Effects, Step, TileWrite, Trap};
use tilecosim::data::tile::{Shape, Tile, element, set_element};
use tilecosim::num::DType;
use tilecosim::settings::Settings;
use tilecosim::target::{End, Runner};

pub fn settings(assignments: &str) -> Settings {
    let mut settings = Settings::new(Isa::Linx);
    assignments.split_whitespace().for_each(|assignment| settings.assign(assignment).unwrap());
    settings
}

/// A program of one block. Lines are separated by `;`, and `header` lacks its B.TEXT. The step of
/// a byte access may be written like the others, as `lc0<<0`.
pub fn program(header: &str, body: &str) -> String {
    format!(
        "{header}; B.TEXT body; C.BSTART.STD DIRECT, done; C.BSTOP; body: {body}; L.BSTOP; \
         done: C.BSTOP"
    )
    .replace(';', "\n")
    .replace("lc0<<0", "lc0")
}

/// The header of a VPAR block of so many lanes, with one result of 1 KiB.
pub fn vpar(lanes: u32) -> String {
    format!("BSTART.VPAR VS16; B.DIM zero, {lanes}, ->lb0; B.IOT [], last ->t<1KB>")
}

/// The mnemonics that `handlers` run, in lower case and less the prefix.
pub fn mnemonics(handlers: &[&str]) -> BTreeSet<String> {
    let forms = tilecosim::isa::forms().iter().filter(|form| handlers.contains(&form.handler));
    forms.map(|form| form.mnemonic[2..].to_lowercase()).collect()
}

pub struct Rig {
    pub runner: Runner,
}

impl Rig {
    pub fn new(assignments: &str, header: &str, body: &str) -> Self {
        let source = program(header, body);
        let runner = Runner::assemble(&settings(assignments), &source, "test.s");
        Self { runner: runner.unwrap_or_else(|error| panic!("{error}\n{source}")) }
    }

    /// Pushes a tile of `bits`-wide elements onto T.
    pub fn tile(mut self, bits: u32, values: &[u64]) -> Self {
        let size = (values.len() * bits as usize / 8).next_power_of_two().max(128);
        let mut bytes = vec![0; size];
        (0..).zip(values).for_each(|(index, &value)| set_element(&mut bytes, bits, index, value));
        let shape = Shape::shapeless(DType::U8, size as u32);
        let tile = Tile { shape, bytes, unknown: Vec::new() };
        self.runner.machine.set_tile("t", Arc::new(tile)).unwrap();
        self
    }

    pub fn with(mut self, name: &str, value: u64) -> Self {
        self.runner.machine.set_reg(Isa::Linx.reg_named(name).unwrap(), value).unwrap();
        self
    }

    pub fn memory(mut self, at: u64, bytes: &[u8]) -> Self {
        self.runner.machine.memory_mut().write(at, bytes, &[]);
        self
    }

    pub fn reg(&self, name: &str) -> u64 {
        self.runner.machine.reg(Isa::Linx.reg_named(name).unwrap()).unwrap()
    }

    /// The bytes at `at`, and their unknown bits if there are any.
    pub fn bytes(&self, at: u64, length: usize) -> (Vec<u8>, Vec<u8>) {
        let mut bytes = vec![0; length];
        let unknown = self.runner.machine.memory().read(at, &mut bytes);
        (bytes, unknown)
    }

    /// How the program ends, and the effects of its last block: as it ran, and with the plain paths
    /// of a block that is observed.
    pub fn go(&mut self) -> tilecosim::Result<(End, [Effects; 2])> {
        let (mut twin, mut blocks) = (self.runner.machine.fork(), <[Effects; 2]>::default());
        let end = self.runner.run(1000, |_, instruction, step| {
            let mut observed = Step { detailed: true, ..Step::default() };
            twin.step(instruction, &mut observed)?;
            assert_eq!(step.own.trap, observed.own.trap);
            if step.ended_block {
                blocks = [step.block.clone(), observed.block];
            }
            Ok(())
        })?;
        let [fast, plain] = &blocks;
        assert!(
            fast.fields().eq(plain.fields()) && fast.data().eq(plain.data()),
            "the paths differ"
        );
        assert_eq!(fast.tiles, plain.tiles);
        Ok((end, blocks))
    }

    #[track_caller]
    pub fn finish(&mut self) -> Effects {
        let (end, [effects, _]) = self.go().unwrap();
        assert_eq!(end, End::Finished);
        effects
    }

    /// The first `count` elements of the first result. A don't-care is None.
    #[track_caller]
    pub fn result(&mut self, bits: u32, count: usize) -> Vec<Option<u64>> {
        elements(&self.finish(), 0, bits, count)
    }

    #[track_caller]
    pub fn fault(&mut self) -> Trap {
        match self.go().unwrap().0 {
            End::Trap(trap) => trap,
            end => panic!("expected a fault, got {end:?}"),
        }
    }

    #[track_caller]
    pub fn error(&mut self) -> String {
        self.go().map(|(end, _)| end).unwrap_err().to_string()
    }
}

pub fn elements(effects: &Effects, output: usize, bits: u32, count: usize) -> Vec<Option<u64>> {
    let TileWrite::Whole { tile, .. } = &effects.tiles[output] else { unreachable!() };
    let is_known = |index| tile.unknown.is_empty() || element(&tile.unknown, bits, index) == 0;
    (0..count).map(|index| is_known(index).then(|| element(&tile.bytes, bits, index))).collect()
}

pub fn known(values: impl IntoIterator<Item = u64>) -> Vec<Option<u64>> {
    values.into_iter().map(Some).collect()
}

/// The letter of a width, and the base-2 logarithm of its bytes.
pub fn width(bits: u32) -> (char, u32) {
    let shift = bits.ilog2() - 3;
    (['b', 'h', 'w', 'd'][shift as usize], shift)
}

/// Runs an instruction on each set of operands, and gives the results and the flags. `text` is
/// written as in `add A.sw, B.sw, ->D`, and `bits` are the widths of its sources and its result.
///
/// It runs in full groups, in groups of one lane, and as the `l.` form, which must all agree.
pub fn lanes(
    assignments: &str,
    text: &str,
    bits: [u32; 2],
    operands: &[[u64; 3]],
) -> (Vec<Option<u64>>, Bits) {
    let (count, [(from, from_shift), (to, to_shift)]) = (operands.len(), bits.map(width));
    let run = |prefix: char, dims: [usize; 2]| {
        let (queue, step) = if prefix == 'v' { ("v", ", lc0<<") } else { ("", "") };
        let at = |shift: u32| match step {
            "" => format!(", lc1.uh<<{shift}]"),
            _ => format!("{step}{shift}, lc1.uh<<{shift}]"),
        };
        let load =
            |tile| format!("{prefix}.l{from}.local [{tile}{}, ->{queue}t.{from};", at(from_shift));
        let text = [("A.", "t#3."), ("B.", "t#2."), ("C.", "t#1.")]
            .iter()
            .fold(text.into(), |text: String, (name, slot)| {
                text.replace(name, &format!("{queue}{slot}"))
            })
            .replace("->D", &format!("->{queue}u.{to}"));
        let body = format!(
            "{} {prefix}.{text}; v.s{to}.local {queue}u#1.u{to}, [to{}",
            ["ta", "tb", "tc"].map(load).concat(),
            at(to_shift)
        );
        let header = format!(
            "BSTART.VSEQ VS8; B.DIM zero, {}, ->lb0; B.DIM zero, {}, ->lb1; B.IOT [t#3, t#2]; \
             B.IOT [t#1], last ->t<8KB>",
            dims[0], dims[1]
        );
        let with_column = |rig: Rig, index: usize| {
            rig.tile(bits[0], &Vec::from_iter(operands.iter().map(|lane| lane[index])))
        };
        let effects = (0..3).fold(Rig::new(assignments, &header, &body), with_column).finish();
        (elements(&effects, 0, bits[1], count), effects.flags.unwrap_or_default())
    };
    let wide = run('v', [count, 1]);
    assert_eq!(run('v', [1, count]), wide, "{text} in groups of one lane");
    assert_eq!(run('l', [1, count]), wide, "{text} as a scalar instruction");
    wide
}

/// The result and the flags of one lane.
pub fn lane(assignments: &str, text: &str, bits: [u32; 2], operands: [u64; 3]) -> (u64, u64) {
    let (results, flags) = lanes(assignments, text, bits, &[operands; 20]);
    assert!(results.iter().all(|&result| result == results[0]));
    (results[0].unwrap_or_else(|| panic!("{text} gives a don't-care")), flags.value)
}
