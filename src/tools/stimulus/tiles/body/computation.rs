//! The bodies that test arithmetic, conversions, reductions and shuffles.

use super::words::{self, SCALAR_RESULT, operand};
use super::{Plan, RESULT_QUEUE, Writer, Written, width_code};
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::isa::body::{self, Role};
use tilecosim::isa::{self, Field, Form};
use tilecosim::target::LaneFunction;

/// The number of `ro0`.
const FIRST_OUTPUT: u64 = 32;

impl Writer<'_> {
    /// `word` with any values in `fields` that leave it a word of `case`. The model refuses some.
    fn varied(&mut self, form: &Form, case: &Case, word: u64, fields: &[Field]) -> Written<u64> {
        const TRIES: usize = 4096;
        let settings = self.catalogue.settings;
        let random = &mut self.draft.random;
        let mut any = || fields.iter().fold(word, |word, &it| form.set(it, random.bits(), word));
        let fits = |&word: &u64| words::case_of(word, settings).as_ref() == Some(case);
        (0..TRIES).map(|_| any()).find(fits).ok_or_else(|| "the model refuses its operands".into())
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
    pub(super) fn computation(
        &mut self,
        form: &'static Form,
        case: &Case,
        plan: &mut Plan,
    ) -> Written {
        let mut word = self.any_variant(form, case)?;
        let is_shuffle = form.handler == "LaneShuffle";
        let fields = body::SOURCE_FIELDS.into_iter().filter(|&field| form.has(field));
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
                    type_code + 4 * u64::from(is_signed)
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
}
