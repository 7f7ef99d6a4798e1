// SPDX-License-Identifier: MIT
//! CM_StoreLeafs: adds one leaf to the result of a box query.
use crate::ffi::{Leaf, LeafList};
use crate::present;

/// Returns the slot that the leaf's number goes into, unless the list is full.
pub fn store(list: &mut LeafList, number: i32, leaf: &Leaf) -> Option<i32> {
    if present(leaf.cluster).is_some() {
        list.last_leaf = number; // even when the list is full
    }
    if list.count >= list.capacity {
        list.overflowed = 1;
        return None;
    }
    let slot = list.count;
    list.count += 1;
    Some(slot)
}
