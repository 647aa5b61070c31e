# make demo [ISA=c220 | SAMPLE=pair] [BUG=NAME] [SEED=N] [PROGRAM=FILE] [PLUSARGS=...] [DEMO_OUT=DIR]
#           [WAVES=CYCLE] [UNIT=NAME]

ISA ?= pto
BUG ?= none
SEED ?= 1
DEMO_OUT ?= $(OUT)/demo
# `pto-0.58.3` is the sample `pto`.
SAMPLE := $(patsubst pto-0.58.3,pto,$(ISA))
PROGRAM ?= verilator_tb/$(SAMPLE)/demo.s
WAVE_PLUSARGS := $(if $(WAVES),$(call quoted,+waves=$(DEMO_OUT)/waves.vcd) +waves_from=$(call quoted,$(WAVES)))

COMMON_SV := $(call sources_in,verilator_tb/common)
PTO_SYSTEM_SV := $(COMMON_SV) $(call sources_in,verilator_tb/pto/rtl) verilator_tb/pto/tile_system.sv
PTO_SV := $(SHIPPED_SV) $(PTO_SYSTEM_SV) verilator_tb/pto/tile_probe.sv verilator_tb/pto/tile_tb.sv
PTO_BARE_SV := $(PTO_SYSTEM_SV) verilator_tb/pto/tile_tb.sv
C220_SV := $(SHIPPED_SV) $(COMMON_SV) $(call sources_in,verilator_tb/c220/rtl) \
  $(call sources_in,verilator_tb/c220)
PAIR_SV := $(SHIPPED_SV) $(COMMON_SV) $(call sources_in,verilator_tb/pair/rtl) \
  $(call sources_in,verilator_tb/pair)

$(eval $(call bench,pto,tile_tb,$(PTO_SV)))
$(eval $(call bench,pto-bare,tile_tb,$(PTO_BARE_SV),-DNO_TILECOSIM))
$(eval $(call bench,c220,vector_tb,$(C220_SV)))
$(eval $(call bench,pair,pair_tb,$(PAIR_SV)))

.PHONY: demo

# Each unit's own makefile adds its name to UNITS, and has the rule `demo-NAME`.
ifdef UNIT
demo: demo-$(UNIT)
demo-%:
	$(error there is no sample UNIT=$*: the choices are $(UNITS))
else ifeq ($(filter pto c220 pair,$(SAMPLE)),)
demo:
	$(error there is no sample DUT for ISA=$(ISA): choose pto or c220)
else
demo: $(BUILD)/$(SAMPLE)/bench $(CLI)
	@TILECOSIM=$(call quoted,$(CLI)) scripts/run-sample.sh $< $(SAMPLE:pair=pto) $(call quoted,$(PROGRAM)) \
	  $(call quoted,$(DEMO_OUT)) $(call quoted,$(SEED)) +bug=$(call quoted,$(BUG)) \
	  +tilecosim_trace=yes $(WAVE_PLUSARGS) $(PLUSARGS)
endif
