import pytest

from sgg_core import Setting, open_dataset, open_run
from sgg_core.debias.setting import TSCM
from sgg_core.models.store import BUNDLED, BUNDLED_FOLDER, find_model, model_alphas
from sgg_core.models.training import populations_to_carry
from tests.support import SLICE, needs_data


def test_every_alpha_is_a_model_of_its_own_and_all_are_small():
    cards = [find_model(alpha=alpha) for alpha in range(11)]
    assert [card.alpha for card in cards] == model_alphas(BUNDLED)
    assert len({card.key for card in cards}) == 11
    assert all(card.evidence.label_record is not None and card.figures for card in cards)
    assert sum(path.stat().st_size for path in BUNDLED_FOLDER.rglob("*.*")) < 20_000_000


@needs_data
@pytest.mark.parametrize("alpha", [0, 5])
def test_a_cards_figures_are_what_evaluating_gives(alpha):
    run, card = open_run(SLICE, alpha=alpha), find_model(alpha=alpha)
    for setting in (Setting.of("none"), TSCM, Setting.of("dlfe"), Setting.of("frontier")):
        for name, value in run.evaluate(setting).headline.items():
            assert value == pytest.approx(card.figures[setting.key][f"{name}@100"], abs=0.2)


@needs_data
def test_the_cards_carry_the_populations_of_the_split_that_they_were_trained_on():
    scenes = open_dataset(SLICE).split("train")
    for kind, populations in populations_to_carry(find_model().recipe, scenes).items():
        for card in (find_model(alpha=alpha) for alpha in range(11)):
            assert card.fingerprint == scenes.fingerprint
            assert (card.populations[kind].members(10) == populations.members(10)).all()
