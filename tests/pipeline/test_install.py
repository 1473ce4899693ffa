"""perfsweep installed outside the checkout. Its dependencies are borrowed from this environment."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from perfsweep.bundle import BUNDLE
from perfsweep.cli.bundle import shippable_copy
from tests.pipeline.harness import Study, needs_gfortran
from tests.plan.test_commits import commit
from tests.tools import need

pytestmark = needs_gfortran


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def from_wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, BUNDLE)
    return next(folder.glob("*.whl"))


def from_git(folder):
    need("git")
    if not (BUNDLE / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{BUNDLE.as_uri()}"


@pytest.mark.parametrize("origin", [from_wheel, from_git])
def test_init_and_snakemake_give_a_report(tmp_path, origin):
    site = tmp_path / "my packages"
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, origin(tmp_path))
    outside = Study(tmp_path / "outside", {"PYTHONPATH": str(site)})
    assert outside.run(sys.executable, "-c", "import perfsweep; print(perfsweep.__file__)").startswith(
        str(site)
    )

    outside.run(str(site / "bin" / "perfsweep"), "init", "../my study")
    assert Path(tmp_path, "my study", "slurm", "config.yaml").exists()
    assert "exists already" in outside.perfsweep("init", "../my study", status=1)
    study = Study(tmp_path / "my study", {"PYTHONPATH": str(site), "CUDA_VISIBLE_DEVICES": ""})
    study.edit("size: [320]", "size: [32]")
    study.edit("profilers: auto", "profilers: []")
    study.snakemake()
    assert [row["status"] for row in study.summary()] == ["ok", "ok", "skipped", "skipped"]
    assert "shallow_water" in (study.results / "report.html").read_text()


def test_a_bundle_has_the_checkout_s_code_and_none_of_its_owner_s_settings(tmp_path):
    checkout = tmp_path / "checkout"
    run("git", "clone", "--quiet", from_git(tmp_path).removeprefix("git+"), checkout)
    shutil.copy(BUNDLE / "pyproject.toml", checkout)
    (checkout / "config/sites/committed.yaml").write_text("project_4650")
    commit(checkout)
    for name in ("config/sites/mine.yaml", "config/sites/lumi-g.yaml", "slurm/config.yaml", "envs/mine.sh"):
        (checkout / name).write_text("project_4650")
    (checkout / "src/perfsweep/edited.py").write_text("")
    copy = shippable_copy(checkout, tmp_path / "copy")
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", tmp_path, copy)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {"perfsweep/edited.py", "perfsweep/bundle/config/sites/lumi-g.yaml"} <= {*wheel.namelist()}
        assert [name for name in wheel.namelist() if b"project_4650" in wheel.read(name)] == []


@pytest.mark.skipif(
    not os.environ.get("PERFSWEEP_TEST_BUNDLE"), reason="it downloads; set PERFSWEEP_TEST_BUNDLE"
)
def test_a_bundle_installs_and_runs_the_demo_without_a_network(tmp_path):
    outside = Study(tmp_path / "outside")
    outside.perfsweep("bundle", "bundle.sh")
    # A container may forbid a network namespace. Every request then goes to a proxy that is not there.
    offline = ["unshare", "--net"] * (subprocess.run(["unshare", "--net", "true"]).returncode == 0)
    bare = {"PATH": f"{tmp_path}/tool/bin:{os.defpath}", "HOME": str(tmp_path), "PYTHON": sys.executable}
    bare |= dict.fromkeys(("http_proxy", "https_proxy"), "unreachable://")
    outside.env = bare
    outside.run(*offline, "sh", "bundle.sh", "../tool")
    outside.env = bare | {"PYTHONHOME": "/absent", "CUDA_VISIBLE_DEVICES": ""}
    outside.run(*offline, "perfsweep", "init", "../study")
    study = Study(tmp_path / "study")
    study.env = outside.env
    study.edit("size: [320]", "size: [32]")
    study.run(*offline, "snakemake", "--cores", "2")
    assert [row["status"] for row in study.summary()] == ["ok", "ok", "skipped", "skipped"]
