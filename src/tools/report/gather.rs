//! Finds the folders of a regression's jobs, and the jobs that left nothing.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::{Job, State, plural};
use tilecosim::base::file::Lines;
use tilecosim::cosim::{MISMATCH_FILE, RESULT_FILE};
use tilecosim::{Error, Result};

/// Reads a list of jobs: one a line, with `#` before a comment line.
pub fn expected_jobs(path: &Path) -> Result<Vec<String>> {
    let (mut lines, mut jobs) = (Lines::open(path)?, Vec::new());
    while let Some(line) = lines.read()? {
        jobs.extend((!line.starts_with('#')).then(|| line.to_owned()));
    }
    if jobs.is_empty() { Err(Error::usage("it names no job").at(path.display())) } else { Ok(jobs) }
}

#[derive(Default)]
pub(super) struct Found {
    /// The folders that hold a run's files, each once.
    pub folders: Vec<PathBuf>,
    /// The real paths of the folders seen, and of those with a run in or below them.
    visited: HashSet<PathBuf>,
    fruitful: HashSet<PathBuf>,
    /// Folders with no run, beside folders that have one.
    barren: Vec<PathBuf>,
    unreadable: Vec<Job>,
}

pub(super) fn search(roots: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for root in roots {
        found.visit(folder_of(root));
    }
    found
}

/// A result file stands for its folder.
fn folder_of(root: &Path) -> &Path {
    match root.parent().filter(|_| root.ends_with(RESULT_FILE) && root.is_file()) {
        Some(parent) if parent == Path::new("") => Path::new("."),
        parent => parent.unwrap_or(root),
    }
}

impl Found {
    /// Searches a folder, and says whether there is a run in or below it.
    fn visit(&mut self, folder: &Path) -> bool {
        let Ok(real) = folder.canonicalize() else { return false };
        if self.visited.insert(real.clone()) {
            let fruitful = self.list(folder).unwrap_or_else(|cause| {
                let message = Error::io(folder, cause).to_string();
                self.unreadable.push(Job::new(folder, State::Damaged, Some(message)));
                true
            });
            self.fruitful.extend(fruitful.then(|| real.clone()));
        }
        self.fruitful.contains(&real)
    }

    fn list(&mut self, folder: &Path) -> io::Result<bool> {
        let (mut is_run, mut inner) = (false, Vec::new());
        for entry in folder.read_dir()? {
            let (kind, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
            if path.ends_with(RESULT_FILE) || path.ends_with(MISMATCH_FILE) {
                is_run = true;
            } else if kind.is_dir() || kind.is_symlink() && path.is_dir() {
                inner.push(path);
            }
        }
        self.folders.extend(is_run.then(|| folder.into()));
        // By length first, so that seed-9 comes before seed-10.
        inner.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
        let (before, all) = (self.folders.len(), inner.len());
        inner.retain(|path| !self.visit(path));
        let any = inner.len() < all;
        if !is_run && self.folders.len() > before + 1 {
            self.barren.append(&mut inner);
        }
        Ok(is_run || any)
    }

    fn has_run(&self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|real| self.fruitful.contains(&real))
    }

    /// The jobs that have no folder among `runs`, and a warning about folders that may be such jobs.
    pub fn absentees(
        self,
        roots: &[PathBuf],
        expected: &[String],
        runs: &[Job],
    ) -> (Vec<Job>, Option<String>) {
        let missing = |path: &Path, why: &str| Job::new(path, State::Missing, Some(why.into()));
        // Each line with a test's name needs a run of its own. A folder is one job however often
        // it is listed.
        let mut unclaimed = HashMap::<&str, usize>::new();
        runs.iter().for_each(|run| *unclaimed.entry(&run.test).or_default() += 1);
        let is_absent = |name: &&String| match unclaimed.get_mut(name.as_str()) {
            Some(0) => true,
            Some(left) => {
                *left -= 1;
                false
            }
            None => {
                let inside = |root: &PathBuf| self.has_run(&root.join(name));
                !(self.has_run(Path::new(name)) || roots.iter().any(inside))
            }
        };
        let names = expected.iter().filter(is_absent);
        let why = "it was expected, and left no result";
        let mut absent: Vec<_> = names.map(|name| missing(Path::new(name), why)).collect();
        // A root with no run is one more absentee, unless the expected jobs account for it.
        if absent.is_empty() {
            let empty = roots.iter().filter(|root| !self.has_run(folder_of(root)));
            absent.extend(empty.map(|root| match root.metadata() {
                Ok(_) => missing(root, &format!("there is no {RESULT_FILE} in or below it")),
                Err(cause) => missing(root, &cause.to_string()),
            }));
        }
        let warning = self.barren.first().filter(|_| expected.is_empty()).map(|first| {
            format!(
                "no result in {} beside the runs, such as {}; --expect makes a lost job a failure",
                plural(self.barren.len() as u64, "folder"),
                first.display()
            )
        });
        absent.extend(self.unreadable);
        (absent, warning)
    }
}
