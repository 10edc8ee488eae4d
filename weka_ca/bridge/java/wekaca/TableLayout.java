package wekaca;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.WekaException;

/** The layout of a table: every column except the class and the group, encoded as in {@code weka_ca.schema}. */
final class TableLayout extends Layout {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  /** The number of attributes, including the class. */
  private final int width;
  private final int classIndex;
  /** Null if there is no group attribute. */
  private final Integer groupIndex;

  /** {@code groupName} is empty if there is no group attribute. */
  TableLayout(Instances data, String groupName) throws WekaException {
    width = data.numAttributes();
    classIndex = data.classIndex();
    Attribute group = groupName.isEmpty() ? null : data.attribute(groupName);
    if (!groupName.isEmpty() && (group == null || group.index() == classIndex)) {
      throw new WekaException("Option -group must name a non-class attribute, got '" + groupName + "'");
    }
    if (group != null && width == 2) {
      throw new WekaException("Option -group names the only attribute, '" + groupName + "', so no feature is left");
    }
    for (Attribute attribute : Collections.list(data.enumerateAttributes())) {
      if (attribute.isString() && attribute != group) {
        throw new WekaException("Cannot handle the string attribute '" + attribute.name() + "'; remove it");
      }
    }
    groupIndex = group == null ? null : group.index();
  }

  @Override
  Map<String, Object> buildHeader(Instances data, List<Instance> rows) {
    List<Object> attributes = new ArrayList<>();
    for (Attribute attribute : Collections.list(data.enumerateAttributes())) {
      if (!Objects.equals(groupIndex, attribute.index())) {
        List<String> labels = attribute.isNumeric() ? null : Arrays.asList(InstancesConverter.getLabels(attribute));
        attributes.add(Arrays.asList(attribute.name(), labels));
      }
    }
    boolean hasGroups = rows.stream().anyMatch(row -> readGroup(row) != null);
    Map<String, Object> header = new HashMap<>();
    header.put("attributes", attributes);
    header.put("groups", hasGroups ? rows.stream().map(this::readGroup).collect(Collectors.toList()) : null);
    return header;
  }

  @Override
  MessagePart encodeInputs(List<Instance> rows) {
    return MessagePart.encodeRows(rows, width, classIndex, groupIndex == null ? -1 : groupIndex);
  }

  /** Returns null if the row has no group. */
  private Object readGroup(Instance row) {
    if (groupIndex == null) {
      return row instanceof GroupedInstance ? ((GroupedInstance) row).group : null;
    }
    if (row.isMissing(groupIndex)) {
      return null;
    }
    return row.attribute(groupIndex).isNumeric() ? row.value(groupIndex) : row.stringValue(groupIndex);
  }
}
