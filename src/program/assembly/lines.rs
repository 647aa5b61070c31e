//! Decides which lines are assembled, and how often: conditions, repeats and calls of macros.

use std::rc::Rc;

use super::conditions::Conditions;
use super::macros::{self, Macro};
use super::{InstructionSet, Pass, Refusal, Symbol, refuse};
use crate::base::text::quoted;
use crate::isa::Cursor;
use crate::{Error, Result};

/// The most that repeats and macros may add to a program, and how deep they may nest.
const MAX_ADDED_LINES: u64 = 1 << 20;
pub const MAX_ADDED_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 64;

/// The directives that open a body, for each one that closes it.
const BODIES: [(&[&str], &str); 2] =
    [(&[".rept", ".irp", ".irpc"], ".endr"), (&[".macro"], ".endm")];

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    /// Its place in the file, from 1.
    pub number: usize,
}

/// Takes `name:`, if it comes next, and gives the name with its place.
fn label<'a>(cursor: &mut Cursor<'a>) -> Option<(Cursor<'a>, &'a str)> {
    cursor.skip_spaces();
    let mut after = *cursor;
    let name = after.word();
    after.skip_spaces();
    (!name.is_empty() && after.eat(":")).then(|| (std::mem::replace(cursor, after), name))
}

pub fn end_of_line(mut cursor: Cursor) -> Result<(), Refusal> {
    cursor.skip_spaces();
    if cursor.rest().is_empty() {
        Ok(())
    } else {
        Err(cursor.expected("the end of the line").into())
    }
}

impl<'a> Line<'a> {
    /// The place after its labels, the word that stands there, and the place after that.
    pub fn head(self) -> (Cursor<'a>, &'a str, Cursor<'a>) {
        let mut start = Cursor { line: self.text, at: 0 };
        while label(&mut start).is_some() {}
        let mut rest = start;
        (start, rest.word(), rest)
    }
}

/// Takes the body that `directive` opens, if it opens one, off the lines that follow it.
fn take_body<'a>(
    lines: &mut &[Line<'a>],
    directive: &str,
) -> Option<Result<Vec<Line<'a>>, String>> {
    let (openers, closer) = BODIES.iter().find(|(openers, _)| openers.contains(&directive))?;
    let mut depth = 1;
    for (index, line) in lines.iter().enumerate() {
        let (start, word, rest) = line.head();
        depth += i32::from(openers.iter().any(|opener| opener.eq_ignore_ascii_case(word)));
        depth -= i32::from(closer.eq_ignore_ascii_case(word) && end_of_line(rest).is_ok());
        if depth == 0 {
            // Labels before the closing directive belong to the body.
            let last = Line { text: &line.text[..start.at], ..*line };
            let body = [&lines[..index], &[last]].concat();
            *lines = &lines[index + 1..];
            return Some(Ok(body));
        }
    }
    Some(Err(format!("{directive} has no {closer}")))
}

/// What repeats and macros have added so far.
#[derive(Default)]
pub struct Expansion {
    lines: u64,
    bytes: u64,
    depth: usize,
    /// The number of macro calls, which `\@` gives.
    calls: u64,
    /// The number of calls that are under way.
    open_calls: usize,
}

impl Expansion {
    /// Counts `rounds` more copies of `body`, before any of them is assembled.
    fn add(&mut self, body: &[Line], rounds: u64) -> Result<()> {
        let bytes: usize = body.iter().map(|line| line.text.len()).sum();
        self.lines = self.lines.saturating_add(rounds.saturating_mul(body.len() as u64));
        self.bytes = self.bytes.saturating_add(rounds.saturating_mul(bytes as u64));
        if self.lines > MAX_ADDED_LINES || self.bytes > MAX_ADDED_BYTES {
            return Err(too_much());
        }
        Ok(())
    }
}

pub fn too_much() -> Error {
    Error::limit(format_args!("repeats and macros add more than {MAX_ADDED_LINES} lines or 64 MiB"))
}

/// Why a run of lines stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    LastLine,
    /// `.exitm`.
    ExitMacro,
    /// `.end`.
    EndProgram,
}

/// What a line asks of the lines around it.
enum Request<'a> {
    Nothing,
    Stop(Stop),
    Repeat {
        body: Vec<Line<'a>>,
        rounds: u64,
    },
    /// The body once for each value of the parameter.
    Iterate {
        body: Macro,
        values: Vec<String>,
    },
    Call {
        called: Rc<Macro>,
        arguments: Vec<String>,
    },
}

