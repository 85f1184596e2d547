#pragma once

// Compiles a function for several sets of vector instructions, and picks one at run time.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define CLC_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define CLC_WIDEST_VECTORS
#endif
