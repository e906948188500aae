/* Uses of libspe2, of which the arguments name some. */
#include <altivec.h>
#include <cbe_mfc.h>
#include <errno.h>
#include <libspe2.h>
#include <libsync.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

extern spe_program_handle_t spu;

static struct shared shared;
#define FIELD(name) ((uintptr_t)&shared.name)

struct spe {
    spe_context_ptr_t context;
    enum task task;
    pthread_t thread;
    unsigned entry;
    spe_stop_info_t stop;
    int result;
};

static void *run(void *argument)
{
    struct spe *spe = argument;
    if (spe->task == SPIN)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    spe->result = spe_context_run(spe->context, &spe->entry, 0, &shared, (void *)(uintptr_t)spe->task, &spe->stop);
    return NULL;
}

static struct spe *load(spe_program_handle_t *program, enum task task, unsigned flags)
{
    struct spe *spe = malloc(sizeof *spe);
    *spe = (struct spe){spe_context_create(flags, NULL), task, .entry = SPE_DEFAULT_ENTRY};
    CHECK(spe->context && spe_program_load(spe->context, program) == 0);
    return spe;
}

static struct spe *start(enum task task, unsigned flags)
{
    struct spe *spe = load(&spu, task, flags);
    CHECK(pthread_create(&spe->thread, NULL, run, spe) == 0);
    return spe;
}

/* Gives the status with which the program has exited. */
static int finish(struct spe *spe)
{
    CHECK(pthread_join(spe->thread, NULL) == 0 && spe->stop.stop_reason == SPE_EXIT);
    CHECK(spe_context_destroy(spe->context) == 0);
    return spe->stop.result.spe_exit_code;
}

static void send(struct spe *spe, unsigned word)
{
    CHECK(spe_in_mbox_write(spe->context, &word, 1, SPE_MBOX_ALL_BLOCKING) == 1);
}

static unsigned receive(struct spe *spe)
{
    unsigned word;
    while (spe_out_mbox_status(spe->context) == 0) {}
    CHECK(spe_out_mbox_read(spe->context, &word, 1) == 1);
    return word;
}

static unsigned receive_interrupt(struct spe *spe)
{
    unsigned word;
    CHECK(spe_out_intr_mbox_read(spe->context, &word, 1, SPE_MBOX_ALL_BLOCKING) == 1);
    return word;
}

static void mailboxes(void)
{
    struct spe *spe = load(&spu, ECHO, 0);
    unsigned words[] = {2, 3, 4, 0, 9};
    CHECK(spe_in_mbox_write(spe->context, words, 5, SPE_MBOX_ANY_NONBLOCKING) == 4);
    CHECK(spe_in_mbox_status(spe->context) == 0 && spe_out_mbox_read(spe->context, words, 1) == 0);
    pthread_create(&spe->thread, NULL, run, spe);
    CHECK(receive(spe) == 3 && receive_interrupt(spe) == 4 && receive(spe) == 5 && finish(spe) == 0);
}

/* An SPE keeps up with a PPU that never looks at a status. */
static void hasty_mailboxes(void)
{
    struct spe *spe = start(ECHO, 0);
    send(spe, 1);
    receive_interrupt(spe);
    for (unsigned word = 2, answer; word < 200; word += 2) {
        CHECK(spe_in_mbox_write(spe->context, &word, 1, SPE_MBOX_ANY_NONBLOCKING) == 1);
        CHECK(spe_out_mbox_read(spe->context, &answer, 1) == 1 && answer == word + 1);
    }
    send(spe, 0);
    CHECK(finish(spe) == 0);
}

static void signals(void)
{
    struct spe *spe = start(SUM_SIGNALS, SPE_CFG_SIGNOTIFY1_OR);
    for (unsigned bit = 1; bit <= 2; bit++) {
        CHECK(spe_signal_write(spe->context, SPE_SIG_NOTIFY_REG_1, bit) == 0);
        CHECK(spe_signal_write(spe->context, SPE_SIG_NOTIFY_REG_2, 16 * bit) == 0);
    }
    send(spe, 0);
    CHECK(finish(spe) == 3 + 32);
}

static void events(void)
{
    struct spe *spe = start(ECHO, SPE_EVENTS_ENABLE);
    spe_event_handler_ptr_t handler = spe_event_handler_create();
    spe_event_unit_t event = {SPE_EVENT_OUT_INTR_MBOX | SPE_EVENT_SPE_STOPPED, spe->context, {.u32 = 77}};
    spe_stop_info_t stop;
    CHECK(spe_event_handler_register(handler, &event) == 0 && spe_event_wait(handler, &event, 1, 5) == 0);
    send(spe, 5);
    CHECK(spe_event_wait(handler, &event, 1, -1) == 1 && event.events == SPE_EVENT_OUT_INTR_MBOX);
    CHECK(event.spe == spe->context && event.data.u32 == 77 && receive_interrupt(spe) == 6);
    send(spe, 0);
    CHECK(spe_event_wait(handler, &event, 1, -1) == 1 && event.events == SPE_EVENT_SPE_STOPPED);
    CHECK(spe_stop_info_read(spe->context, &stop) == 0 && stop.stop_reason == SPE_EXIT);
    CHECK(spe_event_handler_destroy(handler) == 0 && finish(spe) == 0);
}

