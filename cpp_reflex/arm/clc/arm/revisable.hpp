#pragma once

namespace clc::arm {

// A value that each step changes. A second step at the same time starts from where the first did.
template <class T>
class Revisable {
 public:
  explicit Revisable(const T& first) : value(first), before_(first) {}

  void begin_step(bool again) { (again ? value : before_) = again ? before_ : value; }
  // For good: no later step takes it back.
  void set(const T& lasting) { value = before_ = lasting; }

  T value;

 private:
  T before_;
};

}  // namespace clc::arm
