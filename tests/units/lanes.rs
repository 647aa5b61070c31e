//! The calls for lanes, and each way in which a broken unit or bench could slip through them.

use tilecosim::unit::{Answer, DType, Lane, Op, Rounding};
use tilecosim::{Channel, Cosim, Field, Status};

use crate::{Folder, ok};

const NX: u64 = 0x10;

/// 1 + 2^-11 is a tie in FP16.
fn tie() -> Lane {
    Lane::convert(DType::Fp32, DType::Fp16, 0x3f80_1000).rounding(Rounding::Rne)
}

fn sum() -> Lane {
    Lane::compute(Op::Add, DType::Fp16, [0x3c00, 0x4000, 0])
}

fn answer(result: u64, flags: u64) -> Answer {
    Answer::new(Some(result), Some(flags))
}

#[test]
fn right_answers_pass_in_any_order_and_are_counted() {
    let folder = Folder::new();
    let mut cosim = folder.open("coverage=yes");
    ok(cosim.check_lane(&tie(), answer(0xffff_3c00, NX), 1));
    ok(cosim.check_lane(&Lane::question("lt S4X2 RNE 0 f 1"), Answer::new(Some(1), None), 1));
    ok(cosim.issue_lane(7, &tie(), 2));
    ok(cosim.issue_lane(7, &sum(), 2));
    ok(cosim.issue_lane(8, &Lane::question("dot FP16 FP32 3f800000 4000 4200"), 3));
    ok(cosim.issue_lane(9, &sum(), 4));
    ok(cosim.answer_lane(8, 0, answer(7f32.to_bits().into(), 0)));
    ok(cosim.complete(8));
    ok(cosim.cancel(9));
    ok(cosim.answer_lane(7, 1, Answer::new(Some(0x4200), None)));
    ok(cosim.answer_lane(7, 0, Answer::new(Some(0x3c00), None)));
    ok(cosim.compare(7, Field::Flags, NX, 0));
    ok(cosim.complete(7));
    let result = folder.finish(cosim);
    assert_eq!(result["verdict"], "pass");
    assert_eq!([&result["steps"], &result["cancelled"]], [5, 1]);
    assert_eq!(result["counts"]["tile"]["compared"], 2 + 1 + 2 + 2 + 4);
    let cases = result["coverage"].as_array().unwrap();
    let conversion = cases.iter().find(|case| case["operation"] == "cvt").unwrap();
    assert_eq!([&conversion["elements"], &conversion["corners"]["tie"]], [2, 2]);
    assert_eq!(folder.objects("out/trace.jsonl", "trace")[0]["version"], 2);

    let (code, report) =
        folder.cli("report out --ops cvt:FP32:FP16,mul:FP16 --roundings RNE --sat no", "");
    assert!(
        code == 0 && report.contains("1 of 2 cases ran") && report.contains("mul never ran"),
        "{report}"
    );
    assert_eq!(folder.cli("diff out/trace.jsonl out/trace.jsonl", "").0, 2);
}

#[test]
fn a_wrong_lane_is_explained_and_replays() {
    let folder = Folder::new();
    let mut cosim = folder.open("");
    ok(cosim.issue_lane(3, &sum(), 9));
    ok(cosim.issue_lane(3, &tie(), 9));
    ok(cosim.answer_lane(3, 0, answer(0x4200, 0)));
    ok(cosim.answer_lane(3, 1, answer(0x3c01, NX)));
    assert_eq!(cosim.complete(3).unwrap(), Status::Mismatch);
    let message = cosim.message();
    for part in [
        "cycle 9, tag 3",
        "lane 1: cvt FP32 FP16 RNE 0 3f801000",
        "expected 0x3c00",
        "rounding=RNA",
    ] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(cosim.check_lane(&sum(), answer(0, 0), 10).unwrap(), Status::Stopped);
    assert_eq!(folder.finish(cosim)["mismatches"], 1);
    assert_eq!(folder.mismatches()[0]["version"], 2);

    let (code, replayed) = folder.cli("replay out/mismatches.jsonl --html page.html", "");
    assert!(code == 1 && replayed.contains("rounding=RNA"), "{replayed}");
    assert!(folder.read("page.html").contains("3c01"));
    assert_eq!(folder.cli("replay out/mismatches.jsonl --program test.s", "").0, 2);
    let (code, report) = folder.cli("report out", "");
    assert!(code == 1 && report.contains("rounding=RNA"), "{report}");
}

