//! The parts of a vector file that `eval` does not print: the first line, and `$readmemh` words.

use crate::Isa;
use crate::num::{Action, Flagged, Op, Question};
use crate::settings::Settings;

/// The operations by the codes that DPI and `$readmemh` give them. Code 0 is the conversion.
pub const OPERATION_CODES: [Option<Op>; 19] = {
    let mut codes = [None; 19];
    let mut index = 1;
    while index < codes.len() {
        codes[index] = Some(Op::ALL[index - 1]);
        index += 1;
    }
    codes
};

pub fn operation_code(action: Action) -> u32 {
    match action {
        Action::Convert(_) => 0,
        Action::Compute(op) => op as u32 + 1,
    }
}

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

/// One vector as a `tilecosim_vector_t`, with `_` between its fields.
pub fn readmemh_word(question: &Question, answer: Flagged) -> String {
    let Question { action, dtype, rounding, saturate, operands: [a, b, c] } = *question;
    format!(
        "{:02x}_{:02x}_{:02x}_{:x}_{:x}_{a:016x}_{b:016x}_{c:016x}_{:016x}_{:02x}",
        operation_code(action),
        dtype.code(),
        question.result_type().unwrap_or(dtype).code(),
        rounding.map_or(0, |mode| mode as u8 + 1),
        u8::from(saturate),
        answer.value,
        answer.flags.bits(),
    )
}
