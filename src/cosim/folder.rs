//! The files of a run. Only the process that opened a folder writes to it: simulators fork to take
//! snapshots, and a copy must not replace the verdict of the run itself.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::Summary;
use super::options::{Options, Tracing};
use crate::base::file;
use crate::check::Mismatch;
use crate::formats::trace::Writer;
use crate::{Error, Result};

pub const RESULT_FILE: &str = "result.json";
pub const MISMATCH_FILE: &str = "mismatches.jsonl";
const TRACE_FILES: [(Tracing, &str); 2] =
    [(Tracing::Plain, "trace.jsonl"), (Tracing::Zstd, "trace.jsonl.zst")];

pub struct Folder {
    path: PathBuf,
    /// Locked while the instance lives, so that two cannot overwrite each other's verdict.
    mismatches: File,
    /// The id of the process that opened it.
    owner: u32,
}

fn file_names() -> impl Iterator<Item = &'static str> {
    [RESULT_FILE, MISMATCH_FILE].into_iter().chain(TRACE_FILES.map(|(_, name)| name))
}

fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io(path, cause)),
        _ => Ok(()),
    }
}

impl Folder {
    /// Takes over a folder, and writes that its run has started.
    pub fn create(path: &Path, running: &Summary) -> Result<Self> {
        let folder = Self::take_over(path)?;
        folder.write_result(running)?;
        Ok(folder)
    }

    /// Removes an earlier run's verdict, if there is one. Call it before anything that can keep a
    /// new run from starting, such as reading its options or its input.
    pub fn retract(path: &Path) -> Result<()> {
        if path.join(RESULT_FILE).exists() { Self::take_over(path).map(drop) } else { Ok(()) }
    }

    /// Removes an earlier run's files, and the folder if nothing else is in it.
    pub(super) fn remove(path: &Path) -> Result<()> {
        let _locked = Self::take_over(path)?;
        file_names().try_for_each(|name| remove_if_there(&path.join(name)))?;
        fs::remove_dir(path).ok();
        Ok(())
    }

    /// Goes on in another folder, and takes the files there. Those that are open stay open.
    pub(super) fn move_to(&mut self, path: PathBuf) -> Result<()> {
        if path != self.path && self.is_ours() {
            drop(Self::take_over(&path)?);
            for name in file_names().filter(|name| self.path.join(name).exists()) {
                let moved = fs::rename(self.path.join(name), path.join(name));
                moved.map_err(|cause| Error::io(&path, cause))?;
            }
            self.path = path;
        }
        Ok(())
    }

    fn take_over(path: &Path) -> Result<Self> {
        let absolute = fs::create_dir_all(path).and_then(|()| std::path::absolute(path));
        let path = absolute.map_err(|cause| {
            Error::io(path, format_args!("cannot create the output folder: {cause}"))
        })?;
        let name = path.join(MISMATCH_FILE);
        let opened = File::options().create(true).append(true).open(&name);
        if let Ok(Err(TryLockError::WouldBlock)) = opened.as_ref().map(File::try_lock) {
            return Err(Error::io(&path, "another instance writes here; give each its own out="));
        }
        remove_if_there(&path.join(RESULT_FILE))?;
        let emptied = opened.and_then(|file| file.set_len(0).map(|()| file));
        let mismatches = emptied.map_err(|cause| Error::io(&name, cause))?;
        Ok(Self { path, mismatches, owner: std::process::id() })
    }

    fn is_ours(&self) -> bool {
        self.owner == std::process::id()
    }

    /// Starts the trace if the options ask for one, and removes an earlier run's.
    pub fn start_trace(&self, options: &Options) -> Result<Option<Writer>> {
        let mut writer = None;
        for (tracing, name) in TRACE_FILES {
            let path = self.path.join(name);
            if tracing == options.trace {
                writer = Some(Writer::create(&path, &options.header())?);
            } else {
                remove_if_there(&path)?;
            }
        }
        Ok(writer)
    }

    /// Replaces the verdict. If that fails, the older one is removed, since it may say `pass`.
    pub fn write_result(&self, summary: &Summary) -> Result<()> {
        if !self.is_ours() {
            return Ok(());
        }
        let path = self.path.join(RESULT_FILE);
        file::replace_json(&path, summary).inspect_err(|_| drop(fs::remove_file(&path)))
    }

    pub fn append(&mut self, mismatch: &Mismatch) -> Result<()> {
        if !self.is_ours() {
            return Ok(());
        }
        let mut out = BufWriter::with_capacity(1 << 20, &self.mismatches);
        let written = serde_json::to_writer(&mut out, mismatch).map_err(std::io::Error::from);
        let written = written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush());
        written.map_err(|cause| Error::io(self.path.join(MISMATCH_FILE), cause))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // A forked copy has the file open too, and would keep the folder locked after this run.
        if self.is_ours() {
            self.mismatches.unlock().ok();
        }
    }
}
