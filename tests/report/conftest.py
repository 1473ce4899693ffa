import pytest


@pytest.fixture
def blank_charts(monkeypatch):
    """Skips matplotlib for tests that do not look at the pictures. Returns the stems that were drawn."""
    drawn = []

    def draw(chart):
        drawn.append(chart.stem)
        return {"svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>', "pdf": b"%PDF"}

    monkeypatch.setattr("perfsweep.report.charts.drawing.draw", draw)
    return drawn
