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
    whole, coast = tiles("nemo", 1, 1), changed(A, np.s_[:, :4, 4:8], 0)
    for style in ("nemo", "fms", "coordinates"):
        holed, full = tiles(style, 3, 2, coast, leave=(0, 1)), tiles(style, 1, 1, coast)
        assert bench.reason(holed, full) == bench.reason(full, holed) == bench.reason(holed, holed) == ""
    assert (
        "the run has no tile where REF has values"
        in bench.match(tiles("nemo", 3, 2, leave=(0, 1)), whole).unjudged
    )
    assert (
        "REF has no tile where the run has values"
        in bench.match(whole, tiles("nemo", 3, 2, leave=(0, 1))).unjudged
    )
    assert "only 5 of the 6 tiles" in bench.reason(dict(list(tiles("nemo", 3, 2).items())[1:]), whole)
    assert "the run has no tile where REF has values" in bench.reason(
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


@pytest.mark.parametrize(("ours", "theirs"), [((2, 2), (4, 1)), ((3, 2), (1, 1))])
def test_nor_are_those_with_halos(bench, ours, theirs):
    sides = (bench.output(tiles("", *each, halo=1), ranks=each[0] * each[1]) for each in (ours, theirs))
    assert "its files do not say where they lie" in bench.match(*sides).unjudged


@pytest.mark.parametrize("ranks", [1, 2])
def test_raw_tiles_of_one_size_may_still_be_split_otherwise(bench, ranks):
    def match(values, axis):
        def halves(values, axis):
            parts = np.split(values, 2, axis)
            return bench.output({f"out{rank}": each.copy() for rank, each in enumerate(parts)}, ranks)

        return bench.match(halves(values, axis), halves(A[0], 0), {"rtol": 1e-9}, type="float64")

    assert "its files do not say where they lie" in match(A[0] + 1e-12, 1).unjudged
    assert match(A[0] + 1e-3, 1).fault
    assert match(changed(A[0], np.s_[5, 2:4], 1.5), 0).fault


def test_a_shifted_field_in_a_file_for_each_time_is_wrong(bench):
    ours, theirs = ({f"out{step}": each[step] for step in range(3)} for each in (np.roll(A, 1, 2), A))
    assert bench.reason(ours, theirs, type="float64")


FACES = field(3, 9, 13)


def c_grid(across, down, change=lambda rank, variables: None):
    """As MITgcm writes them: each tile has the faces on both of its sides."""
    files = {}
    for rank, (j, i) in enumerate(itertools.product(range(down), range(across))):
        x, y = (
            np.arange(at * size // n, (at + 1) * size // n) for at, size, n in ((i, 12, across), (j, 8, down))
        )
        xp, yp = (np.append(each, each[-1] + 1) for each in (x, y))
        axes = {"X": x + 0.5, "Xp1": xp * 1.0, "Y": y + 0.5, "Yp1": yp * 1.0, "time": np.arange(3.0)}
        variables = {name: ((name,), values) for name, values in axes.items()}
        for name, along, (rows, columns) in [
            ("Eta", ("Y", "X"), (y, x)),
            ("U", ("Y", "Xp1"), (y, xp)),
            ("V", ("Yp1", "X"), (yp, x)),
            ("vorticity", ("Yp1", "Xp1"), (yp, xp)),
        ]:
            variables[name] = ("time", *along), FACES[:, rows][:, :, columns]
        change(rank, variables)
        files[f"out.0000000000.t{rank + 1:03}.nc"] = netcdf(**variables)
    return files


def adding(name, tile, index, error):
    def change(rank, variables):
        if rank == tile:
            variables[name][1][index] += error

    return change


@pytest.mark.parametrize("split", [(2, 1), (1, 2), (3, 2), (5, 3), (12, 1)], ids=str)
def test_tiles_of_a_c_grid_are_joined(bench, small_blocks, split):
    assert bench.reason(c_grid(*split), c_grid(1, 1)) == bench.reason(c_grid(2, 2), c_grid(*split)) == ""
    for name in ("Eta", "U", "V", "vorticity"):
        assert f"{name} first differs" in bench.reason(c_grid(*split, adding(name, 1, ..., 5)), c_grid(1, 1))


def test_both_copies_of_a_shared_face_count(bench):
    def match(tile, column, error):
        return bench.match(c_grid(2, 1, adding("U", tile, np.s_[..., column], error)), c_grid(1, 1))

    assert "U first differs too much in step 1 at Xp1 7, Y 1" in match(1, 0, 5).fault.reason
    assert "at Xp1 13, Y 1" in match(1, -1, 5).fault.reason
    assert match(0, -1, 5).unjudged.startswith("Two tiles disagree about a face that they share")
    left_blank = match(0, -1, -FACES[:, :8, 6])
    assert (left_blank.fault, left_blank.unjudged) == (None, "")


def test_the_coordinates_of_a_shared_face_may_differ_by_rounding(bench):
    assert bench.reason(c_grid(2, 1, adding("Xp1", 1, 0, 1e-12)), c_grid(1, 1), {"rtol": 1e-10}) == ""


@pytest.mark.parametrize("factor", [1, 0])
def test_a_variable_whose_faces_have_no_coordinate_is_unjudged_and_the_others_are_not(bench, factor):
    def split(across, error=0, name="Eta"):
        def change(rank, variables):
            del variables["Xp1"], variables["vorticity"]
            variables["U"][1][...] *= factor
            adding(name, 1, (2, 3, 4), error)(rank, variables)

        return c_grid(across, 1, change)

    assert "each has values of its own for U." in bench.match(split(2), split(1)).unjudged
    assert "Eta first differs" in bench.reason(split(2, 5), split(1))
    assert bench.reason(split(2), split(2)) == ""
    assert "U" in bench.reason(split(2, 5, "U"), split(2))


def test_a_number_in_each_tile_is_not_taken_from_the_first_alone(bench):
    def split(across, *totals):
        return c_grid(across, 1, lambda rank, variables: variables.update(total=((), totals[rank])))

    assert bench.reason(split(2, 6.0, 6.0), split(1, 6.0)) == ""
    assert "total first differs" in bench.reason(split(2, 6.0, 7.0), split(2, 6.0, 8.0))
    for totals in ((6.0, 7.0), (3.0, 3.0)):
        assert "values of its own for total" in bench.match(split(2, *totals), split(1, 6.0)).unjudged
    assert bench.reason(split(2, 1.0, 2.0), split(1, 6.0), ignore=["total"]) == ""


def test_a_tile_in_other_units_is_not_joined(bench):
    def split(across, *units):
        def change(rank, variables):
            variables["U"] = (*variables["U"], {"units": units[rank]})

        return c_grid(across, 1, change)

    assert bench.match(split(2, "m/s", "cm/s"), split(1, "m/s")).unjudged
