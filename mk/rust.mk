# The crate moc.

.PHONY: test-rust bench-rust count-rust rust-twins

test-rust: tools ## run the Rust API's checks on 1 to 8 SPEs and with a PPU (needs rust-src)
	@test -d "$(RUST_SOURCE)" || { echo "missing: rust-src" >&2; exit 1; }
	$(CARGO) test -p moc-tests --test jobs -- --include-ignored rust::

TWINS := $(TARGET)/twins
TWIN_PROGRAMS := "$(TWINS)/c" "$(TWINS)/rust-lto" "$(TWINS)/rust-default"

bench-rust: rust-twins ## time the Rust API beside the C API
	benches/rust/run time "$(MOC)" $(ROUNDS) $(TWIN_PROGRAMS)

count-rust: rust-twins ## count the instructions of the same, with callgrind
	@mk/require valgrind
	benches/rust/run count "$(MOC)" 1 $(TWIN_PROGRAMS)

# Rust twice: with this workspace's release profile, and with Cargo's default one.
rust-twins: build
	@mkdir -p "$(TWINS)"
	"$(OUT)/mpicc" -O3 benches/rust/twin.c -o "$(TWINS)/c"
	$(CARGO) build --release -p moc-bench-rust
	cp "$(TARGET)/release/moc-bench-rust" "$(TWINS)/rust-lto"
	CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_PANIC=unwind \
	    $(CARGO) build --release -p moc-bench-rust --target-dir "$(TWINS)"
	cp "$(TWINS)/release/moc-bench-rust" "$(TWINS)/rust-default"
