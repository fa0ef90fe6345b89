"""The named protocols against what their projects' evaluators returned, and all that follows from a protocol."""

import json
import math
from dataclasses import replace

import pytest

from sgg_core import (
    Comparison,
    InputError,
    Protocol,
    Report,
    Setting,
    best_on_validation,
    export,
    open_dataset,
    open_run,
)
from sgg_core.analysis.misses import MISSES, miss_prices
from sgg_core.data.protocol import PROTOCOLS
from sgg_core.evaluation.groups import own_groups
from sgg_core.evaluation.metrics import KS
from sgg_core.runs.from_predictions import imported_run
from tests.support import DATA, cli, cli_json, needs_data

FOLDER = DATA / "protocols"
SIMULATED = "simulated:1500"
BY_BOXES = [name for name, named in PROTOCOLS.items() if named.rules.match != "masks"]


def evaluated(folder, *options, data=""):
    source = "--data", FOLDER / folder / data, "--predictions", FOLDER / folder / "predictions.npz"
    return cli_json("evaluate", *source, *options), json.loads(
        (FOLDER / folder / "expected.json").read_bytes()
    )


def close(value):
    return pytest.approx(value, abs=0.01)


@needs_data
def test_open_images_agrees_with_pysgg():
    found, expected = evaluated("open-images", "--protocol", "open-images")
    by_image, _ = evaluated("open-images", "--protocol", "open-images", "--recall", "by-image")
    metrics = found["metrics"] | {f"per-image-{name}": value for name, value in by_image["metrics"].items()}
    assert {name: metrics[name] for name in expected["metrics"]} == close(expected["metrics"])
    assert [found[name] for name in ("protocol", "match", "pair_limit", "recall", "standard")] == [
        *("open-images", "boxes", 2, "pooled", False)
    ]


@needs_data
@pytest.mark.parametrize("limit", [1, 10, 70])
def test_vrd_agrees_with_its_evaluator(limit):
    options = "--protocol", "vrd", "--pair-limit", limit
    (found, expected), (phrases, _) = (
        evaluated("vrd", *options),
        evaluated("vrd", *options, "--match", "union"),
    )
    relation, phrase = (expected["metrics"][task][f"k={limit}"] for task in ("relationship", "phrase"))
    for name in relation:
        assert found["metrics"][name] == close(relation[name])
        assert found["metrics"][f"phrase-{name}"] == phrases["metrics"][name] == close(phrase[name])


@needs_data
def test_ovsgtr_agrees_with_its_evaluator():
    found, expected = evaluated("open-vocabulary", "--protocol", "ovsgtr", data="data")
    for task, prefix in (
        ("base_and_novel", ""),
        ("novel_object", "novel-object-"),
        ("novel_relation", "novel-relation-"),
    ):
        for k in KS:
            assert found["metrics"][f"{prefix}R@{k}"] == close(expected["metrics"][task][f"R@{k}"])


@needs_data
def test_groups_of_objects_and_of_predicates_get_plain_recall():
    found, expected = evaluated(
        "open-vocabulary", "--groups", FOLDER / "open-vocabulary/splits.json", data="data"
    )
    for task, group in ("novel_object", "novel_objects"), ("novel_relation", "novel_predicates"):
        assert found["metrics"][f"{group}-R@50"] == close(
            expected["variants"]["true_boxes_not_merged"][task]["R@50"]
        )
        assert f"{group}-mR@50" in found["metrics"]


@needs_data
def test_ovsgtr_on_another_dataset_asks_for_its_groups():
    groups = {"novel-object": ["person", "horse"], "novel-relation": ["ride"]}
    with pytest.raises(InputError, match=r"'perso', which is no object class here\. Try 'person'"):
        open_run(SIMULATED, groups={"mine": ["horse", "perso"]})
    names = open_dataset(DATA / "vrd").vocabulary
    with pytest.raises(InputError, match="Give your own as the groups novel-object and novel-relation"):
        own_groups(Protocol.of("ovsgtr"), names)
    assert own_groups(Protocol.of("ovsgtr", groups=groups), names).keys() == groups.keys()


