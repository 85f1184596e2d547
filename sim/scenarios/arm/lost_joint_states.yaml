robot: arm
description: At full speed the joint states cease, while the commander keeps pushing.
tags: [failsafe, fast]
steps:
  - command: 1
  - when: pace >= 0.97
    proves: [ahead - progress >= timeouts.state + stop]  # So nothing else would stop it in time.
    let: {from_here: progress}
    joint_states: false
  - when: elapsed >= timeouts.state + stop_time + 0.1
    expects: [most_progress - from_here <= timeouts.state + stop]
  - when: elapsed >= 0.5
    expects: [most_joint_speed <= rest]
