//! The commands of docs/guides/stimulus.md.

use crate::cli;

const PAGE: &str = include_str!("../../docs/guides/stimulus.md");

#[test]
fn the_commands_run() {
    let folder = tempfile::tempdir().unwrap();
    let commands: Vec<_> = PAGE.lines().filter_map(|it| it.strip_prefix("tilecosim ")).collect();
    assert_eq!(commands.len(), 7);
    for line in commands {
        let (code, _, error) = cli(folder.path(), &line.replace('\'', ""));
        assert_eq!(code, 0, "{line}: {error}");
    }
}
