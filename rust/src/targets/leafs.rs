// SPDX-License-Identifier: MIT
//! leaf-metadata, leaf-access and leaf-store.
use crate::{raw, Console, Result, Vec3};
use std::ops::{Index, IndexMut};

pub use raw::{
    sf_box_entity as BoxEntity, sf_leaf as Leaf, sf_leaf_list as LeafList, sf_link as Link,
};

pub const MAX_LINK_LEAFS: usize = raw::SF_MAX_LINK_LEAFS as usize;
pub const MAX_LINK_CLUSTERS: usize = raw::SF_MAX_LINK_CLUSTERS as usize;

#[derive(Clone, Copy, Debug)]
pub struct LeafQuery {
    /// How many leafs were stored. May be negative.
    pub count: i32,
    pub last_leaf: i32,
}

/// The callees of `SV_LinkEntity`.
pub trait LeafServices {
    /// The length of `leafs` is the capacity, which is compared.
    fn box_leafs(&mut self, mins: &Vec3, maxs: &Vec3, leafs: &mut [i32]) -> LeafQuery;
    fn leaf_area(&mut self, leaf: i32) -> i32;
    fn leaf_cluster(&mut self, leaf: i32) -> i32;
}

/// leaf-metadata: `SV_LinkEntity`, for an unlinked box that is not solid.
pub trait LeafMetadata {
    /// `link_count` and `sector` arrive with their earlier values. The world has only sector 0.
    fn link_entity(
        console: &Console,
        services: &mut impl LeafServices,
        server_state: i32,
        entity: &BoxEntity,
        link: &mut Link,
    ) -> Result;
}

/// leaf-access: `CM_LeafArea` and `CM_LeafCluster`. `leaf_count` may be negative, and `leafs` is
/// then empty.
pub trait LeafAccess {
    fn leaf_area(console: &Console, leafs: &[Leaf], leaf_count: i32, leaf: i32) -> Result<i32>;
    fn leaf_cluster(console: &Console, leafs: &[Leaf], leaf_count: i32, leaf: i32) -> Result<i32>;
}

/// leaf-store: `CM_StoreLeafs`, called once for each step of a case.
pub trait LeafStore {
    /// `child` is -1 - the leaf's number. `leafs` ends with that leaf.
    fn store_leaf(leafs: &[Leaf], list: &mut LeafList, slots: &mut Slots, child: i32) -> Result;
}

/// A list's slots, by `i32`. Counts can be huge or negative, so only those within two of the ones
/// that the case can have filled exist. Any other index panics.
pub struct Slots<'a> {
    window: &'a mut [i32],
    start: i32,
}

impl Slots<'_> {
    #[track_caller]
    fn place(&self, slot: i32) -> usize {
        let place = slot.wrapping_sub(self.start) as u32 as usize;
        assert!(place < self.window.len(), "slot {slot} is out of reach");
        place
    }
}

impl Index<i32> for Slots<'_> {
    type Output = i32;

    #[track_caller]
    fn index(&self, slot: i32) -> &i32 {
        &self.window[self.place(slot)]
    }
}

impl IndexMut<i32> for Slots<'_> {
    #[track_caller]
    fn index_mut(&mut self, slot: i32) -> &mut i32 {
        &mut self.window[self.place(slot)]
    }
}

pub(crate) mod calls {
    use super::*;
    use crate::targets::capacity_of;
    use crate::text::items;
    use std::{cell::Cell, slice};

    struct Services(raw::sf_leaf_services);

    // SAFETY: each service writes only to its outputs, and to no more slots than the capacity.
    impl LeafServices for Services {
        fn box_leafs(&mut self, mins: &Vec3, maxs: &Vec3, leafs: &mut [i32]) -> LeafQuery {
            let (capacity, mut last_leaf) = (capacity_of(leafs), 0);
            let (mins, maxs, leafs) = (mins.as_ptr(), maxs.as_ptr(), leafs.as_mut_ptr());
            let serve = self.0.box_leafs.unwrap();
            let count =
                unsafe { serve(self.0.context, mins, maxs, leafs, capacity, &mut last_leaf) };
            LeafQuery { count, last_leaf }
        }

        fn leaf_area(&mut self, leaf: i32) -> i32 {
            unsafe { self.0.leaf_area.unwrap()(self.0.context, leaf) }
        }

        fn leaf_cluster(&mut self, leaf: i32) -> i32 {
            unsafe { self.0.leaf_cluster.unwrap()(self.0.context, leaf) }
        }
    }

    pub unsafe fn slicefuzz_leaf_metadata<P: LeafMetadata>(
        console: *const raw::sf_console,
        services: *const raw::sf_leaf_services,
        server_state: i32,
        entity: *const BoxEntity,
        link: *mut Link,
    ) -> Result {
        let (console, services) = (&Console::new(console), &mut Services(*services));
        P::link_entity(console, services, server_state, &*entity, &mut *link)
    }

    pub unsafe fn slicefuzz_leaf_access<P: LeafAccess>(
        console: *const raw::sf_console,
        leafs: *const Leaf,
        leaf_count: i32,
        accessor: i32,
        leaf: i32,
    ) -> Result<i32> {
        let (console, leafs) = (&Console::new(console), items(leafs, leaf_count));
        match accessor as u32 {
            raw::SF_LEAF_AREA => P::leaf_area(console, leafs, leaf_count, leaf),
            _ => P::leaf_cluster(console, leafs, leaf_count, leaf),
        }
    }

    /// The window has a slot for each call of the case, and a margin on either side. Its size is not
    /// given, and the port may have set any count, so the calls are counted here. A case begins with
    /// the count at the margin; a later call that looks the same only makes the result too small.
    fn known_window_size(count: i32, window_start: i32) -> usize {
        const MARGIN: usize = 2;
        thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });
        let may_be_first = count.wrapping_sub(window_start) == MARGIN as i32;
        CALLS.with(|calls| {
            calls.set(if may_be_first { 1 } else { calls.get() + 1 });
            calls.get() + 2 * MARGIN
        })
    }

    pub unsafe fn slicefuzz_leaf_store<P: LeafStore>(
        leafs: *const Leaf,
        list: *mut LeafList,
        window: *mut i32,
        window_start: i32,
        child: i32,
    ) -> Result {
        let size = known_window_size((*list).count, window_start);
        let mut slots = Slots {
            window: slice::from_raw_parts_mut(window, size),
            start: window_start,
        };
        P::store_leaf(items(leafs, -child), &mut *list, &mut slots, child)
    }
}
