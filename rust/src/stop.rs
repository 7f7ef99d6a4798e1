// SPDX-License-Identifier: MIT
//! Ending a case early.
use std::os::raw::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{error, fmt, mem, ptr};

/// The case is over, by an engine error or by [`decline`]. Pass it up with `?`.
#[derive(Debug)]
#[must_use = "return it, as the case is over"]
pub struct Stop(pub(crate) ());

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the case is over")
    }
}

impl error::Error for Stop {}

pub type Result<T = ()> = std::result::Result<T, Stop>;

/// The port does not take this case. It is counted under `reason`, and not compared.
pub fn decline(reason: &str) -> Stop {
    static DECLINE: Import = Import::new("sf_decline\0");
    DECLINE.call(reason);
    Stop(())
}

/// Fails the case. Outside slicefuzz nobody would hear of that, so there the process ends.
pub(crate) fn abort(message: &str) {
    static ABORT: Import = Import::new("sf_abort\0");
    if !ABORT.call(message) {
        std::process::abort();
    }
}

type Function = unsafe extern "C" fn(*const u8);
const _: [Function; 2] = [crate::raw::sf_decline, crate::raw::sf_abort];

extern "C" {
    fn dlsym(library: *mut c_void, name: *const u8) -> *mut c_void;
}

/// A function of the harness. It is looked up at run time, so that a test links without it.
struct Import {
    name: &'static str,
    address: AtomicPtr<c_void>,
}

impl Import {
    const fn new(name: &'static str) -> Self {
        let address = AtomicPtr::new(ptr::null_mut());
        Self { name, address }
    }

    /// Returns whether the process has the function.
    fn call(&self, text: &str) -> bool {
        const RTLD_DEFAULT: *mut c_void = ptr::null_mut();
        let mut address = self.address.load(Relaxed);
        if address.is_null() {
            // SAFETY: both names end in NUL.
            address = unsafe { dlsym(RTLD_DEFAULT, self.name.as_ptr()) };
            self.address.store(address, Relaxed);
        }
        if address.is_null() {
            return false;
        }
        let text = [text.as_bytes(), b"\0"].concat();
        // SAFETY: both functions have that type, and only read the text.
        unsafe { mem::transmute::<*mut c_void, Function>(address)(text.as_ptr()) };
        true
    }
}
