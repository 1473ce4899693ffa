"""A commit is laid out as the working tree is, and nothing of the user's is written to."""

import shutil
from pathlib import Path

import pytest

from benchmarks.blame import git
from perfsweep.errors import ConfigError
from perfsweep.folders.commit import Views
from perfsweep.store.hashes import FileHashes
from perfsweep.store.trees import source_tree
from tests.pipeline.direct import inquire, measure
from tests.pipeline.harness import state_of
from tests.plan.test_trees import write
from tests.tools import needs

pytestmark = needs("git")


def commit(folder, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(write(folder, files or {}), "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "A change")
    return git(folder, "rev-parse", "HEAD")


def add_submodule(folder, origin, path):
    git(folder, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(origin), path)


@pytest.fixture
def copy_of(tmp_path_factory):
    """Each file's content or each link's target, once the source has been copied."""

    def copy(source, revision=""):
        target, before = tmp_path_factory.mktemp("copy") / "source", state_of(source.parent)
        view = Views().of(source, revision)
        source_tree(source, Path("elsewhere"), [], FileHashes(target / "none"), view).copy_to(target)
        assert state_of(source.parent) == before
        return {
            str(path.relative_to(target)): path.readlink() if path.is_symlink() else path.read_bytes()
            for path in target.rglob("*")
            if path.is_symlink() or path.is_file()
        }

    return copy


def test_links_are_handled_as_in_the_working_tree(tmp_path, copy_of):
    write(tmp_path / "outside", {"k.f90": b"k"})
    top = write(tmp_path / "top", {"model/m.f90": b"m", "shared/s.f90": b"s", "model/a/b/c.f90": b"c"})
    links = {
        "relative": "../../outside",
        "absolute": tmp_path / "outside",
        "inside by its whole path": top / "model/m.f90",
        "sibling": "../shared",
        "deep": "a/b",
        # Seen as text, this one stays inside.
        "round about": "relative/../outside/k.f90",
        "circle": "circle",
        "lost": "/no/such/file",
        "up": "..",
    }
    for name, target in links.items():
        (top / "model" / name).symlink_to(target)
    first, as_it_is = commit(top), copy_of(top / "model")
    assert as_it_is["relative/k.f90"] == as_it_is["round about"] == b"k"
    assert as_it_is["inside by its whole path"] == Path("m.f90")
    write(top, {"shared/s.f90": b"edited", "model/new.f90": b"untracked"})
    assert copy_of(top / "model", first) == as_it_is


def test_a_submodule_is_found_after_it_was_moved_or_removed(tmp_path, copy_of):
    library, model = tmp_path / "library", tmp_path / "model"
    commit(library, {"l.f90": b"old"})
    commit(model, {"m.f90": b"m"})
    add_submodule(model, library, "external/library")
    first = commit(model)
    commit(model / "external/library", {"l.f90": b"new"})
    git(model, "mv", "external/library", "moved")
    second = commit(model)
    assert copy_of(model, first)["external/library/l.f90"] == b"old"
    git(model, "rm", "--quiet", "moved")
    commit(model)
    assert copy_of(model, second)["moved/l.f90"] == b"new"


def test_a_submodule_that_lacks_the_commit_says_so(tmp_path, copy_of):
    commit(tmp_path / "library", {"l.f90": b"l"})
    commit(model := tmp_path / "model", {"m.f90": b"m"})
    add_submodule(model, tmp_path / "library", "library")
    git(model, "update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    git(model, "commit", "--quiet", "--message", "A change")
    with pytest.raises(ConfigError, match=r"library: the submodule lacks the commit 1111.*fetch"):
        copy_of(model, "HEAD")


def test_filters_apply_as_the_commit_asks(tmp_path, copy_of):
    commit(model := tmp_path / "model")
    git(model, "config", "filter.case.clean", "tr a-z A-Z")
    git(model, "config", "filter.case.smudge", "tr A-Z a-z")
    first = commit(model, {".gitattributes": b"*.dat filter=case\n", "table.dat": b"abc", "m.f90": b"M"})
    assert git(model, "cat-file", "blob", "HEAD:table.dat") == "ABC"
    (model / ".gitattributes").unlink()
    commit(model)
    assert {"table.dat": b"abc", "m.f90": b"M"}.items() <= copy_of(model, first).items()


@needs("git-lfs")
def test_a_file_in_lfs_has_its_content(tmp_path):
    commit(model := tmp_path / "model")
    git(model, "lfs", "install", "--local")
    git(model, "lfs", "track", "*.nc")
    first = commit(model, {"mesh.nc": b"old"})
    commit(model, {"mesh.nc": b"new"})
    view = Views().of(model, first)
    source_tree(model, Path("elsewhere"), [], FileHashes(tmp_path / "none"), view).copy_to(tmp_path / "copy")
    assert (tmp_path / "copy/mesh.nc").read_bytes() == b"old"


def test_clones_come_along_and_other_untracked_files_do_not(tmp_path, copy_of):
    model = tmp_path / "model"
    first = commit(model, {"m.f90": b"m", ".gitignore": b"/components\n/build\n"})
    commit(model / "components/ice", {"ice.f90": b"ice"})
    commit(write(model / "build", {"CMakeCache.txt": b""}) / "_deps/fetched", {"f.f90": b"f"})
    write(model, {"generated.f90": b"g", "components/notes": b"n"})
    assert copy_of(model, first).keys() == {"m.f90", ".gitignore", "components/ice/ice.f90"}


def configure(study, settings, revisions="[HEAD~, HEAD]"):
    study.configure(
        "applications:\n  app: {source: app, binary: app, "
        f"figures: {{v: {{pattern: 'v=(.*)', agree: {{}}}}}}, {settings}}}\n"
        "experiments:\n  e: {application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: [], "
        f"revisions: {revisions}}}\n"
    )
    return study.folder / "app"


def printed(run):
    return run.answer.outputs[0].files("stdout")[0].read_text().strip()


def test_a_build_of_a_revision_does_not_write_through_a_link(study):
    source = configure(study, "build: echo built > lib/libk.a; cp app.sh app", "[HEAD]")
    study.script("echo v=1")
    library = study.write("common/libk.a", "by hand")
    (source / "lib").symlink_to("../common")
    commit(source)
    assert [run.status for run in measure(study).values()] == ["ok"]
    assert library.read_text() == "by hand"


@pytest.mark.parametrize(
    "entry",
    [
        "deck",
        "{from: deck, link: true}",
        "deck/*",
        "{from: deck/namelist, template: true}, deck/*.nc",
    ],
)
def test_tracked_inputs_come_from_the_commit_and_others_from_the_disk(study, entry):
    source = configure(study, f"build: cp app.sh app, inputs: [{entry}]")
    study.script("echo v=$(cat deck/namelist deck/*.nc | tr -d '\\n')")
    commit(source, {"deck/namelist": b"1", "deck/forcing.nc": b"7", ".gitignore": b"forcing.nc"})
    commit(source, {"deck/namelist": b"2", "deck/later.nc": b"5"})
    write(source, {"deck/namelist": b"3"})
    old, new = measure(study).values()
    assert (printed(old), printed(new), new.status) == ("v=17", "v=275", "wrong_answer")
    study.starts()
    write(source, {"deck/namelist": b"1"})
    measure(study)
    assert study.starts() == []


def test_bisection_names_the_commit_that_changed_an_input(study):
    source = configure(study, "build: cp app.sh app, inputs: [namelist]", "[.]")
    study.script("echo v=$(cat namelist)")
    commits = [commit(source, {"namelist": value}) for value in (b"1", b"1", b"2", b"2")]
    assert inquire(study, "bisect", "e", commits[0], "HEAD").lines[-1] == f"First bad commit: {commits[2]}"


def test_a_revision_that_lacks_an_untracked_file_says_why(study):
    source = configure(study, "build: cp app.sh app", "[HEAD]")
    commit(source, {"notes": b""})
    study.script("echo v=1")
    (run,) = measure(study).values()
    assert (run.status, "has the files of its commit" in run.reason) == ("build_failed", True)


@pytest.mark.parametrize("incremental", ["false", "true"])
def test_a_build_can_ask_git_for_its_version_and_cannot_harm_the_repository(study, incremental):
    source = configure(study, f"build: sh make.sh, incremental: {incremental}", "[HEAD~, HEAD, .]")
    study.write(
        "app/make.sh",
        """\
        printf '#!/bin/sh\\necho v=1; echo %s\\n' "$(git describe --tags --dirty)" > app; chmod +x app
        git tag --delete v1; git gc --quiet --prune=now; git push origin :v1; true
        """,
    )
    commit(source)
    git(source, "tag", "v1")
    second = commit(source, {"notes": b"one"})
    write(source, {"notes": b"two"})
    before = state_of(source)
    versions = [printed(run).split()[-1] for run in measure(study).values()]
    assert versions == ["v1", f"v1-1-g{second:.7}", f"v1-1-g{second:.7}-dirty"]
    assert state_of(source) == before
    assert not list(study.results.rglob(".git"))


def test_a_build_does_not_find_the_repository_of_the_study(study):
    source = configure(study, "build: '! git rev-parse HEAD && cp app.sh app'", "[.]")
    commit(study.folder)
    study.script("echo v=1")
    shutil.move(source, study.folder.parent / "app")
    study.edit("source: app", "source: ../app")
    assert [run.status for run in measure(study).values()] == ["ok"]
