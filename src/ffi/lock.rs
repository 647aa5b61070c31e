//! The lock of an instance. Every hook takes it, and two threads seldom want the same one.
//!
//! It keeps no list of waiters, so it is released by a plain store. A general mutex needs a second
//! atomic operation for that, which costs an eighth of a scalar instruction's time.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::lock_api::{self, RawMutex};

pub type Mutex<T> = lock_api::Mutex<Flag, T>;
pub type MutexGuard<'a, T> = lock_api::MutexGuard<'a, Flag, T>;

pub struct Flag(AtomicBool);

impl Flag {
    #[cold]
    fn wait(&self) {
        while self.try_lock().is_none() {
            std::thread::sleep(Duration::from_micros(20));
        }
    }
}

// SAFETY: only the caller that turns the flag from false to true holds the lock.
unsafe impl RawMutex for Flag {
    const INIT: Self = Self(AtomicBool::new(false));

    type Guard = ();

    #[inline]
    fn lock(&self) {
        self.try_lock().unwrap_or_else(|| self.wait());
    }

    #[inline]
    fn try_lock(&self) -> Option<()> {
        (!self.0.swap(true, Ordering::Acquire)).then_some(())
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        self.0.store(false, Ordering::Release);
    }

    fn is_locked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_update_is_lost_between_threads() {
        let count = super::Mutex::new(0);
        let add = || (0..100_000).for_each(|_| *count.lock() += 1);
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(add))));
        assert_eq!(*count.lock(), 400_000);
    }
}
