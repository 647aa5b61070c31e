//! Copies between layouts, and of runs, move the elements that one at a time would be moved.

use tilecosim::base::random::Random;
use tilecosim::data::tile::{Layout, Shape, Storage, copy_run, element, set_element};
use tilecosim::num::DType::*;

fn noise(random: &mut Random, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.bits() as u8).collect()
}

#[test]
fn a_run_may_start_and_end_inside_a_byte() {
    let random = &mut Random(1);
    for _ in 0..5000 {
        let bits = random.pick(&[1, 4, 4, 8, 32]);
        let [from, to, count] = [(); 3].map(|()| random.below(40) as usize);
        let [source, mut actual] =
            [from, to].map(|first| noise(random, ((first + count) * bits as usize).div_ceil(8)));
        let mut expected = actual.clone();
        for step in 0..count {
            set_element(&mut expected, bits, to + step, element(&source, bits, from + step));
        }
        copy_run(bits, (&source, from), (&mut actual, to), count);
        assert_eq!(actual, expected, "{count} of {bits} bits from {from} to {to}");
    }
}

#[test]
fn a_copy_moves_the_valid_elements_and_keeps_all_else() {
    let random = &mut Random(2);
    let layouts = [
        Layout::RowMajor,
        Layout::ColumnMajor,
        Storage::Nz.fractals(4, 2),
        Storage::Nz.fractals(2, 8),
    ];
    for _ in 0..3000 {
        let (dtype, predicate) = (random.pick(&[U4X2, U8, U16, U32, U64]), random.below(8) == 0);
        let [from, to] = [(); 2].map(|()| {
            let [rows, any] = [(); 2].map(|()| 1 + random.below(21) as u32);
            let cols = random.pick(&[any, 16, 32]);
            let whole = Shape::holding(dtype, random.pick(&layouts), rows, cols);
            let [valid_rows, valid_cols] = [rows, cols].map(|side| side - random.below(2) as u32);
            Shape { valid_rows, valid_cols, predicate, ..whole }
        });
        let [source, mut actual] = [from, to].map(|it| noise(random, it.storage_bytes() as usize));
        let (mut expected, bits) = (actual.clone(), from.element_bits());
        for row in 0..from.valid_rows.min(to.valid_rows) {
            for col in 0..from.valid_cols.min(to.valid_cols) {
                let value = element(&source, bits, from.index(row, col));
                set_element(&mut expected, bits, to.index(row, col), value);
            }
        }
        from.copy(&source, &to, &mut actual);
        assert_eq!(actual, expected, "{from:?} to {to:?}");
    }
}
