// What changes round the arm: the clouds and the people.
#pragma once

#include "clc/arm/cloud.hpp"

namespace clc::arm {

struct People {
  static constexpr std::size_t kCapacity = 1024;

  People() { spheres.reserve(kCapacity); }

  // `read(i)` gives each sphere. One value that is no number makes the whole report unusable:
  // somebody may be anywhere.
  template <class Read>
  void assign(std::size_t count, double its_stamp, Read read) {
    unusable = true;
    if (count > kCapacity || !std::isfinite(its_stamp)) return;
    spheres.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const Ball person = read(i);
      if (!(person.centre.norm() < 1e8 && person.radius >= 0.0 && person.radius < 1e8)) return;
      spheres.push_back(person);
    }
    stamp = its_stamp, unusable = false;
  }

  std::vector<Ball> spheres;  // In the world frame.
  double stamp = -kInfinity;
  bool unusable = false;
};

struct Cell {
  // The setup must outlive it.
  explicit Cell(const Setup& setup) {
    for (std::size_t i = 0; i < setup.envelope.sources.size(); ++i) clouds.emplace_back(setup, i);
  }

  // Cloud::any, in every cloud.
  template <class Test>
  bool any_point(const Vec3& centre, double radius, const Test& test) const {
    return std::any_of(clouds.begin(), clouds.end(),
                       [&](const Cloud& cloud) { return cloud.any(centre, radius, test); });
  }
  bool any_point(const Vec3& centre, double radius) const {
    return any_point(centre, radius, [](const Vec3&, double) { return true; });
  }

  // Of the oldest cloud, counted up to its timeout.
  double cloud_age(double t) const {
    double age = 0.0;
    for (const Cloud& cloud : clouds) {
      age = std::max(age, std::min({t - cloud.stamp(), cloud.envelope().timeout, kOldestCloud}));
    }
    return age;
  }

  std::vector<Cloud> clouds;
  People people;
};

}  // namespace clc::arm
