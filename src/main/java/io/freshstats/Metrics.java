package io.freshstats;

import io.freshstats.support.Version;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.function.ToLongFunction;
import javax.management.JMException;
import javax.management.ObjectName;

/** Shows the service through JMX. While it is idle its values are 0. */
final class Metrics implements FreshStatsMXBean {
  private final Service service;

  private Metrics(Service service) {
    this.service = service;
  }

  static void register(Service service) throws JMException {
    ManagementFactory.getPlatformMBeanServer()
        .registerMBean(new Metrics(service), new ObjectName("io.freshstats:type=FreshStats"));
  }

  private long read(ToLongFunction<Components> metric) {
    return service.components().map(metric::applyAsLong).orElse(0L);
  }

  @Override
  public String getState() {
    return service.state();
  }

  @Override
  public String getVersion() {
    return Version.get();
  }

  @Override
  public boolean isEventListener() {
    return service.hooks().hasEventListener();
  }

  @Override
  public boolean isPreEventListener() {
    return service.hooks().hasPreListener();
  }

  @Override
  public boolean isActive() {
    return service.components().isPresent();
  }

  @Override
  public int getQueuedTables() {
    return (int) read(components -> components.queue.status().queuedTables);
  }

  @Override
  public int getQueuedPartitions() {
    return (int) read(components -> components.queue.status().queuedPartitions);
  }

  @Override
  public int getWatchedTables() {
    return (int) read(components -> components.queue.status().watchedTables);
  }

  @Override
  public int getFailingTables() {
    return (int) read(components -> components.queue.status().failingTables.size());
  }

  @Override
  public int getUnsizedTables() {
    return service.outcomes().tables.unsized().size();
  }

  @Override
  public int getGuardedTables() {
    return service.outcomes().tables.guarded();
  }

  @Override
  public int getColumnsBehindTables() {
    return service.outcomes().tables.behind.seconds().size();
  }

  @Override
  public long getColumnsBehindSeconds() {
    return service.outcomes().tables.behind.longestSeconds();
  }

  @Override
  public long getSecondsSinceSweep() {
    return read(components -> components.sweep.millisSinceEnd() / 1000);
  }

  @Override
  public long getLagMillis() {
    return read(components -> components.queue.status().lagMillis);
  }

  @Override
  public boolean isSweepRunning() {
    return service.components().filter(components -> components.sweep.isRunning()).isPresent();
  }

  @Override
  public long getSweepTablesDone() {
    return read(components -> components.sweep.tablesDone());
  }

  @Override
  public long getSweepTablesFound() {
    return read(components -> components.sweep.tablesFound());
  }

  @Override
  public long getSweepsCompleted() {
    return read(components -> components.sweep.completed());
  }

  @Override
  public long getListings() {
    return read(components -> components.measurer.metrics().listings());
  }

  @Override
  public long getFilesRead() {
    return read(components -> components.measurer.metrics().filesRead());
  }

  @Override
  public long getBytesRead() {
    return read(components -> components.measurer.metrics().bytesRead());
  }

  @Override
  public Map<String, Long> getOutcomes() {
    return service.outcomes().snapshot();
  }
}
