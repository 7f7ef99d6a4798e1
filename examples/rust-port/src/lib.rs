// SPDX-License-Identifier: MIT
//! An example port. `ffi` speaks slicefuzz_port.h; the other modules are safe engine logic.
#![deny(unsafe_code)]

mod clip_loop;
#[allow(unsafe_code)]
mod ffi;
mod leaf_metadata;
mod leaf_store;

type Vec3 = [f32; 3];

/// The engine's word for no area, cluster or owner.
const ABSENT: i32 = -1;

fn present(word: i32) -> Option<i32> {
    (word != ABSENT).then_some(word)
}
