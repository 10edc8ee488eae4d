package wekaca;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.WekaException;

/** The layout of an image table: a path attribute and an optional group attribute. */
public final class ImageLayout extends Layout {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;
  private static final String DEFAULT_GROUP_ATTRIBUTE = "group";

  /** The base directory of relative paths. */
  private final File folder;
  private final int pathIndex;
  /** -1 if there is no group attribute. */
  private final int groupIndex;

  private ImageLayout(File baseDirectory, int pathIndex, int groupIndex) {
    this.folder = baseDirectory;
    this.pathIndex = pathIndex;
    this.groupIndex = groupIndex;
  }

  /** Takes the paths from the first string attribute or, if there is none, from the first nominal one. */
  public static ImageLayout inferLayout(Instances data, ImageOptions options) throws WekaException {
    Attribute group = data.attribute(options.group.isEmpty() ? DEFAULT_GROUP_ATTRIBUTE : options.group);
    if (group == data.classAttribute()) {
      group = null;
    }
    if (group == null && !options.group.isEmpty()) {
      throw new WekaException("Option -group must name a non-class attribute, got '" + options.group + "'");
    }
    for (int type : new int[] {Attribute.STRING, Attribute.NOMINAL}) {
      for (Attribute attribute : Collections.list(data.enumerateAttributes())) {
        if (attribute.type() == type && attribute != group) {
          return new ImageLayout(options.folder, attribute.index(), group == null ? -1 : group.index());
        }
      }
    }
    throw new WekaException("DeepCA requires a string attribute that contains the image paths");
  }

  /** Returns a copy that resolves relative paths against {@code baseDirectory}. */
  public ImageLayout replaceBaseDirectory(File baseDirectory) {
    return new ImageLayout(baseDirectory, pathIndex, groupIndex);
  }

  @Override
  Map<String, Object> buildHeader(Instances data, List<Instance> rows) {
    return Collections.singletonMap("groups", groupIndex < 0 ? null : readGroups(rows));
  }

  @Override
  MessagePart encodeInputs(List<Instance> rows) throws WekaException {
    List<String> paths = new ArrayList<>();
    for (Instance row : rows) {
      if (row.isMissing(pathIndex)) {
        throw new WekaException(
            "The image path attribute '" + row.attribute(pathIndex).name() + "' has a missing value");
      }
      File path = new File(row.stringValue(pathIndex));
      paths.add((path.isAbsolute() ? path : new File(folder, path.getPath())).getAbsolutePath());
    }
    return MessagePart.encodeJson(paths);
  }

  private List<String> readGroups(List<Instance> rows) {
    List<String> groups = new ArrayList<>();
    for (Instance row : rows) {
      if (row.isMissing(groupIndex)) {
        groups.add("? " + groups.size()); // A row with a missing group forms a singleton group.
      } else {
        boolean isNumeric = row.attribute(groupIndex).isNumeric();
        groups.add(isNumeric ? Double.toString(row.value(groupIndex)) : row.stringValue(groupIndex));
      }
    }
    return groups;
  }
}
