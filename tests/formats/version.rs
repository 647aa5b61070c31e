//! A trace is version 1 until it holds something that a reader of version 1 would not understand.

use tilecosim::Isa;
use tilecosim::formats::trace::{Event, Header, Reader, Writer, open_lines};
use tilecosim::settings::Settings;

/// The version in the header of a trace that `act` writes, plain and compressed.
fn version(header: &Header, act: impl Fn(&mut Writer)) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let [plain, compressed] = ["trace.jsonl", "trace.jsonl.zst"].map(|name| {
        let path = folder.path().join(name);
        let mut writer = Writer::create(&path, header).unwrap();
        writer.write(&Event::Reset {}).unwrap();
        writer.flush().unwrap();
        act(&mut writer);
        writer.flush().unwrap();
        let mut reader = Reader::open(&path).unwrap();
        assert_eq!(reader.header.settings, header.settings);
        assert_eq!(reader.read().unwrap(), Some(Event::Reset {}));
        let mut lines = open_lines(Box::new(std::fs::File::open(&path).unwrap()), &path).unwrap();
        let first: serde_json::Value = lines.read().unwrap().unwrap().parse().unwrap();
        first["version"].as_u64().unwrap()
    });
    assert_eq!(plain, compressed);
    plain
}

#[test]
fn a_default_header_and_the_stored_traces_fit_version_1() {
    for (isa, folder) in [(Isa::Pto, "pto"), (Isa::Linx, "linx"), (Isa::C220, "c220")] {
        let path = format!("tests/formats/v1/{folder}/trace.jsonl");
        let mut stored = Reader::open(path.as_ref()).unwrap();
        let header = Header::new(&Settings::new(isa));
        assert!(stored.header.settings.keys().all(|name| header.settings.contains_key(name)));
        assert_eq!(version(&header, |_| ()), 1);
        assert_eq!(version(&stored.header, |_| ()), 1);
        while let Some(event) = stored.read().unwrap() {
            assert!(event.fits_version_1(), "{event:?}");
        }
    }
}

#[test]
fn anything_newer_makes_version_2() {
    let plain = Header::new(&Settings::new(Isa::Pto));
    assert_eq!(version(&plain, |writer| writer.require_version_2().unwrap()), 2);
    for (name, value) in [("tininess", "a_later_value"), ("a_later_setting", "1")] {
        let mut header = plain.clone();
        header.settings.insert(name.into(), value.into());
        assert_eq!(version(&header, |_| ()), 2);
    }
    let mut header = plain;
    header.options.insert("a_later_option".into(), "1".into());
    assert_eq!(version(&header, |_| ()), 2);
}