static void problem_state(void)
{
    struct spe *spe = start(ECHO, SPE_MAP_PS);
    volatile spe_spu_control_area_t *control = spe_ps_area_get(spe->context, SPE_CONTROL_AREA);
    CHECK(control && (control->SPU_Mbox_Stat & 0xffff) == 0x400);
    control->SPU_In_Mbox = 40;
    while ((control->SPU_Mbox_Stat & 0xff) == 0) {}
    CHECK(control->SPU_Out_Mbox == 41);

    volatile spe_mfc_command_area_t *commands = spe_ps_area_get(spe->context, SPE_MFC_COMMAND_AREA);
    strcpy((char *)shared.bytes, "by proxy");
    _spe_mfc_get(commands, 0x30000, FIELD(bytes), 16, 2, 0, 0);
    _spe_mfc_write_tag_mask(commands, 1 << 2);
    CHECK(_spe_mfc_read_tag_status_all(commands) == 1 << 2);
    CHECK(strcmp((char *)spe_ls_area_get(spe->context) + 0x30000, "by proxy") == 0);
    _spe_in_mbox_write(control, 0);
    CHECK(finish(spe) == 0);

    spe = start(SUM_SIGNALS, SPE_MAP_PS);
    ((volatile spe_sig_notify_1_area_t *)spe_ps_area_get(spe->context, SPE_SIG_NOTIFY_1_AREA))->SPU_Sig_Notify_1 = 5;
    ((volatile spe_sig_notify_2_area_t *)spe_ps_area_get(spe->context, SPE_SIG_NOTIFY_2_AREA))->SPU_Sig_Notify_2 = 6;
    send(spe, 0);
    CHECK(finish(spe) == 11);
}

/* The bytes go by DMA to one SPE, which the PPU changes, and on to another, which gives them back. */
static void local_stores(void)
{
    struct spe *idle = load(&spu, ECHO, 0);
    enum { PLACE = 0x30000 };
    unsigned tags;
    shared.other = (uintptr_t)spe_ls_area_get(idle->context) + PLACE;
    memset(shared.bytes, 'a', sizeof shared.bytes);
    struct spe *spe = start(COPY, 0);
    volatile unsigned char *bytes = (unsigned char *)spe_ls_area_get(spe->context) + receive(spe);
    while (bytes[sizeof shared.bytes - 1] != 'a') {}
    bytes[sizeof shared.bytes - 1] = 'b';
    send(spe, 0);
    CHECK(finish(spe) == 0 && spe_ls_size_get(idle->context) == 256 * 1024);
    CHECK(spe_mfcio_put(idle->context, PLACE, shared.bytes, sizeof shared.bytes, 3, 0, 0) == 0);
    CHECK(spe_mfcio_tag_status_read(idle->context, 1 << 3, SPE_TAG_ALL, &tags) == 0 && tags == 1 << 3);
    CHECK(memcmp(&shared.bytes[sizeof shared.bytes - 3], "aab", 3) == 0 && spe_context_destroy(idle->context) == 0);
}

static void atomics(void)
{
    struct spe *spes[] = {start(COUNT_UP, 0), start(COUNT_UP, 0)};
    int own = 0;
    /* The PPU joins in for as long as the SPEs count. */
    for (; atomic_read(FIELD(atomic)) - own < 2 * ROUNDS; own++) {
        atomic_inc(FIELD(atomic));
        mutex_lock(FIELD(mutex));
        shared.guarded++;
        mutex_unlock(FIELD(mutex));
        if (own % 64 == 0)
            usleep(100);
    }
    CHECK(finish(spes[0]) == 0 && finish(spes[1]) == 0);
    CHECK(shared.atomic == own + 2 * ROUNDS && shared.guarded == shared.atomic);
}

static void lost_reservation(void)
{
    struct spe *spe = start(AWAIT_STORE, 0);
    receive_interrupt(spe);
    *(volatile int *)&shared.flag = 1;
    CHECK(finish(spe) == 0 && shared.flag == 1);
}

static void more_contexts_than_spes(void)
{
    int count = spe_cpu_info_get(SPE_COUNT_USABLE_SPES, -1) + 2;
    struct spe *spes[count];
    shared.arrived = count;
    for (int i = 0; i < count; i++)
        spes[i] = start(MEET, 0);
    for (int i = 0; i < count; i++)
        CHECK(finish(spes[i]) == 0);
}