@pytest.mark.parametrize("name", BY_BOXES)
def test_methods_intervals_misses_and_reports_follow_the_protocol(name):
    run = open_run(SIMULATED, protocol=name)
    before, after = run.evaluate(), run.evaluate("frontier")
    assert after.headline["mR"] > before.headline["mR"]
    assert miss_prices(after)["R"].sum() + after.headline["R"] == pytest.approx(100)
    assert miss_prices(after)["triplets"][MISSES[1]] == 0  # the labels are given

    best = best_on_validation(after, "F", any_method=False)
    assert best.recalls["F"] == run.evaluate(best.setting, split="val").headline["F"]

    result = after.result(intervals=True)
    own = [
        metric for metric in after.own_metrics if metric in result.headline().metrics and "AVG" not in metric
    ]
    for metric in "R@50", "mR@50", *own:
        low, high = result.intervals[metric]
        assert low < result.metrics[metric] < high
    table = Report.of([before, after]).paper_table(["R@50", *own], intervals=True)
    assert table.frame.iloc[1].tolist() == pytest.approx(
        [result.metrics[metric] for metric in ("R@50", *own)]
    )
    assert (f"protocol ({name})" in str(table)) == (name != "sgb")
    assert "no such test" not in str(table)
    assert ("Protocol" in Report.of([after]).tables()) == bool(own)


def test_results_of_two_protocols_are_never_set_against_each_other():
    first, second = (open_run(SIMULATED, protocol=name).evaluate() for name in ("sgb", "vrd"))
    with pytest.raises(InputError, match="different protocols"):
        Comparison(first, second)
    Comparison(first, open_run(SIMULATED, match="boxes").evaluate())
    table = Report.of([first, second]).paper_table("R@100")
    assert len(table.rows) == 2
    assert not any(cell.best or cell.difference for row in table.rows for cell in row.cells.values())


def test_one_command_gives_every_protocol_that_applies(tmp_path):
    (groups := tmp_path / "groups.json").write_text('{"mine": ["on"]}')
    line = "--data", SIMULATED, "--method", "prior", "--duplicates", "dropped", "--groups", groups
    found = cli_json("protocols", *line)
    assert (list(found["protocols"]), list(found["not_applicable"])) == (BY_BOXES, ["openpsg"])
    for name in "open-images", "ovsgtr":
        assert found["protocols"][name] == cli_json("evaluate", *line, "--protocol", name)
    printed = cli("protocols", *line).stdout
    row = next(row for row in printed.splitlines() if row.startswith("R@50")).split()[1:]
    assert row == [f"{each['metrics']['R@50']:.2f}" for each in found["protocols"].values()]


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        (["--pair-limit", 2], "Each pair offers at most 2 predicates."),
        (["--recall", "pooled"], "Recall is pooled over images."),
        (["--match", "names"], "matched by their names alone"),
        (["--protocol", "open-images", "--recall", "by-image"], "Changed from PySGG's protocol"),
    ],
)
def test_a_result_names_each_rule_that_was_changed(options, sentence):
    assert sentence in cli("evaluate", "--data", SIMULATED, *options).stdout


def test_a_list_that_was_cut_under_the_graph_constraint_has_no_second_predicates(tmp_path):
    cli("export", "--data", SIMULATED, "--out", tmp_path / "cut.jsonl")
    refusal = cli(
        "evaluate", "--data", SIMULATED, "--predictions", tmp_path / "cut.jsonl", "--protocol", "open-images"
    )
    assert "with several predicates for a pair" in refusal.stderr
    assert (
        "Export a .npz"
        in cli("export", "--data", SIMULATED, "--pair-limit", 2, "--out", tmp_path / "b.json").stderr
    )


@pytest.mark.parametrize(
    "wrong", [{"protocol": "oi"}, {"match": "mask"}, {"pair_limit": 0}, {"pair_limit": 1.5}]
)
def test_a_value_that_is_no_choice_is_refused(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} must be"):
        open_run(SIMULATED, **wrong)


