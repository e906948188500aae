# The test programs, whose sources it finds by VPATH. It spells some tools as old projects do.
CFLAGS := -O1 -Werror=implicit-function-declaration

%.spu: %.c
	spu-gcc $(CFLAGS) -w -mbranch-hints $< -lsimdmath -o $@
%.ppu: %.c
	ppu32-gcc $< -lsimdmath -lm -o $@
%.host: %.c
	/usr/bin/gcc $< -lm -o $@

spu.elf: spu.c
	spu-gcc $(CFLAGS) -I/opt/cell/sdk/usr/spu/include $< -lsync -o $@
spu_libraries.elf: libraries.c
	/usr/bin/spu-gcc $(CFLAGS) -Wno-format $< -lmisc -o $@
%.32.o: %.elf
	ppu32-embedspu $* $< $@
%.64.o: %.elf
	ppu-embedspu -m64 $* $< $@
ppu32: ppu.c spu.32.o spu_libraries.32.o
	ppu32-gcc $(CFLAGS) $^ -lspe2 -lsync -lpthread -o $@
ppu64: ppu.c spu.64.o spu_libraries.64.o
	ppu-gcc $(CFLAGS) $^ -lspe2 -lsync -lpthread -o $@

streams_spu.elf: streams.cpp
	spu-g++ $< -o $@
streams: streams.cpp streams_spu.32.o
	g++ -static $^ -lspe2 -o $@
