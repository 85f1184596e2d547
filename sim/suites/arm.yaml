# The arm's curriculum, easiest first. docs/ratchet.md explains the keys.
robot: arm
suites:
  protection:
    capability: The reflex stops it short of its own links or a limit, and when it is told to.
    safety: true
    scenarios: [self_collision, joint_limit, emergency_stop, arm/braking.yaml]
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
  blind_side:
    # The camera above sees only a ball's top. Now and then a link hits it from below.
    capability: Pushed at an obstacle that is on no map, it keeps off the side that it cannot see.
    status: diagnostic
    scenarios: [sudden_obstacle]
