"""What stays on disk, and what is made again once it is damaged."""

from perfsweep.store.layout import Store
from perfsweep.store.progress import Progress
from perfsweep.workflow.results import current_results, stored_plan, write_study_results
from tests.pipeline.direct import measure
from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION

WRITING = "head -c 6000000 /dev/zero > restart.bin; echo small > log"
FIELDS = "    fields: [{from: restart.bin, type: float64, agree: {rtol: 0}}]\n"


def stored(study, name):
    return [path.stat().st_ino for path in study.results.glob(f"store/raw/**/{name}")]


def test_one_set_of_outputs_is_kept_and_clean_drops_those_of_old_builds(study):
    study.script(WRITING)
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    measure(study)
    assert (len(stored(study, "restart.bin")), len(stored(study, "log"))) == (1, 3)
    study.script(f"{WRITING}; true")
    measure(study)
    study.perfsweep("clean", "--delete")
    assert len(stored(study, "restart.bin")) == 1
    study.starts()

    study.configure(SCRIPT_APPLICATION, FIELDS, ONE_VARIANT)
    (run,) = measure(study).values()
    assert (run.status, len(run.timed.history), study.starts()) == ("ok", 2, [])
    assert any("Only 1 of 3 repeats kept" in each for each in run.warnings)


def test_all_are_kept_on_request(study):
    study.script(WRITING)
    study.configure(SCRIPT_APPLICATION, "    keep_outputs: all\n", ONE_VARIANT)
    measure(study)
    assert len(set(stored(study, "restart.bin"))) == 3


def test_a_checked_file_takes_room_only_where_a_repeat_differs(study):
    study.script(f'{WRITING}; [ "$(wc -l < $TALLY)" != 4 ] || printf 12345678 >> restart.bin')
    study.configure(SCRIPT_APPLICATION, FIELDS, ONE_VARIANT)
    (run,) = measure(study).values()
    assert (run.status, len(stored(study, "restart.bin")), len(set(stored(study, "restart.bin")))) == (
        "wrong_answer",
        3,
        2,
    )


def test_a_build_shares_the_sources_that_it_did_not_write_to(study):
    study.script()
    study.write("app/notes", "old\n")
    study.configure(
        SCRIPT_APPLICATION.replace("cp app.sh app", "cp app.sh app; echo new >> notes"), ONE_VARIANT
    )
    measure(study)
    (copy,), (build,) = study.results.glob("store/copies/*"), study.results.glob("store/builds/*/*/source")
    assert (copy / "app.sh").samefile(build / "app.sh")
    assert ((copy / "notes").read_text(), (build / "notes").read_text()) == ("old\n", "old\nnew\n")


def test_a_damaged_binary_is_built_again(study):
    study.script()
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    measure(study)
    (binary,) = study.results.glob("store/builds/*/*/source/app")
    binary.write_text(binary.read_text().replace("echo", "exit"))
    study.edit("repeats: 3", "repeats: 4")
    (run,) = measure(study).values()
    assert (run.status, len(run.timed.times)) == ("ok", 4)


def test_results_are_written_again_if_they_are_damaged_or_the_study_has_moved(study):
    def are_current(folder):
        return bool(current_results(Progress(stored_plan(Store(folder)), Store(folder))))

    study.script()
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    measure(study)
    write_study_results(Store(study.folder))
    assert are_current(study.folder)
    moved = study.folder.rename(study.folder.with_name("moved"))
    assert not are_current(moved)
    moved.rename(study.folder)
    (study.results / "report.html").write_text("")
    assert not are_current(study.folder)


def test_a_home_that_cannot_be_written_does_no_harm(study):
    study.script()
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    study.env = {name: value for name, value in study.env.items() if name != "XDG_CACHE_HOME"} | {
        "HOME": "/proc/none"
    }
    study.snakemake()
    assert study.row()["status"] == "ok"
