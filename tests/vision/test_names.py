import pytest

from sgg_core.errors import InputError
from sgg_core.models.store import find_model
from sgg_core.vision.names import everyday_names, is_vg150, read_names, stand_ins


def test_the_bundled_models_know_a_stand_in_for_every_everyday_name():
    known, names = set(find_model().vocabulary.objects), everyday_names()
    assert len(names) > 300 and {"hot dog", "stove", "refrigerator"} <= set(names)
    assert all(map(is_vg150, known)) and all(set() < set(stand_ins(name)) <= known for name in names)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", "\ufeffstove\r\n\r\nhot dog \r\n"),
        ("names.csv", '"stove", "hot dog"\n'),
        ("names.json", '["stove", "hot dog"]'),
        ("names, mine", "stove\nhot dog"),
    ],
)
def test_a_file_of_names_is_read_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_names(tmp_path / name) == read_names(str(tmp_path / name)) == ("stove", "hot dog")


def test_a_list_that_cannot_be_is_refused(tmp_path):
    (tmp_path / "table.json").write_text('{"stove": 1}')
    (tmp_path / "wide.txt").write_text("stove", encoding="utf-16")
    for names, words in [
        (" , ", "No name"),
        ("gone.txt", "gone.txt cannot be opened"),
        (tmp_path / "table.json", "not a JSON list"),
        (tmp_path / "wide.txt", "not UTF-8"),
        ("x" * 5000, "characters in one name"),
    ]:
        with pytest.raises(InputError, match=words):
            read_names(names)
