#include "clc/arm/cell.hpp"

namespace clc::arm {

Cloud::Cloud(std::size_t capacity) : capacity_(capacity), grid_(capacity) {
  seen_.reserve(capacity);
  kept_.reserve(capacity);
}

void Cloud::assign(const double* xyz, std::size_t count, double stamp) {
  blind_ = true;
  if (count > capacity_ || !std::isfinite(stamp)) return;
  seen_.clear();
  bool any_reading = count == 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Vec3 point(xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]);
    // An infinite range is a reading: nothing is there.
    any_reading = any_reading || !point.hasNaN();
    if (point.allFinite()) seen_.push_back(point);
  }
  stamp_ = stamp, blind_ = !any_reading, sorted_ = false;
}

void Cloud::sort(const Cover& cover, const Pose& pose, double padding, double reach) {
  kept_.clear();
  for (const Vec3& point : seen_) {
    if ((point - pose[1].origin).squaredNorm() <= reach * reach) kept_.push_back(point);
  }
  for (const Hull& hull : cover.hulls) {
    const Transform& world_from_body = pose[hull.body];
    const Vec3 centre = world_from_body * hull.centre;
    const double squared = (hull.radius + padding) * (hull.radius + padding);
    const auto own = [&](const Vec3& point) {
      return (point - centre).squaredNorm() <= squared &&
             hull.within(world_from_body.to_local(point), padding);
    };
    kept_.erase(std::remove_if(kept_.begin(), kept_.end(), own), kept_.end());
  }
  grid_.assign(kept_);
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
