//! LinxISA's vector blocks. A body loads each lane's operands from tiles, runs the instruction under
//! test, often with some lanes switched off, and stores its result.
//!
//! In every body, `vn#1` holds the lane's place among all the lanes of the block.

use super::Written;
use super::body_words::{self, KINDS, SCALAR_RESULT, SOURCES, operand};
use super::writer::{Bindings, Spec, Tile, Writer};
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::isa::body::{self, Role};
use tilecosim::isa::{self, Field, Form};
use tilecosim::num::DType::{self, U8, U16, U32, U64};
use tilecosim::target::LaneFunction;

const GROUP_LANES: u32 = 64;
// The numbers of registers, as operands hold them.
const RESULT_QUEUE: u64 = 1;
const FIRST_INPUT: u64 = 32;
const FIRST_OUTPUT: u64 = 32;
const SOURCE_TILE: u64 = 80;
const RESULT_TILE: u64 = 88;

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

/// The bytes that one lane of a load, a store or an atomic moves, as a power of two.
fn size_shift(form: &Form) -> u64 {
    form.param("size").and_then(|size| size.parse().ok()).unwrap_or(0)
}

impl Writer<'_> {
    pub fn vector_block(&mut self, case: &Case) -> Written {
        let settings = self.catalogue.settings;
        let form = body_words::forms(settings).find(|form| form.mnemonic == case.operation);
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

    /// `word` with any values in `fields` that leave it a word of `case`. The model refuses some.
    fn varied(&mut self, form: &Form, case: &Case, word: u64, fields: &[Field]) -> Written<u64> {
        const TRIES: usize = 4096;
        let settings = self.catalogue.settings;
        let random = &mut self.draft.random;
        let mut any = || fields.iter().fold(word, |word, &it| form.set(it, random.bits(), word));
        let fits = |&word: &u64| body_words::case_of(word, settings).as_ref() == Some(case);
        (0..TRIES).map(|_| any()).find(fits).ok_or_else(|| "the model refuses its operands".into())
    }

    /// A word of `case`, with its types, mode and Sat.
    fn any_variant(&mut self, form: &'static Form, case: &Case) -> Written<u64> {
        let settings = self.catalogue.settings;
        let all = self.body_words.entry(form.index);
        let all = all.or_insert_with(|| body_words::variants(form, settings));
        match &Vec::from_iter(all.iter().filter(|it| it.0 == *case).map(|it| it.1))[..] {
            [] => Err("no word has this case".into()),
            words => Ok(self.draft.random.pick(words)),
        }
    }

    /// The type code of each source, the width of the result, and the sources' values.
    fn typed_operands(
        &mut self,
        form: &Form,
        case: &Case,
        word: u64,
        count: u32,
    ) -> (u64, u64, Vec<[u64; 3]>) {
        let lane = self.lane(case);
        let count = count as usize;
        let mut lanes = self.draft.operands.lanes(&lane, count, &|_| [None; 3]);
        if !lane.function.rounds_once() {
            let first = match lane.function {
                LaneFunction::Sum if !self.draft.one_in(3) => {
                    self.draft.operands.terms(lane.from, count, count as u32)
                }
                _ => self.keys(lane.from, count),
            };
            let second = |index| if index % 4 == 0 { index } else { count - 1 - index };
            lanes = (0..count).map(|index| [first[index], first[second(index)], 0]).collect();
        }
        let sign = 1 << (lane.from.bits() - 1);
        // The aims are those of a * b + c, so the signs that the form changes are changed first.
        let [product, addend] = match form.mnemonic {
            "V.FMSUB" => [0, sign],
            "V.FNMADD" => [sign, sign],
            "V.FNMSUB" => [sign, 0],
            _ => [0, 0],
        };
        lanes.iter_mut().for_each(|it| *it = [it[0] ^ product, it[1], it[2] ^ addend]);
        if !form.has(Field::SrcType) {
            let type_code = form.get(Field::LaneL, word) >> body::NUMBER_BITS;
            let is_class = form.mnemonic == "V.FCLASS";
            return (type_code, if is_class { width_code(16) } else { type_code % 4 }, lanes);
        }
        // A packed format holds several elements in a lane, and a second source may hold more.
        let revision = self.catalogue.profile.revision;
        let text = isa::disassemble(revision, 0, word, 8);
        if text.split(' ').next().is_some_and(|mnemonic| mnemonic.contains('x')) {
            let bits = lane.from.bits() as usize;
            let packed = |first: usize| {
                let element = |place: usize| lanes[(first + place) % count][0] << (place * bits);
                (0..64 / bits).map(element).sum::<u64>()
            };
            return (0, 0, (0..count).map(|index| [packed(index), packed(index + 1), 0]).collect());
        }
        (width_code(lane.from.bits()), width_code(case.types().1.bits()), lanes)
    }

    /// Arithmetic, a conversion, a reduction or a shuffle.
    fn computation(&mut self, form: &'static Form, case: &Case, plan: &mut Plan) -> Written {
        let mut word = self.any_variant(form, case)?;
        let is_shuffle = form.handler == "LaneShuffle";
        let fields = SOURCES.into_iter().filter(|&field| form.has(field));
        let fields: Vec<_> = fields.take(if is_shuffle { 1 } else { 3 }).collect();
        let typed = case.from.map(|_| self.typed_operands(form, case, word, plan.lanes()));
        // Sources of unlike signs would make some results don't-cares.
        let signedness = 4 * self.draft.random.below(2);
        for (place, &field) in fields.iter().enumerate() {
            let type_code = match &typed {
                Some((type_code, _, lanes)) => {
                    self.feed(plan, type_code % 4, &column(lanes, place))?;
                    let is_signed =
                        form.role(field) == Some(Role::Integer) && case.types().0.is_signed();
                    type_code | 4 * u64::from(is_signed)
                }
                None => {
                    let type_code = signedness + self.draft.random.below(4);
                    self.feed_any(plan, type_code)?;
                    type_code
                }
            };
            word = form.set(field, operand(type_code, (fields.len() - 1 - place) as u64), word);
        }
        if is_shuffle {
            let (segment, offset) = (2 << self.draft.below(6) & 63, self.draft.random.below(64));
            word = form.set(Field::LaneR, plan.input(segment.to_string()), word);
            word = match form.has(Field::LaneA) {
                true => form.set(Field::LaneA, plan.input(offset.to_string()), word),
                false => form.set(Field::Imm, offset, word),
            };
        }

        let width = typed.as_ref().map_or(self.draft.random.below(4), |typed| typed.1);
        plan.has_output = form.handler == "LaneReduce" && self.draft.one_in(2);
        let (target, register) = match form.handler {
            _ if plan.has_output => (FIRST_OUTPUT, None),
            "LaneReduce" => (SCALAR_RESULT, Some("t#1")),
            _ => (RESULT_QUEUE, Some("vu#1")),
        };
        word = form.set(Field::LaneDst, operand(width, target), word);
        use Field::{Imm, Imml, Immr, Imms, Sat, Shamt, SrcRType};
        let free: &[_] = match typed.is_some() || is_shuffle {
            true => &[],
            false if self.draft.one_in(2) => &[Imm, Imml, Immr, Imms, Sat],
            false => &[Imm, Imml, Immr, Imms, Sat, Shamt, SrcRType],
        };
        let word = self.varied(form, case, word, free)?;
        self.under_test(plan, word);
        match register {
            Some(register) => self.collect(plan, register, width),
            None => {
                plan.input("0".into());
                Ok(())
            }
        }
    }

    /// A load or a store, in a tile or in memory.
    fn access(&mut self, form: &'static Form, case: &Case, plan: &mut Plan) -> Written {
        let (shift, is_load) = (size_shift(form), form.handler == "LaneLoad");
        let (width, mut word) = (3 - shift, self.any_variant(form, case)?);
        let dtype = WIDTHS[width as usize].0;
        let has_no_m_kind =
            self.allowed.iter().any(|it| it.operation == "VPAR" || it.operation == "VSEQ")
                && !self.allowed.iter().any(|it| it.operation == "MPAR" || it.operation == "MSEQ");
        plan.reaches_memory = !has_no_m_kind && self.draft.one_in(2);
        // The elements before the first lane's. A result has none, since they would be don't-cares.
        let skipped = if is_load || plan.reaches_memory { self.draft.below(4) } else { 0 };
        let count = skipped + plan.lanes();
        let values: Vec<_> = (0..count).map(|_| self.draft.operands.bits(dtype)).collect();
        let base = match (is_load, plan.reaches_memory) {
            (true, true) => {
                plan.input(format!("DATA + {:#x}", self.draft.array(dtype.bits(), &values)))
            }
            (true, false) => {
                plan.sources.push(self.load(self.row_of(count, dtype)?, &values));
                SOURCE_TILE
            }
            (false, true) => {
                plan.input(format!("RESULTS + {:#x}", self.reserve(u64::from(count) << shift)))
            }
            (false, false) => {
                plan.results.push(self.row_of(count, dtype)?);
                RESULT_TILE
            }
        };
        let scale: u64 = form.param("scale").and_then(|scale| scale.parse().ok()).unwrap_or(0);
        let offset = u64::from(skipped) << (shift - scale);
        word = form.set(Field::LaneL, base, word);
        word = form.set(Field::Local, (!plan.reaches_memory).into(), word);
        word = if form.has(Field::Imm) {
            form.set(Field::Lc0, 1, form.set(Field::Imm, offset, word))
        } else if self.draft.one_in(2) {
            form.set(Field::Lc0, 1, form.set(Field::LaneR, plan.input(offset.to_string()), word))
        } else {
            // The lanes take the elements in any order, but that the first takes the first.
            let order = self.draft.shuffled(plan.lanes() - 1).into_iter().map(|place| place + 1);
            let order = [0].into_iter().chain(order).map(|place| u64::from(skipped + place));
            self.feed(plan, width_code(16), &order.collect::<Vec<_>>())?;
            let index = operand(width_code(16), u64::from(!is_load));
            form.set(Field::Shamt, shift - scale, form.set(Field::LaneR, index, word))
        };
        if !is_load {
            self.feed(plan, width, &values[skipped as usize..])?;
            self.under_test(plan, form.set(Field::LaneA, operand(width, 0), word));
            return Ok(());
        }
        let result = self.draft.random.below(width + 1);
        self.under_test(plan, form.set(Field::LaneDst, operand(result, RESULT_QUEUE), word));
        self.collect(plan, "vu#1", result)
    }

    /// Each lane has an element of its own, since the order of lanes and groups is open.
    fn atomic(&mut self, form: &'static Form, case: &Case, plan: &mut Plan) -> Written {
        let (shift, mut word) = (size_shift(form), self.any_variant(form, case)?);
        let (width, dtype) = (3 - shift, WIDTHS[3 - shift as usize].0);
        let old = self.keys(dtype, plan.lanes() as usize);
        plan.input(format!("DATA + {:#x}", self.draft.array(dtype.bits(), &old)));
        plan.reaches_memory = true;
        plan.body.push(format!("v.add ri0.ud, {INDEX}<<{shift}, ->vt.d"));
        let type_code = width + 4 * self.draft.random.below(2);
        self.feed_any(plan, type_code)?;
        word = form.set(Field::LaneL, operand(0, 1), word);
        word = form.set(Field::LaneR, operand(type_code, 0), word);
        self.under_test(plan, form.set(Field::LaneDst, operand(width, RESULT_QUEUE), word));
        if form.has(Field::LaneDst) { self.collect(plan, "vu#1", width) } else { Ok(()) }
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
