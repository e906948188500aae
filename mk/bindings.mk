# Fortran, and the ABIs of Open MPI and MPICH; see docs/fortran.md and docs/switching.md.

# The modules are built if there is such a compiler. `mpif.h` and the libraries need none.
MOC_FC ?= gfortran

BINDINGS_PACKAGES := -p moc-bindings -p moc-bindings-generator -p moc-audit
BINDINGS := $(OUT)/bindings
PEER_LIBRARIES := $(OUT)/moc-abi
FORTRAN_SONAME := libmpifort_abi.so.1
MODULES := $(if $(shell command -v $(firstword $(MOC_FC))),$(BINDINGS)/mpi.o)

.PHONY: bindings test-switching bench-bindings wheel test-wheel

# `make build` does this, after Cargo.
bindings: $(OUT)/$(FORTRAN_SONAME) $(PEER_LIBRARIES)/openmpi/libmpi.so.40 \
    $(PEER_LIBRARIES)/mpich/libmpi.so.12 $(PEER_LIBRARIES)/libmoc_audit.so

$(BINDINGS)/mpi.f90: $(OUT)/write-bindings
	"$<" "$(@D)"

$(BINDINGS)/mpi.o: $(BINDINGS)/mpi.f90
	cd "$(@D)" && $(MOC_FC) -O2 -fPIC -c mpi.f90

# $(call link-bindings,ABI,FLAGS). The library is replaced whole, since a program may have it mapped.
define link-bindings
mkdir -p "$(@D)"
$(CC) -shared -fPIC -o "$@.$$$$" "$(BINDINGS)/$1.c" "$(BINDINGS)/$1.ld" $2 "$(OUT)/libmoc_bindings.a" \
    -Wl,-soname,$(@F),--gc-sections,--strip-debug,--enable-new-dtags,-z,defs \
    -ldl -lpthread && mv "$@.$$$$" "$@"
for name in $$(cut -d ' ' -f 2- "$(BINDINGS)/$1.names"); do ln -sf $(@F) "$(@D)/$$name"; done
endef

LINKED := $(OUT)/libmoc_bindings.a $(BINDINGS)/mpi.f90
BESIDE := -Xlinker -rpath='$$ORIGIN'
TWO_UP := -Xlinker -rpath='$$ORIGIN/../..:$$ORIGIN'

# It brings the library for C with it, for a tool that is loaded into a program in Fortran.
$(OUT)/$(FORTRAN_SONAME): $(LINKED) $(MODULES)
	$(call link-bindings,standard,$(MODULES) $(BESIDE) -Xlinker --no-as-needed "$(OUT)/$(LIBRARY)" -Xlinker --as-needed)

$(PEER_LIBRARIES)/openmpi/libmpi.so.40: $(LINKED)
	$(call link-bindings,openmpi,$(TWO_UP))
	ln -sf ../../$(SONAME) "$(@D)"

$(PEER_LIBRARIES)/mpich/libmpi.so.12: $(LINKED)
	$(call link-bindings,mpich,$(TWO_UP))
	ln -sf ../../$(SONAME) "$(@D)"

$(PEER_LIBRARIES)/libmoc_audit.so: $(OUT)/libmoc_audit.so
	mkdir -p "$(@D)" && cp --remove-destination "$<" "$@"

wheel: ## pack MOC for pip, as target/wheel/moc_mpi-*.whl
	@mk/require python3
	rm -rf "$(TARGET)/wheel"
	@$(MAKE) --no-print-directory install DESTDIR= PREFIX="$(TARGET)/wheel/prefix"
	mk/build-wheel "$(TARGET)/wheel/prefix" $(VERSION) "$(TARGET)/wheel"

test-wheel: wheel ## install that wheel and mpi4py's in a fresh environment, and run jobs
	tests/switching/wheel "$(TARGET)"/wheel/*.whl

SWITCHING_PACKAGES := hpcc libsuperlu-dist-dev mumps-test scalapack-mpi-test netpipe-openmpi \
    netpipe-mpich2 lammps ptscotch libcoarrays-openmpi-dev python3-mpi4py python3-h5py-mpi

test-switching: peers ## install eleven of Debian's MPI packages, run them on MOC, and check their results
	@mk/require --install $(addprefix package:,$(SWITCHING_PACKAGES))
	@$(MAKE) --no-print-directory build
	tests/switching/packages "$(OUT)"

bench-bindings: build ## count the instructions that a peer's ABI adds to a call
	@mk/require valgrind mpicc.openmpi mpicc.mpich
	benches/bindings/run "$(OUT)"
