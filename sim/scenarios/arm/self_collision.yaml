robot: arm
description: Full speed at the arm's own links, and then keep pushing.
tags: [collision]
stage: self_collision
always: [self_clearance > 0]
steps:
  - command: 1
  - when: elapsed >= ahead + 2 * stop_time + 1
    proves: [most_pace >= 0.5, most_progress >= ahead - stop]  # It may stop, or slide past.
