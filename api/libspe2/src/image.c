/* SPU executables: opening them, and having them loaded. */

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

struct image {
    spe_program_handle_t handle;
    size_t size;
    /* The one entry of a table of effective addresses that needs no linker: the image's own. */
    uint64_t toe[2];
};

static bool is_for_spu(const Elf32_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS32 &&
           header->e_ident[EI_DATA] == ELFDATA2MSB && header->e_machine == EM_SPU && header->e_type == ET_EXEC;
}

static const Elf32_Shdr *sections_of(const Elf32_Ehdr *header)
{
    return (const Elf32_Shdr *)((const char *)header + header->e_shoff);
}

/* How long an image says that it is. Only its first `limit` bytes are looked at. */
static uint64_t size_of(const Elf32_Ehdr *header, uint64_t limit)
{
    const Elf32_Phdr *segments = (const Elf32_Phdr *)((const char *)header + header->e_phoff);
    const Elf32_Shdr *sections = sections_of(header);
    uint64_t size = MAX(header->e_phoff + (uint64_t)header->e_phnum * sizeof *segments,
                        header->e_shoff + (uint64_t)header->e_shnum * sizeof *sections);
    for (int i = 0; i < header->e_phnum && size <= limit; i++)
        size = MAX(size, (uint64_t)segments[i].p_offset + segments[i].p_filesz);
    for (int i = 0; i < header->e_shnum && size <= limit; i++)
        if (sections[i].sh_type != SHT_NOBITS)
            size = MAX(size, (uint64_t)sections[i].sh_offset + sections[i].sh_size);
    return size;
}

/* The table of effective addresses, if the image has one. */
static const Elf32_Shdr *find_toe(const Elf32_Ehdr *header)
{
    static const char name[] = ".toe";
    if (header->e_shstrndx >= header->e_shnum)
        return NULL;
    const Elf32_Shdr *sections = sections_of(header), *names = &sections[header->e_shstrndx];
    for (const Elf32_Shdr *section = sections; section < sections + header->e_shnum; section++)
        if ((uint64_t)section->sh_name + sizeof name <= names->sh_size &&
            (uint64_t)section->sh_addr + section->sh_size <= LOCAL_STORE_SIZE &&
            memcmp((const char *)header + names->sh_offset + section->sh_name, name, sizeof name) == 0)
            return section;
    return NULL;
}

static int map_file(struct image *image, int file)
{
    struct stat status;
    if (fstat(file, &status) < 0)
        return -1;
    if (!(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return fail(EACCES);
    if (!S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Elf32_Ehdr))
        return fail(EINVAL);
    image->size = status.st_size;
    image->handle.elf_image = mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    return image->handle.elf_image == MAP_FAILED ? -1 : 0;
}

spe_program_handle_t *spe_image_open(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct image *image = calloc(1, sizeof *image);
    int error = !image || map_file(image, file) < 0 ? errno : 0;
    close(file);
    if (error) {
        free(image);
        return fail_null(error);
    }
    const Elf32_Ehdr *header = image->handle.elf_image;
    bool is_whole = is_for_spu(header) && size_of(header, image->size) <= image->size;
    const Elf32_Shdr *toe = is_whole ? find_toe(header) : NULL;
    if (!is_whole || (toe && toe->sh_size > sizeof image->toe)) {
        spe_image_close(&image->handle);
        return fail_null(EINVAL);
    }
    image->toe[0] = (uintptr_t)header;
    image->handle.handle_size = sizeof image->handle;
    image->handle.toe_shadow = toe ? image->toe : NULL;
    return &image->handle;
}

int spe_image_close(spe_program_handle_t *program)
{
    struct image *image = (struct image *)program;
    if (!image)
        return fail(EINVAL);
    int result = munmap(image->handle.elf_image, image->size);
    free(image);
    return result;
}

int spe_program_load(spe_context_ptr_t spe, spe_program_handle_t *program)
{
    struct context *context = context_of(spe);
    if (!context)
        return fail(ESRCH);
    if (!program)
        return fail(EINVAL);
    /* The oldest embedspu made the image itself the handle. */
    bool is_bare = memcmp(program, ELFMAG, SELFMAG) == 0;
    const Elf32_Ehdr *header = is_bare ? (void *)program : program->elf_image;
    if (!header || !is_for_spu(header))
        return fail(EINVAL);
    int64_t entry = ASK(LOAD, context, NULL, HIGH(header), LOW(header), size_of(header, UINT32_MAX));
    if (entry < 0)
        return -1;
    const Elf32_Shdr *toe = !is_bare && program->toe_shadow ? find_toe(header) : NULL;
    if (toe)
        memcpy(context->local_store + toe->sh_addr, program->toe_shadow, toe->sh_size);
    context->entry = entry;
    return 0;
}
