//! A PTO product that loads its own operands.

use crate::bench::{Bench, Done, dims};
use crate::oracle::Matrix;

impl Bench {
    pub fn product<'a>(&'a mut self, name: &str, a: &'a Matrix, b: &'a Matrix) -> Product<'a> {
        Product {
            bench: self,
            name: name.into(),
            factors: [a, b],
            scales: [None; 2],
            addend: None,
            fields: "0",
            controls: "",
            scalars: &[],
            sources: &[],
        }
    }
}

pub struct Product<'a> {
    bench: &'a mut Bench,
    name: String,
    factors: [&'a Matrix; 2],
    scales: [Option<&'a Matrix>; 2],
    addend: Option<&'a Matrix>,
    fields: &'a str,
    controls: &'a str,
    scalars: &'a [u64],
    sources: &'a [Matrix],
}

impl<'a> Product<'a> {
    pub fn scales(self, a: Option<&'a Matrix>, b: Option<&'a Matrix>) -> Self {
        Self { scales: [a, b], ..self }
    }

    /// C or the bias, whichever the form takes.
    pub fn addend(self, addend: &'a Matrix) -> Self {
        Self { addend: Some(addend), ..self }
    }

    /// The leading fields of B.FPATR. The others are zero.
    pub fn fpatr(self, fields: &'a str) -> Self {
        Self { fields, ..self }
    }

    /// B.DATR's RMode and Sat.
    pub fn controls(self, controls: &'a str) -> Self {
        Self { controls, ..self }
    }

    pub fn scalars(self, scalars: &'a [u64]) -> Self {
        Self { scalars, ..self }
    }

    /// The sources of post-processing.
    pub fn sources(self, sources: &'a [Matrix]) -> Self {
        Self { sources, ..self }
    }

    pub fn run(self) -> Result<Done, String> {
        let Self { bench, name, factors: [a, b], scales, addend, controls, .. } = self;
        let by_rows = if a.rows > 16 { "M32" } else { "M16" };
        let (c, bias) = if name.ends_with("ACC") { (addend, None) } else { (None, addend) };
        c.inspect(|c| bench.load(c, by_rows, "u"));
        let operands = [
            (Some(a), by_rows),
            (scales[0], "ND"),
            (Some(b), "N8"),
            (scales[1], "ND"),
            (bias, "ND"),
        ];
        let operands = operands.into_iter().filter_map(|(matrix, layout)| Some((matrix?, layout)));
        let operands = operands.chain(self.sources.iter().map(|matrix| (matrix, "ND")));
        let count = operands.map(|(matrix, layout)| bench.load(matrix, layout, "t")).count();
        let mut sources = Vec::from_iter(c.map(|_| "u#1, ".to_owned()));
        sources.extend((1..=count).rev().map(|distance| format!("t#{distance}, ")));

        let mut fields: Vec<_> = self.fields.split(", ").collect();
        fields.resize(9, "0");
        let results = 1 + fields[3..5].iter().filter(|&&enable| enable == "1").count();
        let mut header = format!("BSTART.{name} {}\nB.DATR NORM, {}, Zero", a.dtype, b.dtype);
        header += &if controls.is_empty() { String::new() } else { format!(", {controls}") };
        header += &format!("\nB.FPATR {}\n{}", fields.join(", "), dims(&[a.rows, b.cols, a.cols]));
        let words = results.max(sources.len().div_ceil(2));
        for word in 0..words {
            let pair = sources.chunks(2).nth(word).unwrap_or_default().concat();
            let last = if word + 1 == words { ", last" } else { "" };
            let result = if word < results { ", ->m<4KB>" } else { "" };
            header += &format!("B.IOT {pair}mask=1111{last}{result}\n");
        }
        bench.block(&header, self.scalars)
    }
}
