robot: arm
description: At full speed the commander's process is killed.
tags: [failsafe, fast]
steps:
  - command: 1
  - when: pace >= 0.97
    proves: [ahead - progress >= timeouts.command + stop]  # So nothing else would stop it in time.
    let: {from_here: progress}
    kill: commander
  - when: elapsed >= timeouts.command + stop_time + 0.1
    expects: [most_progress - from_here <= timeouts.command + stop]
  - when: elapsed >= 0.5
    expects: [most_joint_speed <= rest]
