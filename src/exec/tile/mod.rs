//! Tile blocks.

pub mod product;

crate::group! {
    /// The open points of tile blocks.
    pub struct TileChoices {}
}

crate::group! {
    /// The open points of LinxISA's tile blocks.
    pub struct LinxTileChoices {}
}
