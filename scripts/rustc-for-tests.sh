#!/bin/sh
# A RUSTC_WRAPPER that leaves test crates unoptimised. They take far longer to optimise than to run,
# since their heavy work is in the library and the CLI, but cargo has one level for a whole package.
# tests/num is the exception: its oracles are generic, and so are compiled with it.
case " $* " in
  *" tests/num/main.rs "*) ;;
  *" --test "*) set -- "$@" -C opt-level=0 ;;
esac
exec "$@"
