//! Macros as GNU as has them: their parameters, their arguments, and the text that a call gives.

use rustc_hash::FxHashMap;

use super::lines::{MAX_ADDED_BYTES, too_much};
use super::{Line, Refusal, refuse};
use crate::base::text::quoted;
use crate::isa::Cursor;
use crate::program::comments::literal_length;
use crate::{Error, Result};

const MAX_PARAMETERS: usize = 256;
/// The most arguments on one line, which for `.irp` are its rounds.
const MAX_ARGUMENTS: usize = 1 << 20;

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    /// `:req`: a call must give it.
    is_required: bool,
    /// `:vararg`: it takes the rest of the line.
    takes_rest: bool,
}

pub struct Macro {
    /// Empty for the body of an `.irp`.
    pub name: String,
    parameters: Vec<Parameter>,
    positions: FxHashMap<String, usize>,
    /// Each line, with its number.
    body: Vec<(String, usize)>,
}

/// One argument, less any quotes around it.
pub struct Argument<'a> {
    place: Cursor<'a>,
    pub text: &'a str,
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

/// Cuts a list at its commas, and at spaces that have no operator beside them. Nothing is cut
/// inside quotes or brackets.
pub fn split(mut cursor: Cursor<'_>) -> Result<Vec<Argument<'_>>, Refusal> {
    let is_operator = |c| "+-*/%&|^<>=!".contains(c);
    let mut arguments = Vec::new();
    while !cursor.rest().trim_start().is_empty() {
        if arguments.len() == MAX_ARGUMENTS {
            let cause = format!("a line has at most {MAX_ARGUMENTS} arguments");
            return Err(Refusal::new(cursor, Error::limit(cause)));
        }
        let (place, mut depth) = (cursor, 0_usize);
        while let Some(next) = cursor.rest().chars().next() {
            match next {
                ',' if depth == 0 => break,
                '(' | '[' => depth += 1,
                ')' | ']' => depth = depth.saturating_sub(1),
                _ if next.is_whitespace() => {
                    let follows_operator = cursor.line[place.at..cursor.at].ends_with(is_operator);
                    cursor.skip_spaces();
                    let meets_operator =
                        cursor.rest().starts_with(is_operator) && !cursor.sees("->");
                    if depth == 0 && !follows_operator && !meets_operator {
                        break;
                    }
                    continue;
                }
                _ => {}
            }
            cursor.at += literal_length(cursor.rest()).max(next.len_utf8());
        }
        let text = unquoted(cursor.line[place.at..cursor.at].trim_end());
        arguments.push(Argument { place, text });
        cursor.comma();
    }
    Ok(arguments)
}

impl Macro {
    fn new(name: &str, parameters: Vec<Parameter>, body: &[Line]) -> Self {
        let positions = parameters.iter().map(|it| it.name.clone()).zip(0..).collect();
        let body = body.iter().map(|line| (line.text.to_owned(), line.number)).collect();
        Self { name: name.into(), parameters, positions, body }
    }

    pub fn of_one_parameter(parameter: &str, body: &[Line]) -> Self {
        Self::new("", vec![Parameter { name: parameter.into(), ..Parameter::default() }], body)
    }

    /// Reads the parameters: `name`, `name=default`, `name:req` or `name:vararg`.
    pub fn parse(name: &str, list: Cursor, body: &[Line]) -> Result<Self, Refusal> {
        let mut parameters = Vec::new();
        for Argument { place, text } in split(list)? {
            let mut rest = Cursor { line: text, at: 0 };
            let name = rest.word().to_owned();
            let (is_required, takes_rest) = (rest.eat(":req"), rest.eat(":vararg"));
            rest.skip_spaces();
            if name.is_empty() || !(rest.eat("=") || rest.rest().is_empty()) {
                return Err(place.expected("a parameter").into());
            }
            if parameters.len() == MAX_PARAMETERS {
                let cause = format!("a macro has at most {MAX_PARAMETERS} parameters");
                return Err(Refusal::new(place, Error::limit(cause)));
            }
            let default = unquoted(rest.rest().trim()).to_owned();
            parameters.push(Parameter { name, default, is_required, takes_rest });
        }
        Ok(Self::new(name, parameters, body))
    }

    /// The text of each parameter in a call, which gives them in order or as `name=value`.
    pub fn arguments(&self, list: Cursor) -> Result<Vec<String>, Refusal> {
        let mut values = vec![""; self.parameters.len()];
        for (index, Argument { place, text }) in split(list)?.into_iter().enumerate() {
            let named = text.split_once('=').filter(|(_, value)| !value.starts_with('='));
            let named =
                named.and_then(|(name, value)| Some((self.positions.get(name.trim())?, value)));
            match (named, self.parameters.get(index)) {
                (Some((&position, value)), _) => values[position] = unquoted(value.trim()),
                (None, Some(parameter)) if parameter.takes_rest => {
                    values[index] = place.rest().trim_end();
                    break;
                }
                (None, Some(_)) => values[index] = text,
                (None, None) => {
                    return refuse(
                        place,
                        format_args!("too many arguments for {}", quoted(&self.name)),
                    );
                }
            }
        }
        let value = |(parameter, given): (&Parameter, &str)| match given {
            "" if parameter.is_required => {
                refuse(list, format_args!("the call gives no {}", quoted(&parameter.name)))
            }
            "" => Ok(parameter.default.clone()),
            _ => Ok(given.to_owned()),
        };
        self.parameters.iter().zip(values).map(value).collect()
    }

    /// The lines with `\name` replaced by its argument, `\@` by `call`, and `\()` by nothing.
    pub fn expand(&self, arguments: &[String], call: u64) -> Result<Vec<(String, usize)>> {
        let (call, mut bytes) = (call.to_string(), 0);
        let expand_line = |(line, number): &(String, usize)| {
            let (mut cursor, mut text) = (Cursor { line, at: 0 }, String::new());
            loop {
                text += cursor.take(|c| c != '\\');
                if !cursor.eat("\\") {
                    return Ok((text, *number));
                }
                let mut after = cursor;
                // The name ends at a dot, so that `\register.sw` needs no `\()`.
                let name = after.take(|c| c.is_ascii_alphanumeric() || "_$".contains(c));
                let replacement = match self.positions.get(name) {
                    Some(&position) => {
                        cursor = after;
                        &arguments[position]
                    }
                    None if cursor.eat("()") => "",
                    None if cursor.eat("@") => &call,
                    None => "\\",
                };
                bytes += replacement.len() as u64;
                if bytes > MAX_ADDED_BYTES {
                    return Err(too_much());
                }
                text += replacement;
            }
        };
        self.body.iter().map(expand_line).collect()
    }
}
