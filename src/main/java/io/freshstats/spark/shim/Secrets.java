package io.freshstats.spark.shim;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The store's password, and its URL if that holds one, as some settings have them. */
final class Secrets {
  private final Map<String, String> bySetting = new HashMap<>();

  Secrets(Map<String, String> settings) {
    String password = Placeholders.reveal(settings.getOrDefault(StoreLogin.PASSWORD, ""));
    if (!password.isEmpty()) {
      bySetting.put(StoreLogin.PASSWORD, password);
    }
    String url = Placeholders.reveal(settings.getOrDefault(StoreLogin.URL, ""));
    if (StoreLogin.holdsSecret(url)) {
      bySetting.put(StoreLogin.URL, url);
    }
  }

  /**
   * Returns the entries that hold one of the secrets, with a placeholder in its place. Those are
   * the setting itself, and command lines that name the setting, such as {@code sun.java.command}.
   * Other entries are not searched, because a short password could match any text.
   */
  Map<String, String> replacements(Iterable<Map.Entry<String, String>> entries) {
    Map<String, String> replacements = new HashMap<>();
    for (Map.Entry<String, String> entry : entries) {
      String hidden = hide(entry.getKey(), entry.getValue());
      if (!hidden.equals(entry.getValue())) {
        replacements.put(entry.getKey(), hidden);
      }
    }
    return replacements;
  }

  private String hide(String key, String value) {
    if (value.equals(bySetting.get(key))) {
      return Placeholders.hide(value);
    }
    String hidden = value;
    for (Map.Entry<String, String> secret : bySetting.entrySet()) {
      for (String quote : Arrays.asList("", "\"", "'")) {
        String assignment = secret.getKey() + "=" + quote;
        hidden =
            hidden.replace(
                assignment + secret.getValue(), assignment + Placeholders.hide(secret.getValue()));
      }
    }
    return hidden;
  }

  /** Whether the text is nothing but one of the secrets. */
  boolean contains(String text) {
    return bySetting.containsValue(text);
  }
}
