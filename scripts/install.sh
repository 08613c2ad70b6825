#!/bin/sh
# Install or upgrade foldmem for this user. It needs no sudo, and changes no agent's settings and no shell profile.
set -eu
unset CDPATH

usage='usage: sh install.sh [--extras agent,semantic,server,train] [SOURCE]
SOURCE is a clone, a git URL, or the path or URL of a wheel or of a standalone archive (default: this clone).'

fail() { printf 'install.sh: %s\n' "$1" >&2 && exit 1; }
has() { command -v "$1" >/dev/null; }

make_environment() {
    if has uv; then
        uv venv --quiet --no-project --python '>=3.11' "$1"
        return
    fi
    for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -I -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -I -m venv "$1"
            return
        fi
    done
    fail 'found neither uv nor Python 3.11+ with venv (on Debian: python3-venv). Install one, or give a standalone archive.'
}

install_package() {
    environment=$root/venv program=$root/venv/bin/foldmem
    case $source in
    git+file:///*) wanted="foldmem${extras:+[$extras]} @ git+file://localhost/${source#*///}" ;; # Older pips want a host.
    *://*) wanted="foldmem${extras:+[$extras]} @ $source" ;;
    *) wanted=$source${extras:+[$extras]} ;;
    esac
    if ! "$environment/bin/python" -c '' 2>/dev/null; then # It is new, or its Python has been removed.
        rm -rf "$environment"
        make_environment "$environment"
    fi
    if has uv; then
        uv pip install --quiet --python "$environment/bin/python" --reinstall-package foldmem "$wanted"
    else
        set -- "$environment/bin/python" -I -m pip install --quiet --disable-pip-version-check
        [ -x "$environment/bin/pip" ] || "$environment/bin/python" -I -m ensurepip >/dev/null
        [ ! -e "$program" ] || "$@" --force-reinstall --no-deps "$wanted" # Else pip keeps a version of the same number.
        "$@" "$wanted"
    fi
}

install_standalone() {
    [ -z "$extras" ] || fail 'the standalone executable takes no extras. Give a clone, a git URL or a wheel.'
    program=$root/standalone/foldmem draft=$(mktemp -d "$root/draft.XXXXXX")
    trap 'rm -rf "$draft"' EXIT
    case $source in *://*) curl -fsSL -o "$draft/archive" "$source" && source=$draft/archive || exit 1 ;; esac
    tar -xzf "$source" -C "$draft"
    "$draft/foldmem/foldmem" --version >/dev/null || fail 'that executable does not run here. Nothing was changed.'
    [ ! -e "$root/standalone" ] || mv "$root/standalone" "$draft/old"
    mv "$draft/foldmem" "$root/standalone"
}

# All in a function, so that a download cut short runs nothing.
main() {
    extras='' source='' root=${XDG_DATA_HOME:-$HOME/.local/share}/foldmem bin=${XDG_BIN_HOME:-$HOME/.local/bin}
    while [ $# -gt 0 ]; do
        case $1 in
        -h | --help) echo "$usage" && exit ;;
        --extras=*) extras=${1#*=} ;;
        --extras) [ $# -gt 1 ] || fail "$usage" && extras=$2 && shift ;;
        -*) fail "$usage" ;;
        *) [ -z "$source" ] || fail "$usage" && source=$1 ;;
        esac
        shift
    done
    [ -z "$extras" ] || echo "$extras," | grep -Eqx '((agent|semantic|server|train),)+' || fail "$usage"
    if [ -z "$source" ]; then
        source=$(dirname -- "$0")/..
        [ -f "$0" ] && [ -d "$source/src/foldmem" ] || fail "this script is not in a clone, so give it a source. $usage"
    fi
    case $source in
    git+*://* | *://*.whl | *://*.tar.gz) ;;
    *://*) source=git+$source ;;
    git@*:*) source=git+ssh://${source%%:*}/${source#*:} ;;
    *) # Always as a path: a bare name would be looked up on a package index, where it may be someone else's.
        [ -f "$source" ] || [ -d "$source/src/foldmem" ] || fail "$source is not a clone of foldmem, a file or a URL."
        if [ -d "$source" ]; then source=$(cd -- "$source" && pwd); fi
        case $source in /*) ;; *) source=$PWD/$source ;; esac
        ;;
    esac
    if [ -e "$bin/foldmem" ]; then
        case $(readlink "$bin/foldmem") in
        "$root"/*) ;;
        *) fail "$bin/foldmem was installed another way. Upgrade it that way, or remove it and run this again." ;;
        esac
    fi

    echo "Installing foldmem in $root ..."
    mkdir -p "$root" "$bin"
    case ${source##*/} in
    foldmem-linux-*.tar.gz | foldmem-macos-*.tar.gz) install_standalone ;;
    *) install_package ;;
    esac
    version=$("$program" --version)
    ln -sf "$program" "$bin/foldmem"
    echo "Installed $version as $bin/foldmem"
    case :$PATH: in *:"$bin":*) ;; *) echo "Add this to your shell's profile: export PATH=\"$bin:\$PATH\"" ;; esac
    echo 'To see it work: foldmem demo'
    echo 'To wire it into your agents: foldmem install'
}

main "$@"
