//! The expressions that operands and directives take, computed modulo 2^64.

use super::{Cursor, SyntaxError};
use crate::base::text::{number, quoted};

/// The deepest nesting of parentheses and signs.
const MAX_DEPTH: u32 = 64;
/// The most operators between one pair of parentheses.
const MAX_OPERATORS: usize = 1 << 16;

/// The value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Known(u64),
    /// It uses a label further down. That label has its address only in a later pass.
    Forward(Option<u64>),
}

impl Value {
    pub fn get(self) -> Option<u64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Forward(value) => value,
        }
    }

    pub fn map(self, with: impl Fn(u64) -> u64) -> Self {
        self.combine(Self::Known(0), |value, _| with(value))
    }

    fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(with(a, b)),
            _ => Self::Forward(self.get().zip(other.get()).map(|(a, b)| with(a, b))),
        }
    }
}

/// What an expression needs of the program around it.
pub trait SymbolTable {
    /// Looks a symbol up. `.` is the address of the line, and `1b` and `1f` are local labels.
    fn value(&self, name: &str) -> Option<Value>;

    /// Hears of text that was read, but perhaps not as its author meant.
    fn warn(&self, _doubt: SyntaxError) {}
}

impl<F: Fn(&str) -> Option<Value>> SymbolTable for F {
    fn value(&self, name: &str) -> Option<Value> {
        self(name)
    }
}

pub type Symbols<'a> = &'a dyn SymbolTable;

struct Operator {
    sign: &'static str,
    /// How tightly it binds here, where arithmetic follows C.
    rank: u8,
    /// How tightly it binds in GNU as and in upstream's assembler.
    gnu_rank: u8,
    apply: fn(i64, i64) -> i64,
}

/// The rank of the comparisons, which give all ones for true.
const COMPARISON: u8 = 2;

const fn operator(sign: &'static str, ranks: [u8; 2], apply: fn(i64, i64) -> i64) -> Operator {
    Operator { sign, rank: ranks[0], gnu_rank: ranks[1], apply }
}

/// A sign comes before any shorter one with which it starts.
const OPERATORS: [Operator; 19] = [
    operator("||", [0, 0], |a, b| i64::from(a != 0 || b != 0)),
    operator("&&", [1, 1], |a, b| i64::from(a != 0 && b != 0)),
    operator("<<", [6, 5], |a, b| a.unbounded_shl((b as u64).min(64) as u32)),
    operator(">>", [6, 5], |a, b| (a as u64).unbounded_shr((b as u64).min(64) as u32) as i64),
    operator("==", [COMPARISON; 2], |a, b| -i64::from(a == b)),
    operator("!=", [COMPARISON; 2], |a, b| -i64::from(a != b)),
    operator("<>", [COMPARISON; 2], |a, b| -i64::from(a != b)),
    operator("<=", [COMPARISON; 2], |a, b| -i64::from(a <= b)),
    operator(">=", [COMPARISON; 2], |a, b| -i64::from(a >= b)),
    operator("<", [COMPARISON; 2], |a, b| -i64::from(a < b)),
    operator(">", [COMPARISON; 2], |a, b| -i64::from(a > b)),
    operator("|", [3, 4], |a, b| a | b),
    operator("^", [4, 4], |a, b| a ^ b),
    operator("&", [5, 4], |a, b| a & b),
    operator("+", [7, 3], i64::wrapping_add),
    operator("-", [7, 3], i64::wrapping_sub),
    operator("*", [8, 5], i64::wrapping_mul),
    operator("/", [8, 5], i64::wrapping_div),
    operator("%", [8, 5], i64::wrapping_rem),
];

