// What changes round the arm: the cloud and the people.
#pragma once

#include "clc/arm/cover.hpp"
#include "clc/arm/point_grid.hpp"

namespace clc::arm {

class Cloud {
 public:
  explicit Cloud(std::size_t capacity);

  // `xyz` holds `count` triples. Too many, or some but none that is a reading, mean blind.
  void assign(const double* xyz, std::size_t count, double stamp);
  void set_blind() { blind_ = true; }
  void expire() { stamp_ = -kInfinity; }
  void sort_again() { sorted_ = false; }

  // Fills the grid with the points that are not the arm, which had this pose when they were seen.
  void sort(const Cover& cover, const Pose& pose, double padding, double reach);

  bool sorted() const { return sorted_; }
  bool blind() const { return blind_; }
  double stamp() const { return stamp_; }
  const PointGrid& grid() const { return grid_; }

 private:
  std::size_t capacity_;
  std::vector<Vec3> seen_;
  Eigen::AlignedBox3d box_;
  PointGrid grid_;
  double stamp_ = -kInfinity;
  bool blind_ = false, sorted_ = true;
};

struct People {
  static constexpr std::size_t kCapacity = 1024;

  People() { spheres.reserve(kCapacity); }
  // One value that is no number makes the whole report unusable: somebody may be anywhere.
  void assign(const double* xyz, const double* radii, std::size_t count, double its_stamp);

  std::vector<Ball> spheres;  // In the world frame.
  double stamp = -kInfinity;
  bool unusable = false;
};

struct Cell {
  Cloud cloud;
  People people;
};

}  // namespace clc::arm
