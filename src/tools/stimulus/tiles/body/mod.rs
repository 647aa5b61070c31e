//! LinxISA's vector blocks. A body loads each lane's operands from tiles, runs the instruction under
//! test, often with some lanes switched off, and stores its result.
//!
//! In every body, `vn#1` holds the lane's place among all the lanes of the block.

mod access;
mod computation;
pub mod words;

use super::Written;
use super::writer::{Bindings, Spec, Tile, Writer};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::isa::body;
use tilecosim::isa::{self, Form};
use tilecosim::num::DType::{self, U8, U16, U32, U64};
use words::KINDS;

const GROUP_LANES: u32 = 64;
// The numbers of registers, as operands hold them.
const RESULT_QUEUE: u64 = 1;
const FIRST_INPUT: u64 = 32;

/// A width, by the low two bits of an operand's type: its unsigned type, and its letter.
const WIDTHS: [(DType, char); 4] = [(U64, 'd'), (U32, 'w'), (U16, 'h'), (U8, 'b')];
const INDEX: &str = "vn#1.reuse.uw";

/// The narrowest of [`WIDTHS`] that holds so many bits.
fn width_code(bits: u32) -> u64 {
    6 - u64::from(bits.next_power_of_two().max(8).ilog2())
}

/// A block that is about to be written.
#[derive(Default)]
struct Plan {
    /// LB0 and LB1.
    dims: [u32; 2],
    /// It has B.CATR's DR.
    is_flat: bool,
    reaches_memory: bool,
    /// The expressions that `ri0` onwards hold.
    inputs: Vec<String>,
    /// The register of `ri0` is also `ro0`.
    has_output: bool,
    sources: Vec<Tile>,
    results: Vec<Spec>,
    body: Vec<String>,
}

impl Plan {
    fn lanes(&self) -> u32 {
        self.dims[0] * self.dims[1]
    }

    /// Gives the operand that reads `value`.
    fn input(&mut self, value: String) -> u64 {
        self.inputs.push(value);
        FIRST_INPUT + self.inputs.len() as u64 - 1
    }
}

