<?xml version="1.0" encoding="UTF-8"?>
<!-- As loopback.xml, with shared memory too. For a graph whose camera is one of its own nodes. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>ffmodel_memory</transport_id>
      <type>SHM</type>
      <!-- Room for a few whole camera frames. -->
      <segment_size>4194304</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>ffmodel_loopback</transport_id>
      <type>UDPv4</type>
      <!-- Room for whole camera frames, as far as net.core.rmem_max allows. -->
      <receiveBufferSize>16777216</receiveBufferSize>
      <maxInitialPeersRange>64</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ffmodel" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <!-- Local nodes that rely on multicast find us only when we announce ourselves. -->
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
      <!-- ROS matches types by name, and Fast DDS 3.2 can crash as it looks a type up. -->
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.type_propagation</name><value>registration_only</value></property>
        </properties>
      </propertiesPolicy>
      <userTransports>
        <transport_id>ffmodel_memory</transport_id>
        <transport_id>ffmodel_loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
