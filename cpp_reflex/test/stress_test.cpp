// For the sanitizers: fuzzes the decoders, and runs both robots while another thread uses the
// mailboxes.
#include <atomic>
#include <cstdio>
#include <thread>

#include "arm_shift.hpp"
#include "clc/mailbox.hpp"
#include "flight.hpp"

namespace {

// Returns how many of the messages were decoded. Each buffer has exactly its stated size.
int fuzz(int rounds) {
  std::mt19937 random(2);
  const auto below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  const auto mostly = [&](std::uint32_t value) {
    const std::uint32_t odd[] = {0, 1, value + 1, value - 1, 0x80000000, 0xFFFFFFFF, below(99)};
    return below(10) ? value : odd[below(7)];
  };
  const auto number = [&](double value) {
    const double odd[] = {0.0, -1.0, 1e300, 1e-300, clc::kNaN, clc::kInfinity};
    return below(10) ? value : odd[below(6)];
  };
  clc::DroneReflex reflex(test_envelope());
  clc::arm::Reflex arm(test_arm());
  const clc::arm::Joints rest = clc::arm::Joints::Zero();
  int decoded = 0;
  for (int round = 0; round < rounds; ++round) {
    const double t = 0.02 * round;
    const std::uint32_t kind = below(3), width = below(12), height = 1 + below(3);
    const std::uint32_t step = kind == 0 ? 24 + below(8) : 2 + 2 * below(2);
    std::vector<std::uint8_t> bytes(mostly(width * height * step) % 4096);
    for (auto& byte : bytes)
      byte = static_cast<std::uint8_t>(below(3) ? below(256) : 0x3F + 0x40 * below(4));
    const clc::Grid grid{bytes.data(), bytes.size(),         mostly(width), mostly(height),
                         mostly(step), mostly(width * step), below(2) == 0};
    const bool on_arm = below(2) == 0;
    const Eigen::Isometry3d pose(Eigen::Translation3d(0.0, 0.0, on_arm ? 0.0 : 3.0));
    clc::Scan& source =
        on_arm ? arm.cell().clouds[below(2)] : static_cast<clc::Scan&>(reflex.source(below(2)));
    if (kind == 0) {
      clc::PackedCloud cloud{grid, {}};
      for (std::uint32_t i = 0; i < 3; ++i)
        cloud.xyz[i] = {mostly(8 * i), mostly(below(4) ? 4 : 8)};
      clc::unpack(cloud, static_cast<clc::Frame>(below(3)), pose, t, source);
    } else if (kind == 1) {
      clc::unpack(clc::DepthImage{grid, number(9), number(9), number(5), number(1)}, pose, t,
                  source);
    } else {
      std::vector<float> ranges(width);
      for (float& range : ranges) range = static_cast<float>(std::fmod(number(below(9)), 1e30));
      const clc::PlanarScan scan{ranges.data(), ranges.size(), number(-1),
                                 number(0.1),   number(0.2),   number(8)};
      clc::unpack(scan, pose, t, source);
    }
    decoded += !source.blind();
    const clc::State state{{0.0, 0.0, 3.0}, clc::Vec3::Zero()};
    if (!reflex.step({t, state, clc::Request{{0.05, 0.0, 0.0}, 0.0}}).command.allFinite())
      return -1;
    const clc::arm::Joints odd = clc::arm::Joints::Unit(below(4)) * number(0.05);
    if (!arm.step({t, below(9) ? rest : odd, rest, odd}).command.allFinite()) return -1;
    arm.clearance();
  }
  return decoded;
}

bool fly_beside_an_owner() {
  clc::Mailbox<clc::DroneEnvelope> envelopes;
  clc::Mailbox<clc::Cone> cones;
  std::atomic<bool> flying{true};
  std::thread owner([&] {
    for (auto envelope = test_envelope(); flying; std::this_thread::yield()) {
      envelope.margin = envelope.radius = 0.2 + 0.01 * std::fmod(cones.get().length, 1.0);
      envelopes.put(envelope);
    }
  });
  RandomFlight flight;
  bool whole = true;
  for (int tick = 0; tick < 8000; ++tick) {
    envelopes.try_take([&](const clc::DroneEnvelope& envelope) {
      whole = whole && envelope.margin == envelope.radius && flight.reflex.configure(envelope);
    });
    flight.tick();
    cones.try_write([&](clc::Cone& cone) { cone = flight.reflex.filter().cone(); });
  }
  flying = false;
  owner.join();
  return whole && flight.met_every_mode();
}

bool work_beside_an_owner() {
  clc::Mailbox<clc::arm::Setup> setups;
  clc::Mailbox<clc::arm::Progress> progress;
  std::atomic<bool> working{true};
  std::thread owner([&] {
    for (auto setup = test_arm(); working; std::this_thread::yield()) {
      setup.envelope.self_margin = setup.envelope.body_padding =
          0.01 + 0.001 * std::fmod(progress.get().along, 1.0);
      setups.put(setup);
    }
  });
  RandomShift shift;
  bool whole = true;
  for (int tick = 0; tick < 50'000; ++tick) {
    setups.try_take([&](clc::arm::Setup& setup) { shift.reflex.exchange(setup); });
    shift.tick();
    whole = whole && shift.reflex.envelope().self_margin == shift.reflex.envelope().body_padding;
    progress.try_write([&](auto& shown) { shown = shift.reflex.follower().progress(); });
  }
  working = false;
  owner.join();
  return whole && shift.met_every_barrier();
}

}  // namespace

int main(int count, char** words) {
  const int rounds = count > 1 ? std::atoi(words[1]) : 20'000;
  const int decoded = fuzz(rounds);
  const bool flew = fly_beside_an_owner(), worked = work_beside_an_owner();
  std::printf("decoded=%d of %d flew=%d worked=%d\n", decoded, rounds, flew, worked);
  return decoded > rounds / 5 && decoded < rounds && flew && worked ? EXIT_SUCCESS : EXIT_FAILURE;
}
