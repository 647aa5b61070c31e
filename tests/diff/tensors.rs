//! `tilecosim diff` on tensors. The `.npy` files are written here as NumPy's manual lays them out.

use crate::{Desk, parse};

fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// 8 rows of 16, from 1 upward, and the same with `change` applied to each row, column and value.
fn desk(change: impl Fn(usize, usize, f32) -> f32) -> Desk {
    let values: Vec<_> = (0..128).map(|index| 1.0 + index as f32 / 128.0).collect();
    let changed: Vec<_> = (0..128).map(|at| change(at / 16, at % 16, values[at])).collect();
    let desk = Desk::new();
    for (name, values) in [("a", values), ("b", changed)] {
        desk.write(&format!("{name}.npy"), npy("<f4", false, "8, 16", &bytes(&values)));
        desk.write(&format!("{name}.bin"), bytes(&values));
    }
    desk
}

fn up(value: f32, ulps: u32) -> f32 {
    f32::from_bits(value.to_bits() + ulps)
}

#[test]
fn the_report_is_that_of_a_tile_from_either_kind_of_file() {
    let desk = desk(|row, _, value| if row == 5 { up(value, 3) } else { value });
    for files in ["a.npy b.npy", "a.bin b.npy", "a.bin b.bin --type fp32 --shape 2x4x16"] {
        let ran = desk.run(&format!("diff {files} --html page.html --out o"));
        assert_eq!(ran.code, 1, "{ran:?}");
        for words in ["16 of 128 elements differ", "[5,0] expected 0x3fd00000 (1.625)", "3 ulp"] {
            assert!(ran.out.contains(words), "{words}: {ran:?}");
        }
        assert!(ran.out.contains("one_row=5"), "{ran:?}");
        let page = std::fs::read_to_string(desk.path("page.html")).unwrap();
        assert!(page.contains(&format!("{}{}", "2".repeat(80), "4".repeat(16))));
        assert_eq!(desk.run("report o").code, 1);
    }
    assert_eq!(desk.run("diff a.npy a.bin --out o").code, 0);
    assert_eq!(desk.run("report o").code, 0);
    let lines = parse(&desk.run("diff a.npy b.npy --json").out);
    assert_eq!(lines[0]["differences"][0]["elements"][1]["col"], 1);
    assert_eq!(
        (&lines[1]["verdict"], &lines[1]["tensor"]["largest_ulps"]),
        (&"fail".into(), &3.into())
    );
}

#[test]
fn a_bound_excuses_what_is_within_it_and_nothing_else() {
    // At 1.0, three ULPs are 3.58e-7.
    let near = desk(|row, col, value| if row + col == 0 { up(value, 3) } else { value });
    let bounds = [
        ("--ulps 3", "--ulps 2"),
        ("--relative 3.6e-7", "--relative 3.5e-7"),
        ("--atol 3.6e-7", "--atol 3.5e-7"),
    ];
    for (enough, short) in bounds {
        let ran = near.run(&format!("diff a.npy b.npy {enough}"));
        assert!(ran.code == 0 && ran.out.contains("tolerated 1"), "{ran:?}");
        assert_eq!(near.run(&format!("diff a.npy b.npy {short}")).code, 1);
    }
    for special in [f32::NAN, f32::INFINITY] {
        let desk = desk(|row, col, value| if row + col == 0 { special } else { value });
        let loose = "--ulps 0x1_0000_0000 --relative 0.9 --absolute 1e300 --any-nan";
        assert_eq!(desk.run(&format!("diff a.npy b.npy {loose}")).code, 1);
    }
    near.write("c", bytes(&[f32::NAN])).write("d", bytes(&[-f32::NAN]));
    assert_eq!(near.run("diff c d --type FP32 --shape 1").code, 1);
    assert_eq!(near.run("diff c d --type FP32 --shape 1 --any-nan").code, 0);
}

