//! The files of a run.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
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
}

impl Folder {
    /// Takes over a folder. An earlier run's verdict goes first, so that it cannot outlive a
    /// failure to open.
    pub fn create(path: &Path, running: &Summary) -> Result<Self> {
        let absolute = fs::create_dir_all(path).and_then(|()| std::path::absolute(path));
        let path = absolute.map_err(|cause| {
            Error::io(path, format_args!("cannot create the output folder: {cause}"))
        })?;
        let name = path.join(MISMATCH_FILE);
        let opened = File::options().create(true).append(true).open(&name);
        let mismatches = opened.map_err(|cause| Error::io(&name, cause))?;
        if let Err(TryLockError::WouldBlock) = mismatches.try_lock() {
            return Err(Error::io(&path, "another instance writes here; give each its own out="));
        }
        let folder = Self { path, mismatches };
        folder.write_result(running)?;
        folder.mismatches.set_len(0).map_err(|cause| Error::io(&name, cause))?;
        Ok(folder)
    }

    /// Starts the trace if the options ask for one, and removes an earlier run's.
    pub fn start_trace(&self, options: &Options) -> Result<Option<Writer>> {
        let mut writer = None;
        for (tracing, name) in TRACE_FILES {
            let path = self.path.join(name);
            if tracing == options.trace {
                writer = Some(Writer::create(&path, &options.header())?);
            } else if let Err(cause) = fs::remove_file(&path)
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(Error::io(path, cause));
            }
        }
        Ok(writer)
    }

    pub fn write_result(&self, summary: &Summary) -> Result<()> {
        file::replace_json(&self.path.join(RESULT_FILE), summary)
    }

    pub fn append(&mut self, mismatch: &Mismatch) -> Result<()> {
        let line = serde_json::to_string(mismatch).map_err(std::io::Error::from);
        let written = line.and_then(|line| self.mismatches.write_all((line + "\n").as_bytes()));
        written.map_err(|cause| Error::io(self.path.join(MISMATCH_FILE), cause))
    }
}
