//! Building from a fresh clone.

use std::path::Path;

use crate::page::{CHECKOUT, Reader, section};
use crate::{PREFIX, assert_complete, catch_the_bug, new_user};

/// A reader whose `REPOSITORY` holds what a commit of the checkout would hold now. The builds share
/// one folder and skip optimisation, which saves minutes and changes no path.
fn developer() -> Reader {
    let reader = new_user();
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
    reader.export("CHECKOUT", CHECKOUT);
    reader.export("CARGO_TARGET_DIR", shared);
    reader.run(
        r#"export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
           export CARGO_INSTALL_ROOT=$PWD/cargo-root REPOSITORY=file://$CARGO_TARGET_DIR/origin.git
           unset PROFILE
           origin=${REPOSITORY#file://}
           rm -rf "$origin"
           git init --quiet --bare "$origin"
           git -C "$CHECKOUT" --git-dir "$origin" --work-tree . add --all
           git -C "$CHECKOUT" --git-dir "$origin" --work-tree . -c user.name=test -c user.email= \
             commit --quiet --message Snapshot"#,
    );
    reader
}

#[test]
#[ignore = "make test-install"]
fn the_manual_catches_a_bug_after_make_install() {
    let mut reader = developer();
    reader.follow(&section("install.md", "## From source"));
    assert_complete(&reader, PREFIX);

    // A second time over the first, with a tilde that no shell has expanded; then as a packager does.
    reader.run(&format!(
        r#"rm {PREFIX}/include/tilecosim.h
           make -C tilecosim install 'PREFIX={PREFIX}'
           (umask 077 && make -C tilecosim install DESTDIR="$PWD/it's staged" PREFIX=/opt/eda)
           diff -r {PREFIX} "it's staged/opt/eda"
           test -z "$(git -C tilecosim status --porcelain)"
           mv tilecosim moved"#
    ));
    assert_complete(&reader, r#""it's staged/opt/eda""#);
    catch_the_bug(&mut reader);

    // The checkout as a cores root, with its build where FuseSoC looks for it.
    reader.run(r#"mkdir ~/moved/target && ln -s "$CARGO_TARGET_DIR/release" ~/moved/target"#);
    let page = section("install.md", "## In FuseSoC");
    reader.follow(&page.replace(&format!("{PREFIX}/share/tilecosim"), "~/moved"));
}

#[test]
#[ignore = "make test-install"]
fn cargo_installs_the_cli_from_git() {
    let reader = developer();
    reader.follow(&section("install.md", "## The CLI alone"));
    let answer = reader.run("cargo-root/bin/tilecosim eval add FP32 RNE 0 1.5 1.5");
    assert!(answer.contains("40400000"), "{answer}");
    let refusal = reader.fail("cargo-root/bin/tilecosim flags verilator");
    assert!(refusal.contains("`cargo install` does not"), "{refusal}");
}

#[test]
#[ignore = "make test-install"]
fn the_crate_builds_from_its_package() {
    let listing = developer().run(
        r#"git clone --quiet "$REPOSITORY" tilecosim && cd tilecosim
           cargo package --locked --quiet
           cargo package --locked --list"#,
    );
    for file in ["LICENSE", "README.md", "include/tilecosim.h", "sv/tilecosim_pkg.sv"] {
        assert!(listing.lines().any(|line| line == file), "{file} is not in:\n{listing}");
    }
    assert!(!listing.contains(".ci/"), "{listing}");
}
