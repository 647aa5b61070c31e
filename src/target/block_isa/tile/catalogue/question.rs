//! One lane with no program, as `eval` and the stateless hooks ask for it.
//!
//! A question is resolved as the block of its operation is. It is put to a bare unit, though, so
//! it may have the types, RMode and Sat that the instruction has no way to ask for.

use std::borrow::Cow;

use super::{Catalogue, Request, Resolved};
use crate::num::{Action, DType, Dot, Flagged, Function, Question, Sums};
use crate::settings::{Settings, Subject};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::map::Map;

const STRAY_BITS: &str = "an operand has a set bit in its padding (setting stray_bits)";

impl Settings {
    /// The settings in force for `question`, which are those of its tile instruction.
    pub fn for_question(&self, question: &Question) -> Cow<'_, Self> {
        if self.limited.is_empty() {
            return Cow::Borrowed(self);
        }
        let function = Function::from(question.action);
        let instruction = &function.instruction();
        let types = Some((question.dtype, question.result_type().unwrap_or(question.dtype)));
        self.limited_to(&Subject { function: Some(function), types, instruction })
    }

    /// The result type, rounding and saturation of `question`, or why the ISA rejects it.
    pub fn resolve(&self, question: &Question) -> Result<Resolved, String> {
        self.for_question(question).resolve_as_is(question)
    }

    fn env_of(&self, question: &Question) -> Result<crate::num::Env, String> {
        let settings = self.for_question(question);
        Ok(settings.resolve_as_is(question)?.env(&settings))
    }

    fn resolve_as_is(&self, question: &Question) -> Result<Resolved, String> {
        let Some(catalogue) = Catalogue::of(self) else {
            return Err(format!("{} has questions of its own", self.isa));
        };
        let mut request = Request::new(question.dtype);
        request.attributes.rounding = question.rounding;
        request.attributes.saturate = question.saturate;
        if let Action::Convert(to) = question.action {
            request.attributes.dtype = Some(to);
        }
        if !question.used_operands().iter().all(|&bits| self.numeric.accepts(question.dtype, bits))
        {
            return Err(STRAY_BITS.into());
        }
        match Map::answering(question.action).resolve(catalogue, &request) {
            Ok(resolved) if resolved.can_run => Ok(resolved),
            Ok(_) => Err("the operation needs a float type".into()),
            Err(Stop::Fault(fault)) => Err(fault.rule),
            Err(Stop::Error(error)) => Err(error.to_string()),
        }
    }

    /// The result of `question` and its flags, or why the ISA rejects it.
    pub fn answer(&self, question: &Question) -> Result<Flagged, String> {
        Ok(question.compute(&self.env_of(question)?))
    }

    /// The answer as `OUT FLAGS` in hex, or `illegal`.
    pub fn reply(&self, question: &Question) -> String {
        written(self.answer(question), question.result_type())
    }

    /// The result of `dot` and its flags, with its sum if that is a float; or why the ISA rejects
    /// it. The settings are those of TMATMUL, but the accumulator may have any type of its kind.
    pub fn answer_dot(&self, dot: &Dot) -> Result<(Flagged, Option<Sums>), String> {
        let Dot { source, accumulator, start, pairs } = dot;
        let types = Some((*source, *accumulator));
        let subject = Subject {
            function: Some(Function::Dot),
            types,
            instruction: &Function::Dot.instruction(),
        };
        let settings = self.limited_to(&subject);
        let kind = |dtype: &DType| (dtype.is_float(), dtype.is_signed());
        if kind(source) != kind(accumulator) || *accumulator == DType::E8M0 {
            return Err(format!("products of {source} are not summed in {accumulator}"));
        }
        let mut operands = pairs.iter().flatten().map(|&bits| (*source, bits));
        let policy = &settings.numeric;
        if !policy.accepts(*accumulator, *start)
            || !operands.all(|(dtype, bits)| policy.accepts(dtype, bits))
        {
            return Err(STRAY_BITS.into());
        }
        let summation = settings.product_summation(*accumulator, None, false);
        if !accumulator.is_float() {
            return Ok((Flagged::clean(dot.integer_total(&summation.env)), None));
        }
        let Flagged { value: sums, flags } = dot.sums(summation);
        let total = summation.total(&sums.addends(0));
        let flags = (flags | total.flags).when(settings.products.product_flags);
        Ok((flags.with(total.value), Some(Sums { bound: settings.products.sum_error, ..sums })))
    }

    /// The answer to `dot` as `OUT FLAGS` in hex, or `illegal`.
    pub fn reply_to_dot(&self, dot: &Dot) -> String {
        written(self.answer_dot(dot).map(|(answer, _)| answer), Some(dot.accumulator))
    }

    /// How the answer came about, as labelled lines.
    pub fn explain(&self, question: &Question) -> Vec<(&'static str, String)> {
        question.explain(self.env_of(question))
    }
}

/// A comparison has no type, and one digit.
fn written(answer: Result<Flagged, String>, dtype: Option<DType>) -> String {
    let digits = dtype.map_or(1, |dtype| dtype.bits() as usize / 4);
    match answer {
        Ok(Flagged { value, flags }) => format!("{value:0digits$x} {:02x}", flags.bits()),
        Err(_) => "illegal".into(),
    }
}
