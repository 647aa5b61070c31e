//! `examples/softmax.s`, run as the manual says.

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::base::random::Random;

const COLS: usize = 50;

fn softmax(input: &[f32]) -> Vec<f32> {
    let directory = tempfile::tempdir().unwrap();
    let bytes: Vec<_> = input.iter().flat_map(|x| x.to_le_bytes()).collect();
    std::fs::write(directory.path().join("x.bin"), bytes).unwrap();
    let mut lines = include_str!("../../docs/targets/tile-shapes.md").lines();
    let line = lines.find(|line| line.starts_with("tilecosim run")).unwrap();
    let arguments =
        line.split(' ').skip(1).map(|argument| match argument.starts_with("examples/") {
            true => format!("{}/{argument}", env!("CARGO_MANIFEST_DIR")),
            false => argument.into(),
        });
    cargo_bin_cmd!("tilecosim").current_dir(&directory).args(arguments).assert().success();
    let bytes = std::fs::read(directory.path().join("y.bin")).unwrap();
    bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect()
}

#[test]
fn each_row_equals_the_same_steps_on_the_host() {
    let mut random = Random(13);
    // The later rows lie where exp alone would overflow.
    let mut input: Vec<_> = (0..64 * COLS)
        .map(|at| random.below(1 << 20) as f32 / 65536.0 + (at / COLS * 10) as f32 - 100.0)
        .collect();
    input[3] = f32::NEG_INFINITY;
    let output = softmax(&input);
    assert_eq!((output.len(), output[3]), (input.len(), 0.0));
    for (row, actual) in input.chunks(COLS).zip(output.chunks(COLS)) {
        let largest = row.iter().copied().fold(f32::MIN, f32::max);
        let powers: Vec<_> = row.iter().map(|x| f64::from(x - largest).exp() as f32).collect();
        let sum = powers.iter().fold(0.0, |sum, power| sum + power);
        assert_eq!(actual, powers.iter().map(|power| power / sum).collect::<Vec<_>>());
        assert!((actual.iter().map(|&y| f64::from(y)).sum::<f64>() - 1.0).abs() < 1e-6);
    }
}
