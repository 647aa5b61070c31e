//! One mismatch as a self-contained web page. All text is escaped here, or set as text by the
//! script.

use std::collections::HashMap;
use std::fmt::Display;

use html_escape::encode_text;
use serde::Serialize;

use super::Case;
use crate::check::{self, Effect, Image, Line, Mismatch, Shown, State};
use crate::data::record::{Effects, TileWrite};

/// One tile, or one instruction's loads or stores. Each list has an entry for each element.
#[derive(Default, Serialize)]
struct HeatMap {
    title: String,
    cols: u32,
    /// The rows and columns that are not padding, or None for plain bytes.
    valid: Option<(u32, u32)>,
    /// A digit for each [`State`].
    states: String,
    at: Vec<String>,
    ulps: Vec<Option<u64>>,
    /// The expected value, the actual one, then the operands, as indices into `texts`.
    values: Vec<Vec<usize>>,
    texts: Vec<String>,
}

impl HeatMap {
    fn new(title: String, image: &Image, expected: &Effects) -> Self {
        let mut map = Self { title, cols: image.cols, valid: image.valid, ..Self::default() };
        let mut indices = HashMap::new();
        for (index, cell) in image.cells.iter().enumerate() {
            let element = image.element(Some(index), cell, expected);
            let sides = [element.expected, element.actual].into_iter();
            let shown = sides.chain(element.operands.into_iter().map(Some));
            let values = shown.map(|shown| {
                let text = shown.as_ref().map_or("nothing".into(), Shown::to_string);
                *indices.entry(text).or_insert_with_key(|text| {
                    map.texts.push(text.clone());
                    map.texts.len() - 1
                })
            });
            map.values.push(values.collect());
            map.states.push(char::from(b'0' + cell.state as u8));
            map.at.push(format!("{:x}", cell.at));
            map.ulps.push(element.ulps);
        }
        map
    }
}

/// A map of each channel on which the DUT gave data, or should have.
fn heat_maps(case: &Case) -> Vec<HeatMap> {
    let (expected, actual) = (&case.expected, &case.actual);
    let tiles = expected.tiles.iter().enumerate().map(|(output, tile)| match tile {
        TileWrite::Whole { name, tile } => {
            (Effect::Tile, output, format!("Tile {name}, {}", tile.shape.dtype))
        }
        TileWrite::Beats(_) => (Effect::Tile, output, format!("Destination tile {output}")),
    });
    let memory = [(Effect::Store, 0, "Stores".into()), (Effect::Load, 0, "Loads".into())];
    let has_leeway = case.rules.bounds.gives_leeway(expected);
    let adjusted = has_leeway.then(|| check::Adjusted::of(expected, actual).effects);
    let maps = tiles.chain(memory).filter_map(|(effect, output, title)| {
        let mut image = check::image(expected, actual, effect, output);
        if let Some(mut allowance) = case.rules.bounds.allowance(expected) {
            allowance.forgive(effect, output, &mut image);
        }
        if let Some(adjusted) = &adjusted {
            let judged = check::image(adjusted, actual, effect, output).cells;
            for (cell, judged) in image.cells.iter_mut().zip(judged) {
                if (cell.at, cell.state, judged.state) == (judged.at, State::Wrong, State::Equal) {
                    cell.state = State::Tolerated;
                }
            }
        }
        let reported = image.cells.iter().any(|cell| cell.actual.is_some());
        let required = case.rules.observed.has(effect)
            && image.cells.iter().any(|cell| cell.state != State::Untouched);
        (reported || required).then(|| HeatMap::new(title, &image, expected))
    });
    maps.collect()
}

fn tagged(tag: &str, text: impl Display) -> String {
    format!("<{tag}>{}</{tag}>\n", encode_text(&text.to_string()))
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("<section><h2>{title}</h2>\n{body}</section>\n") }
}

fn listing(lines: &[Line]) -> String {
    let lines: Vec<_> = lines.iter().map(Line::to_string).collect();
    if lines.is_empty() { String::new() } else { tagged("pre", lines.join("\n")) }
}

/// The page. Without a `case` it has no heat map.
pub fn page(mismatch: &Mismatch, case: Option<&Case>) -> String {
    page_with(mismatch, &case.map(heat_maps).unwrap_or_default())
}

/// The page for two tensors. Without an `image` it has no heat map.
pub fn page_of_tensor(mismatch: &Mismatch, image: Option<&Image>) -> String {
    let map = |image| HeatMap::new("Tensor".into(), image, &Effects::default());
    page_with(mismatch, image.map(map).as_slice())
}

fn page_with(mismatch: &Mismatch, maps: &[HeatMap]) -> String {
    let findings = mismatch.differences.iter().map(|finding| {
        let elements = finding.elements.iter().filter(|element| element.at.is_some());
        let elements: String = elements.take(8).map(|element| tagged("li", element)).collect();
        format!("{}<ul>{elements}</ul>\n", tagged("p", &finding.message))
    });
    let causes = mismatch.diagnosis().iter().map(|line| tagged("p", line)).collect();
    let maps = serde_json::to_string(maps);
    let test = if mismatch.test.is_empty() { "" } else { ", test " };
    let title = format!("Mismatch ({}), {}{test}{}", mismatch.kind, mismatch.isa, mismatch.test);
    format!(
        include_str!("page.html"),
        title = encode_text(&title),
        headline = encode_text(&mismatch.headline()),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        // Within a script element, only `<` can start markup.
        maps = maps.expect("a heat map is plain data").replace('<', "\\u003c"),
        causes = section("Causes", causes),
        block = section("Instruction", listing(&mismatch.block)),
        findings = section("Differences", findings.collect()),
        history = section("Last instructions", listing(&mismatch.history)),
    )
}
