#!/bin/sh
# test-wheel.sh WHEEL [PYTEST_OPTION...]: installs the wheel in a new virtual environment outside
# the checkout, and runs python/tests with it.
set -eu

checkout=$(pwd)
wheel=$(realpath "$1")
shift
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT

python3 -m venv "$place/venv"
"$place/venv/bin/pip" install --quiet --disable-pip-version-check \
  --constraint scripts/wheel-requirements.txt "$wheel[cocotb]" pytest
PATH=$place/venv/bin:$(dirname "$(command -v "${VERILATOR:-verilator}")"):$PATH
cd "$place"
pytest --quiet -p no:cacheprovider --basetemp "$place/tests" "$checkout/python/tests" "$@"
