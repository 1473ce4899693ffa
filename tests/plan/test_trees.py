"""What of a source folder is hashed and copied."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep import limits
from perfsweep.errors import ConfigError
from perfsweep.store.hashes import FileHashes
from perfsweep.store.keys import key
from perfsweep.store.trees import source_tree

seeded = settings(derandomize=True, max_examples=60, deadline=None)
files = st.dictionaries(
    st.builds("{}{}.f90".format, st.sampled_from(["", "a/", "a/b/", "é /"]), st.text("ab", max_size=2)),
    st.binary(max_size=2),
    max_size=4,
)


def write(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def tree(folder, *patterns, study=Path("elsewhere")):
    return source_tree(folder, study, patterns, FileHashes(folder / "none"))


def names(found):
    return [entry.path for entry in found.entries if entry.kind != "folder"]


def key_of(contents, moment):
    with tempfile.TemporaryDirectory() as name:
        for path in write(Path(name), contents).rglob("*"):
            os.utime(path, (moment, moment))
        return tree(Path(name)).key


@seeded
@given(files, files)
def test_trees_share_a_key_exactly_if_they_share_their_content(one, other):
    assert key_of(one, 1) == key_of(dict(reversed(one.items())), 2e9)
    assert (key_of(one, 1) == key_of(other, 1)) == (one == other)


settings_parts = st.dictionaries(st.text("abc", min_size=1), st.lists(st.text("a, "), min_size=1), max_size=3)


@seeded
@given(settings_parts, settings_parts)
def test_keys_tell_settings_apart_but_ignore_order_and_unused_ones(one, other):
    assert key(**one) == key(unused="", **dict(reversed(one.items())))
    assert (key(**one) == key(**other)) == (one == other)


def test_build_folders_version_control_and_the_study_are_left_out(tmp_path):
    litter = ["main.o", "grid.mod", ".git/HEAD", "build/CMakeCache.txt", "build/lib.a", "data/big.nc"]
    study = ["perf/config/runs.yaml", "perf/results/report.html", "perf/Snakefile", "perf/.snakemake/log"]
    write(tmp_path, dict.fromkeys(["main.f90", "vendor/blas.o", *litter, *study], b"x"))
    found = tree(tmp_path, "data/", "!vendor/blas.o", study=tmp_path / "perf")
    assert names(found) == ["main.f90", "vendor/blas.o"]


def test_links_stay_within_the_copy(tmp_path):
    source = write(tmp_path / "source", {"main.f90": b"x"})
    write(tmp_path / "library", {"blas.f90": b"y"})
    for name, target in {
        "alias.f90": source / "main.f90",
        "lib": "../library",
        "up": "..",
        "lost": "/no",
    }.items():
        (source / name).symlink_to(target)
    before = tree(source)
    before.copy_to(copy := tmp_path / "elsewhere" / "copy")
    assert names(before) == ["alias.f90", "lib/blas.f90", "main.f90"]
    assert (copy / "alias.f90").resolve() == copy / "main.f90"
    assert not (copy / "lib").is_symlink()
    write(tmp_path / "library", {"blas.f90": b"z"})
    assert tree(source).key != before.key


def test_a_tree_past_the_limit_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "restart.nc").open("wb") as file:
        file.truncate(limits.SOURCE_BYTES + 1)
    with pytest.raises(ConfigError, match=r"`exclude`; the limit was passed at 'restart\.nc'"):
        tree(tmp_path)
