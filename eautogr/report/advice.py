"""What to do with a run: rerun its winner, act on its findings, and the next step.

Like every other choice, advice rests on validation scores alone.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eautogr.overrides import as_argument
from eautogr.report.names import score, spaced
from eautogr.terminal import short_path
from runners.explain.findings import Claim
from runners.study.identity import flatten
from runners.study.result import COMBINATION, Standing, StudyResult, tuned_params
from runners.trial import Trial

MORE_TRIALS = 5  # in a widened range
FOLDS = 5


@dataclass(frozen=True)
class Advice:
    sentence: str
    command: str = ""


@dataclass(frozen=True)
class Adviser:
    """`python` writes calls of `tune` in place of commands, as a study of Python objects must."""

    run: StudyResult
    python: bool = False

    @property
    def rerun(self) -> str:
        if "keys" not in self.run.summary:  # format 1
            return shlex.join(
                ["eautogr", "run", short_path((self.run.folder or Path()) / "best.yaml")]
            )
        best = self.run.best
        return self._command() if best.algo == COMBINATION else self._alone(best, {})

    @property
    def subject(self) -> str:
        """Whom the findings are about, where that is not plain."""
        number = self.run.explanation.ablated
        member = self.run.trials[number - 1].algo if number else ""
        return (
            member and f"The best single algorithm, {member}, was also changed one value at a time."
        )

    @property
    def findings(self) -> list[Advice]:
        return [Advice(c.sentence, self._acting_on(c)) for c in self.run.explanation.claims]

    @property
    def next_step(self) -> Advice:
        run, is_auto = self.run, "auto" in self.run.summary
        baselines = (row for row in run.leaderboard if row["status"] == "baseline")
        if not is_auto and (rival := next(filter(self._rivals, baselines), None)):
            return self._other_algorithms(
                f"On validation, {spaced(rival['algo'])} scores {score(rival['val'])} without any "
                "tuning, which this winner does not clearly beat."
            )
        if run.best.algo == COMBINATION:
            members = (row for row in run.leaderboard if row["algo"] != COMBINATION)
            if self._rivals(member := next(members)) and run.explanation.ablated:
                return Advice(
                    f"For a simpler model, take {member['algo']} alone. Its validation score, "
                    f"{score(member['val'])}, is within one error of the combination's.",
                    self._alone(run.trials[run.explanation.ablated - 1], {}),
                )
        elif first := next((each for each in self.findings if each.command), None):
            return first
        if not is_auto and self._needs_folds:
            sentence = "The validation part is too small to show what matters. Cross-validate."
            return Advice(sentence, self._command(**{"task.val_folds": FOLDS}))
        if not is_auto:
            tried = "No change that was tried helps this winner." * bool(run.explanation.ablations)
            return self._other_algorithms(tried)
        seed = run.summary["seed"] + 1
        return Advice("See how far the score moves under another seed.", self._command(seed=seed))

    @property
    def _needs_folds(self) -> bool:
        summary, outcomes = self.run.summary, [a.outcome for a in self.run.explanation.ablations]
        has_folds = any("cross-validated" in fact for fact in summary["split"])
        possible = not (has_folds or summary["settings"]["task"].get("time_column"))
        return (
            possible and 2 * outcomes.count("unclear") > len(outcomes) and "lower" not in outcomes
        )

    def _rivals(self, row: Standing) -> bool:
        """Whether it validates within one error of the winner, or above it."""
        name = self.run.best.algo or self.run.summary["algo"]
        winner = next(
            each
            for each in self.run.leaderboard
            if each["algo"] == name and each["status"] != "baseline"
        )
        return row["val"] is not None and row["val"] >= (winner["val"] or 0) - (
            winner["val_se"] or 0
        )

    def _other_algorithms(self, reason: str) -> Advice:
        sentence = f"{reason} Let eautogr try every algorithm, and combine them.".strip()
        return Advice(sentence, self._command(without=("algo",), algo="auto"))

    def _acting_on(self, claim: Claim) -> str:
        if not claim.space:
            return ""
        assert self.run.explanation.ablated is not None
        start = self.run.trials[self.run.explanation.ablated - 1]
        if claim.kind != "wider":
            return self._alone(start, claim.space)
        algo = self.run.settings["algo"]
        entry = (algo["members"][start.algo] if start.algo else algo)["space"][claim.param]
        change = claim.space[claim.param]
        space = {
            claim.param: entry | change if self._in_python and "choices" not in change else change
        }
        spent = self.run.summary["auto"]["trials"] if start.algo else self.run.summary["trials"]
        trials = max(spent, 0) + MORE_TRIALS
        return self._command({start.algo: space} if start.algo else space, trials=trials)

    def _alone(self, trial: Trial, change: Mapping[str, Any]) -> str:
        """One trial with every tuned value fixed."""
        values = tuned_params(self.run.settings, trial) | dict(change)
        prefix = f"algo.space.{trial.algo}." if trial.algo else "algo.space."
        without = ("tuner", "trials", "algo.include", *(prefix + name for name in values))
        if not trial.algo:
            return self._command(values, without, trials=1)
        return self._command({trial.algo: values}, without, **{"algo.members": [trial.algo]})

    @property
    def _in_python(self) -> bool:
        return self.python or self.run.summary.get("keys", {}) is None

    def _command(
        self, space: Mapping[str, Any] | None = None, without: tuple[str, ...] = (), **keys: Any
    ) -> str:
        """The study's own command, `without` some keys and all below them, and with these."""
        if self._in_python:
            given = {
                key.removesuffix(".members").rpartition(".")[2]: value
                for key, value in keys.items()
            }
            words = [f"space={space!r}"] * bool(space) + [f"{k}={v!r}" for k, v in given.items()]
            return f"eautogr.tune({', '.join(['...', *words])})"
        if (own := self.run.summary.get("keys")) is None:
            return ""
        dropped = tuple(f"{key}." for key in without)
        kept = {key: value for key, value in own.items() if not f"{key}.".startswith(dropped)}
        kept |= flatten(space or {}, "algo.space.") | keys
        return shlex.join(["eautogr", "run", *(as_argument(*pair) for pair in kept.items())])
