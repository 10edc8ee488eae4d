package wekaca;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.WekaException;

/** A fitted estimator. Java owns its bytes, so that WEKA can copy and save it; workers only cache it. */
public final class Model implements Serializable {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  /** The model kind. */
  private final String automaton;
  /** The key in a worker's model cache. */
  private final byte[] key;
  private final byte[] bytes;
  private final String description;
  /** The output names: a classifier's classes, or a filter's features. */
  private final String[] columns;

  private Model(String modelKind, Channel fitReply) throws IOException {
    automaton = modelKind;
    key = fitReply.readBytes();
    bytes = fitReply.readBytes();
    description = fitReply.readText();
    columns = fitReply.readText().split("\0", -1);
  }

  /** Fits an estimator in a worker. Returns null if {@code data} has no {@link TrainingRows}. */
  public static Model fitModel(String modelKind, Map<String, Object> parameters, Layout layout, Instances data)
      throws WekaException, InterruptedException {
    TrainingRows training = new TrainingRows(data);
    if (training.rows.isEmpty()) {
      return null;
    }
    Map<String, Object> header = new HashMap<>(layout.buildHeader(data, training.rows));
    header.put("classes", Arrays.asList(InstancesConverter.getLabels(data.classAttribute())));
    MessagePart inputs = layout.encodeInputs(training.rows);
    return WorkerPool.runWithWorker(modelKind, worker -> {
      // A liveness check: after this reply, the pool attributes a crash to the fit and does not retry it.
      worker.sendWarmUp(modelKind);
      worker.sendRequest(modelKind, MessageKind.FIT, MessagePart.encodeText(modelKind),
          MessagePart.encodeJson(parameters), MessagePart.encodeJson(header), inputs, training.labels,
          training.weights);
      return new Model(modelKind, worker.channel);
    });
  }

  /** Returns a classifier's probabilities or a filter's features, in the order of {@link #getOutputNames}. */
  public double[][] predictRows(Layout layout, List<Instance> rows) throws WekaException, InterruptedException {
    if (rows.isEmpty()) {
      return new double[0][];
    }
    MessagePart cacheKey = MessagePart.wrapBytes(key);
    MessagePart inputs = layout.encodeInputs(rows);
    return WorkerPool.runWithWorker(automaton, worker -> {
      if (worker.sendRequest(automaton, MessageKind.PREDICT, cacheKey, inputs) == MessageKind.CACHE_MISS) {
        worker.sendRequest(automaton, MessageKind.LOAD, cacheKey, MessagePart.wrapBytes(bytes));
        worker.sendRequest(automaton, MessageKind.PREDICT, cacheKey, inputs);
      }
      return worker.channel.readMatrix(rows.size(), columns.length);
    });
  }

  public List<String> getOutputNames() {
    return Arrays.asList(columns.clone());
  }

  /** Returns the model in the file format of {@code weka_ca.load_model}. */
  public byte[] copyBytes() {
    return bytes.clone();
  }

  @Override
  public String toString() {
    return description;
  }
}
