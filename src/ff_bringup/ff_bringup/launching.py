"""The graph as actions of `ros2 launch`. Only the launch files import this."""

from collections.abc import Callable
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from ff_bringup.choices import OFFERED, Choices
from ff_bringup.graph import Graph, Process, describe
from ff_bringup.supervisor import RESTART_SECONDS, GraphEndedError, judge_exit
from ff_description.resources import package_prefix

Arguments = dict[str, tuple[str | None, str]]


def graph_description(
    arguments: Arguments | None = None, command: Callable[[dict[str, str]], list[str]] | None = None
) -> LaunchDescription:
    """The graph and, if given, one `ffmodel` command that runs on it and then ends it.

    `arguments` has the default, None if required, and the description of the command's own
    launch arguments. `command` makes its words from their values.
    """
    everything: Arguments = {
        name: (str(default).lower(), text) for name, (default, text) in OFFERED.items()
    } | (arguments or {})
    declarations = [
        DeclareLaunchArgument(
            name,
            default_value=default,
            description=text,
            choices=["true", "false", "True", "False"] if default == "false" else None,
        )
        for name, (default, text) in everything.items()
    ]

    def start(context: LaunchContext) -> list[Any]:
        values = {name: LaunchConfiguration(name).perform(context) for name in everything}
        chosen: dict[str, Any] = {
            name: values[name].lower() == "true" if isinstance(default, bool) else values[name]
            for name, (default, _) in OFFERED.items()
        }
        graph = describe(Choices(**chosen))
        actions = [_node(graph, process) for process in graph.processes]
        return actions if command is None else [*actions, _command(graph, command(values))]

    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _node(graph: Graph, process: Process) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        return [] if context.is_shutdown else [LogInfo(msg=judge_exit(process, event.returncode))]

    return Node(
        package=process.package,
        executable=process.executable,
        name=process.name,
        exec_name=process.name,
        namespace=graph.namespace,
        parameters=[*map(str, graph.files), *([process.parameters] if process.parameters else [])],
        arguments=list(process.arguments),
        remappings=list(process.remappings),
        additional_env=graph.environment,
        output="screen",
        respawn=not (process.essential or process.window),
        respawn_delay=RESTART_SECONDS,
        on_exit=on_exit,
    )


def _command(graph: Graph, words: list[str]) -> ExecuteProcess:
    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        if event.returncode and not context.is_shutdown:
            raise GraphEndedError(f"ffmodel {words[0]} failed.", failed_start=False)
        return [Shutdown()]

    executable = package_prefix("ff_bringup") / "lib" / "ff_bringup" / "ffmodel"
    return ExecuteProcess(
        cmd=[str(executable), words[0], "--namespace", graph.namespace, *words[1:]],
        name=words[0],
        additional_env=graph.environment,
        output="screen",
        on_exit=on_exit,
    )
