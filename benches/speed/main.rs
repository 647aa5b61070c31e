//! `make bench`: each row beside its peer, in one run and on one core.

mod hooks;
mod measure;
mod peers;
mod programs;
mod tiles;

use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use measure::Race;
use tilecosim::kernel::simd::Vectors;
use tiles::{ADD_FP16, CVT_BF16, CVT_E4M3, CVT_FP16, CVT_S32, Map};

#[derive(Parser)]
struct Args {
    /// Measure only these rows or figures
    only: Vec<String>,
    /// Write the ratios to this file
    #[arg(long)]
    json: Option<PathBuf>,
    /// The folder in which the sample benches `pto` and `pto-bare` are built
    #[arg(long, default_value = ".")]
    build: PathBuf,
    /// Print the start-up seconds of this process, or with a number its peak KiB over that many steps
    #[arg(long, hide = true)]
    child: Option<Option<usize>>,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

struct Row {
    key: &'static str,
    item: &'static str,
    peer: &'static str,
    target: f64,
    race: fn(&Args) -> Race,
}

const fn row(
    key: &'static str,
    item: &'static str,
    peer: &'static str,
    target: f64,
    race: fn(&Args) -> Race,
) -> Row {
    Row { key, item, peer, target, race }
}

const ROWS: &[Row] = &[
    row("cvt_fp16", "elements", "SoftFloat", 8.0, |_| CVT_FP16.race()),
    row("cvt_bf16", "elements", "SoftFloat", 8.0, |_| CVT_BF16.race()),
    row("cvt_s32", "elements", "SoftFloat", 15.0, |_| CVT_S32.race()),
    row("cvt_e4m3", "elements", "rustc_apfloat", 25.0, |_| CVT_E4M3.race()),
    row("add_fp16", "elements", "SoftFloat", 20.0, |_| ADD_FP16.race()),
    row("matmul_fp16", "FMAs", "SoftFloat", 40.0, |_| tiles::matmul_fp16()),
    row("diff", "row pairs", "json.loads", 5.0, |_| programs::diff()),
    row("lockstep", "laps", "no hooks", 0.9, |args| programs::lockstep(&args.build)),
];

const FIGURES: &[(&str, fn())] = &[
    ("modes", modes),
    ("levels", levels),
    ("scalar", scalar),
    ("compare", compare),
    ("start_up", start_up),
    ("memory", memory),
];

const MAPS: [Map; 5] = [CVT_FP16, CVT_BF16, CVT_S32, CVT_E4M3, ADD_FP16];

fn main() {
    let args = Args::parse();
    if let Some(steps) = args.child {
        return println!("{}", steps.map_or_else(hooks::start_up, hooks::peak_memory));
    }
    let keys = Vec::from_iter(ROWS.iter().map(|row| row.key).chain(FIGURES.iter().map(|it| it.0)));
    if let Some(unknown) = args.only.iter().find(|key| !keys.contains(&key.as_str())) {
        eprintln!("error: {unknown} is not one of {}", keys.join(", "));
        std::process::exit(2);
    }
    let wanted = |key| args.only.is_empty() || args.only.iter().any(|only| only == key);
    measure::keep_to_one_core();

    println!("Vector level: {}\n", Vectors::best().map_or("none", Vectors::name));
    println!("key          a second            ours      peer   ratio  target  peer");
    let mut ratios = serde_json::Map::new();
    for &Row { key, item, peer, target, race } in ROWS.iter().filter(|row| wanted(row.key)) {
        let race = race(&args);
        let [ours, peers] = [race.ours, race.peer].map(|time| rate(race.items as f64 / time));
        let ratio = race.ratio();
        let short = if ratio < target { "  (short of the target)" } else { "" };
        println!("{key:13}{item:14}{ours:>10}{peers:>10}{ratio:8.2}{target:8}  {peer}{short}");
        ratios.insert(key.into(), ratio.into());
    }
    if let Some(path) = &args.json {
        std::fs::write(path, format!("{:#}\n", serde_json::Value::from(ratios))).unwrap();
    }
    println!();
    for (key, print) in FIGURES.iter().filter(|figure| wanted(figure.0)) {
        print!("{key:13}");
        print();
    }
}

fn rate(value: f64) -> String {
    match value {
        1e6.. => format!("{:.1} M", value / 1e6),
        1e3.. => format!("{:.1} k", value / 1e3),
        _ => format!("{value:.1}"),
    }
}

fn modes() {
    let slowest = MAPS[..4].iter().zip(ROWS).map(|(map, row)| (map.slowest_mode(), row.key));
    let ((mode, slowdown), key) = slowest.max_by(|a, b| a.0.1.total_cmp(&b.0.1)).unwrap();
    println!("the slowest, {mode} in {key}, takes {slowdown:.2} times as long as RNE");
}

fn levels() {
    println!("ratios of the first five rows, as bare kernels");
    for &level in Vectors::all() {
        let ratios = MAPS.map(|map| format!("{:7.1}", map.race_kernel(level).ratio()));
        println!("  {:11}{}", level.name(), ratios.concat());
    }
}

fn scalar() {
    let (rate, allocations) = hooks::scalar();
    println!(
        "{:.1} million instructions a second through the C hooks; {allocations:.0} allocations in a million",
        rate / 1e6
    );
}

fn compare() {
    let race = hooks::tile_comparison();
    let [ours, memcmp] = [race.ours, race.peer].map(|time| race.items as f64 / time / 1e9);
    println!("{ours:.1} GB of tiles a second; memcmp {memcmp:.1}; ratio {:.2}", race.ratio());
}

/// What a new process of this program measures of itself.
fn child(steps: Option<usize>) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("--child").args(steps.map(|steps| steps.to_string()));
    measure::process(&mut command).1.trim().parse().unwrap()
}

fn start_up() {
    let library = (0..20).map(|_| child(None)).fold(f64::INFINITY, f64::min) * 1e3;
    let cli = programs::cli_start_up() * 1e3;
    println!("{library:.2} ms from open to the first verdict; {cli:.2} ms for a whole `eval`");
}

fn memory() {
    let [short, long] = [1_000_000, 10_000_000].map(|steps| child(Some(steps)) / 1024.0);
    println!("peak {short:.1} MiB over 1 million instructions; {long:.1} MiB over 10 million");
}
