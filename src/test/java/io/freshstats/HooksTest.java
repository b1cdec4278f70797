package io.freshstats;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.MetastoreConfig;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;

class HooksTest {
  /** An event of a metastore whose handler is not built as Hive's is. */
  public static final class ForeignEvent {
    public Object getHandler() {
      return new Object();
    }
  }

  private final Hooks hooks = new Hooks();
  private final Configuration configuration = new Configuration(false);

  @Test
  void theEventListenerIsAddedOnceToEachListThatCounts() {
    configuration.set("metastore.event.listeners", "their.Listener");

    hooks.preListenerBuilt(configuration);
    hooks.preListenerBuilt(configuration);

    assertThat(configuration.get("metastore.event.listeners"))
        .isEqualTo("their.Listener," + MetastoreConfig.LISTENER);
    assertThat(configuration.get(MetastoreConfig.LISTENERS)).isEqualTo(MetastoreConfig.LISTENER);
  }

  @Test
  void aListUnderHivesKeyIsNotOverridden() {
    configuration.set(MetastoreConfig.LISTENERS, "their.Listener");

    hooks.preListenerBuilt(configuration);

    assertThat(configuration.get("metastore.event.listeners")).isNull();
    assertThat(configuration.get(MetastoreConfig.LISTENERS))
        .isEqualTo("their.Listener," + MetastoreConfig.LISTENER);
  }

  @Test
  void aHandlerThatCannotBeAttachedToIsReportedAndFailsNothing() {
    hooks.preListenerBuilt(configuration);

    assertThat(hooks.attach(new ForeignEvent(), () -> null, Optional::empty)).isFalse();

    assertThat(hooks.hasPreListener()).isFalse();
    assertThat(hooks.failure().orElseThrow())
        .contains("alters are not protected", "has no field alterHandler");
  }
}
