task_types:
  pick_place:
    description: Pick up a part, put it down elsewhere, and return.
    risk: medium
    arguments:
      pick: {type: point, unit: m}   # the middle of the part's top
      pick_yaw: {type: number, unit: rad, min: -3.2, max: 3.2, default: 0.0}
      place: {type: point, unit: m}  # where that is to be
      place_yaw: {type: number, unit: rad, min: -3.2, max: 3.2, default: 0.0}
    steps:
      - move_tool: {to: $pick, offset: [0, 0, 0.13], rpy: [0, 3.14159, $pick_yaw]}
      - move_linear:
          to: $pick
          offset: [0, 0, 0.003]
          touch: {links: [gripper], at: $pick, radius: 0.15}
      - action:
          name: grip
          attach: {part: {type: box, center: [0, 0, 0.023], size: [0.06, 0.05, 0.04]}}
      - move_linear:
          to: $pick
          offset: [0, 0, 0.15]
          touch: {links: [gripper, part], at: $pick, radius: 0.15}
      - move_tool: {to: $place, offset: [0, 0, 0.15], rpy: [0, 3.14159, $place_yaw]}
      - move_linear:
          to: $place
          offset: [0, 0, 0.007]
          touch: {links: [gripper, part], at: $place, radius: 0.15}
      - action: {name: release, release: [part]}
      - move_linear:
          to: $place
          offset: [0, 0, 0.13]
          touch: {links: [gripper], at: $place, radius: 0.15}
      - move_joints: {to: $start}
    postconditions:
      - near: {to: $start, within: 0.01}

  goto:
    description: Bring the tool point somewhere, and keep the tool's orientation.
    risk: medium
    arguments:
      to: {type: point, unit: m}
    steps:
      - move_tool: {to: $to}
    postconditions:
      - near: {to: $to, within: 0.01}

  release:
    description: Let go, as after a task that stopped while the arm held a part.
    risk: medium
    steps:
      - action: {name: release, release: [part]}
