package io.freshstats.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Stands in for another PostgreSQL server. It notes each login that it is sent, and hangs up. */
public final class LoginRecorder implements AutoCloseable {
  private static final byte[] ASK_FOR_CLEAR_PASSWORD = {'R', 0, 0, 0, 8, 0, 0, 0, 3};

  private final ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
  private final BlockingQueue<String> received = new LinkedBlockingQueue<>();

  public LoginRecorder() throws IOException {
    Thread thread = new Thread(this::serve, "login-recorder");
    thread.setDaemon(true);
    thread.start();
  }

  public String url() {
    return "jdbc:postgresql://127.0.0.1:" + server.getLocalPort() + "/other?sslmode=disable";
  }

  /** Returns the messages since the last call, which hold the users and the passwords. */
  public String take() {
    List<String> messages = new ArrayList<>();
    received.drainTo(messages);
    return String.join("\n", messages);
  }

  private void serve() {
    while (!server.isClosed()) {
      try (Socket client = server.accept()) {
        DataInputStream in = new DataInputStream(client.getInputStream());
        record(in);
        client.getOutputStream().write(ASK_FOR_CLEAR_PASSWORD);
        if (in.read() == 'p') {
          record(in);
        }
      } catch (IOException closed) {
        // The client has given up, or the test has ended.
      }
    }
  }

  private void record(DataInputStream in) throws IOException {
    received.add(new String(in.readNBytes(in.readInt() - 4), UTF_8).replace('\0', ' '));
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
