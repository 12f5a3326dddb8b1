"""How a network is fitted."""

from dataclasses import dataclass

from spikeising.errors import InputError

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
