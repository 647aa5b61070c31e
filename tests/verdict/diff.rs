//! `diff` fails what `check` fails, whatever its filters.

use std::fs;

use serde_json::{Value, json};

use crate::assert_exits;

/// The events of a c220 addition that gives `value`, without its completion.
fn addition(tag: u64, pc: u64, value: u64) -> Vec<Value> {
    vec![
        json!({"step": {"tag": tag, "pc": pc, "text": "ADD.s64 X3, X1, X2"}}),
        json!({"value": {"tag": tag, "field": {"reg": 3}, "value": value}}),
    ]
}

fn retired(tag: u64, pc: u64, value: u64) -> Vec<Value> {
    [addition(tag, pc, value), vec![json!({"complete": {"tag": tag}})]].concat()
}

fn finish() -> Vec<Value> {
    vec![json!({"finish": {}})]
}

/// A folder with a right trace of two additions in `expected`, and these events in `actual`.
fn traces(actual: &[Vec<Value>]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let expected = [retired(1, 0, 0), retired(2, 4, 0), finish()];
    for (name, events) in [("expected", &expected[..]), ("actual", actual)] {
        let header = json!({"format": "tilecosim-trace", "version": 1, "isa": "c220"});
        let lines = [header].into_iter().chain(events.concat()).map(|line| format!("{line}\n"));
        fs::write(folder.path().join(name), String::from_iter(lines)).unwrap();
    }
    folder
}

#[test]
fn a_cancel_cannot_hide_a_wrong_result_that_had_completed() {
    let cancel = vec![json!({"cancel": {"tag": 2}})];
    let (first, again) = (retired(1, 0, 0), retired(2, 4, 0));
    let folder = traces(&[first, addition(2, 4, 0), retired(3, 8, 666), cancel, again, finish()]);
    assert_exits(folder.path(), "check actual", 1, "actual 0x29a");
    assert_exits(folder.path(), "diff expected actual", 1, "cannot be cancelled");
}

#[test]
fn no_filter_hides_a_recorded_failure_or_a_trace_that_stops_early() {
    let hang = vec![json!({"fail": {"kind": "hang", "message": "stuck"}})];
    for (rest, code, words) in [
        (vec![retired(2, 4, 0), finish()], 0, "PASS"),
        (vec![retired(2, 4, 0), hang, finish()], 1, "stuck"),
        (vec![retired(2, 4, 0)], 1, "cut short"),
        (vec![addition(2, 4, 0), finish()], 1, "still open"),
        (vec![retired(2, 4, 0), finish(), retired(3, 8, 0)], 2, "goes on after its finish"),
    ] {
        let folder = traces(&[vec![retired(1, 0, 0)], rest].concat());
        for filter in ["--max-rows 1", "--stop-pc 0", "--start-pc 0", "--ignore status"] {
            for pair in ["expected actual", "actual expected"] {
                assert_exits(folder.path(), &format!("diff {pair} {filter}"), code, words);
            }
        }
    }
}

#[test]
fn x_in_both_traces_is_no_dont_care() {
    let mut blurred = retired(2, 4, 0);
    blurred[1]["value"]["unknown"] = 1.into();
    let folder = traces(&[retired(1, 0, 0), blurred, finish()]);
    assert_exits(folder.path(), "diff actual actual", 1, "unknown");
    assert_exits(folder.path(), "diff actual expected", 0, "PASS");
}
