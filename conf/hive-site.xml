<?xml version="1.0" encoding="UTF-8"?>
<!--
  Merge this into the metastore's hive-site.xml or metastore-site.xml. Only the first property
  is needed. Those after the second show their defaults, and docs/settings.md lists the rest. If your files
  spell a list of listeners without "hive.", append to that one: it overrides the other.
-->
<configuration>
  <!-- If you already have listeners, append this one after a comma. -->
  <property>
    <name>hive.metastore.event.listeners</name>
    <value>io.freshstats.FreshStatsListener</value>
  </property>

  <!--
    The listener above attaches this one at its first event. Listing it protects the time before that.
    If you already have pre-event listeners, such as an authorizer, keep them and put this last.
  -->
  <property>
    <name>hive.metastore.pre.event.listeners</name>
    <value>io.freshstats.FreshStatsPreListener</value>
  </property>

  <!-- With false, only databases whose property freshstats.enabled is true get statistics. -->
  <property>
    <name>hive.freshstats.enabled.by.default</name>
    <value>true</value>
  </property>

  <!-- True logs what would be written, and writes nothing. -->
  <property>
    <name>hive.freshstats.dry.run</name>
    <value>false</value>
  </property>

  <!-- How long a table's create, alter or read may wait for its statistics. 0 never waits. -->
  <property>
    <name>hive.freshstats.wait</name>
    <value>1s</value>
  </property>

  <!-- False writes sizes only, and opens no file. -->
  <property>
    <name>hive.freshstats.rows</name>
    <value>true</value>
  </property>

  <!-- Comma-separated patterns with * and ?, for example: sales,dim_* -->
  <property>
    <name>hive.freshstats.databases.include</name>
    <value>*</value>
  </property>

  <!-- Tables to leave alone, for example: tmp_*,sales.staging_* -->
  <property>
    <name>hive.freshstats.tables.exclude</name>
    <value></value>
  </property>

  <!-- If set, only files below these are read, for example: s3a://lake/warehouse,hdfs://main/data -->
  <property>
    <name>hive.freshstats.paths</name>
    <value></value>
  </property>

  <!-- The longest that a write by path goes unnoticed in a table that no read checks. -->
  <property>
    <name>hive.freshstats.sweep.period</name>
    <value>6h</value>
  </property>
</configuration>