#[test]
fn no_slip_of_a_unit_or_its_bench_passes() {
    type Slip = fn(&mut Cosim) -> tilecosim::Result<Status>;
    let slips: [(Slip, &str, &str); 14] = [
        (|_| Ok(Status::Ok), "open_tag", "add FP16 NONE 0 3c00 4000"),
        (|cosim| cosim.complete(1), "tile", "actual nothing"),
        (
            |cosim| cosim.answer_lane(1, 0, answer(0x4200, 0).unknown(1, 0)).and(cosim.complete(1)),
            "tile",
            "unknown",
        ),
        (
            |cosim| cosim.answer_lane(1, 0, answer(0x4200, 0).unknown(0, 2)).and(cosim.complete(1)),
            "flags",
            "unknown",
        ),
        (
            |cosim| cosim.answer_lane(1, 0, answer(0x4200, 0x20)).and(cosim.complete(1)),
            "flags",
            "0x20",
        ),
        (
            |cosim| cosim.answer_lane(1, 1, answer(0x4200, 0)),
            "usage",
            "lane 1 was answered, and 1 were issued",
        ),
        (
            |cosim| cosim.answer_lane(2, 0, answer(0x4200, 0)),
            "usage",
            "tag 2 has no open operation",
        ),
        (
            |cosim| {
                cosim.answer_lane(1, 0, answer(0, 0)).and(cosim.answer_lane(
                    1,
                    0,
                    answer(0x4200, 0),
                ))
            },
            "usage",
            "answered twice",
        ),
        (|cosim| cosim.issue_lane(1, &sum(), 6), "usage", "still open from cycle 5"),
        (|cosim| cosim.step(1, 0, 0x0800, 6), "usage", "tag 1"),
        (|cosim| cosim.issue_lane(2, &Lane::question("sqrt S8 RNE 0 4"), 6), "usage", "is illegal"),
        (|cosim| cosim.issue_lane(2, &Lane::question("dot FP16"), 6), "usage", "is missing"),
        (
            |cosim| cosim.compare_data(1, Channel::Store, 0, &[1], &[]).and(cosim.complete(1)),
            "usage",
            "takes only answers",
        ),
        (
            |cosim| {
                ok(cosim.answer_lane(1, 0, Answer::new(Some(0x4200), None)));
                cosim.compare(1, Field::Flags, NX, 0).and(cosim.complete(1))
            },
            "flags",
            "NX",
        ),
    ];
    for (slip, reason, words) in slips {
        let folder = Folder::new();
        let mut cosim = folder.open("");
        ok(cosim.check_lane(&tie(), answer(0x3c00, NX), 0));
        ok(cosim.issue_lane(1, &sum(), 5));
        slip(&mut cosim).ok();
        let result = folder.finish(cosim);
        assert!(
            result["reason"] == reason && result["message"].as_str().unwrap().contains(words),
            "{result}"
        );
    }
}

#[test]
fn a_run_whose_lanes_were_all_cancelled_waived_or_unobserved_compared_nothing() {
    let folder = Folder::new();
    let mut cosim = folder.open(&folder.waiver(r#""operation": "cvt""#));
    ok(cosim.check_lane(&tie(), answer(0, 0), 0));
    ok(cosim.check_lane(&sum(), Answer::new(None, None), 0));
    ok(cosim.issue_lane(1, &sum(), 0));
    ok(cosim.reset());
    assert_eq!(folder.finish(cosim)["reason"], "nothing_compared");
}

#[test]
fn waivers_and_tolerances_excuse_only_what_they_name() {
    // e is 0x4170 in FP16.
    let exp = Lane::compute(Op::Exp, DType::Fp16, [0x3c00, 0, 0]);
    for (selectors, lane, given, passes) in [
        (r#""flag": "NX""#, tie(), answer(0x3c00, 0), true),
        (r#""flag": "NX""#, tie(), answer(0x3c01, 0), false),
        (r#""flag": "NX""#, tie(), answer(0x3c00, 1), false),
        (r#""cause": "rounding=RNA""#, tie(), answer(0x3c01, NX), true),
        (r#""cause": "rounding=RNA""#, tie(), answer(0x3c02, NX), false),
        (r#""cause": "rounding=RNA""#, tie(), answer(0x3c01, 0), false),
        (r#""source_type": "FP16""#, tie(), answer(0x3c01, NX), false),
        (r#""pc": "0..0x100""#, tie(), answer(0x3c01, NX), false),
        (r#""operation": "mul""#, exp.clone(), answer(0x4172, NX), true),
        (r#""operation": "mul""#, exp.clone(), answer(0x4173, NX), false),
        (r#""operation": "mul""#, sum(), answer(0x4201, 0), false),
    ] {
        let folder = Folder::new();
        let mut cosim = folder.open(&format!("ulp_exp=2 {}", folder.waiver(selectors)));
        ok(cosim.check_lane(&sum(), answer(0x4200, 0), 0));
        let status = cosim.check_lane(&lane, given, 1).unwrap();
        assert_eq!(status == Status::Ok, passes, "{selectors}: {lane}");
        assert_eq!(folder.finish(cosim)["verdict"] == "pass", passes);
    }
}

#[test]
fn a_repeated_finding_is_counted_in_silence_until_the_limit() {
    let folder = Folder::new();
    let mut cosim = folder.open("max_errors=50");
    let mut check = |_| cosim.check_lane(&tie(), answer(0x3c01, NX), 0).unwrap();
    let statuses: Vec<_> = (0..51).map(&mut check).collect();
    assert_eq!(statuses[..2], [Status::Mismatch, Status::Ok]);
    assert_eq!(statuses[48..], [Status::Ok, Status::Mismatch, Status::Stopped]);
    let result = folder.finish(cosim);
    assert_eq!([&result["mismatches"], &result["findings"][0]["lanes"]], [50, 50]);
    assert_eq!(folder.mismatches().len(), 2);
}
