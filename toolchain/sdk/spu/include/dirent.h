/* Reading directories. It needs libspe2. */
#ifndef _DIRENT_H
#define _DIRENT_H

#include <sys/cdefs.h>
#include <sys/types.h>

struct dirent {
    ino_t d_ino;
    char d_name[256];
};

typedef struct __moc_directory DIR;

__BEGIN_DECLS
DIR *opendir(const char *);
int closedir(DIR *);
struct dirent *readdir(DIR *);
void rewinddir(DIR *);
long telldir(DIR *);
void seekdir(DIR *, long);
__END_DECLS

#endif
