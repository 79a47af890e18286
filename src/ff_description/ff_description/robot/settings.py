"""The constants with which a robot's file is read. Lengths are in metres."""

from typing import NamedTuple


class RobotSettings(NamedTuple):
    """What is assumed where a file is silent, and how finely its shapes are kept."""

    largest_file: int = 20_000_000
    """Bytes of a URDF or MJCF file. A humanoid's has under a twentieth of this."""
    largest_mesh: int = 200_000_000
    """Bytes of a mesh file."""
    most_links: int = 500
    """More than any humanoid has."""
    longest_link: float = 10.0
    """A longer shape is in millimetres."""
    speed: float = 3.0
    """rad/s, for a joint that states no limit. The driver's own limit is lower."""
    colour: tuple[float, ...] = (0.55, 0.55, 0.57)
    """A grey, which the tracker takes for no thing."""
    hull_tolerance: float = 0.001
    """A hull may lie this far inside its mesh. That keeps it to tens of corners."""
    finger_tolerance: float = 0.0002
    """The same for a finger, whose faces must lie flat on what it holds."""
    finger_slabs: int = 10
    """A finger is cut into this many slabs along its length, since its hull may fill the gap."""
    slab_swelling: float = 1.03
    """Neighbouring slabs are joined again while their hull is no more than this much larger."""
    pad_depth: float = 0.01
    """From the fingertips to the grasp frame. The tips then clear the table under a 25 mm cube."""
    usual_width: float = 0.04
    """With one fixed jaw, the grasp frame lies midway between the pads at this opening."""
    gripper_samples: int = 25
    """Between samples a finger moves straight, which a swinging jaw does to within 0.1 mm."""
    density: float = 600.0
    """kg/m³ of its bounding box, for a link whose mass is missing or absurd."""
    greatest_density: float = 25_000.0
    """kg/m³. No material is denser."""
    least_mass: float = 0.002
    """Kilograms. A lighter link is a placeholder, and makes the physics unstable."""
    bare_size: float = 0.05
    """The size assumed for a link without shapes."""


SETTINGS = RobotSettings()
