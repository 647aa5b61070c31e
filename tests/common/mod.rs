//! What several test crates share. Each uses only a part.
#![allow(dead_code)]

pub mod model;

/// The fenced blocks of one language in a page of the manual, such as `docs/c220.md`.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let (text, lead) = (std::fs::read_to_string(page).unwrap(), format!("{language}\n"));
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(&lead).map(String::from)).collect()
}
