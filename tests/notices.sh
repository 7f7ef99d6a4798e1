#!/usr/bin/env bash
# Checks that an installed prefix may be passed on: its notices are whole and its links lead somewhere.
set -euo pipefail

prefix=$1
doc=$prefix/share/doc/slicefuzz

fail() {
    echo "$*" >&2
    exit 1
}

holds() {
    grep -qF -- "$2" "$doc/$1" || fail "$1 lacks \"$2\""
}

holds LICENSE 'GNU GENERAL PUBLIC LICENSE'
holds reference/LICENSE 'Permission is hereby granted'
holds ../../slicefuzz/rust/LICENSE 'Permission is hereby granted'
holds licenses/Apache-2.0 'Version 2.0, January 2004'
holds licenses/LGPL-2 'Version 2, June 1991'
holds licenses/LGPL-2.1 'Version 2.1, February 1999'
holds copyright 'copyright-format/1.0'
holds copyright 'Files: include/slicefuzz/pack.h '
[[ $(grep -rl 'SPDX-License-Identifier: MIT' "$prefix/include/slicefuzz") == "$prefix/include/slicefuzz/pack.h" ]] ||
    fail "of include/slicefuzz/, copyright has pack.h and no other under the MIT licence"
holds copyright 'LLVM Exceptions'
holds copyright "$("$prefix/bin/slicefuzz" --version | grep -o 'Unicorn [0-9.]*[0-9]')"

# Each licence that some files are under has its text in a paragraph.
undefined=$(awk -v RS= -F '\n' '
    { for (i = 1; i <= NF; i++) if (sub(/^License: /, "", $i)) {
        if ($(i + 1) ~ /^ /) defined[$i]
        for (n = split($i, names, " and "); n; n--) used[names[n]]
    } }
    END { for (name in used) if (!(name in defined)) print name }' "$doc/copyright")
[[ -z $undefined ]] || fail "copyright has no text for: $undefined"

links=0
while IFS= read -r -d '' page; do
    while read -r link; do
        [[ -e $(dirname -- "$page")/$link ]] || fail "$page: $link is not installed"
        links=$((links + 1))
    done < <(grep -oP '\]\(\K(?![a-z]+:)[^)#]+' "$page")
done < <(find "$prefix" -name '*.md' -print0)
((links > 20)) || fail "only $links links were found"

# AFL++'s runtime reads this variable. Its licence does not allow linking it with Unicorn.
if grep -rlF AFL_DUMP_MAP_SIZE "$prefix/bin" "$prefix/lib"; then
    fail "AFL++'s runtime is linked in"
fi