impl Pass<'_> {
    pub(super) fn lines(
        &mut self,
        mut lines: &[Line],
        set: &mut dyn InstructionSet,
    ) -> Result<Stop> {
        let mut conditions = Conditions::default();
        while let Some(&line) = lines.split_off_first() {
            self.line = line.number;
            let request = self.statement(line, &mut lines, &mut conditions, set);
            let request = request.map_err(|refusal| self.placed(line, refusal))?;
            match self.serve(line, request, set)? {
                Stop::LastLine => {}
                stop => return Ok(stop),
            }
        }
        match conditions.unclosed() {
            Some(line) => {
                Err(Error::usage(".if has no .endif").at(format_args!("{}:{line}:1", self.name)))
            }
            None => Ok(Stop::LastLine),
        }
    }

    fn placed(&self, line: Line, Refusal { at, error }: Refusal) -> Error {
        let column = line.text[..line.text.floor_char_boundary(at)].chars().count() + 1;
        error.at(format_args!("{}:{}:{column}", self.name, line.number))
    }

    fn statement<'a>(
        &mut self,
        line: Line<'a>,
        following: &mut &[Line<'a>],
        conditions: &mut Conditions,
        set: &mut dyn InstructionSet,
    ) -> Result<Request<'a>, Refusal> {
        let mut start = Cursor { line: line.text, at: 0 };
        while let Some((place, name)) = label(&mut start) {
            match name.parse() {
                _ if !conditions.are_met() => {}
                Ok(number) => self.symbols.add_local(number, self.here()),
                Err(_) => self.define(place, name, Symbol::address(self.here()), false)?,
            }
        }
        let mut rest = start;
        let written = rest.word();
        rest.skip_spaces();
        let is_assignment = !written.is_empty() && rest.sees("=");
        let word = written.to_ascii_lowercase();
        if !is_assignment && conditions.obey(self, start, &word, rest)? || !conditions.are_met() {
            return Ok(Request::Nothing);
        }
        if is_assignment {
            rest.eat("=");
            self.assign(start, written, &mut rest, true)?;
            end_of_line(rest)?;
        } else if let Some(body) = take_body(following, &word) {
            return self.open_body(&word, rest, body.or_else(|cause| refuse(start, cause))?);
        } else if let Some(called) = self.macros.get(&word) {
            return Ok(Request::Call {
                called: called.clone(),
                arguments: called.arguments(rest)?,
            });
        } else if word == ".end" {
            return Ok(Request::Stop(Stop::EndProgram));
        } else if word == ".exitm" && self.expansion.open_calls > 0 {
            return Ok(Request::Stop(Stop::ExitMacro));
        } else if let Some(name) = word.strip_prefix('.') {
            self.directive(start, name, rest)?;
        } else if !start.rest().is_empty() {
            set.instruction(self, start)?;
        }
        Ok(Request::Nothing)
    }

    fn open_body<'a>(
        &mut self,
        directive: &str,
        mut rest: Cursor,
        body: Vec<Line<'a>>,
    ) -> Result<Request<'a>, Refusal> {
        if directive == ".rept" {
            let rounds = self.constant(&mut rest)?;
            return end_of_line(rest).map(|()| Request::Repeat { body, rounds });
        }
        let (place, name) = (rest, rest.word());
        if name.is_empty() {
            return Err(place.expected("a name").into());
        }
        rest.comma();
        if directive == ".macro" {
            let defined = Rc::new(Macro::parse(name, rest, &body)?);
            return match self.macros.insert(name.to_ascii_lowercase(), defined) {
                Some(_) => {
                    refuse(place, format_args!("the macro {} is defined twice", quoted(name)))
                }
                None => Ok(Request::Nothing),
            };
        }
        let mut values: Vec<_> = macros::split(rest)?.iter().map(|it| it.text.to_owned()).collect();
        if directive == ".irpc" {
            values = values
                .concat()
                .chars()
                .take(MAX_ADDED_LINES as usize + 1)
                .map(String::from)
                .collect();
        }
        values.resize(values.len().max(1), String::new());
        Ok(Request::Iterate { body: Macro::of_one_parameter(name, &body), values })
    }

    /// Assembles the lines that `line` asks for.
    fn serve(
        &mut self,
        line: Line,
        request: Request,
        set: &mut dyn InstructionSet,
    ) -> Result<Stop> {
        match request {
            Request::Nothing => Ok(Stop::LastLine),
            Request::Stop(stop) => Ok(stop),
            Request::Repeat { body, rounds } => {
                self.admit(line, &body, rounds.saturating_sub(1))?;
                first_stop((0..rounds).map(|_| self.nested(&body, set)))
            }
            Request::Iterate { body, values } => {
                first_stop(values.chunks(1).map(|value| self.expand(line, &body, value, set)))
            }
            Request::Call { called, arguments } => {
                self.expansion.open_calls += 1;
                let stop = self.expand(line, &called, &arguments, set);
                self.expansion.open_calls -= 1;
                match stop {
                    Ok(Stop::ExitMacro) => Ok(Stop::LastLine),
                    Err(error) if self.expansion.open_calls == 0 => {
                        let name = quoted(&called.name);
                        Err(error
                            .at(format_args!("{}:{}: in the macro {name}", self.name, line.number)))
                    }
                    other => other,
                }
            }
        }
    }

    /// Refuses `line` if `rounds` more copies of `body` pass a limit.
    fn admit(&mut self, line: Line, body: &[Line], rounds: u64) -> Result<()> {
        let admitted = match self.expansion.depth {
            MAX_DEPTH => Err(Error::limit(format_args!(
                "repeats and macros nest more than {MAX_DEPTH} deep"
            ))),
            _ => self.expansion.add(body, rounds),
        };
        admitted.map_err(|error| self.placed(line, Refusal::new(line.head().0, error)))
    }

    fn expand(
        &mut self,
        line: Line,
        called: &Macro,
        arguments: &[String],
        set: &mut dyn InstructionSet,
    ) -> Result<Stop> {
        let texts = called.expand(arguments, self.expansion.calls);
        let texts = texts.map_err(|error| self.placed(line, Refusal::new(line.head().0, error)))?;
        self.expansion.calls += u64::from(!called.name.is_empty());
        let body: Vec<_> =
            texts.iter().map(|(text, number)| Line { text, number: *number }).collect();
        self.admit(line, &body, 1)?;
        self.nested(&body, set)
    }

    fn nested(&mut self, body: &[Line], set: &mut dyn InstructionSet) -> Result<Stop> {
        self.expansion.depth += 1;
        let stop = self.lines(body, set);
        self.expansion.depth -= 1;
        stop
    }
}

/// Runs rounds until one of them stops early.
fn first_stop(mut rounds: impl Iterator<Item = Result<Stop>>) -> Result<Stop> {
    rounds.find(|stop| *stop != Ok(Stop::LastLine)).unwrap_or(Ok(Stop::LastLine))
}
