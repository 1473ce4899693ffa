"""A result belongs to what really ran."""

import os
import subprocess
import sys
import time

import pytest

from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import Store
from perfsweep.store.outside import Outside, Read
from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran

ONE = "experiments: {e: {application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: []}}\n"


def configure(study, settings):
    study.configure(f"applications: {{app: {{figures: {{v: 'v= *(\\S+)'}}, {settings}}}}}\n", ONE)
    # A file that is younger than the shell that sources it counts as that shell's own.
    time.sleep(0.05)


def value(study, **arguments):
    run = measure(study, **arguments)["e/cpu_serial"]
    return run.figures["v"].values[0] if run.status == "ok" else run.reason


def library(study, folder, number):
    source = study.write(f"{folder}/f.f90", f"integer function f()\nf = {number}\nend\n")
    subprocess.run(["gfortran", "-shared", "-fPIC", source, "-o", source.with_name("libf.so")], check=True)
    return source.parent


#: The settings, and the file whose last character is the number that the program prints.
IN_PLACE = {
    "wrapper": ("binary: app/app.sh, wrapper: [HERE/wrap.sh]", "wrap.sh", '#!/bin/sh\nV=1 exec "$@"\n'),
    "sourced file": ("binary: app/app.sh, script: env.sh", "child.sh", "export V=1\n"),
    "script": ("binary: app/app.sh, script: own.sh", "own.sh", "export V=1\n"),
    "script in the arguments": ("binary: /bin/sh, args: [HERE/job.sh]", "job.sh", "V=1; echo v= $V\n"),
    "data in the arguments": ("binary: /bin/sed, args: ['s/V=/v= /', HERE/data]", "data", "V=1\n"),
    "data that is not named": ("binary: app/app.sh, env: {DURING: . HERE/data}", "data", "V=1\n"),
    "linked input": ("binary: app/app.sh, inputs: [{from: mesh, link: true}]", "mesh", "V=1\n"),
    "linked folder": ("binary: app/app.sh, inputs: [{from: deck, link: true}]", "deck/mesh", "V=1\n"),
}


@pytest.fixture(params=IN_PLACE)
def change(request, study):
    """Sets the number."""
    settings, name, text = IN_PLACE[request.param]
    study.script('for f in mesh deck/mesh; do [ -e $f ] && . ./$f; done; eval "$DURING"; echo v= $V')
    study.write("env.sh", 'cd "$(dirname "$BASH_SOURCE")" && . ./child.sh\n')
    study.write(name, text)
    configure(study, settings.replace("HERE", str(study.folder)))

    def change(number):
        study.write(name, text.replace("V=1", f"V={number}"))
        time.sleep(0.05)

    return change


def test_an_edit_is_measured_and_its_undoing_is_not(study, change):
    assert value(study) == 1
    change(2)
    assert value(study) == 2
    change(1)
    records = len(study.records("time/*"))
    assert (value(study), len(study.records("time/*"))) == (1, records)


def test_an_edit_while_the_job_waits_does_not_outlast_its_undoing(study, change):
    value(study, between=lambda stage: stage.name == "measurements" and change(2))
    change(1)
    assert value(study) == 1


@pytest.mark.parametrize("change", ["linked input"], indirect=True)
def test_an_edit_that_comes_and_goes_during_a_run_gives_no_result(study, change):
    study.env["DURING"] = "echo V=2 > mesh; . ./mesh; echo V=1 > mesh"
    assert "'mesh' changed while the program ran" in value(study)


@pytest.mark.parametrize("change", ["linked folder"], indirect=True)
def test_a_program_may_write_into_a_linked_folder(study, change):
    study.env["DURING"] = "date > deck/log"
    run = measure(study)["e/cpu_serial"]
    assert (run.status, "The linked folder deck has changed" in run.warnings[0]) == ("ok", True)


def test_a_sourced_file_that_changes_the_build_rebuilds(study):
    study.write("env.sh", f". {study.folder}/child.sh\n")
    study.write("app/empty", "")
    for number in (1, 2):
        study.write("child.sh", f"export V={number}\n")
        build = """'printf "#!/bin/sh\\necho v= $V" > p; chmod +x p'"""
        configure(study, f"source: app, script: env.sh, binary: p, build: {build}")
        assert value(study) == number


