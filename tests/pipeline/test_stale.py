"""A result belongs to what really ran."""

import subprocess
import time

import pytest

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


@pytest.mark.parametrize(("body", "warned"), [("cat $1", True), ("echo v= 1 | tee $1", False)])
def test_a_data_file_in_the_arguments_is_named_if_someone_else_changed_it(study, body, warned):
    study.script(body)
    configure(study, f"binary: app/app.sh, args: [{study.write('data.txt', 'v= 1')}]")
    value(study)
    if warned:
        time.sleep(0.05)
        study.write("data.txt", "v= 2")
    assert any("data.txt changed" in each for each in measure(study)["e/cpu_serial"].warnings) == warned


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
def test_a_library_behind_a_script_is_named_and_remeasure_builds_measures_it(study):
    folder = library(study, "lib", 1)
    source = study.write("m.f90", "integer f\ncall sleep(1)\nprint *, 'v=', f()\nend\n")
    program = source.with_name("m")
    subprocess.run(
        ["gfortran", source, "-o", program, f"-L{folder}", "-lf", f"-Wl,-rpath,{folder}"], check=True
    )
    study.script(str(program))
    configure(study, "binary: app/app.sh")
    assert value(study) == 1
    library(study, "lib", 2)
    assert "libf.so changed" in measure(study)["e/cpu_serial"].warnings[0]
    study.perfsweep("remeasure", "--builds")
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
