"""Aliases: their file, what they change, their draft, and what each is worth."""

from dataclasses import replace

import pytest

from sgg_core import InputError, Protocol, draft_aliases, export, open_run, save_predictions
from sgg_core.analysis import alias_draft
from sgg_core.analysis.alias_worth import alias_worth
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats.aliases import read_aliases
from tests.formats import writers
from tests.formats.test_responses import R1_SGG
from tests.formats.test_triplet_lists import TEST, TRAIN, listed, ranks, write
from tests.support import cli, cli_json, needs_data
from tests.vision.support import or_skip

HEADER = "kind,name,means,inverse\n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, test=TEST)


def saved(folder, text, name="aliases.csv"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def reworded(folder, shift=3):
    """Right answers, in which a man is a "Young-Man" as a subject, a cup is "cups", and "on" is turned round."""
    images = listed(TEST, shift=shift)
    for each in (each for image in images for each in image["triplets"]):
        each["subject"] = each["subject"].replace("man", "Young-Man")
        each |= {end: each[end].replace("cup", "cups") for end in ("subject", "object")}
        if each["predicate"] == "on":
            each |= {
                "predicate": "Carried_By",
                "subject": each["object"],
                "subject_box": each["object_box"],
                "object": each["subject"],
                "object_box": each["subject_box"],
            }
    return write(folder / "said.jsonl", images)


LINES = HEADER + "object,young man,man,\nobject,cups,Cup,no\npredicate,carried by,on,yes\nobject,yeti,man,\n"


@pytest.mark.parametrize("shift", [0, 3])
def test_the_result_is_that_of_the_clean_list_and_names_the_file(tmp_path, data, shift):
    said, aliases = reworded(tmp_path, shift), saved(tmp_path, LINES)
    clean = open_run(data, predictions=write(tmp_path / "clean.jsonl", listed(TEST, shift=shift)))
    plain = open_run(data, predictions=said).evaluate()
    assert plain.headline["R"] < 50 and plain.provenance.pairs_given == (shift == 0)
    run = open_run(data, predictions=said, aliases=aliases)
    exports = [export(run.evaluate(), tmp_path / name)[0] for name in ("b.npz", "b.jsonl")]
    for each in (run, *(open_run(data, predictions=path) for path in exports)):
        result = each.evaluate().result()
        assert (each.mode, result.metrics) == (clean.mode, clean.evaluate().result().metrics)
        assert (result.to_dict()["aliases"], result.to_dict()["names_aliased"]) == ("aliases.csv", 3)
        assert "The aliases in aliases.csv changed 3 names of the predictions." in str(result)


def test_an_edit_of_the_file_changes_the_result(tmp_path, data):
    said = reworded(tmp_path)
    recalls = [
        open_run(data, predictions=said, aliases=saved(tmp_path, text)).evaluate().headline["R"]
        for text in (LINES, LINES.replace("on,yes", "on,no"), LINES)
    ]
    assert recalls[0] == recalls[2] == 100 > recalls[1]


@pytest.mark.parametrize("own_truth", [False, True])
def test_one_step_and_never_the_ground_truth(tmp_path, data, own_truth):
    images, swap = listed(TEST, shift=3), {"cup": "man", "man": "cup", "on": "near", "near": "on"}
    for each in (each for image in images for each in image["triplets"]):
        each |= {key: swap.get(each[key], each[key]) for key in ("subject", "predicate", "object")}
    said = write(tmp_path / "a.jsonl", images)
    if own_truth:
        (said,) = export(open_run(data, predictions=said).evaluate(), tmp_path / "a.npz")
    aliases = saved(
        tmp_path, HEADER + "object,cup,man\nobject,man,cup\npredicate,on,near\npredicate,near,on\n"
    )
    assert ranks(open_run(None if own_truth else data, predictions=said, aliases=aliases), True) == [0, 1] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "object,cups,cup\nobject,Cups,man\n", "line 3, gives 'Cups' another meaning than line 2"),
        (HEADER + "predicate,atop,on,yes\n\npredicate,atop,on\n", "line 4, gives 'atop' another meaning"),
        (
            HEADER + "object,cups,cup\nobject,yeti,ape\n",
            "line 3, says that 'yeti' means 'ape', but the dataset has no",
        ),
        (HEADER + "object,cups,on\n", "has no such object"),
        (HEADER + "object,cups,cup,yes\n", "line 2, makes the object 'cups' inverse"),
        (HEADER + "thing,cups,cup\n", "line 2, has 'thing' in the column kind"),
        (HEADER + "predicate,atop,on,maybe\n", "line 2, has 'maybe' in the column inverse"),
        ("use,kind,name,means\n,object,cups,cup\n", "line 2, has nothing in the column use"),
        ("use,kind,name,means\nyes,object,cups,\n", "line 2, is in use, so it needs both"),
        ("name,means\ncups,cup\n", "no column called kind"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, data, text, cause):
    refusal = cli(
        "evaluate", "--data", data, "--predictions", reworded(tmp_path), "--aliases", saved(tmp_path, text)
    )
    assert refusal.exit_code == 1 and cause in refusal.stderr


def test_as_a_spreadsheet_saves_it(tmp_path):
    text = "My aliases\r\nUse;Kind;Name;Means;Inverse;Remark\r\n"
    text += "TRUE;Object;'=cups;cup;FALSE;ok\r\nNo;object;a;b\r\n;;;;;\r\n"
    (path := tmp_path / "a.csv").write_bytes(text.encode("utf-16"))
    assert [(line.use, line.name, line.means) for line in read_aliases(path).lines] == [
        (True, "=cups", "cup"),
        (False, "a", "b"),
    ]


