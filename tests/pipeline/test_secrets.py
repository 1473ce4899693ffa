"""A results folder is safe to share."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from perfsweep.execute.scrubbing import erase_environment
from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran
from tests.profilers.studies import flow_study
from tests.tools import needs

SECRETS = {
    "ACC_PASSWD": "hunter2",
    "UCX_AUTH": "opensesame",
    "OMP_MINE": "s3cr3tvalue",
    "API_TOKEN": "ghp_4bcdefgh",
}
GPU = "{gpu: {vendor: nvidia, architecture: sm_90}}"


def files_with(study, *values):
    files = (path for path in study.results.rglob("*") if path.is_file())
    return [path for path in files if any(value.encode() in path.read_bytes() for value in values)]


def test_no_secret_is_stored_and_the_program_gets_them_all(study):
    study.env |= SECRETS | {"UCX_TLS": "rc,sm,self"}
    study.script('echo $ACC_PASSWD $UCX_AUTH $OMP_MINE $DB_PASSWORD >> "$TALLY.seen"; echo $API_TOKEN')
    study.configure(
        "applications: {app: {source: app, binary: app,",
        " build: echo $API_TOKEN | tee config.log; cp app.sh app}}\n",
        "experiments: {e: {application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: [],",
        " env: {DB_PASSWORD: swordfish}, tune: {n: [1, 2]}, args: ['{n}'], budget: 2}}\n",
    )
    study.snakemake()
    assert files_with(study, *SECRETS.values(), "swordfish") == []
    assert files_with(study, "UCX_TLS=rc,sm,self")
    seen = study.tally.with_suffix(".seen").read_text().splitlines()
    assert set(seen) == {"hunter2 opensesame s3cr3tvalue swordfish"}

    study.env["ACC_PASSWD"] = "another"
    study.starts()
    assert ({run.status for run in measure(study).values()}, study.starts()) == ({"ok"}, [])
    study.env["OMP_MINE"] = "another"
    measure(study)
    assert study.starts()


@needs_gfortran
def test_a_tool_that_records_the_environment_does_not_get_it(tmp_path):
    settings = "setups: gpu_serial, compilers: nvfortran, profilers: [nsys]"
    study = flow_study(tmp_path, "local", {"e": settings}, ["nvhpc", "nvidia-driver"])
    study.env["HARMLESS_NAME"] = "it's a $secret"
    study.write("wrap.sh", '#!/bin/sh\necho "$HARMLESS_NAME" >> "$TALLY"; exec "$@"\n')
    study.edit("    binary: flow", f"    binary: flow\n    wrapper: [{study.folder}/wrap.sh]")
    (run,) = measure(study).values()
    assert [(tool.tool, tool.status) for tool in run.tools] == [("nsys", "ok")]
    assert set(study.starts()) == {"it's a $secret"}
    (report,) = study.results.glob("store/raw/*/*/nsys-*/trace.1/out/0/trace.nsys-rep")
    assert "PATH" in json.loads(report.read_text())[1]
    assert files_with(study, "a $secret") == []


@needs("nsys")
@pytest.mark.parametrize("has_compiler", [True, False])
def test_the_real_nsys_records_no_variable_of_any_process(study, has_compiler):
    for name in [] if has_compiler else ["gcc", "cc", "gfortran"]:
        study.write(f"bin/{name}", "#!/bin/sh\nexit 1\n")
    study.env["PATH"] = f"{study.folder / 'bin'}:{study.env['PATH']}"
    study.env["HARMLESS_NAME"] = "plainvalue"
    study.script('echo "$HARMLESS_NAME" >> "$TALLY"; echo kernel')
    study.configure(
        f"site: {GPU}\napplications: {{app: {{binary: app/app.sh, gpu_evidence: kernel}}}}\n",
        "experiments: {e: {application: app, setups: gpu_serial, repeats: 1,",
        " compilers: gfortran, profilers: [nsys], ceilings: false}}",
    )
    measure(study)
    assert study.starts().count("plainvalue") == 3
    assert list(study.results.rglob("trace.sqlite"))
    assert bool(list(study.results.rglob("trace.nsys-rep"))) == has_compiler
    assert files_with(study, "plainvalue", "PYTEST_") == []


@pytest.fixture(params=["made", "real"])
def database(request, tmp_path):
    """Of rocprofv3, with something that only its environment holds."""
    path = tmp_path / "trace_results.db"
    if request.param == "real":
        found = (each for each in sorted(request.getfixturevalue("corpus").rglob("*.db")))
        shutil.copyfile(next(each for each in found if b"rocpd_info_process" in each.read_bytes()), path)
    with contextlib.closing(sqlite3.connect(path)) as made, made:
        made.execute("CREATE TABLE IF NOT EXISTS rocpd_info_process_1 (pid, environment)")
        made.execute("INSERT INTO rocpd_info_process_1 VALUES (1, '')")
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_info_process%'"
        for (table,) in made.execute(tables).fetchall():
            made.execute(f"UPDATE {table} SET environment = ?", [json.dumps({"A": "plainvalue" * 900})])
    return path


def test_the_environment_is_erased_from_a_database(database):
    erase_environment([database])
    assert b"plainvalue" not in database.read_bytes()
