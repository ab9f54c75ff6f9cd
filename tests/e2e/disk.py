"""A disk under the store that fails or hangs on request, and whose power can be cut in hindsight.
fixtures/disk.c is its other half."""

import collections
import contextlib
import ctypes
import mmap
import struct

import pytest

from harness import compile_fixture, preloading

WRITE, SYNC, TRUNCATE, DELETE, READ = 1, 2, 4, 8, 16
SECTOR = 512
HEADER = struct.Struct("iiq32s")

# end is the length of the trace with the event in it.
Event = collections.namedtuple("Event", "operation name offset data end")


class Control(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int32) for name in ("spared", "struck", "failing", "hanging")]


class Disk:
    def __init__(self, library, directory):
        self.trace = directory / "trace"
        self.trace.touch()
        with (directory / "control").open("w+b") as file:
            file.truncate(ctypes.sizeof(Control))
            self.control = Control.from_buffer(mmap.mmap(file.fileno(), 0))
        self.env = {**preloading(library), "DISK_CONTROL": file.name, "DISK_TRACE": str(self.trace)}

    @contextlib.contextmanager
    def broken(self, failing=0, hanging=0, spared=0):
        self.control.spared, self.control.struck = spared, 0
        self.control.failing, self.control.hanging = failing, hanging
        try:
            yield
        finally:
            self.control.failing = self.control.hanging = 0

    def has_struck(self):
        return self.control.struck > 0

    def now(self):
        return self.trace.stat().st_size

    def events(self):
        with self.trace.open("rb") as trace:
            while header := trace.read(HEADER.size):
                operation, size, offset, name = HEADER.unpack(header)
                yield Event(operation, name.rstrip(b"\0").decode(), offset, trace.read(size),
                            trace.tell())


@pytest.fixture(scope="session")
def disk_library(tmp_path_factory):
    return compile_fixture("disk", tmp_path_factory.mktemp("disk"), "-lsqlite3")


@pytest.fixture
def disk(disk_library, tmp_path):
    return Disk(disk_library, tmp_path)


# What a loss of power can make of the changes to a file since its last sync.

def drop(events, rng):
    return []


def keep(events, rng):
    return events


def reorder(events, rng):
    """The disk had its own order, and got through a part of it."""
    return rng.sample(events, rng.randint(0, len(events)))


def tear(events, rng):
    """A few sectors are missing, or hold noise in place of what was being written."""
    sectors = [event._replace(offset=event.offset + at, data=event.data[at:at + SECTOR])
               for event in events for at in range(0, len(event.data) or 1, SECTOR)]
    for index in rng.sample(range(len(sectors)), min(len(sectors), 3)):
        noise = rng.randbytes(rng.choice([0, len(sectors[index].data)]))
        sectors[index] = sectors[index]._replace(data=noise)
    return sectors


FATES = [drop, keep, reorder, tear]


def changed(content, events):
    content = bytearray(content)
    for event in events:
        content.extend(bytes(max(0, event.offset - len(content))))
        end = event.offset + len(event.data) if event.operation == WRITE else len(content)
        content[event.offset:end] = event.data
    return content


class Platter:
    """Follows a trace, and knows what is synced and what is not."""

    def __init__(self):
        self.synced = collections.defaultdict(bytes)
        self.unsynced = collections.defaultdict(list)

    def take(self, event):
        name = event.name
        if event.operation == SYNC:
            self.synced[name] = changed(self.synced[name], self.unsynced[name])
            self.unsynced[name] = []
        elif event.operation == DELETE:
            self.synced.pop(name, None)
            self.unsynced.pop(name, None)
        else:
            self.unsynced[name].append(event)

    def after_power_loss(self, fate, rng):
        """{name: content}"""
        return {name: changed(self.synced[name], fate(events, rng))
                for name, events in self.unsynced.items()}
