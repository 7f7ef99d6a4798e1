#!/usr/bin/env bash
# Runs a copy of scripts/get-images on a repository and a list of its own.
set -euo pipefail

scratch=$(mktemp -d -t 'slicefuzz test-XXXXXX')
trap 'rm -rf -- "$scratch"' EXIT
cp -r -- "$(dirname -- "$0")/../scripts" "$scratch"
cd -- "$scratch"
export XDG_CACHE_HOME=$scratch/cache
images=$XDG_CACHE_HOME/slicefuzz/images

# Takes the contents, the contents that the checksum is of, and the name.
entry() {
    local blob checksum
    blob=$(git -C engine hash-object -w --stdin <<<"$1")
    checksum=$(sha256sum <<<"$2")
    echo "$blob ${checksum%% *} $3"
}

refuses() {
    local status=0
    scripts/get-images "${@:2}" 2>errors || status=$?
    [[ $status == 2 ]]
    grep -F -- "$1" errors
}

set -x
git init --quiet --bare engine
{ entry one one server && entry two two all/old; } >scripts/images.txt

[[ $(scripts/get-images --from engine) == "$images" ]]
[[ $(<"$images/server") == one && ! -e $images/all ]]

echo damaged >"$images/server"
scripts/get-images --all --from engine
[[ $(<"$images/server") == one && $(<"$images/all/old") == two ]]

entry three other forged >scripts/images.txt
refuses 'forged has the wrong SHA-256' --from engine
refuses 'absent: cannot read forged' --from absent
refuses usage --from
[[ ! -e $images/forged && $(ls -A "$images/..") == images ]]
