/* An NVTX tool, which prints what it is told. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CALLBACKS = 1, CORE = 1, VERSION = 3, ASCII = 1 };
enum { RANGE_PUSH_EX = 8, RANGE_POP = 11, NAME_CATEGORY_A = 12, NAME_OS_THREAD_A = 14 };

typedef void (*function)(void);

struct callbacks {
    size_t size;
    int (*get_table)(int module, function ***table, unsigned *size);
};

struct attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
};

static uint32_t named_category;
static char category_name[32];
static __thread int depth;

static int push(const struct attributes *it)
{
    int is_sound = it->version == VERSION && it->size == sizeof *it && it->message_type == ASCII;
    printf("push %s in %s\n", is_sound ? it->message : "?",
           it->category == named_category ? category_name : "?");
    return depth++;
}

static int pop(void)
{
    puts("pop");
    return --depth;
}

static void name_category(uint32_t category, const char *name)
{
    named_category = category;
    snprintf(category_name, sizeof category_name, "%s", name);
}

static void name_thread(uint32_t thread, const char *name)
{
    printf("%s thread is %s\n", thread == syscall(SYS_gettid) ? "this" : "another", name);
}

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t))
{
    const struct callbacks *callbacks = get_export_table(CALLBACKS);
    function **table;
    unsigned size;

    if (!callbacks->get_table(CORE, &table, &size) || size <= NAME_OS_THREAD_A)
        return 0;
    *table[RANGE_PUSH_EX] = (function)push;
    *table[RANGE_POP] = (function)pop;
    *table[NAME_CATEGORY_A] = (function)name_category;
    *table[NAME_OS_THREAD_A] = (function)name_thread;
    return 1;
}
