#!/usr/bin/env bash
# Writes the compressed man page from the program's own help.
set -euo pipefail
program=${1:?usage: manual.sh PROGRAM OUTPUT}
output=${2:?usage: manual.sh PROGRAM OUTPUT}

help_as_roff() {
    "$program" "$@" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/…/.../g' -e "s/^[.']/\\\\\&&/"
}

describe_command() {
    printf '.SS %s\n' "$1"
    help_as_roff "$1" | sed -E -e '/^(Usage:|.*Options:|$)/d' -e '/\\-\\-help/d' \
        -e '/^Example:/,$ { s/^Example:/.PP\n&/; s/^  (.*)/.IP\n.EX\n\1\n.EE/; b; }' \
        -e 's/^  (slicefuzz .*)/.B \1\n.PP/' \
        -e 's/^  (\\-[^= ]*)(=[^ ]*)? +/.TP\n\\fB\1\\fI\2\\fR\n/'
}

write_page() {
    cat <<END
.TH SLICEFUZZ 1 "" "$("$program" --version | cut -d' ' -f1,2)"
.SH NAME
slicefuzz \\- differential fuzzer for ports of x86 executables and libraries
.SH SYNOPSIS
.B slicefuzz
.IR COMMAND " [" OPTION ...]
.SH DESCRIPTION
$(help_as_roff | sed -E -e '/^Usage:/d' -e 's/^  ([a-z]+) +/.TP\n.B \1\n/' -e 's/^$/.PP/' | sed 1d)
.SH PACKS
A pack is a set of targets. With
.BR \\-\\-pack ,
it is a C header that declares functions of any x86 executable or library, or a directory with such a
header, hooks and recorded cases. The port is a shared library that exports those functions. See
.I docs/packs.md
in the full manual. Without
.BR \\-\\-pack ,
the targets are the built\\-in ones, for the Urban Terror engine.
.SH COMMANDS
END
    "$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p' | while read -r command; do
        describe_command "$command"
    done
    cat <<END
.SH FILES
.TP
.I ~/.cache/slicefuzz/images/Quake3\\-UrT\\-Ded.x86_64
The built\\-in pack's default image. Without it, Debian's ioq3ded is used.
.TP
.I ~/.cache/slicefuzz/packs
Packs as they were built. It may be deleted.
.TP
.I PREFIX/include/slicefuzz/pack.h
What a pack's header can declare.
.TP
.I PREFIX/share/slicefuzz
The built\\-in pack's recorded corpus and known findings, and the examples.
.TP
.I PREFIX/share/doc/slicefuzz
The full manual.
END
}

write_page | gzip -9n >"$output"
