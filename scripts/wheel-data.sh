#!/bin/sh
# wheel-data.sh BUILT VERSION FOLDER: lays out what a wheel installs beside the Python package. pip
# puts `scripts` in the environment's bin and `data` in its root, which gives an ordinary installation.
set -eu

built=$1 version=$2 folder=$3

rm -rf "$folder"
scripts/install.sh "$folder/data" "$version" "$built/tilecosim" "$built/libtilecosim.a"
python3 scripts/notices.py --workspace > "$folder/data/share/doc/tilecosim/THIRD-PARTY-LICENSES"
mv "$folder/data/bin" "$folder/scripts"
# A wheel cannot hold links, and the FuseSoC core is of no use without them.
rm "$folder"/data/share/tilecosim/libtilecosim.* "$folder/data/share/tilecosim/tilecosim.core"
