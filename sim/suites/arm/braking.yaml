# A run in a cell is so short that the allowance for delay can hide weak braking. So measure that.
robot: arm
description: In an emergency stop the joints slow down as hard as the envelope claims.
let: {slowing: 2 * (stop_time - stop)}  # s from full speed to rest
steps:
  - command: 1
  - when: pace >= 0.97
    emergency_stop: true
  - when: pace <= 0.9
    proves: [most_pace >= 0.95]
    let: {before: pace}
  - when: elapsed >= 0.5 * slowing
    expects: ["pace <= max(0, before - 0.85 * elapsed / slowing) + 0.02"]
