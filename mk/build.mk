# The library, the CLI, and how a bench is built with Verilator.

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
# Where cargo puts what it builds in a profile.
cargo_out = $(TARGET_DIR)/$(if $(filter dev,$1),debug,$1)
CARGO_OUT := $(call cargo_out,$(PROFILE))
TEST_PROFILE := $(if $(filter dev,$(PROFILE)),dev,checked)
CARGO_TEST = RUSTC_WRAPPER=$(call quoted,$(CURDIR)/scripts/rustc-for-tests.sh) \
  $(CARGO) test --locked --profile $(TEST_PROFILE)
# Name other files to use a library and a CLI that are already built.
LIBRARY ?= $(CARGO_OUT)/libtilecosim.a
CLI ?= $(CARGO_OUT)/tilecosim
# Each Verilator has its own folder, and so have the benches that can dump waves.
BUILD ?= $(OUT)/build/$(subst /,_,$(VERILATOR))$(if $(WAVES),-waves)
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

SHIPPED_SV := $(addprefix sv/,$(shell cat sv/tilecosim.f))

# The packages of a folder, then its other files.
sources_in = $(wildcard $1/*_pkg.sv) $(filter-out %_pkg.sv,$(wildcard $1/*.sv))
# One word for the shell, whatever it holds.
quoted = '$(subst ','\'',$1)'

.PHONY: library simulator-tools FORCE

library:
	@scripts/need.sh cargo c++
	$(CARGO) build --locked --profile $(PROFILE)

$(CARGO_OUT)/libtilecosim.a $(CARGO_OUT)/tilecosim: library ;

simulator-tools:
	@VERILATOR=$(call quoted,$(VERILATOR)) scripts/need.sh verilator c++

# These two change only when their contents do. A library's date says too little: another profile's
# may be older than the bench.
$(BUILD)/libtilecosim.a: $(LIBRARY) FORCE
	@mkdir -p $(@D)
	@cmp -s $< $@ || cp $< $@

$(BUILD)/version: simulator-tools
	@mkdir -p $(@D)
	@version=$$($(VERILATOR) --version) && { grep -qsxF "$$version" $@ || echo "$$version" > $@; }

# $(call bench,NAME,TOP,SOURCES,FLAGS) gives rules for the executable $(BUILD)/NAME/bench.
#
# Verilator's own makefile does not relink when a library changes, so the executable is removed
# first. conda-forge's names a compiler that is not on PATH, so the tools are named.
define bench
$(BUILD)/$1/Vbench.mk: $3 $(BUILD)/version mk/build.mk
	@echo "Building $1 with $$$$(cat $(BUILD)/version)"
	@rm -rf $$(@D)
	@$(VERILATOR) --cc --exe --main --timing --prefix Vbench -o bench --Mdir $$(@D) \
	  --top-module $2 $(if $(WAVES),--trace) $4 $3 $(abspath $(BUILD)/libtilecosim.a) > $$(@D).log

$(BUILD)/$1/bench: $(BUILD)/$1/Vbench.mk $(BUILD)/libtilecosim.a
	@rm -f $$@
	@MAKEFLAGS= make -j$(JOBS) -C $$(@D) -f Vbench.mk CXX=$(CXX) LINK=$(CXX) AR=$(AR) \
	  $$(BENCH_MAKEFLAGS) >> $$(@D).log 2>&1 || { tail -n 40 $$(@D).log; exit 1; }
endef
