# The compiler against outside references; docs/conformance.md describes the suites.

.PHONY: test-torture test-csmith test-operations test-fuzz torture-suite csmith-tools

CONFORMANCE := $(CARGO) test -p moc-tests --test conformance -- --include-ignored

test-torture: tools torture-suite ## run GCC's gcc.c-torture/execute at -O2 and at -O0
	@test -d "$(TARGET)/torture/execute"
	$(CONFORMANCE) torture-O2
	$(CONFORMANCE) torture-O0

test-csmith: tools csmith-tools ## compare over 1,000 random C programs with PowerPC under qemu
	@mk/require csmith qemu-ppc powerpc-linux-gnu-gcc
	$(CONFORMANCE) csmith

test-operations: tools ## compare each LLVM operation on each type with LLVM's constant folder
	$(CONFORMANCE) operations

# `make test` runs a sample of each, and skips one whose programs or tools are missing.
test: torture-suite csmith-tools

csmith-tools:
	@mk/require --install csmith qemu-ppc powerpc-linux-gnu-gcc || true

torture-suite:
	@test -d "$(TARGET)/torture/execute" || ( \
	    rm -rf "$(TARGET)/torture" && mkdir -p "$(TARGET)/torture/partial" && cd "$(TARGET)/torture" && \
	    { apt-get download -qq gcc-12-source || { apt-get update -qq && apt-get download -qq gcc-12-source; }; } && \
	    dpkg-deb --fsys-tarfile gcc-12-source_*.deb | tar -xO --wildcards '*/gcc-12*.tar.xz' | \
	        tar -xJ -C partial --strip-components=5 --wildcards '*/gcc.c-torture/execute' && \
	    mv partial execute && rm gcc-12-source_*.deb \
	) || echo "missing: Debian's gcc-12-source; its torture tests will be skipped" >&2

test-fuzz: ## give the compiler a million damaged modules of LLVM IR
	MOC_FUZZ_CASES=1000000 $(CARGO) test -p moc-compiler --test ir fuzz
