//! A reader who follows a page of the manual word for word.
//!
//! An `sh` block is run, and must fail exactly if the paragraph before it ends with "fails:". Each
//! line of a `text` block must be in what the last one printed. Any other block is saved under the
//! name that ends its paragraph.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// The text under a heading of a page in docs/guides, up to the next of the same level.
pub fn section(page: &str, heading: &str) -> String {
    let text = fs::read_to_string(Path::new(CHECKOUT).join("docs/guides").join(page)).unwrap();
    let (_, rest) = text.split_once(&format!("{heading}\n")).expect(heading);
    let level = heading.split(' ').next().unwrap();
    rest.split(&format!("\n{level} ")).next().unwrap().into()
}

/// A shell whose exported variables last from one command to the next.
pub struct Reader {
    pub folder: PathBuf,
    /// A folder outside the checkout, which holds those variables.
    pub scratch: TempDir,
}

impl Reader {
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        fs::write(scratch.path().join("variables"), "").unwrap();
        let reader = Self { folder: scratch.path().into(), scratch };
        // The settings of the `make` that runs the tests are not the reader's.
        reader.run("unset MAKEFLAGS MAKELEVEL MFLAGS");
        reader
    }

    pub fn export(&self, name: &str, value: impl AsRef<OsStr>) {
        let value = shlex::try_quote(value.as_ref().to_str().unwrap()).unwrap();
        self.run(&format!("export {name}={value}"));
    }

    /// A shell that runs `script` with standard error joined to standard output.
    pub fn command(&self, script: &str) -> Command {
        let variables = self.scratch.path().join("variables");
        let mut command = Command::new("/bin/bash");
        if fs::metadata(&variables).unwrap().len() > 0 {
            command.env_clear();
        }
        let script = format!(
            "exec 2>&1; ulimit -c 0; . \"$1\"; PWD=$(pwd -P)\n{script}\nexport -p > \"$1\""
        );
        command.args(["-eo", "pipefail", "-c", &script, "bash"]).arg(variables);
        command.current_dir(&self.folder);
        command
    }

    #[track_caller]
    fn expect(&self, script: &str, succeeds: bool) -> String {
        let ended = self.command(script).output().unwrap();
        let output = String::from_utf8_lossy(&ended.stdout).into_owned();
        assert_eq!(ended.status.success(), succeeds, "{script}\n{output}");
        output
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.expect(script, true)
    }

    #[track_caller]
    pub fn fail(&self, script: &str) -> String {
        self.expect(script, false)
    }

    pub fn follow(&self, text: &str) {
        let pieces: Vec<_> = text.split("```").collect();
        let mut output = None;
        for pair in pieces.chunks_exact(2) {
            let (prose, (language, block)) = (pair[0].trim(), pair[1].split_once('\n').unwrap());
            match language {
                "sh" => output = Some(self.expect(block, !prose.ends_with("fails:"))),
                "text" => {
                    let output = output.as_ref().unwrap();
                    for line in block.lines() {
                        assert!(output.contains(line), "no `{line}` in:\n{output}");
                    }
                }
                _ => {
                    let name = prose.strip_suffix("`:").and_then(|rest| rest.rsplit('`').next());
                    fs::write(self.folder.join(name.expect(prose)), block).unwrap();
                }
            }
        }
        assert!(output.is_some(), "there is no command in:\n{text}");
    }

    pub fn json(&self, file: &str) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.folder.join(file)).expect(file)).unwrap()
    }
}
