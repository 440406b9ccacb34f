"""Hand a sweep's jobs to one of Hydra's launchers, with no more threads than there are cores."""

import re
from collections.abc import Callable, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from hydra import initialize_config_module
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from eautogr.components import usable_cores
from eautogr.config import CONF_MODULE, CONFIG_ERRORS, hydra_config, quoted
from runners.errors import InputError, unknown

EXTRAS = {
    "basic": None,
    "joblib": "joblib",
    "ray": "ray",
    "submitit_local": "submitit",
    "submitit_slurm": "submitit",
}
LARGEST_ARRAY = 1000  # Slurm's MaxArraySize is 1001 by default
# Among sbatch's options, as key=value. mem_per_gpu and cpus_per_gpu ask for no GPU themselves.
GPU_REQUEST = re.compile(r"gpus|(gres|tres.per).*=.*(gpu|mps|shard)")


class Launcher:
    """Jobs are composed before they get here, so Hydra is only given their numbers."""

    def __init__(
        self, overrides: Sequence[str], threads: int | None, jobs: int, device: str = "auto"
    ) -> None:
        chosen = [word.partition("=")[2] for word in overrides if "hydra/launcher=" in word]
        self.name = chosen[-1] if chosen else "basic"
        self._require_installed()
        self._overrides = list(overrides)
        try:
            settings = hydra_config(overrides, with_hydra=True).hydra.launcher
        except CONFIG_ERRORS as error:
            raise InputError(" ".join(str(error).split())) from error
        self._at_once = LARGEST_ARRAY
        self.threads = self._share_cores(settings, threads, jobs)
        if device.startswith("cuda"):  # a job's GPUs are counted from 0, so cuda:1 takes two
            self._ask_for_gpus(settings, int(device.partition(":")[2] or 0) + 1)

    def _require_installed(self) -> None:
        if self.name not in EXTRAS:
            raise unknown("launcher", self.name, EXTRAS)
        extra = EXTRAS[self.name]
        if extra and not any(distributions(name=f"hydra-{extra}-launcher")):
            raise InputError(
                f"hydra/launcher={self.name} needs the {extra} extra. "
                f"In eautogr's folder: pip install '.[{extra}]'"
            )

    def _share_cores(self, settings: DictConfig, threads: int | None, jobs: int) -> int:
        """Tell the launcher what a job takes, and return the threads of each job."""
        cores = usable_cores()
        if self.name == "basic":
            return threads or cores
        if self.name == "ray":
            threads = threads or max(int(settings.ray.remote.get("num_cpus", 1)), 1)
            self._overrides.append(f"++hydra.launcher.ray.remote.num_cpus={threads}")
            if settings.ray.init.address:  # a running cluster refuses a size for its store
                self._overrides.append("++hydra.launcher.ray.init.object_store_memory=null")
            return threads
        if self.name == "submitit_slurm":
            threads = threads or settings.cpus_per_task or settings.cpus_per_gpu or 1
            if not settings.cpus_per_gpu:  # sbatch refuses the two together
                self._overrides.append(f"hydra.launcher.cpus_per_task={threads}")
            return int(threads)
        side_by_side = max(min(cores // (threads or 1), jobs), 1)
        if self.name == "submitit_local":  # this launcher has no limit of its own
            self._at_once = side_by_side
        elif settings.n_jobs > 0:
            side_by_side = min(settings.n_jobs, jobs)
        else:
            self._overrides.append(f"hydra.launcher.n_jobs={side_by_side}")
        return threads or max(cores // side_by_side, 1)

    def _ask_for_gpus(self, settings: DictConfig, gpus: int) -> None:
        """Unless the user has said which GPUs a job gets."""
        if self.name == "ray" and settings.ray.remote.get("num_gpus") is None:
            self._overrides.append(f"++hydra.launcher.ray.remote.num_gpus={gpus}")
        elif EXTRAS[self.name] == "submitit":
            keys: Any = OmegaConf.to_container(settings)
            keys |= keys.get("additional_parameters", {})
            options = [f"{key}={value}" for key, value in keys.items() if value is not None]
            if not any(map(GPU_REQUEST.match, options)):
                self._overrides.append(f"hydra.launcher.gpus_per_node={gpus}")

    def launch(self, calls: Sequence[Callable[[], None]], folder: Path) -> list[str]:
        """Make the calls, and return what the launcher knows of each one's end, if anything.

        folder: takes the launcher's own files.
        """
        with initialize_config_module(CONF_MODULE, version_base="1.3"):
            loader = GlobalHydra.instance().config_loader()
            overrides = [*self._overrides, f"hydra.sweep.dir={quoted(str(folder))}"]
            config = loader.load_configuration("config", overrides, RunMode.MULTIRUN)
            if EXTRAS[self.name] == "submitit":
                from eautogr_cli.slurm import run_jobs

                keys: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
                return run_jobs(calls, self.name.removeprefix("submitit_"), keys, self._at_once)
            with open_dict(config):
                config.hydra.mode = RunMode.MULTIRUN
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(loader, Callbacks(config)),
                task_function=lambda job: calls[job.job](),
                config=config,
            )
            launcher.launch([[f"+job={number}"] for number in range(len(calls))], 0)
        return [""] * len(calls)
