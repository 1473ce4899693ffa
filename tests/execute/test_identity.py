"""Which rebuilds count as another program."""

import subprocess

import pytest

from perfsweep.execute.identity import code_identity, shared_libraries
from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran

pytestmark = needs_gfortran

CONFIG = """\
applications:
  app:
    source: app
    build: $FC -shared -fPIC level.f90 -o liblevel.so && $FC main.f90 -L. -llevel -o app
    binary: app
    figures: {level: 'level =\\s*(\\S+)'}
experiments:
  e: {application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: []}
"""


def test_an_edit_to_the_build_s_own_library_is_measured_and_a_comment_is_not(study):
    study.write("app/main.f90", "integer level\nprint *, 'level =', level()\nend\n")
    study.write("app/level.f90", "integer function level()\nlevel = 1\nend\n")
    study.configure(CONFIG)
    first = measure(study)["e/cpu_serial"]
    study.edit("level = 1", "level = 1 ! metres", "app/level.f90")
    assert measure(study)["e/cpu_serial"].timed.times == first.timed.times
    study.edit("level = 1", "level = 2", "app/level.f90")
    assert measure(study)["e/cpu_serial"].figures["level"].values == [2]


def compiled(folder, key, text, *flags):
    """The identity of a program that is built from this text in this build's folder."""
    attempt = folder / key / "build.1"
    attempt.mkdir(parents=True)
    (attempt / "m.f90").write_text(text)
    subprocess.run(["gfortran", "-g", *flags, attempt / "m.f90", "-o", attempt / "m"], check=True)
    return code_identity(attempt / "m", [], attempt, key)


def test_only_what_is_loaded_counts(tmp_path):
    text = "real, save :: a(100)\nread *, a(1)\nprint *, a(1), 'x'\nend\n"
    first = compiled(tmp_path, "k1", text)
    assert compiled(tmp_path, "k2", text + "! a comment\n", "-g3") == first
    assert compiled(tmp_path, "k3", text.replace("'x'", "'y'")) != first
    assert compiled(tmp_path, "k4", text.replace("100", "200")) != first


@pytest.mark.parametrize(
    ("text", "whole_build_counts"),
    [
        ("#!/bin/sh\necho 1", False),
        ("#!/usr/bin/env bash\necho 1", False),
        ('#!/bin/sh\n"$(dirname "$0")"/model', True),
        ("#!/bin/sh\n/builds/k1/model /builds/k2/model", True),
        ("#!/usr/bin/env python3\nimport model", True),
    ],
)
def test_a_script_that_may_use_its_folder_changes_with_its_build(tmp_path, text, whole_build_counts):
    script = tmp_path / "run"
    script.write_text(text)
    first, second = (code_identity(script, [], tmp_path, key) for key in ("k1", "k2"))
    assert (first != second) == whole_build_counts
    script.write_text(text + "2")
    assert (code_identity(script, [], tmp_path, "k1") == first) == whole_build_counts


def test_a_build_s_libraries_are_its_shared_objects_without_their_links(tmp_path):
    (tmp_path / "lib" / "folder.so").mkdir(parents=True)
    for name in ("b.so", "lib/a.so.1.2", "model.solver"):
        (tmp_path / name).touch()
    (tmp_path / "link.so").symlink_to("b.so")
    assert shared_libraries(tmp_path) == [tmp_path / "b.so", tmp_path / "lib/a.so.1.2"]
