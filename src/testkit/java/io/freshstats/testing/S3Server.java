package io.freshstats.testing;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** SeaweedFS on loopback, with the one bucket {@code lake}. */
public final class S3Server implements AutoCloseable {
  public static final String BUCKET = "s3a://lake";

  private static final String IDENTITIES =
      """
      {"identities": [
        {"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]},
        {"name": "metastore", "actions": ["Admin", "Read", "Write", "List"],
         "credentials": [{"accessKey": "test-key", "secretKey": "test-secret"}]}]}
      """;

  private final int port = Child.freePort();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Child child;

  public S3Server(Path directory) throws IOException {
    List<String> command =
        new ArrayList<>(List.of(Needs.program("weed").toString(), "server", "-s3"));
    command.addAll(
        List.of(
            "-dir=" + directory,
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=20",
            "-s3.config=" + Files.writeString(directory.resolve("identities.json"), IDENTITIES),
            "-s3.port=" + port,
            "-s3.port.iceberg=0",
            "-s3.localSocket=s3.socket",
            "-filer.localSocket=filer.socket",
            "-s3.port.grpc=" + Child.freePort()));
    for (String part : List.of("master", "volume", "filer")) {
      command.add("-" + part + ".port=" + Child.freePort());
      command.add("-" + part + ".port.grpc=" + Child.freePort());
    }
    child =
        Child.start(
            new ProcessBuilder(command).directory(directory.toFile()), directory.resolve("s3.log"));
    child.awaitReady(() -> Child.listens(port) && put("", "") && put("/ready", "yes"));
  }

  /** Writes an object of ten bytes a row. */
  public void writeRows(String key, int rows) {
    if (!put("/" + key.replace("=", "%3D"), "some text\n".repeat(rows))) {
      throw new IllegalStateException("Could not write " + key + ":\n" + child.logTail());
    }
  }

  private boolean put(String path, String content) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(endpoint() + "/lake" + path))
            .PUT(HttpRequest.BodyPublishers.ofString(content))
            .build();
    int status =
        http.sendAsync(request, HttpResponse.BodyHandlers.discarding()).join().statusCode();
    boolean bucketExists = path.isEmpty() && status == 409;
    return status == 200 || bucketExists;
  }

  private String endpoint() {
    return "http://127.0.0.1:" + port;
  }

  /** Fixed keys, region and endpoint, so that the client asks no other address. */
  public Map<String, String> settings() {
    return Map.of(
        "fs.s3a.endpoint", endpoint(),
        "fs.s3a.endpoint.region", "us-east-1",
        "fs.s3a.path.style.access", "true",
        "fs.s3a.connection.ssl.enabled", "false",
        "fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key", "test-key",
        "fs.s3a.secret.key", "test-secret");
  }

  @Override
  public void close() {
    child.close();
  }
}
