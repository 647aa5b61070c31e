//! Traces, waivers and numbers as other tools save them and as people type them.

use crate::rows::{self, LUI, base};
use crate::{Desk, changed, lines};

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_trace_may_be_utf_16_or_start_with_a_skippable_frame() {
    let desk = Desk::new();
    let own = lines(&desk.model_trace("linx-0.56", rows::PROGRAM));
    // pzstd puts the size of each frame in front of it.
    let frame = zstd::encode_all(own.as_bytes(), 1).unwrap();
    let sizes = [0x184d_2a50, 4, frame.len() as u32].map(u32::to_le_bytes);
    for saved in [[sizes.concat(), frame].concat(), utf_16(&own.replace('\n', "\r\n"))] {
        desk.write("a", saved).run("check a").exits(0, "steps 13,");
    }
    desk.write("a", utf_16(&lines(&base()))).run("diff model a").exits(0, "steps 13,");
}

#[test]
fn waivers_may_be_utf_16_or_gbk_and_give_numbers_without_quotes() {
    let waivers = |members: &str| {
        format!(
            r#"{{"format": "tilecosim-waivers", "version": 1, "waivers": [{{"reason": "R", {members}}}]}}"#
        )
    };
    let desk = Desk::with(&base(), &changed(&base(), LUI, "wb_data", 1));
    let numbered = waivers(r#""pc": 65538"#);
    let (start, end) = numbered.split_once('R').unwrap();
    let gbk = [start.as_bytes(), b"\xb2\xe2", end.as_bytes()].concat();
    for saved in [utf_16(&waivers(r#""pc": "0x10002""#)), gbk] {
        desk.write("w", saved).run("diff a b --waivers w").passes();
    }
    desk.write("w", waivers(r#""flag": 3"#)).run("diff a b --waivers w").exits(1, "MISMATCH");
    desk.write("w", waivers(r#""flag": 1.5"#))
        .run("diff a b --waivers w")
        .exits(2, "a whole number");
}

#[test]
fn what_is_not_read_is_refused_with_its_cause() {
    let desk = Desk::with(&base(), &base());
    desk.write("w", "// mine\n{}").run("diff a b --waivers w").exits(2, "w: JSON has no comments");
    desk.write("q", "# mine\radd S8 RNE 0 1 1\r").run("eval <q").exits(2, "not in CR alone");
}

#[test]
fn eval_notes_an_operand_that_looks_decimal_and_is_read_as_bits() {
    let desk = Desk::new();
    let ran = desk.run("eval cvt FP32 E4M3 RNE 1 3e10");
    assert_eq!(ran.out, desk.run("eval cvt FP32 E4M3 RNE 1 0x00003e10").out);
    assert!(ran.err.contains("3e10 is read as the bits 0x3e10; for the value, write +3e10"));
    assert_eq!(
        desk.shell("yes add S32 RNE 0 2 10 | head -3 | tilecosim eval").err.lines().count(),
        1
    );
    for plain in [
        "FP32 E4M3 RNE 1 +3e10",
        "FP32 E4M3 RNE 1 3e000000",
        "FP16 S8 RNE 1 3e00",
        "S8 S16 RNE 1 7",
    ] {
        assert_eq!(desk.run(&format!("eval cvt {plain}")).passes().err, "");
    }
}
