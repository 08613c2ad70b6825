#!/bin/sh
# Run the end-to-end suite with an empty environment, in a network namespace that has only loopback (Linux only).
#
#   tests/e2e/run.sh PREFIX [pytest arguments, such as -k codex]
#
# It tests the foldmem that is installed beside the pytest on PATH. To put the hosts in PREFIX:
#
#   mkdir PREFIX && cp tests/e2e/package.json PREFIX && npm install --prefix PREFIX
set -eu

prefix=$(realpath "${1:?give the npm prefix that holds the hosts: tests/e2e/run.sh PREFIX}")
shift
pytest=$(realpath -s "$(command -v pytest)")
path=$(dirname "$pytest"):$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin:/sbin
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
cd "$(dirname "$0")/../.."

unshare="unshare --net --pid --fork --kill-child --mount-proc"
[ "$(id -u)" = 0 ] || unshare="$unshare --map-root-user"
if ! $unshare true; then
    echo "Skipped: unshare is refused here, and the hosts run only in isolation." >&2
    exit 77
fi

# The shell stays as process 1, to reap what the hosts leave behind.
env -i HOME="$home" TMPDIR="$home" LANG=C.UTF-8 TERM=dumb PATH="$path" FOLDMEM_TEST_HOSTS="$prefix" \
    $unshare sh -c 'ip link set lo up && "$@"; exit' sh "$pytest" tests/e2e "$@" </dev/null
