//! Calls that are refused, and the stated limits.

use tilecosim::{Channel, Cosim, Error, ErrorKind, Status};

use crate::bench::*;

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.err().expect("it is refused");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?} lacks {words:?}");
}

#[test]
fn a_bad_option_is_named() {
    for (options, words) in [
        ("max_error=3", "unknown option `max_error`"),
        ("isa=arm", "isa: `arm` is not one of pto-0.58.3, linx-0.56, c220"),
        ("max_errors=0", "at least 1"),
        ("max_errors=many", "max_errors: `many` is not a 64-bit number"),
        ("observe=reg,lane", "observe: `lane` is not one of"),
        ("tininess=never", "tininess: `never` is not one of"),
        ("verbose", "`verbose` is not NAME=VALUE"),
        ("test=run #1 observe=load", "`#1` is not NAME=VALUE"),
        ("test='a", "a quote is not closed"),
        ("trace=yes", "a trace needs a folder"),
        ("out=", "give a folder"),
    ] {
        assert_refused(Cosim::open(&format!("out=none {options}")), ErrorKind::Usage, words);
    }
}

#[test]
fn options_may_be_typed_loosely() {
    let cosim =
        Cosim::open(" OUT=None\tISA=C220\r\nMax-Errors=0x1_0 test='a #b=c' Coverage=TRUE").unwrap();
    let values = ["isa", "max_errors", "test", "coverage"].map(|name| cosim.get(name).unwrap());
    assert_eq!(values, ["c220", "16", "a #b=c", "yes"]);
}

#[test]
fn an_output_folder_that_cannot_be_written_or_is_in_use_is_refused() {
    let bench = Bench::new("", "");
    let open = |name| Cosim::open(&format!("out={}", bench.folder.path().join(name).display()));
    assert_refused(open("result.json/x"), ErrorKind::Io, "cannot create the output folder");
    assert_refused(open(""), ErrorKind::Io, "another instance writes here");
}

#[test]
fn a_refused_report_fails_the_run() {
    type Call = fn(&mut Cosim) -> Result<Status, Error>;
    let calls: [(Call, _); 6] = [
        (|cosim| cosim.step_text(1, 0, "addi", 0), "takes instruction words"),
        (|cosim| cosim.step(1, 0, 0xffff_0000_0000, 0), "the others must be zero"),
        (|cosim| cosim.complete(8), "tag 8 has no step to complete"),
        (|cosim| cosim.compare(1, tilecosim::Field::TrapArgument, 0, 0), "before its number"),
        (|cosim| cosim.compare_data(1, Channel::Store, 0, &[0; 4], &[0; 3]), "mask"),
        (|cosim| cosim.compare_data(1, Channel::Tile(16), 0, &[0], &[]), "the last is 15"),
    ];
    for (call, words) in calls {
        let mut bench = Bench::new("", "addi zero, 1, ->a0");
        assert_eq!(bench.retire(&[(A0, 1)]), Status::Ok);
        let error = call(&mut bench).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        let run = bench.end();
        assert_eq!(
            (&run.result["verdict"], &run.result["message"]),
            (&"fail".into(), &error.into())
        );
    }
}

#[test]
fn a_bad_backdoor_call_is_named() {
    let mut bench = Bench::new("max_memory=65536", "");
    let usage = ErrorKind::Usage;
    assert_refused(bench.write_reg("q9", 0), usage, "no register `q9`");
    assert_refused(bench.create_tile("w", "type=U8 rows=1 cols=1"), usage, "`w` is not a tile");
    assert_refused(bench.create_tile("t", "rows=1 cols=1"), usage, "t: the shape has no type");
    assert_refused(bench.create_tile("t", "type=U8 rows=4 cols=4 size=8"), usage, "take 16 bytes");
    let huge = bench.create_tile("t", "type=U8 rows=60000 cols=60000");
    assert_refused(huge, ErrorKind::Limit, "smaller than 1 MiB");
    bench.create_tile("t", "type=U8 rows=4 cols=4").unwrap();
    assert_refused(bench.write_tile("t#1", u64::MAX, &[0; 2]), usage, "a tile of 16 bytes");
    assert_refused(bench.load("absent.elf", "", 0), ErrorKind::Io, "absent.elf");
    assert_refused(bench.write_memory(0, &[1; 65537]), ErrorKind::Limit, "max_memory=65536");
    assert_refused(bench.get("colour"), usage, "`colour`");
}

#[test]
fn open_tags_and_held_data_are_limited() {
    let mut cosim = Cosim::open("out=none").unwrap();
    (0..4096).for_each(|tag| ok(cosim.compare(tag, A0, 0, 0)));
    assert_refused(cosim.compare(4096, A0, 0, 0), ErrorKind::Limit, "4096 tags are open");
    let data = vec![0; (256 << 20) + 1];
    assert_refused(cosim.compare_data(0, TILE, 0, &data, &[]), ErrorKind::Limit, "256 MiB");
}

#[test]
fn a_tag_that_stays_open_too_long_fails_before_memory_grows() {
    let mut cosim = Cosim::open("out=none isa=c220").unwrap();
    ok(cosim.step_text(1, 0, "NOP", 0));
    let failed = (1..1 << 19).find(|&step| {
        cosim.step_text(2, 4 * step, "NOP", 0) != Ok(Status::Ok) || cosim.complete(2).is_err()
    });
    assert_eq!(failed, Some((1 << 18) + 1));
    assert!(cosim.message().contains("tag 1") && cosim.message().contains("262144 younger steps"));
}
