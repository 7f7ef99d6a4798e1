// SPDX-License-Identifier: MIT
//! SV_ClipMoveToEntities: clips a move against each entity near it.
use crate::{Port, ABSENT};
use slicefuzz::{ClipLoop, ClipServices, Entity, Move, Result, Trace, TraceRequest};
use slicefuzz::{FLAG_CAPSULE, MAX_ENTITIES, NO_ENTITY};

/// The entity that moves. It passes through itself, what it owns, and what its owner owns.
struct Mover {
    number: i32,
    owner: i32,
}

impl Mover {
    fn find(world: &mut impl ClipServices, number: i32) -> Option<Self> {
        (number != NO_ENTITY).then(|| match world.entity(number).owner {
            NO_ENTITY => Self {
                number,
                owner: ABSENT,
            },
            owner => Self { number, owner },
        })
    }

    fn passes_through(&self, number: i32, entity: &Entity) -> bool {
        number == self.number || entity.owner == self.number || entity.owner == self.owner
    }
}

fn trace_entity(world: &mut impl ClipServices, movement: &Move, entity: &Entity) -> Trace {
    let (hull, angles) = if entity.brush_model != 0 {
        (world.inline_model(entity.model), entity.angles)
    } else {
        let capsule = entity.flags & FLAG_CAPSULE != 0;
        (
            world.box_model(&entity.mins, &entity.maxs, capsule),
            [0.0; 3],
        )
    };
    world.trace(&TraceRequest {
        start: movement.start,
        end: movement.end,
        mins: movement.mins,
        maxs: movement.maxs,
        origin: entity.origin,
        angles,
        hull,
        mask: movement.mask,
        capsule: movement.capsule,
    })
}

fn merge(result: &mut Trace, trace: Trace, entity: i32) {
    if trace.all_solid != 0 {
        result.all_solid = 1;
    } else if trace.start_solid != 0 {
        result.start_solid = 1;
    }
    // Not `<`: 4.3.2 also takes the new trace when either fraction is NaN.
    if trace.fraction >= result.fraction {
        return;
    }
    *result = Trace {
        entity,
        start_solid: trace.start_solid | result.start_solid,
        ..trace
    };
}

impl ClipLoop for Port {
    fn clip_move(world: &mut impl ClipServices, movement: &Move, result: &mut Trace) -> Result {
        let mut room = [0; MAX_ENTITIES];
        let count = world.area_entities(&movement.box_mins, &movement.box_maxs, &mut room);
        let mover = Mover::find(world, movement.pass);
        for &number in &room[..count.max(0) as usize] {
            if result.all_solid != 0 {
                break;
            }
            let entity = world.entity(number);
            let passes = matches!(&mover, Some(mover) if mover.passes_through(number, &entity));
            if !passes && movement.mask & entity.contents != 0 {
                let trace = trace_entity(world, movement, &entity);
                merge(result, trace, entity.number);
            }
        }
        Ok(())
    }
}
