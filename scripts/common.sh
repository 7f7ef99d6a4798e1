# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts.
set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/slicefuzz

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 2
}

# Runs a command, and shows its output on standard error only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || die "$1 failed:"$'\n'"$output"
}
