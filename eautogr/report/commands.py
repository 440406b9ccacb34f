"""Commands that vary a finished study, as its user would type them."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eautogr.overrides import PATHS, as_argument
from eautogr.terminal import short_path
from runners.study.identity import flatten
from runners.study.result import StudyResult, tuned_params
from runners.trial import Trial

MORE_TRIALS = 5  # in a widened range

Keys = Mapping[str, Any]


@dataclass(frozen=True)
class Commands:
    """`python` writes calls of `tune` instead. A command that cannot be given is empty."""

    run: StudyResult
    python: bool

    def stored(self, config: str) -> str:
        path = short_path((self.run.folder or Path()) / config)
        return "" if self.python else shlex.join(["eautogr", "run", path])

    def varied(self, keys: Keys, without: Sequence[str] = ()) -> str:
        """The study with these keys, and `without` some keys and all below them."""
        return self._written(keys, {}, without, goes_on=False)

    def alone(self, trial: Trial, change: Keys) -> str:
        """One trial, with every tuned value fixed."""
        values = tuned_params(self.run.settings, trial) | dict(change)
        space: Keys = {trial.algo: values} if trial.algo else values
        keys: Keys = {"algo.members": [trial.algo]} if trial.algo else {"trials": 1}
        without = ("tuner", "trials", "algo.include", *flatten(space, "algo.space."))
        return self._written(keys, space, without, goes_on=False)

    def widened(self, member: str, entries: Keys) -> str:
        summary = self.run.summary
        spent = max(summary["auto"]["trials"], 0) if member else summary["trials"]
        space = {member: entries} if member else entries
        return self._written({"trials": spent + MORE_TRIALS}, space, (), goes_on=True)

    def _written(self, keys: Keys, space: Keys, without: Sequence[str], goes_on: bool) -> str:
        if self.python:
            given = {key.removesuffix(".members").split(".")[-1]: keys[key] for key in keys}
            given = ({"space": self._whole(space)} if space else {}) | given
            given |= {} if goes_on else {"out": None}  # the study's folder would refuse another
            return f"eautogr.tune({', '.join(['...', *(f'{k}={v!r}' for k, v in given.items())])})"
        if (own := self.run.summary.get("keys")) is None:  # format 1
            return ""
        dropped = tuple(f"{key}." for key in without)
        kept = {key: value for key, value in own.items() if not f"{key}.".startswith(dropped)}
        kept |= {key: short_path(Path(kept[key])) for key in PATHS if kept.get(key)}
        kept |= flatten(space, "algo.space.") | dict(keys)
        return shlex.join(["eautogr", "run", *(as_argument(*pair) for pair in kept.items())])

    def _whole(self, changes: Keys) -> Keys:
        """The whole space, since an algorithm of the user's own has no other."""

        def merged(old: Any, new: Any) -> Any:
            if not (isinstance(old, dict) and isinstance(new, Mapping)) or "choices" in new:
                return new
            return old | {key: merged(old.get(key), value) for key, value in new.items()}

        algo = self.run.settings["algo"]
        if "auto" not in self.run.summary:
            return merged(algo["space"], changes)
        return {name: merged(algo["members"][name]["space"], changes[name]) for name in changes}
