//! The text of a vector body's registers, such as `vt#1.reuse.sw`.

use once_cell::sync::Lazy;

use super::Cursor;
use crate::isa::body::{Destination, NUMBER_BITS, Role, Source};

/// The type that the compiler gives the base of a tile: `.sd`.
const TILE_TYPE: u64 = 4;

struct Spelling {
    number: u64,
    name: String,
    /// Set for a register that is written without a type: the type that it is assembled with.
    implied_type: Option<u64>,
}

/// The registers of a role, the longest name first.
fn spellings(role: Role) -> &'static [Spelling] {
    fn list(spell: fn(u64) -> Option<(String, Option<u64>)>) -> Vec<Spelling> {
        let one =
            |number| spell(number).map(|it| Spelling { number, name: it.0, implied_type: it.1 });
        let mut all: Vec<_> = (0..1 << NUMBER_BITS).filter_map(one).collect();
        all.sort_by_key(|spelling| std::cmp::Reverse(spelling.name.len()));
        all
    }
    static SOURCES: Lazy<Vec<Spelling>> = Lazy::new(|| {
        list(|number| {
            let source = Source::of(number)?;
            let implied = if source == Source::Predicate { 0 } else { TILE_TYPE };
            Some((source.to_string(), source.is_untyped().then_some(implied)))
        })
    });
    static DESTINATIONS: Lazy<Vec<Spelling>> = Lazy::new(|| {
        list(|number| {
            let destination = Destination::of(number)?;
            Some((destination.to_string(), (destination == Destination::Predicate).then_some(0)))
        })
    });
    if matches!(role, Role::Destination { .. }) { &DESTINATIONS } else { &SOURCES }
}

pub fn spell(role: Role, operand: u64) -> String {
    let number = operand % (1 << NUMBER_BITS);
    match spellings(role).iter().find(|spelling| spelling.number == number) {
        Some(Spelling { name, implied_type: Some(_), .. }) => name.clone(),
        Some(Spelling { name, .. }) => {
            format!("{name}{}", role.types()[(operand >> NUMBER_BITS) as usize])
        }
        None => operand.to_string(),
    }
}

/// Takes a register and its type. The error says what was wanted where the cursor now is.
pub fn read(role: Role, cursor: &mut Cursor) -> Result<u64, &'static str> {
    let (register, types) = match role {
        Role::Integer => ("a register, such as vt#1.sw", "an integer type, such as .sw"),
        Role::Float => ("a register, such as vt#1.fs", "a float type, such as .fs"),
        Role::Destination { .. } => ("a destination, such as vt.w", ".d, .w, .h or .b"),
    };
    let spelling = spellings(role).iter().find(|it| eat_whole(cursor, &it.name)).ok_or(register)?;
    let written = role.types().iter().position(|it| !it.is_empty() && eat_whole(cursor, it));
    let implied = spelling.implied_type.map(|code| if role == Role::Float { 0 } else { code });
    let code = written.map(|code| code as u64).or(implied).ok_or(types)?;
    Ok(code << NUMBER_BITS | spelling.number)
}

/// Takes `text`, unless it is only the start of a longer name.
fn eat_whole(cursor: &mut Cursor, text: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '#';
    cursor.sees(text) && !cursor.rest()[text.len()..].starts_with(goes_on) && cursor.eat(text)
}
