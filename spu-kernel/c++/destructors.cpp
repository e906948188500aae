// The destructors of static objects. There may be more of them than atexit has room for.
#include <cstdlib>

namespace {
struct Destructor {
    void (*run)(void *);
    void *object;
    Destructor *earlier;
} *latest;

void run_latest() {
    Destructor *first = latest;
    latest = first->earlier;
    first->run(first->object);
}

void run_all() {
    while (latest) run_latest();
}
}

extern "C" {
void *__dso_handle;

int __cxa_atexit(void (*run)(void *), void *object, void *) {
    auto *destructor = static_cast<Destructor *>(malloc(sizeof(Destructor)));
    if (!destructor || (!latest && atexit(run_all))) return -1;
    *destructor = {run, object, latest};
    latest = destructor;
    return 0;
}

// An SPE has one thread, which ends with the program.
int __cxa_thread_atexit(void (*run)(void *), void *object, void *owner) {
    return __cxa_atexit(run, object, owner);
}
}
