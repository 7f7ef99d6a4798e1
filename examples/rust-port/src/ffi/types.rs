// SPDX-License-Identifier: MIT
//! The constants and types of slicefuzz_port.h, which explains them.
use crate::Vec3;
use std::os::raw::{c_char, c_void};

pub const PORT_VERSION: u32 = 1;
pub const DEVELOPER: i32 = 1;
pub const MAX_LINK_LEAFS: usize = 128;
pub const MAX_LINK_CLUSTERS: usize = 16;
pub const MAX_ENTITIES: usize = 1024;
pub const NO_ENTITY: i32 = 1023;
pub const FLAG_CAPSULE: i32 = 0x400;

type Context = *mut c_void;

#[repr(C)]
pub union Argument {
    pub integer: i32,
    pub real: f64,
    pub text: *const c_char,
}

#[repr(C)]
pub struct Console {
    pub context: Context,
    pub print: unsafe extern "C" fn(Context, i32, *const c_char, *const Argument),
    pub error: unsafe extern "C" fn(Context, i32, *const c_char, *const Argument),
}

#[repr(C)]
pub struct BoxEntity {
    pub number: i32,
    pub origin: Vec3,
    pub mins: Vec3,
    pub maxs: Vec3,
}

#[repr(C)]
pub struct Link {
    pub solid: i32,
    pub absmin: Vec3,
    pub absmax: Vec3,
    pub area: i32,
    pub area2: i32,
    pub cluster_count: i32,
    pub clusters: [i32; MAX_LINK_CLUSTERS],
    pub last_cluster: i32,
    pub linked: i32,
    pub link_count: i32,
    pub sector: i32,
}

#[repr(C)]
pub struct LeafServices {
    pub context: Context,
    pub box_leafs:
        unsafe extern "C" fn(Context, *const f32, *const f32, *mut i32, i32, *mut i32) -> i32,
    pub leaf_area: unsafe extern "C" fn(Context, i32) -> i32,
    pub leaf_cluster: unsafe extern "C" fn(Context, i32) -> i32,
}

#[repr(C)]
pub struct Leaf {
    pub cluster: i32,
    pub area: i32,
}

#[repr(C)]
pub struct LeafList {
    pub count: i32,
    pub capacity: i32,
    pub overflowed: i32,
    pub last_leaf: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Trace {
    pub all_solid: i32,
    pub start_solid: i32,
    pub fraction: f32,
    pub end: Vec3,
    pub plane_normal: Vec3,
    pub plane_distance: f32,
    pub plane_kind: u32,
    pub surface_flags: i32,
    pub contents: i32,
    pub entity: i32,
}

#[repr(C)]
pub struct Move {
    pub box_mins: Vec3,
    pub box_maxs: Vec3,
    pub mins: Vec3,
    pub maxs: Vec3,
    pub start: Vec3,
    pub end: Vec3,
    pub pass: i32,
    pub mask: i32,
    pub capsule: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Entity {
    pub number: i32,
    pub owner: i32,
    pub contents: i32,
    pub brush_model: i32,
    pub model: i32,
    pub flags: i32,
    pub mins: Vec3,
    pub maxs: Vec3,
    pub origin: Vec3,
    pub angles: Vec3,
}

#[repr(C)]
pub struct TraceRequest {
    pub start: Vec3,
    pub end: Vec3,
    pub mins: Vec3,
    pub maxs: Vec3,
    pub origin: Vec3,
    pub angles: Vec3,
    pub hull: i32,
    pub mask: i32,
    pub capsule: i32,
}

#[repr(C)]
pub struct ClipServices {
    pub context: Context,
    pub area_entities: unsafe extern "C" fn(Context, *const f32, *const f32, *mut i32, i32) -> i32,
    pub entity: unsafe extern "C" fn(Context, i32) -> *const Entity,
    pub inline_model: unsafe extern "C" fn(Context, i32) -> i32,
    pub box_model: unsafe extern "C" fn(Context, *const f32, *const f32, i32) -> i32,
    pub trace: unsafe extern "C" fn(Context, *const TraceRequest, *mut Trace),
}
