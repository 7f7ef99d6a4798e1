// SPDX-License-Identifier: MIT
//! clip-loop and clip-lanes.
use crate::{raw, Result, Vec3};

pub use raw::{
    sf_entity as Entity, sf_lane_state as LaneState, sf_move as Move, sf_trace as Trace,
    sf_trace_request as TraceRequest,
};

pub const MAX_ENTITIES: usize = raw::SF_MAX_ENTITIES as usize;
pub const NO_ENTITY: i32 = raw::SF_NO_ENTITY as i32;
/// Of [`Entity::flags`].
pub const FLAG_CAPSULE: i32 = raw::SF_FLAG_CAPSULE as i32;

/// `SV_GentityNum`, the one callee that clip-lanes has.
pub trait Entities {
    fn entity(&mut self, number: i32) -> Entity;
}

/// The callees of `SV_ClipMoveToEntities`.
pub trait ClipServices: Entities {
    /// Returns how many numbers it stored, which may be negative. The length of `numbers` is the
    /// capacity, which is compared.
    fn area_entities(&mut self, mins: &Vec3, maxs: &Vec3, numbers: &mut [i32]) -> i32;
    fn inline_model(&mut self, model: i32) -> i32;
    fn box_model(&mut self, mins: &Vec3, maxs: &Vec3, capsule: bool) -> i32;
    fn trace(&mut self, request: &TraceRequest) -> Trace;
}

/// clip-loop: `SV_ClipMoveToEntities`.
pub trait ClipLoop {
    /// `result` arrives with the trace so far.
    fn clip_move(services: &mut impl ClipServices, movement: &Move, result: &mut Trace) -> Result;
}

/// Where a step of clip-lanes starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneStart {
    AfterQuery,
    AfterLookup,
    CountGate,
    After(Lane),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Zero,
    One,
    Two,
}

#[derive(Clone, Copy, Debug)]
pub struct LaneStep {
    pub start: LaneStart,
    pub count: i32,
    pub status: i32,
    pub pass: i32,
    /// Of the pass entity.
    pub owner: i32,
}

/// clip-lanes: the steps between candidates, as 4.3.2 compiled them into three lanes.
pub trait ClipLanes {
    /// Returns the next lane, or `None` when the loop is done.
    fn step(
        entities: &mut impl Entities,
        step: &LaneStep,
        state: &mut LaneState,
    ) -> Result<Option<Lane>>;
}

pub(crate) mod calls {
    use super::*;
    use crate::targets::capacity_of;

    struct Services(raw::sf_clip_services);

    impl Entities for Services {
        fn entity(&mut self, number: i32) -> Entity {
            // SAFETY: every number has an entity.
            unsafe { *self.0.entity.unwrap()(self.0.context, number) }
        }
    }

    // SAFETY: each service writes only to its outputs, and to no more slots than the capacity.
    impl ClipServices for Services {
        fn area_entities(&mut self, mins: &Vec3, maxs: &Vec3, numbers: &mut [i32]) -> i32 {
            let capacity = capacity_of(numbers);
            let (mins, maxs, numbers) = (mins.as_ptr(), maxs.as_ptr(), numbers.as_mut_ptr());
            unsafe { self.0.area_entities.unwrap()(self.0.context, mins, maxs, numbers, capacity) }
        }

        fn inline_model(&mut self, model: i32) -> i32 {
            unsafe { self.0.inline_model.unwrap()(self.0.context, model) }
        }

        fn box_model(&mut self, mins: &Vec3, maxs: &Vec3, capsule: bool) -> i32 {
            let (mins, maxs) = (mins.as_ptr(), maxs.as_ptr());
            unsafe { self.0.box_model.unwrap()(self.0.context, mins, maxs, capsule.into()) }
        }

        fn trace(&mut self, request: &TraceRequest) -> Trace {
            let mut trace = Trace::default();
            unsafe { self.0.trace.unwrap()(self.0.context, request, &mut trace) };
            trace
        }
    }

    pub unsafe fn slicefuzz_clip_loop<P: ClipLoop>(
        services: *const raw::sf_clip_services,
        movement: *const Move,
        result: *mut Trace,
    ) -> Result {
        P::clip_move(&mut Services(*services), &*movement, &mut *result)
    }

    pub unsafe fn slicefuzz_clip_lanes<P: ClipLanes>(
        services: *const raw::sf_clip_services,
        step: *const raw::sf_lane_step,
        state: *mut LaneState,
    ) -> Result<i32> {
        let step = &*step;
        let step = LaneStep {
            start: match step.start as u32 {
                raw::SF_AFTER_QUERY => LaneStart::AfterQuery,
                raw::SF_AFTER_LOOKUP => LaneStart::AfterLookup,
                raw::SF_COUNT_GATE => LaneStart::CountGate,
                raw::SF_AFTER_LANE_0 => LaneStart::After(Lane::Zero),
                raw::SF_AFTER_LANE_1 => LaneStart::After(Lane::One),
                _ => LaneStart::After(Lane::Two),
            },
            count: step.count,
            status: step.status,
            pass: step.pass,
            owner: step.owner,
        };
        let next = P::step(&mut Services(*services), &step, &mut *state)?;
        Ok(next.map_or(raw::SF_LANES_DONE as i32, |lane| lane as i32))
    }
}
