"""The shapes of result.json and origin.json. They are strict JSON: null stands where there is no number."""

from collections import Counter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1

Rising = Literal["logarithmic", "polynomial", "exponential", "growing"]
Verdict = Literal["trivial", "flat", "falling", "transient", Rising, "inconclusive"]
Owner = Literal["family", "learners", "both", "unknown"]
Limit = Literal["budget", "work", "outrun"]  # max_episodes; the limit on work; 8 times the best learner's N
Role = Literal["general", "compare", "informed"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Interval(Record):
    """An estimate and its 95% interval."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.estimate is None:
            return "none"
        return f"{self.estimate:z.2f} [{self.low:z.2f}, {self.high:z.2f}]"


class Slopes(Record):
    """Log-log slopes of N and of C, on the lower and the upper half of the horizons, and N's over all."""

    plain: Interval = Interval()
    complexity_lower: Interval = Interval()
    complexity_upper: Interval = Interval()
    coefficient_lower: Interval = Interval()
    coefficient_upper: Interval = Interval()


class Complexity(Record):
    """The measured quantity with its interval, and C. If censored, both are lower limits.

    Where there is no C, `coefficient` repeats the quantity.
    """

    complexity: float
    low: float | None
    high: float | None
    coefficient: float
    censored: bool


class LearnerAtHorizon(Complexity):
    censored_by: Limit | None
    unsettled: list[float] = Field(repr=False)  # the share at each of the result's checkpoints
    stopping_time: float | None  # the mean over the runs that stopped
    stopped: float  # their share
    error_rate: float | None  # among them
    replicates: int | None = None  # that were run. A learner that has lost gets no more.


class AtHorizon(Complexity):
    """The best learner at one place on the axis, and all the others."""

    horizon: int
    position: int | float  # on the axis: H, 1/epsilon, the budget, or a parameter's value
    budget: int | None = None  # at which regret was measured, in the result's unit
    checkpoint_scale: float = 1.0  # turns the result's checkpoints into its unit
    epsilon: float
    best_learner: str
    held_out: bool  # the search never saw this horizon
    instances: int | None  # None past 2^62
    audited: int | None = None  # the instances that the audit saw; format 1 may lack it
    states: int
    actions: int
    phases: int
    certified: float | None = None  # a lower bound for every algorithm, in N's unit; a study's rows have one
    certified_case: str | None = None
    certified_scope: str | None = None  # "average" bounds N; "worst case" need not, since N is an average
    uncertified_reason: str | None = None
    neighbours: float | None = None  # a bound on one instance, for algorithms that are right near it too
    neighbours_of: int | None = None  # that instance
    neighbours_other_outcomes: bool | None = None  # whether they have outcomes that it lacks
    learners: dict[str, LearnerAtHorizon] = Field(repr=False)


class LearnerSummary(Record):
    name: str
    role: Role
    options: dict[str, Any]
    exponent: Interval
    verdict: Verdict


class TrialSummary(Record):
    number: int
    state: Literal["complete", "pruned", "infeasible"]
    parameters: dict[str, Any]
    objective: float | None = None  # biased upward by the search; of a pruned trial, an upper limit
    slope: float | None = None
    censored: bool = False
    reason: str | None = None  # why it is infeasible, or why it was dropped as a finalist
    confirmed: float | None = None  # a finalist's objective, on fresh seeds and all horizons
    polished: bool = False  # it came from polishing the best trial, and not from the sampler


class Scouted(Record):
    """One of several families, by its best trial among a few."""

    family: str
    objective: float | None = None  # biased upward, as a trial's is
    slope: float | None = None
    censored: bool = False
    reason: str | None = None  # why it was left out


class SearchSummary(Record):
    trials: int  # feasible ones
    best_objective: float
    objective: str
    winner: int  # its trial number
    beat_defaults: bool | None = None  # surely, on fresh seeds. None if the two were not compared.
    has_noise: bool = True  # whether the objective comes from simulation
    pruned: int
    censored: list[int]  # trials ranked by a lower limit
    infeasible: dict[str, int]  # by reason
    history: list[TrialSummary] = Field(repr=False)
    families: list[Scouted] = Field(default=[], repr=False)  # if there were several; the best first

    @classmethod
    def of(
        cls,
        trials: list[TrialSummary],
        objective: str,
        winner: int,
        beat_defaults: bool | None,
        has_noise: bool,
    ) -> "SearchSummary":
        values = [trial.objective for trial in trials if trial.objective is not None]
        return cls(
            trials=len(values) - sum(trial.polished for trial in trials),
            best_objective=max(values),
            objective=objective,
            winner=winner,
            beat_defaults=beat_defaults,
            has_noise=has_noise,
            pruned=sum(trial.state == "pruned" for trial in trials),
            censored=[trial.number for trial in trials if trial.censored],
            infeasible=Counter(trial.reason for trial in trials if trial.reason),
            history=trials,
        )


class Provenance(Record):
    """How a study was asked for, and its plugins' own words."""

    family: str = ""
    construction_digest: str = ""  # of the family's file, if it is a construction
    model_folder: str | None = None  # of a family that is a file, from the study's folder
    command: str = ""
    study_name: str = ""
    study_text: str = ""
    family_docs: dict[str, str] = {}  # of the family and of each transform on it
    learner_docs: dict[str, str] = {}  # by label


class Measurement(Record):
    """What was measured, and what follows from it."""

    format: int = FORMAT
    family: str
    parameters: dict[str, Any]
    setting: str = "episodic"
    criterion: str = "pac"
    access: str = "online"
    unit: str = "episodes"
    axis: str = "horizon"
    axis_label: str = "H"
    quantity: str = "sample complexity"  # what each `complexity` holds
    symbol: str = "N"
    quantity_unit: str = "episodes"
    epsilon: float | str  # text if it is a formula in H
    delta: float
    seed: int
    replicates: int
    looks: int = 1  # at the data, each with more replicates or a longer ladder
    verdict: Verdict
    statement: str  # the verdict in words
    growth_of: Owner | None = None  # whose growth it is, where the verdict is that there is any
    notes: list[str]  # which test failed, what would settle it, and what the informed learner shows
    scope: str
    exponent: Interval
    log_power: Interval = Interval()  # the p of the (ln H)^p that fits best
    largest_power: float | None = None  # of H that the data allow, under `flat` and `logarithmic`
    slopes: Slopes
    yardstick: float | None  # C and Y belong to PAC identification along H
    horizons: list[AtHorizon]
    learners: dict[str, LearnerSummary]
    checkpoints: list[int]
    assumptions: dict[str, bool]
    rules: dict[str, str] = {}  # each assumption in words
    broken: dict[str, str]  # how each assumption that is false is broken
    search: SearchSummary | None = Field(default=None, exclude_if=lambda search: search is None)
    versions: dict[str, str]
    runs: list[dict[str, Any]] = Field(default=[], exclude=True)  # one for each replicate; stored apart
