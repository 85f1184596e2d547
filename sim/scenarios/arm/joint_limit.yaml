robot: arm
description: Full speed at a joint's limit, and then keep pushing.
tags: [boundary, fast]
stage: joint_limit
always: [joint_room >= arm.joint_margin / 2]
steps:
  - command: 1
  - when: elapsed >= ahead + 2 * stop_time + 0.5
    proves: [most_pace >= 0.9, joint_room <= arm.joint_margin + 0.05]
