#!/bin/sh
# Installs conda-forge's Verilator in .tools/, unless it is there, and prints the program's path.
set -eu

prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/verilator
if [ ! -x "$prefix/bin/verilator" ]; then
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge 'verilator>=5.052' >&2
fi
echo "$prefix/bin/verilator"
