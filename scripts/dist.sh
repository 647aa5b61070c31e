#!/bin/sh
# dist.sh BUILT VERSION NAME.tar.gz: packs the CLI and the libraries in the folder BUILT, and all that
# goes with them, under one folder called NAME.
set -eu

built=$1 version=$2 archive=$3
name=$(basename "$archive" .tar.gz)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name
umask 022

scripts/install.sh "$tree" "$version" "$built/tilecosim" "$built/libtilecosim.a"
python3 scripts/notices.py > "$tree/share/doc/tilecosim/THIRD-PARTY-LICENSES"

tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "$stage/archive" \
  --directory "$stage" "$name"
mkdir -p "$(dirname "$archive")"
mv "$stage/archive" "$archive"
echo "Wrote $archive"
