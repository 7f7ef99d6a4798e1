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
