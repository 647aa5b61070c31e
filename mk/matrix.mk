# make demo UNIT=matrix [BUG=NAME] [SETTINGS=FILE]: the sample matrix unit. It has the settings that
# describe its adder, unless SETTINGS names others or is `none`.

UNITS += matrix
MATRIX_SV := $(SHIPPED_SV) $(COMMON_SV) $(call sources_in,verilator_tb/matrix/rtl) \
  verilator_tb/matrix/matrix_tb.sv
$(eval $(call bench,matrix,matrix_tb,$(MATRIX_SV)))

.PHONY: demo-matrix

demo-matrix: SETTINGS = verilator_tb/matrix/settings.json
demo-matrix: $(BUILD)/matrix/bench $(CLI)
	@scripts/run-sample.sh $< matrix unit $(call quoted,$(DEMO_OUT)) $(call quoted,$(SEED)) \
	  +bug=$(call quoted,$(BUG)) +tilecosim_trace=yes \
	  $(if $(filter-out none,$(SETTINGS)),+tilecosim_settings=$(call quoted,$(SETTINGS))) $(PLUSARGS)

test-samples: $(BUILD)/matrix/bench
