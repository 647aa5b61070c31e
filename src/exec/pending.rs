//! Stands where the tile unit goes: every tile block is "not modelled".

use std::sync::Arc;

use super::Stop;
use crate::isa::{Decoded, Revision};
use crate::memory::Memory;
use crate::model::Settings;
use crate::record::{Bits, Effects};
use crate::tile::Tile;
use crate::{Error, Result};

#[derive(Clone, Default)]
pub struct Header {}
#[derive(Clone, Default)]
pub struct Unit {}
#[allow(dead_code)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub memory: &'a mut Memory,
    pub gpr: [&'a [Bits]; 4],
    pub detailed: bool,
}
type Read<'a> = &'a dyn Fn(u8) -> Result<Bits, Stop>;

fn missing() -> Error {
    Error::unmodelled("tile blocks")
}

impl Header {
    pub fn start(_: Revision, _: &Decoded) -> Result<Self, Stop> {
        Err(missing().into())
    }
    pub fn add(&mut self, _: Revision, _: &Decoded, _: Read) -> Result<(), Stop> {
        Err(missing().into())
    }
    pub fn is_tile(&self) -> bool {
        false
    }
}

impl Unit {
    pub fn commit(&mut self, _: &Header, _: Context, _: &mut Effects) -> Result<(), Stop> {
        Err(missing().into())
    }
    pub fn tile(&self, _: &str) -> Result<Arc<Tile>> {
        Err(missing())
    }
    pub fn set_tile(&mut self, _: &str, _: Arc<Tile>) -> Result<()> {
        Err(missing())
    }
    pub fn tiles(&self) -> Vec<(String, Arc<Tile>)> {
        Vec::new()
    }
}
