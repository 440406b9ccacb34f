"""Where torch computes."""

import re
from typing import TYPE_CHECKING

from runners.errors import InputError, unknown

if TYPE_CHECKING:
    import torch


def check_device(name: str) -> None:
    """Refuse a device that is not there. Only a request for CUDA loads torch."""
    if name in ("auto", "cpu"):
        return
    cuda = re.fullmatch(r"cuda(?::(0|[1-9][0-9]*))?", str(name))
    if cuda is None:
        raise unknown("device", name, ("auto", "cpu", "cuda", "cuda:N"))
    import torch

    present = torch.cuda.device_count()
    if int(cuda[1] or 0) >= present:
        found = f"only {present} CUDA device(s), counted from 0" if present else "no CUDA device"
        raise InputError(f"device={name} was asked for, but torch finds {found}. Use device=cpu.")


def pick_device(name: str) -> "torch.device":
    """`auto` is the first CUDA device if there is one, else the CPU."""
    import torch

    check_device(name)
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device(name)
