// Counts every heap allocation while the drone flies and the arm works, among scans and faults.
#include <cstdio>
#include <cstdlib>

#include "allocation_counter.hpp"
#include "arm_shift.hpp"
#include "flight.hpp"

int main() {
  const std::size_t at_start = allocations;
  RandomFlight flight;
  RandomShift shift;
  clc::arm::Setup setup = test_arm();
  const bool counter_works = allocations > at_start;

  const std::size_t before = allocations;
  for (int tick = 0; tick < 50'000; ++tick) {
    if (tick % 1000 == 0) flight.reflex.configure(test_envelope());
    if (tick % 1000 == 0) shift.reflex.exchange(setup);
    flight.tick();
    shift.tick();
  }
  const std::size_t in_steps = allocations - before;

  const bool every_mode = flight.met_every_mode(), every_barrier = shift.met_every_barrier();
  std::printf("allocations=%zu counter_works=%d every_mode=%d every_barrier=%d\n", in_steps,
              counter_works, every_mode, every_barrier);
  return in_steps == 0 && counter_works && every_mode && every_barrier ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
