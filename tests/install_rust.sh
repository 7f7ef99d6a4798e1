#!/usr/bin/env bash
# Follows an installed prefix's own page on Rust, in the current directory, after install_packs.sh.
set -euo pipefail

command -v cargo >/dev/null || { echo 'there is no cargo' && exit; }
share=$1/share/slicefuzz
page=$1/share/doc/slicefuzz/docs/rust.md
export share CARGO_NET_OFFLINE=true
unset CARGO_TARGET_DIR SLICEFUZZ

# shellcheck source=tests/page.sh
source "$(dirname -- "$0")/page.sh"

# Takes the exit status, a text, and what stands between replay!() and run().
replay() {
    block rust 2 | sed "s/\.target(\"leaf-access\")/$3/" >tests/replay.rs
    ends_with "$1" "$2" cargo test --test replay -- --nocapture
}

set -x
ends_with 1 'DIVERGES leaf-metadata/link.' bash -ec "$(block sh 1) --jobs 1 --image /usr/lib/ioquake3/ioq3ded"
grep -F 'agrees_with_the_recorded_corpus ... ok' output

bash -ec "$(block sh 2)"
cd my-port
mkdir tests empty cases
block rust 1 >src/lib.rs
block rust 2 >tests/replay.rs
ends_with 0 'clusters are not ported yet' cargo test --test replay -- --nocapture

# Nothing that did not run may pass.
grep -v '"accessor":"cluster"' "$share/corpus/leaf-access.jsonl" >cases/leaf-access.jsonl
replay 0 '1 of 1 target ran' '.cases("cases")'
replay 101 '/empty' '.cases("empty")'
replay 101 'does not export slicefuzz_world' '.target("world")'
replay 101 'gave no report' '.argument("--help")'
SLICEFUZZ=absent replay 101 'cannot run "absent"' ''

# Nor may a library from before a change.
sed -i 's/?\.area/?.cluster/' src/lib.rs
replay 101 leaf-access/result.value '.cases("cases")'
printf '[values]\nreason = a test\ntarget = leaf-access\nignore = result.value\n' >accept.ini
replay 0 '1 of 1 target ran' '.cases("cases").accept("accept.ini")'
sed -i 's/"cdylib", //' Cargo.toml
replay 101 'is no cdylib' ''
sed -i 's/"rlib"/"cdylib", &/' Cargo.toml

command -v bindgen >/dev/null || { echo 'there is no bindgen' && exit; }
cp ../zlib-pack.h .
bash -ec "$(block sh 3)"
block rust 3 >src/lib.rs
ends_with 0 'No divergence' bash -ec "$(block sh 4) --jobs 1"
block rust 3 | sed 's/Ok((!crc).into())/Ok((crc + 1).into())/' >src/lib.rs
echo '{"target": "crc32", "case": {"sum": 0, "size": 0}}' >zero.json
slicefuzz corpus add zero.json --name zero --pack zlib-pack.h --image /usr/lib/x86_64-linux-gnu/libz.so.1 --out sums
replay 101 crc32/port-aborted '.pack("zlib-pack.h").cases("sums")'
grep -F 'attempt to add with overflow' output
block rust 3 | sed 's/size: c_uint/size: c_ulong/' >src/lib.rs
ends_with 101 'mismatched types' cargo check
