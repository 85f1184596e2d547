// Conversions that the bindings share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstring>
#include <string>

#include "clc/failsafes.hpp"
#include "clc/source_envelope.hpp"

namespace clc {

namespace py = pybind11;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

// `step` never raises: whatever is not a number reads as NaN, and the reflex stops on that.
inline double to_number(py::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1.0 || !PyErr_Occurred()) return number;
  PyErr_Clear();
  return kNaN;
}

// Fills `numbers` from a sequence of exactly `count` numbers, and otherwise with NaN.
inline void read_numbers(py::handle value, double* numbers, py::ssize_t count) {
  std::fill_n(numbers, count, kNaN);
  if (py::isinstance<py::array_t<double>>(value)) {
    const auto array = py::reinterpret_borrow<py::array>(value);
    if (array.ndim() != 1 || array.shape(0) != count) return;
    for (py::ssize_t i = 0; i < count; ++i) std::memcpy(numbers + i, array.data(i), sizeof(double));
    return;
  }
  if (!PyBytes_Check(value.ptr()) && PySequence_Size(value.ptr()) == count) {
    for (py::ssize_t i = 0; i < count; ++i) {
      const auto item = py::reinterpret_steal<py::object>(PySequence_GetItem(value.ptr(), i));
      if (!item) break;
      numbers[i] = to_number(item);
    }
  }
  PyErr_Clear();
}

inline Vec3 to_vector(py::handle value) {
  Vec3 vector;
  read_numbers(value, vector.data(), 3);
  return vector;
}

template <class Vector>
py::array_t<double> to_array(const Vector& vector) {
  py::array_t<double> array(vector.size());
  std::copy_n(vector.data(), vector.size(), array.mutable_data());
  return array;
}

// Whether it is (N, 3). An empty array of any shape counts.
inline bool has_triples(const Array& array) {
  if (!array || array.ndim() == 0) return false;
  return array.shape(0) == 0 || (array.ndim() == 2 && array.shape(1) == 3);
}

inline std::string shape_of(const Array& array) {
  return array ? py::str(array.attr("shape")) : py::str("no numbers");
}

inline py::tuple to_names(Causes causes) {
  py::list names;
  causes.for_each([&](const char* name) { names.append(name); });
  return py::tuple(names);
}

// From `{cause: {"action": ..., "clear": ..., "hysteresis": ...}}`, as the envelope has them.
inline FailsafePolicies to_policies(const py::dict& policies) {
  FailsafePolicies result;
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (!policies.contains(kCauseNames[i])) continue;
    const py::dict policy = policies[kCauseNames[i]];
    const auto action = policy["action"].cast<std::string>();
    result[i].action = action == "filter" ? Action::kFilter
                       : action == "land" ? Action::kLand
                                          : Action::kStop;
    result[i].latch = policy["clear"].cast<std::string>() == "reset";
    result[i].hysteresis = policy["hysteresis"].cast<double>();
  }
  return result;
}

#define CLC_READ(name) result.name = values[#name].cast<decltype(result.name)>()

inline void require_room(bool pushed) {
  if (!pushed) throw py::value_error("the envelope has too many sources, zones or corners");
}

inline SourceEnvelope to_source(py::handle values) {
  SourceEnvelope result;
  CLC_READ(horizontal_fov), CLC_READ(vertical_fov), CLC_READ(range), CLC_READ(min_range);
  CLC_READ(timeout), CLC_READ(all_round), CLC_READ(optical), CLC_READ(empty_is_clear);
  const Vec3 rpy = to_vector(values["rpy"]);
  result.body_from_sensor =
      Eigen::Translation3d(to_vector(values["xyz"])) * Eigen::AngleAxisd(rpy.z(), Vec3::UnitZ()) *
      Eigen::AngleAxisd(rpy.y(), Vec3::UnitY()) * Eigen::AngleAxisd(rpy.x(), Vec3::UnitX());
  return result;
}

// None stands for the only one.
inline std::size_t source_index(const py::list& names, py::handle name) {
  if (name.is_none() && names.size() == 1) return 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name.equal(names[i])) return i;
  }
  throw py::value_error(py::str("source is {!r}; choose from {}").format(name, names));
}

}  // namespace clc
