"""A result says what was scored in every form that it takes, and a flattering one is refused."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_core import Comparison, Entry, InputError, Report, export, open_dataset, open_run, save_predictions
from sgg_core.data.dataset import Dataset
from sgg_core.formats.writers.datasets import write_dataset
from sgg_core.reports import html
from sgg_core.reports.plots import plot
from sgg_core.runs.comparable import baseline_of, why_not_comparable
from sgg_core.runs.spec import RunSpec
from tests.app_support import open_page
from tests.formats import writers
from tests.formats.test_other_projects import perfect
from tests.formats.test_triplet_lists import listed, ranks, triplet, write
from tests.formats.writers import outputs, some_graphs
from tests.support import cli, cli_json

TRAIN, VAL, TEST = some_graphs(30), some_graphs(10, first_id=300), some_graphs(20, first_id=500)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return writers.coco(tmp_path_factory.mktemp("data"), train=TRAIN, val=VAL, test=TEST)


def saved(path, graphs, seed=0):
    return writers.plain(path, graphs, outputs(graphs, seed))


def without_comments(tex):
    return "\n".join(line for line in tex.read_text().splitlines() if not line.startswith("%"))


@pytest.mark.parametrize("named", [1, 9, 10, 11])
@pytest.mark.parametrize("suffix", [".npz", ".jsonl"])
def test_left_out_images_score_0_unless_a_subset_is_asked_for(tmp_path, data, named, suffix):
    some, path = TEST[:named], tmp_path / f"a{suffix}"
    writers.plain(path, some, perfect(some)) if suffix == ".npz" else write(path, listed(some, shift=3))
    line = "evaluate", "--data", data, "--predictions", path
    for options, images, recall in [((), 20, 5 * named), (("--subset",), named, 100)]:
        result = cli_json(*line, *options)
        assert (result["images"], result["images_in_split"]) == (images, 20)
        assert result["metrics"]["R@100"] == pytest.approx(recall)
    assert cli(*line).stdout.startswith(
        f"The predictions leave out {20 - named} of 20 images, which score 0."
    )


@pytest.mark.parametrize("own", [False, True])
def test_every_output_says_how_many_images_of_how_many(tmp_path, data, own):
    path = (writers.eval_results if own else writers.plain_file)(tmp_path, TEST[:7], outputs(TEST[:7]))
    source = "--data", data, "--predictions", path, *(() if own else ["--subset"])
    assert "7 of 20 images" in cli("evaluate", *source).stdout
    assert "7 of 20 images" in cli("sweep", *source, "--method", "prior", "--steps", 2).stdout
    for name, design in [
        ("a.tex", ["--caption", "Mine"]),
        ("b.tex", []),
        ("c.csv", []),
        ("d.csv", ["--intervals"]),
        ("e.html", []),
    ]:
        assert cli("report", *source, *design, "--out", tmp_path / name).exit_code == 0
        assert "7 of 20 images" in without_comments(tmp_path / name), name
    cli("plot", "recall", *source, "--out", tmp_path / "chart.svg")
    assert "7 of 20 images" in (tmp_path / "chart.svg").read_text()


def test_a_files_own_ground_truth_claims_no_split(tmp_path):
    table = Report.of(
        [open_run(predictions=writers.eval_results(tmp_path, TEST, outputs(TEST))).evaluate()]
    ).paper_table()
    assert "test split" not in table.title and any("own, of 20 images" in note for note in table.notes)


def test_ground_truth_that_is_not_the_datasets_is_named(tmp_path, data):
    fewer = [replace(graph, triplets=graph.triplets[:1]) for graph in TEST]
    result = cli_json(
        "evaluate", "--data", data, "--predictions", writers.eval_results(tmp_path, fewer, outputs(fewer))
    )
    assert result["own_ground_truth"] and any(
        "differs from the dataset's" in note for note in result["notes"]
    )


def test_the_app_says_so_too_and_has_a_switch(home, monkeypatch, tmp_path, data):
    source = RunSpec(str(data), predictions=str(saved(tmp_path / "a.npz", TEST[:7])))
    app = open_page(monkeypatch, "confusion", source)
    assert "leave out 13 of 20 images" in app.warning[0].value
    app = app.sidebar.toggle(key="subset").set_value(True).run()
    assert "Only 7 of 20 images" in app.warning[0].value and not app.error


def test_rows_that_differ_are_marked_and_not_set_against_each_other(tmp_path, data):
    whole, turned, part = (
        open_run(data, predictions=saved(tmp_path / f"{name}.npz", graphs), subset=True).evaluate(k=1)
        for name, graphs in {"whole": TEST, "turned": TEST[::-1], "part": TEST[:5]}.items()
    )
    table = Report.of([whole, turned, part]).paper_table("R@1")
    cells = [next(iter(row.cells.values())) for row in table.rows]
    assert [row.marks for row in table.rows] == ["", "", " (a)"]
    assert "(a) Only 5 of 20 images of the test split are scored." in table.notes
    assert cells[1].difference is not None and (cells[2].difference, cells[2].best) == (None, False)
    with pytest.raises(InputError, match="different images"):
        Comparison(whole, part)


def test_another_task_or_protocol_is_never_the_before(tmp_path, data):
    after = open_run(data, predictions=saved(tmp_path / "a.npz", TEST)).evaluate("prior")
    given = open_run(data, predictions=write(tmp_path / "given.jsonl", listed(TEST))).evaluate()
    pooled = open_run(data, predictions=tmp_path / "a.npz", mean_recall="pooled").evaluate()
    for other, cause in (given, "different tasks"), (pooled, "different protocols"):
        assert baseline_of(after, other) == after.run.evaluate()
        with pytest.raises(InputError, match=cause):
            Comparison(other, after)


def test_the_html_reports_before_is_each_rows_own_baseline(tmp_path, data):
    tscm = open_run("simulated:1500", alpha=5).evaluate("tscm")
    view = html._live_view(Report.of([tscm, tscm.run.evaluate("frontier")]))
    assert view["layout"]["baseline"]["mR"] == round(
        open_run("simulated:1500", alpha=0).evaluate().headline["mR"], 1
    )
    seeds = [
        open_run(data, predictions=saved(tmp_path / str(n) / "test.npz", TEST, n)).evaluate("prior")
        for n in (1, 2)
    ]
    positions = html._live_view(Report.of(seeds, "mine"))["found"]
    assert next(each["change"] for each in positions if each["at"] == {"tau": 0}) == {"R": 0, "mR": 0, "F": 0}


def test_seeds_are_paired_by_their_file_and_not_by_its_name(tmp_path, data):
    def differences(names):
        entries = [
            Entry(
                open_run(data, predictions=saved(tmp_path / name, TEST, seed)).evaluate(k=1), "ab"[seed // 3]
            )
            for seed, name in enumerate(names)
        ]
        report = Report.of(entries)
        return len({entry.evaluation.run.source for entry in entries}), report.paper_table(
            "R@1"
        ).flat().values.tolist()

    alike = differences([f"{model}/seed{n}/test.npz" for model in "ab" for n in range(3)])
    assert alike == differences([f"{n}.npz" for n in range(6)]) and alike[0] == 6


@pytest.mark.parametrize("name", ["applied.npz", "applied.jsonl"])
def test_scores_that_were_adjusted_on_the_scored_images_are_refused(tmp_path, data, name):
    test, factors, out = saved(tmp_path / "test.npz", TEST), tmp_path / "a.json", tmp_path / name
    for fitted_on, is_refused in (test, True), (saved(tmp_path / "val.npz", VAL), False):
        export(open_run(data, predictions=fitted_on).evaluate("adaptive"), factors, "adjustment")
        cli("export", "--predictions", test, "--data", data, "--adjustment", factors, "--out", out)
        result = cli("evaluate", "--data", data, "--predictions", out)
        assert ("fitted on 20 of the images to be scored" in result.stderr) == is_refused
    assert "Method: TsCM (class-weighted), β 3, λ 0.5\nFitted on: all images of val" in result.stdout
    assert Report.of([open_run(data, predictions=out).evaluate()]).rows[0][1].startswith("TsCM")


def test_a_renamed_image_is_still_known_to_an_adjustment(tmp_path):
    def results(folder, graphs):
        return writers.eval_results(tmp_path / folder, graphs, outputs(graphs))

    export(open_run(predictions=results("a", TEST)).evaluate("frontier"), tmp_path / "a.json", "adjustment")
    renamed = results("b", [replace(graph, id=f"9{graph.id}") for graph in TEST])
    cli("export", "--predictions", renamed, "--adjustment", tmp_path / "a.json", "--out", tmp_path / "b.npz")
    assert "fitted on 20 of the images" in cli("evaluate", "--predictions", tmp_path / "b.npz").stderr


def test_a_cut_list_has_no_metric_that_needs_what_was_cut(tmp_path, data):
    (cut,) = export(
        open_run(data, predictions=saved(tmp_path / "a.npz", TEST)).evaluate(), tmp_path / "a.jsonl"
    )
    run = open_run(data, predictions=cut)
    for options in {"k": 101}, {"graph_constraint": False}:
        with pytest.raises(InputError, match="was cut to each image's best 100"):
            run.evaluate(**options)
    assert not {"ng-R", "ng-mR"} & Report.of([run.evaluate()]).tables().keys()


def test_settings_are_chosen_on_validation_images_only(tmp_path, data):
    test = saved(tmp_path / "test.npz", TEST)

    def tuned(fit):
        return Entry(open_run(data, predictions=test, fit=fit).evaluate("prior")).at_its_best()

    assert tuned(saved(tmp_path / "val.npz", VAL)).chosen_on == "validation"
    with pytest.raises(InputError, match="never chosen on training or test images"):
        tuned(saved(tmp_path / "train.npz", TRAIN))
    own = [
        writers.eval_results(tmp_path / name, graphs, outputs(graphs))
        for name, graphs in (("a", TEST), ("b", TRAIN))
    ]
    unknown = Entry(open_run(predictions=own[0], fit=own[1]).evaluate("prior")).at_its_best()
    assert unknown.chosen_on == "the images of b/eval_results.pytorch"


def test_a_file_of_several_splits_is_scored_on_test_and_never_on_train_by_default(tmp_path, data):
    graphs = TRAIN + VAL + TEST[:4]
    line = "evaluate", "--data", data, "--predictions"
    mixed, train = (
        write(tmp_path / "a.jsonl", listed(TRAIN + TEST[:4], shift=3)),
        saved(tmp_path / "b.npz", TRAIN),
    )
    assert cli_json(*line, mixed) == cli_json(*line, mixed, "--split", "test")
    assert cli_json(*line, mixed)["metrics"]["R@100"] == pytest.approx(20)
    assert (
        cli_json(*line, write(tmp_path / "c.jsonl", listed(graphs, shift=3)), "--split", "val")["images"]
        == 10
    )
    assert "--split train" in cli(*line, train).stderr
    assert cli_json(*line, train, "--split", "train")["split"] == "train"


@pytest.mark.parametrize("mode", [None, "sgdet"])
def test_a_stray_triplet_does_not_make_given_pairs_into_detections(tmp_path, data, mode):
    images = listed(TEST)
    images[0]["triplets"].append(triplet(TEST[0], 0, 1, 0, shift=300))
    run = open_run(data, predictions=write(tmp_path / "a.jsonl", images), mode=mode)
    assert run.mode_name == "SGDet, annotated pairs given"
    images = [
        image | {"triplets": [*image["triplets"], triplet(graph, 1, 2, 0)]}
        for image, graph in zip(images, TEST)
    ]
    assert (
        open_run(data, predictions=write(tmp_path / "b.jsonl", images)).mode_name == "SGDet, true boxes given"
    )


def test_sgdet_says_how_many_true_objects_were_found(tmp_path, data):
    said = [image | {"boxes": image["boxes"] + [[3], [3], [500]]} for image in outputs(TEST)]
    source = "--data", data, "--predictions", writers.plain_file(tmp_path, TEST, said)
    assert cli_json("evaluate", *source)["objects_found"] == pytest.approx(200 / 3)
    assert "find 66.7% of the true objects" in cli("evaluate", *source).stdout


def test_ground_truth_in_fractions_is_refused(tmp_path):
    graphs = [replace(graph, boxes=np.divide(graph.boxes, 1024).tolist()) for graph in TEST]
    with pytest.raises(InputError, match=r"The true boxes .* look like fractions"):
        open_run(predictions=writers.eval_results(tmp_path, graphs, outputs(graphs)))


def test_psg_is_named_by_its_own_ids_and_says_that_boxes_are_matched(tmp_path):
    def rename(content):
        for image in content["data"]:
            image["file_name"] = f"val2017/{int(image['image_id']) * 7:012}.jpg"

    data = writers.edit(writers.psg(tmp_path, TRAIN, TEST) / "psg.json", rename)
    images = [image | {"image": graph.id} for image, graph in zip(listed(TEST, shift=3), TEST)]
    evaluation = open_run(data, predictions=write(tmp_path / "a.jsonl", images)).evaluate()
    assert evaluation.headline["R"] == pytest.approx(100)
    assert any(
        "published results match masks" in note for note in Report.of([evaluation]).paper_table().notes
    )
    assert "matched by boxes" in plot("recall", Comparison(evaluation, evaluation)).layout.title.text


def test_a_zero_shot_list_is_checked_against_the_training_split(tmp_path, data):
    seen = [[g.labels[s] + 1, g.labels[o] + 1, p + 1] for g in TRAIN[:1] for s, o, p in g.triplets]
    line = "evaluate", "--data", data, "--predictions", saved(tmp_path / "a.npz", TEST)
    text = cli(*line, "--zero-shot", writers.dump(tmp_path / "zero.json", [*seen, [1, 1, 1]])).stdout
    assert "The training split has 2 of the 3 listed. Those are not zero-shot." in text


def test_a_nameless_file_that_takes_vg150s_names_says_so(tmp_path):
    said = [image | {"scores": np.pad(image["scores"], ((0, 0), (0, 47)))} for image in outputs(TEST)]
    result = cli_json("evaluate", "--predictions", writers.eval_results(tmp_path, TEST, said, named=False))
    assert result["assumed_names"] == "vg150" and any(
        "taken to be VG150's" in note for note in result["notes"]
    )


def test_the_benchmarks_labels_count_the_classes_whichever_reading_scores_better(tmp_path, data):
    """Read as the category ids 1 and 3, these labels would all be right."""
    graphs = [replace(graph, labels=[0, 1, 0]) for graph in TEST]
    said = [image | {"labels": 2 * image["labels"]} for image in perfect(graphs)]
    run = open_run(
        writers.coco(tmp_path / "data", test=graphs),
        predictions=writers.predictions_pth(tmp_path, graphs, said),
    )
    assert run.trial().scores.objects.labels[:3].tolist() == [0, 2, 0]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_the_scores_of_subject_and_object_multiply_a_plain_score(tmp_path, data, suffix):
    images = listed(TEST, score=0.5, subject_score=0.5, object_score=0.5)
    for image in images:
        image["triplets"][1] |= {"score": 0.25, "subject_score": 1, "object_score": 0.75}
    assert ranks(open_run(data, predictions=write(tmp_path / f"a{suffix}", images)), True) == [1, 0] * 20
    with pytest.raises(InputError, match="its scores are missing or negative"):
        open_run(data, predictions=write(tmp_path / f"b{suffix}", listed(TEST, score=-1, subject_score=0.5)))


@pytest.mark.parametrize("name", ["a.npz", "a.json"])
def test_a_list_with_unknown_names_survives_an_export_without_its_dataset(tmp_path, data, name):
    images = listed(TEST[:10], shift=3)
    first = images[0]["triplets"][0]
    images[0]["triplets"][:0] = [
        first | {"predicate": "atop"},
        first | {"predicate": "by"},
        first | {"object": "yak"},
    ]
    path = write(tmp_path / "list.jsonl", images)
    assert cli("export", "--predictions", path, "--out", tmp_path / name).exit_code == 0
    before, after = (
        cli_json("evaluate", "--data", data, "--predictions", each, "-k", 3)
        for each in (path, tmp_path / name)
    )
    assert after["metrics"] == before["metrics"] and before["metrics"]["ng-R@100"] == pytest.approx(50)


def test_a_pair_with_thousands_of_unknown_predicates_takes_little_memory(tmp_path, data):
    images = listed(TEST)
    for graph, image in zip(TEST, images):
        image["triplets"] += [triplet(graph, 1, 2, 0, shift=400 + n) for n in range(200)]
    images[0]["triplets"][:0] = [images[0]["triplets"][0] | {"predicate": f"p{n}"} for n in range(3000)]
    path = write(tmp_path / "a.jsonl", images)
    run = open_run(data, predictions=path)
    assert (ranks(run, True)[:2], ranks(run, False)[:2]) == ([9999, 1], [3000, 3001])
    assert run.trial().scores.offered.size < 4 * sum(len(image["triplets"]) for image in images) + 1


def test_own_ground_truth_with_other_labels_is_not_the_datasets(tmp_path, data):
    others = [replace(g, triplets=[(s, o, (p + 1) % 3) for s, o, p in g.triplets]) for g in TEST]
    reordered = [replace(g, triplets=g.triplets[::-1]) for g in TEST]
    for graphs, is_own in ((others, True), (reordered, False)):
        path = writers.eval_results(tmp_path / str(is_own), graphs, outputs(graphs))
        assert open_run(data, predictions=path).evaluate().provenance.own_ground_truth == is_own


def test_columns_of_other_groups_or_zero_shot_triplets_are_not_comparable(tmp_path, data):
    one_kind = [replace(g, triplets=[(0, 1, 2)]) for g in TRAIN]
    other = writers.coco(tmp_path / "other", train=one_kind, test=TEST)
    path = saved(tmp_path / "a.npz", TEST)
    first, second = (open_run(each, predictions=path).evaluate() for each in (data, other))
    assert why_not_comparable(first, second, "mR@100") is None
    assert "zero-shot" in why_not_comparable(first, second, "ng-zR@100")
    assert "head, middle and tail" in why_not_comparable(first, second, "tail-mR@100")
    table = Report.of([first, second]).paper_table("tail-mR@100,zR@100")
    assert not any(cell.best or cell.difference for row in table.rows for cell in row.cells.values())
    (alone,) = export(first, tmp_path / "alone.npz")
    table = Report.of([open_run(predictions=alone).evaluate()]).paper_table("tail-mR@100")
    assert "No training split is known" in " ".join(table.notes)
    assert "No training split is known" in str(open_run(predictions=alone).evaluate().result())
    assert "No training split is known" not in str(first.result())


def test_an_adjustment_knows_its_images_resized_and_renamed(tmp_path, data):
    whole = open_run(data, predictions=saved(tmp_path / "a.npz", TEST)).evaluate()
    scores, scenes = whole.trial.scores, whole.scenes
    objects, names = replace(scenes.objects, xyxy=scenes.objects.xyxy * 1.6), np.arange(20).astype(str)
    larger = replace(scenes, objects=objects, sizes=scenes.sizes * 1.6, image_ids=names, file_names=names)
    run = open_run(larger, predictions=replace(scores, objects=objects))
    (adjustment,) = export(run.evaluate("frontier"), tmp_path / "f.json", "adjustment")
    cli(
        "export",
        "--predictions",
        tmp_path / "a.npz",
        "--data",
        data,
        "--adjustment",
        adjustment,
        "--out",
        tmp_path / "b.npz",
    )
    with pytest.raises(InputError, match="fitted on 20 of the images"):
        open_run(data, predictions=tmp_path / "b.npz").evaluate()


def test_a_nameless_file_takes_the_names_of_the_images_that_it_has(tmp_path, data):
    path = writers.eval_results(tmp_path, TEST, outputs(TEST), named=False)
    evaluation = open_run(data, predictions=path).evaluate()
    (listed_,) = export(evaluation, tmp_path / "a.jsonl")
    assert open_run(data, predictions=listed_).evaluate().headline == pytest.approx(evaluation.headline)


def test_a_fit_needs_scores_of_the_same_kind(tmp_path, data):
    test, val = saved(tmp_path / "a.npz", TEST), saved(tmp_path / "v.npz", VAL)
    (cut,) = export(open_run(data, predictions=val).evaluate(), tmp_path / "v.jsonl")
    with pytest.raises(InputError, match="as a list without probabilities"):
        open_run(data, predictions=test, fit=cut)
    with pytest.raises(InputError, match="α 5"):
        open_run(data, predictions=test, fit=writers.plain(tmp_path / "v5.npz", VAL, outputs(VAL), alpha=5))


def test_other_projects_keys_are_not_taken_for_ours(tmp_path, data):
    theirs = {"frame": 12, "provenance": "a language model", "simulated": "no"}
    files = (
        write(tmp_path / "a.jsonl", [image | theirs for image in listed(TEST)]),
        writers.plain(tmp_path / "a.npz", TEST, perfect(TEST), frame=12, provenance="ours"),
    )
    assert [open_run(data, predictions=path).evaluate().headline["R"] for path in files] == [100, 100]


def test_simulated_scenes_in_memory_stay_simulated(tmp_path):
    trial = open_run("simulated:100").trial()
    save_predictions(tmp_path / "a.npz", trial.scores, trial.scenes)
    assert open_run(trial.scenes, predictions=trial.scores).simulated
    assert open_run(predictions=tmp_path / "a.npz").simulated


def test_a_chart_of_adjusted_scores_says_so(tmp_path, data):
    run = open_run(data, predictions=saved(tmp_path / "a.npz", TEST))
    (path,) = export(run.evaluate("frontier"), tmp_path / "b.npz")
    again = open_run(data, predictions=path)
    plot("trade-off", Comparison(again.evaluate(), again.evaluate("prior"))).save(tmp_path / "a.svg")
    assert "saved after Frontier" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "saved after" not in repr(run.evaluate("frontier"))


def test_a_label_hides_no_saved_adjustment_and_makes_no_seed_of_it(tmp_path, data):
    run = open_run(data, predictions=saved(tmp_path / "a.npz", TEST))
    (path,) = export(run.evaluate("frontier"), tmp_path / "b.npz")
    entries = [Entry(each.evaluate(), "M", "Baseline") for each in (run, open_run(data, predictions=path))]
    table = Report.of(entries).paper_table("mR@100")
    assert [row.marks for row in table.rows] == ["", " (a)"]
    assert "(a) The saved scores were already adjusted by Frontier" in " ".join(table.notes)


def test_a_refusal_names_an_option_of_the_command_or_a_field_of_the_app(home, monkeypatch, tmp_path, data):
    path = saved(tmp_path / "a.npz", TEST)
    assert "(--data)" in cli("evaluate", "--predictions", path).stderr
    app = open_page(monkeypatch, "tune", RunSpec(predictions=str(path)))
    assert "(Dataset)" in app.error[0].value.replace("\\", "") and "--data" not in app.error[0].value


def test_merged_pairs_follow_each_dataset_that_the_file_is_scored_on(tmp_path):
    named, others = TEST[:10], TEST[10:]
    twice = [
        image | {key: np.concatenate([image[key]] * 2) for key in ("pairs", "scores")}
        for image in perfect(named)
    ]
    path = writers.plain(tmp_path / "a.npz", named, twice)
    for number, graphs in enumerate([named + others, others + named, named]):
        data = writers.coco(tmp_path / f"data-{number}", test=graphs)
        assert open_run(data, predictions=path).evaluate().headline["R"] == pytest.approx(1000 / len(graphs))


def test_rewritten_scores_take_the_labels_of_each_dataset(tmp_path):
    graphs = [replace(TEST[0], triplets=[]), *TEST[1:]]
    path = writers.eval_results(tmp_path, graphs, perfect(graphs))
    scenes = open_dataset(writers.coco(tmp_path / "data", test=TEST)).split("test")
    alone = open_run(tmp_path / "data", predictions=path).evaluate()
    (whole,) = export(alone, tmp_path / "whole.npz")
    arrays = dict(np.load(whole))
    kept = arrays["triplets_per_image"][0]
    arrays["triplets"], arrays["triplets_per_image"] = (
        arrays["triplets"][kept:],
        np.r_[0, arrays["triplets_per_image"][1:]],
    )
    del arrays["mode"], arrays["sgg_lens"]
    np.savez(tmp_path / "a.npz", **arrays)
    reordered = scenes.relabelled(replace(scenes.vocabulary, objects=scenes.vocabulary.objects[::-1]))
    write_dataset(Dataset("other", {"test": reordered}), "coco", tmp_path / "other")
    for data in (None, tmp_path / "other"):
        evaluation = open_run(data, predictions=tmp_path / "a.npz").evaluate()
        assert (evaluation.run.mode, evaluation.headline["R"]) == ("predcls", pytest.approx(100))
