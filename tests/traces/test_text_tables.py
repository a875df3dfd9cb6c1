"""CSV and its relatives, as people and programs really write them."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from handrail.errors import InvalidInput, LimitExceeded, TraceError
from handrail.traces import files, read_trace
from handrail.traces.limits import LIMITS

CLEAN = "x,y,action\n0.5,1200.25,left\n-1.5,2,right\n0.25,-3,left\n4,0.125,left\n"
STATES = [[0.5, 1200.25], [-1.5, 2], [0.25, -3], [4, 0.125]]
HEADER, BODY = CLEAN.split("\n", 1)


def played(trace):
    return [trace.action_names[code] for code in trace.actions]


SAME_TABLE = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces before quotes": CLEAN.replace("left", ' "left"'),
    "title": "Run of 3 March\nExported by the historian, version 2\n\n" + CLEAN,
    "padded title": "Run of 3 March,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "comments": "# settings: a, b\n" + CLEAN + "# stopped, by, hand\n# end\n",
    "header as a comment": "# " + CLEAN,
    "header repeated": CLEAN.replace("0.25,-3", HEADER + "\n0.25,-3"),
    "units": f"{HEADER}\nm,m/s,\n{BODY}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "letter case": CLEAN.replace("action", "ACTION").replace("0.125,left", "0.125,Left"),
    "pandas index": f",{HEADER}\n" + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.splitlines())),
    "row names from R": f"{HEADER}\n" + "".join(f"{i},{row}\n" for i, row in enumerate(BODY.splitlines())),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(read, form):
    trace = read(SAME_TABLE[form])
    assert trace.features == ("x", "y")
    assert trace.states.tolist() == STATES
    assert played(trace) == ["left", "right", "left", "left"]


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run/t.csv", CLEAN)
    assert read_trace(tmp_path / "t.zip").states.tolist() == STATES


def test_another_encoding_is_named_not_guessed(read):
    with pytest.raises(TraceError, match="--encoding"):
        read(CLEAN.encode("utf-16"))
    assert read(CLEAN.encode("utf-16"), encoding="utf-16").states.tolist() == STATES


def test_without_a_header_the_one_discrete_last_column_is_the_action(read):
    trace = read(BODY)
    assert (trace.features, trace.states.tolist()) == (("obs_0", "obs_1"), STATES)


def test_without_a_header_two_discrete_columns_are_a_question(read):
    text = "0.5,0.1,1,0\n0.25,0.2,0,1\n"
    with pytest.raises(TraceError, match=r"--action COLUMN \(one of: column_3, column_4, column_1"):
        read(text)
    trace = read(text, action="3", ignore=["4"])
    assert (trace.states.tolist(), played(trace)) == ([[0.5, 0.1], [0.25, 0.2]], ["1", "0"])


@pytest.mark.parametrize(
    "actions",
    [
        "1\n0\n1\n",
        "action\n1.0\n0.0\n1.0\n",
        "step,choice\n0,1\n1,0\n2,1\n",
        "0 1\n1 0\n0 1\n",
        "[1]\n[0]\n[1]",
    ],
)
def test_actions_in_a_second_file(read, tmp_path, actions):
    (tmp_path / "a.csv").write_text(actions)
    trace = read("0.1 0.2\n0.3 0.4\n0.5 0.6\n", actions_file=tmp_path / "a.csv")
    assert (trace.features, played(trace)) == (("obs_0", "obs_1"), ["1", "0", "1"])
    assert (trace.origin["file"], trace.origin["actions_file"]) == ("trace.csv", "a.csv")


def test_two_files_written_by_pandas(read, tmp_path):
    (tmp_path / "a.csv").write_text("0\n1\n1\n")
    trace = read("0,1\n0.1,0.2\n0.3,0.4\n", actions_file=tmp_path / "a.csv")
    assert (trace.states.tolist(), played(trace)) == ([[0.1, 0.2], [0.3, 0.4]], ["1", "1"])


@pytest.mark.parametrize("count", [1, 4])
def test_two_files_of_different_lengths_are_refused(read, tmp_path, count):
    (tmp_path / "a.csv").write_text("1\n" * count)
    with pytest.raises(TraceError, match=f"3 states but {count} in the file of actions"):
        read("0.1 0.2\n0.3 0.4\n0.5 0.6\n", actions_file=tmp_path / "a.csv")


@pytest.mark.parametrize(
    "form",
    [
        "[{} {}]",
        "[{}, {}]",
        '"[{}, {}]"',
        '"({}, {})"',
        '"[ {}\n  {} ]"',
        '"array([{}, {}], dtype=float32)"',
        "\"tensor([[{}, {}]], device='cuda:0')\"",
        '"[np.float32({}), np.float32({})]"',
        "{} {}",
    ],
)
def test_a_printed_vector_in_a_cell(read, form):
    rows = [
        f"{form.format(*state)},{row % 2},{form.format(*state[::-1])}\n" for row, state in enumerate(STATES)
    ]
    trace = read("state,action,next_state\n" + "".join(rows))
    assert (trace.features, trace.states.tolist()) == (("obs_0", "obs_1"), STATES)
    assert trace.next_states.tolist() == [state[::-1] for state in STATES]


def test_a_tuple_with_a_boolean(read):
    trace = read('obs,action\n"(14, 10, False)",1\n"(20, 1, True)",0\n')
    assert trace.states.tolist() == [[14, 10, 0], [20, 1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("obs,action\n[1 2],0\n[1 2],0\n[1 2 3],1\n", r"row 3 \(line 4\).*not 2 numbers"),
        ("obs,action\n[1 ... 2],0\n[1 ... 2],1\n", "print whole vectors"),
        (CLEAN + "1.5,2", "line 6 has 2 cells where the table has 3"),
        ("x;action\n1,234;0\n2,345;1\n", "'2,345' may have a decimal comma.*--decimal"),
        ("x,action\n1.5 bar,0\n2.5 bar,1\n3.5 bar,0\n", "'x' holds numbers with units"),
        ("x,x,action\n1,2,0\n", "'x' is among the features 2 times"),
        ("", "empty"),
        (HEADER, "empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
    ],
)
def test_bad_text_gets_one_line(read, text, message):
    with pytest.raises(TraceError, match=message) as raised:
        read(text)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(("mark", "value"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_it(read, mark, value):
    assert read("x;action\n1,234;0\n", decimal=mark).states.tolist() == [[value]]


def test_categories_and_missing_values(read):
    trace = read("x,mode,open,action\n1.5,auto,true,none\n?,none,FALSE,up\nNone,,,up\ninf,auto,True,up\n")
    assert trace.categories == {"mode": ("auto", "none")}
    np.testing.assert_equal(trace.states, [[1.5, 0, 1], [np.nan, 1, 0], [np.nan] * 3, [np.nan, 0, 1]])
    assert trace.action_names == ("none", "up")


def test_categorical_keeps_text_as_written(read):
    trace = read("zone,action\n01,a1\n1,a2\n10,a1\n", categorical=["Zone"])
    assert trace.categories == {"zone": ("01", "1", "10")}


@pytest.mark.parametrize("strays", [1, 60])
def test_a_stray_word_is_reported_and_never_makes_categories(read, strays):
    cells = [f"{row}.5" for row in range(30)] + ["Bad Input"] * strays + ["7.5"]
    text = "Plant 4\n\nflow,action\n" + "".join(f"{cell},1\n" for cell in cells)
    with pytest.raises(TraceError, match=r"row 31 \(line 34\): 'flow' holds numbers but has 'Bad Input'"):
        read(text)
    trace = read(text, missing=["bad input", "7.5"])
    assert not trace.categories
    assert np.isnan(trace.states[:, 0]).tolist() == [False] * 7 + [True] + [False] * 22 + [True] * (
        strays + 1
    )


def test_a_stray_word_does_not_matter_in_a_column_that_is_left_out(read):
    assert read("x,y,action\n1,2,0\n3,oops,1\n4,5,1\n", ignore=["y"]).features == ("x",)


def test_blocks_join_up(read, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 500)
    late = ["" if row < 300 else "b" if row % 2 else "a" for row in range(600)]
    rows = [f'"[{row}.5\n 1]",{late[row]},{row % 3}\n' for row in range(600)]
    trace = read("position,late,action\n" + "".join(rows))
    np.testing.assert_equal(trace.states[:, 0], np.arange(600) + 0.5)
    np.testing.assert_equal(trace.states[:, 2], [np.nan] * 300 + [0, 1] * 150)
    rows[555] = '"[oops 1]",a,1\n'
    with pytest.raises(TraceError, match=r"row 556 \(line 1112\)"):
        read("position,late,action\n" + "".join(rows))


def test_orange_declares_types_and_the_class(read):
    trace = read(
        "name\tlegs\tmass\tsize\tkind\tw\nstring\td\tc\tsmall big\td\tc\nmeta\t\t\t\tclass\tweight\n"
        "ant\t6\t0.1\tsmall\tinsect\t1\nelk\t4\t?\tbig\tmammal\t2\n",
        "zoo.tab",
    )
    assert trace.categories == {"legs": ("4", "6"), "size": ("big", "small")}
    np.testing.assert_equal(trace.states, [[1, 0.1, 1], [0, np.nan, 0]])
    assert played(trace) == ["insect", "mammal"]


def test_orange_with_a_header_of_one_row(read):
    trace = read("mS#name\tD#legs\tC#mass\tcD#kind\nant\t6\t0.1\tinsect\n", "zoo.tab")
    assert (trace.features, trace.action_names) == (("legs", "mass"), ("insect",))


def test_limits_hold_after_decompression(read, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    packed = gzip.compress((CLEAN + BODY * 1000).encode())
    assert len(packed) < 1000
    with pytest.raises(LimitExceeded, match="past the limit of 10,000"):
        read(packed)


def test_a_line_without_end_is_refused(read):
    with pytest.raises(LimitExceeded, match="bytes in a line"):
        read(gzip.compress(b"1" * 2**23, 1))


@pytest.mark.parametrize("option", [{"separator": "::"}, {"decimal": ";"}, {"encoding": "klingon"}])
def test_bad_options_are_named(read, option):
    with pytest.raises(InvalidInput, match=f"--{next(iter(option))}"):
        read(CLEAN, **option)


def test_orange_below_a_title_and_with_no_flags(read):
    trace = read("Survey\n\nlegs\tmass\taction\nd\tc\td\n\t\t\n6\t0.1\trun\n4\t2\twalk\n", "zoo.tab")
    assert (trace.categories, played(trace)) == ({"legs": ("4", "6")}, ["run", "walk"])


def test_a_stray_word_among_episode_numbers_makes_no_episode(read):
    with pytest.raises(TraceError, match=r"row 2 .*'episode' holds numbers but has '#REF!'"):
        read("episode,x,action\n1,0.5,0\n#REF!,0.1,1\n2,0.2,0\n")


def test_spellings_that_were_merged_are_reported(read):
    trace = read("mode,action\nauto,0\nAUTO,1\nauto.,1\nauto,1\nA,0\na,0\n")
    assert trace.categories == {"mode": ("A", "a", "auto")}
    assert trace.origin["notes"] == ["mode: read AUTO as auto, auto. as auto; --categorical keeps them apart"]


def test_columns_that_pandas_numbered_bind_by_position(read):
    assert read(",0,1,action\n0,0.5,0.1,1\n1,0.2,0.3,0\n").features == ("obs_0", "obs_1")


def test_printed_scalars_are_numbers_but_an_accountants_brackets_are_not(read):
    assert played(read("x,action\n0.5,np.int64(1)\n0.2,0\n0.1,1\n0.3,tensor([0])\n0.4,0\n")) == list("10100")
    with pytest.raises(TraceError, match=r"'\(0\.5\)'"):
        read("x,action\n(0.5),0\n(0.2),1\n0.1,0\n")
