"""statsmodels' mixed model, with the likelihood that its optimiser calls computed all at once.

statsmodels loops over participants in Python for each of a fit's hundreds of likelihoods. The
optimiser is still its own, as are the standard errors unless a variance is 0.
"""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams, VCSpec

# A variance under this share of the residual one is taken to lie on its bound of 0.
_BOUNDARY = 1e-4


class QuickMixedLM(MixedLM):
    """Each participant has their own coefficient for the columns `own` of `design`.

    Those may be correlated. With `slope`, they also have one for the second column, which is not.
    """

    def __init__(
        self,
        y: NDArray,
        design: NDArray,
        groups: ArrayLike,
        *,
        own: Sequence[int] = (0,),
        slope: bool = False,
    ) -> None:
        names, person = np.unique(np.asarray(groups), return_inverse=True)
        varying, components = design[:, [*own, *[1] * slope]], None
        if slope:
            each = [design[person == number, 1:2] for number in range(len(names))]
            components = VCSpec(["slope"], [[["slope"]] * len(names)], [each])
        super().__init__(y, design, person, design[:, list(own)], components)
        # Residuals have the same likelihood as y, and their sums of squares lose fewer digits.
        self._least_squares = np.linalg.lstsq(design, y)[0]
        columns = np.column_stack([design, y - design @ self._least_squares])
        products = np.zeros((len(names), varying.shape[1], varying.shape[1] + columns.shape[1]))
        np.add.at(products, person, varying[:, :, None] * np.hstack([varying, columns])[:, None])
        self._among, self._across = np.split(products, [varying.shape[1]], axis=2)
        self._squares = columns.T @ columns
        self.best_likelihood, self._best_covariance = -np.inf, np.eye(varying.shape[1])

    def coefficients(self, tolerance: float = 1e-4) -> tuple[NDArray, NDArray]:
        """Fit, and return the fixed effects and their standard errors: NaN if the fit fails."""
        fit = None
        # statsmodels warns whenever participants hardly differ, which is a sound result.
        with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
            # Methods that follow the gradient stall where a variance is 0.
            fit = self.fit(method="powell", ftol=tolerance)
        covariance = self._best_covariance
        if np.linalg.eigvalsh(covariance).min() < _BOUNDARY and (not fit or fit.converged):
            # Here its Hessian, which includes the variances, is singular or mostly rounding error.
            precision, shift, variance, _ = self._generalised_least_squares(covariance)
            errors = np.sqrt(variance * np.linalg.inv(precision).diagonal())
            return self._least_squares + shift, errors
        if fit and fit.converged:
            with np.errstate(invalid="ignore"):
                return fit.fe_params, fit.bse_fe
        return np.full(self.k_fe, np.nan), np.full(self.k_fe, np.nan)

    def loglike(self, params: Any, profile_fe: bool = True) -> float:
        """Return the restricted log-likelihood."""
        if isinstance(params, MixedLMParams) or not (profile_fe and self.reml):
            return super().loglike(params, profile_fe)
        found = MixedLMParams.from_packed(params, self.k_fe, self.k_re, self.use_sqrt, has_fe=False)
        covariance = np.diag(np.append(np.zeros(self.k_re), found.vcomp))
        covariance[: self.k_re, : self.k_re] = found.cov_re
        precision, _, variance, volume = self._generalised_least_squares(covariance)
        volume += np.linalg.slogdet(precision)[1]
        value = -(volume + (self.n_totobs - self.k_fe) * (np.log(2 * np.pi * variance) + 1)) / 2
        if value > self.best_likelihood:
            self.best_likelihood, self._best_covariance = value, covariance
        return value

    def _generalised_least_squares(self, covariance: NDArray) -> tuple[Any, ...]:
        """Return X'V⁻¹X, the change from least squares, the residual variance, and log |V|."""
        # This is Woodbury's identity, in a form that allows variances of 0.
        widened = np.eye(len(covariance)) + covariance @ self._among
        shrunk = np.linalg.solve(widened, covariance @ self._across)
        squares = self._squares - (self._across.mT @ shrunk).sum(axis=0)
        precision, with_y = squares[:-1, :-1], squares[:-1, -1]
        shift = np.linalg.solve(precision, with_y)
        variance = (squares[-1, -1] - with_y @ shift) / (self.n_totobs - self.k_fe)
        return precision, shift, variance, np.linalg.slogdet(widened)[1].sum()
