//! The example kernels, run by the command from global memory to global memory, against f64.

use std::fs;

use tilecosim::base::random::Random;

use super::*;

/// Runs an example with `input` at 0x100 in global memory, checks its trace, and gives `length`
/// bytes from 0x10001. The buffer has both those addresses too, and the second is not aligned.
fn run(example: &str, input: &[u8], registers: &[String], length: usize) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.bin"), input).unwrap();
    let mut run = command();
    run.current_dir(&folder).args(["run", "--isa", "c220", "--trace", "trace.jsonl"]);
    run.arg(format!("{}/examples/{example}", env!("CARGO_MANIFEST_DIR")));
    run.args(["--load", "global+0x100=in.bin", "--set", "X0=0x100", "--set", "X1=0x10001"]);
    run.args(registers.iter().flat_map(|assignment| ["--set", assignment]));
    run.args(["--dump", &format!("global+0x10001:{}=out.bin", length + 32)]);
    run.assert().success().stderr("");
    command().current_dir(&folder).args(["check", "trace.jsonl"]).assert().success();
    let mut output = fs::read(folder.path().join("out.bin")).unwrap();
    assert_eq!(output.split_off(length), [0; 32], "it wrote past its output");
    output
}

#[test]
fn the_softmax_is_right_to_one_part_in_a_million() {
    let random = &mut Random(1);
    let rows = 19;
    // Some rows are so large that their plain exponentials would overflow.
    let value = |index: usize| (index / 60 * 20) as f32 + random.below(4000) as f32 / 256.0 - 100.0;
    let input: Vec<f32> = (0..rows * 60).map(value).collect();
    let bytes: Vec<_> = input.iter().flat_map(|value| value.to_le_bytes()).collect();
    let output = run("c220_softmax.s", &bytes, &[format!("X2={rows}")], bytes.len());
    for (row, results) in input.chunks(60).zip(output.chunks(240)) {
        let sum: f64 = row.iter().map(|&value| f64::from(value).exp()).sum();
        for (&value, &result) in row.iter().zip(results.as_chunks().0) {
            let expected = f64::from(value).exp() / sum;
            let actual = f64::from(f32::from_le_bytes(result));
            assert!((actual - expected).abs() < 1e-6 * expected, "{actual} for {expected}");
        }
    }
}

/// `count` f16 values of either sign, from 1/8 to just below 2^`top`, as bits and as values.
fn halves(random: &mut Random, count: usize, top: u64) -> (Vec<u8>, Vec<f64>) {
    let mut bytes = Vec::new();
    let mut values = Vec::new();
    for _ in 0..count {
        let [sign, exponent, fraction] = [2, top + 3, 1024].map(|bound| random.below(bound));
        bytes.extend(((sign << 15 | (12 + exponent) << 10 | fraction) as u16).to_le_bytes());
        let magnitude = (1.0 + fraction as f64 / 1024.0) * (exponent as f64 - 3.0).exp2();
        values.push(if sign == 1 { -magnitude } else { magnitude });
    }
    (bytes, values)
}

#[test]
fn the_layer_norm_is_within_two_thirds_of_a_quantisation_step() {
    let random = &mut Random(2);
    let rows = 6;
    let (x_bytes, x) = halves(random, rows * 128, 4);
    let (weight_bytes, weights) = halves(random, 256, 1);
    let (gamma, beta) = weights.split_at(128);
    // 0x5100 is 40.
    let registers =
        [format!("X2={rows}"), format!("X3={}", 0x100 + x_bytes.len()), "X4=0x5100".into()];
    let output =
        run("c220_layer_norm.s", &[x_bytes, weight_bytes].concat(), &registers, rows * 128);
    for (row, results) in x.chunks(128).zip(output.chunks(128)) {
        let mean = row.iter().sum::<f64>() / 128.0;
        let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 128.0;
        for lane in 0..128 {
            let y = (row[lane] - mean) / (variance + 1e-5).sqrt() * gamma[lane] + beta[lane];
            let expected = (40.0 * y).clamp(-128.0, 127.0);
            let actual = f64::from(results[lane] as i8);
            // Half a step is the last rounding's. The rest is for the three roundings to f16.
            assert!((actual - expected).abs() < 0.66, "{actual} for {expected}");
        }
    }
    assert!(output.contains(&0x7f) && output.contains(&0x80), "no result was clamped");
}

#[test]
fn a_dump_that_is_in_neither_space_gets_a_hint() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("end.s"), "END").unwrap();
    let mut run = command();
    run.current_dir(&folder).args(["run", "--isa", "c220", "end.s", "--dump", "0x30000:4=out"]);
    let warning = String::from_utf8(run.unwrap().stderr).unwrap();
    assert!(
        warning.contains("past the buffer; for global memory write global+0x30000"),
        "{warning}"
    );
}
