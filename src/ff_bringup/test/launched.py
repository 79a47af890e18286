"""Starting a shipped launch file under launch_testing."""

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest

from ff_description.resources import shared_file


def include(file, /, **arguments):
    source = PythonLaunchDescriptionSource(
        str(shared_file("ff_bringup", "launch", f"{file}.launch.py"))
    )
    included = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return LaunchDescription([included, ReadyToTest()])
