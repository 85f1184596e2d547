#include "clc/source.hpp"

namespace clc {
namespace {

constexpr double kVoxel = 0.06;  // m; one point is remembered in each
constexpr unsigned kVoxelBits = 16;
static_assert(Source::kRemembered * 3 < std::size_t{1} << kVoxelBits);

}  // namespace

Source::Source(const DroneEnvelope& envelope, std::size_t index)
    : Scan(envelope.sources[index], envelope.max_points, envelope.max_points),
      envelope_(&envelope),
      memory_(kRemembered),
      spare_(kRemembered),
      voxels_(std::size_t{1} << kVoxelBits) {}

void Source::forget() {
  memory_.points.size = 0;
  views_.fill(View());
}

bool Source::has_seen(const Vec3& centre, double radius) const {
  return std::any_of(views_.begin(), views_.end(), [&](const View& view) {
    return stamp_ - view.stamp <= envelope_->memory && view.contains(centre, radius);
  });
}

// Keeps the points that the new view cannot confirm or deny, newest first.
void Source::begin(std::size_t, double stamp, const Placement& world_from_body) {
  const View view = world_from_body ? View(envelope(), *world_from_body, stamp) : View();
  bool overflowed = false;
  spare_.points.size = 0;
  if (!envelope().all_round) {
    std::fill(voxels_.begin(), voxels_.end(), 0);
    const auto keep = [&](const Vec3& point, double seen_at) {
      if (!(stamp - seen_at <= envelope_->memory) || view.contains(point)) return;
      overflowed = overflowed || spare_.points.size == kRemembered;
      if (overflowed || !is_new_voxel(point)) return;
      spare_.seen_at[spare_.points.size] = seen_at;
      spare_.points.push_back(point);
    };
    for (std::size_t i = 0; i < points_.size; ++i) keep(points_[i], stamp_);
    for (std::size_t i = 0; i < memory_.points.size; ++i) {
      keep(memory_.points[i], memory_.seen_at[i]);
    }
  }
  std::swap(memory_, spare_);
  if (overflowed) views_.fill(View());  // What they saw is lost, so they vouch for nothing.

  // The newest view is replaced until it is far enough from the one before.
  const View& before = views_[(newest_view_ + views_.size() - 1) % views_.size()];
  const double spacing = envelope_->memory / static_cast<double>(views_.size() - 2);
  if (!(views_[newest_view_].stamp - before.stamp < spacing)) {
    newest_view_ = (newest_view_ + 1) % views_.size();
  }
  views_[newest_view_] = view;
}

bool Source::is_new_voxel(const Vec3& point) {
  std::uint64_t key = 1;
  for (Eigen::Index axis = 0; axis < 3; ++axis) {
    const auto cell = static_cast<std::int64_t>(std::floor(point[axis] / kVoxel));
    key = key << 21 | (static_cast<std::uint64_t>(cell) & 0x1FFFFF);
  }
  for (std::uint64_t slot = key * 0x9E3779B97F4A7C15 >> (64 - kVoxelBits);; ++slot) {
    std::uint64_t& entry = voxels_[slot % voxels_.size()];
    if (entry == key) return false;
    if (entry == 0) return entry = key, true;
  }
}

}  // namespace clc
