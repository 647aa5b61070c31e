//! Adds the model's shapes and don't-cares to the effects that a trace holds.

use std::sync::Arc;

use tilecosim::check::overlay;
use tilecosim::data::record::{Effects, TileWrite};
use tilecosim::data::tile::Tile;
use tilecosim::data::{Spans, all_zero};

pub fn add_dont_cares(modelled: &Effects, effects: &mut Effects) {
    let traps = modelled.trap.as_ref().zip(effects.trap.as_mut());
    let values = [
        modelled.next_pc.zip(effects.next_pc.as_mut()),
        modelled.flags.zip(effects.flags.as_mut()),
        modelled.status.zip(effects.status.as_mut()),
        traps.map(|(wanted, given)| (wanted.argument, &mut given.argument)),
    ];
    values.into_iter().flatten().for_each(|(wanted, given)| given.unknown |= wanted.unknown);
    for (wanted, given) in modelled.regs.iter().zip(&mut effects.regs) {
        given.bits.unknown |= if wanted.reg == given.reg { wanted.bits.unknown } else { 0 };
    }
    for (wanted, given) in modelled.tiles.iter().zip(&mut effects.tiles) {
        if let TileWrite::Whole { name, tile } = wanted
            && let Some(tile) = shaped(tile, given)
        {
            *given = TileWrite::Whole { name: name.clone(), tile: Arc::new(tile) };
        }
    }
    let accesses = [(&modelled.stores, &mut effects.stores), (&modelled.loads, &mut effects.loads)];
    for (wanted, given) in accesses {
        if !given.is_empty() && wanted.runs().any(|run| !all_zero(run.unknown)) {
            *given = masked(wanted, given);
        }
    }
}

/// The trace's bytes with the model's shape and don't-cares, if they are that tile's bytes.
fn shaped(modelled: &Tile, given: &TileWrite) -> Option<Tile> {
    let size = modelled.bytes.len();
    let mut tile = Tile { shape: modelled.shape, bytes: vec![0; size], unknown: vec![0; size] };
    let mut absent = vec![0xff_u8; size];
    for run in given.runs() {
        let range = tile.range(run.at, run.bytes.len()).ok()?;
        tile.bytes[range.clone()].copy_from_slice(run.bytes);
        tile.unknown[range.clone()][..run.unknown.len()].copy_from_slice(run.unknown);
        absent[range].fill(0);
    }
    let masks = tile.unknown.iter_mut().zip(&mut absent).zip(&modelled.unknown);
    for ((unknown, absent), dont_care) in masks {
        (*unknown, *absent) = (*unknown | dont_care, *absent & !dont_care);
    }
    if all_zero(&tile.unknown) {
        tile.unknown = Vec::new();
    }
    all_zero(&absent).then_some(tile)
}

/// The trace's accesses with the model's don't-cares, which a DUT may deliver or not.
fn masked(modelled: &Spans, given: &Spans) -> Spans {
    let mut spans = Spans::default();
    for byte in overlay(modelled.runs(), given.runs()) {
        match (byte.actual, byte.expected.map_or(0, |(_, dont_care)| dont_care)) {
            (Some((value, unknown)), mask) => spans.push(byte.at, &[value], &[unknown | mask]),
            (None, 0xff) => spans.push(byte.at, &[0], &[0xff]),
            (None, _) => {}
        }
    }
    spans
}
