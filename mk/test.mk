# make test: the format and lint checks, then every test that needs no scheduler and no outside data.
# make test-class: those of them that run SystemVerilog, for another VERILATOR.
# make test-sweeps: the longer forms of the seeded tests.

PYTHON_SOURCES := $(wildcard .ci/*.py scripts/*.py benches/*/*.py)
# mypy needs their dependencies, so it reads these in `make test-python`.
PYTHON_PACKAGE := python examples/cocotb

.PHONY: test lint lint-rust lint-python test-rust test-class test-sweeps

# The benches link the library that the Rust tests have just built, and so need no release build.
# Each compiles Verilator's own sources again, which ccache makes free.
TESTED := $(call cargo_out,$(TEST_PROFILE))
test: export OBJCACHE := ccache
test: export CCACHE_DIR := $(abspath $(OUT))/ccache
test: lint
	@scripts/need.sh ccache
	@$(MAKE) test-rust
	@$(MAKE) $(BENCH_TESTS) LIBRARY=$(TESTED)/deps/libtilecosim.a CLI=$(TESTED)/tilecosim

lint: lint-rust lint-python

lint-rust:
	@scripts/need.sh cargo c++ rustfmt clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --profile $(TEST_PROFILE) --all-targets -- -D warnings

lint-python:
	@scripts/need.sh python3 python-tools
	.tools/python/bin/ruff check $(PYTHON_SOURCES) $(PYTHON_PACKAGE)
	.tools/python/bin/ruff format --check $(PYTHON_SOURCES) $(PYTHON_PACKAGE)
	.tools/python/bin/mypy $(PYTHON_SOURCES)

test-rust: simulator-tools
	@scripts/need.sh cargo chromium
	VERILATOR=$(call quoted,$(VERILATOR)) $(CARGO_TEST)

test-class: simulator-tools
	VERILATOR=$(call quoted,$(VERILATOR)) $(CARGO_TEST) --test hooks systemverilog

test-sweeps:
	$(CARGO_TEST) --test c220 --test diff --test explain --test verdict -- --ignored
	$(CARGO_TEST) --test tiles eval -- --ignored
	$(CARGO_TEST) --bin tilecosim -- --ignored goal every_case
