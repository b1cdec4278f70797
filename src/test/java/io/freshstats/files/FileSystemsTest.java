package io.freshstats.files;

import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;

import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.Test;
import org.mockito.ArgumentMatchers;
import org.mockito.InOrder;

class FileSystemsTest {
  /** HDFS's client renews a ticket by itself, so a real cluster cannot show that we do. */
  @Test
  void theKerberosTicketIsRenewedBeforeEachUse() throws Exception {
    UserGroupInformation user = mock(UserGroupInformation.class);
    FileSystems fileSystems = new FileSystems(new Configuration(false), user);
    InOrder calls = inOrder(user);

    for (int use = 0; use < 2; use++) {
      fileSystems.use(new Path("file:/t"), fileSystem -> true);

      calls.verify(user).checkTGTAndReloginFromKeytab();
      calls.verify(user).doAs(ArgumentMatchers.<PrivilegedExceptionAction<Boolean>>any());
    }
  }
}
