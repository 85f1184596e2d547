// Counts every heap allocation while the reflex flies through scans, phases and faults.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "clc/cloud.hpp"
#include "clc/drone_reflex.hpp"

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

namespace {

clc::DroneEnvelope envelope() {
  clc::DroneEnvelope e;
  e.radius = 0.3, e.max_speed = 5.0, e.max_yaw_rate = 1.5, e.braking = 3.0;
  e.response_time = 0.45, e.command_delay = 0.1, e.max_acceleration = 12.0;
  e.min_response_time = 0.1, e.drift = 0.15, e.position_error = 0.05, e.margin = 0.2;
  e.fence_min = {-8.0, -8.0, 0.5}, e.fence_max = {8.0, 8.0, 6.0};
  e.sensor_timeout = 0.5, e.max_points = 1000, e.column_speed = 0.8, e.column_radius = 0.5;
  e.period = 0.02, e.command_timeout = 0.25, e.state_timeout = 0.2;
  return e;
}

}  // namespace

int main() {
  using clc::Vec3;
  const std::size_t at_start = allocations;
  clc::DroneReflex reflex(envelope());
  const bool counter_works = allocations > at_start;

  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-8.0F, 8.0F);
  std::vector<float> points(3 * 300);
  for (float& value : points) value = uniform(random);
  const clc::PackedCloud cloud{reinterpret_cast<const std::uint8_t*>(points.data()),
                               points.size() * sizeof(float),
                               300,
                               1,
                               12,
                               3600,
                               false,
                               {{{0, 4}, {4, 4}, {8, 4}}}};

  const clc::Response vehicle{0.45, 3.0};
  clc::State state{{0.0, 0.0, 3.0}, Vec3::Zero()};
  Vec3 request = Vec3::Zero();
  std::array<int, clc::kModeNames.size()> modes{};
  const std::size_t before = allocations;
  for (int tick = 0; tick < 50'000; ++tick) {
    const double t = 0.02 * tick;
    if (tick % 100 == 0) request = {uniform(random), uniform(random), 0.3 * uniform(random)};
    if (tick % 997 == 0) request.x() = clc::kNaN;
    if (tick % 5 == 0 && tick % 2000 < 1900) {
      clc::unpack(cloud, Eigen::Isometry3d::Identity(), 0.0, false, t, reflex.obstacles());
    }
    if (tick % 3000 == 100) reflex.emergency_stop();
    if (tick % 3000 == 200) reflex.reset();
    reflex.set_phase(tick % 5000 < 100 ? clc::Phase::kLanding : clc::Phase::kFlight);
    const clc::Decision decision = reflex.step({t, state, clc::Request{request, 0.0}});
    ++modes[static_cast<std::size_t>(decision.mode)];
    state = vehicle.advance(state, decision.command, 0.02);
  }
  const std::size_t in_steps = allocations - before;

  const bool every_mode = *std::min_element(modes.begin(), modes.end()) > 0;
  std::printf("allocations=%zu counter_works=%d every_mode=%d\n", in_steps, counter_works,
              every_mode);
  return in_steps == 0 && counter_works && every_mode ? EXIT_SUCCESS : EXIT_FAILURE;
}
