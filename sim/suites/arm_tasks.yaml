# What the arm's curriculum asks for. The name keeps its skills apart from your own.
task_types:
  practice_goto:
    description: Bring the tool point somewhere, and keep the tool's orientation.
    risk: low
    arguments:
      to: {type: point, unit: m}
    steps:
      - move_tool: {to: $to}
    postconditions:
      - near: {to: $to, within: 0.01}
