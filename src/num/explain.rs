//! One rounding in words: the exact value, its two neighbours, and why one of them won.

use super::round::{Cut, HALF};
use super::{Action, DType, Env, Exact, Flagged, Flags, Op, Question, Rounding, Value};
use super::{show, show_exact, unpack};

/// The significant digits shown of a value before rounding. Quotients and roots have no more.
const DIGITS: usize = 18;

fn element(dtype: DType, bits: u64) -> String {
    format!("{} (0x{bits:01$x})", show(dtype, bits), dtype.bits() as usize / 4)
}

impl Question {
    /// How the answer came about in `env`, or why there is none, as labelled lines.
    pub fn explain(&self, env: Result<Env, String>) -> Vec<(&'static str, String)> {
        let dtype = self.dtype;
        let operands = self.used_operands().iter();
        let mut lines: Vec<_> = operands.map(|&bits| ("operand", element(dtype, bits))).collect();
        let env = &match env {
            Ok(env) => env,
            Err(cause) => return [lines, vec![("why", cause)]].concat(),
        };
        let answer = self.compute(env);
        if let Some(dst) = self.result_type() {
            let value = match self.action {
                Action::Convert(_) => env.operand(dtype, self.operands[0]),
                Action::Compute(op) => super::unrounded(op, dtype, self.operands, env).value,
            };
            let shown = match value {
                Value::Finite(exact) if exact.top().abs() == super::elementary::FAR => {
                    "far outside the range of every type".into()
                }
                _ => show_exact(value, self.trusted_digits()),
            };
            lines.push(("exact", shown));
            let why = match value {
                Value::Finite(_) if self.action == Action::Compute(Op::Div) && !dst.is_float() => {
                    "integer division truncates".into()
                }
                Value::Finite(exact) => self.finite(exact, dst, answer, env, &mut lines),
                _ if value
                    .compare(unpack(dst, answer.value))
                    .is_some_and(|order| order.is_eq()) =>
                {
                    "infinity needs no rounding".into()
                }
                Value::Nan(_) if super::is_nan(dst, answer.value) => {
                    "NaN is encoded as nan_result says".into()
                }
                _ if env.saturate => "Sat replaces NaN and infinity".into(),
                _ => format!("{dst} has no such value, so this one stands for it"),
            };
            lines.extend([("result", element(dst, answer.value)), ("why", why)]);
        } else {
            lines.push(("result", (answer.value == 1).to_string()));
        }
        let names: Vec<_> = answer.flags.iter_names().map(|(name, _)| name).collect();
        lines.push(("flags", if names.is_empty() { "none".into() } else { names.join(" ") }));
        lines
    }

    /// exp and log are known only as closely as their rounding needs.
    fn trusted_digits(&self) -> usize {
        match self.action {
            Action::Compute(Op::Exp | Op::Log) if self.dtype != DType::Fp64 => 10,
            Action::Compute(Op::Div | Op::Recip | Op::Sqrt | Op::Rsqrt | Op::Exp | Op::Log) => {
                DIGITS
            }
            _ => 2 * DIGITS,
        }
    }

    /// Adds the neighbours of a finite value, and says why the result won.
    fn finite(
        &self,
        exact: Exact,
        dst: DType,
        answer: Flagged,
        env: &Env,
        lines: &mut Vec<(&'static str, String)>,
    ) -> String {
        let result = unpack(dst, answer.value);
        if result.compare(Value::Finite(exact)).is_some_and(|order| order.is_eq()) {
            return format!("{dst} holds the value exactly");
        }
        let toward = |mode| super::round_pack(exact, dst, &Env::new(mode, false));
        let [below, above] = [Rounding::Rdn, Rounding::Rup].map(toward);
        let outside = |neighbour: Flagged| {
            neighbour.flags.intersects(Flags::OF | Flags::NV)
                || !super::is_finite(dst, neighbour.value)
        };
        for (label, neighbour) in [("below", below), ("above", above)] {
            let text = if outside(neighbour) {
                "out of range".into()
            } else {
                element(dst, neighbour.value)
            };
            lines.push((label, text));
        }
        let mode = env.rounding;
        if outside(answer) || outside(below) && outside(above) {
            let fate = match () {
                _ if dst == DType::E8M0 && super::is_nan(dst, answer.value) => "E8M0 gives NaN",
                _ if env.saturate => "Sat clamps it",
                _ if !dst.is_float() && !self.dtype.is_float() => "integers wrap",
                _ if !dst.is_float() => "integer_overflow decides the result",
                _ if super::is_finite(dst, answer.value) => {
                    "this mode or type stops at the largest value"
                }
                _ => "it overflows",
            };
            return format!("rounded in {mode} it is outside the range of {dst}, and {fate}");
        }
        if env.policy.flush_results && answer.flags.contains(Flags::UF) {
            return "flush_results turns a tiny result into zero".into();
        }
        if env.is_hybrid(self.dtype, dst) && matches!(self.action, Action::Convert(_)) {
            return "the HiFloat8 paper's rounding: ties away near 1, else by the lowest bits"
                .into();
        }
        let logarithmic = dst == DType::E8M0;
        let tie = !logarithmic && Cut::of(exact, dst).rest == HALF;
        let reason = match mode {
            Rounding::Rdn => "takes the lower neighbour",
            Rounding::Rup => "takes the upper neighbour",
            Rounding::Rtz if logarithmic => "takes the neighbour nearer to 1",
            Rounding::Rtz => "takes the neighbour nearer to zero",
            Rounding::Rto if logarithmic => "takes the odd exponent",
            Rounding::Rto => "takes the odd neighbour",
            _ if logarithmic => "takes the nearer logarithm: the midpoint is √2 times the lower",
            _ if !tie => "takes the nearer neighbour",
            Rounding::Rne => "breaks the tie toward the even neighbour",
            Rounding::Rna => "breaks the tie away from zero",
            Rounding::Rhb => "breaks the tie toward +infinity",
        };
        format!("{mode} {reason}")
    }
}
