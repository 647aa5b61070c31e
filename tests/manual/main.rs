//! The manual as a whole. Each area's tests run the commands of its own pages.

#[path = "../common/page.rs"]
mod fenced;
mod layers;
mod source_pages;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::Isa;
use tilecosim::check::{Effect, Kind};
use tilecosim::cosim::Options;
use tilecosim::settings::Settings;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let folders = ["docs", "docs/guides", "docs/reference", "docs/targets"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let files = files.map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages().into_iter().chain(["README.md".into()]) {
        let text = read(&page);
        for link in text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0)) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_place =
                || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == place);
            let works = link.starts_with("https://")
                || target.exists() && (place.is_empty() || has_place());
            assert!(works, "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in pages() {
        assert!(readme.contains(&format!("({})", page.display())), "{}", page.display());
    }
}

#[test]
fn each_setting_has_its_row_on_the_page_of_settings_and_on_no_other() {
    let settings = [Isa::Pto, Isa::Linx, Isa::C220].map(|isa| Settings::new(isa).values());
    for page in pages() {
        let (text, is_the_one) = (read(&page), page.ends_with("settings.md"));
        for name in settings.iter().flat_map(|values| values.keys()) {
            let has_row = text.contains(&format!("\n| `{name}` | `"));
            assert_eq!(has_row, is_the_one, "{}: {name}", page.display());
        }
    }
}

#[test]
fn snippets_are_lines_of_code_that_is_run() {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let benches = ["pto/tile_probe", "pto/tile_tb", "c220/vector_tb", "uvm/tile_uvm_tb"];
    let benches = benches.map(|name| read(format!("verilator_tb/{name}.sv"))).concat();
    for (page, language, source) in [
        ("reference/hooks", "systemverilog", read("tests/hooks/sv/package_tb.sv")),
        ("reference/hooks", "c", read("examples/lockstep.c")),
        ("architecture", "rust", read("src/target/block_isa/tile/map/mod.rs")),
        ("guides/monitor", "systemverilog", benches.clone()),
        ("guides/uvm", "systemverilog", benches),
    ] {
        let (page, source) = (read(format!("docs/{page}.md")), squeezed(&source));
        for snippet in fenced::blocks(&page, language).iter().flat_map(|block| block.split("\n\n"))
        {
            assert!(source.contains(&squeezed(snippet)), "{snippet}");
        }
    }
}

#[test]
fn every_command_option_kind_and_module_is_described() {
    let help =
        String::from_utf8(cargo_bin_cmd!("tilecosim").arg("-h").output().unwrap().stdout).unwrap();
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands =
        commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let options = Options::parse("").unwrap().values().into_keys();
    let kinds = Kind::ALL[Effect::ALL.len()..].iter().map(ToString::to_string);
    let modules =
        fs::read_dir("src").unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir());
    let modules = modules.map(|entry| entry.file_name().into_string().unwrap());
    for (pages, names) in [
        (&["reference/cli"][..], commands.map(String::from).collect::<Vec<_>>()),
        (&["reference/hooks", "guides/diff"], options.chain(kinds).collect()),
        (&["architecture"], modules.collect()),
    ] {
        let text: String = pages.iter().map(|page| read(format!("docs/{page}.md"))).collect();
        assert!(names.len() > 10);
        names
            .iter()
            .for_each(|name| assert!(text.contains(&format!("`{name}")), "{pages:?}: {name}"));
    }
}
