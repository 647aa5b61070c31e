//! One lane with no program, as `eval` and the stateless hooks ask for it.
//!
//! A question is resolved as the block of its operation is. It is put to a bare unit, though, so
//! it may have the types, RMode and Sat that the instruction has no way to ask for.

use super::{Catalogue, Request, Resolved};
use crate::num::{Action, Flagged, Question};
use crate::settings::Settings;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::map::Map;

impl Settings {
    /// The result type, rounding and saturation of `question`, or why the ISA rejects it.
    pub fn resolve(&self, question: &Question) -> Result<Resolved, String> {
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
            return Err("an operand has a set bit in its padding (setting stray_bits)".into());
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
        Ok(question.compute(&self.resolve(question)?.env(self)))
    }

    /// The answer as `OUT FLAGS` in hex, or `illegal`.
    pub fn reply(&self, question: &Question) -> String {
        let digits = question.result_type().map_or(1, |dtype| dtype.bits() as usize / 4);
        match self.answer(question) {
            Ok(Flagged { value, flags }) => format!("{value:0digits$x} {:02x}", flags.bits()),
            Err(_) => "illegal".into(),
        }
    }

    /// How the answer came about, as labelled lines.
    pub fn explain(&self, question: &Question) -> Vec<(&'static str, String)> {
        question.explain(self.resolve(question).map(|resolved| resolved.env(self)))
    }
}
