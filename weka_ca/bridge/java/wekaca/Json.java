package wekaca;

import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/** A JSON writer. WEKA's own does not escape every string correctly. */
final class Json {
  private Json() {}

  static String formatValue(Object value) {
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return String.valueOf(value);
    }
    if (value instanceof Map) {
      return ((Map<?, ?>) value).entrySet().stream()
          .map(entry -> formatValue(entry.getKey()) + ":" + formatValue(entry.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    if (value instanceof Collection) {
      return ((Collection<?>) value).stream().map(Json::formatValue).collect(Collectors.joining(",", "[", "]"));
    }
    return quoteString(value.toString());
  }

  private static String quoteString(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char character : text.toCharArray()) {
      if (character < ' ' || character == '"' || character == '\\') {
        quoted.append(String.format("\\u%04x", (int) character));
      } else {
        quoted.append(character);
      }
    }
    return quoted.append('"').toString();
  }
}
