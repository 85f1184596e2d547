task_types:
  reach:
    risk: low
    arguments: {to: {type: point, unit: m}}
    steps: [{move_tool: {to: $to}}, {move_joints: {to: $start}}]
  swing:
    risk: low
    arguments: {angle: {type: number, unit: rad}}
    steps:
      - move_joints: {to: [$angle, -0.3, 1.6, 0, 1.84, 0]}
      - move_joints: {to: $start}
  dip:
    risk: low
    arguments: {to: {type: point, unit: m}}
    steps:
      - move_tool: {to: $to, offset: [0, 0, 0.1]}
      - move_linear: {to: $to}
      - move_joints: {to: $start}
