#!/usr/bin/env bash
# Runs scripts/cluster against an sshd of its own on 127.0.0.1. Takes the program, a port with a
# fault in leaf-metadata, and one without.
set -euo pipefail
program=$1 port=$2 other_port=$3
cluster=$(realpath -- "$(dirname -- "$0")/../scripts/cluster")

for tool in /usr/sbin/sshd ssh parallel rsync; do
    command -v "$tool" >/dev/null || exit 77
done
# Run by root, sshd insists on this directory, which Debian makes when it starts the service.
if [[ $EUID == 0 && ! -d /run/sshd ]]; then
    unshare --mount mount -t tmpfs run /run || exit 77
    exec unshare --mount sh -c 'mount -t tmpfs run /run && mkdir /run/sshd && "$@"' sh "$0" "$@"
fi

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
mkdir "$scratch/home"
export XDG_CACHE_HOME=$scratch/cache
ssh-keygen -q -t ed25519 -N '' -f "$scratch/host"
ssh-keygen -q -t ed25519 -N '' -f "$scratch/user"

# The sessions get a home of their own.
cat >"$scratch/sshd_config" <<END
ListenAddress 127.0.0.1
HostKey $scratch/host
AuthorizedKeysFile $scratch/user.pub
PidFile $scratch/pid
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
ForceCommand cd $scratch/home && HOME=$scratch/home exec bash --norc -c "\$SSH_ORIGINAL_COMMAND"
END
for number in $(shuf -i 20000-32000 -n 10); do
    /usr/sbin/sshd -D -e -f "$scratch/sshd_config" -p "$number" 2>"$scratch/log" &
    server=$!
    until [[ -s $scratch/pid ]] || ! kill -0 "$server" 2>/dev/null; do sleep 0.05; done
    [[ ! -s $scratch/pid ]] || break
done
[[ -s $scratch/pid ]] || { cat "$scratch/log" && exit 1; }
trap 'kill "$server"; rm -rf -- "$scratch"' EXIT

echo "test $(<"$scratch/host.pub")" >"$scratch/known_hosts"
cat >"$scratch/ssh_config" <<END
Host lost
    ProxyCommand false
Host *
    HostName 127.0.0.1
    Port $number
    HostKeyAlias test
    UserKnownHostsFile $scratch/known_hosts
    IdentityFile $scratch/user
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
END

# Takes the exit status and the number of runs to expect, and then the hosts.
check() {
    local status=0 host logins=()
    for host in "${@:3}"; do
        logins+=(--sshlogin "ssh -F $scratch/ssh_config $host")
    done
    SLICEFUZZ=$program PARALLEL_HOME=$scratch/home "$cluster" "${logins[@]}" --remote "$program" \
        --out "$out" --time 0.5 --image "$image" --floats finite --jobs 1 "${arguments[@]}" || status=$?
    echo "status $status, expected $1"
    [[ $status == "$1" && $(grep -c '"id"' "$out/campaign.json") == "$2" ]]
}

# Each call adds the local run, and one for each host that is not lost.
out="$scratch/the campaign" image=/usr/lib/ioquake3/ioq3ded
arguments=(leaf-access --port "$port")
check 0 3 one two lost
check 2 4 lost
arguments=(leaf-metadata --port "$port")
check 1 6 one
compgen -G "$out/findings/leaf-metadata.*.json"

# The port is rebuilt. The old findings' cases are a corpus too, at a path that no host has.
cd -- "$scratch"
cp -R "$out/findings" cases
arguments=(leaf-metadata --port "$other_port" --corpus cases)
check 0 8 one
compgen -G "$out/regression.cases/leaf-metadata.*.json"
[[ -z $(ls "$out/findings") ]]

# The paths are relative, so a host finds nothing but its copy.
mkdir -p "$scratch/project/the pack/parts"
cd -- "$scratch/project"
echo 'int halve(int n) { return n / 2; }' | clang -shared -fPIC -xc - -o original.so
echo 'int halve(int n) { return n >> 1; }' | clang -shared -fPIC -xc - -o port.so
echo 'SF_TARGET int halve(int n);' >'one header.h'
ln -s '../../one header.h' 'the pack/parts/halve.h'
echo '#include "parts/halve.h"' >'the pack/pack.h'
cat >'the pack/hooks.c' <<'END'
const char *sf_constrain_halve(halve_case *c) {
    return c->n % 2 ? c->n &= ~1, "n is even" : NULL;
}
END
image=original.so
out=header arguments=(--port port.so --pack 'one header.h')
check 1 2 one
compgen -G "$out/findings/halve.*.json"
out=directory arguments=(--port port.so '--pack=the pack/')
check 0 2 one

sessions=$(grep -c Accepted "$scratch/log")
out=refused arguments=(--port port.so --pack 'the pack/pack.h')
check 2 1 one 2>errors
grep -F "pack.h:1: error: 'parts/halve.h' file not found" errors
printf '#if __has_include("one header.h")\n#define LOW 1\n#else\n#define LOW 0\n#endif\n%s\n' \
    'SF_TARGET int halve(int n SF_RANGE(LOW, 9));' >optional.h
out=changed arguments=(--port port.so --pack optional.h)
check 2 1 one 2>errors
grep -F 'does not work alone' errors
[[ $(grep -c Accepted "$scratch/log") == "$sessions" ]]

[[ -z $(find "$scratch/home" -name campaign.json) ]]
