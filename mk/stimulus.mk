# make bench-stimulus [TRIALS=N]: how soon generated programs catch the planted numeric bugs.

TRIALS ?= 30

.PHONY: bench-stimulus test-stimulus

BENCH_TESTS += test-stimulus
test-stimulus: TRIALS = 1

bench-stimulus test-stimulus: $(BUILD)/pto/bench $(BUILD)/c220/bench $(CLI)
	@scripts/need.sh python3
	scripts/elements-to-bug.py $(call quoted,$(CLI)) $(BUILD) $(call quoted,$(TRIALS))
