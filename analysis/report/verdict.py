"""A verdict and its confounds, in words and for results.json, alike in every analysis."""

from collections.abc import Sequence
from typing import Any

from analysis.evaluation.confounds import CONFOUNDS, RATIOS, RESTING, Balance
from analysis.evaluation.verdict import Finding, Verdict
from analysis.report.prose import Prose
from analysis.report.wording import listing, number, percent
from analysis.stats.permutation import PermutationTest


def verdict_results(finding: Finding) -> dict[str, Any]:
    """Return ``verdict``, ``confounds`` and each secondary claim's adjusted p."""
    return {
        "verdict": str(finding.verdict),
        "confounds": [balance.measure for balance in finding.confounds],
        "secondary_p": dict(finding.secondary),
    }


def confounds_clause(confounds: Sequence[Balance], labels: Sequence[str]) -> str:
    """Say what differs between groups of recordings, and by how much.

    `labels` name the groups from the last level to the first, so the positive one leads.
    """

    def describe(balance: Balance) -> str:
        first, second = balance.means
        one, other = (labels[-1 - level] for level in balance.levels)
        if balance.measure in RATIOS:
            size = f"{number(first / second, 1)} times as large in {one} as in {other}"
        else:
            size = f"{percent(first)} in {one} and {percent(second)} in {other}"
        return f"{(CONFOUNDS | RESTING)[balance.measure]} is {size}"

    return listing(map(describe, confounds))


def verdict_warnings(
    finding: Finding, labels: Sequence[str], test: PermutationTest | bool | None = True
) -> dict[str, str]:
    """Return a summary's warnings of confounds and, given the `test`, of one that cannot reject."""
    says, warnings = Prose("shared"), {}
    if finding.confounds:
        resting = any(balance.measure in RESTING for balance in finding.confounds)
        clause = confounds_clause(finding.confounds, labels)
        warnings["Recordings differ"] = says.confound_warning(clause, resting)
    if test is not True and finding.verdict is not Verdict.TOO_FEW and (why := says.no_test(test)):
        warnings["No test"] = why
    return warnings
