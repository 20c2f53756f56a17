"""Whether larger error bars mark the larger errors."""

from reportgen import words
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.sigma_ranking import rank_sigma
from reportgen.results.sigma_ranking import SigmaRanking, SigmaRankingPart


def sigma_ranking(diagnosis: Diagnosis) -> SigmaRankingPart:
    evidence = diagnosis.evidence
    ranking = rank_sigma(evidence.for_scans.predictions, evidence.independent_rows)
    if ranking is None:
        return SigmaRankingPart()
    return SigmaRankingPart(
        sigma_ranking=ranking.model_copy(update={"message": _message(ranking)}),
        metrics={
            "spearman": ranking.spearman.value,
            "ence": ranking.ence.value,
            "gain_over_constant_sigma": ranking.gain.value,
        },
    )


def _message(ranking: SigmaRanking) -> str:
    gain = ranking.gain
    size = words.percent(abs(gain.value))
    finding = {
        "helps": f"Wider error bars do mark larger errors, and score {size} better than one "
        "constant sigma.",
        "unclear": f"The error bars score {size} better than one constant sigma, but chance could "
        "explain that.",
        "constant-as-good": "One constant sigma does as well as these error bars.",
        "constant-better": "One constant sigma does better than these error bars, which score "
        f"{size} worse.",
    }[ranking.conclusion]
    if ranking.conclusion == "constant-as-good" and gain.perfect[0] <= gain.value:
        finding += " They vary too little for even a perfect model to be sure of a gain here."
    return finding
