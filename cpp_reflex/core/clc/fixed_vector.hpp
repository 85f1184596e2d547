#pragma once

#include <array>
#include <cstddef>

namespace clc {

// A vector that never allocates.
template <class T, std::size_t Capacity>
class FixedVector {
 public:
  // False if it is full.
  bool push_back(const T& item) {
    if (size_ == Capacity) return false;
    items_[size_++] = item;
    return true;
  }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + size_; }

 private:
  std::array<T, Capacity> items_{};
  std::size_t size_ = 0;
};

}  // namespace clc
