//! `tilecosim gen` from outside. The generator's own tests are in `src/tools/stimulus/tests`.

mod command;
mod manual;

/// Runs the CLI in `folder`, and gives its exit code, standard output and standard error.
fn cli(folder: &std::path::Path, line: &str) -> (i32, String, String) {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    let output = command.current_dir(folder).args(shlex::split(line).unwrap()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
