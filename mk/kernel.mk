# The SPU kernel's archive. It is checked in, because building it needs rust-src.

.PHONY: kernel fresh-kernel check-kernel cxx-library

KERNEL := spu-kernel/libmoc-spu.a
FRESH_KERNEL := $(TARGET)/kernel/libmoc-spu.a
BUILD_KERNEL := $(CARGO) run --quiet -p moc-compiler --bin build-kernel --
RUST_SOURCE = $(or $(__CARGO_TESTS_ONLY_SRC_ROOT),$(shell rustc --print sysroot)/lib/rustlib/src/rust/library)

kernel: tools ## rebuild spu-kernel/libmoc-spu.a (needs rust-src)
	$(BUILD_KERNEL) "$(TARGET)/kernel" $(KERNEL)

fresh-kernel: tools ## build target/kernel/libmoc-spu.a, for MOC_SPU_KERNEL; a copy if rust-src is absent
	@if test -d "$(RUST_SOURCE)"; then \
	    $(BUILD_KERNEL) "$(TARGET)/kernel" "$(FRESH_KERNEL)"; \
	else \
	    echo "missing: rust-src; using the kernel that is checked in" >&2; \
	    mkdir -p "$(TARGET)/kernel" && cp $(KERNEL) "$(FRESH_KERNEL)"; \
	fi

check-kernel: ## fail if the sources have changed since `make kernel`
	$(BUILD_KERNEL) --check $(KERNEL)

LLVM_SOURCE ?= $(TARGET)/llvm

cxx-library: tools ## rebuild spu-kernel/libmoc-spu-c++.a from Debian's source of libc++ 19
	@mk/require --install libc++-19-dev
	@test -d "$(LLVM_SOURCE)/libcxxabi" || { mk/debian-source llvm-toolchain-19 "$(LLVM_SOURCE)" && \
	    cd "$(LLVM_SOURCE)" && tar -xf llvm-toolchain-19_*.orig.tar.xz --strip-components=1 --wildcards \
	        '*/libcxx/src' '*/libcxxabi/src' '*/libcxxabi/include'; }
	$(BUILD_KERNEL) --c++ "$(LLVM_SOURCE)" spu-kernel/libmoc-spu-c++.a

test test-seeds test-rust: export MOC_SPU_KERNEL := $(FRESH_KERNEL)
test test-seeds test-rust: fresh-kernel