def test_probabilities_take_what_is_exact_and_refuse_the_rest(tmp_path):
    run, path = open_run("simulated:100"), tmp_path / "a.npz"
    known = run.vocabulary
    own = Vocabulary(
        *(
            tuple({"man": "fellow", "on": "atop"}.get(name, name) for name in names)
            for names in (known.objects, known.predicates)
        )
    )
    save_predictions(path, run.trial().scores, run.scenes().file_names, vocabulary=own)
    exact = HEADER + "object,fellow,man\npredicate,atop,on\n"
    found = open_run("simulated:100", predictions=path, aliases=saved(tmp_path, exact)).evaluate()
    assert found.headline == run.evaluate().headline and found.provenance.aliased[0].names == 2
    for text in (exact.replace("on\n", "on,yes\n"), exact + "predicate,wears,wearing\n"):
        with pytest.raises(InputError, match=r"line \d, cannot apply to a, which has a probability"):
            open_run("simulated:100", predictions=path, aliases=saved(tmp_path, text))
    with pytest.raises(InputError, match="go with predictions"):
        open_run("simulated:100", aliases=saved(tmp_path, exact))


@pytest.fixture
def wordy(tmp_path):
    images = listed(TEST, shift=3)
    first = images[0]["triplets"][0]
    names = ["mug.1", "Cups", "mug.2", "men", "mug.3", "men.4", "=tall tree"]
    images[0]["triplets"] += [first | {"subject": name, "predicate": "on"} for name in names]
    images[0]["triplets"] += [first | {"predicate": name} for name in ("is on", "close to")]
    return write(tmp_path / "a.jsonl", images)


def test_a_draft_uses_plurals_and_only_offers_guesses(tmp_path, data, wordy):
    or_skip(lambda: alias_draft.TextEncoder().network)
    lines = draft_aliases(data, predictions=wordy, out=tmp_path / "a.csv")
    assert [(line.name, line.count) for line in lines[:2]] == [("mug", 3), ("men", 2)]
    assert {line.name: (line.means, line.use) for line in lines} == {
        "mug": ("cup", False),
        "men": ("man", True),
        "Cups": ("cup", True),
        "=tall tree": ("tree", False),
        "is on": ("on", True),
        "close to": ("near", False),
    }
    assert list(read_aliases(tmp_path / "a.csv").lines) == lines and ",'=tall" in (
        tmp_path / "a.csv"
    ).read_text("utf-8")
    assert (
        cli_json("evaluate", "--data", data, "--predictions", wordy, "--aliases", tmp_path / "a.csv")[
            "names_aliased"
        ]
        == 3
    )


def test_a_draft_says_that_it_had_no_encoder_and_keeps_what_was_edited(tmp_path, data, wordy, monkeypatch):
    monkeypatch.setenv("SGG_LENS_TEXT_ENCODER", str(tmp_path / "no such folder"))
    source, mine = (
        ("aliases", "--data", data, "--predictions", wordy),
        saved(tmp_path, HEADER + "object,men,tree\n"),
    )
    assert "you may have edited it" in cli(*source, "--out", mine).stderr and "tree" in mine.read_text(
        "utf-8"
    )
    done = cli(*source, "--aliases", mine, "--out", tmp_path / "b.csv")
    assert done.exit_code == 0 and "could not be loaded" in done.stderr and "6 lines" in done.stdout
    assert [(line.name, line.means) for line in read_aliases(tmp_path / "b.csv").lines[:2]] == [
        ("men", "tree"),
        ("mug", ""),
    ]
    with pytest.warns(UserWarning, match="only plurals"):
        draft_aliases(data, predictions=wordy, out=tmp_path / "c.csv")


def check_worth(aliases, k=100, **source):
    def evaluated(lines):
        protocol = Protocol.of(source.get("protocol", "sgb"), aliases=replace(aliases, lines=lines))
        return open_run(**source | {"protocol": protocol}).evaluate(k=k)

    lines, whole = aliases.lines, evaluated(aliases.lines)
    lost = [
        whole.headline["R"] - evaluated(lines[:at] + lines[at + 1 :]).headline["R"]
        for at in range(len(lines))
    ]
    assert alias_worth(whole) == pytest.approx(lost, abs=1e-9) and max(lost) > 0


@pytest.mark.parametrize(
    "options", [{}, {"match": "names"}, {"protocol": "r1-sgg"}, {"recall": "pooled", "k": 1}]
)
@pytest.mark.parametrize("shift", [0, 3])
def test_a_line_is_worth_the_recall_that_is_lost_without_it(tmp_path, data, options, shift):
    aliases, said = read_aliases(saved(tmp_path, LINES)), reworded(tmp_path, shift)
    check_worth(aliases, data=data, predictions=said, **options)
    (own,) = export(open_run(data, predictions=said).evaluate(), tmp_path / "own.npz")
    check_worth(aliases, data=data, predictions=own, **options)


@needs_data
@pytest.mark.parametrize("options", [{"protocol": "r1-sgg", "k": 20}, {"subset": True}])
def test_the_worth_of_each_line_of_r1_sggs_map(options):
    aliases = read_aliases(R1_SGG / "name_map.json")
    check_worth(aliases, data=R1_SGG / "dataset", predictions=R1_SGG / "responses", **options)
