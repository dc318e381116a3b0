"""The one folder that holds everything Literality installs, downloads and stores."""

import os
from pathlib import Path

# Root's own home is closed to the account that the servers run as.
SYSTEM_HOME = Path("/var/lib/literality")


def home_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder given, else $LITERALITY_HOME, else the platform's data folder. Nothing is created."""
    if chosen := given or os.environ.get("LITERALITY_HOME"):
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:
        return SYSTEM_HOME.resolve()

    from platformdirs import user_data_path

    return user_data_path("literality").resolve()