def test_average_precision_of_a_list_needs_only_the_order_of_its_scores(tmp_path):
    cli("export", "--data", SIMULATED, "--out", tmp_path / "all.jsonl")
    images = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text().splitlines()]

    def metrics(name, score):
        lines = (
            json.dumps(
                {
                    "image": image["image"],
                    "triplets": [
                        each | {"score": score(each["score"])}
                        for each in image["triplets"]
                        if each["score"] > 1e-4
                    ],
                }
            )
            for image in images
        )
        (tmp_path / name).write_text("\n".join(lines))
        return open_run(SIMULATED, predictions=tmp_path / name, protocol="open-images").evaluate().own_metrics

    assert metrics("logs.jsonl", math.log) == pytest.approx(metrics("plain.jsonl", float), abs=0.01)
    assert metrics("unscored.jsonl", lambda _: None) == {}


@needs_data
@pytest.mark.parametrize(
    ("data", "predictions", "rules", "name"),
    [
        ("r1-sgg/dataset", "r1-sgg/responses", {"protocol": "r1-sgg"}, "out.json"),
        ("r1-sgg/dataset", "r1-sgg/responses", {"protocol": "sgbench"}, "out.json"),
        ("open-vocabulary/data", "open-vocabulary/predictions.npz", {"protocol": "sgbench"}, "out.json"),
        ("open-vocabulary/data", "open-vocabulary/predictions.npz", {"subset": True}, "out.json"),
        ("psg-openpsg", "psg-openpsg/submission", {"protocol": "openpsg"}, "out.zip"),
    ],
)
def test_an_export_for_sgbench_keeps_its_empty_images_and_its_names(tmp_path, data, predictions, rules, name):
    first = open_run(FOLDER / data, predictions=FOLDER / predictions, **rules).evaluate()
    again = open_run(FOLDER / data, predictions=export(first, tmp_path / name)[0], **rules).evaluate()
    assert again.headline == pytest.approx(first.headline)
    assert again.provenance.images_skipped == first.provenance.images_skipped
    assert again.run.vocabulary.objects == first.run.vocabulary.objects
    assert not any("predicate 51" in note for note in again.provenance.notes)


@needs_data
def test_an_export_without_its_repeats_is_refused_where_they_would_be_ranked(tmp_path):
    folder = FOLDER / "psg-openpsg"
    (path,) = export(open_run(folder, predictions=folder / "submission").evaluate(), tmp_path / "out.npz")
    with pytest.raises(InputError, match="without its repeated triplets"):
        open_run(folder, predictions=path, protocol="openpsg")


@needs_data
def test_the_lowest_failure_rate_is_the_best():
    folder = FOLDER / "r1-sgg"
    strict = open_run(folder / "dataset", predictions=folder / "responses", protocol="r1-sgg").evaluate()
    facts = replace(strict.run.images["test"].predictions.provenance, responses_failed=1)
    fewer = imported_run(replace(strict.run.images["test"].predictions, provenance=facts))
    table = Report.of([strict, fewer.counted_by(strict.run.protocol).evaluate()]).paper_table("failure-rate")
    assert [cell.best for row in table.rows for cell in row.cells.values()] == [False, True]


def test_a_rule_that_is_given_holds_under_every_protocol_even_if_it_is_a_default():
    found = cli_json("protocols", "--data", SIMULATED, "--pair-limit", 1, "--recall", "by-image")["protocols"]
    assert {(each["pair_limit"], each["recall"]) for each in found.values()} == {(1, "by-image")}


def test_a_setting_is_chosen_by_a_protocols_own_metric():
    run = open_run(SIMULATED, protocol="open-images")
    best = best_on_validation(run.evaluate("prior"), "score_wtd", any_method=False)
    scores = [
        run.evaluate(each, split="val").own_metrics["score_wtd"] for each in Setting.of("prior").everywhere()
    ]
    assert best.recalls["score_wtd"] == max(scores) > min(scores)
