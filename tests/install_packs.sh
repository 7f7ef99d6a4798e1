#!/usr/bin/env bash
# Follows the zlib walk-through of an installed prefix's own docs, in the current directory.
set -euo pipefail

prefix=$1
PATH=$prefix/bin:$PATH

# Takes the number of a code block in that section.
block() {
    awk -v wanted="$1" '/^## / { inside = $0 == "## Walk-through: zlib" }
        inside && /^```/ { fences++; next }
        inside && fences == 2 * wanted - 1' "$prefix/share/doc/slicefuzz/docs/packs.md"
}

# Takes a count in campaign.json, which must be 1,000 or more for both targets.
ran_enough() {
    (($(grep -cE "^ {6}\"$1\": [0-9]{4}" campaign/campaign.json) == 2))
}

# Takes the exit status to expect, the fuzzer, and options that override those of the walk-through.
# A slow machine may not get far in the time, and then the campaign goes on.
follow_commands() {
    local status attempt count=executions
    [[ $2 != afl ]] || count=afl_executions
    rm -rf campaign
    for attempt in {1..20}; do
        status=0
        bash -ec "$(block 3) --jobs 1 --time 1.5 --engine ${*:2}" || status=$?
        if ((status == 2)) || { ran_enough "$count" && ((status || !$1)); }; then break; fi
    done
    [[ $status == "$1" && $attempt != 20 ]]
    [[ $(find campaign -path 'campaign/findings/*' -printf '%f\n' | cut -d. -f1 | uniq) == "${diverging[$1]}" ]]
}
diverging=('' adler32) # by exit status

set -x
block 1 >zlib-pack.h
block 2 >port.c
(($(wc -l <zlib-pack.h) < 10))

for engine in libfuzzer afl; do
    follow_commands 1 "$engine"
done
status=0
slicefuzz triage campaign --pack zlib-pack.h >output || status=$?
[[ $status == 1 ]]
grep -F 'minimal case' output

# The walk-through's port is right for these cases: its sums start reduced, and cannot overflow.
mkdir pack
cp zlib-pack.h pack
cat >pack/hooks.c <<'END'
const char *sf_constrain_adler32(adler32_case *c) {
    if (c->size <= 5552 && !(c->sum & 0x80008000))
        return NULL;
    c->size = MIN(c->size, 5552);
    c->sum &= ~0x80008000ULL;
    return "the sums start small, and the data is short";
}
END
for engine in libfuzzer afl; do
    follow_commands 0 "$engine" --pack pack
done

# For a single byte, zlib subtracts the modulus from each sum at most once, which may not reduce it.
{
    cat <<'END'
unsigned long adler32(unsigned long sum, const unsigned char *data, unsigned size) {
    unsigned long low = sum & 0xffff, high = sum >> 16 & 0xffff;
    if (size == 1) {
        low = (low + *data) % 65521;
        high += low;
        return low | (high < 65521 ? high : high - 65521) << 16;
    }
    while (size--)
        high += low += *data++;
    return low % 65521 | high % 65521 << 16;
}
END
    block 2 | sed -n '/^unsigned long crc32/,$p'
} >port.c
for engine in libfuzzer afl; do
    follow_commands 0 "$engine"
done
