//! `make bench`: each row beside its peer, in one run and on one core.

mod blocks;
mod catalogue;
mod data;
mod hooks;
mod maps;
mod measure;
mod peers;
mod products;
mod programs;

use std::path::PathBuf;
use std::process::Command;

use clap::Parser;
use maps::{ADD_FP16, CVT_BF16, CVT_E4M3, CVT_FP16, CVT_S32, EXP_FP32, LOG_FP32};
use measure::Race;
use tilecosim::kernel::simd::Vectors;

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
    /// Only print the rate of each case of `slowest_op`
    #[arg(long)]
    list: bool,
    /// Only run one of those cases for some seconds, for a profiler
    #[arg(long)]
    case: Option<String>,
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

/// The rows that run in vector kernels.
const KERNEL_ROWS: &[Row] = &[
    row("cvt_fp16", "elements", "SoftFloat", 12.0, |_| CVT_FP16.race()),
    row("cvt_bf16", "elements", "SoftFloat", 12.0, |_| CVT_BF16.race()),
    row("cvt_s32", "elements", "SoftFloat", 25.0, |_| CVT_S32.race()),
    row("cvt_e4m3", "elements", "rustc_apfloat", 30.0, |_| CVT_E4M3.race()),
    row("add_fp16", "elements", "SoftFloat", 25.0, |_| ADD_FP16.race()),
    row("matmul_fp16", "FMAs", "SoftFloat", 180.0, |_| products::matmul_fp16()),
    row("dot_fp16", "FMAs", "SoftFloat", 20.0, |_| products::dot_fp16()),
    row("exp_fp32", "elements", "expf", 1.5, |_| EXP_FP32.race()),
    row("log_fp32", "elements", "logf", 1.5, |_| LOG_FP32.race()),
    row("slowest_op", "elements", "expf", 1.0, |_| catalogue::slowest_op()),
    row("vector_lanes", "FMAs", "SoftFloat", 10.0, |_| products::vector_lanes()),
];

/// The rows that time whole processes.
const PROCESS_ROWS: &[Row] = &[
    row("diff", "row pairs", "json.loads", 10.0, |_| programs::diff()),
    row("diff_own", "step pairs", "json.loads", 10.0, |_| programs::on_own_traces("diff", &[1, 3])),
    row("check_own", "steps", "json.loads", 10.0, |_| programs::on_own_traces("check", &[1])),
    row("lockstep", "laps", "no hooks", 0.8, |args| programs::lockstep(&args.build)),
];

const FIGURES: &[(&str, fn())] = &[
    ("modes", modes),
    ("ceiling", ceiling),
    ("scalar", scalar),
    ("compare", compare),
    ("start_up", start_up),
    ("memory", memory),
];

fn main() {
    let args = Args::parse();
    if let Some(steps) = args.child {
        return println!("{}", steps.map_or_else(hooks::start_up, hooks::peak_memory));
    }
    let rows = KERNEL_ROWS.iter().chain(PROCESS_ROWS);
    let keys = Vec::from_iter(rows.clone().map(|row| row.key).chain(FIGURES.iter().map(|it| it.0)));
    if let Some(unknown) = args.only.iter().find(|key| !keys.contains(&key.as_str())) {
        eprintln!("error: {unknown} is not one of {}", keys.join(", "));
        std::process::exit(2);
    }
    let wanted = |key| args.only.is_empty() || args.only.iter().any(|only| only == key);
    measure::keep_to_one_core();

    // The targets hold at AVX2, which is the last level of an x86 host.
    let (judged, wider) = Vectors::all().split_last().expect("the benchmark needs AVX2");
    judged.force();
    if args.list {
        return catalogue::list();
    }
    if let Some(name) = &args.case {
        return catalogue::repeat(name);
    }

    let mut ratios = serde_json::Map::new();
    let mut table = |level: Vectors, rows: &mut dyn Iterator<Item = &Row>, suffix: &str| {
        level.force();
        println!("Vector level: {}\n", level.name());
        println!("key          a second            ours      peer   ratio  target  peer");
        for row in rows.filter(|row| wanted(row.key)) {
            ratios.insert(format!("{}{suffix}", row.key), row.measure(&args).into());
        }
        println!();
    };
    table(*judged, &mut rows.clone(), "");
    wider.iter().for_each(|&level| table(level, &mut KERNEL_ROWS.iter(), "_avx512"));
    judged.force();
    if let Some(path) = &args.json {
        std::fs::write(path, format!("{:#}\n", serde_json::Value::from(ratios))).unwrap();
    }
    for (key, print) in FIGURES.iter().filter(|figure| wanted(figure.0)) {
        print!("{key:13}");
        print();
    }
}

impl Row {
    /// Runs the race, prints its line and gives its ratio.
    fn measure(&self, args: &Args) -> f64 {
        let &Self { key, item, peer, target, race } = self;
        let race = race(args);
        let [ours, peers] = [race.ours, race.peer].map(|time| rate(race.items as f64 / time));
        let ratio = race.ratio();
        let short = if ratio < target { "  (short of the target)" } else { "" };
        println!("{key:13}{item:14}{ours:>10}{peers:>10}{ratio:8.2}{target:8}  {peer}{short}");
        if !race.note.is_empty() {
            println!("{:13}{}", "", race.note);
        }
        ratio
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
    let conversions = [CVT_FP16, CVT_BF16, CVT_S32, CVT_E4M3];
    let slowest =
        conversions.iter().zip(KERNEL_ROWS).map(|(map, row)| (map.slowest_mode(), row.key));
    let ((mode, slowdown), key) = slowest.max_by(|a, b| a.0.1.total_cmp(&b.0.1)).unwrap();
    println!("the slowest, {mode} in {key}, takes {slowdown:.2} times as long as RNE");
}

fn ceiling() {
    println!("the `half` crate, with no flags and no blocks");
    let ceilings: [(_, _, peers::Peer); 3] = [
        ("cvt_fp16", CVT_FP16, peers::ceiling_to_fp16),
        ("cvt_bf16", CVT_BF16, peers::ceiling_to_bf16),
        ("add_fp16", ADD_FP16, peers::ceiling_add_fp16),
    ];
    for (key, map, peer) in ceilings {
        let race = map.race_with(peer);
        println!(
            "  {key:11}{} elements a second; ratio {:.2}",
            rate(1.0 / race.peer),
            race.ratio()
        );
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
