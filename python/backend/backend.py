"""The build backend that pip uses on a checkout: maturin, after the rest of the product is built."""

import subprocess
from collections.abc import Mapping
from typing import Any

import maturin


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    subprocess.run(["make", "wheel-data"], check=True)
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
