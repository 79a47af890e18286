<library path="src">
  <class name="Monitor" type="ff_viz.monitor.rqt_plugin.MonitorPlugin" base_class_type="rqt_gui_py::Plugin">
    <description>What the robot recalls and plans, and controls to teach and to perform.</description>
    <qtgui>
      <group>
        <label>Robot Tools</label>
        <icon type="theme">folder</icon>
      </group>
      <label>ffmodel monitor</label>
      <icon type="theme">utilities-system-monitor</icon>
      <statustip>The parametric bias, the plan and the senses, live.</statustip>
    </qtgui>
  </class>
</library>
