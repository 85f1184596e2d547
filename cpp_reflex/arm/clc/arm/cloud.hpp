// What one sensor knows of the space within the arm's reach.
//
// Points are merged by voxel as they arrive. A voxel notes which eighths of each axis hold a point,
// and stands for the sphere round those, so no point is lost and a lone one stays nearly exact.
#pragma once

#include "clc/arm/blobs.hpp"
#include "clc/arm/setup.hpp"
#include "clc/arm/voxel_tree.hpp"
#include "clc/scan.hpp"

namespace clc::arm {

class Cloud final : public Scan {
 public:
  // The setup must outlive it.
  Cloud(const Setup& setup, std::size_t index);

  void expire() { stamp_ = -kInfinity, count_ = 0, remembers_ = false; }
  // For when the setup has changed.
  void sort_again() { sorted_ = false; }
  // Makes blobs of what is not the arm, which had this pose when the scan was taken.
  void sort(const Pose& pose);

  bool sorted() const { return sorted_; }
  // False if the scan did not fit, or was cut short of where the arm has since come to reach.
  bool whole() const { return setup_->reach <= range_; }

  // Blobs::any, where each blob is repeated along its ray for the source's thickness.
  template <class Test>
  bool any(const Vec3& centre, double radius, const Test& test) const {
    if (thickness_ == 0.0) return blobs_.any(centre, radius, test);
    const double copies = std::ceil(thickness_ / kCopyGap), gap = thickness_ / copies;
    const auto along_ray = [&](const Vec3& point, double blur) {
      const Vec3 ray = (point - eye_).normalized(), offset = centre - point;
      const double ahead = offset.dot(ray), within = radius + blur;
      const double squared = within * within - offset.squaredNorm() + ahead * ahead;
      if (squared < 0.0) return false;
      const double half = std::sqrt(squared), last = std::min(copies, (ahead + half) / gap);
      for (double i = std::max(0.0, std::ceil((ahead - half) / gap)); i <= last; ++i) {
        if (test(point + i * gap * ray, blur)) return true;
      }
      return false;
    };
    // A blob with a copy in the sphere is within `radius` of the line from there to the eye.
    const Vec3 middle = centre + 0.5 * thickness_ * (eye_ - centre).normalized();
    return blobs_.any(middle, radius + 0.5 * thickness_, along_ray);
  }

 private:
  static constexpr std::size_t kRemembered = 50'000;
  static constexpr double kCopyGap = 0.012;  // m, as between voxels
  struct Voxel {
    std::uint32_t address, eighths;
    double seen_at;
  };
  struct Doubt {
    std::uint32_t slot;
    const Hull* hull;
  };

  void begin(std::size_t count, double stamp, const Placement& world_from_body) override;
  void took_block() override;
  Blob corner(std::uint32_t address) const;
  void remember(const Pose& pose);
  void gather();
  void erase_inside(const Hull& hull, const Pose& pose);
  void settle_doubts(const Pose& pose);
  void erase(std::uint32_t slot) { blobs_.erase(slot), voxels_[slot].seen_at = -kInfinity; }

  const Setup* setup_;
  std::size_t index_;
  double step_;               // m; an eighth of a voxel.
  double range_ = kInfinity;  // The latest scan was kept this far from the base.
  double thickness_ = 0.0;
  Vec3 eye_ = Vec3::Zero();  // Where the sensor was for that scan, if it has a mount.

  VoxelTree tree_;
  std::vector<Voxel> voxels_, older_;  // Of the blobs now, and of those before the latest scan.
  std::size_t count_ = 0, older_count_ = 0;
  Blobs blobs_;
  FixedVector<Doubt, 4096> doubts_;
  bool sorted_ = true;
  bool judged_ = true;      // Whether this scan has ever been sorted.
  bool remembers_ = false;  // Whether `older_` counts.
};

}  // namespace clc::arm
