"""Replays recorded states through a camera and encodes the pictures."""

import io
from collections.abc import Iterator
from pathlib import Path

import av
import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from simulator import FPS, Simulator, Snapshot

VIDEO_SIZE = (256, 192)
VIDEO_CRF = 25
JPEG_SIZE = (192, 144)
JPEG_QUALITY = 84


def pictures(
    sim: Simulator, frames: list[Snapshot], camera: str, size: tuple[int, int]
) -> Iterator[NDArray[np.uint8]]:
    data = mujoco.MjData(sim.model)
    # Rendering at twice the size smooths shadows as well as edges.
    with mujoco.Renderer(sim.model, width=2 * size[0], height=2 * size[1]) as renderer:
        for frame in frames:
            data.qpos[:] = frame.qpos
            mujoco.mj_forward(sim.model, data)
            renderer.update_scene(data, camera)
            # Decor casts no shadow, which stops the table speckling itself.
            for geom in renderer.scene.geoms[: renderer.scene.ngeom]:
                if geom.type == mujoco.mjtGeom.mjGEOM_PLANE:
                    geom.category = mujoco.mjtCatBit.mjCAT_DECOR
            yield np.asarray(Image.fromarray(renderer.render()).reduce(2))


def jpegs(sim: Simulator, frames: list[Snapshot], camera: str) -> Iterator[bytes]:
    for picture in pictures(sim, frames, camera, JPEG_SIZE):
        buffer = io.BytesIO()
        image = Image.fromarray(picture)
        image.save(buffer, "JPEG", quality=JPEG_QUALITY, optimize=True)
        yield buffer.getvalue()


def write_video(path: Path, sim: Simulator, camera: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # One thread keeps x264's output independent of the number of cores.
    options = {"crf": str(VIDEO_CRF), "preset": "slow", "threads": "1"}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options=options)
        stream.width, stream.height = VIDEO_SIZE
        stream.pix_fmt = "yuv420p"
        for picture in pictures(sim, sim.frames, camera, VIDEO_SIZE):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
