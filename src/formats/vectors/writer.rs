//! The parts of a vector file that `eval` does not print: the first line, and `$readmemh` words.

use crate::Isa;
use crate::num::{Action, Question};
use crate::settings::Settings;
use crate::target::unit::{Answer, Lane};

/// The first line of a file whose answers hold under these settings, unless they are the defaults.
pub fn header(settings: &Settings) -> Option<String> {
    let defaults = Settings::new(settings.isa).values();
    let changed = settings.values().into_iter();
    let changed = changed.filter(|(name, value)| defaults.get(name) != Some(value));
    let isa = (settings.isa != Isa::default()).then(|| ("isa".into(), settings.isa.to_string()));
    let words = isa.into_iter().chain(changed).map(|(name, value)| format!(" {name}={value}"));
    Some(words.collect::<String>())
        .filter(|words| !words.is_empty())
        .map(|words| format!("#{words}"))
}

/// One vector in the numbers that C, SystemVerilog and `$readmemh` use.
#[derive(Clone, Copy, Debug)]
pub struct Codes {
    /// The operation, the source type, the result type, the mode and Sat.
    pub controls: [u32; 5],
    /// The three operands, the result and the flags.
    pub values: [u64; 5],
}

impl Codes {
    /// None unless the lane is a conversion or arithmetic.
    pub fn of(lane: &Lane, answer: Answer) -> Option<Self> {
        let Question { action, dtype, rounding, saturate, operands: [a, b, c] } =
            *lane.numeric()?;
        let (operation, to) = match action {
            Action::Convert(to) => (0, to),
            Action::Compute(op) => (op as u32 + 1, dtype),
        };
        let rounding = rounding.map_or(0, |mode| mode as u32 + 1);
        Some(Self {
            controls: [operation, dtype.code().into(), to.code().into(), rounding, saturate.into()],
            values: [a, b, c, answer.result?.value, answer.flags?.value],
        })
    }

    /// As a `tilecosim_vector_t`, with `_` between its fields.
    pub fn readmemh_word(&self) -> String {
        let [operation, from, to, rounding, saturate] = self.controls;
        let [a, b, c, result, flags] = self.values;
        format!(
            "{saturate}_{operation:08x}_{from:08x}_{to:08x}_{rounding:08x}_\
             {a:016x}_{b:016x}_{c:016x}_{result:016x}_{flags:016x}"
        )
    }
}
