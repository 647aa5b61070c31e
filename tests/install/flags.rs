//! `tilecosim flags`, on installations whose libraries are empty files.

use crate::in_checkout;
use crate::page::{CHECKOUT, Reader, section};

/// A reader with an installation in `p`, and that folder's absolute path.
fn installed() -> (Reader, String) {
    let reader = Reader::new();
    reader.export("CLI", env!("CARGO_BIN_EXE_tilecosim"));
    reader.export("CHECKOUT", CHECKOUT);
    let prefix = reader.run(
        r#"mkdir -p p/bin p/lib p/share/tilecosim
           cp "$CLI" p/bin && cp -r "$CHECKOUT/sv" p/share/tilecosim
           touch p/lib/libtilecosim.{a,so}
           printf %s "$PWD/p""#,
    );
    (reader, prefix)
}

#[test]
fn each_row_of_the_manual_is_printed() {
    let (reader, prefix) = installed();
    let list = in_checkout("sv/tilecosim.f");
    let files: Vec<_> =
        list.lines().map(|name| format!("{prefix}/share/tilecosim/sv/{name}")).collect();
    let page = section("simulators.md", "## `tilecosim flags`").replace('`', "");
    let rows: Vec<_> = page.lines().skip_while(|row| !row.starts_with("| SIMULATOR")).collect();
    assert!(rows.len() > 5);
    for row in &rows[2..] {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let words = cells[4].replace("LIB", &format!("{prefix}/lib"));
        let words = words.replace("FILES", &files.join(" "));
        let expected = words.replace("FILE...", &files.join(" -svlog ")) + "\n";
        let printed = reader.run(&format!("p/bin/tilecosim flags {} {}", cells[1], cells[2]));
        assert_eq!(printed.contains(" -v "), cells[1] == "verilator");
        assert_eq!(printed.replace(" -v ", " "), expected);
    }
}

#[test]
fn the_uvm_package_comes_last_and_only_when_asked_for() {
    let (reader, prefix) = installed();
    let plain = reader.run("p/bin/tilecosim flags Questa --only sources");
    assert_eq!(
        reader.run("p/bin/tilecosim flags QUESTA --only Sources --uvm"),
        format!("{} {prefix}/share/tilecosim/sv/tilecosim_uvm_pkg.sv\n", plain.trim_end())
    );
}

#[test]
fn it_finds_the_installation_through_a_link_or_a_relative_prefix() {
    let (reader, _) = installed();
    let direct = reader.run("p/bin/tilecosim flags vcs");
    assert_eq!(reader.run("ln -s p/bin/tilecosim link && ./link flags vcs"), direct);
    assert_eq!(reader.run(r#""$CLI" flags vcs --prefix p"#), direct);
}

#[test]
fn a_checkout_gives_its_own_files_but_not_to_an_installation_inside_it() {
    let (reader, prefix) = installed();
    let installed = reader.run("p/bin/tilecosim flags xcelium");
    let built = reader.run(
        "mkdir -p target/release && cp p/bin/* p/lib/* target/release && cp -r p/share/tilecosim/sv .
         target/release/tilecosim flags xcelium",
    );
    let checkout = prefix.strip_suffix("/p").unwrap();
    assert!(built.starts_with(&format!("-64bit {checkout}/sv/tilecosim_pkg.sv ")), "{built}");
    assert!(built.ends_with(&format!(" {checkout}/target/release/libtilecosim.so\n")), "{built}");
    assert_eq!(reader.run("p/bin/tilecosim flags xcelium"), installed);
}

#[test]
fn a_missing_file_or_simulator_is_named() {
    let (reader, _) = installed();
    let refusal = reader.fail("rm p/lib/libtilecosim.so; p/bin/tilecosim flags questa");
    assert!(refusal.starts_with("tilecosim: ") && refusal.contains("p/lib/libtilecosim.so"));
    assert!(reader.fail("p/bin/tilecosim flags icarus").contains("verilator, vcs, xcelium"));
}

#[test]
fn a_path_that_a_shell_would_misread_is_refused_and_a_link_to_it_is_not() {
    let (reader, _) = installed();
    for name in ["'my tools'", "'a;b'", "'$x'", "\"it's\"", "'a*'"] {
        let refusal =
            reader.fail(&format!("cp -al p {name}; {name}/bin/tilecosim flags verilator"));
        assert!(refusal.starts_with("tilecosim: ") && refusal.contains("plain name"), "{refusal}");
    }
    let linked =
        reader.run("ln -s 'my tools' josé-1.0+x; p/bin/tilecosim flags vcs --prefix josé-1.0+x");
    assert!(linked.contains("/josé-1.0+x/lib/libtilecosim.a "), "{linked}");
}
