"""A script that installs packages from conda-forge: conda_forge.py PREFIX CACHE SPEC..."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    # This client retries, and honours the usual proxy variables.
    client = rattler.Client.default_client()
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", client=client, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:
        sys.exit(str(error))
    # rattler's threads can crash an interpreter that is shutting down, which would read as a failure.
    os._exit(0)
