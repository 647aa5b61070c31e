//! Handles. Each instance has its own lock, and a closed handle never names a later instance.

use libc::c_int;
use parking_lot::{Mutex, MutexGuard};

use super::guard::{guard, last_message, tell};
use super::*;
use crate::check::Kind;
use crate::cosim::Claim;
use crate::{Cosim, Error, Result, Status};

const MAX_INSTANCES: usize = 1024;

struct Entry {
    /// The last handle given out here: the index plus a multiple of `MAX_INSTANCES`.
    handle: c_int,
    cosim: Option<Box<Cosim>>,
    /// The message of a panic, after which the instance's state is not to be trusted.
    panic: Option<String>,
    /// The simulation that opened it has been restarted, and so will never close it.
    is_orphan: bool,
}

impl Entry {
    const VACANT: Self = Self { handle: 0, cosim: None, panic: None, is_orphan: false };
}

/// A line of cache each, so that instances on different threads do not slow each other.
#[repr(align(64))]
struct Place(Mutex<Entry>);

static PLACES: [Place; MAX_INSTANCES] = [const { Place(Mutex::new(Entry::VACANT)) }; MAX_INSTANCES];

/// Opens an instance, once those that were given the same folder are out of its way.
pub fn open(options: &str) -> Result<c_int> {
    static OPENING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = OPENING.lock();
    let mut is_shared = false;
    if let Some(claim) = Claim::named_in(options) {
        for place in &PLACES {
            let entry = &mut *place.0.lock();
            match entry.cosim.as_mut().filter(|cosim| cosim.is_in_the_way_of(&claim)) {
                Some(_) if entry.is_orphan => entry.cosim = None,
                Some(cosim) => is_shared |= cosim.make_room(&claim)?,
                None => {}
            }
        }
    }
    insert(|| Cosim::open_beside(options, is_shared))
}

/// Lets a later instance take the folder of any that is open now.
pub fn orphan_all() {
    PLACES.iter().for_each(|place| place.0.lock().is_orphan = true);
}

/// Opens an instance in a free place, and returns its handle.
fn insert(open: impl FnOnce() -> Result<Cosim>) -> Result<c_int> {
    for (index, place) in PLACES.iter().enumerate() {
        let Some(mut entry) = place.0.try_lock().filter(|entry| entry.cosim.is_none()) else {
            continue;
        };
        if let Some(handle) = entry.handle.max(index as c_int).checked_add(MAX_INSTANCES as c_int) {
            *entry = Entry { handle, cosim: Some(Box::new(open()?)), ..Entry::VACANT };
            return Ok(handle);
        }
    }
    Err(Error::limit(format_args!("{MAX_INSTANCES} instances are open already")))
}

#[inline]
fn lock(handle: c_int) -> MutexGuard<'static, Entry> {
    PLACES[handle as usize % MAX_INSTANCES].0.lock()
}

#[cold]
fn stale(handle: c_int) -> c_int {
    tell(TILECOSIM_ERROR_HANDLE, &format!("handle {handle} was never opened, or has been closed"))
}

/// Runs the body of a function that takes a handle.
#[inline]
pub fn with(handle: c_int, body: impl FnOnce(&mut Cosim) -> Result<c_int>) -> c_int {
    let entry = &mut *lock(handle);
    let cosim = match (&mut entry.cosim, &entry.panic) {
        _ if entry.handle != handle => return stale(handle),
        (None, _) => return stale(handle),
        (_, Some(message)) => return tell(TILECOSIM_ERROR_PANIC, message),
        (Some(cosim), None) => cosim,
    };
    let status = guard(|| body(cosim));
    if status == TILECOSIM_ERROR_PANIC {
        entry.panic = Some(fail(cosim));
    }
    status
}

/// Records a panic in the run's files, as far as they can still be written.
#[cold]
fn fail(cosim: &mut Cosim) -> String {
    let message = last_message();
    guard(|| cosim.fail_as(Kind::Internal, &message).map(|_| TILECOSIM_OK));
    tell(TILECOSIM_ERROR_PANIC, &message);
    message
}

/// [`with`], for a call that reports on the DUT.
#[inline]
pub fn report(handle: c_int, body: impl FnOnce(&mut Cosim) -> Result<Status>) -> c_int {
    with(handle, |cosim| {
        Ok(match body(cosim)? {
            Status::Ok => TILECOSIM_OK,
            Status::Mismatch => tell(TILECOSIM_MISMATCH, &cosim.message()),
            Status::Stopped => TILECOSIM_STOPPED,
        })
    })
}

/// [`with`], for a call that can only succeed or be refused.
pub fn change(handle: c_int, body: impl FnOnce(&mut Cosim) -> Result<()>) -> c_int {
    with(handle, |cosim| body(cosim).map(|()| TILECOSIM_OK))
}

pub fn remove(handle: c_int) -> c_int {
    let mut entry = lock(handle);
    let named = entry.handle == handle;
    let Some(mut cosim) = entry.cosim.take_if(|_| named) else { return stale(handle) };
    guard(move || {
        Ok(match cosim.abandon()? {
            Status::Mismatch => tell(TILECOSIM_MISMATCH, &cosim.message()),
            _ => TILECOSIM_OK,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_that_instance_alone() {
        let folder = tempfile::tempdir().unwrap();
        let open = |options: String| insert(|| Cosim::open(&options)).unwrap();
        let (victim, other) =
            (open(format!("out={}", folder.path().display())), open("out=none".into()));

        assert_eq!(with(victim, |_| panic!("planted")), TILECOSIM_ERROR_PANIC);
        assert!(last_message().contains("planted"));
        let result = std::fs::read_to_string(folder.path().join("result.json")).unwrap();
        assert!(result.contains(r#""verdict": "fail""#) && result.contains("planted"), "{result}");
        assert_eq!(report(victim, Cosim::finish), TILECOSIM_ERROR_PANIC);
        assert_eq!(change(other, |cosim| cosim.write_memory(0, &[1])), TILECOSIM_OK);
        assert_eq!(remove(victim), TILECOSIM_OK);
        assert_eq!(remove(victim), TILECOSIM_ERROR_HANDLE);
    }
}
