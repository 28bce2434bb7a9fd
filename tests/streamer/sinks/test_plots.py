import pytest

from tests.support import call


@pytest.mark.parametrize(
    "command", [["mood"], ["trend", "ice cream", "$x_$"], ["cycles", "full moon"]], ids=lambda command: command[0]
)
def test_plots(town, tmp_path, command):
    for name, start in (("chart.png", b"\x89PNG"), ("chart.svg", b"<?xml")):
        call(*command, "--db", town, "--plot", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
