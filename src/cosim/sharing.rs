//! Several checkers that were given one `out`, as one plusarg gives it to all of a simulation's.
//!
//! A lone checker writes to the folder itself. When a second one opens, each gets a subfolder that is
//! named for its `instance` option, and the first one's files move there.

use std::path::{Path, PathBuf};

use super::{Cosim, Folder, Options};
use crate::{Error, Result};

const SUBFOLDER_PREFIX: &str = "checker-";
/// A file name may have 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// Where an instance was asked to write, and what it is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The absolute path that `out` gave.
    pub root: PathBuf,
    pub instance: Option<String>,
}

impl Claim {
    /// What `options` ask for, even if something else in them is wrong.
    pub fn named_in(options: &str) -> Option<Self> {
        let root = std::path::absolute(Options::folder_named_in(options)?).ok()?;
        Some(Self { root, instance: Options::word_in(options, "instance") })
    }

    /// The end of a long hierarchical name is the part that tells it from the others.
    fn subfolder(&self) -> Option<PathBuf> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let name = self.instance.as_ref()?.replace(|c| !is_plain(c), "_");
        let name = name.strip_prefix("TOP.").unwrap_or(&name);
        let end = &name[name.len().saturating_sub(MAX_NAME_BYTES)..];
        Some(self.root.join(format!("{SUBFOLDER_PREFIX}{end}")))
    }
}

/// Removes what the checkers of an earlier run left in subfolders, since it may say `pass`.
fn clear_subfolders(root: &Path) -> Result<()> {
    let Ok(entries) = std::fs::read_dir(root) else { return Ok(()) };
    for entry in entries {
        let entry = entry.map_err(|cause| Error::io(root, cause))?;
        let is_ours = entry.file_name().to_string_lossy().starts_with(SUBFOLDER_PREFIX);
        if is_ours && entry.path().join(super::MISMATCH_FILE).exists() {
            Folder::remove(&entry.path())?;
        }
    }
    Ok(())
}

#[doc(hidden)]
impl Cosim {
    /// Opens an instance. `is_shared` says that others have [made room](Self::make_room) for it.
    pub fn open_beside(options: &str, is_shared: bool) -> Result<Self> {
        let claim = Claim::named_in(options);
        let mut out = Options::folder_named_in(options);
        if let Some(claim) = &claim {
            match claim.subfolder() {
                Some(subfolder) if is_shared => out = Some(subfolder),
                Some(_) => clear_subfolders(&claim.root)?,
                None => {}
            }
        }
        out.as_deref().map(Folder::retract).transpose()?;
        let mut cosim = Self::with(Options { out, ..Options::parse(options)? })?;
        if let Some(folder) = &cosim.folder {
            cosim.trace = folder.start_trace(cosim.board.options())?;
        }
        cosim.claim = claim;
        Ok(cosim)
    }

    /// Whether this instance was given the same `out`.
    pub fn is_in_the_way_of(&self, newcomer: &Claim) -> bool {
        self.claim.as_ref().is_some_and(|own| own.root == newcomer.root)
    }

    /// Moves to its own subfolder if both have names, and says whether they can share.
    pub fn make_room(&mut self, newcomer: &Claim) -> Result<bool> {
        let own = self.claim.as_ref().and_then(Claim::subfolder);
        match (own, &mut self.folder) {
            (Some(own), Some(folder)) if newcomer.subfolder().is_some() => {
                folder.move_to(own).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}
