"""Draws triangles, lines and balls with VTK, into an image and with no display."""

import ctypes.util
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401  (it supplies the windows)
from PIL import Image
from vtkmodules import vtkRenderingCore as rendering
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPolyData
from vtkmodules.vtkFiltersCore import (
    vtkCutter,
    vtkFeatureEdges,
    vtkPolyDataNormals,
    vtkTriangleMeshPointNormals,
)

from nbsim import NoResources
from nbsim.plot.camera import DISTANCE, Camera
from nbsim.plot.scenes import Array
from nbsim.surface.mesh import filtered, vtk_array, vtk_cells, vtk_points

# Edges are smoothed by drawing at twice the size, unless that would be more pixels across than this.
WIDEST = 4096

LIFT = 0.001  # in diagonals: lines on a face are moved toward the eye, so that it does not hide them
GHOST = 0.55  # how strongly a ghost shows through what hides it
CREASE = 35  # in degrees; a sharper edge of a solid stays sharp

# In shade, water's color deepens and does not turn gray. The more it is seen from the side, the more of the
# sky it mirrors, and the less it lets through.
SHEEN = """//VTK::Light::Impl
  float grazing = pow(1.0 - abs(dot(normalVCVSOutput, normalize(vertexVC.xyz))), 4.0);
  float lit = length(ambientColor + diffuse) / max(length(vertexColorVSOutput.rgb), 1e-3);
  vec3 body = pow(vertexColorVSOutput.rgb + 1e-4, vec3(max(1.9 - 0.9 * lit, 1.0))) * mix(lit, 1.0, 0.5);
  gl_FragData[0].rgb = mix(body, vec3(0.86, 0.93, 1.0), 0.45 * grazing) + specular;
  gl_FragData[0].a = mix(gl_FragData[0].a, 1.0, min(grazing + specular.g, 1.0));
"""


@dataclass(frozen=True)
class Finish:
    """The shares of light that a surface gives back, and how small its highlights are."""

    ambient: float = 0.45
    diffuse: float = 0.65
    specular: float = 0
    power: float = 1


MATTE, SATIN, WET = Finish(), Finish(0.48, 0.62, 0.15, 6), Finish(0.45, 0.65, 0.8, 60)
PALE, UNLIT = Finish(0.88, 0.14), Finish(1, 0)


def open_window() -> Any:
    # VTK then tries EGL and OSMesa in turn. By default it starts with X, and crashes without libX11.
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_ERROR)
    window = rendering.vtkRenderWindow()
    if window.IsA("vtkOSOpenGLRenderWindow"):  # it is taken even without its library, and then crashes
        try:
            ctypes.CDLL(ctypes.util.find_library("OSMesa") or "libOSMesa.so.8")
        except OSError:
            raise NoResources(
                "a picture in 3D needs OSMesa or EGL; install one, as with: sudo apt install libosmesa6. "
                "A cut, such as --slice y=0.3, needs neither"
            ) from None
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    return window


def actor_of(data: Any, finish: Finish, opacity: float = 1) -> Any:
    mapper = rendering.vtkPolyDataMapper()
    mapper.SetInputData(data)
    actor = rendering.vtkActor(mapper=mapper)
    surface = actor.GetProperty()
    surface.SetAmbient(finish.ambient)
    surface.SetDiffuse(finish.diffuse)
    surface.SetSpecular(finish.specular)
    surface.SetSpecularPower(finish.power)
    surface.SetOpacity(opacity)
    return actor


