// SPDX-License-Identifier: MIT
//! Panics as findings. The harness tries a port's constants as values, and leaves out those of any
//! module with this name.
use crate::{stop, Result};
use std::any::Any;
use std::collections::BTreeMap;
use std::mem::{self, MaybeUninit};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// How often the earlier hook hears of each place. Its output and backtrace cost far more than a
/// case, and a fuzzer can reach one panic a million times.
const TIMES_SHOWN: u64 = 3;

struct Panics {
    latest_place: Option<String>,
    times: Option<BTreeMap<String, u64>>, // by place
}

/// Not thread-local: the harness puts a port's data back after a crash, and a destructor would then
/// be registered twice.
fn panics() -> MutexGuard<'static, Panics> {
    static PANICS: Mutex<Panics> = Mutex::new(Panics {
        latest_place: None,
        times: None,
    });
    PANICS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns how often that place has panicked.
fn note(place: String) -> u64 {
    let mut panics = panics();
    panics.latest_place = Some(place.clone());
    let times = panics.times.get_or_insert_with(BTreeMap::new);
    let times = times.entry(place).or_default();
    *times += 1;
    *times
}

/// Only a hook is told where a panic is.
#[cold]
#[inline(never)]
fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let times = info.location().map_or(0, |place| note(place.to_string()));
        if times <= TIMES_SHOWN {
            earlier(info);
        }
    }));
}

#[cold]
#[inline(never)]
fn report(payload: Box<dyn Any + Send>) {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    let place = panics().latest_place.take();
    let place = place.as_deref().unwrap_or("an unknown place");
    let message = ["panicked at ", place, ": ", text.unwrap_or("no message")].concat();
    stop::abort(&message.replace(['\n', '\0'], " "));
    if text.is_none() {
        mem::forget(payload); // its destructor could panic
    }
}

/// Runs a port's function. The result of a case that ended early is ignored, and is zeros.
#[inline(always)]
pub fn catch<T, F: FnOnce() -> Result<T>>(function: F) -> MaybeUninit<T> {
    static HOOK: Once = Once::new();
    if cfg!(panic = "unwind") {
        HOOK.call_once(install_hook);
    }
    // The search for constants would stop in catch_unwind, but follows an address taken here.
    let call: fn(F) -> Result<T> = crate::export::call;
    // SAFETY: it reads a local.
    let call = unsafe { ptr::read_volatile(&call) };
    match panic::catch_unwind(AssertUnwindSafe(|| call(function))) {
        Ok(Ok(result)) => return MaybeUninit::new(result),
        Ok(Err(_)) => {}
        Err(payload) => report(payload),
    }
    MaybeUninit::zeroed()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    #[test]
    fn the_earlier_hook_hears_of_each_place_a_few_times() {
        static HEARD: AtomicU64 = AtomicU64::new(0);
        let default = panic::take_hook();
        panic::set_hook(Box::new(|_| {
            HEARD.fetch_add(1, Relaxed);
        }));
        catch(|| {
            for _ in 0..10 {
                let _ = panic::catch_unwind(|| panic!("here"));
                let _ = panic::catch_unwind(|| panic!("there"));
            }
            Err::<(), _>(crate::decline("no harness hears this"))
        });
        panic::set_hook(default);
        assert_eq!(HEARD.load(Relaxed), 2 * TIMES_SHOWN);
    }
}
