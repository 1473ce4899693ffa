"""Macros, conditions and included files."""

import pytest

from perfsweep.fortran.source.uncompiled import given_macros, read_statements
from tests.fortran.sources import folder, loops, outline, routines, step
from tests.tools import needs

pytestmark = needs("gfortran")

LOOP_MACROS = """\
#define DO_2D(L, R) DO jj = 1-(L), nj+(R) ; \\
                    DO ji = 1-(L), ni+(R)   /* a tile */
#  define END_2D END DO ; END DO
"""
CHOICE = """\
#if 0
never
#elif N > 2 && !defined(SLOW)
large
#  ifndef SLOW
fast
#  endif
#elif defined N
small
#else
none
#endif
"""


@pytest.fixture
def kept(tmp_path):
    def texts(text, macros=None, keep="given", **files):
        sources = folder(tmp_path, {"a.F90": text} | {f"{name}.h": each for name, each in files.items()})
        return [each.text for each in read_statements(sources, "a.F90", macros or {}, every=keep == "every")]

    return texts


def test_the_macros_of_a_command():
    command = 'make FLAGS="-DUSE_ACC -D N=3" -C my-Dir -DCMAKE_Fortran_FLAGS=-Dkey_qco'
    assert given_macros(command) == {"USE_ACC": "1", "N": "3", "CMAKE_Fortran_FLAGS": "1", "key_qco": "1"}


@pytest.mark.parametrize(
    ("macros", "keep", "lines"),
    [
        ({}, "given", "none"),
        ({"N": "3"}, "given", "large fast"),
        ({"N": "2"}, "given", "small"),
        ({"N": "3", "SLOW": "1"}, "given", "small"),
        ({}, "every", "large fast small none"),
    ],
)
def test_conditions(kept, macros, keep, lines):
    assert kept(CHOICE, macros, keep) == lines.split()


@pytest.mark.parametrize(
    ("line", "expanded"),
    [
        ("s = TWICE(a//b) // N", "s=a//b//a//b//3"),
        ("x = N ! it's in src/*.F90", "x=3"),
        ("call NAME(sum)", "callsum_3"),
        ("#undef N\nx = N", "x=n"),
    ],
)
def test_expansion_leaves_fortran_alone(kept, line, expanded):
    assert kept(f"#define TWICE(x) x//x\n#define NAME(x) x/**/_3\n{line}", {"N": "3"}) == [expanded]


@pytest.mark.parametrize("damage", ["#endif", "#else", "#define", "#define F(", "#if 1 +\n#endif", "#undef"])
def test_a_malformed_directive_is_passed_over_in_silence(kept, damage, capfd):
    assert kept(f"{damage}\nx = 1") == ["x=1"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("keep", ["given", "every"])
def test_a_file_that_includes_itself_comes_to_an_end(kept, keep):
    assert kept('#include "b.h"\n#include <b.h>\nX', keep=keep, b='#define X y\n#include "b.h"') == ["y"]


def test_loop_macros_of_an_included_file_keep_their_lines(tmp_path):
    text = '#  include "loops.h90"\n' + step("DO_2D(0, 1)\nt(ji, jj) = 0\nEND_2D")
    files = {"a/loops.h90": "", "ocean/loops.h90": LOOP_MACROS, "ocean/step.F90": text}
    found = folder(tmp_path, files).outline("ocean/step.F90", {})
    assert loops(found) == [(3, 5, "jj"), (3, 5, "ji")]
    assert routines(found) == [("", "step", 2, 6)]


def test_an_included_routine_is_found_in_its_own_file(tmp_path):
    module = 'module m\ninterface s\nmodule procedure step\nend interface\ncontains\n#include "s.h90"\nend\n'
    sources = folder(tmp_path, {"m.F90": module, "s.h90": step("x = 1")})
    assert [(file, each.first) for file, each in sources.routines("step", {})] == [("s.h90", 1)]


@pytest.mark.parametrize("name", ["../outside.h", "{path}/outside.h", "link.h"])
def test_nothing_outside_the_folder_is_included(tmp_path, name):
    (tmp_path / "outside.h").write_text("do i = 1, n\nend do\n")
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "link.h").symlink_to(tmp_path / "outside.h")
    assert loops(outline(tmp_path / "src", step(f'#include "{name.format(path=tmp_path)}"'))) == []


def test_code_under_a_macro_that_only_the_makefile_knows_is_found(tmp_path):
    headers = "#ifdef NESTED\nsubroutine step()\n#else\nsubroutine step(k)\n#endif"
    text = f"module m\n#ifdef HIDDEN\ncontains\n{headers}\ndo i = 1, n\nend do\nend subroutine\n#endif\nend\n"
    found = outline(tmp_path, text)
    assert (routines(found)[0], loops(found)) == (("m", "step", 5, 11), [(9, 10, "i")])


def test_a_routine_whose_branches_do_not_fit_together_is_found_once(tmp_path):
    headers = "#ifdef NESTED\nsubroutine step()\ninteger k\n#else\nsubroutine step(k)\ninteger k\n#endif"
    hidden = f"{headers}\nif (a) then\nx = 1\nendif\nend subroutine step\nsubroutine mix\nend subroutine mix"
    for opening, closing, first in (("#ifdef HIDDEN", "#endif", 6), ("", "", 9)):
        found = outline(
            tmp_path / str(first),
            f"module m\n{opening}\nprivate\ncontains\n{hidden}\n{closing}\nend module m\n",
        )
        assert routines(found) == [("m", "step", first, 15), ("m", "mix", 16, 17)]


def test_branches_that_each_open_a_block_hide_no_later_routine(tmp_path):
    body = "#ifdef NEW\nif (a) then\n#else\nif (b) then\n#endif\nx = 1\nendif"
    hidden = f"subroutine step\n{body}\nend subroutine step\nsubroutine mix\nreal y\nend subroutine mix"
    found = outline(tmp_path, f"module m\ncontains\n#ifdef HIDDEN\n{hidden}\n#endif\nend module m\n")
    assert routines(found) == [("m", "step", 4, 12), ("m", "mix", 13, 15)]


def test_the_given_macros_choose_between_two_headers(tmp_path):
    text = step("#ifdef ROWS\ndo i = 1, n\n#else\ndo j = 1, n\n#endif\nend do")
    sources = folder(tmp_path, {"a.F90": text})
    assert loops(sources.compiled("a.F90", {"ROWS": "1"})) == [(3, 7, "i")]
    assert loops(sources.compiled("a.F90", {})) == [(5, 7, "j")]
