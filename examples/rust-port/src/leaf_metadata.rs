// SPDX-License-Identifier: MIT
//! SV_LinkEntity: the areas and clusters that an entity's box touches.
use crate::ffi::{BoxEntity, Link, MAX_LINK_CLUSTERS, MAX_LINK_LEAFS};
use crate::{Vec3, ABSENT};
use std::array;

const STATE_THAT_WARNS: i32 = 1;

pub struct Query {
    /// May be negative.
    pub count: i32,
    pub last_leaf: i32,
}

pub trait World {
    fn box_leafs(&self, mins: &Vec3, maxs: &Vec3, leafs: &mut [i32]) -> Query;
    fn area(&self, leaf: i32) -> Option<i32>;
    fn cluster(&self, leaf: i32) -> Option<i32>;
    fn warn_of_third_area(&self, entity: i32, place: &Vec3);
}

/// The first area keeps its slot, and the second slot holds the latest other one.
/// Returns whether this is a third area.
fn note_area(link: &mut Link, area: i32) -> bool {
    if link.area == ABSENT || link.area == area {
        link.area = area;
        return false;
    }
    let is_third = link.area2 != ABSENT && link.area2 != area;
    if cfg!(feature = "areas-as-set") && is_third {
        return true; // Mistake: a full set takes no more.
    }
    link.area2 = area;
    is_third
}

/// Returns whether the slots filled up, even if that took the last leaf. Duplicates stay.
fn append_clusters(world: &impl World, leafs: &[i32], link: &mut Link) -> bool {
    for cluster in leafs.iter().filter_map(|&leaf| world.cluster(leaf)) {
        let used = link.cluster_count as usize;
        if cfg!(feature = "unique-clusters") && link.clusters[..used].contains(&cluster) {
            continue; // Mistake: a duplicate looks useless.
        }
        if cfg!(feature = "late-fallback") && used == MAX_LINK_CLUSTERS {
            return true; // Mistake: only a seventeenth cluster looks like an overflow.
        }
        link.clusters[used] = cluster;
        link.cluster_count += 1;
        if !cfg!(feature = "late-fallback") && used + 1 == MAX_LINK_CLUSTERS {
            return true;
        }
    }
    false
}

pub fn link_entity(world: &impl World, server_state: i32, entity: &BoxEntity, link: &mut Link) {
    link.solid = 0;
    link.absmin = array::from_fn(|axis| entity.origin[axis] + entity.mins[axis] - 1.0);
    link.absmax = array::from_fn(|axis| entity.origin[axis] + entity.maxs[axis] + 1.0);
    (link.area, link.area2) = (ABSENT, ABSENT);
    (link.cluster_count, link.last_cluster) = (0, 0);

    let mut room = [0; MAX_LINK_LEAFS];
    let query = world.box_leafs(&link.absmin, &link.absmax, &mut room);
    if query.count == 0 {
        return; // outside the world
    }
    let leafs = &room[..query.count.max(0) as usize];
    for area in leafs.iter().filter_map(|&leaf| world.area(leaf)) {
        if note_area(link, area) && server_state == STATE_THAT_WARNS {
            world.warn_of_third_area(entity.number, &link.absmin);
        }
    }
    if append_clusters(world, leafs, link) || query.count < 0 {
        link.last_cluster = world.cluster(query.last_leaf).unwrap_or(ABSENT);
    }
    link.link_count = link.link_count.wrapping_add(1);
    link.linked = 1;
    link.sector = 0;
}
