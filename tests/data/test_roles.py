"""Which columns become features, labels, groups and times."""

import numpy as np
import pandas as pd
import pytest

from softcomp import data


@pytest.fixture
def sheet(tmp_path):
    def sheet(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return data.read_sheet(tmp_path / "t.csv", **options)

    return sheet


def cohort():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "": range(40),
            "case": random.permutation(40) + 100,
            "sampleID": random.integers(0, 10**6, 40),
            "file": [f"r{i}.wav" for i in range(40)],
            "Subject ID": np.repeat(range(10), 4),
            "seen": pd.date_range("2024-01-01", periods=40),
            "site": "here",
            "Heart rate (bpm)": random.integers(50, 90, 40),
            "NO": random.random(40),
            "lipid": random.integers(0, 10**6, 40),
            "sex": random.choice(["f", "m"], 40),
            "Label": [0, 1, 1, None] * 10,
        }
    )


def test_identifiers_are_never_features_and_the_subject_groups_the_folds(sheet):
    table = data.labelled(sheet(cohort()))
    assert list(table.table) == ["Heart rate (bpm)", "NO", "lipid", "sex"]
    assert table.labels.tolist() == [0, 1, 1] * 10
    assert table.groups.tolist() == np.repeat(range(10), 3).tolist()
    assert "rows 5, 9, 13" in table.notes[1]
    assert "'Subject ID' names the subject" in table.notes[2]
    assert table.report["used as"].str.startswith("left out").sum() == 6


def test_group_none_and_drop(sheet):
    table = data.labelled(sheet(cohort()), "LABEL ", "None", ["heart_rate", "Sex"])
    assert table.groups is None
    assert list(table.table) == ["NO", "lipid"]


def test_a_fault_matters_only_in_a_column_that_is_used(sheet):
    table = cohort().astype({"lipid": object})
    table.loc[4, "lipid"] = "oops"
    faulty = sheet(table)
    with pytest.raises(data.TableError, match="'oops' in row 6"):
        data.labelled(faulty)
    assert "lipid" not in data.labelled(faulty, drop=["lipid"]).table


def test_terms_are_for_the_fuzzy_chapter_alone(sheet):
    mixed = sheet("a,label\n1.5,x\nhigh,y\n2.5,x")
    assert data.labelled(mixed, terms=True).table["a"].tolist() == [1.5, "high", 2.5]
    with pytest.raises(data.TableError, match="'high' in row 3 is not a number"):
        data.labelled(mixed)


def test_a_wrong_name_gets_the_nearest(sheet):
    with pytest.raises(data.TableError, match=r"no target column 'lable'\. Did you mean 'Label'"):
        data.labelled(sheet(cohort()), "lable")


def test_a_second_file_is_matched_by_name(sheet):
    new = data.same_features(sheet("B ,other,a\n1,2,3"), ["A", "b"])
    assert new.table.to_dict("list") == {"A": [3], "b": [1]}


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("Time (s)", ["0", "30", "60"]),
        ("time [min]", ["0", "0.5", "1"]),
        ("time", ["23:59:30", "00:00:00", "00:00:30"]),
        ("time", ["05/03/2024 10:00:00", "05/03/2024 10:00:30", "05/03/2024 10:01:00"]),
        (
            "time",
            ["2024-03-31T01:59:30+01:00", "2024-03-31T03:00:00+02:00", "2024-03-31T01:00:30Z"],
        ),
        ("time", ["00:00.0", "00:30.0", "01:00.0"]),
    ],
)
def test_a_time_column_becomes_seconds(sheet, name, times):
    read = sheet(pd.DataFrame({name: times, "Y": [1.5, 2, 3]}))
    table = data.measurements(read, "time", {"output": "y"}).table.drop(columns="series")
    assert table.to_dict("list") == {"time": [0, 30, 60], "output": [1.5, 2, 3]}


def test_a_stopwatch_is_not_taken_for_hours(sheet):
    text = "time,y\n00:00,1\n00:30,2\n01:00,3"
    with pytest.raises(data.TableError, match="two ways"):
        data.measurements(sheet(text), "time", {"y": "y"})
    told = data.measurements(sheet(text, time_format="%M:%S"), "time", {"y": "y"})
    assert told.table["time"].tolist() == [0, 30, 60]
