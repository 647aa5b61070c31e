# make wheel: the Python package as a wheel in out/, built for old systems.
# make test-python: install that wheel in a new environment, and test it there.

WHEEL_TOOLS := .tools/wheel/bin

.PHONY: wheel wheel-data test-python lint-python-package

# What pip runs when it builds from a checkout.
wheel-data: $(LIBRARY) $(CLI)
	scripts/wheel-data.sh $(CARGO_OUT) $(VERSION) out/wheel-data

wheel: dist-build
	@scripts/need.sh wheel-tools
	scripts/wheel-data.sh $(DIST_OUT) $(VERSION) out/wheel-data
	rm -f $(OUT)/tilecosim-*.whl
	$(DIST_TOOLS) $(WHEEL_TOOLS)/maturin build --release --zig --compatibility manylinux2014 --out $(OUT)

lint-python-package:
	@scripts/need.sh cargo clippy python3 wheel-tools
	$(CARGO) clippy --locked --profile $(TEST_PROFILE) --package tilecosim-python -- -D warnings
	MYPYPATH=python $(WHEEL_TOOLS)/mypy python/tilecosim python/backend examples/cocotb

# cocotb needs a newer Verilator than Debian's.
test-python: lint-python-package wheel
	@VERILATOR=$(call quoted,$(VERILATOR)) LEAST_VERILATOR=5.036 scripts/need.sh verilator iverilog
	VERILATOR=$(call quoted,$(VERILATOR)) scripts/test-wheel.sh $(OUT)/tilecosim-*.whl
