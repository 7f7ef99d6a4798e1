// SPDX-License-Identifier: MIT
//! world.
use crate::{raw, Bounds, Console, Entity, Link, Result, Tree, MAX_ENTITIES};

pub use raw::sf_sector as Sector;

pub const SECTORS: usize = raw::SF_SECTORS as usize;

#[derive(Clone, Copy, Debug)]
pub struct Level<'a> {
    pub tree: Tree<'a>,
    pub bounds: Bounds,
    pub server_state: i32,
}

/// All that lasts from call to call. `next` and `links` go by entity number, up to the highest that
/// the case has named so far.
#[derive(Debug)]
pub struct WorldState<'a> {
    pub sector_count: &'a mut i32,
    pub sectors: &'a mut [Sector; SECTORS],
    /// The head of each sector's list of entities; -1 ends a list.
    pub first: &'a mut [i32; SECTORS],
    pub next: &'a mut [i32],
    pub links: &'a mut [Link],
    pub check_count: &'a mut i32,
}

/// world: a call for each step of a case, and first `clear`. An entity to link or unlink may be
/// null, or have a number out of range.
pub trait World {
    /// `SV_ClearWorld`.
    fn clear(console: &Console, level: &Level, world: &mut WorldState) -> Result;

    /// `SV_LinkEntity`.
    fn link(
        console: &Console,
        level: &Level,
        world: &mut WorldState,
        entity: Option<&Entity>,
    ) -> Result;

    /// `SV_UnlinkEntity`.
    fn unlink(
        console: &Console,
        level: &Level,
        world: &mut WorldState,
        entity: Option<&Entity>,
    ) -> Result;

    /// `SV_AreaEntities`: fills `found` and returns the count. `found` has a slot for each entity,
    /// whatever the capacity, which may be negative.
    fn query(
        console: &Console,
        level: &Level,
        world: &mut WorldState,
        bounds: &Bounds,
        capacity: i32,
        found: &mut [i32],
    ) -> Result<i32>;
}

pub(crate) mod calls {
    use super::*;
    use std::{cell::Cell, slice};

    /// The size of the arrays is not given, but they hold every entity that the case has named. A
    /// case begins by clearing a world whose sector count is still the pattern; a later call that
    /// looks the same only makes the result too small.
    fn known_entity_count(may_be_first: bool, entity: Option<&Entity>) -> usize {
        thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });
        let number = entity.and_then(|entity| usize::try_from(entity.number).ok());
        let needed = number.filter(|&n| n < MAX_ENTITIES).map_or(0, |n| n + 1);
        COUNT.with(|count| {
            count.set(needed.max(if may_be_first { 0 } else { count.get() }));
            count.get()
        })
    }

    pub unsafe fn slicefuzz_world<P: World>(
        console: *const raw::sf_console,
        level: *const raw::sf_level,
        world: *mut raw::sf_world,
        call: *const raw::sf_world_call,
        found: *mut i32,
    ) -> Result<i32> {
        let (console, level, world, call) = (&Console::new(console), &*level, &mut *world, &*call);
        let (operation, entity) = (call.operation as u32, call.entity.as_ref());
        let may_be_first = operation == raw::SF_WORLD_CLEAR && world.sector_count != SECTORS as i32;
        let count = known_entity_count(may_be_first, entity);
        let level = &Level {
            tree: Tree::new(&level.tree),
            bounds: level.bounds,
            server_state: level.server_state,
        };
        let world = &mut WorldState {
            sector_count: &mut world.sector_count,
            sectors: &mut world.sectors,
            first: &mut world.first,
            next: slice::from_raw_parts_mut(world.next, count),
            links: slice::from_raw_parts_mut(world.links, count),
            check_count: &mut world.check_count,
        };
        match operation {
            raw::SF_WORLD_CLEAR => P::clear(console, level, world)?,
            raw::SF_WORLD_LINK => P::link(console, level, world, entity)?,
            raw::SF_WORLD_UNLINK => P::unlink(console, level, world, entity)?,
            _ => {
                let found = slice::from_raw_parts_mut(found, count);
                return P::query(console, level, world, &call.box_, call.capacity, found);
            }
        }
        Ok(0)
    }
}
