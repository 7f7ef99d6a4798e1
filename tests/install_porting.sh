#!/usr/bin/env bash
# Follows the walk-through of an installed prefix's own porting page, in the current directory.
set -euo pipefail

page=$1/share/doc/slicefuzz/docs/porting.md
export CARGO_NET_OFFLINE=true
unset CARGO_TARGET_DIR SLICEFUZZ
# shellcheck source=tests/page.sh
source "$(dirname -- "$0")/page.sh"

# Takes a block's number, its last command's exit status, and a text that the output must hold.
# All run in this shell, as the reader's do in theirs.
step() {
    ends_with "$2" "$3" eval "$(block sh "$1")" </dev/null
}

step 1 1 'DIVERGES leaf-store/list.last_leaf'
step 2 1 "the original's instruction at"
step 3 0 'capacity = '
step 4 0 'fixed        leaf-store/list.last_leaf'
step 5 1 'ignore = list.overflowed'
step 6 0 'accepted     leaf-store/list.overflowed'
command -v cargo >/dev/null || { echo 'there is no cargo' && exit; }
step 7 0 'agrees_with_the_recorded_corpus ... ok'
