#include "clc/arm/cell.hpp"

namespace clc::arm {

Cloud::Cloud(std::size_t capacity) : capacity_(capacity), grid_(capacity) {
  seen_.reserve(capacity);
}

void Cloud::assign(const double* xyz, std::size_t count, double stamp) {
  blind_ = true;
  if (count > capacity_ || !std::isfinite(stamp)) return;
  seen_.clear();
  Eigen::AlignedBox3d box;
  bool sees_far = count == 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Eigen::Map<const Vec3> point(xyz + 3 * i);
    if (point.squaredNorm() < kInfinity) {
      seen_.emplace_back(point), box.extend(point);
    } else if (!point.hasNaN()) {
      sees_far = true;  // An infinite range is a reading: nothing is there.
    }
  }
  box_ = box, stamp_ = stamp, blind_ = seen_.empty() && !sees_far, sorted_ = false;
}

void Cloud::sort(const Cover& cover, const Pose& pose, double padding, double reach) {
  const Vec3& base = pose[1].origin;
  grid_.assign(seen_, box_.intersection({Vec3(base.array() - reach), Vec3(base.array() + reach)}));
  for (const Hull& hull : cover.hulls) {
    const Transform& world_from_body = pose[hull.body];
    grid_.erase_if(world_from_body * hull.centre, hull.radius + padding, [&](const Vec3& point) {
      return hull.within(world_from_body.to_local(point), padding);
    });
  }
  sorted_ = true;
}

void People::assign(const double* xyz, const double* radii, std::size_t count, double its_stamp) {
  unusable = true;
  if (count > kCapacity || !std::isfinite(its_stamp)) return;
  spheres.clear();
  for (std::size_t i = 0; i < count; ++i) {
    const Vec3 centre(xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]);
    if (!(centre.norm() < 1e8 && radii[i] >= 0.0 && radii[i] < 1e8)) return;
    spheres.push_back({centre, radii[i]});
  }
  stamp = its_stamp, unusable = false;
}

}  // namespace clc::arm
