# make install [PREFIX=DIR] [DESTDIR=DIR] [SUDO=sudo]: build for this machine, and install.
# make dist: the same tree as an archive in out/, built for old systems.
# make test-install: use both as the manual says.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST_GLIBC := 2.17
DIST_ARCH := $(shell uname -m)
DIST_TARGET := $(DIST_ARCH)-unknown-linux-gnu
DIST_OUT := $(TARGET_DIR)/$(DIST_TARGET)/release
DIST_NAME := tilecosim-$(VERSION)-$(DIST_ARCH)-linux
DIST_TOOLS := PATH=$(call quoted,$(CURDIR)/.tools/dist/bin):"$$PATH"

# Only some shells expand the tilde of PREFIX=~/tools.
INSTALL_TO = $(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(subst :~,$(HOME),:$(PREFIX)),$(PREFIX))

.PHONY: install dist dist-build test-install

install: $(LIBRARY) $(CLI)
	$(SUDO) scripts/install.sh $(call quoted,$(INSTALL_TO)) $(VERSION) $(CLI) $(LIBRARY)

# Zig supplies the old glibc to link with, and compiles the C of zstd against its headers.
dist-build:
	@scripts/need.sh cargo c++ python3 dist-tools
	$(DIST_TOOLS) $(CARGO) zigbuild --locked --release --target $(DIST_TARGET).$(DIST_GLIBC)

dist: dist-build
	scripts/dist.sh $(DIST_OUT) $(VERSION) $(OUT)/$(DIST_NAME).tar.gz

# They share one build folder and the machine's cores, so they take turns.
test-install: dist simulator-tools
	@scripts/need.sh git pkg-config old-glibc
	$(DIST_TOOLS) ARCHIVE=$(abspath $(OUT)/$(DIST_NAME).tar.gz) VERILATOR=$(call quoted,$(VERILATOR)) \
	  $(CARGO_TEST) --test install -- --ignored --test-threads 1
