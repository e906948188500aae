# GNU binutils for the SPU, as an outside reference.

.PHONY: binutils test-binutils

BINUTILS := $(TARGET)/binutils/bin

binutils: $(BINUTILS)/spu-elf-ld ## build GNU as, ld and objdump for the SPU from Debian's binutils-source

$(BINUTILS)/spu-elf-ld:
	@mk/require cc apt-get dpkg
	mk/build-binutils "$(TARGET)/binutils"

test-binutils: binutils tools ## exchange objects with GNU as, ld and objdump
	PATH="$(BINUTILS):$$PATH" $(CARGO) test -p moc-compiler --test toolchain -- --ignored gnu::
