"""Tables as spreadsheets and pandas write them are read, and an ambiguous one is refused with its cause."""

import numpy as np
import pandas as pd
import pytest

from sgg_core.errors import InputError
from sgg_core.formats import csv_table


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        return csv_table.read(tmp_path / "a.csv", ["name", "box"], ["x", "y"])

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\ncup,1.125,20\n",
        "name\tx\ty\ncup\t1.125\t20\n",
        "name;x;y\ncup;1,125;20,0\n",
        "name;x;y\ncup;1.125;20.0\n",
        'name,x,y\ncup,"1,125","20,0"\n',
        "name;x;y\ncup;1,125E+00;2E+01\n",
        '"Notes, if any",name,x,y\nnone,cup,1.125,20\n',
        "name;x;y;red, green, blue, or none\ncup;1,125;20,0;red\n",
        "sep=;\nMy results\n\n Name ; X ; Y \n cup ; 1,125 ; 20,0 \n;;\n",
    ],
)
def test_one_row_in_many_spellings(read, text):
    assert read(text).to_dict("records") == [{"name": "cup", "x": 1.125, "y": 20}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name,x,y\ncup,"1,024",20\n', "line 2, has '1,024' in the column x"),
        ("name;x;y\ncup;1.024;20\n", "line 2, has '1.024' in the column x"),
        ("name\tx\ty\ncup\t1.024\t0,5\n", "line 2, has '1.024' in the column x"),
        ('name,x,y\ncup,1.024,"0,5"\n', "line 2, has '1.024' in the column x"),
        ("name,x,y\ncup,1,2\ncup,0,5,3\n", "line 3, has more cells than the header"),
        ("name|x|y\ncup|1|2\n", "with commas, semicolons or tabs between them"),
        ("", "lacks the columns that are read"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("kind", [np.ndarray.tolist, np.asarray, list, tuple])
def test_a_column_of_boxes_as_pandas_writes_it(read, tmp_path, kind):
    table = read(pd.DataFrame({"name": ["cup"], "box": [kind(np.array([1, 20.5, 300, 4]))]}).to_csv())
    assert csv_table.lists(table["box"], 4, tmp_path).to_numpy().tolist() == [[1, 20.5, 300, 4]]
