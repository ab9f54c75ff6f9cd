ACLOCAL_AMFLAGS = -I .build-aux/m4

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wpointer-arith -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DBINDIR='"$(bindir)"' \
	$(JANSSON_CFLAGS) $(EVENT_CFLAGS) $(SQLITE_CFLAGS) $(INIH_CFLAGS) $(CURL_CFLAGS) \
	$(SYSTEMD_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -pthread -Wl,--as-needed

pkglibexecdir = $(libexecdir)/taskpool

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
noinst_LIBRARIES =
check_LIBRARIES =
dist_man_MANS =
dist_doc_DATA =
TESTS =
BENCHMARKS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = quickstart

include src/lib/core/core.am
include src/lib/lib.am
include src/scheduler/scheduler.am
include src/keeper/keeper.am
include src/runner/runner.am
include src/daemon/daemon.am
include src/cli/cli.am
include systemd/install.am
include tests/torture.am
include tests/tests.am
