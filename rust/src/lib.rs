// SPDX-License-Identifier: MIT
//! Safe Rust ports for slicefuzz.
//!
//! Implement the trait of each target that the port covers, and name them in [`export!`]. A panic
//! becomes a finding. [`replay!`] makes recorded cases a `cargo test`, and [`export_pack!`] serves
//! the targets of a pack's header.
//!
//! Outputs arrive filled with a pattern or with the case's start values. Write only what the engine
//! writes, call the services in the engine's order, and keep no state between cases.
//! `slicefuzz_port.h` explains the fields of the plain types.

mod console;
mod export;
mod panicking;
mod replay;
mod stop;
mod targets;
mod text;

/// The declarations of `slicefuzz_port.h`.
#[allow(non_camel_case_types, clippy::all)]
pub mod raw;

/// The C types of `raw`. Texts are bytes here, so `char` has no sign.
mod ctypes {
    pub use std::os::raw::{c_int, c_uchar as c_char, c_uint, c_void};
}

pub use console::{Argument, Console, ErrorCode};
pub use replay::Replay;
pub use stop::{decline, Result, Stop};
pub use targets::{clip::*, collision::*, cvars::*, leafs::*, world::*};

pub type Vec3 = [f32; 3];

/// What the macros expand to.
#[doc(hidden)]
pub mod private {
    pub use crate::panicking::catch;
    pub use crate::targets::{
        clip::calls::*, collision::calls::*, cvars::calls::*, leafs::calls::*, world::calls::*,
    };
}
