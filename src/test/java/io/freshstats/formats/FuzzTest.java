package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.formats.io.Source;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What must hold for every parser. The mutations are seeded; {@link Fuzzer} searches further. */
class FuzzTest {
  private static final int ROUNDS = Integer.getInteger("freshstats.fuzz.rounds", 600);
  private static final byte[] EDGES = {0, 1, 0x7F, (byte) 0x80, (byte) 0xFF, '\n', '\r', '"'};

  @ParameterizedTest
  @EnumSource
  void damagedFilesAreCountedOrRefused(FuzzTarget target) throws IOException {
    Random random = new Random(1);
    List<byte[]> seeds = target.seeds();
    for (byte[] seed : seeds) {
      assertThat(target.check(seed)).isPresent();
    }
    for (int round = 0; round < ROUNDS; round++) {
      byte[] file = mutate(seeds.get(random.nextInt(seeds.size())), random);
      assertThatCode(() -> target.check(file)).as("round %d", round).doesNotThrowAnyException();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFailedReadPassesThroughAsItIs(FuzzTarget target) throws IOException {
    for (byte[] seed : target.seeds()) {
      for (int readable : new int[] {0, 2, seed.length / 2, seed.length - 1}) {
        // The type that decompressors also throw for bad bytes.
        IOException failure = new EOFException("connection reset");
        Source file = new FailingSource(target.fileName(), seed, readable, failure);
        try {
          long rows = target.format().countRows(file);
          throw new AssertionError("counted " + rows + " in " + readable + " bytes");
        } catch (IOException e) {
          assertThat(e).isSameAs(failure);
        }
        assertThatThrownBy(() -> target.format().summarize(file)).isSameAs(failure);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void anEmptyFileIsNotRead(FuzzTarget target) throws IOException {
    MemorySource file = new MemorySource("part", new byte[0]);
    assertThat(target.format().countRows(file)).isZero();
    assertThat(file.requests()).isZero();
  }

  @Test
  void aFileThatShrankIsWorthAnotherTry() {
    Source file = new FailingSource("part", "a\nb\nc\n".getBytes(UTF_8), 4, null);
    assertThatThrownBy(() -> Tables.hiveText().countRows(file)).isInstanceOf(EOFException.class);
  }

  private static byte[] mutate(byte[] seed, Random random) {
    byte[] file = seed.clone();
    for (int left = 1 + random.nextInt(3); left > 0 && file.length > 0; left--) {
      int at = random.nextInt(file.length);
      int end = Math.min(file.length, at + 1 + random.nextInt(10));
      switch (random.nextInt(4)) {
        case 0 -> file[at] ^= (byte) (1 << random.nextInt(8));
        case 1 -> file[at] = (byte) random.nextInt();
        case 2 -> Arrays.fill(file, at, end, EDGES[random.nextInt(EDGES.length)]);
        default ->
            file =
                Writers.concatenate(
                    Arrays.copyOf(file, at),
                    Arrays.copyOfRange(file, random.nextInt(end), file.length));
      }
    }
    return file;
  }
}
