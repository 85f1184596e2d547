// What one sensor knows of the space within the arm's reach.
//
// Points are merged by voxel as they arrive. A voxel notes which eighths of each axis hold a point,
// and stands for the sphere round those, so no point is lost and a lone one stays nearly exact.
#pragma once

#include "clc/arm/point_grid.hpp"
#include "clc/arm/setup.hpp"
#include "clc/scan.hpp"

namespace clc::arm {

class Cloud final : public Scan {
 public:
  // The setup must outlive it.
  Cloud(const Setup& setup, std::size_t index);

  void expire();
  // For when the setup has changed.
  void sort_again();
  // Fills the grid with what is not the arm, which had this pose when the scan was taken.
  void sort(const Pose& pose);

  bool sorted() const { return sorted_; }
  const PointGrid& grid() const { return grid_; }

 private:
  static constexpr std::size_t kRemembered = 50'000;
  struct Voxel {
    std::uint64_t code;  // Its place, above a bit for each of those eighths.
    double seen_at;
  };

  void begin(std::size_t count, double stamp, const Placement& world_from_body) override;
  void took_block() override;
  std::size_t slot_of(std::uint64_t code) const;
  Blob blob_of(std::uint64_t code) const;
  void remember(const Pose& pose);
  void erase_arm(const Hull& hull, const Transform& world_from_body);

  const Setup* setup_;
  std::size_t index_;
  double step_;         // m; an eighth of a voxel.
  double range_ = 0.0;  // The latest scan was kept this far from the base.

  std::vector<std::uint64_t> table_;  // The latest scan's codes, hashed.
  std::vector<std::uint32_t> used_;
  std::size_t used_count_ = 0;
  unsigned table_bits_ = 1;

  std::vector<Voxel> voxels_, older_;  // In the grid now, and before the latest scan.
  std::size_t count_ = 0, older_count_ = 0;
  std::vector<Blob> blobs_;
  PointGrid grid_;
  bool sorted_ = true, judged_ = true;  // The second: whether this scan has ever been sorted.
};

}  // namespace clc::arm
