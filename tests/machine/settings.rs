//! docs/reference/settings.md against the settings themselves.

use tilecosim::Isa;
use tilecosim::settings::Settings;

use crate::cli::Folder;
use crate::fenced::blocks;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/settings.md");
const HEADING: &str = "## Every setting\n";

/// One table for each set of targets that share settings.
fn tables() -> String {
    let mut rows: Vec<(String, Vec<&str>)> = Vec::new();
    for &isa in Isa::ALL {
        for (setting, default) in Settings::new(isa).list() {
            let others = setting.values.iter().filter(|&&value| value != default);
            let others = others.map(|value| format!("`{value}`")).collect::<Vec<_>>().join(", ");
            let others = if others.is_empty() { setting.form } else { &others };
            let (name, reason) = (setting.name, setting.reason.replace('|', "\\|"));
            let row = format!("| `{name}` | `{default}` | {others} | {reason} |\n");
            match rows.iter_mut().find(|known| known.0 == row) {
                Some((_, targets)) => targets.push(isa.name()),
                None => rows.push((row, vec![isa.name()])),
            }
        }
    }
    rows.sort_by_key(|(_, targets)| (std::cmp::Reverse(targets.len()), targets.clone()));
    let table = |rows: &[(String, Vec<&str>)]| {
        let (targets, head) =
            (rows[0].1.join(", "), "| Name | Default | Others | What it decides |");
        let body: String = rows.iter().map(|row| &*row.0).collect();
        format!("\n### {targets}\n\n{head}\n|---|---|---|---|\n{body}")
    };
    rows.chunk_by(|a, b| a.1 == b.1).map(table).collect()
}

#[test]
fn the_manual_lists_every_setting() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let current = format!("{}{HEADING}{}", page.split_once(HEADING).unwrap().0, tables());
    if std::env::var_os("TILECOSIM_BLESS").is_some() {
        return std::fs::write(PAGE, current).unwrap();
    }
    assert!(page == current, "stale: run `TILECOSIM_BLESS=1 cargo test --test machine settings`");
}

#[test]
fn no_two_settings_of_a_target_share_a_name() {
    for &isa in Isa::ALL {
        let settings = Settings::new(isa);
        assert_eq!(settings.values().len(), settings.list().count(), "{isa}");
    }
}

#[test]
fn the_manuals_file_is_read_and_the_command_line_overrides_it() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let folder = Folder::with("chip.json", blocks(&page, "json")[0]);
    let command = blocks(&page, "sh")[0].trim().strip_prefix("tilecosim ").unwrap();
    let (code, printed) = folder.call(command, "");
    assert_eq!(code, 0, "{printed}");
    for line in ["taken_boundary=skipped", "memory_size=65536", "bfi_unit=bytes"] {
        assert!(printed.lines().any(|printed| printed == line), "{line}");
    }
    for (arguments, text) in [
        ("--settings chip.json", "these settings are for linx-0.56, not pto-0.58.3"),
        ("--setting bfi_unit=bits", "pto-0.58.3 has no setting `bfi_unit`"),
        ("--setting taken_boundary=no", "`no` is not one of retired, skipped"),
    ] {
        let (code, printed) = folder.call(&format!("settings {arguments}"), "");
        assert!(code == 2 && printed.contains(text), "{printed}");
    }
}
