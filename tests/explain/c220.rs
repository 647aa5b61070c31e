//! Faulty c220 DUTs, in the instructions that rearrange, fuse and move.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::check::Mismatch;
use tilecosim::data::record::Step;
use tilecosim::data::{ByteRun, Spans};
use tilecosim::settings::Settings;
use tilecosim::target::Runner;
use tilecosim::target::c220::GLOBAL;

use crate::dut::{first_mismatch, generated, replay, reported};

/// A program of `lines`. The buffer has data from X1 and from X2, and global memory from X1.
fn program(lines: &str) -> String {
    let random = &mut Random(1);
    // As f16 values these are of either sign, and from 1/2 to 8.
    let mut data = || {
        let half =
            |_| format!(".half {}\n", 0x3800 + random.below(0x1000) + (random.below(2) << 15));
        (0..384).map(half).collect::<String>()
    };
    let sections = [0x400, 0x800, GLOBAL | 0x400].map(|at| format!(".data {at:#x}\n{}", data()));
    let lines = lines.replace("; ", "\n");
    format!(
        "{}.text\nMOV X0, #0x2000\nMOV X1, #0x400\nMOV X2, #0x800\n{lines}\n",
        sections.concat()
    )
}

/// The mismatch of a DUT that retires `right`, but stores what the last instruction of `wrong` does.
fn mismatch(right: &str, wrong: &str) -> Mismatch {
    let settings = Settings::new(Isa::C220);
    let mut stores = Spans::default();
    let keep = |_, _: &_, step: &Step| {
        stores = step.own.stores.clone();
        Ok(())
    };
    Runner::assemble(&settings, &program(wrong), "wrong").unwrap().run(100, keep).unwrap();
    let found = first_mismatch(&program(right), &settings, |effects| {
        let mut actual = reported(effects, &mut Random(1));
        if !effects.stores.is_empty() {
            actual.stores = stores.clone();
        }
        actual
    });
    found.expect(wrong)
}

#[test]
fn each_mistake_is_named_and_gets_a_directed_program() {
    let lists: String = (0..16)
        .map(|pair| {
            let at = if pair < 8 { 0x2000 + 64 * pair } else { 0x200 + 64 * pair };
            let number = pair / 4;
            let entry = pair % 4 * 2;
            format!("MOV X4, #{at}; MOV X5, #{}; MOVEVA VA{number}, #{entry}, X4, X5; ", at + 32)
        })
        .collect();
    let transpose = lists + "MOV X3, #0x0100000000010002; VNCHWCONV.b8.hl [VA0], [VA2], X3";
    let relu = "MOV X3, #0x0100080808010101; VADDRELU.f16 [X0], [X1], [X2], X3, MASK";
    let dequantise = "MOV DEQSCALE, #0x7f603b800000; MOV X3, #0x0100080800010001; \
        VCONV.deqs162b8.h [X0], [X1], X3, MASK";
    let copy = "MOV CTRL, #0x0100000000000000; MOVEMASK MASK0, #70; MOV X3, #0x0100080800010001; \
        VCOPY.b32 [X0], [X1], X3, MASK";
    let broadcast = "MOV X3, #0x0100000800000001; VBRCB.b32 [X0], [X1], X3";
    let move_in = "MOV MOV_PAD_VAL, #7; MOV X3, #0x1000000140020; MOV X4, #2; \
        MOV_OUT_TO_UB_ALIGN.b16 [X0], [X1], X3, X4";
    let move_out = "MOV X3, #0x2000100010020; MOV_UB_TO_OUT [X0], [X1], X3";
    for (right, [old, new], cause) in [
        (relu, ["VADDRELU", "VADD"], "decoded_as=VADD.f16"),
        (dequantise, [".h", ".l"], "decoded_as=VCONV.deqs162b8.l"),
        (copy, ["CTRL, #0x01", "CTRL, #0x00"], "counter_mode_ignored"),
        (broadcast, ["b32", "b16"], "decoded_as=VBRCB.b16"),
        (&transpose, [".hl", ".lh"], "decoded_as=VNCHWCONV.b8.lh"),
        (&transpose, ["00010002", "00000000"], "stride_not_added"),
        (move_in, ["#7", "#0"], "zero_padding"),
        (move_in, ["X4, #2", "X4, #64"], "global_gap_in_blocks"),
        (move_out, ["0x20001", "0x"], "gaps_ignored"),
    ] {
        let mismatch = mismatch(right, &right.replace(old, new));
        let first: Vec<_> = mismatch.causes.iter().filter(|cause| cause.rank == 1).collect();
        assert!(matches!(first[..], [only] if only.cause == cause), "{cause}: {first:?}");

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("directed.s");
        let line = serde_json::to_string(&mismatch).unwrap();
        let (code, text) = replay(line, &["--program", path.to_str().unwrap()]);
        assert_eq!(code, 1, "{cause}: {text}");
        assert!(!std::fs::read_to_string(path).unwrap().contains("_LOW"), "{cause}");
    }
}

#[test]
fn a_dut_that_follows_another_setting_is_named_by_it() {
    let source = generated(Isa::C220, 1, 130);
    let mut dut = Settings::new(Isa::C220);
    let honest = |effects: &_| reported(effects, &mut Random(1));
    assert_eq!(first_mismatch(&source, &dut, honest), None);

    dut.assign("deq_offset=unsigned").unwrap();
    let lines = "MOV DEQSCALE, #0x7f603b800000; MOV X3, #0x0100080800010001; \
        VCONV.deqs162b8.h [X0], [X1], X3, MASK";
    let causes = first_mismatch(&program(lines), &dut, honest).unwrap().causes;
    assert_eq!(causes[0].cause, "deq_offset=unsigned");
}

#[test]
fn the_right_bytes_in_the_wrong_address_space_fail() {
    let source = program("MOV X3, #0x10010; MOV_UB_TO_OUT [X0], [X1], X3");
    let found = first_mismatch(&source, &Settings::new(Isa::C220), |effects| {
        let mut actual = reported(effects, &mut Random(1));
        actual.stores.clear();
        for ByteRun { at, bytes, .. } in effects.stores.runs() {
            actual.stores.push(at - GLOBAL, bytes, &[]);
        }
        actual
    });
    assert_eq!(found.unwrap().kind.to_string(), "store");
}
