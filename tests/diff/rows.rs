//! Samples of each dialect. The effects are worked out here, not taken from the model.

use serde_json::{Map, Value, json};
use tilecosim::isa::Revision;

pub const DIALECTS: [&str; 7] = ["base", "socket", "qemu", "pyc", "bench", "chisel", "minst"];

pub const PROGRAM: &str = "\
    C.BSTART.STD
    lui 0x20, ->a0
    lui 0x21, ->a1
    addi zero, 24, ->a2
    addi zero, 0x5a, ->a3
    C.BSTOP
    MSET [a0, a3, a2]
    MCOPY [a1, a0, a2]
    C.BSTART.STD
    ldi [a1, 8], ->a4
    addi a1, 64, ->t
    swi a3, [t#1, 0]
    C.BSTOP
";

/// Rows of [`base`], from 0.
pub const LUI: usize = 1;
pub const FILL: usize = 6;
pub const LOAD: usize = 13;
pub const PUSH: usize = 14;
pub const STORE: usize = 15;
/// It is above 2^53, so a double would round it.
pub const PATTERN: u64 = 0x5a5a_5a5a_5a5a_5a5a;

fn merged(mut row: Value, more: Value) -> Value {
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

pub fn row(pc: u64, insn: u64, len: u64, effects: Value) -> Value {
    let idle = json!({
        "pc": pc, "insn": insn, "len": len, "wb_valid": 0, "wb_rd": 0, "wb_data": 0,
        "mem_valid": 0, "mem_is_store": 0, "mem_addr": 0, "mem_wdata": 0, "mem_rdata": 0,
        "mem_size": 0, "trap_valid": 0, "trap_cause": 0, "traparg0": 0, "next_pc": pc + len,
    });
    merged(idle, effects)
}

pub fn write(register: u64, value: u64) -> Value {
    json!({"wb_valid": 1, "wb_rd": register, "wb_data": value})
}

pub fn store(address: u64, value: u64, size: u64) -> Value {
    json!({"mem_valid": 1, "mem_is_store": 1, "mem_addr": address, "mem_wdata": value, "mem_size": size})
}

/// The rows of a program without branches, given the effects of each row of each instruction.
pub fn of_program(source: &str, effects: Vec<Vec<Value>>) -> Vec<Value> {
    let program = tilecosim::program::assemble(Revision::Linx056, source, "sample").unwrap();
    assert_eq!(program.words(Revision::Linx056).count(), effects.len());
    let mut rows = Vec::new();
    for ((pc, word, bytes), beats) in program.words(Revision::Linx056).zip(effects) {
        let last = beats.len() - 1;
        rows.extend(beats.into_iter().enumerate().map(|(index, effects)| {
            let stays = if index < last { json!({"next_pc": pc}) } else { json!({}) };
            merged(row(pc, word, bytes as u64, effects), stays)
        }));
    }
    rows
}

/// [`PROGRAM`] in the base dialect.
pub fn base() -> Vec<Value> {
    let beats = |base: u64| (0..3).map(|beat| store(base + 8 * beat, PATTERN, 8)).collect();
    let (none, writes) = (|| vec![json!({})], |register, value| vec![write(register, value)]);
    let load = json!({"mem_valid": 1, "mem_addr": 0x21008, "mem_rdata": PATTERN, "mem_size": 8});
    let effects = vec![
        none(),
        writes(2, 0x20000),
        writes(3, 0x21000),
        writes(4, 24),
        writes(5, 0x5a),
        none(),
        beats(0x20000),
        beats(0x21000),
        none(),
        vec![merged(write(6, PATTERN), load)],
        writes(31, 0x21040),
        vec![store(0x21040, 0x5a, 4)],
        none(),
    ];
    of_program(PROGRAM, effects)
}

/// Base rows as one of [`DIALECTS`] has them.
pub fn dialect(name: &str, rows: &[Value]) -> Vec<Value> {
    let mut lines: Vec<_> = rows.iter().zip(0..).map(|(row, n)| convert(name, row, n)).collect();
    if name == "socket" {
        lines.insert(0, json!({"type": "start", "snapshot_path": "x", "trigger_pc": 0x10000}));
        lines.push(json!({"type": "end", "reason": "terminate_pc"}));
    } else if name == "bench" {
        lines.insert(2, json!({"type": "occ", "cycle": 2, "pc": 4, "stages": [1, 2.5]}));
    } else if name == "chisel" {
        lines.insert(2, merged(lines[0].clone(), json!({"valid": 0})));
    }
    lines
}

fn convert(name: &str, row: &Value, n: u64) -> Value {
    let mut row = row.clone();
    if matches!(name, "qemu" | "pyc" | "socket") && row["wb_rd"] == 31 {
        row = merged(row, json!({"wb_valid": 0, "wb_data": 0}));
    }
    let operands = json!({
        "src0_valid": 0, "src0_reg": n, "src0_data": 0, "src1_valid": 1, "src1_reg": 0,
        "src1_data": 0, "dst_valid": row["wb_valid"], "dst_reg": row["wb_rd"], "dst_data": row["wb_data"],
    });
    let (more, less) = match name {
        "base" => (json!({}), ""),
        "socket" => (json!({"type": "commit", "seq": n}), ""),
        "pyc" => (json!({"cycle": 3 * n}), "len mem_is_store traparg0"),
        "qemu" => {
            let own = json!({"cycle": n, "block_kind": "scalar", "lane_id": -1, "tile_meta": "",
                "tile_ref_src": 0, "tile_ref_dst": 0, "trapno_full": 0});
            (merged(operands, own), "")
        }
        "bench" => {
            let own = json!({"type": "commit", "cycle": 2 * n, "slot": n % 4, "seq": n + 7,
                "uop_uid": 5 * n, "rob": n % 8, "op": 3, "op_name": "op"});
            (merged(operands, own), "")
        }
        "chisel" => {
            let own = json!({"valid": 1, "seq": n, "cycle": n, "slot": n % 2, "rob_value": n % 16});
            (merged(operands, own), "")
        }
        _ => {
            let loads = row["mem_valid"] == 1 && row["mem_is_store"] == 0;
            let own = json!({"schema_version": "1.0", "cycle": n, "len": row["len"].as_u64().unwrap() * 8,
                "lane_id": -1, "form_id": "8b40f078c14a", "block_kind": "scalar",
                "src0_valid": 1, "src0_kind": 1, "src0_value": 24, "src0_data": 0,
                "dst0_valid": row["wb_valid"], "dst0_kind": row["wb_valid"], "dst0_value": row["wb_rd"],
                "dst0_data": row["wb_data"], "mem_is_load": u8::from(loads)});
            (own, "wb_valid wb_rd wb_data")
        }
    };
    let Value::Object(all) = merged(row, more) else { unreachable!() };
    let kept = all.into_iter().filter(|(key, _)| !less.split(' ').any(|name| name == key));
    Map::from_iter(kept).into()
}

/// A loop of five instructions, two of which have the same effects in every turn.
pub fn looping(rows: u64) -> impl Iterator<Item = Value> {
    (0..rows).map(|n| {
        let effects = match n % 5 {
            1 => write(2, n),
            2 => store(0x20000 + 8 * n, n, 8),
            3 => write(3, n * n),
            4 => json!({"next_pc": 0x10000}),
            _ => json!({}),
        };
        row(0x10000 + 4 * (n % 5), 0x0011_0115, 4, effects)
    })
}
