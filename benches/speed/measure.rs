//! Clocks, and the race between two pieces of work.

use std::process::{Command, Output};
use std::time::Instant;

/// How many turns each side of a race in this process gets.
pub const TURNS: usize = 40;

/// A measured row: the seconds that each side takes for the same work.
pub struct Race {
    pub ours: f64,
    pub peer: f64,
    /// How many elements, rows or bytes that work holds.
    pub items: usize,
    /// What ran on our side, where the row's key does not say.
    pub note: String,
}

impl Race {
    pub fn ratio(&self) -> f64 {
        self.peer / self.ours
    }

    /// Takes turns, so that both sides meet the same machine, and keeps the best time of each.
    pub fn run(
        turns: usize,
        items: usize,
        mut ours: impl FnMut() -> f64,
        mut peer: impl FnMut() -> f64,
    ) -> Self {
        let mut race =
            Self { ours: f64::INFINITY, peer: f64::INFINITY, items, note: String::new() };
        for _ in 0..turns {
            race.ours = race.ours.min(ours());
            race.peer = race.peer.min(peer());
        }
        race
    }
}

/// Keeps this process and its children on the core where it now runs.
pub fn keep_to_one_core() {
    // SAFETY: all zeros are an empty set, and the calls read no more than its size.
    let status = unsafe {
        let mut cores = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        libc::sched_setaffinity(0, size_of_val(&cores), &cores)
    };
    assert_eq!(status, 0, "{}", std::io::Error::last_os_error());
}

fn thread_seconds() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9
}

/// The CPU seconds of `work`.
pub fn once(work: impl FnOnce()) -> f64 {
    let start = thread_seconds();
    work();
    thread_seconds() - start
}

/// The CPU seconds of one call of `work`, averaged over a few milliseconds of calls.
pub fn seconds(mut work: impl FnMut()) -> f64 {
    let (start, mut calls) = (thread_seconds(), 0.0);
    loop {
        work();
        calls += 1.0;
        let spent = thread_seconds() - start;
        if spent > 3e-3 {
            return spent / calls;
        }
    }
}

fn children_seconds() -> f64 {
    // SAFETY: all zeros are a valid rusage, and the call writes one.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6).sum()
}

/// Runs a command that must succeed. Gives its CPU seconds, user and system, and what it printed.
pub fn process(command: &mut Command) -> (f64, String) {
    let start = children_seconds();
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(status.success(), "{command:?}: {status}\n{stdout}{stderr}");
    (children_seconds() - start, stdout.into_owned())
}

/// The wall seconds of `work`, which is too short for the CPU clock's system call.
pub fn briefly(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
