# make uvm UVM_HOME=DIR: the PTO sample under UVM, clean and with planted bugs. DIR holds src/uvm_pkg.sv.
# make lint-uvm: only the lint. Without UVM_HOME it downloads a copy of UVM to lint against.

UVM_PKG := $(wildcard $(UVM_HOME)/src/uvm_pkg.sv)
UVM_SV := $(SHIPPED_SV) sv/tilecosim_uvm_pkg.sv $(PTO_SYSTEM_SV) verilator_tb/pto/tile_probe.sv \
  verilator_tb/uvm/tile_uvm_tb.sv
UVM_DEFINES := +incdir+$(UVM_HOME)/src +define+UVM_NO_DPI

.PHONY: uvm lint-uvm uvm-tools

uvm-tools:
	@VERILATOR=$(call quoted,$(VERILATOR)) LEAST_VERILATOR=5.052 scripts/need.sh verilator python3

ifeq ($(UVM_PKG),)
uvm:
	$(error set UVM_HOME to a copy of Accellera's UVM: the folder that holds src/uvm_pkg.sv)

lint-uvm:
	@scripts/need.sh python3 uvm-source
	@$(MAKE) lint-uvm UVM_HOME=.tools/uvm
else
$(eval $(call bench,uvm,tile_uvm_tb,$(UVM_PKG) $(UVM_SV),$(UVM_DEFINES) \
  -Wno-fatal -Wno-lint -Wno-style --output-groups 4))

# Optimising UVM would take far longer than running it.
$(BUILD)/uvm/bench: BENCH_MAKEFLAGS := OPT_FAST=-O0 OPT_GLOBAL=-O0
$(BUILD)/uvm/Vbench.mk: | uvm-tools

lint-uvm: uvm-tools
	@scripts/need.sh python-tools
	$(LINT) --top-module tile_uvm_tb $(UVM_DEFINES) verilator_tb/uvm/lint.vlt $(UVM_PKG) $(UVM_SV)
	$(SLANG) --top tile_uvm_tb $(UVM_DEFINES) $(UVM_PKG) $(UVM_SV)

uvm: lint-uvm $(BUILD)/uvm/bench $(BUILD)/pto/bench
	$(SAMPLE_TESTS) uvm::
endif
