//! The messages around the rows in a capture of the lock-step socket: `start`, `end` and the
//! runner's answers. A capture passes only where LinxCore's own runner would.

use super::commit::{Commit, Value};
use super::keys::{Key, Keys, indices};
use crate::base::text::{quoted, same_name};
use crate::check::Kind;
use crate::{Error, Result};

/// The runner's sp, if `start` gives none.
const DEFAULT_SP: u64 = 0x2_0000;

/// The value of a key that only the socket's messages have.
fn member<'a>(line: &'a Commit, keys: &Keys, name: &str) -> Option<Value<'a>> {
    indices(line.present).find(|&index| keys.name(index) == name).map(|index| line.value(index))
}

fn number(line: &Commit, keys: &Keys, name: &str) -> Result<Option<u64>> {
    match member(line, keys, name) {
        Some(Value::Number(number)) => Ok(Some(number)),
        Some(text) => Err(Error::usage(format_args!("`{name}` is {text}, which is not a number"))),
        None => Ok(None),
    }
}

fn has_text(line: &Commit, keys: &Keys, name: &str, text: &str) -> bool {
    matches!(member(line, keys, name), Some(Value::Text(found)) if same_name(found, text))
}

/// The registers with which the runner starts its DUT, if `line` is a `start`.
pub fn boot_registers(line: &Commit, keys: &Keys) -> Result<Vec<(&'static str, u64)>> {
    if !has_text(line, keys, "type", "start") {
        return Ok(Vec::new());
    }
    let registers = [
        ("pc", number(line, keys, "trigger_pc")?),
        ("sp", number(line, keys, "boot_sp")?.or(Some(DEFAULT_SP))),
        ("ra", number(line, keys, "boot_ra")?),
    ];
    Ok(registers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

#[derive(Default)]
pub struct Socket {
    /// An `end` for `max_commits` passes, as with the runner's option of this name.
    pub accepts_max_commits_end: bool,
    /// A `start` came, and its `end` has not.
    pub awaits_end: bool,
    /// An `end` came, so the window was closed on purpose and not at the program's end.
    pub has_ended: bool,
    terminate_pc: Option<u64>,
    next_seq: u64,
    /// The last row's pc and next pc.
    last_pcs: [Option<u64>; 2],
    /// The first thing that the runner would have refused.
    pub failure: Option<(Kind, String)>,
}

impl Socket {
    /// Follows one line, and says whether it is a row, and not some other message.
    pub fn follow(&mut self, line: &Commit, keys: &Keys) -> Result<bool> {
        let is = |kind| has_text(line, keys, "type", kind);
        if line.present & Key::Type.bit() == 0 {
            let status = member(line, keys, "status").filter(|_| line.get(Key::Pc).is_none());
            if status.is_some() && !has_text(line, keys, "status", "ok") {
                let shown = |name| member(line, keys, name).map_or("?".into(), |it| it.to_string());
                let [seq, field, qemu, dut] = ["seq", "field", "qemu", "dut"].map(shown);
                let what = format!("seq {seq}, {field}: QEMU {qemu}, DUT {dut}");
                self.fail(
                    Kind::Bench,
                    format!("LinxCore's runner answered with a mismatch: {what}"),
                );
            }
            return Ok(status.is_none());
        }
        if is("commit") {
            return self.commit(line, keys).map(|()| true);
        } else if is("start") {
            self.start(line, keys)?;
        } else if is("end") && self.awaits_end {
            self.end(line, keys);
        }
        Ok(false)
    }

    fn fail(&mut self, kind: Kind, message: String) {
        self.failure.get_or_insert((kind, message));
    }

    fn start(&mut self, line: &Commit, keys: &Keys) -> Result<()> {
        if self.awaits_end || self.has_ended {
            return Err(Error::usage("a second `start`: give each capture a file of its own"));
        }
        let (trigger, boot) = (number(line, keys, "trigger_pc")?, number(line, keys, "boot_pc")?);
        if let Some((trigger, boot)) = trigger.zip(boot).filter(|(trigger, boot)| trigger != boot) {
            self.fail(
                Kind::Pc,
                format!("`boot_pc` is {boot:#x}, but `trigger_pc` is {trigger:#x}"),
            );
        }
        self.awaits_end = true;
        self.terminate_pc = number(line, keys, "terminate_pc")?.filter(|&pc| pc != 0);
        self.next_seq = number(line, keys, "seq_base")?.unwrap_or(0);
        Ok(())
    }

    fn commit(&mut self, line: &Commit, keys: &Keys) -> Result<()> {
        if self.has_ended {
            return Err(Error::usage("a row follows the `end`"));
        }
        if !self.awaits_end {
            return Ok(());
        }
        let (seq, wanted) = (number(line, keys, "seq")?.unwrap_or(self.next_seq), self.next_seq);
        if seq != wanted {
            self.fail(
                Kind::Pc,
                format!("a row was lost or repeated: `seq` is {seq}, not {wanted}"),
            );
        }
        self.next_seq = seq.wrapping_add(1);
        if !line.is_filler() {
            self.last_pcs = [line.get(Key::Pc), line.get(Key::NextPc)];
        }
        Ok(())
    }

    fn end(&mut self, line: &Commit, keys: &Keys) {
        self.awaits_end = false;
        self.has_ended = true;
        let is = |reason| has_text(line, keys, "reason", reason);
        let cause = match self.terminate_pc.filter(|&pc| !self.last_pcs.contains(&Some(pc))) {
            Some(pc) if is("terminate_pc") => {
                format!("its last row is not at `terminate_pc`, {pc:#x}")
            }
            None if is("terminate_pc") => return,
            _ if is("max_commits") && self.accepts_max_commits_end => return,
            _ if is("max_commits") => {
                "it ends for `max_commits`; --accept-max-commits-end lets that pass".into()
            }
            _ => {
                let reason = member(line, keys, "reason").map_or(quoted(""), |it| it.to_string());
                format!("it ends for the reason {reason}, and not at `terminate_pc`")
            }
        };
        self.fail(Kind::NoFinish, format!("the trace is cut short: {cause}"));
    }

    /// What is wrong with a capture that has been read to its last line.
    pub fn failure_at_last_line(&self) -> Option<(Kind, String)> {
        let cut_short = "the trace is cut short: it has a `start` and no `end`";
        self.failure.clone().or_else(|| self.awaits_end.then(|| (Kind::NoFinish, cut_short.into())))
    }
}
