/* The assisted calls that this library makes. */
#pragma once

#include <bits/spe_calls.h>
#include <spu_intrinsics.h>
#include <stdint.h>
#include <sys/send_to_ppe.h>

/* These are in spu-kernel/abi/src/assist.rs. */
enum { MOC_STOP = 0x214d, MOC_TIMEBASE = 10, MOC_OWN_LS_BASE = 128 };

#define WORD(value) si_from_uint((uint32_t)(value))
#define WIDE(value) si_from_ullong(value)

/* Gives the first quadword of the answer. */
#define ASK(stop, operation, ...)                  \
    ({                                             \
        qword arguments[] = {__VA_ARGS__};         \
        __send_to_ppe(stop, operation, arguments); \
        arguments[0];                              \
    })
