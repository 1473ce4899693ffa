"""Which rebuilds count as another program."""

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
    assert measure(study)["e/cpu_serial"].times == first.times
    study.edit("level = 1", "level = 2", "app/level.f90")
    assert measure(study)["e/cpu_serial"].figures["level"].values == [2]
