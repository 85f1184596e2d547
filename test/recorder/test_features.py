from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

from clc_ros.core.episode import TaskState
from clc_ros.recorder import occupancy
from clc_ros.recorder.features import Features

pytest.importorskip("cv2")
TEXTURE = ndimage.gaussian_filter(np.random.default_rng(0).random((240, 320)), 5)
TEXTURE = 255 * (TEXTURE - TEXTURE.min()) / np.ptp(TEXTURE)


def image(grey, encoding="rgb8", **changes):
    pixels = {
        "rgb8": np.dstack([grey] * 3).astype("u1"),
        "mono8": grey.astype("u1"),
        "32FC1": grey.astype("f4"),
    }[encoding]
    fields = {"height": 240, "width": 320, "step": pixels.nbytes // 240, "is_bigendian": False}
    return SimpleNamespace(encoding=encoding, data=pixels.tobytes(), **fields | changes)


def watch(frames, rate=10):
    features, decoded = Features(None, 1.0, 12.0), []
    for index, frame in enumerate(frames):
        features.feed(
            "/camera", "sensor_msgs/msg/Image", index / rate, lambda f=frame: decoded.append(1) or f
        )
    return features.notes, len(decoded)


@pytest.mark.parametrize("encoding", ["rgb8", "mono8", "32FC1"])
def test_flow_tells_a_pan_from_two_frames_a_second(encoding):
    notes, decoded = watch([image(np.roll(TEXTURE, 4 * i, axis=1), encoding) for i in range(30)])
    flows = [each.data for each in notes if each.kind == "flow"]
    assert (len(flows), decoded) == (3, 6)
    assert (flows[0]["right"], flows[0]["down"]) == pytest.approx((40 / 320, 0), abs=0.02)


def test_flow_tells_an_approach():
    nearer = ndimage.affine_transform(TEXTURE, np.eye(2) / 1.03, np.array([120, 160]) * 0.03 / 1.03)
    notes, _ = watch([image(TEXTURE), image(nearer)])
    assert notes[-1].data["expansion"] == pytest.approx(0.3, abs=0.07)


def test_a_keyframe_is_kept_when_the_view_has_changed():
    notes, _ = watch(
        [image(TEXTURE if second < 20 else 255 - TEXTURE) for second in range(40)], rate=1
    )
    keyframes = [each for each in notes if each.kind == "keyframe"]
    assert [each.t for each in keyframes] == [0, 20]
    assert keyframes[0].picture.startswith(b"\xff\xd8") and len(keyframes[0].picture) < 6000


@pytest.mark.parametrize("change", [{"step": 5}, {"height": 999}, {"width": 0}, {"height": 1}])
def test_a_malformed_image_gives_nothing(change):
    assert watch([image(TEXTURE, **change)] * 3)[0] == []


def test_a_cloud_is_summed_up_as_its_clusters_and_the_nearest_in_each_direction():
    rng = np.random.default_rng(0)
    boxes = np.array([[(3, -0.5, 1), (4, 0.5, 2)], [(-0.5, 6, 1), (0.5, 7, 4)]])
    points = np.vstack(
        [
            *(rng.uniform(*box, (900, 3)) for box in boxes),
            rng.uniform((-9, -9, 0), (9, 9, 0), (900, 3)),
        ]
    )
    found = occupancy.summary(points, np.array([0, 0, 1.5]), 12.0, 0.2)
    assert np.array(found["clusters"]) == pytest.approx(boxes, abs=0.03)
    assert found["nearest"] == pytest.approx([3, np.inf, 6, *[np.inf] * 5], abs=0.05)


def test_the_scene_names_what_is_near_with_the_users_detections_and_is_not_repeated(site):
    features = Features(site, 1.0, 6.0)
    features.feed(
        "/detections", "std_msgs/msg/String", 0.0, lambda: SimpleNamespace(data="crack, bird")
    )
    for t in range(10):
        features.scene(
            t, (-8, 3, 2), np.array([-8, 3, 2.0]), TaskState(task="inspect", step="orbit")
        )
    first, later = (each.data for each in features.notes)
    assert (first.pop("detected"), first) == (["bird", "crack"], later)
    assert (later["objects"], later["places"], later["step"]) == (
        {"mast": 2.6, "shed": 4.7},
        {"mast": 3.0},
        "orbit",
    )
