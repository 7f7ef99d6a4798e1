// SPDX-License-Identifier: MIT
//! The macros that make a library a port.

/// Apart from `catch`, since the harness does not search that module for constants.
pub(crate) fn call<T>(function: impl FnOnce() -> T) -> T {
    function()
}

/// Exports the built-in targets that each type implements, and the interface's version. Use it once.
///
/// ```text
/// slicefuzz::export!(Collision: BoxOnPlane, BoxLeafs; Cvars: CvarRegister);
/// ```
#[macro_export]
macro_rules! export {
    ($($port:ty: $($target:ident),+ $(,)?);+ $(;)?) => {
        const _: () = {
            #[no_mangle]
            extern "C" fn slicefuzz_port_version() -> u32 {
                $crate::raw::SLICEFUZZ_PORT_VERSION
            }
        };
        $($($crate::export_target!($target, $port);)+)+
    };
}

/// Defines functions, and exports them for the targets of a pack. It first names the module that
/// bindgen made of the pack's header, and fails to compile if a function differs from its prototype
/// there. Each returns its C result in a [`Result`](crate::Result), and a panic becomes a finding.
///
/// ```text
/// slicefuzz::export_pack! {
///     in pack;
///     unsafe fn twice(number: c_int) -> Result<c_int> {
///         Ok(number.wrapping_mul(2))
///     }
/// }
/// ```
#[macro_export]
macro_rules! export_pack {
    (in $pack:path; $(
        $(#[$attribute:meta])*
        $visibility:vis unsafe fn $name:ident($($parameter:ident: $type:ty),* $(,)?)
            -> Result<$result:ty> $body:block
    )+) => {$(
        $(#[$attribute])*
        #[allow(non_snake_case)]
        $visibility unsafe fn $name($($parameter: $type),*) -> $crate::Result<$result> $body

        const _: () = {
            use $pack as declarations;
            $crate::export_function!(declarations::$name, $name, $name; ($($parameter: $type),*) -> $result);
        };
    )+};
}

/// Takes the prototype, the name to export, and the function that does the work.
#[doc(hidden)]
#[macro_export]
macro_rules! export_function {
    ($prototype:path, $name:ident, $function:path; ($($parameter:ident: $type:ty),*) -> $result:ty) => {
        const _: unsafe extern "C" fn($($type),*) -> $result = $prototype;

        #[export_name = ::std::stringify!($name)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn slicefuzz_export($($parameter: $type),*)
            -> ::std::mem::MaybeUninit<$result> {
            $crate::private::catch(|| unsafe { $function($($parameter),*) })
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_target {
    (@ $port:ty, $name:ident $parameters:tt -> $result:ty) => {
        const _: () = {
            use $crate::raw::*;
            $crate::export_function!(
                $crate::raw::$name, $name, $crate::private::$name::<$port>; $parameters -> $result
            );
        };
    };
    (LeafMetadata, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_leaf_metadata(
            console: *const sf_console, services: *const sf_leaf_services, server_state: i32,
            entity: *const sf_box_entity, link: *mut sf_link
        ) -> ());
    };
    (LeafAccess, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_leaf_access(
            console: *const sf_console, leafs: *const sf_leaf, leaf_count: i32, accessor: i32,
            leaf: i32
        ) -> i32);
    };
    (LeafStore, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_leaf_store(
            leafs: *const sf_leaf, list: *mut sf_leaf_list, window: *mut i32, window_start: i32,
            child: i32
        ) -> ());
    };
    (ClipLoop, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_clip_loop(
            services: *const sf_clip_services, movement: *const sf_move, result: *mut sf_trace
        ) -> ());
    };
    (ClipLanes, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_clip_lanes(
            services: *const sf_clip_services, step: *const sf_lane_step, state: *mut sf_lane_state
        ) -> i32);
    };
    (BoxOnPlane, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_box_on_plane(
            bounds: *const sf_box, plane: *const sf_plane
        ) -> i32);
    };
    (BoxLeafs, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_box_leafs(
            tree: *const sf_tree, bounds: *const sf_box, list: *mut sf_leaf_list, leafs: *mut i32,
            check_count: *mut i32
        ) -> ());
    };
    (World, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_world(
            console: *const sf_console, level: *const sf_level, world: *mut sf_world,
            call: *const sf_world_call, found: *mut i32
        ) -> i32);
    };
    (CvarUpdate, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_cvar_update(
            console: *const sf_console, cvars: *const sf_cvar, cvar_count: i32,
            mirror: *mut sf_mirror
        ) -> ());
    };
    (CvarRegister, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_cvar_register(
            console: *const sf_console, report: *const sf_cvar_report, script: *const sf_cvar_script
        ) -> ());
    };
    (QvmRegistry, $port:ty) => {
        $crate::export_target!(@ $port, slicefuzz_qvm_registry(
            console: *const sf_console, report: *const sf_cvar_report,
            script: *const sf_cvar_script, rows: *const sf_game_cvar, row_count: i32
        ) -> ());
    };
    ($other:ident, $port:ty) => {
        ::std::compile_error!(::std::concat!(
            ::std::stringify!($other), " is not the trait of a built-in target"
        ));
    };
}
