# A CMake toolchain file for SPEs: cmake --toolchain PREFIX/share/moc/spe.cmake
#
# It chooses the large model. -DMOC_MODEL=small chooses the other.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR spu)

foreach(name moc moc-cc moc-c++)
    find_program(MOC_PROGRAM_${name} ${name} HINTS "${CMAKE_CURRENT_LIST_DIR}/../../bin" REQUIRED)
endforeach()
set(CMAKE_C_COMPILER "${MOC_PROGRAM_moc-cc}")
set(CMAKE_CXX_COMPILER "${MOC_PROGRAM_moc-c++}")
set(CMAKE_CROSSCOMPILING_EMULATOR "${MOC_PROGRAM_moc}" run)

set(MOC_MODEL large CACHE STRING "The code model: small or large")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MOC_MODEL)
set(CMAKE_C_FLAGS_INIT -mcmodel=${MOC_MODEL})
set(CMAKE_CXX_FLAGS_INIT -mcmodel=${MOC_MODEL})

# The compilers have MPI built in, and the host's libraries are of no use to an SPE.
set(MPI_C_COMPILER "${CMAKE_C_COMPILER}" CACHE FILEPATH "")
set(MPI_CXX_COMPILER "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "")
set(CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}" ${CMAKE_FIND_ROOT_PATH})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
