//! Tiles by name, for the backdoor and for replay.
//!
//! A name is `t#1` to `n#16`, a hand alone, `s0` to `s255`, or `acc`. PTO's state besides the data
//! follows after commas: `mask=1100` for the PEs that hold the tile, `partial` for a local tile that
//! lacks some quarters, and `unpublished` for a shared one. Without these, a write keeps the state
//! of the tile that it replaces.
//!
//! `pe1.t#1` is one PE's copy of a local tile, and `pe1.s3` its quarter of a shared one. Without a
//! PE, a write reaches every copy, and a read gives that of the first PE that holds one.

use std::sync::Arc;

use super::pes::{members, quarter, set_quarter};
use super::unit::{DEPTH, Local, Slot, local_name};
use super::{ALL_PES, Hand, Header, SharedTile, Unit, mask_text};
use crate::base::text;
use crate::data::record::PE_COUNT;
use crate::data::tile::Tile;
use crate::{Error, Result};

/// The largest size that B.IOT can give.
const MAX_TILE_BYTES: usize = 512 << 10;

enum Place {
    Local(u8),
    Hand(Hand),
    Shared(u8),
}

struct Name {
    pe: Option<usize>,
    place: Place,
    pes: Option<u8>,
    /// `partial` or `unpublished`.
    unfinished: bool,
}

fn parse(name: &str) -> Result<Name> {
    let lower = name.to_ascii_lowercase();
    let mut parts = lower.split(',').map(str::trim);
    let mut read = || {
        let first = parts.next()?;
        let (pe, place) = match first.split_once('.') {
            Some((pe, place)) => {
                (Some(pe.strip_prefix("pe")?.parse().ok().filter(|&pe| pe < PE_COUNT)?), place)
            }
            None => (None, first),
        };
        let place = match parse_place(place)? {
            // One PE alone cannot receive a new tile.
            Place::Hand(hand) if pe.is_some() && hand != Hand::Acc => {
                Place::Local(hand as u8 * DEPTH as u8)
            }
            place => place,
        };
        let mut pes = None;
        let mut unfinished = false;
        for part in parts.by_ref() {
            match (part, &place) {
                ("partial", Place::Local(_)) | ("unpublished", Place::Shared(_)) => {
                    unfinished = true;
                }
                _ => {
                    let mask = part.strip_prefix("mask=")?;
                    pes = Some((1..=ALL_PES).find(|&pes| mask_text(pes) == mask)?);
                }
            }
        }
        Some(Name { pe, place, pes, unfinished })
    };
    read().ok_or_else(|| {
        Error::usage(format_args!(
            "{} is not a tile: t#1 to t#16 (or u, m, n), a hand alone, s0 to s255, or acc, \
             each perhaps after pe0. to pe3.",
            text::quoted(name)
        ))
    })
}

fn parse_place(name: &str) -> Option<Place> {
    if let Some(&hand) = Hand::ALL.iter().find(|hand| hand.name() == name) {
        return Some(Place::Hand(hand));
    }
    if let Some(id) = name.strip_prefix('s') {
        return id.trim_start_matches('#').parse().ok().map(Place::Shared);
    }
    (0..4 * DEPTH as u8).find(|&selector| local_name(selector) == name).map(Place::Local)
}

impl Unit {
    /// The tile that a source operand of this name would read. A hand alone is its newest tile.
    pub fn tile(&self, name: &str) -> Result<Arc<Tile>> {
        let Name { pe, place, .. } = parse(name)?;
        let local = |selector| {
            self.local(selector).map(|local| pe.map_or(&local.tile, |pe| local.copy_of(pe)).clone())
        };
        let part = |whole: &Arc<Tile>| pe.map_or_else(|| whole.clone(), |pe| quarter(whole, pe));
        match place {
            Place::Hand(Hand::Acc) => self.acc.clone().ok_or_else(|| "acc is not live".into()),
            Place::Hand(hand) => local(hand as u8 * DEPTH as u8),
            Place::Local(selector) => local(selector),
            Place::Shared(id) => (self.shared.get(&id).map(|shared| part(&shared.tile)))
                .ok_or_else(|| format!("s{id} has not been written")),
        }
        .map_err(Error::usage)
    }

