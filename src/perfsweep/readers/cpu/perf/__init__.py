"""Linux perf: the text of `perf stat`, `perf script` and `perf report`."""
