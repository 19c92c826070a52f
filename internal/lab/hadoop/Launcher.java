import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.federation.router.DFSRouter;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Starts the named Hadoop servers in one JVM, with the site files on the class path. */
public class Launcher {
  public static void main(String[] servers) {
    DefaultMetricsSystem.setMiniClusterMode(true);
    try {
      for (String server : servers) {
        start(server);
      }
      Thread.currentThread().join();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void start(String server) throws Exception {
    String[] none = {};
    switch (server) {
      case "namenode":
        if (!new File("name").exists()) {
          NameNode.format(new HdfsConfiguration());
        }
        NameNode.createNameNode(none, new HdfsConfiguration());
        break;
      case "datanode":
        DataNode.createDataNode(none, new HdfsConfiguration());
        break;
      case "router":
        DFSRouter.main(none);
        break;
      case "resourcemanager":
        ResourceManager.main(none);
        break;
      case "nodemanager":
        NodeManager.main(none);
        break;
      default:
        throw new IllegalArgumentException(server);
    }
  }
}
