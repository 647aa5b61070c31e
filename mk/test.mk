# make test: the format and lint checks, then every test that needs no scheduler and no outside data.

PYTHON_SOURCES := $(wildcard .ci/*.py scripts/*.py benches/*/*.py)
# mypy needs their dependencies, so it reads these in `make test-python`.
PYTHON_PACKAGE := python examples/cocotb

.PHONY: test lint lint-rust lint-python test-rust

test: lint test-rust

lint: lint-rust lint-python

lint-rust:
	@scripts/need.sh cargo c++ rustfmt clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --all-targets -- -D warnings

lint-python:
	@scripts/need.sh python3 python-tools
	.tools/python/bin/ruff check $(PYTHON_SOURCES) $(PYTHON_PACKAGE)
	.tools/python/bin/ruff format --check $(PYTHON_SOURCES) $(PYTHON_PACKAGE)
	.tools/python/bin/mypy $(PYTHON_SOURCES)

test-rust: simulator-tools
	@scripts/need.sh cargo chromium
	VERILATOR=$(call quoted,$(VERILATOR)) $(CARGO) test --locked --profile $(TEST_PROFILE)
