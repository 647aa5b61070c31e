# make bench [ROWS='cvt_fp16 scalar']: speed beside the peers. See docs/speed.md.

.PHONY: bench lint-bench

# The ratios of some rows must not replace those of all. The library has one file name with the peers
# and without, so in a shared folder each of the two builds would undo the other.
bench: $(if $(filter lockstep,$(or $(ROWS),lockstep)),$(BUILD)/pto/bench $(BUILD)/pto-bare/bench)
	@scripts/need.sh cargo c++ cmake python3
	@mkdir -p $(OUT)
	$(CARGO) bench --locked --profile release --features peers --bench speed \
	  --target-dir $(TARGET_DIR)/peers \
	  -- --build $(abspath $(BUILD)) $(or $(ROWS),--json $(abspath $(OUT))/bench.json)

# Apart from `make lint`, because SoftFloat builds only on x86-64 Linux.
lint-bench:
	@scripts/need.sh cargo c++ cmake clippy
	$(CARGO) clippy --locked --profile $(TEST_PROFILE) --features peers --bench speed -- -D warnings
