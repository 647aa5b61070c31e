//! NumPy files, made and read here as NumPy's description of the format says.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::Cosim;
use tilecosim::num::DType;
use tilecosim::program::npy::Array;

fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

#[test]
fn an_array_is_row_major_and_little_endian_in_memory() {
    let bytes = |file: Vec<u8>| Array::parse(&file).unwrap().bytes;
    assert_eq!(bytes(npy("'|u1'", true, "(2, 3)", &[1, 4, 2, 5, 3, 6])), [1, 2, 3, 4, 5, 6]);
    assert_eq!(bytes(npy("'>i2'", false, "(2,)", &[1, 2, 3, 4])), [2, 1, 4, 3]);
    assert_eq!(bytes(npy("'|V2'", false, "()", &[1, 2])), [1, 2]);
    let half = Array::parse(&npy("'<f2'", false, "(1, 1)", &[0, 0x3c])).unwrap();
    assert_eq!((half.dtype, half.shape), (Some(DType::Fp16), vec![1, 1]));
}

#[test]
fn what_is_no_array_of_numbers_is_refused() {
    let cases = [
        (npy("'<f4'", false, "(2,)", &[0; 7]), "7 bytes for 2 elements of 4"),
        (npy("'|O'", false, "(1,)", &[0; 8]), "not a type of numbers"),
        (npy("'<U1'", false, "(1,)", &[0; 4]), "not a type of numbers"),
        (npy("[('a', '<i4')]", false, "(1,)", &[0; 4]), "an array of records"),
        (npy("'|u1'", false, "(4294967296, 4294967296)", &[]), "too large"),
        (b"\x93NUMPY\x01".into(), "truncated"),
        (b"PK\x03\x04".into(), "not a .npy file"),
    ];
    for (file, cause) in cases {
        let error = Array::parse(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn run_and_the_hooks_load_the_array_and_run_dumps_one() {
    let folder = tempfile::tempdir().unwrap();
    let data = [0, 0x3c, 0, 0x40, 0, 0x42, 0, 0x44];
    fs::write(folder.path().join("a.npy"), npy("'<f2'", false, "(2, 2)", &data)).unwrap();
    let arguments = "run - --load 0x100=a.npy --dump 0x100:8=raw.bin --dump 0x100:8=bytes.npy \
        --dump 0x100:2,2:FP16=half.npy --dump 0x100:4:BF16=bits.npy";
    let mut command = cargo_bin_cmd!("tilecosim");
    command
        .current_dir(&folder)
        .args(arguments.split(' '))
        .write_stdin("C.BSTART")
        .assert()
        .success();
    assert_eq!(fs::read(folder.path().join("raw.bin")).unwrap(), data);
    for (name, descr, shape) in
        [("bytes", "|u1", "(8,"), ("half", "<f2", "(2,2"), ("bits", "<u2", "(4,")]
    {
        let file = fs::read(folder.path().join(name).with_extension("npy")).unwrap();
        let (header, rest) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
        let header = str::from_utf8(header).unwrap().replace(' ', "");
        assert!(file.starts_with(b"\x93NUMPY\x01\x00") && rest == data, "{name}");
        assert!(
            header.contains(&format!("'descr':'{descr}'")) && header.contains(shape),
            "{header}"
        );
    }

    let (mut cosim, mut loaded) = (Cosim::open("").unwrap(), [0; 8]);
    cosim.load(folder.path().join("a.npy"), "", 0x100).unwrap();
    cosim.read_memory(0x100, &mut loaded).unwrap();
    assert_eq!(loaded, data);
}