#[test]
fn another_type_order_or_shape_is_converted_where_that_is_exact() {
    let desk = Desk::new();
    desk.write("a.npy", npy("<f4", false, "2, 3", &bytes(&[1.0, 2.0, 3.0, 4.0, 6.0, -0.5])));
    let by_columns = [1.0_f64, 4.0, 2.0, 6.0, 3.0, -0.5].map(f64::to_be_bytes).concat();
    let bf16 = [0x3f80_u16, 0x4000, 0x4040, 0x4080, 0x40c0, 0xbf00].map(u16::to_le_bytes).concat();
    let others = [
        (npy(">f8", true, "2, 3", &by_columns), ""),
        (npy("|V2", false, "1, 2, 3", &bf16), "--type BF16"),
        (npy("<u2", false, "6,", &bf16), "--type BF16 --shape 2,3"),
        (npy("|V1", false, "2, 3", &[2, 4, 5, 6, 7, 9]), "--type E2M1X2"),
        (npy("|u1", false, "3,", &[0x42, 0x65, 0x97]), "--type E2M1X2 --shape 2x3"),
    ];
    for (file, flags) in others {
        desk.write("b.npy", file);
        for files in ["a.npy b.npy", "b.npy a.npy"] {
            let ran = desk.run(&format!("diff {files} {flags}"));
            assert_eq!(ran.code, 0, "{files} {flags}: {ran:?}");
        }
    }
}

#[test]
fn what_is_not_exact_or_not_known_is_refused_by_name() {
    let desk = desk(|_, _, value| value);
    desk.write("turned.npy", npy("<f4", false, "16, 8", &[0; 512]));
    desk.write("bytes.npy", npy("|V2", false, "8, 16", &[0; 256]));
    desk.write("cut.npy", &npy("<f4", false, "8, 16", &[0; 512])[..300]);
    let refusals = [
        ("a.npy turned.npy", "a.npy: its shape is [8, 16], not [16, 8]"),
        ("a.npy b.npy --type E4M3", "a.npy: it is FP32, and E4M3 cannot hold its element 1"),
        ("bytes.npy bytes.npy", "--type"),
        ("a.npy bytes.npy", "bytes.npy: it has 256 bytes"),
        ("a.npy cut.npy", "cut.npy: the .npy file is truncated"),
        ("a.bin b.bin --type FP32", "--shape"),
        ("a.bin b.bin --type FP16 --shape 8x16", "a.bin: it has 512 bytes"),
        ("a.bin b.bin --type FP16 --shape 99999x99999", "2^32"),
        ("a.bin b.bin --ulps 1", "for tensors"),
        ("a.npy b.npy --relative 1", "below 1"),
        ("a.npy b.npy --ulps=-1", "2^52"),
        ("a.npy b.npy --absolute inf", "finite"),
        ("a.npy b.npy --setting ulp_exp=1", "for traces"),
        ("a.npy b.npy --ignore tile", "for traces"),
    ];
    for (arguments, words) in refusals {
        let ran = desk.run(&format!("diff {arguments}"));
        assert!(ran.code == 2 && ran.err.contains(words), "{arguments}: {ran:?}");
    }
    desk.write("empty.npy", npy("<f4", false, "0, 4", &[]));
    let ran = desk.run("diff empty.npy empty.npy");
    assert!(ran.code == 1 && ran.out.contains("nothing_compared"), "{ran:?}");
}

#[test]
fn a_tensor_too_large_to_map_is_still_counted_and_placed() {
    let (desk, mut data) = (Desk::new(), vec![0; 1100 * 1000]);
    desk.write("a", &data);
    for index in [1099 * 1000 + 7, data.len() - 1] {
        data[index] = 9;
    }
    let ran = desk.write("b", &data).run("diff a b --type U8 --shape 1100x1000");
    for words in ["2 of 1100000 elements differ", "[1099,7] expected", "[1099,999] expected"] {
        assert!(ran.code == 1 && ran.out.contains(words), "{ran:?}");
    }
}
