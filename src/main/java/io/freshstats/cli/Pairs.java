package io.freshstats.cli;

import java.util.List;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * Consumes an option's values for as long as they look like {@code KEY=VALUE}, so that a positional
 * argument such as a table's name can follow them.
 */
final class Pairs implements CommandLine.IParameterConsumer {
  @Override
  public void consumeParameters(
      Stack<String> rest, CommandLine.Model.ArgSpec option, CommandSpec command) {
    if (rest.isEmpty()) {
      throw new ParameterException(command.commandLine(), "Missing " + option.paramLabel());
    }
    List<String> values = option.getValue();
    do {
      values.add(rest.pop());
    } while (!rest.isEmpty() && rest.peek().matches("(?s)[^-/][^/]*=.*"));
  }
}
