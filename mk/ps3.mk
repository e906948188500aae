# PS3 Linux: a bundle for big-endian powerpc64, built on a PC. See docs/ps3.md.

.PHONY: ps3 ps3-tree test-ps3 test-ps3-sample

PPU_TARGET := powerpc64-unknown-linux-gnu
PPU_CC := powerpc64-linux-gnu-gcc
PPU_OUT := $(TARGET)/ps3/$(PPU_TARGET)/$(notdir $(OUT))
BUNDLE := $(TARGET)/ps3/moc-ps3
ARCHIVE := libmpi_abi.a

# The standard library is built from rust-src, unless rustup has installed it for the target.
PPU_HAS_STD = $(wildcard $(shell rustc --print target-libdir --target $(PPU_TARGET)))
PPU_FROM_SOURCE = source=$$(mk/rust-source "$(TARGET)/rust-src") && \
    __CARGO_TESTS_ONLY_SRC_ROOT=$$source RUSTC_BOOTSTRAP=1 $(CARGO) rustc -Zbuild-std=std,panic_abort
PPU_BUILD = $(if $(PPU_HAS_STD),$(CARGO) rustc,$(PPU_FROM_SOURCE)) --profile $(PROFILE) $(FEATURES) \
    --config 'target.$(PPU_TARGET).linker="$(PPU_CC)"' --target $(PPU_TARGET) --target-dir "$(TARGET)/ps3"

ps3: ps3-tree ## cross-build target/ps3/moc-ps3.tar.gz for PS3 Linux
	tar -C "$(TARGET)/ps3" --owner=0 --group=0 -czf "$(BUNDLE).tar.gz" moc-ps3

# It is linked statically because no two of the console's distributions agree on an ABI and a glibc.
# The archive's MPI_ and MOC_ symbols are weak, so that a profiling tool may define them too.
# It calls dlopen by glibc's other name, since the linker warns of each static use of the usual one,
# which only an NVTX tool needs.
ps3-tree:
	@mk/require --install cargo cc $(PPU_CC)
	$(PPU_BUILD) -p moc-cli --bin moc -- -C target-feature=+crt-static
	$(PPU_BUILD) -p moc-libmpi --crate-type cdylib,staticlib
	mk/ps3/check-instructions "$(PPU_OUT)/moc" "$(PPU_OUT)/$(LIBRARY)"
	rm -rf "$(BUNDLE)"
	install -D -m 755 "$(PPU_OUT)/moc" "$(BUNDLE)/bin/moc"
	for name in $(ALIASES); do ln -s moc "$(BUNDLE)/bin/$$name"; done
	install -D -m 755 "$(PPU_OUT)/$(LIBRARY)" "$(BUNDLE)/lib/$(SONAME)"
	ln -s $(SONAME) "$(BUNDLE)/lib/$(LIBRARY)"
	powerpc64-linux-gnu-objcopy --strip-debug --remove-section='.llvm*' --wildcard \
	    --redefine-sym dlopen=__dlopen \
	    --weaken-symbol='MPI_*' --weaken-symbol='MOC_*' "$(PPU_OUT)/$(ARCHIVE)" "$(BUNDLE)/lib/$(ARCHIVE)"
	install -D -m 644 -t "$(BUNDLE)/include" api/c/include/*.h
	install -D -m 755 mk/ps3/mpicc "$(BUNDLE)/pc/mpicc"
	ln -s mpicc "$(BUNDLE)/pc/mpicxx"
	install -m 644 LICENSE-* docs/ps3.md "$(BUNDLE)"

# Runs the behaviour programs that its second argument names, or all, on a bundle.
on_qemu = mk/require --install qemu-ppc64 && printf '%s::ps3\n' $(2) | \
    MOC_TEST_BUNDLE="$(1)" xargs -n 1 -P 2 $(CARGO) test -p moc-tests --test behaviour -- --ignored

# The suite needs the fake spufs, so it runs on a twin of the bundle that differs only in having it.
TEST_BUNDLE := $(TARGET)/ps3/with-fake
test-ps3: tools ps3 ## run the behaviour suite on that bundle under qemu; ONLY=NAME picks programs
	! grep -rl __MOC_FAKE_SPUFS "$(BUNDLE)/bin" "$(BUNDLE)/lib"
	$(call on_qemu,$(BUNDLE),empty_root)
	$(MAKE) --no-print-directory ps3-tree FEATURES="$(FAKE_SPUFS)" BUNDLE="$(TEST_BUNDLE)"
	$(call on_qemu,$(TEST_BUNDLE),$(ONLY))

SAMPLE_BUNDLE := $(TARGET)/ps3/sample
test-ps3-sample: tools ## the same for a few programs, on a bundle that is not optimised
	CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0 \
	    $(MAKE) --no-print-directory ps3-tree PROFILE=dev BUNDLE="$(SAMPLE_BUNDLE)"
	$(call on_qemu,$(SAMPLE_BUNDLE),errors requests instructions empty_root linking)
