//! The bodies that test loads, stores and atomics.

use super::words::operand;
use super::{INDEX, Plan, RESULT_QUEUE, WIDTHS, Writer, Written, width_code};
use tilecosim::coverage::Case;
use tilecosim::isa::{Field, Form};

// The numbers of `ta` and of `to`.
const SOURCE_TILE: u64 = 80;
const RESULT_TILE: u64 = 88;

/// The bytes that one lane of a load, a store or an atomic moves, as a power of two.
fn size_shift(form: &Form) -> u64 {
    form.param("size").and_then(|size| size.parse().ok()).unwrap_or(0)
}

impl Writer<'_> {
    /// A load or a store, in a tile or in memory.
    pub(super) fn access(&mut self, form: &'static Form, case: &Case, plan: &mut Plan) -> Written {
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
    pub(super) fn atomic(&mut self, form: &'static Form, case: &Case, plan: &mut Plan) -> Written {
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
}