static int add_operation(void *store, unsigned at)
{
    unsigned call = *(unsigned *)((char *)store + at), *data = (unsigned *)((char *)store + (call & 0xffffff));
    data[0] += call >> 24;
    return 0;
}

static void stops(void)
{
    struct spe *spe = load(&spu, STOP, 0);
    CHECK(spe_callback_handler_register(add_operation, CALLBACK, SPE_CALLBACK_NEW) == 0);
    run(spe);
    CHECK(spe->result == 0x123 && spe->stop.stop_reason == SPE_STOP_AND_SIGNAL);
    run(spe);
    CHECK(spe->result == 0 && spe->stop.result.spe_exit_code == 27);
}

static void cancellation(void)
{
    struct spe *spe = start(SPIN, 0);
    void *result;
    receive_interrupt(spe);
    CHECK(pthread_cancel(spe->thread) == 0 && pthread_join(spe->thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(spe_context_destroy(spe->context) == 0);
}

static void fails(enum task task, int exception)
{
    struct spe *spe = load(&spu, task, SPE_EVENTS_ENABLE);
    run(spe);
    CHECK(spe->result == -1 && errno == EIO && spe->stop.stop_reason == SPE_RUNTIME_EXCEPTION);
    CHECK(spe->stop.result.spe_runtime_exception == exception);
}

static void misaligned(void) { fails(MISALIGN, SPE_DMA_ALIGNMENT); }

static void read_only(void)
{
    shared.other = (uintptr_t)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fails(WRITE_CODE, SPE_DMA_STORAGE);
}

static void race(void) { finish(start(RACE, 0)); }
static void spin(void) { finish(start(SPIN, 0)); }
static void deadlock(void) { receive_interrupt(start(ECHO, 0)); }

/* For libraries.c. */
int ppu_numbers[64] = {1, 2, 3};

static void libraries(void)
{
    extern spe_program_handle_t spu_libraries;
    struct spe *spe = load(&spu_libraries, 0, 0);
    strcpy((char *)shared.bytes, "from the PPU");
    run(spe);
    CHECK(spe->result == 0 && spe->stop.result.spe_exit_code == 0);
    CHECK(strcmp((char *)shared.bytes, "from the SPU") == 0 && ppu_numbers[63] == 6);
}

static void image_file(void)
{
    spe_program_handle_t *image = spe_image_open(getenv("IMAGE"));
    CHECK(image && !spe_image_open("/no/such/file") && errno == ENOENT);
    struct spe *spe = load(image, MEET, 0);
    shared.arrived = 1;
    run(spe);
    CHECK(spe->result == 0 && shared.arrived == 0 && spe_image_close(image) == 0);
}

/* What the emulator lacks of a console. */
static void console(void)
{
    unsigned char *bytes = shared.bytes;
    memcpy(bytes + 5, "at an odd address", 18);
    vector unsigned char text = vec_or(vec_lvlx(5, bytes), vec_lvrx(5 + 16, bytes));
    vec_stvlx(text, 41, bytes);
    vec_stvrx(text, 41 + 16, bytes);
    __sync_synchronize();
    CHECK(bytes[40] == 0 && strcmp((char *)bytes + 41, "at an odd addres") == 0);

    double whole, nearest;
    __asm__("fctidz %0,%2; fcfid %0,%0; fctid %1,%2; fcfid %1,%1" : "=&d"(whole), "=&d"(nearest) : "d"(-1e12 - 0.75));
    CHECK(whole == -1e12 && nearest == -1e12 - 1);

    char cpuinfo[999] = "";
    CHECK(fread(cpuinfo, 1, 998, fopen("/proc/cpuinfo", "r")) && strstr(cpuinfo, "timebase\t: "));

    volatile double one = 1;
    CHECK(fabs(sin(one) - 0.8414709848078965) < 1e-15 && nearbyint(exp(one)) == 3 && system("exit 0") == 0);
}

#define CASE(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(mailboxes),  CASE(signals),          CASE(events),       CASE(problem_state), CASE(local_stores),
    CASE(atomics),    CASE(lost_reservation), CASE(stops),        CASE(cancellation),  CASE(more_contexts_than_spes),
    CASE(misaligned), CASE(read_only),        CASE(race),         CASE(spin),          CASE(deadlock),
    CASE(libraries),  CASE(image_file),       CASE(console),      CASE(hasty_mailboxes),
};

int main(int argc, char **argv)
{
    for (char **name = argv + 1; *name; name++) {
        unsigned i = 0;
        while (strcmp(cases[i].name, *name) != 0)
            CHECK(++i < COUNT(cases));
        memset(&shared, 0, sizeof shared);
        cases[i].run();
    }
    return 0;
}
