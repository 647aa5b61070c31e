# make test-samples  run the sample benches and the monitor under $(VERILATOR)
# make lint-sv       Verilator's lint on all SystemVerilog, and slang on the benches

MONITOR_SV := $(SHIPPED_SV) tests/samples/monitor_tb.sv
$(eval $(call bench,monitor,monitor_tb,$(MONITOR_SV)))
$(eval $(call bench,reset,reset_tb,$(SHIPPED_SV) tests/samples/reset_tb.sv))
$(eval $(call bench,two-cores,two_cores_tb,$(SHIPPED_SV) tests/samples/two_cores_tb.sv))

# Takes the filters of `cargo test`.
SAMPLE_TESTS = TILECOSIM_BENCHES=$(abspath $(BUILD)) $(CARGO_TEST) --test samples -- --ignored

LINT := $(VERILATOR) --lint-only -Wall --timing
SLANG := .tools/python/bin/python scripts/elaborate.py --timescale 1ns/1ps
# Any other file is a bench of its own: it needs only the shipped files and those beside it.
OTHER_SV = $(filter-out tests/released/% $(PTO_SV) $(C220_SV) $(PAIR_SV) $(UVM_SV) \
  $(CONVERT_SV) $(MATRIX_SV), $(shell find sv verilator_tb tests examples benches -name '*.sv'))

# $(call lint,TOP,SOURCES)
define lint
	@echo "Linting $1"
	@$(LINT) --top-module $1 $2 > /dev/null
	@$(SLANG) --top $1 $2

endef

.PHONY: test-samples test-waves lint-sv

BENCH_TESTS += test-samples
lint: lint-sv

test-samples: $(foreach name,pto pto-bare c220 pair monitor reset two-cores,$(BUILD)/$(name)/bench)
	$(SAMPLE_TESTS) --skip uvm:: --skip waves::

# It builds a bench of its own, so `make test` leaves it out.
test-waves: $(BUILD)/pto/bench
	VERILATOR=$(call quoted,$(VERILATOR)) $(SAMPLE_TESTS) waves::

lint-sv: simulator-tools
	@scripts/need.sh python3 python-tools
	$(call lint,tile_tb,$(PTO_SV))
	$(call lint,tile_tb,-DNO_TILECOSIM $(PTO_BARE_SV))
	$(call lint,vector_tb,$(C220_SV))
	@# It uses a part of the PTO sample's packages.
	@$(LINT) -Wno-UNUSEDPARAM --top-module convert_tb $(CONVERT_SV) > /dev/null
	@$(SLANG) --top convert_tb $(CONVERT_SV)
	$(call lint,matrix_tb,$(MATRIX_SV))
	$(call lint,pair_tb,$(PAIR_SV))
	$(call lint,tiny_tb,$(SHIPPED_SV) $(wildcard tests/released/*.sv))
	$(foreach file,$(OTHER_SV),$(call lint,$(basename $(notdir $(file))),$(SHIPPED_SV) \
	  -y $(dir $(file)) $(file)))
