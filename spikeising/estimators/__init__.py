"""D-RISE and D-RPLE: two losses and one solver. Nothing here knows of files or neurons."""

from spikeising.estimators.constant_fields import (
    ConvergenceWarning,
    fit_equilibrium,
    fit_samples,
    fit_spins,
)

__all__ = ["ConvergenceWarning", "fit_equilibrium", "fit_samples", "fit_spins"]
