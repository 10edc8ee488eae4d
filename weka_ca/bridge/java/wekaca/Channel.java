package wekaca;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** The Java side of {@code weka_ca.bridge.protocol}. Matrices are streamed through fixed-size buffers. */
final class Channel {
  private static final int MAX_PARTS = 8;
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;
  private static final int BUFFER_BYTES = 1 << 16;

  private final InputStream input;
  private final OutputStream output;
  private final ByteBuffer readBuffer = ByteBuffer.allocate(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private final ByteBuffer writeBuffer = ByteBuffer.allocate(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private long[] partSizes;
  private int nextPartIndex;

  Channel(InputStream input, OutputStream output) {
    this.input = input;
    this.output = output;
    readBuffer.limit(0);
  }

  void writeMessage(MessageKind kind, MessagePart... parts) throws IOException {
    writeBuffer.putInt(kind.ordinal()).putInt(parts.length);
    for (MessagePart part : parts) {
      writeBuffer.putLong(part.byteCount);
    }
    for (MessagePart part : parts) {
      part.writer.writeContent(this);
    }
    drainWriteBuffer();
    output.flush();
  }

  void writeDouble(double value) throws IOException {
    if (writeBuffer.remaining() < Double.BYTES) {
      drainWriteBuffer();
    }
    writeBuffer.putDouble(value);
  }

  void writeBytes(byte[] bytes) throws IOException {
    for (int offset = 0; offset < bytes.length; ) {
      if (!writeBuffer.hasRemaining()) {
        drainWriteBuffer();
      }
      int count = Math.min(writeBuffer.remaining(), bytes.length - offset);
      writeBuffer.put(bytes, offset, count);
      offset += count;
    }
  }

  /** Reads a message's kind and part sizes. The caller must then read each part, in order. */
  MessageKind readMessageHeader() throws IOException {
    fillReadBuffer(2 * Integer.BYTES);
    int kindIndex = readBuffer.getInt();
    int partCount = readBuffer.getInt();
    if (kindIndex < 0 || kindIndex >= MessageKind.values().length || partCount < 0 || partCount > MAX_PARTS) {
      throw new IOException("the reply is malformed: kind " + kindIndex + " with " + partCount + " parts");
    }
    fillReadBuffer(partCount * Long.BYTES);
    partSizes = new long[partCount];
    for (int index = 0; index < partCount; index++) {
      partSizes[index] = readBuffer.getLong();
    }
    nextPartIndex = 0;
    return MessageKind.values()[kindIndex];
  }

  byte[] readBytes() throws IOException {
    long size = beginPart();
    if (size < 0 || size > MAX_ARRAY_LENGTH) {
      throw new IOException("a reply part of " + size + " bytes exceeds Java's array limit of 2 GB");
    }
    byte[] bytes = new byte[(int) size];
    for (int offset = 0; offset < size; ) {
      fillReadBuffer(1);
      int count = Math.min(readBuffer.remaining(), bytes.length - offset);
      readBuffer.get(bytes, offset, count);
      offset += count;
    }
    return bytes;
  }

  String readText() throws IOException {
    return new String(readBytes(), StandardCharsets.UTF_8);
  }

  long readLong() throws IOException {
    beginPart(Long.BYTES);
    fillReadBuffer(Long.BYTES);
    return readBuffer.getLong();
  }

  double[][] readMatrix(int rowCount, int columnCount) throws IOException {
    beginPart((long) rowCount * columnCount * Double.BYTES);
    double[][] matrix = new double[rowCount][];
    for (int row = 0; row < rowCount; row++) {
      matrix[row] = readRow(columnCount);
    }
    return matrix;
  }

  /** Reads one line of the text that precedes the first message. */
  String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    while (line.length() < BUFFER_BYTES) {
      fillReadBuffer(1);
      char character = (char) (readBuffer.get() & 0xff);
      if (character == '\n') {
        break;
      }
      line.append(character);
    }
    return line.toString();
  }

  private double[] readRow(int columnCount) throws IOException {
    double[] values = new double[columnCount];
    for (int offset = 0; offset < columnCount; ) {
      fillReadBuffer(Double.BYTES);
      int start = readBuffer.position();
      int count = Math.min(readBuffer.remaining() / Double.BYTES, columnCount - offset);
      for (int index = 0; index < count; index++) { // Absolute reads are faster than relative ones.
        values[offset + index] = readBuffer.getDouble(start + index * Double.BYTES);
      }
      readBuffer.position(start + count * Double.BYTES);
      offset += count;
    }
    return values;
  }

  /** Advances to the next part, and returns its size in bytes. */
  private long beginPart() throws IOException {
    if (nextPartIndex == partSizes.length) {
      throw new IOException("the reply has only " + partSizes.length + " parts");
    }
    return partSizes[nextPartIndex++];
  }

  private void beginPart(long expectedSize) throws IOException {
    long size = beginPart();
    if (size != expectedSize) {
      throw new IOException("a reply part has " + size + " bytes, expected " + expectedSize);
    }
  }

  private void fillReadBuffer(int minBytes) throws IOException {
    while (readBuffer.remaining() < minBytes) {
      readBuffer.compact();
      int count = input.read(readBuffer.array(), readBuffer.position(), readBuffer.remaining());
      if (count < 0) {
        throw new EOFException("the reply is truncated");
      }
      readBuffer.position(readBuffer.position() + count).flip();
    }
  }

  private void drainWriteBuffer() throws IOException {
    output.write(writeBuffer.array(), 0, writeBuffer.position());
    writeBuffer.clear();
  }
}
