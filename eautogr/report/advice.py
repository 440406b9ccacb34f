"""What to do with a run: rerun its winner, act on its findings, and the next step.

Like every other choice, advice rests on validation scores alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eautogr.report.commands import Commands
from eautogr.report.names import score, spaced
from runners.explain.findings import Claim, moving
from runners.study.result import COMBINATION, Standing, StudyResult

FOLDS = 5


@dataclass(frozen=True)
class Advice:
    sentence: str
    command: str = ""


class Adviser:
    """`python` gives calls of `tune` in place of commands, as a study of Python objects must."""

    def __init__(self, run: StudyResult, python: bool = False) -> None:
        self.run, number = run, run.explanation.ablated
        self._commands = Commands(run, python or run.summary.get("keys", {}) is None)
        self._ablated = run.trials[number - 1] if number else run.best
        self._cut_short = any(note.startswith("time_budget") for note in run.summary["notes"])

    @property
    def rerun(self) -> str:
        summary, combined = self.run.summary, self.run.best.algo == COMBINATION
        # Only an unbroken search finds the same combination again, and format 1 has no keys.
        if (combined and (self._cut_short or "reused" in summary)) or "keys" not in summary:
            return self._commands.stored("best.yaml")
        return self._commands.varied({}) if combined else self._commands.alone(self.run.best, {})

    @property
    def subject(self) -> str:
        """Whom the findings are about, where that is not plain."""
        name = self._ablated.algo
        return name and f"The best single algorithm, {name}, was also changed one value at a time."

    @property
    def findings(self) -> list[Advice]:
        return [*map(self._acting_on, self.run.explanation.claims)]

    @property
    def next_step(self) -> Advice:
        return next(self._by_urgency())

    def steps(self, kinds: Sequence[str]) -> list[Advice]:
        """The next step, and then the other findings of these kinds."""
        claims = (claim for claim in self.run.explanation.claims if claim.kind in kinds)
        return [*dict.fromkeys([self.next_step, *map(self._acting_on, claims)])]

    def _by_urgency(self) -> Iterator[Advice]:
        run, commands = self.run, self._commands
        another_seed = commands.varied({"seed": run.summary["seed"] + 1})
        every_algorithm = commands.varied({"algo": "auto"}, without=("algo", "trials"))
        try_all = "Let eautogr try every algorithm, and combine them."
        if self._cut_short:
            sentence = "time_budget ended this study early. Run it again to go on."
            yield Advice(sentence, commands.stored("config.yaml"))
        if run.best.val == 1:
            yield Advice("The validation score is perfect. Check it on another seed.", another_seed)
        if run.best.algo == COMBINATION:
            if any(row["algo"] == self._ablated.algo for row in self._rivals()):
                yield Advice(
                    f"For a simpler model, take {self._ablated.algo} alone. Its validation score, "
                    f"{score(self._ablated.val)}, is within one error of the combination's.",
                    commands.alone(self._ablated, {}),
                )
        else:
            for row in () if "auto" in run.summary else self._rivals():
                yield Advice(
                    f"On validation, {spaced(row['algo'])} scores {score(row['val'])} without any "
                    f"tuning, against this winner's {score(run.best.val)}. {try_all}",
                    every_algorithm,
                )
            yield from (each for each in self.findings if each.command)
        if "auto" in run.summary:
            yield Advice("See how far the score moves under another seed.", another_seed)
        if self._needs_folds():
            sentence = "The validation part is too small to show what matters. Cross-validate."
            yield Advice(sentence, commands.varied({"task.val_folds": FOLDS}))
        yield Advice(try_all, every_algorithm)

    def _rivals(self) -> list[Standing]:
        """The others that validate within one error of the winner, or above it."""
        name, rows = self.run.best.algo or self.run.summary["algo"], self.run.leaderboard
        winner = next(row for row in rows if row["algo"] == name and row["status"] != "baseline")
        least = (winner["val"] or 0) - (winner["val_se"] or 0)
        return [r for r in rows if r is not winner and r["val"] is not None and r["val"] >= least]

    def _needs_folds(self) -> bool:
        summary, ablations = self.run.summary, self.run.explanation.ablations
        has_folds = any("cross-validated" in fact for fact in summary["split"])
        possible = not (has_folds or summary["settings"]["task"].get("time_column"))
        unclear = sum(each.outcome == "unclear" for each in ablations)
        return possible and 2 * unclear > len(ablations) and not moving(ablations)

    def _acting_on(self, claim: Claim) -> Advice:
        if claim.kind == "wider":
            return Advice(claim.sentence, self._commands.widened(self._ablated.algo, claim.space))
        command = self._commands.alone(self._ablated, claim.space) if claim.space else ""
        return Advice(claim.sentence, command)
