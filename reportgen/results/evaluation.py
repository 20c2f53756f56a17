"""All that was found about one model on one dataset."""

from reportgen.results.actions import Recommendation
from reportgen.results.base import Result
from reportgen.results.checks import Judgement
from reportgen.results.experiments import Experiments
from reportgen.results.fits import ModelDetails
from reportgen.results.sigma_ranking import SigmaRankingPart


class Subject(Result):
    dataset: str
    model: str
    target: str = ""
    judged: str = ""
    """Which columns were read as what, or which model reportgen fitted to which."""


# Fields are written in the reverse order of these parts.
class Evaluation(Experiments, SigmaRankingPart, ModelDetails, Recommendation, Judgement, Subject):
    """One model on one dataset."""
