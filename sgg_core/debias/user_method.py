"""A user's own method: a function from candidate pairs to scores, perhaps with a fit."""

import inspect
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sgg_core.debias import METHODS, NICKNAMES
from sgg_core.debias.method import Method, Parameter
from sgg_core.debias.steps import CandidatePairs
from sgg_core.errors import InputError
from sgg_core.evaluation.matched_scores import MatchedScores

F = TypeVar("F", bound=Callable[..., Any])
_DECLARATION = "__sgg_lens__"
# A parameter becomes a keyword of `evaluate`, an option of each command and a part of the app's address.
_TAKEN = re.compile(
    "alpha|baseline|constraint|data|device|duplicates|fit|graph_constraint|groups|help|host|json|k|mean_recall"
    "|method|mode|model|name|out|plugin|populations|port|predictions|readout|split|steps|aliases|match|pair_limit|protocol|recall"
)
_SLIDER_STEPS = 20


@dataclass(frozen=True, eq=False)
class TrueTriplets:
    """The ground truth of the fitting images, one row a triplet."""

    images: np.ndarray  # positions in the pairs' `image_ids`
    subject_labels: np.ndarray
    predicates: np.ndarray
    object_labels: np.ndarray
    pairs: np.ndarray  # the row of the candidate pair that stands for it, or -1


def fitting_data(trial: MatchedScores, images: np.ndarray) -> tuple[CandidatePairs, TrueTriplets]:
    """What a user's fit is given of the images that a mask picks."""
    scenes, (triplets, own_pairs) = trial.scenes, trial.own_pairs
    rows_left_out = np.cumsum(np.diff(trial.scores.pairs.offsets) * ~images)
    pairs = np.full(len(scenes.predicates), -1)
    pairs[triplets] = own_pairs - rows_left_out[scenes.triplet_images[triplets]]
    columns = (np.cumsum(images) - 1)[scenes.triplet_images], *scenes.triplet_labels.T, pairs
    chosen = images[scenes.triplet_images]
    candidates = CandidatePairs.of(trial.scores, scenes).of_images(images)
    return candidates, TrueTriplets(*(column[chosen] for column in columns))


def method(
    function: F | None = None,
    /,
    *,
    label: str | None = None,
    fit: Callable[..., Any] | None = None,
    **ranges: tuple[float, ...],
) -> Any:
    """Mark a function as a method. A range is a parameter's lowest and highest value, and perhaps its step.

    `label` is its name in tables. `fit` is called on the fitting images' pairs and true triplets, and what it returns
    is the function's second argument. Raises `InputError` if a default lies outside its range.

    >>> @method(power=(0.5, 2))
    ... def sharpen(pairs, power=1.0):
    ...     return pairs.scores**power
    >>> method_of(sharpen).parameters[0].grid(4)
    [0.5, 1.0, 1.5, 2.0]
    """

    def mark(function: F) -> F:
        setattr(function, _DECLARATION, (label, fit, ranges))
        method_of(function)  # a mistake shows where it is made
        return function

    return mark(function) if function else mark


def method_of(function: Callable[..., Any]) -> Method:
    """A new `Method` each time, since the function may read variables that have changed since the last."""
    label, fit, ranges = getattr(function, _DECLARATION, (None, None, {}))
    name = re.sub(r"[\W_]+", "-", getattr(function, "__name__", "")).strip("-") or "function"
    parameters = _parameters(function, ranges, given=2 if fit else 1)

    def rescore(pairs: CandidatePairs, fitted: Any, **values: Any) -> np.ndarray:
        with _blaming(function):
            return _checked(function(pairs, *([fitted] if fit else []), **values), pairs)

    def learn(pairs: CandidatePairs, triplets: TrueTriplets, **values: Any) -> Any:
        assert fit is not None
        with _blaming(fit):
            return fit(pairs, triplets, **values)

    return Method(
        name,
        label or name.replace("-", " ").capitalize(),
        " ".join((inspect.getdoc(function) or "A method of your own.").split()),
        None,
        parameters,
        needs="pairs" if fit else "nothing",
        rescore=rescore,
        learn=learn if fit else None,
        learned_with=tuple(p.name for p in parameters if fit and p.name in inspect.signature(fit).parameters),
    )


