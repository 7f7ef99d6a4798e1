#!/usr/bin/env bash
# Makes the Debian package, and checks what it holds.
set -euo pipefail

build=$1
for program in dpkg-shlibdeps file; do
    command -v "$program" >/dev/null || { echo "SKIPPED: there is no $program" && exit; }
done
scratch=$(mktemp -d -t slicefuzz-test-XXXXXX)
trap 'rm -rf -- "$scratch"' EXIT

cpack --config "$build/CPackConfig.cmake" -B "$scratch"
dpkg-deb --extract "$scratch"/slicefuzz_*.deb "$scratch/root"
bash "$(dirname -- "$0")/notices.sh" "$scratch/root/usr"

# Takes a field of the control file, and patterns of packages that it must name.
lists() {
    local package names
    names=$(dpkg-deb --field "$scratch"/slicefuzz_*.deb "$1")
    for package in "${@:2}"; do
        grep -qE "(^|, )$package( |,|$)" <<<"$names" || { echo "$1 lacks $package: $names" && exit 1; }
    done
}
lists Depends libdw1 'libclang1-[0-9]+' 'libclang-common-[0-9]+-dev'
lists Recommends clang libglib2.0-dev libjansson-dev libzydis-dev
