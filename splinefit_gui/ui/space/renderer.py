"""OpenGL, drawn off screen into an image.

An OpenGL widget would put the whole window through the driver: a broken one then blanks everything, and a software
one slows the 2-D plots. An image is just a picture in an ordinary widget.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QMatrix4x4, QOffscreenSurface, QOpenGLContext
from PySide6.QtOpenGL import (
    QOpenGLBuffer,
    QOpenGLFramebufferObject,
    QOpenGLFramebufferObjectFormat,
    QOpenGLShader,
    QOpenGLShaderProgram,
)

from splinefit_gui.base.arrays import Array

KINDS = POINTS, LINES, TRIANGLES = 0x0000, 0x0001, 0x0004
_FLOAT, _DEPTH_TEST, _CLEAR_ALL = 0x1406, 0x0B71, 0x4100
_PROGRAM_POINT_SIZE, _POINT_SPRITE = 0x8642, 0x8861

# A vertex is its place in the unit box, its colour, and its height in contour intervals.
_VERTEX = """#version 120
attribute vec3 place; attribute vec4 paint; uniform mat4 view; uniform float size; varying vec4 shade;
void main() { gl_Position = view * vec4(place, 1.0); gl_PointSize = size; shade = paint; }"""
_FRAGMENTS = {
    TRIANGLES: """#version 120
varying vec4 shade; uniform float size;
void main() {
    float away = abs(fract(shade.a + 0.5) - 0.5) / (fwidth(shade.a) + 1e-6);
    gl_FragColor = vec4(shade.rgb * (0.76 + 0.24 * clamp(away / size, 0.0, 1.0)), 1.0);
}""",
    LINES: "#version 120\nvarying vec4 shade; void main() { gl_FragColor = vec4(shade.rgb, 1.0); }",
    POINTS: """#version 120
varying vec4 shade;
void main() {
    float radius = length(gl_PointCoord - 0.5) * 2.0;
    if (radius > 1.0) discard;
    gl_FragColor = vec4(mix(shade.rgb, vec3(shade.a), smoothstep(0.55, 0.85, radius)), 1.0);
}""",
}


class Shape(NamedTuple):
    kind: int
    vertices: Array  # (count, 7) float32; for points, the last number is the rim's grey
    size: float = 1.0


class Renderer:
    def __init__(self) -> None:
        self._surface, self._context = QOffscreenSurface(), QOpenGLContext()
        self._surface.create()
        self._programs: dict[int, QOpenGLShaderProgram] = {}
        self._target: QOpenGLFramebufferObject | None = None
        self._buffer = QOpenGLBuffer()
        self.works = self._context.create() and self._context.makeCurrent(self._surface) and self._buffer.create()
        for kind, fragment in _FRAGMENTS.items():
            program = self._programs[kind] = QOpenGLShaderProgram()
            self.works = (
                self.works
                and program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Vertex, _VERTEX)
                and program.addShaderFromSourceCode(QOpenGLShader.ShaderTypeBit.Fragment, fragment)
                and program.link()
            )

    def render(self, shapes: Sequence[Shape], view: Array, size: QSize, ratio: float = 1.0) -> QImage:
        """`view` (4 × 4) maps the unit box to clip space. The background is transparent."""
        if not (self.works and self._context.makeCurrent(self._surface)):
            return QImage()
        if self._target is None or self._target.size() != size:
            layout = QOpenGLFramebufferObjectFormat()
            layout.setAttachment(QOpenGLFramebufferObject.Attachment.Depth)
            layout.setSamples(4 if ratio < 1.5 else 0)  # dense screens need no smoothing
            self._target = QOpenGLFramebufferObject(size, layout)
        self._target.bind()
        gl = self._context.functions()
        gl.glViewport(0, 0, size.width(), size.height())
        gl.glClearColor(0, 0, 0, 0)
        gl.glClear(_CLEAR_ALL)
        for feature in (_DEPTH_TEST, _PROGRAM_POINT_SIZE, _POINT_SPRITE):
            gl.glEnable(feature)
        self._buffer.bind()
        for kind, vertices, width in shapes:
            program, nearer = self._programs[kind], view.copy()
            nearer[2, 3] -= 0.0 if kind == TRIANGLES else 0.008  # marks that lie on a surface show whole
            program.bind()
            self._buffer.allocate(vertices.tobytes(), vertices.nbytes)
            for name, offset, count in (("place", 0, 3), ("paint", 12, 4)):
                program.enableAttributeArray(location := program.attributeLocation(name))
                program.setAttributeBuffer(location, _FLOAT, offset, count, 28)
            program.setUniformValue(program.uniformLocation("view"), QMatrix4x4(*nearer.ravel().tolist()))
            gl.glUniform1f(program.uniformLocation("size"), width * ratio)
            gl.glLineWidth(ratio)
            gl.glDrawArrays(kind, 0, len(vertices))
        image = self._target.toImage()
        image.setDevicePixelRatio(ratio)
        return image

    def draws_a_triangle(self, kind: int = TRIANGLES) -> bool:
        corners = np.array([[x, y, 0, 1, 0, 0, 0.5] for x, y in ((-1, -1), (1, -1), (0, 1))], np.float32)
        image = self.render([Shape(kind, corners)], np.eye(4), QSize(16, 16))
        return not image.isNull() and image.pixelColor(8, 8).red() > 200

    def release(self) -> None:
        """OpenGL objects must go while their context is current."""
        if self.works and self._context.makeCurrent(self._surface):
            self._target, self.works = None, False
            self._programs.clear()
            self._buffer.destroy()
            self._context.doneCurrent()
