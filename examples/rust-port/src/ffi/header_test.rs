// SPDX-License-Identifier: MIT
//! Writes the Rust declarations as C assertions, and has `cc` hold them to slicefuzz_port.h.
//! Set CPATH to the header's directory if that is not a standard one.
use super::*;
use std::io::Write;
use std::mem::{align_of, size_of, MaybeUninit};
use std::os::raw::{c_char, c_void};
use std::process::{Command, Stdio};
use std::ptr::addr_of;

trait CType {
    fn name() -> String;
}

macro_rules! named {
    ($($rust:ty = $c:literal),*) => {$(
        impl CType for $rust {
            fn name() -> String {
                $c.into()
            }
        }
    )*};
}
named!(
    i32 = "int32_t",
    u32 = "uint32_t",
    f32 = "float",
    f64 = "double"
);
named!(c_char = "char", c_void = "void", () = "void");

impl<T: CType> CType for *const T {
    fn name() -> String {
        format!("const {} *", T::name())
    }
}

impl<T: CType> CType for *mut T {
    fn name() -> String {
        format!("{} *", T::name())
    }
}

impl<T: CType, const N: usize> CType for [T; N] {
    fn name() -> String {
        format!("{}[{N}]", T::name())
    }
}

macro_rules! function {
    ($($parameter:ident)*) => {
        impl<R: CType, $($parameter: CType),*> CType for unsafe extern "C" fn($($parameter),*) -> R {
            fn name() -> String {
                let parameters: &[String] = &[$($parameter::name()),*];
                format!("{} (*)({})", R::name(), parameters.join(", "))
            }
        }
    };
}
function!();
function!(A B);
function!(A B C);
function!(A B C D);
function!(A B C D E);
function!(A B C D E F);

fn same_type<T: CType>(expression: &str, _: *const T) -> String {
    format!(
        "__builtin_types_compatible_p(__typeof__({expression}), {})",
        T::name()
    )
}

macro_rules! records {
    ($($rust:ident = $c:literal { $($field:ident)* })*) => {
        named!($($rust = $c),*);

        #[allow(unused_unsafe)]
        fn record_claims() -> Vec<String> {
            let mut claims = Vec::new();
            $(
                let record = MaybeUninit::<$rust>::uninit();
                claims.push(format!("sizeof({}) == {}", $c, size_of::<$rust>()));
                claims.push(format!("_Alignof({}) == {}", $c, align_of::<$rust>()));
                $(
                    let (name, field) = (stringify!($field), unsafe { addr_of!((*record.as_ptr()).$field) });
                    let offset = field as usize - record.as_ptr() as usize;
                    claims.push(format!("offsetof({}, {name}) == {offset}", $c));
                    claims.push(same_type(&format!("(({} *)0)->{name}", $c), field));
                )*
            )*
            claims
        }
    };
}

records! {
    Argument = "sf_argument" { integer real text }
    Console = "sf_console" { context print error }
    BoxEntity = "sf_box_entity" { number origin mins maxs }
    Link = "sf_link" {
        solid absmin absmax area area2 cluster_count clusters last_cluster linked link_count sector
    }
    LeafServices = "sf_leaf_services" { context box_leafs leaf_area leaf_cluster }
    Leaf = "sf_leaf" { cluster area }
    LeafList = "sf_leaf_list" { count capacity overflowed last_leaf }
    Trace = "sf_trace" {
        all_solid start_solid fraction end plane_normal plane_distance plane_kind surface_flags
        contents entity
    }
    Move = "sf_move" { box_mins box_maxs mins maxs start end pass mask capsule }
    Entity = "sf_entity" { number owner contents brush_model model flags mins maxs origin angles }
    TraceRequest = "sf_trace_request" { start end mins maxs origin angles hull mask capsule }
    ClipServices = "sf_clip_services" { context area_entities entity inline_model box_model trace }
}

fn compiles(claims: &[String]) -> bool {
    let mut compiler = Command::new("cc")
        .args(["-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("cannot start cc");
    let mut source = compiler.stdin.take().unwrap();
    writeln!(source, "#include <slicefuzz_port.h>\n#include <stddef.h>").unwrap();
    for claim in claims {
        writeln!(source, "_Static_assert({claim}, \"{claim}\");").unwrap();
    }
    drop(source);
    compiler.wait().unwrap().success()
}

#[test]
fn records_match() {
    assert!(compiles(&record_claims()));
}

#[test]
fn constants_match() {
    macro_rules! claims {
        ($($name:ident)*) => { [$(format!("SF_{} == {}", stringify!($name), $name)),*] };
    }
    assert!(compiles(
        &claims!(DEVELOPER MAX_LINK_LEAFS MAX_LINK_CLUSTERS MAX_ENTITIES NO_ENTITY FLAG_CAPSULE)
    ));
    assert!(compiles(&[format!(
        "SLICEFUZZ_PORT_VERSION == {PORT_VERSION}"
    )]));
}

#[test]
fn functions_match() {
    macro_rules! claim {
        ($name:ident($($parameter:tt)*)) => {
            same_type(concat!("&", stringify!($name)), &($name as unsafe extern "C" fn($($parameter)*) -> _))
        };
    }
    assert!(compiles(&[
        claim!(slicefuzz_port_version()),
        claim!(slicefuzz_leaf_metadata(_, _, _, _, _)),
        claim!(slicefuzz_leaf_store(_, _, _, _, _)),
        claim!(slicefuzz_clip_loop(_, _, _)),
    ]));
}

#[test]
fn a_wrong_type_is_refused() {
    assert!(!compiles(&[same_type("((sf_link *)0)->area", &0u32)]));
}
