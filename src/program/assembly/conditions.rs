//! `.if` and its relatives.

use super::{Pass, Refusal, refuse};
use crate::isa::Cursor;

/// An `.if` whose `.endif` is still to come.
struct Condition {
    line: usize,
    /// The lines of its current branch are assembled.
    is_active: bool,
    /// No later branch can be.
    is_settled: bool,
    has_else: bool,
}

/// The open conditions, outermost first.
#[derive(Default)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn are_met(&self) -> bool {
        self.0.last().is_none_or(|condition| condition.is_active)
    }

    /// The line of an `.if` that is still open.
    pub fn unclosed(&self) -> Option<usize> {
        self.0.last().map(|condition| condition.line)
    }

    /// Obeys `directive`, which is in lower case, if it belongs to a condition.
    pub fn obey(
        &mut self,
        pass: &Pass,
        start: Cursor,
        directive: &str,
        rest: Cursor,
    ) -> Result<bool, Refusal> {
        if let Some(test) = directive.strip_prefix(".if") {
            let is_reached = self.are_met();
            let is_active = is_reached && pass.holds(start, test, rest)?;
            let is_settled = is_active || !is_reached;
            self.0.push(Condition { line: pass.line, is_active, is_settled, has_else: false });
            return Ok(true);
        }
        if !matches!(directive, ".elseif" | ".else" | ".endif") {
            return Ok(false);
        }
        let is_open = |condition: &Condition| !condition.has_else || directive == ".endif";
        let Some(mut condition) = self.0.pop().filter(is_open) else {
            return refuse(start, format_args!("{directive} has no .if"));
        };
        if directive == ".elseif" {
            condition.is_active = !condition.is_settled && pass.holds(start, "", rest)?;
        } else {
            super::lines::end_of_line(rest)?;
            condition.is_active = !condition.is_settled;
            condition.has_else = true;
        }
        condition.is_settled |= condition.is_active;
        self.0.extend((directive != ".endif").then_some(condition));
        Ok(true)
    }
}

impl Pass<'_> {
    /// Whether the condition of the directive `.if` + `test` is true.
    fn holds(&self, start: Cursor, test: &str, mut rest: Cursor) -> Result<bool, Refusal> {
        rest.skip_spaces();
        let holds = match test {
            "def" | "ndef" | "notdef" => {
                self.symbols.above(rest.word()).is_some() == (test == "def")
            }
            "b" | "nb" => return Ok(rest.rest().is_empty() == (test == "b")),
            "c" | "nc" | "eqs" | "nes" => {
                let Some((left, right)) = rest.rest().split_once(',') else {
                    return refuse(rest, "expected two texts, with a comma between them");
                };
                return Ok((left.trim() == right.trim()) == matches!(test, "c" | "eqs"));
            }
            "" | "ne" => self.constant(&mut rest)? != 0,
            "eq" => self.constant(&mut rest)? == 0,
            "lt" => (self.constant(&mut rest)? as i64) < 0,
            "le" => self.constant(&mut rest)? as i64 <= 0,
            "gt" => self.constant(&mut rest)? as i64 > 0,
            "ge" => self.constant(&mut rest)? as i64 >= 0,
            _ => return Err(super::directive::unknown(start)),
        };
        super::lines::end_of_line(rest)?;
        Ok(holds)
    }
}
