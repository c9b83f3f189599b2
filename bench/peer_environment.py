"""Peers get environments of their own, so that their dependencies never reach the project's."""

import subprocess
import venv
from importlib.metadata import version


def peers_python(folder, same, others):
    """Installs once: the packages in `same` at the versions that we run, and the `others` as pip chooses."""
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        pinned = [f"{name}=={version(name)}" for name in same]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pinned, *others], check=True)
        (folder / "ready").touch()
    return python
