# `make help` lists the targets. Each file in mk/ adds those of one subject.

CARGO ?= cargo
# Cargo's profile for everything but the tests: release, or dev.
PROFILE ?= release

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
OUT := $(TARGET)/$(patsubst dev,debug,$(PROFILE))
MOC := $(OUT)/moc

# The tests run the dev profile's build, so that one alone has the fake spufs (docs/ps3.md).
FAKE_SPUFS := --features moc-ppu-host/fake-spufs
FEATURES := $(if $(filter dev,$(PROFILE)),$(FAKE_SPUFS))

LIBRARY := libmpi_abi.so
SONAME := $(LIBRARY).1
ALIASES := moc-cc moc-c++ mpicc mpicxx mpic++ mpiCC mpifort mpif90 mpif77 mpiexec mpirun

.PHONY: build run tools help clean

build: ## build moc, its MPI aliases and the libraries
	@mk/require cargo cc
	$(CARGO) build --profile $(PROFILE) $(FEATURES) -p moc-cli -p moc-libmpi $(BINDINGS_PACKAGES)
	@cd "$(OUT)" && ln -sf $(LIBRARY) $(SONAME) && for name in $(ALIASES); do ln -sf moc $$name; done
	@$(MAKE) --no-print-directory -s -j3 bindings

run: tools ## run examples/ring.c on a PPU and 8 simulated SPEs
	@$(MAKE) --no-print-directory build
	"$(OUT)/mpicc" -O2 examples/ring.c -o "$(OUT)/ring"
	"$(MOC)" run --profile -n 1 "$(OUT)/ring" : -n 8 examples/ring.c

tools:
	@mk/require --install cargo cc clang-19

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

clean: ## remove everything that was built
	$(CARGO) clean

include $(sort $(wildcard mk/*.mk))
