/* The SDK's libraries on an SPU, and the C library through libspe2. ppu.c runs it. */
#include <dirent.h>
#include <ea.h>
#include <errno.h>
#include <libmisc.h>
#include <spu_cache.h>
#include <spu_timer.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

#undef cache_flush
#undef cache_touch
#define CACHE_NAME words
#define CACHED_TYPE unsigned
#define CACHE_LOG2NSETS 1
#include <cache-api.h>

extern __ea int ppu_numbers[64];

static void main_storage(__ea char *text)
{
    struct node { __ea struct node *next; short value; } copy;
    __ea struct node *list = NULL;
    int sum = 0;
    for (int value = 1; value <= 100; value++) {
        __ea struct node *node = malloc_ea(sizeof *node);
        *node = (struct node){list, value};
        list = node;
    }
    for (; list; list = copy.next)
        copy = *list, sum += copy.value;
    CHECK(sum == 5050 && strlen_ea(text) == 12 && strcmp_ea(text, (__ea char *)"from the PPU") == 0);
    *strchr_ea(text, 'P') = 'S';
    ppu_numbers[63] = ppu_numbers[0] + ppu_numbers[1] + ppu_numbers[2];
}

static void software_cache(void)
{
    enum { WORDS = 2048 };
    __ea unsigned *array = calloc_ea(WORDS, 4);
    unsigned base = (unsigned)array;
    for (unsigned i = 0; i < WORDS; i++)
        cache_wr(words, base + 4 * (i * 37 % WORDS), i * 37 % WORDS + 1);
    CHECK(cache_rd(words, base + 40) == 11);
    CHECK(cache_rd_x4(words, ((vec_uint4){base, base + 4000, base + 8000, base + 4}))[2] == 2001);
    cache_flush(words);
    for (unsigned i = 0; i < WORDS; i++)
        CHECK(array[i] == i + 1);
}

static volatile int ticks;
static void tick(int timer) { ticks++; }

static void timers(void)
{
    spu_slih_register(MFC_DECREMENTER_EVENT, spu_clock_slih);
    int timer = spu_timer_alloc(500, tick);
    CHECK(timer >= 0 && spu_timer_start(timer) == SPU_TIMER_ERR_NOCLOCK);
    spu_clock_start();
    CHECK(spu_timer_start(timer) == 0);
    while (ticks < 4) {}
    uint64_t now = spu_clock_read();
    CHECK(now >= 2000 && now < 2500 && spu_clock_stop() == SPU_CLOCK_ERR_TIMERS_ACTIVE);
    CHECK(spu_timer_stop(timer) == 0 && spu_timer_free(timer) == 0 && spu_clock_stop() == 0 && spu_timebase() > 0);
}

static void miscellany(void)
{
    unsigned char *bytes = calloc_align(8, 8, 7);
    store_vec_unaligned(bytes + 9, spu_insert(16, ((vec_uchar16){1, 2}), 15));
    bytes = realloc_align(bytes, 4000, 10);
    CHECK((unsigned)bytes % 1024 == 0 && bytes[24] == 16 && bytes[25] == 0 && load_vec_unaligned(bytes + 7)[3] == 2);
    free_align(bytes);
    CHECK(max_vec_float3((vec_float4){1, 3, 2, 9}) == 3 && min_vec_int4((vec_int4){1, 3, 2, -9}) == -9);
    CHECK(clamp_0_to_1(1.5f) == 1 && clamp(-4, -2, 2) == -2 && rand_0_to_1() != rand_0_to_1());
}

static void files(void)
{
    char line[64];
    struct stat status;
    CHECK(mkdir("folder", 0700) == 0 && !fopen("folder/file", "r") && errno == ENOENT);
    FILE *file = fopen("folder/file", "w+");
    CHECK(fprintf(file, "%s %lld\n", "line", 1LL << 40) == 19 && fseek(file, 5, SEEK_SET) == 0);
    CHECK(strcmp(fgets(line, sizeof line, file), "1099511627776\n") == 0 && fclose(file) == 0);
    CHECK(stat("folder/file", &status) == 0 && status.st_size == 19);
    DIR *folder = opendir("folder");
    int found = 0;
    for (struct dirent *entry; (entry = readdir(folder));)
        found += strcmp(entry->d_name, "file") == 0;
    CHECK(found == 1 && closedir(folder) == 0 && unlink("folder/file") == 0 && rmdir("folder") == 0);
}

int main(unsigned long long spe, unsigned long long argp)
{
    main_storage((__ea char *)(unsigned)argp);
    software_cache();
    timers();
    miscellany();
    files();
    printf("%,vld; %.1vf; %vhx\n", (vec_int4){1, -2, 3, 4}, (vec_float4){0.5, 1, 2, 3}, spu_splats((short)0xab));
    return 0;
}
