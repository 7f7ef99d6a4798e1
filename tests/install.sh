#!/usr/bin/env bash
# Installs a build, moves the prefix, and uses it there as a port's author would.
set -euo pipefail

build=$1
tests=$(realpath -- "$(dirname -- "$0")")
image=/usr/lib/ioquake3/ioq3ded
scratch=$(mktemp -d -t 'slicefuzz test-XXXXXX')
trap 'rm -rf -- "$scratch"' EXIT
prefix="$scratch/moved prefix"
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/share/pkgconfig XDG_CACHE_HOME=$scratch/cache

# Takes the exit status, a text that the output must hold, and slicefuzz's arguments.
expect() {
    local status=0
    slicefuzz "${@:3}" >output 2>&1 || status=$?
    cat output
    [[ $status == "$1" ]]
    grep -qF -- "$2" output
}

completions() {
    COMP_WORDS=(slicefuzz "$@") COMP_CWORD=$#
    _slicefuzz slicefuzz "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

# The compiler says whether each name is declared, so one in a comment does not count.
check_exports() {
    nm --dynamic --defined-only --format=just-symbols "$prefix/lib/slicefuzz/libslicefuzz.so" >exports
    grep -qx sf_error_set exports
    if grep -vE '^(sf_|__sanitizer_cov_|__sancov_)' exports; then return 1; fi
    {
        (cd -- "$prefix/include" && printf '#include <%s>\n' slicefuzz/*.h)
        sed -n 's/^sf_.*/const void *use_& = \&&;/p' exports
    } >exports.c
    pkg-config --cflags slicefuzz glib-2.0 jansson | xargs clang -fsyntax-only exports.c
}

list_prefix() {
    find "$prefix" -printf '%p %s %T@\n' | sort
}

set -x
cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv -- "$scratch/first" "$prefix"
mkdir -- "$scratch/some work"
cd -- "$scratch/some work"
list_prefix >before
for directory in lib/slicefuzz share/slicefuzz; do
    [[ -z $(comm -23 <(ls "$build/$directory") <(ls "$prefix/$directory")) ]]
done
[[ -z $(find "$prefix" -type l) ]]
[[ $(ls "$prefix/lib") == slicefuzz && -z $(find "$prefix" -name '*_layer.so') ]]
if grep -rlF -- "$build" "$prefix"; then exit 1; fi
check_exports

expect 0 'image:  none' replay
PATH=$prefix/bin slicefuzz replay "$prefix/share/slicefuzz/corpus/world.jsonl" --image "$image"
[[ ! -e $XDG_CACHE_HOME/slicefuzz/packs ]]
bash "$tests/notices.sh" "$prefix"

cp -r -- "$prefix/share/slicefuzz/examples/c-port" .
cmake -S c-port -B port-build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build port-build >/dev/null
pkg-config --cflags --libs slicefuzz | xargs clang -shared -fPIC -fsanitize=address c-port/port.c -o asan.so
for engine in libfuzzer afl; do
    expect 0 'No divergence' fuzz leaf-store --engine "$engine" --time 2 --jobs 1 --image "$image"
    for port in port-build/libmyport.so asan.so; do
        expect 1 leaf-store/list.last_leaf fuzz --engine "$engine" --first --jobs 1 --port "$port" --image "$image"
    done
done

mkdir porting
(cd porting && bash "$tests/install_porting.sh" "$prefix")
bash "$tests/install_packs.sh" "$prefix"
bash "$tests/install_rust.sh" "$prefix"

zgrep -qF '\-\-no\-corpus' "$prefix/share/man/man1/slicefuzz.1.gz"
# shellcheck source=packaging/completion.sh
source "$prefix/share/bash-completion/completions/slicefuzz"
[[ $(completions rep) == replay ]]
[[ $(completions fuzz --no-c) == --no-corpus ]]
[[ $(completions fuzz --engine '') == 'libfuzzer afl both' ]]
[[ $(completions fuzz --engine = a) == afl ]]
[[ $(completions fuzz --first leaf-m) == leaf-metadata ]]
[[ $(completions fuzz --port leaf-m) == '' ]]
echo 'SF_TARGET int leaf_count(void);' >'my pack.h'
[[ $(completions fuzz --pack 'my\ pack.h' leaf) == leaf_count ]]
[[ $(completions fuzz --pack = '"my pack.h"' leaf) == leaf_count ]]
[[ $(completions fuzz --pack absent.h leaf) == '' ]]

list_prefix | diff before -
