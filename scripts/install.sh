#!/bin/sh
# install.sh PREFIX VERSION CLI LIBRARY: lays out tilecosim under PREFIX. LIBRARY is the .a, with the
# .so beside it. No file records PREFIX, so the tree can be moved.
set -eu

prefix=$1 version=$2 cli=$3 library=$4
share=$prefix/share/tilecosim
umask 022

# put MODE FOLDER FILE...
put() {
  mode=$1 folder=$2
  shift 2
  mkdir -p -- "$folder"
  install -m "$mode" -t "$folder" -- "$@"
}

put 755 "$prefix/bin" "$cli"
put 755 "$prefix/lib" "${library%.a}.so"

# Rust's standard library brings debug information and LLVM's bitcode, which the old linkers that
# simulators bundle reject. A partial link then drops the code that no C function reaches.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
objcopy --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "$library" "$work/whole.a"
nm --dynamic --defined-only "${library%.a}.so" | sed -n 's/.* T tilecosim_/--undefined=tilecosim_/p' \
  > "$work/roots"
ld --relocatable --gc-sections "@$work/roots" "$work/whole.a" -o "$work/tilecosim.o"
ar rcsD "$work/libtilecosim.a" "$work/tilecosim.o"
put 644 "$prefix/lib" "$work/libtilecosim.a"

put 644 "$prefix/include" include/tilecosim.h
put 644 "$share/sv" sv/*.sv sv/tilecosim.f
put 644 "$share/schemas" schemas/*.json
put 644 "$share/examples" examples/*.s
put 644 "$share/examples/first-bench" examples/first-bench/*.s examples/first-bench/*.sv
put 644 "$share/examples/cocotb" examples/cocotb/*.py
put 644 "$share/examples/first-unit" examples/first-unit/*.sv
put 644 "$prefix/share/doc/tilecosim" README.md LICENSE
put 644 "$prefix/share/doc/tilecosim/docs" docs/*.md
for part in guides reference targets; do
  put 644 "$prefix/share/doc/tilecosim/docs/$part" docs/$part/*
done

# FuseSoC wants a core's files below the core file.
sed 's|target/release/||' tilecosim.core > "$share/tilecosim.core"
ln -sf -t "$share" ../../lib/libtilecosim.a ../../lib/libtilecosim.so

mkdir -p -- "$prefix/lib/pkgconfig"
cat > "$prefix/lib/pkgconfig/tilecosim.pc" << END
prefix=\${pcfiledir}/../..
libdir=\${prefix}/lib
includedir=\${prefix}/include
svdir=\${prefix}/share/tilecosim/sv

Name: tilecosim
Description: A bit-exact reference model and lock-step checker for tile accelerators
Version: $version
Cflags: -I\${includedir}
Libs: -L\${libdir} -ltilecosim
Libs.private: -lpthread -ldl -lm -lrt -lutil
END
