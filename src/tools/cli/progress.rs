//! The line on which a terminal shows how far a long `run` has come.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use tilecosim::data::record::Inquiry;

/// A shorter run shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);

/// A thread of its own draws it, since one step may be a vector block that takes a minute.
pub struct Progress {
    bar: ProgressBar,
    steps: Arc<AtomicU64>,
    /// Vector blocks count their bodies' instructions here.
    pub inquiry: Arc<Inquiry>,
}

impl Progress {
    pub fn start() -> Self {
        let (steps, inquiry) = (Arc::new(AtomicU64::new(0)), Arc::new(Inquiry::default()));
        let counters = (steps.clone(), inquiry.clone());
        let line = move |state: &ProgressState, out: &mut dyn Write| {
            if state.elapsed() < DELAY {
                return;
            }
            let [steps, of_bodies] =
                [&*counters.0, &counters.1.progress].map(|it| it.load(Relaxed));
            let _ = write!(out, "{} s, {} steps", state.elapsed().as_secs(), HumanCount(steps));
            if of_bodies > 0 {
                let _ = write!(out, ", {} instructions of vector bodies", HumanCount(of_bodies));
            }
        };
        let style = ProgressStyle::with_template("{line}").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style.with_key("line", line));
        if !bar.is_hidden() {
            bar.enable_steady_tick(REFRESH);
        }
        Self { bar: bar.with_finish(ProgressFinish::AndClear), steps, inquiry }
    }

    #[inline]
    pub fn count_step(&self) {
        self.steps.store(self.steps.load(Relaxed) + 1, Relaxed);
    }

    /// Takes the line off the terminal while `print` runs.
    pub fn hiding<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}
