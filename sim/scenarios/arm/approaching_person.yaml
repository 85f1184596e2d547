robot: arm
description: >-
  A person walks up to the working arm. It must be at rest before they are within
  people.margin, and go on when they have left.
tags: [collision]
stage: shuttle
needs: [people.tracked == 1]
draw: {wait: [0, ahead]}
steps:
  - command: 1
  - when: elapsed >= stop_time + wait
    people:
      visitor: [reach + people.margin + 1 + people.speed * (stop_time + ahead), 0]
    moves: {visitor: [-people.speed, 0, 0]}
  - when: separation <= people.margin + 0.02
    proves: [most_joint_speed >= 0.1, most_pace - least_pace >= 0.9]
    expects: [joint_speed <= rest]
    moves: {visitor: [0, 0, 0]}
  - when: elapsed >= 0.5
    expects: [most_joint_speed <= rest]
    moves: {visitor: [people.speed, 0, 0]}
  - when: elapsed >= 1.5 + 2 * stop_time + ahead
    expects: [most_pace - least_pace >= 0.5]
