#include "clc/arm/cloud.hpp"

#include "clc/vectors.hpp"
#include "clc/view.hpp"

namespace clc::arm {
namespace {

constexpr double kStep = 0.0015;                 // m
constexpr float kMiddle = 4 * VoxelTree::kSide;  // Steps
constexpr double kSpareRange = 0.15;  // m, so that most objects can be attached between scans.
constexpr double kLongestLoad = 3.0;  // m by which the reach may ever grow.
constexpr double kBeside = 0.1;       // m beyond the margin
// A voxel's word has a bit for each eighth of each axis, or else this and an index into `older_`.
constexpr std::uint32_t kOlder = 1U << 31;

// No eighths for a point that is more than `range` steps from the origin.
CLC_WIDEST_VECTORS void encode(const PointSet& points, const Vec3& origin, double per_metre,
                               float range, std::uint32_t* __restrict addresses,
                               std::uint32_t* __restrict eighths) {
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
    eighths[i] = one << (a & 7) | one << (8 + (b & 7)) | one << (16 + (c & 7));
    addresses[i] = VoxelTree::address(a >> 3, b >> 3, c >> 3);
  }
}

// A bit for each voxel that is not empty.
CLC_WIDEST_VECTORS std::uint64_t occupied(const VoxelTree::Brick& brick) {
  std::uint32_t low = 0, high = 0;
  for (std::uint32_t i = 0; i < 32; ++i) {
    low |= (brick[i] != 0 ? 1U : 0U) << i, high |= (brick[32 + i] != 0 ? 1U : 0U) << i;
  }
  return std::uint64_t{high} << 32 | low;
}

// In steps, so that a blob is a sum of table entries. The fourth value is the radius squared.
struct Spans {
  Spans() {
    for (unsigned axis = 0; axis < 3; ++axis) {
      for (unsigned bits = 1; bits < 256; ++bits) {
        const int first = __builtin_ctz(bits), end = 32 - __builtin_clz(bits);
        const float half = 0.5F * static_cast<float>(end - first) + 0.01F;  // With rounding.
        of[axis][bits].setZero();
        of[axis][bits][axis] = 0.5F * static_cast<float>(first + end);
        of[axis][bits][3] = half * half;
      }
      for (std::uint32_t voxel = 0; voxel < 64; ++voxel) {
        in_brick[voxel][axis] = static_cast<float>(8 * VoxelTree::coordinate(voxel, axis));
        in_brick[voxel][3] = 0.0F;
      }
    }
  }

  Blob blob(const Blob& corner, std::uint32_t eighths, float step) const {
    const Blob sum =
        corner + of[0][eighths & 255] + of[1][eighths >> 8 & 255] + of[2][eighths >> 16];
    return step * Blob(sum[0], sum[1], sum[2], std::sqrt(sum[3]));
  }

