"""Find the Snakemake profile that a user names: their own first, and then one that we ship."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from platformdirs import PlatformDirs

PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"


def with_profiles_located(arguments: Sequence[str], ours: Path) -> list[str]:
    """Snakemake's arguments, with a path for each name that means a profile in `ours`."""
    words = [
        word
        for argument in arguments
        for word in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    if "--profile" not in words and (profile := os.environ.get(PROFILE_VARIABLE)):
        words = ["--profile", profile, *words]
    pairs = zip(["", *words], words, strict=False)
    located = [_located(word, ours) if before == "--profile" else word for before, word in pairs]
    if str(ours / "slurm") in located and _slurm_lacks_accounting():
        # The plugin would choose sacct, and wait for ever.
        return ["--slurm-status-command", "squeue", *located]
    return located


def _located(profile: str, ours: Path) -> str:
    folders = PlatformDirs("snakemake", "snakemake")
    theirs = (Path.cwd(), folders.user_config_path, folders.site_config_path)
    is_theirs = any((folder / profile).exists() for folder in theirs)
    return str(ours / profile) if (ours / profile).is_dir() and not is_theirs else profile


def _slurm_lacks_accounting() -> bool:
    sacct = shutil.which("sacct")
    return bool(sacct and subprocess.run([sacct, "--jobs", "1"], capture_output=True).returncode)
