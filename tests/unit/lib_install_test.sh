#!/bin/sh
# Install libtaskpool in a scratch directory, look at what it exports and needs, and build programs
# against it. Run it from the build directory.
set -eux
unset MAKEFLAGS
export LC_ALL=C

setting() {
    make -s --eval "setting: ; \$(info \$($1))" setting
}

source=$(setting abs_top_srcdir)
cc="$(setting CC) $(setting SANITIZER_FLAGS)"
cxx="$(setting CXX) $(setting SANITIZER_FLAGS)"
strict="-Wall -Wextra -Wpedantic -Werror $(setting JANSSON_CFLAGS)"
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
lib=$root$(setting libdir)
headers=$root$(setting taskpoolincludedir)

make -s DESTDIR="$root" install-libLTLIBRARIES install-taskpoolincludeHEADERS install-pkgconfigDATA
export PKG_CONFIG_LIBDIR="$lib/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$root"
cflags=$(pkg-config --keep-system-cflags --cflags taskpool)
libs=$(pkg-config --keep-system-libs --libs taskpool)
static_libs=$(pkg-config --keep-system-libs --static --libs taskpool)
cd "$root"

dynamic_entries() {
    objdump -p "$2" | awk -v tag="$1" '$1 == tag && $2 !~ /^lib(a|t|ub)san/ { print $2 }'
}

[ "$(dynamic_entries SONAME "$lib/libtaskpool.so")" = libtaskpool.so.0 ]
[ "$(dynamic_entries NEEDED "$lib/libtaskpool.so")" = libc.so.6 ]

# A released symbol never leaves this list.
nm -Dj --defined-only "$lib/libtaskpool.so" | sort | diff "$source/tests/unit/lib_symbols.txt" -

nm -gj --defined-only "$lib/libtaskpool.a" >static_symbols
if grep -vE '^(tp_|__odr_asan|$)|:$' static_symbols; then
    exit 1
fi

# The flags are lists of words.
# shellcheck disable=SC2086
{
    for header in "$headers"/*.h; do
        $cc -std=c11 $strict $cflags -fsyntax-only -x c "$header"
        $cxx -std=c++11 $strict $cflags -fsyntax-only -x c++ "$header"
    done

    example=$source/docs/examples/bank_account.c
    $cc -std=c11 $strict $cflags -o shared "$example" $libs
    $cc -std=c11 $strict $cflags -o static "$example" -Wl,-Bstatic $static_libs -Wl,-Bdynamic

    # This links only if every function is declared, with C linkage.
    {
        echo '#include <taskpool/taskpool.h>'
        sed 's/.*/auto *use_& = \&&;/' "$source/tests/unit/lib_symbols.txt"
        echo 'int main() { return tp_dispatch(tp_system_executor(), [](void *) {}, nullptr); }'
    } | $cxx -std=c++11 $strict $cflags -o from_c++ -x c++ - $libs
}

LD_LIBRARY_PATH=$lib ./shared
LD_LIBRARY_PATH=$lib ./from_c++
rm "$lib"/libtaskpool.so*
./static
