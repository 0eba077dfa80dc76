/* Any bytes as a config file. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "offsetctl/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && memmem(data, size, "file:", strlen("file:")) != NULL)
        return -1; /* ${file:PATH} would read this machine's files. */
    int fd = memfd_create("config", MFD_CLOEXEC);
    OC_ASSERT(fd >= 0);
    ssize_t written = write(fd, data, size);
    OC_ASSERT(written == (ssize_t)size);
    oc_arena *arena = oc_arena_new();
    oc_config_flags flags = {.file = oc_format(arena, "/proc/self/fd/%d", fd)};
    oc_config config;
    oc_error err;
    if (oc_config_load(&config, &flags, arena, &err) < 0)
        OC_ASSERT(err.reason == OC_REASON_INVALID_CONFIG);
    else
        OC_ASSERT(config.timeout > 0 && config.source_path != NULL && config.state.branch != NULL);
    oc_arena_free(arena);
    close(fd);
    return 0;
}