class Stage:
    """Its methods make actors from points in the run's coordinates. Colors are RGB or RGBA from 0 to 1: one
    for all, or one for each point. Widths are in pixels."""

    def __init__(self, camera: Camera) -> None:
        self.camera, self.window = camera, open_window()
        self.fineness = 2 if 2 * camera.size.max() <= WIDEST else 1
        self.window.SetSize(*(self.fineness * camera.size).tolist())
        self.window.SetNumberOfLayers(2)
        eye = self.make_eye()
        self.layers = [rendering.vtkRenderer(layer=layer, active_camera=eye) for layer in (0, 1)]
        for layer in self.layers:
            layer.SetBackground(1, 1, 1)
            for light in self.make_lights():
                layer.AddLight(light)
            self.window.AddRenderer(layer)

    def local(self, points: Array) -> Any:
        """OpenGL has single precision, which is too coarse for map coordinates."""
        return ((points - self.camera.middle) / self.camera.diagonal).astype(np.float32)

    def make_eye(self) -> Any:
        camera, eye = self.camera, rendering.vtkCamera()
        eye.SetPosition(*DISTANCE * camera.back)
        eye.SetViewUp(*camera.up)
        eye.SetViewAngle(2 * np.degrees(np.arctan(camera.size[1] / 2 / camera.focal_length)))
        eye.SetWindowCenter(*(1 - 2 * camera.center / camera.size))
        eye.SetClippingRange(DISTANCE - 1.5, DISTANCE + 3)
        return eye

    def make_lights(self) -> list[Any]:
        """A sun over the left shoulder, a weak light from the right, and one from beyond that glints."""
        axes = np.array([self.camera.right, self.camera.up, self.camera.back])
        lights = []
        for direction, strength, glint in (
            ((-0.55, 0.6, 0.6), 0.8, 1),
            ((0.8, 0.1, 0.55), 0.36, 1),
            ((0.3, 0.9, -0.35), 0.2, 3),
        ):
            light = rendering.vtkLight(position=tuple(direction @ axes), intensity=strength)
            light.SetSpecularColor(glint, glint, glint)
            lights.append(light)
        return lights

    def data_of(self, points: Array, colors: Any) -> Any:
        data = vtkPolyData()
        data.SetPoints(vtk_points(self.local(points)))
        levels = np.broadcast_to(np.clip(colors, 0, 1) * 255 + 0.5, (len(points), np.shape(colors)[-1]))
        data.GetPointData().SetScalars(vtk_array(levels.astype(np.uint8)))
        return data

    def mesh_of(self, points: Array, triangles: Any, colors: Any) -> Any:
        data = self.data_of(points, colors)
        data.SetPolys(vtk_cells(triangles))
        return data

    def facets(self, points: Array, triangles: Any, colors: Any, finish: Finish, opacity: float = 1) -> Any:
        return actor_of(self.mesh_of(points, triangles, colors), finish, opacity)

    def solid(self, points: Array, triangles: Any, colors: Any, finish: Finish, opacity: float = 1) -> Any:
        normals = vtkPolyDataNormals(feature_angle=CREASE, consistency=False)
        actor = actor_of(filtered(self.mesh_of(points, triangles, colors), normals), finish, opacity)
        if opacity < 1:  # or the water against it would show in stripes
            actor.SetPosition(*-10 * LIFT * self.camera.back)
        return actor

    def creases(self, points: Array, triangles: Any, color: Any) -> Any:
        """A mesh's sharp edges and open rims."""
        edges = vtkFeatureEdges(feature_angle=CREASE, coloring=False, non_manifold_edges=False)
        actor = actor_of(filtered(self.mesh_of(points, triangles, color), edges), UNLIT)
        actor.GetProperty().SetLineWidth(self.fineness)
        return actor

    def tiles(self, points: Array, triangles: Any, color: Any, side: float) -> list[Any]:
        """Lines over a mesh, at every multiple of the side along each axis."""
        camera, actors = self.camera, []
        data = self.mesh_of(points, triangles, color)
        for axis, normal in enumerate(np.eye(3)):
            # One that lay in a face would be ragged.
            first, last = points[:, axis].min() / side + 0.05, points[:, axis].max() / side - 0.05
            cutter = vtkCutter(cut_function=vtkPlane(normal=tuple(normal)))
            for number, step in enumerate(np.arange(np.ceil(first), last)):
                cutter.SetValue(number, (step * side - camera.middle[axis]) / camera.diagonal)
            actors.append(actor_of(filtered(data, cutter), UNLIT))
            actors[-1].GetProperty().SetLineWidth(self.fineness)
            actors[-1].SetPosition(*LIFT * camera.back)
        return actors

    def liquid(self, points: Array, triangles: Any, colors: Any, opacity: float) -> list[Any]:
        """What was drawn before shows through it, but its own far side does not: the first actor is clear,
        and only records how near the surface is."""
        data = filtered(self.mesh_of(points, triangles, colors), vtkTriangleMeshPointNormals())
        depth, surface = actor_of(data, UNLIT, 0.002), actor_of(data, WET, opacity)
        surface.GetShaderProperty().AddFragmentShaderReplacement("//VTK::Light::Impl", True, SHEEN, False)
        for actor in (depth, surface):
            actor.ForceOpaqueOn()
            actor.GetProperty().BackfaceCullingOn()
        return [depth, surface]

    def segments(self, ends: Array, colors: Any, width: float) -> Any:
        data = self.data_of(ends.reshape(-1, 3), colors)
        data.SetLines(vtk_cells(np.arange(2 * len(ends)).reshape(-1, 2)))
        actor = actor_of(data, UNLIT)
        actor.GetProperty().SetLineWidth(width * self.fineness)
        return actor

    def dots(self, points: Array, colors: Any, width: float, as_balls: bool = False) -> Any:
        data = self.data_of(points, colors)
        data.SetVerts(vtk_cells(np.arange(len(points))[:, None]))
        actor = actor_of(data, SATIN if as_balls else UNLIT)
        actor.GetProperty().SetRenderPointsAsSpheres(as_balls)
        actor.GetProperty().SetPointSize(width * self.fineness)
        return actor

    def grab(self) -> Image.Image:
        self.window.Render()
        pixels, (width, height) = vtkUnsignedCharArray(), self.window.GetSize()
        self.window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        return Image.fromarray(vtk_to_numpy(pixels).reshape(height, width, 3)).reduce(self.fineness)

    def render(self, actors: list[Any], ghosts: list[Any]) -> Any:
        """Gives rows of RGB pixels, from the bottom up. The ghosts are those of the actors that show faintly
        through whatever hides them."""
        for layer, wanted in zip(self.layers, (actors, ghosts), strict=True):
            # One that stays keeps its buffers, and its place before those that are new.
            for actor in set(layer.GetActors()) - set(wanted):
                layer.RemoveActor(actor)
            for actor in wanted:
                layer.AddActor(actor)
        self.layers[1].DrawOff()
        image = self.grab()
        if ghosts:
            self.layers[1].DrawOn()
            image = Image.blend(image, self.grab(), GHOST)
        return np.asarray(image)
