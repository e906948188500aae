# The large code model; see docs/large.md.

.PHONY: bench-large test-large

LARGE_BENCH := $(TARGET)/bench-large

bench: $(if $(ONLY),,bench-large)

bench-large: tools build ## cycles of plain loops in both code models, and the rate of messages in main storage
	@mkdir -p "$(LARGE_BENCH)"
	@for model in small large; do \
	    "$(MOC)" cc -O2 -mcmodel=$$model benches/compiler/programs/large.c -o "$(LARGE_BENCH)/loops" && \
	    "$(MOC)" run "$(LARGE_BENCH)/loops" > "$(LARGE_BENCH)/$$model" || exit; done
	@printf '%-20s %8s %8s %6s\n' 'cycles an element' small large ratio
	@paste "$(LARGE_BENCH)/small" "$(LARGE_BENCH)/large" | \
	    awk '{ printf "%-20s %8.2f %8.2f %6.2f\n", $$1, $$2, $$4, $$4 / $$2 }'
	@"$(MOC)" cc -O2 -mcmodel=large benches/compiler/programs/far_messages.c -o "$(LARGE_BENCH)/messages"
	@"$(MOC)" run -n 2 "$(LARGE_BENCH)/messages"

test-large: export MOC_TEST_SPU_FLAGS := -mcmodel=large -mcache-size=8K -moverlay-size=16K
test-large: tools torture-suite csmith-tools ## run the suites in the large model, with a tiny cache and every function overlaid
	$(CARGO) test -p moc-tests --test behaviour -- ::spes ::mixed
	$(CONFORMANCE) torture
	$(CONFORMANCE) csmith
