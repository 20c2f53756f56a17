"""Whether larger error bars mark the larger errors."""

from reportgen.analysis.diagnosis import Diagnosis
from reportgen.results.sigma_ranking import SigmaRankingPart


def sigma_ranking(diagnosis: Diagnosis) -> SigmaRankingPart:
    return SigmaRankingPart()
