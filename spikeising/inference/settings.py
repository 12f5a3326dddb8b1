"""How a network is fitted."""

from dataclasses import dataclass
from typing import Any, Self

from spikeising.support.errors import InputError

CHOICES = {
    "estimator": ("drise", "drple"),
    "transitions": ("all", "single-flip", "flips-only"),
    "drive": ("auto", "none"),
}
THRESHOLD_RULES = ("auto", "gap", "fdr")
AS_PUBLISHED = {"transitions": "flips-only", "drive": "none", "threshold": "gap"}


@dataclass(frozen=True)
class Settings:
    """The options of `spikeising fit`. `bin_size` is in seconds, and `penalty` is the paper's c."""

    bin_size: float = 0.02
    estimator: str = "drise"
    transitions: str = "all"
    drive: str = "auto"
    penalty: float | None = None
    threshold: str | float = "auto"
    directed: bool = False
    surrogates: int = 0
    seed: int = 0

    @classmethod
    def chosen(cls, bin_size: float | None, as_published: bool = False, **options: Any) -> Self:
        """From a user's options, of which those that are None were left alone."""
        options["bin_size"] = bin_size
        given = {name: value for name, value in options.items() if value is not None}
        for name, value in AS_PUBLISHED.items() if as_published else ():
            if given.setdefault(name, value) != value:
                raise InputError(f"--as-published sets --{name} {value}. Leave out one of the two.")
        return cls(**given)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(
                    f"--{name} is {getattr(self, name)!r}. Choose from {', '.join(choices)}."
                )
        for name in ("penalty", "surrogates", "seed"):
            if not 0 <= (getattr(self, name) or 0) < float("inf"):
                raise InputError(f"--{name} is {getattr(self, name)}. Give zero or more.")
        if self.threshold not in THRESHOLD_RULES:
            object.__setattr__(self, "threshold", _coupling_size(self.threshold))


def _coupling_size(text: str | float) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise InputError(
        f"--threshold is {text!r}. Give {', '.join(THRESHOLD_RULES)}, or a size of coupling "
        "such as 0.1."
    )
