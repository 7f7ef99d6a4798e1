// SPDX-License-Identifier: MIT
//! The built-in targets. In each file, `calls` turns the harness's arguments into those of a trait.
//!
//! Every function in a `calls` has one condition for safety: its arguments come from the harness,
//! in the order of a case. Their pointers and services are then valid until it returns, and no two
//! outputs overlap. What is lent to a port cannot outlast the call, or leave its thread.
#![allow(clippy::missing_safety_doc)]
#![allow(clippy::declare_interior_mutable_const)] // Clippy 1.63 sees one in `thread_local!`

pub mod clip;
pub mod collision;
pub mod cvars;
pub mod leafs;
pub mod world;

fn capacity_of(slots: &[i32]) -> i32 {
    slots.len().try_into().unwrap_or(i32::MAX)
}
