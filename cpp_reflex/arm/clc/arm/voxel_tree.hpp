// A word for each voxel of a large cube, stored only where it is used.
//
// A group has 4 x 4 x 4 bricks, and a brick as many voxels. So an address is three coordinates of
// six bits for the group, three of two bits for the brick, and three of two bits for the voxel.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace clc::arm {

class VoxelTree {
 public:
  static constexpr std::uint32_t kSide = 1024;  // Voxels
  using Brick = std::array<std::uint32_t, 64>;

  explicit VoxelTree(std::size_t most_voxels)
      : index_(1 << 18),
        groups_(std::min<std::size_t>(most_voxels + 1, 1 << 13)),
        bricks_(std::min<std::size_t>(most_voxels + 1, 1 << 16)) {}

  static std::uint32_t address(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    const auto spread = [](std::uint32_t along, unsigned axis) {
      return along >> 4 << (12 + 6 * axis) | (along >> 2 & 3) << (6 + 2 * axis) |
             (along & 3) << 2 * axis;
    };
    return spread(x, 0) | spread(y, 1) | spread(z, 2);
  }
  static std::uint32_t coordinate(std::uint32_t address, unsigned axis) {
    return (address >> (12 + 6 * axis) & 63) << 4 | (address >> (6 + 2 * axis) & 3) << 2 |
           (address >> 2 * axis & 3);
  }

  std::size_t most_groups() const { return groups_.size(); }
  std::size_t most_bricks() const { return bricks_.size(); }

  void clear() {
    for (std::size_t i = 1; i < group_count_; ++i) index_[groups_[i].place] = 0, groups_[i] = {};
    std::fill_n(bricks_.begin(), brick_count_, Brick{});
    group_count_ = brick_count_ = 1;
  }

  // Zero at first. Null if there is no room for it.
  std::uint32_t* at(std::uint32_t address) {
    std::uint16_t& group = index_[address >> 12];
    if (group == 0) {
      if (group_count_ == groups_.size()) return nullptr;
      groups_[group_count_].place = address >> 12;
      group = static_cast<std::uint16_t>(group_count_++);
    }
    std::uint16_t& brick = groups_[group].bricks[address >> 6 & 63];
    if (brick == 0) {
      if (brick_count_ == bricks_.size()) return nullptr;
      groups_[group].used |= std::uint64_t{1} << (address >> 6 & 63);
      brick = static_cast<std::uint16_t>(brick_count_++);
    }
    return &bricks_[brick][address & 63];
  }

  // Calls `visit(first address, brick)` for the bricks of each group, and then `end_group()`.
  template <class Visit, class EndGroup>
  void for_each(Visit visit, EndGroup end_group) const {
    for (std::size_t i = 1; i < group_count_; ++i) {
      const Group& group = groups_[i];
      for (std::uint64_t left = group.used; left != 0; left &= left - 1) {
        const auto which = static_cast<std::uint32_t>(__builtin_ctzll(left));
        visit(group.place << 12 | which << 6, bricks_[group.bricks[which]]);
      }
      end_group();
    }
  }

 private:
  struct Group {
    std::array<std::uint16_t, 64> bricks;
    std::uint64_t used;
    std::uint32_t place;
  };

  // Number 0 stands for none.
  std::vector<std::uint16_t> index_;
  std::vector<Group> groups_;
  std::vector<Brick> bricks_;
  std::size_t group_count_ = 1, brick_count_ = 1;
};

}  // namespace clc::arm
