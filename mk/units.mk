# make demo UNIT=convert [BUG=NAME]: the PTO sample's convert lane on a bench of its own.

UNITS += convert
CONVERT_SV := $(SHIPPED_SV) $(COMMON_SV) verilator_tb/pto/rtl/tile_pkg.sv \
  verilator_tb/pto/rtl/tile_convert_lane.sv $(call sources_in,verilator_tb/convert)
$(eval $(call bench,convert,convert_tb,$(CONVERT_SV)))

.PHONY: demo-convert

demo-convert: $(BUILD)/convert/bench
	@scripts/run-sample.sh $< convert unit $(call quoted,$(DEMO_OUT)) $(call quoted,$(SEED)) \
	  +bug=$(call quoted,$(BUG)) $(PLUSARGS)

test-samples: $(BUILD)/convert/bench
