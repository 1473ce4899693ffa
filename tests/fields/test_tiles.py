"""One file for each rank."""

import itertools

import numpy as np
import pytest

from tests.fields.made import changed, field, netcdf

A = field(3, 8, 12)
X, Y = np.arange(12) / 2, -np.arange(8.0)


def tiles(style, across, down, values=A, halo=0, name="out_{:04}.nc", time=0, leave=None):
    """Its halos hold stale values."""
    files = {}
    for rank, (j, i) in enumerate(
        each for each in itertools.product(range(down), range(across)) if each != leave
    ):
        inner = [
            (at * size // count, (at + 1) * size // count)
            for at, size, count in ((i, 12, across), (j, 8, down))
        ]
        (x0, x1), (y0, y1) = (
            (max(a - halo, 0), min(b + halo, size)) for (a, b), size in zip(inner, (12, 8), strict=True)
        )
        own = np.s_[:, slice(*inner[1]), slice(*inner[0])]
        variables = {
            "time": time + np.arange(3.0),
            "a": changed(values * 0, own, values[own])[:, y0:y1, x0:x1],
        }
        about, total = {}, across * down - bool(leave)
        if style == "nemo":
            about = {"number_total": total, "size_global": [12, 8], "position_first": [x0 + 1, y0 + 1]}
            about |= {
                "halo_size_start": [halo, halo],
                "halo_size_end": [halo, halo],
                "dimensions_ids": [3, 2],
            }
            about = {f"DOMAIN_{key}": value for key, value in about.items()}
        elif style == "fms":
            about = {"NumFilesInSet": total}
            variables["x"] = ("x",), X[x0:x1], {"domain_decomposition": [1, 12, x0 + 1, x1]}
            variables["y"] = ("y",), Y[y0:y1], {"domain_decomposition": [1, 8, y0 + 1, y1]}
        elif style == "coordinates":
            variables |= {"x": (("x",), X[x0:x1]), "y": (("y",), Y[y0:y1])}
        files[name.format(rank)] = netcdf(about=about, **variables)
    return files


@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("nemo", {}),
        ("nemo", {"halo": 1}),
        ("fms", {"name": "out.nc.{:04}"}),
        ("coordinates", {}),
        ("coordinates", {"halo": 1}),
    ],
    ids=str,
)
def test_tiles_that_carry_their_place_are_joined(bench, small_blocks, style, options):
    whole = tiles(style, 1, 1, name="out.nc")
    assert bench.reason(tiles(style, 3, 2, **options), whole) == ""
    assert bench.reason(tiles(style, 1, 4, **options), tiles(style, 2, 2, **options)) == ""
    wrong = tiles(style, 3, 2, changed(A, (1, 5, 9), 7), **options)
    assert "in step 2 at x 10, y 6: it is 7.0" in bench.reason(wrong, whole)


@pytest.mark.parametrize("name", ["out_t{step}_{{}}.nc", "out_{{}}_t{step}.nc"])
@pytest.mark.parametrize("style", ["nemo", "coordinates"])
def test_files_for_each_rank_and_time_are_joined_by_time(bench, style, name):
    def series(across, later):
        first = tiles(style, across, 2, name=name.format(step=1))
        return first | tiles(style, across, 2, later, name=name.format(step=2), time=3)

    assert "in step 5 (" in bench.reason(series(2, changed(A, (1, 5, 9), 7)), series(1, A))


def test_a_tile_of_land_may_be_left_out_but_none_may_be_lost(bench):
    whole = tiles("nemo", 1, 1)
    assert bench.reason(tiles("nemo", 3, 2, leave=(0, 1)), whole) == ""
    assert "only 5 of the 6 tiles" in bench.reason(dict(list(tiles("nemo", 3, 2).items())[1:]), whole)
    assert "The run wrote 5 files" in bench.reason(
        tiles("coordinates", 3, 2, leave=(0, 1)), tiles("coordinates", 1, 1)
    )


@pytest.mark.parametrize(("ours", "theirs"), [((2, 2), (1, 1)), ((1, 1), (2, 1)), ((1, 2), (2, 1))])
def test_tiles_without_a_place_are_not_judged_against_another_split(bench, ours, theirs):
    match = bench.match(tiles("", *ours), tiles("", *theirs))
    assert match.fault is None
    assert "its files do not say where they lie" in match.unjudged


def test_tiles_without_a_place_are_judged_against_the_same_split(bench):
    assert "out_0003.nc" in bench.reason(tiles("", 2, 2, changed(A, (1, 5, 9), 7)), tiles("", 2, 2))


def test_a_sum_for_each_rank_is_not_judged_against_other_ranks(bench):
    match = bench.match(bench.output({"out0": "sum 1", "out1": "sum 2"}, ranks=2), {"out0": "sum 3"})
    assert (match.fault, "split among the ranks" in match.unjudged) == (None, True)
