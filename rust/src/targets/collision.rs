// SPDX-License-Identifier: MIT
//! box-on-plane and box-leafs.
use crate::text::items;
use crate::{raw, Leaf, LeafList, Result};

pub use raw::{sf_box as Bounds, sf_node as Node, sf_plane as Plane};

pub const FRONT: i32 = raw::SF_FRONT as i32;
pub const BACK: i32 = raw::SF_BACK as i32;

/// box-on-plane: `BoxOnPlaneSide`.
pub trait BoxOnPlane {
    /// Returns the sides that the box is on, as the bits [`FRONT`] and [`BACK`].
    fn box_on_plane(bounds: &Bounds, plane: &Plane) -> Result<i32>;
}

/// Node 0 is the root. Every child is in range, and no path has more than 1024 nodes.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    pub nodes: &'a [Node],
    pub leafs: &'a [Leaf],
}

impl Tree<'_> {
    pub(crate) unsafe fn new(tree: &raw::sf_tree) -> Self {
        Self {
            nodes: items(tree.nodes, tree.node_count),
            leafs: items(tree.leafs, tree.leaf_count),
        }
    }
}

/// box-leafs: `CM_BoxLeafnums`.
pub trait BoxLeafs {
    /// `list` arrives with only its capacity, which may be negative. `leafs` has that many slots, or
    /// as many as the tree can fill. `check_count` is the engine's count of queries.
    fn box_leafs(
        tree: &Tree,
        bounds: &Bounds,
        list: &mut LeafList,
        leafs: &mut [i32],
        check_count: &mut i32,
    ) -> Result;
}

pub(crate) mod calls {
    use super::*;
    use std::slice;

    pub unsafe fn slicefuzz_box_on_plane<P: BoxOnPlane>(
        bounds: *const Bounds,
        plane: *const Plane,
    ) -> Result<i32> {
        P::box_on_plane(&*bounds, &*plane)
    }

    pub unsafe fn slicefuzz_box_leafs<P: BoxLeafs>(
        tree: *const raw::sf_tree,
        bounds: *const Bounds,
        list: *mut LeafList,
        leafs: *mut i32,
        check_count: *mut i32,
    ) -> Result {
        let (tree, list) = (Tree::new(&*tree), &mut *list);
        let slots = (list.capacity.max(0) as usize).min(tree.nodes.len() + 1);
        let leafs = slice::from_raw_parts_mut(leafs, slots);
        P::box_leafs(&tree, &*bounds, list, leafs, &mut *check_count)
    }
}
