// SPDX-License-Identifier: MIT
//! An example port: each module implements the trait of one target.
#![forbid(unsafe_code)]

mod clip_loop;
mod leaf_metadata;
mod leaf_store;

pub struct Port;

slicefuzz::export!(Port: LeafMetadata, LeafStore, ClipLoop);

/// The engine's word for no area, cluster or owner.
const ABSENT: i32 = -1;

fn present(word: i32) -> Option<i32> {
    (word != ABSENT).then_some(word)
}