impl Writer<'_> {
    pub fn vector_block(&mut self, case: &Case) -> Written {
        let settings = self.catalogue.settings;
        let form = words::forms(settings).find(|form| form.mnemonic == case.operation);
        let mut plan = self.any_lanes(form.map_or("", |form| form.handler));
        let Some(form) = form else {
            self.divergent_loop(&mut plan)?;
            self.launch(plan, &case.operation);
            return Ok(());
        };
        match form.handler {
            "LaneLoad" | "LaneStore" => self.access(form, case, &mut plan)?,
            "LaneAtomic" => self.atomic(form, case, &mut plan)?,
            _ => self.computation(form, case, &mut plan)?,
        }
        let fits = |kind: &&str| kind.starts_with('M') || !plan.reaches_memory;
        let is_named = |kind: &&str| self.allowed.iter().any(|case| case.operation == *kind);
        let (named, others): (Vec<_>, Vec<_>) = KINDS.into_iter().filter(fits).partition(is_named);
        let kind = self.draft.random.pick(if named.is_empty() { &others } else { &named });
        self.launch(plan, kind);
        Ok(())
    }

    /// One block in four has so few lanes that its flags tell one corner from another.
    fn any_lanes(&mut self, handler: &str) -> Plan {
        let is_flat = self.draft.one_in(4);
        let dims = match handler {
            // A lane that a group lacks would give a don't-care.
            "LaneShuffle" => [GROUP_LANES, 1],
            _ if self.draft.one_in(4) => [self.draft.up_to(2), 1],
            "LaneLoad" | "LaneStore" => [self.draft.up_to(2 * GROUP_LANES), 1],
            _ if self.draft.one_in(2) => [self.draft.up_to(2) * GROUP_LANES, 1],
            _ => [self.draft.up_to(GROUP_LANES + 16), self.draft.up_to(3)],
        };
        let body = vec!["v.madd lc1.uh, lb0.uh, lc0.uh, ->vn.w".into()];
        Plan { dims, is_flat, body, ..Plan::default() }
    }

    fn row_of(&self, count: u32, dtype: DType) -> Written<Spec> {
        Ok(self.narrow((1, count), count, &[(dtype, Nd)])?.of((dtype, Nd)))
    }

    /// Pushes a value for each lane onto `vt`.
    fn feed(&mut self, plan: &mut Plan, width: u64, values: &[u64]) -> Written {
        let (dtype, letter) = WIDTHS[width as usize];
        let tile = body::Source::Tile(plan.sources.len() as u8);
        plan.sources.push(self.load(self.row_of(plan.lanes(), dtype)?, values));
        plan.body
            .push(format!("v.l{letter}.local [{tile}, {INDEX}<<{}], ->vt.{letter}", 3 - width));
        Ok(())
    }

    fn feed_any(&mut self, plan: &mut Plan, type_code: u64) -> Written {
        let dtype = WIDTHS[type_code as usize % 4].0;
        let dtype = if type_code < 4 { dtype } else { dtype.other_signedness() };
        let values = self.keys(dtype, plan.lanes() as usize);
        self.feed(plan, type_code % 4, &values)
    }

    /// Stores `register` in each lane's element of the result.
    fn collect(&mut self, plan: &mut Plan, register: &str, width: u64) -> Written {
        let (dtype, letter) = WIDTHS[width as usize];
        plan.results.push(self.row_of(plan.lanes(), dtype)?);
        let shift = 3 - width;
        plan.body.push(format!("v.s{letter}.local {register}.u{letter}, [to, {INDEX}<<{shift}]"));
        Ok(())
    }

    /// Adds the instruction under test. In one block of three, some lanes are inactive for it; the
    /// first never is.
    fn under_test(&mut self, plan: &mut Plan, word: u64) {
        let revision = self.catalogue.profile.revision;
        let text = isa::disassemble(revision, 0, word, 8);
        if !self.draft.one_in(3) {
            return plan.body.push(text);
        }
        plan.body.extend([
            "l.addi p, 0, ->u.d".into(),
            format!("v.andi {INDEX}, {}, ->vm.w", self.draft.up_to(63)),
            "v.cmp.eqi vm#1.uw, 0, ->p".into(),
            text,
            "l.addi u#1.ud, 0, ->p".into(),
        ]);
    }

    /// A word of `case`, with its types, mode and Sat.
    fn any_variant(&mut self, form: &'static Form, case: &Case) -> Written<u64> {
        let settings = self.catalogue.settings;
        let all = self.body_words.entry(form.index);
        let all = all.or_insert_with(|| words::variants(form, settings));
        match &Vec::from_iter(all.iter().filter(|it| it.0 == *case).map(|it| it.1))[..] {
            [] => Err("no word has this case".into()),
            words => Ok(self.draft.random.pick(words)),
        }
    }

    /// The test of a kind of block: a loop that each lane leaves after its own number of turns.
    fn divergent_loop(&mut self, plan: &mut Plan) -> Written {
        self.feed_any(plan, width_code(32))?;
        let (turn, done) = (self.label("turn"), self.label("done"));
        plan.body.extend([
            "v.andi vt#1.reuse.uw, 7, ->vu.w".into(),
            "l.addi p, 0, ->u.d".into(),
            format!("{turn}:"),
            "v.cmp.nei vu#1.reuse.uw, 0, ->p".into(),
            format!("b.z {done}"),
            "v.madd vt#1.reuse.uw, vt#1.reuse.uw, vu#1.reuse.uw, ->vm.w".into(),
            "v.psel p, vm#1.uw, vt#1.uw, ->vt.w".into(),
            "v.subi vu#1.uw, 1, ->vu.w".into(),
            format!("j {turn}"),
            format!("{done}:"),
            "l.addi u#1.ud, 0, ->p".into(),
        ]);
        self.collect(plan, "vt#1", width_code(32))
    }

    /// A label that no other block has.
    fn label(&self, name: &str) -> String {
        format!("{name}_{}", self.code_bytes)
    }

    /// Writes the block, a jump over its body, and the body. Then stores the results.
    fn launch(&mut self, plan: Plan, kind: &str) {
        let (start, end) = (self.label("body"), self.label("after"));
        let registers = self.set_registers(&plan.inputs);
        let compressed = self.draft.one_in(4);
        self.line(if compressed {
            format!("C.BSTART.{kind}")
        } else {
            format!("BSTART.{kind} VS16")
        });
        if plan.is_flat {
            self.line("B.CATR dr");
        }
        self.set_dims(&plan.dims);
        if !registers.is_empty() {
            let output = if plan.has_output { &registers[0] } else { "" };
            self.line(format_args!("B.IOR [{}],[{output}]", registers.join(",")));
        }
        let bindings =
            Bindings { sources: &plan.sources, results: &plan.results, ..<_>::default() };
        let results = self.bind(&bindings);
        self.line(format_args!("B.TEXT {start}"));
        self.line(format_args!("BSTART.STD DIRECT, {end}"));
        self.line("BSTOP");
        self.draft.line(format_args!("{start}:"));
        for line in plan.body.iter().map(String::as_str).chain(["L.BSTOP"]) {
            self.code_bytes += 8;
            self.draft.line(line);
        }
        self.draft.line(format_args!("{end}:"));
        results.into_iter().for_each(|tile| self.store(tile));
    }
}
