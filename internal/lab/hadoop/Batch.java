import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Runs Hadoop's command-line tools in one JVM, and stops at the first that fails.
 * Each line of the input is a class and its arguments, apart by tabs.
 */
public class Batch {
  public static void main(String[] none) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split("\t");
      YarnConfiguration conf = new YarnConfiguration(new HdfsConfiguration());
      Tool tool = words[0].endsWith(".RouterAdmin")
          ? new org.apache.hadoop.hdfs.tools.federation.RouterAdmin(conf)
          : (Tool) ReflectionUtils.newInstance(Class.forName(words[0]), conf);
      if (ToolRunner.run(conf, tool, Arrays.copyOfRange(words, 1, words.length)) != 0) {
        System.err.println("failed: " + line);
        System.exit(1);
      }
    }
    System.exit(0);
  }
}