    /// Replaces or creates the named tile. A hand alone receives a new one.
    pub fn set_tile(&mut self, name: &str, tile: Arc<Tile>) -> Result<()> {
        let Name { pe, place, pes, unfinished } = parse(name)?;
        check(&tile).map_err(|error| error.at(name.trim()))?;
        let keeps_state = pes.is_none() && !unfinished;
        match place {
            Place::Hand(hand) => self.push(hand, Local { tile, copies: None, pes, complete: true }),
            Place::Local(selector) => {
                let local = match (self.local(selector), pe) {
                    (Ok(old), Some(pe)) => {
                        let mut local = old.clone();
                        local.set_copy(pe, tile);
                        local
                    }
                    (Ok(old), None) if keeps_state => Local { tile, copies: None, ..*old },
                    _ => Local { tile, copies: None, pes, complete: !unfinished },
                };
                self.set_slot(selector, Slot::Live(local));
            }
            Place::Shared(id) if let Some(pe) = pe => {
                let (found, needed) = (tile.bytes.len(), self.tile(name)?.bytes.len());
                if found != needed {
                    let rule = format_args!("a quarter of s{id} has {needed} bytes, not {found}");
                    return Err(Error::usage(rule));
                }
                if let Some(shared) = Arc::make_mut(&mut self.shared).get_mut(&id) {
                    set_quarter(Arc::make_mut(&mut shared.tile), pe, &tile);
                }
            }
            Place::Shared(id) => {
                let pes = pes.unwrap_or(ALL_PES);
                let shared = match self.shared.get(&id) {
                    Some(old) if keeps_state => SharedTile { tile, ..*old },
                    _ => SharedTile {
                        tile,
                        allocated: pes,
                        initialized: pes,
                        published: !unfinished,
                    },
                };
                Arc::make_mut(&mut self.shared).insert(id, shared);
            }
        }
        Ok(())
    }

    /// Every live tile, under the name that [`Self::set_tile`] takes to put it back.
    pub fn tiles(&self) -> Vec<(String, Arc<Tile>)> {
        let mask = |pes| format!(",mask={}", mask_text(pes));
        let local = (0..4 * DEPTH as u8).filter_map(|selector| {
            let Local { tile, pes, complete, .. } = self.local(selector).ok()?;
            let mask = pes.map(mask).unwrap_or_default();
            let state = ["", ",partial"];
            let name = format!("{}{mask}{}", local_name(selector), state[usize::from(!complete)]);
            Some((name, tile.clone()))
        });
        let copies = (0..4 * DEPTH as u8).filter_map(|at| Some((at, self.local(at).ok()?)));
        let copies = copies.flat_map(|(selector, local)| {
            let own = members(ALL_PES).filter(|&pe| !Arc::ptr_eq(local.copy_of(pe), &local.tile));
            own.map(move |pe| {
                (format!("pe{pe}.{}", local_name(selector)), local.copy_of(pe).clone())
            })
        });
        let shared = self.shared.iter().map(|(id, shared)| {
            let state = if shared.published { "" } else { ",unpublished" };
            (format!("s{id}{}{state}", mask(shared.allocated)), shared.tile.clone())
        });
        local
            .chain(copies)
            .chain(shared)
            .chain(self.acc.clone().map(|acc| ("acc".into(), acc)))
            .collect()
    }
}

impl Header {
    /// `name`, with `source0` and so on replaced by the name of that local source of this block.
    pub fn tile_name(&self, name: &str) -> Result<String> {
        let lower = name.trim().to_ascii_lowercase();
        let Some((pe, index)) = lower.split_once("source") else { return Ok(name.into()) };
        match index.parse().ok().and_then(|index| self.sources().nth(index)) {
            Some(field) => Ok(format!("{pe}{}", local_name(field.selector))),
            None => Err(Error::usage(format_args!(
                "there is no {}: the open tile block has {} local sources",
                text::quoted(name),
                self.sources().count()
            ))),
        }
    }
}

/// Refuses a tile that an operation could not index safely.
fn check(Tile { shape, bytes, unknown }: &Tile) -> Result<()> {
    let length = bytes.len();
    if length > MAX_TILE_BYTES {
        let rule = format_args!("a tile has at most {MAX_TILE_BYTES} bytes, not {length}");
        return Err(Error::limit(rule));
    }
    if !unknown.is_empty() && unknown.len() != length {
        let mask = unknown.len();
        return Err(Error::usage(format_args!("the mask has {mask} bytes, and the tile {length}")));
    }
    shape.check(length).map_err(Error::usage)
}