  Blob of[3][256], in_brick[64];
};
const Spans kSpans;

struct Candidates {
  std::array<float, Scan::kBlock> x, y, z, outside;
  std::array<std::uint32_t, Scan::kBlock> slots;
  std::size_t size = 0;
};

// How far each is beyond the farthest of a hull's planes. They go in whole vectors.
CLC_WIDEST_VECTORS void measure(const std::vector<Plane>& planes, const Eigen::Matrix3f turn,
                                const Eigen::Vector3f middle, Candidates& points) {
  constexpr std::size_t kWidth = 32;
  for (std::size_t first = 0; first < points.size; first += kWidth) {
    float local[3][kWidth], outside[kWidth];
    for (std::size_t i = 0; i < kWidth; ++i) {
      const float x = points.x[first + i] - middle.x(), y = points.y[first + i] - middle.y();
      const float z = points.z[first + i] - middle.z();
      for (int row = 0; row < 3; ++row) {
        local[row][i] = turn(row, 0) * x + turn(row, 1) * y + turn(row, 2) * z;
      }
      outside[i] = -1.0F;
    }
    for (const Plane plane : planes) {
      for (std::size_t i = 0; i < kWidth; ++i) {
        const float beyond =
            plane.x * local[0][i] + plane.y * local[1][i] + plane.z * local[2][i] - plane.offset;
        outside[i] = beyond > outside[i] ? beyond : outside[i];
      }
    }
    std::copy_n(outside, kWidth, &points.outside[first]);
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

// Whether the point may be what holds the arm back. One within the cover is likelier the arm
// itself.
bool beside(const Setup& setup, const Pose& pose, const Vec3& point, double timeout) {
  const double within = setup.envelope.margin + setup.envelope.obstacle_speed * timeout + kBeside;
  double gap = kInfinity;
  for (int index = setup.envelope.chain.size; index > 0; --index) {
    const Body& body = setup.cover.bodies[index];
    const Vec3 local = pose[index].to_local(point);
    if ((local - body.bound.centre).norm() > body.bound.radius + within) continue;
    for (const Ball& ball : body.balls) {
      gap = std::min(gap, (local - ball.centre).norm() - ball.radius);
    }
  }
  return gap > 0.0 && gap < within;
}

}  // namespace

Cloud::Cloud(const Setup& setup, std::size_t index)
    : Scan(setup.envelope.sources[index].sensor, setup.envelope.max_points, kBlock),
      setup_(&setup),
      index_(index),
      step_(std::max(kStep, (setup.reach + kLongestLoad) / kMiddle)),
      tree_(setup.envelope.max_points + kRemembered),
      voxels_(setup.envelope.max_points + kRemembered),
      older_(voxels_.size()),
      blobs_(setup.envelope.chain.joints[0].parent_from_joint.origin, tree_.most_groups(),
             tree_.most_bricks(), voxels_.size()) {}

void Cloud::begin(std::size_t count, double, const Placement&) {
  // Until a scan is sorted it may show the arm itself, which must not be remembered.
  if (judged_) std::swap(voxels_, older_), older_count_ = count_, remembers_ = true;
  if (count == 0 && !setup_->envelope.sources[index_].body) remembers_ = false;  // All is clear.
  tree_.clear();
  count_ = 0;
  range_ = std::min(setup_->reach + kSpareRange, (kMiddle - 8.0) * step_);
  sorted_ = judged_ = false;
}

void Cloud::took_block() {
  std::array<std::uint32_t, kBlock> addresses, eighths;
  encode(points_, blobs_.origin(), 1.0 / step_, static_cast<float>(range_ / step_),
         addresses.data(), eighths.data());
  for (std::size_t i = 0, size = std::exchange(points_.size, 0); i < size; ++i) {
    if (eighths[i] == 0) continue;
    if (std::uint32_t* word = tree_.at(addresses[i])) {
      *word |= eighths[i];
    } else {
      range_ = 0.0;
    }
  }
}

// In steps from the origin.
inline Blob Cloud::corner(std::uint32_t address) const {
  const auto along = [address](unsigned axis) {
    return static_cast<float>(8 * VoxelTree::coordinate(address, axis)) - kMiddle;
  };
  return {along(0), along(1), along(2), 0.0F};
}

void Cloud::sort(const Pose& pose) {
  const MountedSource& source = setup_->envelope.sources[index_];
  eye_ = pose[source.body.value_or(0)] * Vec3(envelope().body_from_sensor.translation());
  thickness_ = source.thickness;
  if (!judged_ && remembers_) remember(pose);
  gather();
  for (const Hull& hull : setup_->cover.hulls) erase_inside(hull, pose);
  settle_doubts(pose);
  blobs_.tidy();
  sorted_ = judged_ = true;
}

// Adds what the scan cannot confirm or deny. Of a sensor without a mount, that is all. With one, a
// point beside the arm outlasts the memory, or the arm would creep into what it presses on.
void Cloud::remember(const Pose& pose) {
  const std::optional<int> body = setup_->envelope.sources[index_].body;
  const Eigen::Isometry3d world_from_body = pose[body.value_or(0)].isometry();
  const View view = body ? View(envelope(), world_from_body, stamp_) : View();
  const double since = stamp_ - setup_->envelope.memory;
  const double oldest = body && since < stamp_ ? -kInfinity : since;
  for (std::uint32_t i = 0, added = 0; i < older_count_ && added < kRemembered; ++i) {
    const Voxel& voxel = older_[i];
    const bool counts = voxel.seen_at > oldest && voxel.seen_at <= stamp_;
    std::uint32_t* word = counts ? tree_.at(voxel.address) : nullptr;
    if (!word || *word != 0) continue;
    if (body) {
      const Vec3 point = blobs_.centre(
          kSpans.blob(corner(voxel.address), voxel.eighths, static_cast<float>(step_)));
      if (view.contains(point) && !hides(*setup_, pose, eye_, point)) continue;
      if (voxel.seen_at <= since && !beside(*setup_, pose, point, envelope().timeout)) continue;
    }
    *word = kOlder | i, ++added;
  }
}

// One blob for each voxel, and one leaf for each brick.
void Cloud::gather() {
  const auto step = static_cast<float>(step_);
  std::uint32_t count = 0;
  const auto take = [&](std::uint32_t first, const VoxelTree::Brick& brick) {
    const std::uint32_t begin = count;
    const Blob origin = corner(first);
    for (std::uint64_t left = occupied(brick); left != 0; left &= left - 1, ++count) {
      const auto which = static_cast<std::uint32_t>(__builtin_ctzll(left));
      const std::uint32_t word = brick[which];
      const Voxel voxel =
          word & kOlder ? older_[word ^ kOlder] : Voxel{first | which, word, stamp_};
      voxels_[count] = voxel;
      blobs_[count] = kSpans.blob(origin + kSpans.in_brick[which], voxel.eighths, step);
    }
    if (count > begin) blobs_.add_leaf(begin, count);
  };
  blobs_.clear();
  tree_.for_each(take, [&] { blobs_.end_group(); });
  count_ = count;
}

// The hull's planes settle most points. Those near the edge of the padding stay in doubt.
void Cloud::erase_inside(const Hull& hull, const Pose& pose) {
  const double padding = setup_->envelope.body_padding;
  const Vec3 centre = pose[hull.body] * hull.centre;
  if (!blobs_.any(centre, hull.radius + padding)) return;
  const auto limit = static_cast<float>(padding + hull.rounding);
  const float surely = hull.planes.empty() ? -2.0F : 0.5F * limit;
  const Eigen::Matrix3f turn = pose[hull.body].rotation.transpose().cast<float>();
  const Eigen::Vector3f middle = (centre - blobs_.origin()).cast<float>();
  Candidates near{};
  const auto judge = [&] {
    measure(hull.planes, turn, middle, near);
    for (std::size_t i = 0; i < near.size; ++i) {
      if (near.outside[i] <= surely) {
        erase(near.slots[i]);
      } else if (near.outside[i] <= limit) {
        while (!doubts_.push_back({near.slots[i], &hull})) settle_doubts(pose);
      }
    }
    near.size = 0;
  };
  blobs_.search(centre, hull.radius + padding, [&](std::uint32_t slot) {
    const Blob& blob = blobs_[slot];
    near.x[near.size] = blob[0], near.y[near.size] = blob[1], near.z[near.size] = blob[2];
    near.slots[near.size++] = slot;
    if (near.size == kBlock) judge();
    return false;
  });
  judge();
}

// By now most are well inside another hull. The rest are measured exactly.
void Cloud::settle_doubts(const Pose& pose) {
  for (const auto& [slot, hull] : doubts_) {
    if (blobs_.erased(slot)) continue;
    const Vec3 local = pose[hull->body].to_local(blobs_.centre(blobs_[slot]));
    if (hull->within(local, setup_->envelope.body_padding)) erase(slot);
  }
  doubts_.clear();
}

}  // namespace clc::arm
