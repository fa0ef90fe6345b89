import pytest

from sgg_core.errors import InputError
from sgg_core.vision.names import read_names


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("name", ["names.csv", "names.txt"])
def test_a_second_column_never_becomes_names(tmp_path, separator, name):
    (path := tmp_path / name).write_text(f"kettle{separator}\nsink{separator}seen twice\n")
    with pytest.raises(InputError, match="is a table, since line 2 has several cells"):
        read_names(path)


@pytest.mark.parametrize("content", ["kettle,,\n,,\nsink,,\n", ";kettle\r\n;sink\r\n", "kettle;sink\n\n"])
def test_one_column_or_one_line_is_read_whatever_empty_cells_surround_it(tmp_path, content):
    (path := tmp_path / "names.csv").write_bytes(content.encode())
    assert read_names(path) == ("kettle", "sink")
