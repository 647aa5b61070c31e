//! `li VALUE, ->REGISTER`, which stands for up to five instructions.

use super::{Words, emit};
use crate::isa::{Cursor, Value};
use crate::program::assembly::{Pass, Refusal};

impl Words {
    pub(super) fn load_immediate(
        &self,
        pass: &mut Pass,
        start: Cursor,
        mut cursor: Cursor,
    ) -> Result<(), Refusal> {
        let value = cursor.expression(&pass.scope())?;
        cursor.comma();
        if !cursor.eat("->") {
            return Err(cursor.expected("`->`").into());
        }
        cursor.skip_spaces();
        let to = cursor.rest().trim_end();
        for line in expansion(value, to).map_err(|cause| start.syntax_error(cause))? {
            let encoded = self.encode(pass, Cursor { line: &format!("{line}, ->{to}"), at: 0 });
            emit(pass, start, encoded.map_err(|error| cursor.syntax_error(error.cause))?)?;
        }
        Ok(())
    }
}

/// The instructions, less their destination. Small values use LUI and ADDI alone, which even a
/// partial DUT has. A forward label takes the same room whatever its value, and a queue is pushed
/// once.
fn expansion(value: Value, to: &str) -> Result<Vec<String>, String> {
    let (known, bits) = (matches!(value, Value::Known(_)), value.get().unwrap_or(0));
    let (signed, low) = (bits as i64, bits & 0xfff);
    let queue = ["t", "u"].iter().any(|name| name.eq_ignore_ascii_case(to));
    let (short, upper) = (i32::try_from(signed).is_ok(), format!("lui {}", signed >> 12));
    Ok(match bits {
        ..0x1000 if known => vec![format!("addi zero, {bits}")],
        _ if known && short && low == 0 => vec![upper],
        _ if short && queue => vec![format!("hl.lis {signed}")],
        _ if short => vec![upper, format!("addi {to}, {low}")],
        ..0x1_0000_0000 if known || queue => vec![format!("hl.liu {bits}")],
        _ if queue => {
            return Err(format!("{bits:#x} takes several steps: load it into a register"));
        }
        _ if !known => return Err(format!("{bits:#x} is past 2 GiB: define it before this line")),
        _ => {
            let shift_in = |part: u64| [format!("slli {to}, 16"), format!("hl.addi {to}, {part}")];
            let parts = [bits >> 16 & 0xffff, bits & 0xffff].into_iter().flat_map(shift_in);
            std::iter::once(format!("hl.lis {}", signed >> 32)).chain(parts).collect()
        }
    })
}
