#!/bin/sh
# Run the programs of docs/examples, and compare what they print. Run it from the build directory.
set -eu

# expect TEXT EXAMPLE [ARGUMENT...]
expect() {
    wanted=$1 example=$2
    shift 2
    printed=$("docs/examples/$example" "$@")
    [ "$printed" = "$wanted" ] && return
    printf '%s printed:\n%s\nand not:\n%s\n' "$example" "$printed" "$wanted"
    exit 1
}

expect "one thread: balance 1000
strand: balance 1000" bank_account

expect "HHHHHMMMMMMMMMMMMMMMMMMMMLLLLLLLLLL
squares: 1 4 9 16 25" priorities

expect "fetched 200 of 200 URLs, at most 8 at once" fetch_urls

# TSan takes each coroutine for a thread, and cannot have that many.
if grep -q '^SANITIZER = .*thread' Makefile; then
    expect "100 coroutines slept on one thread" sleepers 100
else
    expect "10000 coroutines slept on one thread" sleepers
fi
