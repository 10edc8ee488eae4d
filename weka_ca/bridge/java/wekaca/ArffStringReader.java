package wekaca;

import java.io.Reader;
import java.nio.charset.StandardCharsets;

/** An in-memory reader for WEKA's ARFF parser, which reads single characters and misreports line numbers. */
public final class ArffStringReader extends Reader {
  private final String text;
  private int offset;

  /** Takes bytes, because JPype converts them far faster than a long string. */
  public ArffStringReader(byte[] utf8) {
    text = new String(utf8, StandardCharsets.UTF_8);
  }

  /** Unsynchronised, because a lock per character would cost more than the parsing. */
  @Override
  public int read() {
    return offset < text.length() ? text.charAt(offset++) : -1;
  }

  @Override
  public int read(char[] buffer, int bufferOffset, int length) {
    int count = Math.min(length, text.length() - offset);
    text.getChars(offset, offset + count, buffer, bufferOffset);
    offset += count;
    return count == 0 && length > 0 ? -1 : count;
  }

  @Override
  public void close() {}

  /** Returns the one-based line number of the last character read. */
  public long getLineNumber() {
    return 1 + text.chars().limit(Math.max(0, offset - 1)).filter(character -> character == '\n').count();
  }
}
