/* The linker's --wrap, for a function that is watched rather than replaced. build.cmake lists them.
 * SIM_WRAP begins the definition of the wrapper, which may call real_NAME. */
#pragma once

#define SIM_WRAP(type, name, ...)                                                                  \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)
