// SPDX-License-Identifier: MIT
//! The exported functions, and the services as safe traits.
//!
//! Every `unsafe` here rests on one promise of slicefuzz_port.h: the pointers and services that a
//! call receives are valid until it returns.
#[cfg(test)]
mod header_test;
mod types;

use crate::{clip_loop, leaf_metadata, leaf_store, present, Vec3};
use std::{mem::MaybeUninit, slice};
pub use types::*;

struct LeafWorld<'a> {
    console: &'a Console,
    services: &'a LeafServices,
}

impl leaf_metadata::World for LeafWorld<'_> {
    fn box_leafs(&self, mins: &Vec3, maxs: &Vec3, leafs: &mut [i32]) -> leaf_metadata::Query {
        let mut last_leaf = 0;
        let count = unsafe {
            (self.services.box_leafs)(
                self.services.context,
                mins.as_ptr(),
                maxs.as_ptr(),
                leafs.as_mut_ptr(),
                leafs.len() as i32,
                &mut last_leaf,
            )
        };
        leaf_metadata::Query { count, last_leaf }
    }

    fn area(&self, leaf: i32) -> Option<i32> {
        present(unsafe { (self.services.leaf_area)(self.services.context, leaf) })
    }

    fn cluster(&self, leaf: i32) -> Option<i32> {
        present(unsafe { (self.services.leaf_cluster)(self.services.context, leaf) })
    }

    fn warn_of_third_area(&self, entity: i32, place: &Vec3) {
        let format = "Object %i touching 3 areas at %f %f %f\n\0".as_ptr().cast();
        let [x, y, z] = place.map(|real| Argument { real: real.into() });
        let arguments = [Argument { integer: entity }, x, y, z];
        unsafe { (self.console.print)(self.console.context, DEVELOPER, format, arguments.as_ptr()) }
    }
}

impl clip_loop::World for ClipServices {
    fn area_entities<'a>(
        &self,
        mins: &Vec3,
        maxs: &Vec3,
        room: &'a mut [MaybeUninit<i32>],
    ) -> &'a [i32] {
        let count = unsafe {
            (self.area_entities)(
                self.context,
                mins.as_ptr(),
                maxs.as_ptr(),
                room.as_mut_ptr().cast(),
                room.len() as i32,
            )
        };
        // The service has filled that many.
        unsafe { slice::from_raw_parts(room.as_ptr().cast(), count.max(0) as usize) }
    }

    fn entity(&self, number: i32) -> Entity {
        unsafe { *(self.entity)(self.context, number) }
    }

    fn inline_model(&self, model: i32) -> i32 {
        unsafe { (self.inline_model)(self.context, model) }
    }

    fn box_model(&self, mins: &Vec3, maxs: &Vec3, capsule: bool) -> i32 {
        unsafe { (self.box_model)(self.context, mins.as_ptr(), maxs.as_ptr(), capsule.into()) }
    }

    fn trace(&self, request: &TraceRequest) -> Trace {
        let mut trace = Trace::default();
        unsafe { (self.trace)(self.context, request, &mut trace) };
        trace
    }
}

#[no_mangle]
extern "C" fn slicefuzz_port_version() -> u32 {
    PORT_VERSION
}

#[no_mangle]
unsafe extern "C" fn slicefuzz_leaf_metadata(
    console: *const Console,
    services: *const LeafServices,
    server_state: i32,
    entity: *const BoxEntity,
    link: *mut Link,
) {
    let world = LeafWorld {
        console: &*console,
        services: &*services,
    };
    leaf_metadata::link_entity(&world, server_state, &*entity, &mut *link);
}

#[no_mangle]
unsafe extern "C" fn slicefuzz_leaf_store(
    leafs: *const Leaf,
    list: *mut LeafList,
    window: *mut i32,
    window_start: i32,
    child: i32,
) {
    let number = !child;
    if let Some(slot) = leaf_store::store(&mut *list, number, &*leafs.add(number as usize)) {
        *window.add(slot.wrapping_sub(window_start) as usize) = number;
    }
}

#[no_mangle]
unsafe extern "C" fn slicefuzz_clip_loop(
    services: *const ClipServices,
    movement: *const Move,
    result: *mut Trace,
) {
    clip_loop::clip_move(&*services, &*movement, &mut *result);
}
