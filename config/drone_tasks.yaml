task_types:
  inspect:
    description: Take off, circle a structure at a stand-off, return and land on a pad.
    risk: medium
    arguments:
      structure: {type: place}
      standoff: {type: number, unit: m, min: 1.0, max: 6.0}
      height: {type: number, unit: m, min: 1.2, max: 9.0}
      pad: {type: place}
    steps:
      - takeoff: {height: $height}
      - orbit: {around: $structure, standoff: $standoff}
      - goto: {to: $pad, height: $height}
      - land
    postconditions:
      - circled: {around: $structure}
      - near: {to: $pad, within: 0.5}
      - landed

  takeoff:
    risk: medium
    arguments:
      height: {type: number, unit: m, min: 1.0, default: 2.0}
    steps:
      - takeoff: {height: $height}

  goto:
    risk: medium
    arguments:
      to: {type: point, unit: m}
    steps:
      - goto: {to: $to}
    postconditions:
      - near: {to: $to, within: 0.5}

  land:
    risk: medium
    steps: [land]
    postconditions: [landed]
