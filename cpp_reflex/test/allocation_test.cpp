// Counts every heap allocation while the reflex flies through scans, phases and faults.
#include <cstdio>
#include <cstdlib>

#include "allocation_counter.hpp"
#include "flight.hpp"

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
