# make regress [SEEDS=N] [FIRST_SEED=N] [JOBS=N] [SLURM=1] [SBATCH_FLAGS=...] [REGRESS_OUT=DIR]: a sample
# bench once for each seed, then the report. ISA, BUG, PROGRAM and PLUSARGS are as for `make demo`.
# make test-regress, make test-farm: test that on this machine, and on a private one-node Slurm.

SEEDS ?= 8
FIRST_SEED ?= 1
SLURM ?= 0
# Slurm's default MaxArraySize allows no index above 1000.
SLURM_TASKS ?= 1000
REGRESS_OUT ?= $(OUT)/regress
REGRESS_VARIABLES := SEEDS FIRST_SEED JOBS SLURM SLURM_TASKS SBATCH_FLAGS

.PHONY: regress test-regress test-farm

ifeq ($(filter pto c220,$(SAMPLE)),)
regress:
	$(error there is no sample DUT for ISA=$(ISA): choose pto or c220)
else
regress: $(BUILD)/$(SAMPLE)/bench $(CLI)
	@$(foreach name,$(REGRESS_VARIABLES),$(name)=$(call quoted,$($(name)))) scripts/regress.sh \
	  $(call quoted,$(REGRESS_OUT)) $(call quoted,$(CLI)) $< $(SAMPLE) $(call quoted,$(PROGRAM)) \
	  +bug=$(call quoted,$(BUG)) $(PLUSARGS)
endif

# Takes the filters of `cargo test`. The tests run `make regress` on what is already built.
REGRESS_TESTS = LIBRARY=$(abspath $(LIBRARY)) CLI=$(abspath $(CLI)) BUILD=$(abspath $(BUILD)) \
  $(CARGO_TEST) --test farm -- --ignored

BENCH_TESTS += test-regress

test-regress: $(BUILD)/pto/bench $(BUILD)/c220/bench $(CLI)
	$(REGRESS_TESTS) local::

test-farm: $(BUILD)/pto/bench $(CLI)
	@scripts/need.sh slurm
	$(REGRESS_TESTS) slurm::
