package wekaca;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import weka.core.Instance;

/** One part of a request. It is streamed from its source, so a table is never copied. */
final class MessagePart {
  interface ContentWriter {
    void writeContent(Channel channel) throws IOException;
  }

  final long byteCount;
  final ContentWriter writer;

  private MessagePart(long byteCount, ContentWriter writer) {
    this.byteCount = byteCount;
    this.writer = writer;
  }

  static MessagePart wrapBytes(byte[] bytes) {
    return new MessagePart(bytes.length, channel -> channel.writeBytes(bytes));
  }

  static MessagePart encodeText(String text) {
    return wrapBytes(text.getBytes(StandardCharsets.UTF_8));
  }

  static MessagePart encodeJson(Object value) {
    return encodeText(Json.formatValue(value));
  }

  /** Encodes the first {@code count} elements of {@code values}. */
  static MessagePart encodeDoubles(double[] values, int count) {
    return new MessagePart((long) count * Double.BYTES, channel -> {
      for (int index = 0; index < count; index++) {
        channel.writeDouble(values[index]);
      }
    });
  }

  /** Encodes {@code rows} as a matrix without the class column and, unless it is -1, the group column. */
  static MessagePart encodeRows(List<Instance> rows, int attributeCount, int classIndex, int groupIndex) {
    int columnCount = attributeCount - (groupIndex < 0 ? 1 : 2);
    return new MessagePart((long) rows.size() * columnCount * Double.BYTES, channel -> {
      for (Instance row : rows) {
        writeRow(channel, row, attributeCount, classIndex, groupIndex);
      }
    });
  }

  private static void writeRow(Channel channel, Instance row, int attributeCount, int classIndex, int groupIndex)
      throws IOException {
    if (row.numAttributes() != attributeCount) {
      throw new IllegalArgumentException(
          "The model was trained on " + attributeCount + " attributes, but a row has " + row.numAttributes());
    }
    // valueSparse reads the stored values, whose indices are column indices only if the row stores them all.
    double[] densifiedValues = row.numValues() < attributeCount ? row.toDoubleArray() : null;
    for (int column = 0; column < attributeCount; column++) {
      if (column != classIndex && column != groupIndex) {
        channel.writeDouble(densifiedValues == null ? row.valueSparse(column) : densifiedValues[column]);
      }
    }
  }
}
