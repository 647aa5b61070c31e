//! The commands and counts of docs/guides/stimulus.md.

use crate::stimulus::{Limits, cases};
use tilecosim::settings::Settings;

use crate::{TARGETS, cli};

pub const PAGE: &str = include_str!("../../docs/guides/stimulus.md");

#[test]
fn the_commands_run() {
    let folder = tempfile::tempdir().unwrap();
    let commands: Vec<_> = PAGE.lines().filter_map(|it| it.strip_prefix("tilecosim ")).collect();
    assert_eq!(commands.len(), 5);
    for line in commands {
        let (code, _, error) = cli(folder.path(), line);
        assert_eq!(code, 0, "{line}: {error}");
    }
}

#[test]
fn the_counts_of_operations_and_cases_are_right() {
    let rows = TARGETS.map(|isa| {
        let cases = cases(&Settings::new(isa), &Limits::default()).unwrap();
        let operations = cases.chunk_by(|a, b| a.operation == b.operation).count();
        format!("| `{isa}` | {operations} | {} |", cases.len())
    });
    assert!(rows.iter().all(|row| PAGE.contains(row)), "{rows:#?}");
}
