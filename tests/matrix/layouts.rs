//! The named layouts, copies between them, and the `layout` command.

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::base::random::Random;
use tilecosim::data::tile::Storage::{self, *};
use tilecosim::data::tile::{Conversion, Shape, element};
use tilecosim::num::DType::{self, *};

const WIDTHS: [DType; 5] = [U4X2, U8, U16, U32, U64];
const ORDERS: [Storage; 6] = [Nd, Dn, Zz, Zn, Nz, Nn];

#[test]
fn the_first_letter_orders_the_fractals_and_the_second_their_elements() {
    let stored = |storage: Storage| {
        let mut stored = [0; 16];
        for value in 0..16 {
            stored[storage.fractals(2, 2).index(4, 4, value / 4, value % 4)] = value + 1;
        }
        stored
    };
    assert_eq!(stored(Dn), [1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15, 4, 8, 12, 16]);
    assert_eq!(stored(Zz), [1, 2, 5, 6, 3, 4, 7, 8, 9, 10, 13, 14, 11, 12, 15, 16]);
    assert_eq!(stored(Zn), [1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16]);
    assert_eq!(stored(Nz), [1, 2, 5, 6, 9, 10, 13, 14, 3, 4, 7, 8, 11, 12, 15, 16]);
    assert_eq!(stored(Nn), [1, 5, 2, 6, 9, 13, 10, 14, 3, 7, 4, 8, 11, 15, 12, 16]);
}

#[test]
fn a_linx_fractal_has_512_bytes_at_every_width() {
    let offsets =
        |storage: Storage| WIDTHS.map(|dtype| storage.linx(dtype).index(128, 128, 81, 99));
    assert_eq!(offsets(Nz), [13411, 14883, 13587, 12939, 12615]);
    assert_eq!(offsets(Zn), [14545, 11377, 11825, 11033, 10637]);
    assert_eq!(offsets(Zz), [11363, 11811, 11795, 11787, 11783]);
    assert_eq!(offsets(Nn), [13521, 13425, 13617, 13593, 13581]);
    assert_eq!([Zz, Nn].map(|storage| storage.linx(E8M0).fractal()), [(16, 2), (2, 16)]);
}

#[test]
fn a_cube_cell_has_128_bytes() {
    let cells = |storage: Storage| [U4X2, U8, U16, U32].map(|dtype| storage.pto(dtype).fractal());
    assert_eq!(cells(M16), [(16, 16), (16, 8), (16, 4), (16, 2)]);
    assert_eq!(cells(M32), [(32, 8), (32, 4), (32, 2), (32, 1)]);
    assert_eq!(cells(N8), [(32, 8), (16, 8), (8, 8), (4, 8)]);
    // Cell 1 of M16, then its row 3; cell 3 of N8 (the second down the second column), then its column 2.
    assert_eq!(M16.pto(U16).index(16, 8, 3, 6), 64 + 3 * 4 + 2);
    assert_eq!(N8.pto(U16).index(16, 16, 9, 10), 3 * 64 + 2 * 8 + 1);
}

#[test]
fn m16_exchanges_the_middle_columns_of_4_bit_cells() {
    let row: Vec<_> = (16..32).map(|col| M16.pto(S4X2).index(16, 32, 1, col) - 256 - 16).collect();
    assert_eq!(row, [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15]);
}

#[test]
fn layout_codes_have_the_names_that_each_revision_gives_them() {
    let names = |decode: fn(u8) -> Option<Conversion>| {
        let name = |code| decode(code).map_or("-".into(), |conversion| conversion.to_string());
        (0..32).map(name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        names(Conversion::linx),
        "NORM ND2DN ND2ZZ ND2ZN ND2NZ ND2NN DN2ND DN2ZZ DN2ZN DN2NZ DN2NN ZZ2ND ZZ2DN ZZ2ZN ZZ2NZ \
         ZZ2NN - ZN2ND ZN2DN ZN2ZZ ZN2NZ ZN2NN NN2ND NN2DN NN2ZZ NN2ZN NN2NZ NZ2ND NZ2DN NZ2ZZ \
         NZ2ZN NZ2NN"
    );
    assert_eq!(
        names(Conversion::pto),
        "NORM ND2DN - ND2ZN ND2NZ - DN2ND - DN2ZN DN2NZ - - - - - - - ZN2ND ZN2DN - ZN2NZ ND2M32 \
         ND2M16 ND2N8 M322ND M162ND N82ND NZ2ND NZ2DN - NZ2ZN -"
    );
}

#[test]
fn a_copy_between_any_two_layouts_moves_the_valid_region_and_nothing_else() {
    let mut random = Random(5);
    for dtype in WIDTHS {
        let bits = dtype.bits();
        let linx = ORDERS.map(|storage| storage.linx(dtype));
        let layouts = [&linx[..], &[M16, M32, N8].map(|storage| storage.pto(dtype))].concat();
        for (&from, &to) in layouts.iter().flat_map(|from| layouts.iter().map(move |to| (from, to)))
        {
            let (rows, cols) = (1 + random.below(70) as u32, 1 + random.below(70) as u32);
            let [from, to] = [from, to].map(|layout| Shape::holding(dtype, layout, rows, cols));
            let source: Vec<_> = (0..from.storage_bytes()).map(|_| random.bits() as u8).collect();
            let mut copy = vec![0x77; to.storage_bytes() as usize];
            from.copy(&source, &to, &mut copy);
            for (row, col) in (0..to.rows).flat_map(|row| (0..to.cols).map(move |col| (row, col))) {
                let expected = if row < rows && col < cols {
                    element(&source, bits, from.index(row, col))
                } else {
                    0x7777_7777_7777_7777 & dtype.mask()
                };
                assert_eq!(element(&copy, bits, to.index(row, col)), expected, "{from:?} {to:?}");
            }
        }
    }
}

/// The exit code and all that `tilecosim layout` printed.
fn layout(arguments: &str) -> (i32, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command.arg("layout").args(arguments.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[test]
fn the_manual_shows_what_the_command_prints() {
    let manual = include_str!("../../docs/targets/layouts.md");
    let examples: Vec<_> = manual.split("$ tilecosim layout ").skip(1).collect();
    assert_eq!(examples.len(), 2);
    for example in examples {
        let (arguments, shown) = example.split_once('\n').unwrap();
        assert_eq!(layout(arguments), (0, shown.split_once("```").unwrap().0.into()));
    }
}

#[test]
fn the_command_refuses_a_shape_by_the_rule_that_it_breaks() {
    for (arguments, rule) in [
        ("ND2NZ --rows 17", "NZ: a 17x32 tile is not made of whole 16x16 fractals"),
        ("nd2nz --bits 7", "--bits is 4, 8, 16, 32 or 64, not 7"),
        ("ND2ZZ --isa pto-0.58.3", "pto-0.58.3 has no layout ND2ZZ"),
        ("ND2M16 --rows 32", "a CUBE_M16 tile has at most 16 rows, not 32"),
        ("ND2DN --rows 65536 --cols 65536", "exceed the largest tile"),
        ("ND2XX", "`ND2XX` is not a layout conversion"),
    ] {
        let (code, text) = layout(arguments);
        assert!(code == 2 && text.contains(rule), "{arguments}: {code}, {text}");
    }
}
