"""What the browser needs to draw a slider for α, or for a method's parameter."""

from dataclasses import dataclass, field
from decimal import Decimal
from importlib.resources import files

from sgg_core.debias.setting import Setting

ALPHA = "alpha"
Values = dict[str, float]  # where each slider stands, by its name


@dataclass
class Slider:
    name: str
    label: str
    help: str
    stops: list[float]
    value: float
    disabled: bool = False
    digits: int = field(init=False)  # after the decimal point

    def __post_init__(self) -> None:
        self.stops = sorted({*self.stops, self.value})  # an address may hold a value between two stops
        self.digits = min(6, max(-int(Decimal(f"{stop:g}").as_tuple().exponent) for stop in self.stops))

    def nearest_first(self, value: float) -> list[float]:
        return [self.value] if self.disabled else sorted(self.stops, key=lambda stop: abs(stop - value))


def alpha_slider(stops: list[float], value: int | None, help: str = "", disabled: bool = False) -> Slider:
    return Slider(ALPHA, "α, population size", help, stops, value or 0, disabled)


def parameter_sliders(setting: Setting) -> list[Slider]:
    """A parameter that the chosen variant does not use is disabled."""
    sliders = []
    for each in setting.method.parameters:
        label = ", ".join(filter(None, [each.symbol, each.meaning]))
        value, disabled = setting.values[each.name], each.name in setting.unused
        sliders.append(Slider(each.name, label, each.help, each.grid(), value, disabled))
    return sliders


def values_of(sliders: list[Slider]) -> Values:
    return {slider.name: slider.value for slider in sliders}


def browser_code(*names: str) -> str:
    """The named scripts, style sheets or templates of this folder, as one."""
    return "\n".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
