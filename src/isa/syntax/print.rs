//! From a word to its text.

use super::template::{Codec, Item, Syntax, operands};
use crate::isa::{Decoded, Field, Revision, decode};

/// The text of the word at `pc`. An illegal word is an `.inst` directive, with the reason.
pub fn disassemble(revision: Revision, pc: u64, word: u64, bytes: usize) -> String {
    match decode(revision, word, bytes) {
        Ok(decoded) => decoded.text(pc),
        Err(why) => format!(".inst 0x{word:0digits$x} // {why}", digits = 2 * bytes.min(8)),
    }
}

impl Decoded {
    /// The instruction in upstream's syntax, with targets as addresses.
    pub fn text(&self, pc: u64) -> String {
        let templates = &Syntax::of(self.revision).by_form[self.form.index];
        let complete = templates.iter().find(|template| self.word & template.unnamed == 0);
        let mut text = String::new();
        self.print(&complete.unwrap_or(&templates[0]).items, pc, &mut text);
        text
    }

    fn print(&self, items: &[Item], pc: u64, text: &mut String) {
        for item in items {
            match item {
                // Whichever operand comes first, no comma follows the mnemonic.
                Item::Gap(_) if !text.contains(' ') => text.push(' '),
                Item::Text(piece) | Item::Gap(piece) => text.push_str(piece),
                Item::Operand { field, codec, .. } => *text += &self.spell(*field, *codec, pc),
                Item::Group { always, items } => {
                    let differs = |&(field, default): &(Field, u64)| self.get(field) != default;
                    if *always || operands(items).iter().any(differs) {
                        self.print(items, pc, text);
                    }
                }
            }
        }
    }

    fn spell(&self, field: Field, codec: Codec, pc: u64) -> String {
        let value = self.get(field);
        let signed = |value: u64| (value as i64).to_string();
        match codec {
            Codec::Number(shift) => signed(value << shift),
            Codec::Either => {
                let spare = 64 - self.form.width(field);
                ((value << spare) as i64 >> spare).to_string()
            }
            Codec::Plus(more) => signed(value + more),
            Codec::Step(0) => "lc0".into(),
            Codec::Step(shift) => format!("lc0<<{shift}"),
            Codec::Register(role) => super::register::spell(role, value),
            Codec::Shifted => signed(value << self.get(Field::Shamt)),
            Codec::Address { base, shift } => {
                format!("{:#x}", base.at(pc, self.form).wrapping_add(value << shift))
            }
            Codec::Names(names) => {
                let name = names.values.get(value as usize).and_then(|names| names.first());
                name.map_or_else(|| signed(value), |&name| name.to_owned())
            }
            Codec::Flag(flag) => if value == 0 { "" } else { flag }.to_owned(),
            Codec::Operation => self.operation().map_or_else(String::new, |it| it.spelling()),
            Codec::Engine => self.operation().map_or("", |it| it.engine).to_owned(),
        }
    }
}
