"""The three networks in MediaPipe's face model: detector, mesh and blendshapes."""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from analysis.video.decode import Frame
from analysis.video.geometry import Points, ReferenceFace, Region, levelling

__all__ = ["BLENDSHAPES", "EXPRESSIVE_POINTS", "Detection", "Networks"]

BLENDSHAPES = """
    _neutral browDownLeft browDownRight browInnerUp browOuterUpLeft browOuterUpRight cheekPuff
    cheekSquintLeft cheekSquintRight eyeBlinkLeft eyeBlinkRight eyeLookDownLeft eyeLookDownRight
    eyeLookInLeft eyeLookInRight eyeLookOutLeft eyeLookOutRight eyeLookUpLeft eyeLookUpRight
    eyeSquintLeft eyeSquintRight eyeWideLeft eyeWideRight jawForward jawLeft jawOpen jawRight
    mouthClose mouthDimpleLeft mouthDimpleRight mouthFrownLeft mouthFrownRight mouthFunnel
    mouthLeft mouthLowerDownLeft mouthLowerDownRight mouthPressLeft mouthPressRight mouthPucker
    mouthRight mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper mouthSmileLeft
    mouthSmileRight mouthStretchLeft mouthStretchRight mouthUpperUpLeft mouthUpperUpRight
    noseSneerLeft noseSneerRight
""".split()  # noqa: SIM905

# The mesh points that the blendshape network takes: the brows, eyes, nose, lips and outline.
EXPRESSIVE_POINTS = np.array([
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65,
    66, 67, 70, 78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136,
    144, 145, 146, 148, 149, 150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172,
    173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283,
    284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323, 324,
    332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385,
    386, 387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, 468, 469, 470, 471, 472,
    473, 474, 475, 476, 477,
])  # fmt: skip

_DETECTOR_PIXELS = 128
_MESH_PIXELS = 256
_loading = threading.Lock()


def _anchors(cells: int, guesses: int) -> NDArray[np.float64]:
    """Return the centres from which the detector measures: `guesses` for each cell of a grid."""
    centres = (np.arange(cells) + 0.5) * _DETECTOR_PIXELS / cells
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(guesses, axis=0)


_ANCHORS = np.vstack([_anchors(16, 2), _anchors(8, 6)])


@dataclass(frozen=True)
class Detection:
    """A region that may hold a face, and the detector's log odds that it does."""

    region: Region
    log_odds: float


@contextmanager
def _without_greeting() -> Iterator[None]:
    """Hold back standard error, less the line that LiteRT prints and has no setting for."""
    with TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as terminal:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)
            held.seek(0)
            terminal.write(re.sub(rb"INFO: Created TensorFlow Lite.*\n", b"", held.read()))


class _Network:
    def __init__(self, content: bytes) -> None:
        self._interpreter = interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
        self.input = interpreter.tensor(interpreter.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in interpreter.get_output_details()]

    def run(self) -> list[NDArray[np.float32]]:
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


class Networks:
    """The face model, loaded. Each of its three networks serves one thread at a time.

    Attributes
    ----------
    reference
        The average face that comes with the model.
    """

    def __init__(self, model: Path) -> None:
        with ZipFile(model) as bundle:
            # A batch's threads start together, and all but one can then use the first's rewrite.
            with _loading:
                with _without_greeting():
                    self._detector = _Network(bundle.read("face_detector.tflite"))
                mesh = with_row_wide_slopes(bundle.read("face_landmarks_detector.tflite"))
            self._mesh = _Network(mesh)
            self._blendshapes = _Network(bundle.read("face_blendshapes.tflite"))
            self.reference = ReferenceFace.parse(
                bundle.read("geometry_pipeline_metadata_landmarks.binarypb")
            )

    def detect(self, frame: Frame, view: Region) -> tuple[list[Detection], float]:
        """Return a square view's likely faces, the likeliest first, and its highest log odds."""
        to_frame = view.to_frame(_DETECTOR_PIXELS)
        patch = frame.patch(to_frame, (_DETECTOR_PIXELS, _DETECTOR_PIXELS))
        self._detector.input()[0] = patch / np.float32(127.5) - 1
        boxes, log_odds = (output[0] for output in self._detector.run())
        likely = np.flatnonzero(log_odds[:, 0] > 0)
        found: list[Detection] = []
        for i in likely[np.argsort(-log_odds[likely, 0])].tolist():
            # A box is its centre, its size, and then key points, of which the eyes come first.
            dx, dy, width, _, left_x, left_y, right_x, right_y = boxes[i, :8].tolist()
            x, y, _ = (to_frame @ [_ANCHORS[i, 0] + dx, _ANCHORS[i, 1] + dy, 1]).tolist()
            side = Region.MARGIN * width * view.side / _DETECTOR_PIXELS
            tilt = math.atan2(right_y - left_y, right_x - left_x)
            region = Region(x, y, side, view.angle + tilt)
            if not any(region.coincides(other.region) for other in found):
                found.append(Detection(region, float(log_odds[i, 0])))
        return found, float(log_odds.max())

    def mesh(self, frame: Frame, region: Region) -> tuple[Points, float]:
        """Return 478 points (x, y and depth, in pixels) in a region, and the log odds of a face."""
        to_frame = region.to_frame(_MESH_PIXELS)
        patch = frame.patch(to_frame, (_MESH_PIXELS, _MESH_PIXELS))
        np.multiply(patch, np.float32(1 / 255), out=self._mesh.input()[0])
        coordinates, log_odds, _ = self._mesh.run()
        points = coordinates.reshape(-1, 3).astype(float)
        points[:, :2] = points[:, :2] @ to_frame[:2, :2].T + to_frame[:2, 2]
        points[:, 2] *= region.side / _MESH_PIXELS
        return points, log_odds.item()

    def blendshapes(self, points: Points) -> dict[str, float]:
        """Return the 52 animation weights, from 0 to 1, that describe a mesh's expression."""
        # The network is given the face level, so that a tilt of the camera cannot change them.
        self._blendshapes.input()[0] = points[EXPRESSIVE_POINTS, :2] @ levelling(points).T
        return dict(zip(BLENDSHAPES, self._blendshapes.run()[0].tolist(), strict=True))


@lru_cache(maxsize=1)
def with_row_wide_slopes(network: bytes) -> bytes:
    """Return a network whose PReLU slopes are repeated along a whole row of the picture.

    The runtime otherwise calls its PReLU routine once a pixel, on as few as eight numbers.
    """
    model = schema.ModelT.InitFromPackedBuf(network, 0)
    (graph,) = model.subgraphs
    kinds = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    # Slopes are stored at half precision, and reach their PReLU through a widening step.
    stored = {step.outputs[0]: graph.tensors[step.inputs[0]] for step in graph.operators}
    for step in graph.operators:
        if kinds[step.opcodeIndex] != schema.BuiltinOperator.PRELU:
            continue
        picture, slopes = step.inputs
        values = model.buffers[stored[slopes].buffer].data.view(np.float16).astype(np.float32)
        row = np.tile(values, (1, graph.tensors[picture].shape[2], 1))
        buffer, tensor = schema.BufferT(), schema.TensorT()
        buffer.data = row.ravel().view(np.uint8)
        tensor.shape, tensor.type = row.shape, schema.TensorType.FLOAT32
        tensor.buffer, step.inputs = len(model.buffers), [picture, len(graph.tensors)]
        model.buffers.append(buffer)
        graph.tensors.append(tensor)
    builder = flatbuffers.Builder(2 * len(network))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
