package io.freshstats.testing;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import io.freshstats.FreshStatsMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A running metastore as an operator's monitoring sees it. */
public final class Jmx {
  private final MBeanServerConnection server;

  @SuppressWarnings("BanJNDI") // The address is that of a process which the test started.
  Jmx(long processId) {
    try {
      VirtualMachine machine = VirtualMachine.attach(Long.toString(processId));
      String address = machine.startLocalManagementAgent();
      machine.detach();
      // Tests kill servers, which the connection need not complain about.
      Map<String, Long> quiet = Map.of("jmx.remote.x.client.connection.check.period", 0L);
      server =
          JMXConnectorFactory.connect(new JMXServiceURL(address), quiet).getMBeanServerConnection();
    } catch (IOException | AttachNotSupportedException e) {
      throw new IllegalStateException(e);
    }
  }

  public FreshStatsMXBean freshStats() {
    return proxy("io.freshstats:type=FreshStats", FreshStatsMXBean.class);
  }

  public long outcome(String name) {
    return Objects.requireNonNull(freshStats().getOutcomes().get(name), name);
  }

  public List<String> ourThreads() {
    ThreadMXBean threads = proxy(ManagementFactory.THREAD_MXBEAN_NAME, ThreadMXBean.class);
    return Arrays.stream(threads.getThreadInfo(threads.getAllThreadIds()))
        .filter(Objects::nonNull)
        .map(ThreadInfo::getThreadName)
        .filter(name -> name.startsWith("freshstats-"))
        .toList();
  }

  /** The heap that is in use after a full collection. */
  public long liveHeapBytes() {
    MemoryMXBean memory = proxy(ManagementFactory.MEMORY_MXBEAN_NAME, MemoryMXBean.class);
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }

  private <T> T proxy(String name, Class<T> type) {
    try {
      return JMX.newMXBeanProxy(server, new ObjectName(name), type);
    } catch (JMException e) {
      throw new IllegalStateException(e);
    }
  }
}
