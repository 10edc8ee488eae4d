package wekaca;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Properties;
import weka.core.WekaException;

/** This jar's version and its Python interpreter. Neither is stored in a model or an option. */
public final class Installation {
  static final String REINSTALL_HINT = "Run \"weka-ca install\" again and restart WEKA, or run \"weka-ca doctor\".";

  private Installation() {}

  public static String readVersion() {
    try (InputStream stream = Installation.class.getResourceAsStream("build.properties")) {
      Properties properties = new Properties();
      properties.load(stream);
      return properties.getProperty("version");
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Reads the system property that weka-ca sets when it starts a JVM, or else the file beside the jar. */
  static String findInterpreter() throws WekaException {
    String interpreter = System.getProperty("wekaca.python");
    if (interpreter != null) {
      return interpreter;
    }
    try {
      File jar = new File(Installation.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      byte[] content = Files.readAllBytes(jar.toPath().resolveSibling("python.txt"));
      return new String(content, StandardCharsets.UTF_8).trim();
    } catch (IOException | URISyntaxException error) {
      throw new WekaException("Cannot read the Python interpreter's path from python.txt. " + REINSTALL_HINT, error);
    }
  }
}
