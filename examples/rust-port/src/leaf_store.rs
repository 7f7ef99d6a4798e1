// SPDX-License-Identifier: MIT
//! CM_StoreLeafs: adds one leaf to the result of a box query.
use crate::{present, Port};
use slicefuzz::{Leaf, LeafList, LeafStore, Result, Slots};

impl LeafStore for Port {
    fn store_leaf(leafs: &[Leaf], list: &mut LeafList, slots: &mut Slots, child: i32) -> Result {
        let number = -1 - child;
        if present(leafs[number as usize].cluster).is_some() {
            list.last_leaf = number; // even when the list is full
        }
        if list.count < list.capacity {
            slots[list.count] = number;
            list.count += 1;
        } else {
            list.overflowed = 1;
        }
        Ok(())
    }
}
