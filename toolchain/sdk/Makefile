# Builds the SDK's libraries for the PPU, and its redirector. `moc` runs it in the directory that it
# has unpacked, where include/ and libspe2/ have the files of api/libspe2.
#
# A directory of libraries is named after its compiler's target. Each file appears whole.

PPU_CC = $(@D)-gcc -O2 -Wall -Wextra -fPIC -maltivec -mabi=altivec -D_GNU_SOURCE -Iinclude $(CPU_$(@D))
CPU_powerpc-linux-gnu := -mcpu=7400 -mtune=cell
CPU_powerpc64-linux-gnu := -mcpu=cell

archive = $(@D)-ar rcs $@.new $(1) && mv $@.new $@

# The host's compiler, and not the one of that name in bin/.
libmoc-redirect.so: redirect.c
	PATH=$$(echo "$$PATH" | sed 's|$(CURDIR)/bin:||g') cc -O2 -Wall -Wextra -fPIC -shared $< -ldl -o $@.new
	mv $@.new $@

# What a program links as -lspe2 is a script, which gives it a copy of moc_calls.c.
# Every run needs these and the emulator's library, so they are made together.
%/libspe2.a: $(wildcard libspe2/*.c) ppu/emulator.c
	mkdir -p $(@D)
	$(PPU_CC) -c ppu/emulator.c -o $(@D)/moc-emulator.o
	$(PPU_CC) -shared $(@D)/moc-emulator.o -o $(@D)/libmoc-emulator.so
	$(PPU_CC) -c libspe2/moc_calls.c -o $(@D)/libspe2-moc.o
	$(PPU_CC) -fvisibility=hidden -r $(filter-out %/moc_calls.c,$^) $(@D)/libspe2-moc.o -o $(@D)/spe2.o
	$(PPU_CC) -shared -pthread -Wl,-soname,libspe2.so.2 $(@D)/spe2.o -o $(@D)/libspe2.so.2
	echo 'INPUT(libspe2.so.2 libspe2-moc.o)' > $(@D)/libspe2.so
	$(call archive,$(@D)/spe2.o)

# The symbols are weak, since a program may have a function of its own with one of these names.
# The shared forms are only for executables that the SDK has linked.
define library
%/lib$(1).a: lib/$(1).c
	mkdir -p $$(@D)
	$$(PPU_CC) -c $$< -o $$(@D)/$(1).o
	$$(@D)-objcopy --wildcard --weaken-symbol='*' $$(@D)/$(1).o
	mkdir -p $$(@D)/shared
	$$(PPU_CC) -shared $$(@D)/$(1).o -lm -o $$(@D)/shared/lib$(1).so
	ln -sf lib$(1).so $$(@D)/shared/lib$(1).so.3
	$$(call archive,$$(@D)/$(1).o)
endef
$(foreach name,misc sync simdmath,$(eval $(call library,$(name))))
