// The nearest point of a polyhedron, by a dual active-set method on fixed storage.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>

#include "clc/types.hpp"

namespace clc {

// The constraints `normal · x ≤ bound`.
template <int Dim, std::size_t Capacity>
struct Polyhedron {
  using Vector = Eigen::Matrix<double, Dim, 1>;
  std::array<Vector, Capacity> normal;
  std::array<double, Capacity> bound;
  std::size_t size = 0;
};

enum class QpStatus { kSolved, kInfeasible, kNotFinite, kIterationLimit };

template <int Dim>
struct Projection {
  QpStatus status = QpStatus::kIterationLimit;
  Eigen::Matrix<double, Dim, 1> point;
  std::array<std::size_t, Dim> active{};  // The rows that hold with equality.
  std::size_t active_count = 0;
};

namespace detail {

// Splits `row` into a combination of the active normals, whose weights go to `weights`, and the
// part orthogonal to them all, which it returns.
template <int Dim, class Rows, class Vector>
Vector split(const Rows& rows, const Projection<Dim>& result, Vector row,
             std::array<double, Dim>& weights) {
  const std::size_t count = result.active_count;
  std::array<Vector, Dim> q;
  std::array<std::array<double, Dim>, Dim> r{};
  for (std::size_t j = 0; j < count; ++j) {
    q[j] = rows.normal[result.active[j]];
    for (std::size_t i = 0; i < j; ++i) {
      r[i][j] = q[i].dot(q[j]);
      q[j] -= r[i][j] * q[i];
    }
    r[j][j] = q[j].norm();
    q[j] /= r[j][j];
    weights[j] = q[j].dot(row);
    row -= weights[j] * q[j];
  }
  for (std::size_t j = count; j-- > 0;) {
    for (std::size_t i = j + 1; i < count; ++i) weights[j] -= r[j][i] * weights[i];
    weights[j] /= r[j][j];
  }
  return row;
}

}  // namespace detail

// Minimises |x - target| over the polyhedron. A feasible target comes back bit for bit.
template <int Dim, std::size_t Capacity>
Projection<Dim> project(const Polyhedron<Dim, Capacity>& rows,
                        const Eigen::Matrix<double, Dim, 1>& target) {
  constexpr int kMaxIterations = 20 * Dim;
  constexpr double kTolerance = 1e-9;
  Projection<Dim> result;
  result.point = target;
  std::array<double, Dim> multipliers{};
  const auto finish = [&](QpStatus status) { return result.status = status, result; };
  const auto violation = [&](std::size_t i) {
    return rows.normal[i].dot(result.point) - rows.bound[i];
  };
  if (!target.allFinite()) return finish(QpStatus::kNotFinite);

  std::size_t entering = rows.size;
  double entering_multiplier = 0.0;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    if (entering == rows.size) {
      double worst = kTolerance;
      for (std::size_t i = 0; i < rows.size; ++i) {
        const double value = violation(i);
        if (!std::isfinite(value)) return finish(QpStatus::kNotFinite);
        if (value > worst) worst = value, entering = i;
      }
      if (entering == rows.size) return finish(QpStatus::kSolved);
      entering_multiplier = 0.0;
    }

    // Move toward the entering row until it holds, or until an active row's multiplier is zero.
    std::array<double, Dim> weights{};
    const auto free = detail::split<Dim>(rows, result, rows.normal[entering], weights);
    const bool independent = result.active_count < Dim &&
                             free.squaredNorm() > 1e-14 * rows.normal[entering].squaredNorm();
    double step = independent ? violation(entering) / free.squaredNorm() : kInfinity;
    std::size_t leaving = Dim;
    for (std::size_t j = 0; j < result.active_count; ++j) {
      if (weights[j] > 1e-12 && multipliers[j] / weights[j] < step) {
        step = multipliers[j] / weights[j];
        leaving = j;
      }
    }
    if (step == kInfinity) return finish(QpStatus::kInfeasible);
    if (independent) result.point -= step * free;
    for (std::size_t j = 0; j < result.active_count; ++j) multipliers[j] -= step * weights[j];
    entering_multiplier += step;

    if (leaving < Dim) {
      --result.active_count;
      result.active[leaving] = result.active[result.active_count];
      multipliers[leaving] = multipliers[result.active_count];
    } else {
      result.active[result.active_count] = entering;
      multipliers[result.active_count++] = entering_multiplier;
      entering = rows.size;
    }
  }
  return result;
}

}  // namespace clc
