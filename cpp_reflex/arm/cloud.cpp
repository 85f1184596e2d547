#include "clc/arm/cloud.hpp"

#include "clc/vectors.hpp"
#include "clc/view.hpp"

namespace clc::arm {
namespace {

constexpr double kStep = 0.0015;      // m
constexpr float kMiddle = 32768.0F;   // Steps; each coordinate has 16 bits.
constexpr unsigned kMaskBits = 24;    // Eight for each axis.
constexpr unsigned kAxisBits = 13;    // Of a voxel's place.
constexpr double kSpareRange = 0.15;  // m, so that most objects can be attached between scans.

// Zero for a point that is more than `range` steps from the origin.
CLC_WIDEST_VECTORS void encode(const PointSet& points, const Vec3& origin, double per_metre,
                               float range, std::uint64_t* __restrict codes) {
  const double *px = points.x.data(), *py = points.y.data(), *pz = points.z.data();
  const double ox = origin.x(), oy = origin.y(), oz = origin.z();
  for (std::size_t i = 0, count = points.size; i < count; ++i) {
    const auto x = static_cast<float>((px[i] - ox) * per_metre);
    const auto y = static_cast<float>((py[i] - oy) * per_metre);
    const auto z = static_cast<float>((pz[i] - oz) * per_metre);
    const bool near = x * x + y * y + z * z <= range * range;
    const auto steps = [near](float along) {
      return static_cast<std::uint32_t>(static_cast<std::int32_t>(near ? along + kMiddle : 0.0F));
    };
    const std::uint32_t a = steps(x), b = steps(y), c = steps(z), one = near ? 1U : 0U;
    const std::uint32_t mask = one << (a & 7) | one << (8 + (b & 7)) | one << (16 + (c & 7));
    const std::uint64_t place = std::uint64_t{(a >> 3) << kAxisBits | b >> 3} << kAxisBits | c >> 3;
    codes[i] = place << kMaskBits | mask;
  }
}

struct Candidates {
  std::array<float, Scan::kBlock> x, y, z, outside;
  std::array<std::uint32_t, Scan::kBlock> slots;
  std::size_t size = 0;
};

// How far each is beyond the farthest of the planes. They go in whole vectors.
CLC_WIDEST_VECTORS void measure(const std::vector<Plane>& planes, Candidates& points) {
  const std::size_t count = (points.size + 15) / 16 * 16;
  std::fill_n(points.outside.begin(), count, -1.0F);
  for (const Plane plane : planes) {
    for (std::size_t i = 0; i < count; ++i) {
      const float beyond =
          plane.x * points.x[i] + plane.y * points.y[i] + plane.z * points.z[i] - plane.offset;
      points.outside[i] = beyond > points.outside[i] ? beyond : points.outside[i];
    }
  }
}

// Whether the arm stands between the eye and the point. A ball round the eye hides nothing.
bool hides(const Setup& setup, const Pose& pose, const Vec3& eye, const Vec3& point) {
  for (int index = setup.envelope.chain.size; index > 0; --index) {
    const Body& body = setup.cover.bodies[index];
    const auto crosses = [](const Ball& ball, const Vec3& centre, const Vec3& from,
                            const Vec3& to) {
      return squared_distance(centre, from, to - from) < ball.radius * ball.radius;
    };
    if (!crosses(body.bound, pose[index] * body.bound.centre, eye, point)) continue;
    const Vec3 from = pose[index].to_local(eye), to = pose[index].to_local(point);
    for (const Ball& ball : body.balls) {
      const bool round_eye = (from - ball.centre).squaredNorm() < ball.radius * ball.radius;
      if (!round_eye && crosses(ball, ball.centre, from, to)) return true;
    }
  }
  return false;
}

unsigned bits_for(std::size_t count) {
  unsigned bits = 1;
  while (std::size_t{1} << bits <= count + count / 4) ++bits;
  return bits;
}

}  // namespace

Cloud::Cloud(const Setup& setup, std::size_t index)
    : Scan(setup.envelope.sources[index].sensor, setup.envelope.max_points, kBlock),
      setup_(&setup),
      index_(index),
      step_(std::max(kStep, (setup.reach + 20.0) / kMiddle)),
      table_(std::size_t{1} << bits_for(setup.envelope.max_points)),
      used_(setup.envelope.max_points + 1),
      voxels_(setup.envelope.max_points + kRemembered),
      older_(voxels_.size()),
      blobs_(voxels_.size(), Blob::Zero()),
      grid_(setup.envelope.chain.joints[0].parent_from_joint.origin, voxels_.size()) {}

void Cloud::expire() {
  stamp_ = -kInfinity;
  count_ = older_count_ = 0;
}

void Cloud::sort_again() {
  if (setup_->reach > range_) expire();  // The scan was cut short of where the arm now gets.
  sorted_ = false;
}

void Cloud::begin(std::size_t count, double, const Placement&) {
  // Until a scan is sorted it may show the arm itself, which must not be remembered.
  if (judged_) std::swap(voxels_, older_), older_count_ = count_;
  if (count == 0 && !setup_->envelope.sources[index_].body) older_count_ = 0;  // All is clear.
  for (std::size_t i = 0; i < used_count_; ++i) table_[used_[i]] = 0;
  used_count_ = count_ = 0;
  table_bits_ = bits_for(count);
  range_ = std::min(setup_->reach + kSpareRange, (kMiddle - 8.0) * step_);
  sorted_ = judged_ = false;
}

void Cloud::took_block() {
  std::array<std::uint64_t, kBlock> codes;
  encode(points_, grid_.origin(), 1.0 / step_, static_cast<float>(range_ / step_), codes.data());
  std::uint64_t* __restrict table = table_.data();
  std::uint32_t* __restrict used = used_.data();
  std::size_t count = used_count_;
  for (std::size_t i = 0, size = points_.size; i < size; ++i) {
    const std::uint64_t code = codes[i];
    if (code == 0) continue;
    const std::size_t slot = slot_of(code);
    used[count] = static_cast<std::uint32_t>(slot);
    count += table[slot] == 0;
    table[slot] |= code;
  }
  used_count_ = count;
  points_.size = 0;
}

// That of the same voxel, or else an empty one.
inline std::size_t Cloud::slot_of(std::uint64_t code) const {
  std::size_t slot = (code >> kMaskBits) * 0x9E3779B97F4A7C15 >> (64 - table_bits_);
  while (std::min(table_[slot], (table_[slot] ^ code) >> kMaskBits) != 0) {
    slot = (slot + 1) & ((std::size_t{1} << table_bits_) - 1);
  }
  return slot;
}

inline Blob Cloud::blob_of(std::uint64_t code) const {
  const auto step = static_cast<float>(step_);
  int squared = 0;
  const auto middle = [&](unsigned axis) {
    const auto eighths = static_cast<unsigned>(code >> 8 * axis) & 0xFF;
    const int first = __builtin_ctz(eighths), end = 32 - __builtin_clz(eighths);
    const auto place = code >> (kMaskBits + kAxisBits * (2 - axis)) & ((1U << kAxisBits) - 1);
    squared += (end - first) * (end - first);
    return (0.5F * static_cast<float>(16 * static_cast<int>(place) + first + end) - kMiddle) * step;
  };
  const float x = middle(0), y = middle(1), z = middle(2);
  return {x, y, z, (0.5F * std::sqrt(static_cast<float>(squared)) + 0.02F) * step};
}

void Cloud::sort(const Pose& pose) {
  count_ = used_count_;
  for (std::size_t i = 0; i < count_; ++i) {
    voxels_[i] = {table_[used_[i]], stamp_};
    blobs_[i] = blob_of(voxels_[i].code);
  }
  remember(pose);
  grid_.assign(blobs_.data(), count_);
  for (const Hull& hull : setup_->cover.hulls) erase_arm(hull, pose[hull.body]);
  sorted_ = judged_ = true;
}

// Adds what the scan cannot confirm or deny, newest first. Of a sensor without a mount, that is
// all.
void Cloud::remember(const Pose& pose) {
  const std::optional<int> body = setup_->envelope.sources[index_].body;
  const Eigen::Isometry3d world_from_body = pose[body.value_or(0)].isometry();
  const View view = body ? View(envelope(), world_from_body, stamp_) : View();
  const Vec3 eye = world_from_body * envelope().body_from_sensor.translation();
  const std::size_t most = count_ + kRemembered;
  for (std::size_t i = 0; i < older_count_ && count_ < most; ++i) {
    const Voxel& voxel = older_[i];
    if (!(stamp_ - voxel.seen_at < setup_->envelope.memory) || table_[slot_of(voxel.code)])
      continue;
    const Blob blob = blob_of(voxel.code);
    const Vec3 point = grid_.origin() + blob.head<3>().matrix().cast<double>();
    if (body && view.contains(point) && !hides(*setup_, pose, eye, point)) continue;
    voxels_[count_] = voxel, blobs_[count_++] = blob;
  }
}

// The hull's planes settle most points. Those near the edge of the padding are measured exactly.
void Cloud::erase_arm(const Hull& hull, const Transform& world_from_body) {
  const double padding = setup_->envelope.body_padding;
  const Vec3 centre = world_from_body * hull.centre;
  if (!grid_.any(centre, hull.radius + padding)) return;
  const auto limit = static_cast<float>(padding + hull.rounding);
  const Eigen::Matrix3f turn = world_from_body.rotation.transpose().cast<float>();
  const Eigen::Vector3f middle = (centre - grid_.origin()).cast<float>();
  Candidates near{};
  const auto judge = [&] {
    measure(hull.planes, near);
    for (std::size_t i = 0; i < near.size; ++i) {
      if (near.outside[i] > limit) continue;
      const bool surely = !hull.planes.empty() && near.outside[i] <= 0.5F * limit;
      if (surely || hull.within(hull.centre + Vec3(near.x[i], near.y[i], near.z[i]), padding)) {
        voxels_[grid_.erase(near.slots[i])].seen_at = -kInfinity;
      }
    }
    near.size = 0;
  };
  grid_.search(centre, hull.radius + padding, [&](std::uint32_t slot) {
    const Eigen::Vector3f local = turn * (grid_[slot].head<3>().matrix() - middle);
    near.x[near.size] = local.x(), near.y[near.size] = local.y(), near.z[near.size] = local.z();
    near.slots[near.size++] = slot;
    if (near.size == kBlock) judge();
    return false;
  });
  judge();
}

}  // namespace clc::arm