/// An operator, where it stands in its line, and the term on its right.
type Step = (&'static Operator, usize, Value);

/// Applies to `left` the leading steps that bind at least as tightly as `least`.
fn reduce(
    mut left: Value,
    steps: &mut &[Step],
    least: u8,
    rank: fn(&Operator) -> u8,
) -> Result<Value, SyntaxError> {
    while let [(operator, at, term), rest @ ..] = *steps
        && rank(operator) >= least
    {
        *steps = rest;
        let right = reduce(*term, steps, rank(operator) + 1, rank)?;
        if matches!(operator.sign, "/" | "%") && right.get() == Some(0) {
            return Err(SyntaxError { at: *at, cause: "division by zero".into() });
        }
        left = left.combine(right, |a, b| (operator.apply)(a as i64, b as i64) as u64);
    }
    Ok(left)
}

impl Cursor<'_> {
    /// Takes an instruction's operand. It compares only inside parentheses, since `<` may open a
    /// tile's size.
    pub fn expression(&mut self, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.chain(0, symbols)
    }

    /// Takes a directive's operand, which may use every operator.
    pub fn full_expression(&mut self, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.chain(1, symbols)
    }

    fn chain(&mut self, depth: u32, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.skip_spaces();
        let start = *self;
        let first = self.term(depth, symbols)?;
        let mut steps = Vec::new();
        while let Some((operator, at)) = self.operator(depth > 0) {
            if steps.len() == MAX_OPERATORS {
                let cause = format!("the expression has more than {MAX_OPERATORS} operators");
                return Err(start.syntax_error(cause));
            }
            steps.push((operator, at, self.term(depth, symbols)?));
        }
        let value = reduce(first, &mut &steps[..], 0, |operator| operator.rank)?;
        if steps.len() > 1 && reduce(first, &mut &steps[..], 0, |it| it.gnu_rank) != Ok(value) {
            let text = quoted(&self.line[start.at..self.at]);
            symbols.warn(start.syntax_error(format_args!(
                "{text} is grouped as in C, but GNU as would give another value: add parentheses"
            )));
        }
        Ok(value)
    }

    /// Takes the operator that comes next, and gives it with its place.
    fn operator(&mut self, may_compare: bool) -> Option<(&'static Operator, usize)> {
        let rest = self.rest().trim_start();
        if !rest.starts_with(|c| "|&<>=!^+-*/%".contains(c)) || rest.starts_with("->") {
            return None;
        }
        let found = OPERATORS.iter().find(|operator| rest.starts_with(operator.sign));
        let found = found.filter(|operator| may_compare || operator.rank != COMPARISON)?;
        let at = self.line.len() - rest.len();
        self.at = at + found.sign.len();
        Some((found, at))
    }

    fn term(&mut self, depth: u32, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.skip_spaces();
        let start = *self;
        if depth > MAX_DEPTH {
            let cause = format!("the expression nests more than {MAX_DEPTH} deep");
            return Err(self.syntax_error(cause));
        }
        if self.eat("(") {
            let value = self.chain(depth + 1, symbols)?;
            self.skip_spaces();
            return if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        if self.eat("'") {
            return self.character().map(|code| Value::Known(code.into()));
        }
        let sign: Option<fn(u64) -> u64> = match self.rest().as_bytes() {
            [b'-', b'>', ..] => None,
            [b'-', ..] => Some(u64::wrapping_neg),
            [b'+', ..] => Some(|value| value),
            [b'~', ..] => Some(|value| !value),
            [b'!', ..] => Some(|value| u64::from(value == 0)),
            _ => None,
        };
        if let Some(sign) = sign {
            self.at += 1;
            return Ok(self.term(depth + 1, symbols)?.map(sign));
        }
        match self.word() {
            "" => Err(self.expected("a number or a label")),
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) && !is_local(digits) => {
                let value = number(digits).map_err(|error| start.syntax_error(error))?;
                // Upstream's assembler reads a leading zero as octal.
                if value > 7 && matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]) {
                    let cause = "could be octal or decimal: drop the leading zero, or write hex";
                    return Err(start.syntax_error(format_args!("{} {cause}", quoted(digits))));
                }
                Ok(Value::Known(value))
            }
            name => {
                // Within one file, a call through the linkage table is a plain call.
                self.eat("@plt");
                let missing = || format!("{} is not defined", quoted(name));
                symbols.value(name).ok_or_else(|| start.syntax_error(missing()))
            }
        }
    }

    /// Takes the rest of `'a'`, whose closing quote GNU as does not need.
    fn character(&mut self) -> Result<u8, SyntaxError> {
        let code = match self.rest().bytes().next().filter(u8::is_ascii) {
            Some(code) => code,
            None => return Err(self.expected("an ASCII character")),
        };
        self.at += 1;
        let code = if code == b'\\' { self.escape()? } else { code };
        self.eat("'");
        Ok(code)
    }
}

/// Whether a word names a local label, as `1b` and `1f` do.
fn is_local(word: &str) -> bool {
    word.strip_suffix(['b', 'f']).is_some_and(|digits| digits.bytes().all(|c| c.is_ascii_digit()))
}
