"""Writes an HPCToolkit version 4 database: main calls solve, which calls itself and the OpenMP runtime."""

import struct

#: Inclusive seconds by context: the program, its entry, main, solve, solve again, and the runtime.
THREADS = {
    0: {0: 6.0, 1: 6.0, 2: 6.0, 4: 5.0, 5: 2.0, 6: 0.5},
    1: {0: 4.0, 1: 4.0, 2: 4.0, 4: 4.0, 6: 3.0},
}
THREAD_METRIC, SUMMARY_METRIC = 3, 7


class File:
    def __init__(self, kind):
        self.kind = kind
        self.data = bytearray(b"HPCTOOLKIT" + kind + b"\x04\x00" + bytes(0x80))

    def add(self, layout, *values):
        return self.add_bytes(struct.pack(f"<{layout}", *values))

    def add_bytes(self, data):
        self.data += data
        return len(self.data) - len(data)

    def text(self, text):
        return self.add_bytes(text.encode() + b"\0")

    def section(self, index, layout, *values):
        struct.pack_into("<Q", self.data, 0x18 + 0x10 * index, self.add(layout, *values))

    def save(self, path):
        path.write_bytes(self.data + b"_" + self.kind + b".db")


def write_database(folder, *, cyclic=False):
    folder.mkdir(exist_ok=True)
    _meta(cyclic).save(folder / "meta.db")
    _profiles().save(folder / "profile.db")
    return folder


def _meta(cyclic):
    meta = File(b"meta")
    meta.section(1, "QB", meta.add("QQ", meta.text("RANK"), meta.text("THREAD")), 2)
    execution = meta.add("QB7x", meta.text("execution"), 2)
    scopes = meta.add("QH6x", execution, THREAD_METRIC)
    summaries = meta.add("QQBxH4x", execution, meta.text("$$"), 0, SUMMARY_METRIC)
    metric = meta.add("QQQHH4x", meta.text("CPUTIME (sec)"), scopes, summaries, 1, 1)
    meta.section(2, "QIBBB", metric, 1, 32, 16, 24)

    def call(context, name, library, line, children=b""):
        module, file = (meta.add("8xQ", meta.text(text)) for text in (library, "ocean.F90"))
        function = meta.add("QQQQI4x", meta.text(name), module, 0, file, line)
        return struct.pack(
            "<QQIBBBB8xQ", len(children), meta.add_bytes(children), context, 1, 1, 0, 1, function
        )

    solve = call(4, "solve", "ocean", 20, call(5, "solve", "ocean", 20) + call(6, "wait", "libgomp.so.1", 0))
    pointer = meta.add_bytes(solve)
    loop = struct.pack("<QQIBBBB8x", len(solve), pointer, 3, 0, 0, 1, 0)
    if cyclic:
        struct.pack_into("<QQ", meta.data, pointer, len(solve), pointer)
    main = call(2, "main", "ocean", 1, loop)
    entry = meta.add("QQI4xQ", len(main), meta.add_bytes(main), 1, meta.text("main thread"))
    meta.section(3, "QHB", entry, 1, 32)
    return meta


def _profiles():
    file = File(b"prof")

    def profile(seconds, metric, identity):
        values = file.add_bytes(b"".join(struct.pack("<Hd", metric, value) for value in seconds.values()))
        starts = file.add_bytes(b"".join(struct.pack("<IQ", key, at) for at, key in enumerate(seconds)))
        return struct.pack("<QQI4xQQI4x", len(seconds), values, len(seconds), starts, identity, not identity)

    summary = {key: sum(thread.get(key, 0) for thread in THREADS.values()) for key in THREADS[0]}
    infos = profile(summary, SUMMARY_METRIC, 0)
    for thread, seconds in THREADS.items():
        infos += profile(seconds, THREAD_METRIC, file.add("H6xB3xI8xB3xI8x", 2, 0, 7, 1, thread))
    file.section(0, "QIB", file.add_bytes(infos), 3, 48)
    return file
