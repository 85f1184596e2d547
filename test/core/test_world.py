import mujoco
import numpy as np
import pytest

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.world import Sphere, World
from clc_ros.sim.airframe import Airframe
from clc_ros.sim.simulator import render


def test_distances_agree_with_the_physics_engine(site, envelope):
    ball = Sphere(type="sphere", center=(4, -1, 5), radius=1.5)
    world = World(shapes=site.shapes | {"ball": ball})
    frame = Airframe.within(envelope)
    text = render("sandbox.xml.j2", shapes=world.shapes.values(), frame=frame, ground=0, step=0.01)
    probe = f'<geom type="cylinder" size="{frame.radius} {frame.half_height}"/>'
    model = mujoco.MjModel.from_xml_string(
        text.replace(probe, '<geom type="sphere" size="0.001"/>')
    )
    data = mujoco.MjData(model)
    points = np.random.default_rng(0).uniform([-12, -9, 0], [12, 12, 9], (400, 3))
    for point, distance in zip(points, world.distance(points), strict=True):
        within = world.distance(point[None], within=0.5)[0]
        assert within == distance or min(within, distance) > 0.5
        data.qpos[:3] = point
        mujoco.mj_kinematics(model, data)
        last = model.ngeom - 1
        expected = min(mujoco.mj_geomDistance(model, data, i, last, 50, None) for i in range(last))
        assert max(distance, 0) == pytest.approx(max(expected, 0), abs=0.002)


def test_unmapped_space_can_be_occupied():
    world = World(unmapped="occupied", mapped={"min": (-5, -5, 0), "max": (5, 5, 9)})
    assert world.distance(np.array([[4.0, 0, 4], [7, 0, 4]])).tolist() == [1, -2]
    assert world.nearest_name(np.array([4.0, 0, 4])) == "unmapped space"


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("{type: sphere, centre: [0, 0, 1], radius: 1}", "w:2: shapes.a.centre: .*mean 'center'"),
        ("{type: sphere, center: [0, 0, 1], radius: }", "radius: .*found no value"),
        ("{type: cone}", "w:2: shapes.a: .*'box', 'cylinder', 'sphere'"),
        ("{type: box, center: [0, 0, 1], size: [1, 0, 1]}", "w:2: shapes.a.size.1: .*greater"),
    ],
)
def test_a_bad_shape_is_named(shape, message):
    with pytest.raises(InputError, match=message):
        yaml_file.parse(f"shapes:\n  a: {shape}", "w").validate(World)
