// What the bindings of the arm's reflex and of its loop share.
#pragma once

#include "clc/arm/follower.hpp"
#include "convert.hpp"

namespace clc::arm {

// The core counts joints from the base; the caller has an order of its own.
struct Order {
  FixedVector<int, kMaxJoints> in_chain;  // For each of the caller's joints.

  Joints read(py::handle value, double unused = 0.0) const {
    std::array<double, kMaxJoints> numbers;
    read_numbers(value, numbers.data(), static_cast<py::ssize_t>(in_chain.size()));
    return from(numbers.data(), unused);
  }

  Joints from(const double* numbers, double unused = 0.0) const {
    Joints joints = Joints::Constant(unused);
    for (std::size_t i = 0; i < in_chain.size(); ++i) joints[in_chain[i]] = numbers[i];
    return joints;
  }

  py::array_t<double> write(const Joints& joints) const {
    py::array_t<double> array(static_cast<py::ssize_t>(in_chain.size()));
    double* numbers = array.mutable_data();
    for (std::size_t i = 0; i < in_chain.size(); ++i) numbers[i] = joints[in_chain[i]];
    return array;
  }
};

inline Order to_order(const py::dict& values) {
  const py::list joints = values["order"];
  Order order;
  for (const py::handle joint : joints) {
    if (joint.cast<std::size_t>() >= joints.size() ||
        !order.in_chain.push_back(joint.cast<int>())) {
      throw py::value_error("order must number the joints of the chain");
    }
  }
  return order;
}

inline py::dict to_dict(const Progress& progress, const Order& order) {
  using namespace pybind11::literals;
  return py::dict("outcome"_a = kOutcomeNames[static_cast<std::size_t>(progress.outcome)],
                  "began"_a = progress.began, "ended"_a = progress.ended,
                  "along"_a = progress.along, "error"_a = order.write(progress.error),
                  "causes"_a = to_names(progress.causes));
}

}  // namespace clc::arm
