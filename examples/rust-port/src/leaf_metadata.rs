// SPDX-License-Identifier: MIT
//! SV_LinkEntity: the areas and clusters that an entity's box touches.
use crate::{present, Port, ABSENT};
use slicefuzz::{BoxEntity, Console, LeafMetadata, LeafServices, Link, Result};
use slicefuzz::{MAX_LINK_CLUSTERS, MAX_LINK_LEAFS};
use std::array;

const STATE_THAT_WARNS: i32 = 1;

fn warn_of_third_area(console: &Console, entity: &BoxEntity, link: &Link) {
    let [x, y, z] = link.absmin;
    console.print_developer(
        "Object %i touching 3 areas at %f %f %f\n",
        &[entity.number.into(), x.into(), y.into(), z.into()],
    );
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
fn append_clusters(world: &mut impl LeafServices, leafs: &[i32], link: &mut Link) -> bool {
    for cluster in leafs
        .iter()
        .filter_map(|&leaf| present(world.leaf_cluster(leaf)))
    {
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

impl LeafMetadata for Port {
    fn link_entity(
        console: &Console,
        world: &mut impl LeafServices,
        server_state: i32,
        entity: &BoxEntity,
        link: &mut Link,
    ) -> Result {
        link.solid = 0;
        link.absmin = array::from_fn(|axis| entity.origin[axis] + entity.mins[axis] - 1.0);
        link.absmax = array::from_fn(|axis| entity.origin[axis] + entity.maxs[axis] + 1.0);
        (link.area, link.area2) = (ABSENT, ABSENT);
        (link.cluster_count, link.last_cluster) = (0, 0);

        let mut room = [0; MAX_LINK_LEAFS];
        let query = world.box_leafs(&link.absmin, &link.absmax, &mut room);
        if query.count == 0 {
            return Ok(()); // outside the world
        }
        let leafs = &room[..query.count.max(0) as usize];
        for area in leafs
            .iter()
            .filter_map(|&leaf| present(world.leaf_area(leaf)))
        {
            if note_area(link, area) && server_state == STATE_THAT_WARNS {
                warn_of_third_area(console, entity, link);
            }
        }
        if append_clusters(world, leafs, link) || query.count < 0 {
            link.last_cluster = world.leaf_cluster(query.last_leaf);
        }
        link.link_count = link.link_count.wrapping_add(1);
        link.linked = 1;
        link.sector = 0;
        Ok(())
    }
}
