"""What a user takes home: predictions with their provenance, or a fitted adjustment."""

import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from sgg_core.adjustment import Adjustment, Fitted
from sgg_core.data.masks import Masks
from sgg_core.errors import InputError, option
from sgg_core.evaluation.metrics import KS
from sgg_core.formats.text import write_json
from sgg_core.formats.writers import adjustment_file, plain_writer, sgbench, triplet_list
from sgg_core.runs import remarks
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.fitting import fitting_for
from sgg_core.runs.spec import RunSpec
from sgg_core.workspace import folders

Writer = Callable[[Evaluation, IO[bytes]], None]
FORMATS = {
    "plain": (".npz",),
    "sgbench": (".json", ".zip"),
    "list": (".jsonl", ".json"),
    "adjustment": (".json",),
}


def write_plain(evaluation: Evaluation, file: IO[bytes]) -> None:
    """With the ground truth and the names, so that the file can be evaluated alone."""
    plain_writer.write(file, evaluation.predictions(), evaluation.fitted)


def write_list(evaluation: Evaluation, file: IO[bytes], as_lines: bool = True) -> None:
    triplet_list.write(file, evaluation.predictions(), evaluation.fitted, as_lines)


def write_sgbench(evaluation: Evaluation, file: IO[bytes]) -> None:
    """JSON or, where masks are matched, a zip. A list that is scored whole is written whole."""
    trial, found, k = evaluation.trial, evaluation.predictions(), max(*KS, evaluation.k)
    facts = found.provenance
    if facts.has_probabilities or trial.protocol.pair_limit == 1:
        facts, pair_limit = replace(facts, cut_to=facts.cut_to or k), 1
    else:
        k, pair_limit = int(trial.predictions_by_image(graph_constraint=False).max()), None
    content = sgbench.predictions(found, evaluation.fitted, k, pair_limit)
    content |= {"provenance": remarks.as_dict(evaluation.provenance), "sgg_lens": msgspec.to_builtins(facts)}
    if matched_masks(evaluation):
        sgbench.zip_predictions(file, content, found)
    else:
        write_json(file, content)


def write_sgbench_ground_truth(evaluation: Evaluation, file: IO[bytes]) -> None:
    content = sgbench.ground_truth(evaluation.scenes) | {"simulated": evaluation.run.simulated}
    if masks := matched_masks(evaluation):
        sgbench.zip_ground_truth(file, content, evaluation.scenes.objects, masks)
    else:
        write_json(file, content)


def why_no_list(evaluation: Evaluation) -> str | None:
    """Why its best triplets would not give its own numbers, if they would not."""
    if evaluation.run.has_probabilities and (limit := evaluation.run.protocol.pair_limit) != 1:
        return f"A list holds one predicate for each pair, and this protocol counts {limit}. Export a .npz."
    return None


def matched_masks(evaluation: Evaluation) -> Masks | None:
    """The true ones, if masks are matched."""
    return evaluation.scenes.objects.masks if evaluation.trial.protocol.match == "masks" else None


def why_no_adjustment(evaluation: Evaluation) -> str | None:
    setting = evaluation.setting
    if evaluation.run.step:
        return (
            "A derived α is not a set of factors, and these factors fit only the derived scores. Export the "
            "adjusted predictions instead, or choose an α that was trained."
        )
    if setting.method.rescore:
        return f"{setting.title} is a function, not factors. Export the adjusted predictions instead."
    if setting.method.fit is None and setting.method.name != "none":
        return f"{setting.label} works inside the model, so it has no factors to take elsewhere."
    return None


def write_adjustment(evaluation: Evaluation, file: IO[bytes]) -> None:
    """Where the metrics are cross-fitted, this is one fit on all the images, for use on others."""
    run, setting = evaluation.run, evaluation.setting
    if reason := why_no_adjustment(evaluation):
        raise InputError(reason)
    fitting = fitting_for(run, setting, evaluation.split, pooled=True)
    about = {"applies_to": setting.readout, "model": run.label, "mode": run.mode}
    adjusted = fitting.record(setting, with_images=True)
    adjustment_file.write(
        file, setting.fit(fitting.evidence[0]), adjusted, run.vocabulary.predicates, **about
    )


