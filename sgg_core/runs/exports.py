"""What a user takes home from an evaluation: its adjusted predictions, or the adjustment itself."""

import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_unannotated
from sgg_core.data.predictions import ALREADY_ADJUSTED
from sgg_core.errors import InputError
from sgg_core.evaluation.metrics import KS
from sgg_core.formats.predictions import plain
from sgg_core.formats.writers import adjustment_file, plain_writer, sgbench
from sgg_core.formats.writers.unannotated import export_unannotated
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.spec import RunSpec
from sgg_core.version import VERSION
from sgg_core.workspace import folders

Writer = Callable[[Evaluation, IO[bytes]], None]


def write_plain(evaluation: Evaluation, file: IO[bytes]) -> None:
    """With the ground truth and the names, so that the file can be evaluated alone."""
    run, made = evaluation.run, evaluation.provenance
    notes = [f"Exported from {run.label} on the {made.split} split of {made.dataset}."]
    arrays = plain_writer.ground_truth_arrays(evaluation.scenes) | {
        "mode": run.mode,
        "split": made.split,
        "simulated": run.simulated,
        "has_probabilities": run.has_probabilities,
        "ranked": run.ranked,
    }
    if run.alpha is not None:
        arrays |= {"alpha": run.alpha, "alpha_source": run.alpha_source, "populations": run.population_kind}
    if made.method != "none":  # the DLFE record describes the scores as they were, so it stays behind
        notes.append(f"{ALREADY_ADJUSTED} by {made.setting}, fitted on {made.fitted_on}.")
    elif run.label_record and not run.underived:
        arrays |= plain_writer.record_arrays(run.label_record)
    arrays["notes"] = notes + run.notes(evaluation.split)
    plain_writer.write(file, evaluation.trial.scores, arrays, evaluation.fitted)


def write_sgbench(evaluation: Evaluation, file: IO[bytes]) -> None:
    scenes, scores, k = evaluation.scenes, evaluation.trial.scores, max(*KS, evaluation.k)
    content = sgbench.predictions(scenes, scores, evaluation.fitted, k)
    _write_json(content | {"provenance": asdict(evaluation.provenance)}, file)


def write_sgbench_ground_truth(evaluation: Evaluation, file: IO[bytes]) -> None:
    _write_json(sgbench.ground_truth(evaluation.scenes) | {"simulated": evaluation.run.simulated}, file)


def why_no_adjustment(evaluation: Evaluation) -> str | None:
    setting = evaluation.setting
    if evaluation.run.underived:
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
    run, setting, made = evaluation.run, evaluation.setting, evaluation.provenance
    if reason := why_no_adjustment(evaluation):
        raise InputError(reason)
    evidence = run.pooled_evidence(setting)
    description = {
        "setting": made.setting,
        "method": made.method,
        "parameters": made.parameters,
        "applies_to": setting.readout,
        "model": run.label,
        "mode": run.mode,
        "fitted_on": evidence.source,
        "simulated": run.simulated,
        "sgg_lens_version": VERSION,
    }
    _write_json(description | adjustment_file.content(setting.fit(evidence), run.vocabulary.predicates), file)


FORMATS: dict[str, Writer] = {"plain": write_plain, "sgbench": write_sgbench, "adjustment": write_adjustment}


def export(evaluation: Evaluation, path: str | Path, kind: str | None = None) -> list[Path]:
    """By default a .npz is 'plain' and a .json 'sgbench', whose ground truth goes beside it. Returns the paths."""
    writers = _writers(Path(path), kind)
    folders.check_outputs(writers, evaluation.run.files)
    for target, writer in writers.items():
        with folders.writing(target) as file:
            writer(evaluation, file)
    return list(writers)


def export_predictions(spec: RunSpec, path: Path, adjustment: Path | None = None) -> None:
    """Saved predictions, with no need of ground truth, and with an exported adjustment if one is given."""
    if not spec.predictions:
        raise InputError("An exported adjustment is applied to saved predictions. Name them (--predictions).")
    folders.check_outputs([path], [*spec.files(), *filter(None, [adjustment])])
    dataset = open_dataset(spec.data) if spec.data else None
    predictions = open_unannotated(spec.predictions, dataset, spec.alpha)
    if spec.alpha is not None and spec.alpha not in spec.alphas:
        raise InputError(
            f"{spec.predictions} has no scores of α {spec.alpha}, and none are derived here. Leave α out."
        )
    export_unannotated(predictions, path, adjustment)


def check_target(path: Path, kind: str | None, inputs: Iterable[Path]) -> None:
    """Refuse, before any long work, a wrong ending or a file that must not be replaced."""
    folders.check_outputs(_writers(path, kind), inputs)


def _writers(path: Path, kind: str | None) -> dict[Path, Writer]:
    kind = kind or ("sgbench" if path.suffix.lower() == ".json" else "plain")
    if kind not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {kind!r}.")
    if path.suffix.lower() != (plain.SUFFIX if kind == "plain" else ".json"):
        raise InputError(f"{path} must end in .npz for the plain format, and in .json for the others.")
    if kind != "sgbench":
        return {path: FORMATS[kind]}
    beside = path.with_suffix(".psg.json")
    if beside.exists() and not (path.exists() and _is_exported(beside)):
        raise InputError(
            f"The ground truth would go to {beside}, which is already there. Choose another --out."
        )
    return {path: write_sgbench, beside: write_sgbench_ground_truth}


def _is_exported(path: Path) -> bool:
    """Whether it is the ground truth of an earlier export, which ends with a key that no other writer adds."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 20, 0))
        return file.read().endswith((b',"simulated":true}', b',"simulated":false}'))


def as_bytes(writer: Writer, evaluation: Evaluation) -> bytes:
    writer(evaluation, file := io.BytesIO())
    return file.getvalue()


def _write_json(content: dict[str, Any], file: IO[bytes]) -> None:
    file.write(json.dumps(content, separators=(",", ":")).encode())  # ASCII, which every reader decodes alike
