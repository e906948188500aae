# A project in the style of IBM's SDK: moc sdk make && moc run ./saxpy

DIRS := spu
PROGRAM_ppu := saxpy
IMPORTS := spu/libsaxpy_spu.a -lspe2 -lpthread -lmisc

include $(CELL_TOP)/buildutils/make.footer