def load_plugin(path: str | Path) -> list[str]:
    """Run a Python file, and add the methods that it declares to `METHODS`. Returns their names.

    Raises `InputError` if the file fails, declares no method, or uses a name that is taken.

    >>> _ = Path("mine.py").write_text("import sgg_core\\n@sgg_core.method\\ndef same(pairs): return pairs.scores")
    >>> load_plugin("mine.py")
    ['same']
    """
    path = Path(path).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"There is no plugin at {path}. Name a Python file.")
    sys.path.append(str(path.parent))  # so that it can import the modules beside it
    with _blaming(path):
        defined = runpy.run_path(str(path), run_name=path.stem).values()
        methods = [
            method_of(each) for each in defined if inspect.isfunction(each) and hasattr(each, _DECLARATION)
        ]
    methods += [each for each in defined if isinstance(each, Method) and each not in METHODS.values()]
    if not methods:
        raise InputError(f"{path} declares no method. Put @sgg_core.method on the line above your function.")
    for each in methods:
        if each.name in METHODS | NICKNAMES:
            raise InputError(f"{path} declares a method named {each.name!r}, and that is taken. Rename it.")
        METHODS[each.name] = each
    return [each.name for each in methods]


def _parameters(function: Any, ranges: dict[str, tuple[float, ...]], given: int) -> tuple[Parameter, ...]:
    """The arguments, after those that it is given, whose default is a number."""
    arguments = list(inspect.signature(function).parameters.values())[given:]
    defaults = {each.name: each.default for each in arguments if type(each.default) in (int, float)}
    if lacking := sorted(ranges.keys() - defaults.keys()):
        raise InputError(f"{_place(function)}: {lacking[0]} has a range, so give it a number as its default.")
    if taken := list(filter(_TAKEN.fullmatch, defaults)):
        raise InputError(
            f"{_place(function)}: SGG Lens has an option named {taken[0]}. Rename the parameter."
        )
    return tuple(_parameter(function, name, default, ranges.get(name)) for name, default in defaults.items())


def _parameter(function: Any, name: str, default: float, stated: tuple[float, ...] | None) -> Parameter:
    """It takes whole numbers only if its step is given as one."""
    low, high, *step = stated or sorted((0, 2 * default or 1))
    if not low <= default <= high or low == high:
        raise InputError(f"{_place(function)}: the default of {name} must lie in its range, {low} to {high}.")
    step = step or [round((high - low) / _SLIDER_STEPS, 10)]
    default, low, high = map(type(step[0]), (default, low, high))
    words = name.replace("_", " ")
    return Parameter(
        name, words, "", f"The parameter {name}.", default, low, high, step[0], bounded=bool(stated)
    )


class _WrongScores(Exception):
    pass


def _checked(returned: Any, pairs: CandidatePairs) -> np.ndarray:
    scores, wanted = np.asarray(returned), pairs.scores.shape
    if scores.shape != wanted or scores.dtype.kind not in "biuf":
        what = f"an array of shape {scores.shape}" if scores.ndim else repr(returned)
        raise _WrongScores(f"it returned {what}. Return numbers of the shape of pairs.scores, here {wanted}.")
    with np.errstate(over="ignore"):
        scores = scores.astype(np.float32, copy=False)
    if not np.isfinite(scores.max(initial=0)):
        raise _WrongScores("it returned scores that are NaN or infinite. Look for a division by 0.")
    if scores.min(initial=0) < 0:
        raise _WrongScores("it returned negative scores. If they are logits, return their exponential.")
    return scores


@contextmanager
def _blaming(code: Any) -> Iterator[None]:
    """Report a failure of a user's function or file at the last of their own lines that ran."""
    try:
        yield
    except _WrongScores as error:
        raise InputError(f"{_place(code)}: {error}") from None
    except InputError:
        raise
    except Exception as error:
        own = code.__code__.co_filename if hasattr(code, "__code__") else str(code)
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == own]
        place = f"{own}, line {frames[-1].lineno} ({frames[-1].line})" if frames else _place(code)
        message = f"{place}: {type(error).__name__}: {error}"
        if "read-only" in str(error):
            message += ". To change the scores in place, use pairs.scores.copy()."
        raise InputError(message) from error


def _place(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}, in {code.co_name}" if code else str(function)