def test_a_file_that_a_script_writes_and_sources_is_no_change(study):
    study.script("echo v= 1")
    study.write("env.sh", f'echo "# $RANDOM$RANDOM" > {study.folder}/made.sh; . {study.folder}/made.sh\n')
    configure(study, "binary: app/app.sh, script: env.sh")
    assert (value(study), value(study), len(study.starts())) == (1, 1, 1)


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_file_that_a_daemon_makes_for_one_run_is_no_input(study, monkeypatch, is_removed):
    """As slurmstepd does for PMIx. One that stays is an input that somebody has edited."""
    monkeypatch.setattr("perfsweep.execute.run_files._CLEAN_UP_SECONDS", 60 if is_removed else 0)
    segment = study.folder.parent / "segment"
    study.script("until cat $1; do sleep 0.05; done; echo v= 1; touch $1.read")
    configure(study, f"binary: app/app.sh, args: [{segment}]")
    serving = 'until [ -e "$TALLY" ]; do sleep 0.1; done; echo > $0; until [ -e $0.read ]; do sleep 0.1; done'
    daemon = study.start("sh", "-c", f"{serving}; sleep 2; {'rm $0' if is_removed else ''}", segment)
    outcome = value(study)
    daemon.communicate()
    assert outcome == 1 if is_removed else "segment' changed while the program ran" in outcome


def test_a_file_that_the_program_writes_is_no_change(study):
    study.script("cat $1; echo v= $$ > $1; echo $$ > $1.new; cat $1.moved; mv $1.new $1.moved; echo v= 1")
    configure(study, f"binary: app/app.sh, args: [{study.write('log.txt', '')}]")
    value(study)
    study.write("log.txt", "another run wrote this")
    assert (value(study), len(study.starts())) == (1, 1)


@pytest.mark.parametrize("warmup", [0, 1])
def test_only_the_first_execution_is_watched(study, warmup):
    study.script('echo v= 1; echo "${LD_PRELOAD##*/}" >> "$TALLY.preloaded"')
    configure(study, "binary: app/app.sh")
    study.edit("repeats: 1, warmup: 0", f"repeats: 2, warmup: {warmup}")
    value(study)
    preloaded = study.tally.with_suffix(".preloaded").read_text().splitlines()
    assert preloaded == ["perfsweep-opened.so", *[""] * (1 + warmup)]


def test_a_file_that_appears_or_a_link_that_is_turned_is_a_change(study):
    study.script(f"echo v= 1; cat {study.folder}/current/override 2> /dev/null; true")
    configure(study, "binary: app/app.sh")
    study.write("first/other", "")
    (study.folder / "current").symlink_to("first")
    assert value(study) == 1
    study.write("first/override", "v= 2")
    assert value(study) == 2
    study.write("second/override", "v= 3")
    (study.folder / "current").unlink()
    (study.folder / "current").symlink_to("second")
    assert value(study) == 3


@needs_gfortran
@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("path", ["'{data}'", "path"])
def test_a_file_that_fortran_opens_by_its_whole_path_is_measured_again(study, flags, path):
    data = study.write("../far/table.txt", "1\n").resolve()
    study.write("app/namelist", f"'{data}'\n")
    opening = f"read(*, *) path; open(1, file={path.format(data=data)})"
    study.write("app/m.f90", f"character(999) path\n{opening}\nread(1, *) i; print *, 'v=', i\nend\n")
    build = f"$FC {flags} -ffree-line-length-none m.f90 -o m"
    configure(study, f"source: app, binary: m, build: {build}, inputs: [namelist], stdin: namelist")
    assert value(study) == 1
    os.utime(data)
    assert (value(study), len(study.records("time/*"))) == (1, 1)
    data.write_text("2\n")
    time.sleep(0.05)
    assert value(study) == 2


@needs_gfortran
@pytest.mark.parametrize("incremental", ["false", "true"])
def test_a_static_library_or_a_module_outside_the_sources_is_built_in_again(study, incremental):
    def install(constant, result):
        text = (
            f"module c\ninteger, parameter :: k = {constant}\nend\ninteger function f()\nf = {result}\nend\n"
        )
        folder = study.write("../far/c.f90", text).parent.resolve()
        subprocess.run("gfortran -c c.f90 && ar rcs libf.a c.o", shell=True, cwd=folder, check=True)
        return folder

    far = install(10, 1)
    study.write("app/m.f90", "use c\ninteger f\nprint *, 'v=', k + f()\nend\n")
    study.write(
        "app/Makefile", f"m: m.o\n\t$(FC) m.o -o m -L{far} -lf\nm.o: m.f90\n\t$(FC) -I{far} -c m.f90\n"
    )
    configure(study, f"source: app, binary: m, build: make, incremental: {incremental}")
    assert value(study) == 11
    install(10, 2)
    assert value(study) == 12
    # An incremental build of this edit reads no module file.
    study.write("app/notes", "")
    assert value(study) == 12
    install(20, 2)
    assert value(study) == 22
    builds = set(study.results.glob("store/builds/*/*/record.json"))
    assert (value(study), set(study.results.glob("store/builds/*/*/record.json"))) == (22, builds)


