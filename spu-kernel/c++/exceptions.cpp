// Throwing, where nothing unwinds: the job ends with the exception's type and its message.
#include <cstdlib>
#include <cxxabi.h>
#include <exception>
#include <new>
#include <utility>

#include "private_typeinfo.h"

extern "C" [[noreturn]] void __moc_thrown(const char *type, const char *what);

namespace __cxxabiv1 {
extern "C" {

void *__cxa_allocate_exception(size_t size) noexcept {
    // std::bad_alloc must be thrown without the heap.
    alignas(16) static char room[64];
    void *object = size <= sizeof room ? room : malloc(size);
    if (!object) __moc_thrown(typeid(std::bad_alloc).name(), nullptr);
    return object;
}

void __cxa_free_exception(void *) noexcept {}

void __cxa_throw(void *object, std::type_info *type, void (*)(void *)) {
    auto *base = static_cast<const __shim_type_info *>(&typeid(std::exception));
    bool has_message = base->can_catch(static_cast<const __shim_type_info *>(type), object);
    __moc_thrown(type->name(), has_message ? static_cast<std::exception *>(object)->what() : nullptr);
}

// No handler ever runs, so no exception is ever being handled or on its way.
void __cxa_rethrow() { std::terminate(); }
void __cxa_rethrow_primary_exception(void *) {}
void *__cxa_current_primary_exception() noexcept { return nullptr; }
void __cxa_increment_exception_refcount(void *) noexcept {}
void __cxa_decrement_exception_refcount(void *) noexcept {}
unsigned __cxa_uncaught_exceptions() noexcept { return 0; }
}
}

static std::terminate_handler on_terminate = abort;
static std::new_handler on_failed_new;

std::terminate_handler std::get_terminate() noexcept { return on_terminate; }
std::new_handler std::get_new_handler() noexcept { return on_failed_new; }

std::terminate_handler std::set_terminate(terminate_handler handler) noexcept {
    return std::exchange(on_terminate, handler ? handler : abort);
}

std::new_handler std::set_new_handler(new_handler handler) noexcept {
    return std::exchange(on_failed_new, handler);
}

void std::terminate() noexcept {
    on_terminate();
    abort();
}
