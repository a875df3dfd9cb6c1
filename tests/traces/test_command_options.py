from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from handrail.errors import InvalidInput
from handrail.traces import ReadOptions, read_trace
from handrail_cli.trace_options import describe_reading, with_read_options

app = typer.Typer()


@app.command()
@with_read_options
def show(path: Path, reading: ReadOptions, action: str = typer.Option("", "--own")):
    trace = read_trace(path, reading)
    print(action, *describe_reading(trace.origin, len(trace)), sep="\n")


def test_a_command_gets_the_options_and_says_how_it_read(tmp_path):
    (path := tmp_path / "plant.csv").write_text(
        "time,TIC-101.PV,TIC-101.SP,spare,OP\n1,20.5,21,0,-0.7\n2,22,21,0,0.7\n"
    )
    options = "--own mine --action op --ignore spare --action-bins -0.5,0.5 --action-names cool,hold,heat"
    assert CliRunner().invoke(app, [str(path), *options.split()]).output.splitlines() == [
        "mine",
        "Read 2 rows from plant.csv",
        "  features: TIC-101.PV, TIC-101.SP",
        "  action:   OP (cool, hold, heat)",
        "  episode:  none, so blocks of consecutive rows are held out",
        "  bins:     cool < -0.5 <= hold < 0.5 <= heat",
        "  left out: time (timestamp)",
        "  left out: spare (ignored)",
    ]


def test_bins_that_are_neither_a_count_nor_edges():
    with pytest.raises(InvalidInput, match="--action-names"):
        CliRunner().invoke(app, ["x.csv", "--action-bins", "low,high"], catch_exceptions=False)


def test_an_origin_from_elsewhere_gives_just_the_rows():
    assert describe_reading({"run": "r1"}, 1200) == ["Read 1,200 rows"]
