# make demo    run a sample DUT in lock-step with the model (mk/demo.mk)
# make test    format, lint and every test (mk/test.mk)
# make bench   measure speed (mk/bench.mk)
# make uvm     run the UVM example (mk/uvm.mk)
# make clean   remove what they wrote to out/

VERILATOR ?= verilator
CARGO ?= cargo
# The cargo profile of the library and the CLI.
PROFILE ?= release
OUT ?= out

.DEFAULT_GOAL := demo
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

# build.mk comes first: the others use its variables.
include mk/build.mk
include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: clean
clean:
	rm -rf $(OUT)
