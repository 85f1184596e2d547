#include "clc/arm/hull.hpp"

#include <algorithm>

namespace clc::arm {
namespace {

constexpr int kMaxIterations = 32;
constexpr double kAccuracy = 1e-7;  // m

// A point of the set b - a, and the point of b that it came from.
struct Corner {
  Vec3 difference, on_b;
};

class Simplex {
 public:
  // Keeps the face of the enlarged simplex that is nearest to the origin. False if none is nearer.
  bool add(const Corner& corner) {
    std::array<Corner, 4> kept;
    std::size_t kept_size = 0;
    for (unsigned mask = 0; mask < 1U << size_; ++mask) {
      std::array<Corner, 4> face;
      std::size_t count = 0;
      face[count++] = corner;
      for (std::size_t i = 0; i < size_; ++i) {
        if (mask >> i & 1U) face[count++] = corners_[i];
      }
      if (improves(face, count)) std::copy_n(face.begin(), kept_size = count, kept.begin());
    }
    if (kept_size > 0) std::copy_n(kept.begin(), size_ = kept_size, corners_.begin());
    return kept_size > 0;
  }

  bool holds_origin() const { return size_ == 4 || squared_ < kAccuracy * kAccuracy; }
  const Corner& nearest() const { return nearest_; }

 private:
  // The weights of the edges from the first corner that lead nearest to the origin.
  static Vec3 weights(const std::array<Corner, 4>& face, std::size_t count) {
    if (count == 1) return Vec3::Zero();
    const Vec3 to = -face[0].difference, a = face[1].difference + to;
    if (count == 2) return {a.dot(to) / a.squaredNorm(), 0.0, 0.0};
    const Vec3 b = face[2].difference + to, normal = a.cross(b);
    const Vec3 c = count == 3 ? normal : Vec3(face[3].difference + to);
    const Vec3 all(to.dot(b.cross(c)), to.dot(c.cross(a)), count == 3 ? 0.0 : to.dot(normal));
    return all / normal.dot(c);
  }

  bool improves(const std::array<Corner, 4>& face, std::size_t count) {
    const Vec3 shares = weights(face, count);
    if (!((shares.array() >= 0.0).all() && shares.sum() <= 1.0)) return false;
    Corner blend = face[0];
    for (std::size_t i = 1; i < count; ++i) {
      const double share = shares[static_cast<Eigen::Index>(i - 1)];
      blend.difference += share * (face[i].difference - face[0].difference);
      blend.on_b += share * (face[i].on_b - face[0].on_b);
    }
    if (!(blend.difference.squaredNorm() < squared_)) return false;
    nearest_ = blend, squared_ = blend.difference.squaredNorm();
    return true;
  }

  std::array<Corner, 4> corners_;
  std::size_t size_ = 0;
  Corner nearest_{Vec3::Zero(), Vec3::Zero()};
  double squared_ = kInfinity;
};

Corner lowest(const Hull& a, const Hull& b, const Transform& a_from_b, const Vec3& direction) {
  const Vec3 on_b = a_from_b * b.farthest(-(a_from_b.rotation.transpose() * direction));
  return {on_b - a.farthest(direction), on_b};
}

}  // namespace

Hull::Hull(int its_body, std::vector<Vec3> its_vertices, double its_rounding,
           const std::vector<Vec3>& face_normals)
    : body(its_body), vertices(std::move(its_vertices)), rounding(its_rounding), radius(0.0) {
  Eigen::AlignedBox3d box;
  for (const Vec3& vertex : vertices) box.extend(vertex);
  centre = box.center();
  for (const Vec3& vertex : vertices)
    radius = std::max(radius, (vertex - centre).norm() + rounding);
  for (const Vec3& normal : face_normals) {
    const Eigen::Vector3f n = normal.cast<float>();
    planes.push_back(
        {n.x(), n.y(), n.z(), static_cast<float>(normal.dot(farthest(normal) - centre))});
  }
}

const Vec3& Hull::farthest(const Vec3& direction) const {
  const Vec3* best = vertices.data();
  double most = -kInfinity;
  for (const Vec3& vertex : vertices) {
    const double along = vertex.dot(direction);
    if (along > most) most = along, best = &vertex;
  }
  return *best;
}

bool Hull::within(const Vec3& point, double distance) const {
  Simplex simplex;
  Vec3 direction = (point - centre).normalized();
  for (int i = 0; i < kMaxIterations; ++i) {
    const Vec3 difference = point - farthest(direction);
    if (difference.dot(direction) > distance + rounding) return false;
    if (!simplex.add({difference, point})) return false;
    const double length = simplex.nearest().difference.norm();
    if (simplex.holds_origin() || length <= distance + rounding) return true;
    direction = simplex.nearest().difference / length;
  }
  return false;
}

Vec3 Hull::direction_to(const Vec3& point) const {
  Simplex simplex;
  Vec3 direction = (point - centre).normalized();
  for (int i = 0; i < kMaxIterations; ++i) {
    if (!simplex.add({point - farthest(direction), point}) || simplex.holds_origin()) break;
    direction = simplex.nearest().difference.normalized();
  }
  return direction;
}

double slab(const Hull& a, const Hull& b, const Transform& a_from_b, const Vec3& direction) {
  return lowest(a, b, a_from_b, direction).difference.dot(direction) - a.rounding - b.rounding;
}

Separation separate(const Hull& a, const Hull& b, const Transform& a_from_b, const Vec3& guess) {
  Simplex simplex;
  Separation best{-kInfinity, guess, Vec3::Zero()};
  const auto probe = [&](const Vec3& direction) {
    const Corner corner = lowest(a, b, a_from_b, direction);
    const double width = corner.difference.dot(direction);
    if (width > best.distance) best = {width, direction, corner.on_b};
    return corner;
  };
  Vec3 direction = guess;
  for (int i = 0; i < kMaxIterations; ++i) {
    if (!simplex.add(probe(direction)) || simplex.holds_origin()) break;
    const double length = simplex.nearest().difference.norm();
    if (length - best.distance < kAccuracy) break;
    direction = simplex.nearest().difference / length;
  }
  if (simplex.holds_origin()) {
    // They overlap. Parting their centres is a way out, if the search met no better one.
    const Vec3 apart = a_from_b * b.centre - a.centre;
    if (apart.norm() > kAccuracy) probe(apart.normalized());
  } else {
    best.witness = simplex.nearest().on_b;
  }
  best.distance -= a.rounding + b.rounding;
  return best;
}

}  // namespace clc::arm