def test_another_node_s_version_of_a_file_is_no_change(study):
    path, store = study.write("library", "the login node's"), Store(study.folder)
    outside = Outside(store, FileHashes(store.hashes))
    read = Read("a compute node", time.time() + 0.02, {"library": "the compute node's", "only there": "1"})
    assert outside.changes(read) == {}
    time.sleep(0.05)
    path.write_text("after an update")
    assert [*outside.changes(read)] == ["library"]


def test_a_timing_that_was_not_watched_is_held_to_the_files_that_its_arguments_name(study):
    study.script("cat $1")
    configure(study, f"binary: app/app.sh, args: [{study.write('data.txt', 'v= 1')}]")
    os.utime(study.folder / "data.txt", (1, 1))
    value(study)
    for number, starts in [(1, 1), (2, 1)]:
        for path in study.results.glob("store/raw/*/*/read.json"):
            path.unlink()
        if number == 2:
            study.write("data.txt", "v= 2")
        assert (value(study), len(study.starts())) == (number, starts)


@needs_gfortran
def test_data_that_a_program_reads_from_its_sources_is_measured_again(study):
    study.write("app/m.F90", "open(1, file=DATA//'/table.txt'); read(1, *) i; print *, 'v=', i\nend\n")
    build = """'$FC -ffree-line-length-none -DDATA=\\"$PWD\\" m.F90 -o m'"""
    configure(study, f"source: app, binary: m, build: {build}")
    for number in (1, 2):
        study.write("app/table.txt", f"{number}\n")
        assert value(study) == number
    study.edit("end", "end ! a comment", "app/m.F90")
    assert (value(study), len(study.records("time/*"))) == (2, 2)


@needs_gfortran
def test_a_library_counts_by_its_content_wherever_the_shell_finds_it(study):
    one, two, copy = library(study, "one", 1), library(study, "two", 2), library(study, "copy", 1)
    study.write("app/m.f90", "integer f\nprint *, 'v=', f()\nend\n")
    configure(study, f"source: app, binary: m, build: $FC m.f90 -o m -L{one} -lf")
    for folder, number, executions in [(one, 1, 1), (two, 2, 2), (copy, 1, 2), ("/nowhere", 1, 2)]:
        study.env["LD_LIBRARY_PATH"] = str(folder)
        assert (value(study), len(study.records("time/*"))) == (number, executions)
    study.env["LD_LIBRARY_PATH"] = str(library(study, "one", 3))
    assert value(study) == 3


@needs_gfortran
@pytest.mark.parametrize("is_opened_late", [False, True])
def test_a_library_behind_a_script_is_measured_again(study, is_opened_late):
    folder = library(study, "lib", 1)
    source = study.write("m.f90", "integer f\nprint *, 'v=', f()\nend\n")
    program = source.with_name("m")
    subprocess.run(
        ["gfortran", source, "-o", program, f"-L{folder}", "-lf", f"-Wl,-rpath,{folder}"], check=True
    )
    late = f"""{sys.executable} -c 'import ctypes; print("v=", ctypes.CDLL("{folder}/libf.so").f_())'"""
    study.script(late if is_opened_late else str(program))
    configure(study, "binary: app/app.sh")
    assert value(study) == 1
    library(study, "lib", 2)
    assert value(study) == 2


def purge(study, name):
    paths = list(study.results.glob(f"store/{name}"))
    assert paths
    for path in paths:
        path.unlink()


@pytest.mark.parametrize(
    "purged", ["copies/*/content/forcing", "builds/*/*/source/deck/forcing", "copies/*/deck/forcing"]
)
def test_what_a_purge_took_is_made_again(study, purged):
    study.write("app/deck/forcing", "x")
    study.script('echo v= $(cat deck/* "$(dirname "$0")"/deck/* | wc -c)')
    configure(study, "source: app, binary: app, build: cp app.sh app, inputs: [deck]")
    assert value(study) == 2
    purge(study, purged)
    study.edit(
        "repeats: 1",
        "repeats: 1, args: [again], flags: -O1" if "s/*/deck" in purged else "repeats: 1, args: [again]",
    )
    assert value(study) == 2


def test_a_purge_while_the_job_waits_gives_no_result(study):
    study.write("deck/forcing", "x")
    study.script("echo v= $(cat deck/* | wc -c)")
    configure(study, "binary: app/app.sh, inputs: [deck]")
    reason = value(
        study, between=lambda stage: stage.name == "measurements" and purge(study, "copies/*/content/*")
    )
    assert "has lost files" in reason
    assert value(study) == 1
