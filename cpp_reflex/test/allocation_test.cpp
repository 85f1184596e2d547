// Counts every heap allocation while the reflex flies through scans, phases and faults.
#include <cstdio>
#include <cstdlib>

#include "flight.hpp"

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

int main() {
  const std::size_t at_start = allocations;
  RandomFlight flight;
  const bool counter_works = allocations > at_start;

  const std::size_t before = allocations;
  for (int tick = 0; tick < 50'000; ++tick) {
    if (tick % 1000 == 0) flight.reflex.configure(test_envelope());
    flight.tick();
  }
  const std::size_t in_steps = allocations - before;

  const bool every_mode = flight.met_every_mode();
  std::printf("allocations=%zu counter_works=%d every_mode=%d\n", in_steps, counter_works,
              every_mode);
  return in_steps == 0 && counter_works && every_mode ? EXIT_SUCCESS : EXIT_FAILURE;
}
