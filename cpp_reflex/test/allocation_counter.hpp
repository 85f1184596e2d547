// Counts every heap allocation. Include it in one file of a program.
#pragma once

#include <cstdlib>

namespace {
std::size_t allocations = 0;
}

// glibc lets a program replace these. operator new and Eigen both end up here.
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void* malloc(std::size_t size) { return ++allocations, __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) { return ++allocations, __libc_calloc(n, size); }
void* realloc(void* old, std::size_t size) { return ++allocations, __libc_realloc(old, size); }
void* aligned_alloc(std::size_t to, std::size_t size) {
  return ++allocations, __libc_memalign(to, size);
}
}
