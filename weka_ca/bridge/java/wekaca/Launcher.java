package wekaca;

import java.util.Arrays;
import java.util.List;
import weka.Run;
import weka.core.PluginManager;
import weka.core.WekaPackageManager;

/** Runs one of WEKA's main classes with the automata registered, without an installed package. */
public final class Launcher {
  private Launcher() {}

  /** Takes the automata's comma-separated class names, the main class, and that class's arguments. */
  public static void main(String[] arguments) throws Exception {
    String mainClass = arguments[1];
    String[] programArguments = Arrays.copyOfRange(arguments, 2, arguments.length);
    if (mainClass.equals(Run.class.getName())) {
      System.exit(runCommandLine(programArguments));
    }
    registerClassifiers(arguments[0].split(","));
    Class.forName(mainClass).getMethod("main", String[].class).invoke(null, (Object) programArguments);
  }

  /** Returns the exit status that {@code weka.Run} does not set. */
  private static int runCommandLine(String[] arguments) {
    List<String> argumentList = Arrays.asList(arguments);
    boolean isHelpRequested = argumentList.contains("-h") || argumentList.contains("-help");
    FailureDetectingStream errorStream = new FailureDetectingStream(System.err, isHelpRequested);
    System.setErr(errorStream);
    Run.main(arguments);
    return errorStream.hasFailed() ? 1 : 0;
  }

  /** Adds the classifiers to WEKA's class choosers, and warms up one worker while the GUI opens. */
  private static void registerClassifiers(String[] classNames) {
    WekaPackageManager.loadPackages(false);
    String[] modelKinds = new String[classNames.length];
    for (int index = 0; index < classNames.length; index++) {
      PluginManager.addPlugin("weka.classifiers.Classifier", classNames[index], classNames[index]);
      modelKinds[index] = classNames[index].substring(classNames[index].lastIndexOf('.') + 1);
    }
    WorkerPool.warmUpWorkers(modelKinds, 1);
  }
}