def export(evaluation: Evaluation, path: str | Path, kind: str | None = None) -> list[Path]:
    """Write the adjusted predictions or the fitted adjustment to `path`, and return the files that were written.

    `kind` is one of `FORMATS`. By default a .npz is 'plain', a .jsonl a 'list', and a .json 'sgbench', whose ground
    truth goes beside it. With masks, that format is a .zip. Raises `InputError` for another ending, or if an input
    would be replaced.

    >>> from sgg_core import open_run
    >>> [path.name for path in export(open_run("simulated:100").evaluate("prior"), "prior.json")]
    ['prior.json', 'prior.psg.json']
    """
    writers = _writers(Path(path), kind)
    by_masks, is_zip = bool(matched_masks(evaluation)), Path(path).suffix.lower() == ".zip"
    if write_sgbench in writers.values() and by_masks != is_zip:
        ending = f".zip, or else give {option('match', 'boxes')}" if by_masks else ".json"
        raise InputError(
            f"SGBench matches a .zip by masks and a .json by boxes. {path} must end in {ending}."
        )
    if _format(Path(path), kind) in ("list", "sgbench") and (reason := why_no_list(evaluation)):
        raise InputError(reason)
    folders.check_outputs(writers, evaluation.run.files)
    for target, writer in writers.items():
        with folders.writing(target) as file:
            writer(evaluation, file)
    return list(writers)


def export_unscored(
    spec: RunSpec, path: Path, kind: str | None = None, adjustment: Path | None = None
) -> None:
    """All of some saved predictions, with no need of ground truth, and with an exported adjustment if one is given."""
    if not spec.predictions:
        raise InputError("An exported adjustment is applied to saved predictions. Name them (--predictions).")
    kind = _format(path, kind, ("plain", "list"))
    folders.check_outputs([path], [*spec.files(), *filter(None, [adjustment])])
    if spec.alpha is not None and spec.alpha not in spec.alphas:
        raise InputError(
            f"{spec.predictions} has no scores of α {spec.alpha}, and none are derived here. Leave α out."
        )
    predictions = spec.open_unscored()
    fitted: Fitted = Adjustment.identity(len(predictions.vocabulary.predicates))
    if adjustment:
        fitted, adjusted = adjustment_file.adjustment_for(predictions, adjustment)
        predictions = predictions.adjusted_by(adjusted)
    with folders.writing(path) as file:
        if kind == "plain":
            plain_writer.write(file, predictions, fitted)
        else:
            triplet_list.write(file, predictions, fitted, as_lines=path.suffix.lower() == ".jsonl")


def check_target(path: Path, kind: str | None, inputs: Iterable[Path]) -> None:
    """Refuse, before any long work, a wrong ending or a file that must not be replaced."""
    folders.check_outputs(_writers(path, kind), inputs)


def _format(path: Path, kind: str | None, kinds: Iterable[str] = FORMATS) -> str:
    """The one that was asked for, or else the first with the path's ending."""
    if kind not in (None, *kinds):
        raise InputError(f"The format must be one of {', '.join(kinds)}, not {kind!r}.")
    kinds = [kind] if kind else kinds
    if fitting := [each for each in kinds if path.suffix.lower() in FORMATS[each]]:
        return fitting[0]
    endings = "; ".join(f"{' or '.join(FORMATS[each])} for {each}" for each in kinds)
    raise InputError(f"{path} must end in {endings}.")


def _writers(path: Path, kind: str | None) -> dict[Path, Writer]:
    match _format(path, kind):
        case "plain":
            return {path: write_plain}
        case "list":
            return {path: partial(write_list, as_lines=path.suffix.lower() == ".jsonl")}
        case "adjustment":
            return {path: write_adjustment}
    beside = path.with_suffix(f".psg{path.suffix.lower()}")
    if beside.exists() and not (path.exists() and _is_exported(beside)):
        raise InputError(
            f"The ground truth would go to {beside}, which is already there. Choose another --out."
        )
    return {path: write_sgbench, beside: write_sgbench_ground_truth}


def _is_exported(path: Path) -> bool:
    """Whether it is the ground truth of an earlier export, which ends as no other writer's does."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 20, 0))
        return file.read().endswith((b',"simulated":true}', b',"simulated":false}', sgbench.MARK))


def as_bytes(writer: Writer, evaluation: Evaluation) -> bytes:
    writer(evaluation, file := io.BytesIO())
    return file.getvalue()
