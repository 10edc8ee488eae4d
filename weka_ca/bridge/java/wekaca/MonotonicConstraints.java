package wekaca;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The value of {@code -monotonic-cst}, such as {@code income=1,debt=-1}. Null means no constraints. */
public final class MonotonicConstraints {
  // The name is matched lazily, so it may contain commas and equals signs.
  private static final Pattern ENTRY = Pattern.compile("\\G(.+?)\\s*=\\s*([+-]?\\d)\\s*(?:,\\s*|$)");

  private MonotonicConstraints() {}

  /** Returns the direction by attribute name. Python validates both. */
  public static Map<String, Integer> parseConstraints(String text) {
    if (text == null) {
      return null;
    }
    Map<String, Integer> constraints = new LinkedHashMap<>();
    Matcher matcher = ENTRY.matcher(text);
    for (int end = 0; end < text.length(); end = matcher.end()) {
      if (!matcher.find() || constraints.put(matcher.group(1), Integer.valueOf(matcher.group(2))) != null) {
        throw new IllegalArgumentException(
            "Option -monotonic-cst must list distinct attributes as in income=1,debt=-1, got '" + text + "'");
      }
    }
    return constraints;
  }

  /** Returns {@code text} without the entries of {@code attributeNames}. */
  public static String removeConstraints(String text, Collection<String> attributeNames) {
    if (text == null) {
      return null;
    }
    String remaining = parseConstraints(text).entrySet().stream()
        .filter(entry -> !attributeNames.contains(entry.getKey()))
        .map(entry -> entry.getKey() + "=" + entry.getValue())
        .collect(Collectors.joining(","));
    return remaining.isEmpty() ? null : remaining;
  }
}
