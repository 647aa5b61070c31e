//! The body of a vector block, which a program must hold beside its header.

use super::{Case, indented};
use crate::Result;
use crate::isa;
use crate::target::block_isa::fetch;

/// What takes the place of the header's B.TEXT, if the instruction is a vector block: that word, a
/// jump over the body, and the body.
pub(super) fn ending(case: &Case) -> Result<Option<String>> {
    let (Some(body), Some(revision)) = (&case.expected.body, case.settings.isa.revision()) else {
        return Ok(None);
    };
    let (model, mut pc, mut lines) = (case.before()?, body.code.start, Vec::new());
    while body.code.contains(&pc)
        && let Some((word, bytes)) = fetch(revision, model.machine.memory(), pc)
    {
        let text_at = |pc| isa::disassemble(revision, pc, word, bytes.into());
        let text = text_at(pc);
        // The text of a branch names an address, and the body moves.
        lines.push(match text == text_at(pc ^ 2) {
            true => text,
            false => format!(".{bytes}byte {word:#x}    // {text}"),
        });
        pc = pc.wrapping_add(bytes.into());
    }
    Ok(Some(format!(
        "{}body:\n{}done:\n{}",
        indented(["B.TEXT body", "BSTART.STD DIRECT, done", "BSTOP"]),
        indented(lines.iter().map(String::as_str)),
        indented(["BSTOP"]),
    )))
}
