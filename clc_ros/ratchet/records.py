"""What the ratchet keeps between cycles: its two ledgers, its escrow, and its history."""

from typing import Literal

from pydantic import BaseModel

from clc_ros.core.incident import Severity
from clc_ros.core.schema import Model
from clc_ros.ratchet.settings import Remedy

Status = Literal["frontier", "diagnostic", "regression", "live", "calibration", "retired"]
Step = Remedy | Literal["redesign"]
Stream = Literal["fresh", "practice", "gate", "held_out", "mutated"]
Ranges = dict[str, tuple[float, float]]  # For some draws, the part of their range, from 0 to 1.


class Case(Model):
    """One run, with all that it takes to repeat it."""

    scenario: str
    stream: Stream
    seed: int
    ranges: Ranges = {}
    retry: int = 0  # Changes the noise, and none of the draws.

    def __hash__(self) -> int:
        return hash((self.scenario, self.seed, self.retry))

    def cluster(self, cause: str) -> str:
        """The name of the one that it belongs to, if it fails so."""
        return f"{cause} in {self.scenario}"


class Cost(BaseModel):
    runs: int = 0
    cpu_s: float = 0.0

    def add(self, runs: int, cpu_s: float) -> None:
        self.runs, self.cpu_s = self.runs + runs, round(self.cpu_s + cpu_s, 2)


class Standing(BaseModel):
    """A suite's row in the ledger. Scores are shares of runs that passed."""

    name: str
    capability: str = ""
    status: Status = "diagnostic"
    waiting: bool = False  # Its turn as the frontier is yet to come.
    safety: bool = False
    reason: str = ""  # For its status.
    score: float = 0.0  # On held-out seeds.
    threshold: float = 0.0
    critical_failures: int = 0
    subgroups: dict[str, float] = {}
    floors: dict[str, float] = {}
    vetoes: list[str] = []  # What keeps it from graduating, or what it has lost since.
    fresh: float | None = None  # On the last cycle's own seeds.
    mutated: float | None = None
    transfer: float | None = None  # In Gazebo.
    overlap: float = 0.0  # The share of held-out tasks that a training episode nearly repeats.
    metrics: dict[str, float] = {}
    cost: Cost = Cost()
    best: float = -1.0
    stalled: int = 0  # Cycles as the frontier in which it did not beat its best.
    graduated: int | None = None  # A cycle.
    locked: float | None = None  # On the gate's seeds: what later versions are held to.
    criticals: list[Case] = []  # Each is run again in every cycle, and vetoes until it passes.
    critical_in_gazebo: int = 0
    digest: str = ""  # Of its scenarios.
    flawed: dict[str, str] = {}  # Scenarios that are left out, with the reason.
    bridges: str = ""  # The suite to which the ratchet built this one as a bridge.
    ranges: dict[str, Ranges] = {}  # Of a bridge, by scenario.


class Residual(Model):
    """A failure in escrow."""

    id: int
    source: Literal["graduation", "regression", "field"]
    origin: str  # A suite, or an incident.
    type: str  # Its cause.
    severity: Severity
    detail: str
    case: Case
    status: Literal["open", "diagnostic", "regression", "retired"] = "open"
    reason: str = ""  # For its status.
    opened: int  # A cycle.
    due: int  # The cycle of its next retry.
    retries: int = 0
    streak: int = 0  # Retries passed in a row.
    recurrences: int = 0

    @property
    def cluster(self) -> str:
        return self.case.cluster(self.type)


class Cluster(BaseModel):
    """Failures of one scenario with one cause, and what to try next."""

    name: str
    cause: str
    scenario: str
    failures: int = 0
    example: str = ""
    step: Step = "audit"
    evidence: str = ""
    ruled_out: dict[Remedy, str] = {}
    hypothesis: str = ""  # Once only a change of design is left.
    tried: dict[Remedy, str] = {}  # What is ruled out because it was carried out.
    setbacks: int = 0  # Skills in a row that were made for it in vain.
    effort: int = 1  # The most that was tried.
    withdrawn: str = ""  # The last skill whose withdrawal was tried.


class Change(Model):
    """Something that was done, by the ratchet or by the user, and what the gate said of it."""

    by: Literal["ratchet", "user"] = "ratchet"
    step: str
    cluster: str = ""
    summary: str
    verdict: Literal["done", "kept", "rolled_back", "passed", "rejected"]
    reason: str = ""

    def __str__(self) -> str:
        what = f"{self.step} ({self.cluster or f'by the {self.by}'}): {self.summary}"
        verdict = "" if self.verdict == "done" else f"; {self.verdict.replace('_', ' ')}"
        return what + verdict + (f": {self.reason}" if self.reason else "")


class Version(BaseModel):
    """A version of the stack's row in the ledger."""

    version: int
    cycle: int
    by: Literal["ratchet", "user"]
    change: str
    code: str
    configuration: dict[str, str | int]
    skills: list[str]
    held_out: float = 0.0
    scores: dict[str, float] = {}
    residuals: int = 0
    cost: Cost = Cost()
    critical_failures: int = 0
    next_wall: str = ""


class Mark(Model):
    status: Status
    score: float
    threshold: float


class Cycle(Model):
    cycle: int
    time: float  # Unix time.
    version: int
    held_out_before: float  # The mean over the curriculum, before this cycle's changes.
    held_out: float
    suites: dict[str, Mark]
    graduated: list[str]
    regressed: list[str]
    changes: list[Change]
    runs: dict[str, int]  # By track.
    residuals: int
    cost: Cost

    def __str__(self) -> str:
        lines = [
            f"Cycle {self.cycle}: held-out {self.held_out_before:.2f} to {self.held_out:.2f}",
            *map(str, self.changes),
            *(f"{name} has graduated" for name in self.graduated),
            *(f"{name} has regressed" for name in self.regressed),
        ]
        return "\n  ".join(lines)


class State(BaseModel):
    """Written whole at the end of a cycle, so that an interrupted one has changed nothing."""

    robot: str
    cycle: int = 0
    vehicle: str = ""  # The envelope from which the simulated robot is built, as JSON.
    suites: dict[str, Standing] = {}
    escrow: list[Residual] = []
    clusters: dict[str, Cluster] = {}
    version: Version | None = None
    cases: int = 0  # How many escrow has ever had.
    last_incident: int = 0
    lessons: int = 0  # How many episodes of practice there have ever been.
    learned: dict[str, list[int]] = {}  # By loop, the episodes that its last skill was made from.
    calibrations: int = 0  # How many runs that track has had.
    calibrated: dict[str, float] = {}  # The error for each demonstration that was left out.
