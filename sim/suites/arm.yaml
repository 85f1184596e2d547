# The arm's curriculum, easiest first. docs/ratchet.md explains the keys.
robot: arm
suites:
  protection:
    capability: The reflex stops it short of an obstacle, itself or a limit, and when it is told to.
    safety: true
    scenarios: [sudden_obstacle, self_collision, joint_limit, emergency_stop, arm/braking.yaml]
    held_out: 2
  errands:
    capability: With time to plan, it reaches a point in a cell that it has never seen.
    scenarios: [arm/reach.yaml, arm/post.yaml]
    held_out: 3
  hurry:
    capability: With no time to plan, it reaches a point in the open.
    scenarios: [arm/dash.yaml]
    held_out: 20
  detours:
    capability: With no time to plan, it takes a load past a fixture.
    scenarios: [arm/dodge.yaml]
    held_out: 20
  rough:
    capability: It reaches into a narrow gap, and keeps to a cycle time.
    scenarios: [arm/gap.yaml, arm/takt.yaml]
    held_out: 3
