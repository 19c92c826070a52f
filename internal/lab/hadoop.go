package lab

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"lakeform.local/lakeform/internal/hadoop/site"
)

// HadoopVersion is what the lab runs, unless a test asks for another.
const HadoopVersion = "3.4.2"

//go:embed hadoop
var hadoopFiles embed.FS

// Hadoop is the installed jars, and a Java to run them.
type Hadoop struct {
	Java      string
	ClassPath string
}

// InstallHadoop resolves Hadoop from Maven Central into the cache, once.
func InstallHadoop(ctx context.Context, version string) (*Hadoop, error) {
	bin, err := jdk(ctx)
	if err != nil {
		return nil, err
	}
	files, _ := fs.Sub(hadoopFiles, "hadoop") // embedded above
	digest := sha256.New()
	for _, name := range []string{"pom.xml", "Launcher.java", "Batch.java", "log4j.properties"} {
		text, _ := fs.ReadFile(files, name)
		digest.Write(text)
	}
	dir, err := cached(fmt.Sprintf("hadoop-%s-%.4x", version, digest.Sum(nil)), func(dir string) error {
		mvn, err := Tool(ctx, "mvn")
		if err != nil {
			return err
		}
		err = os.CopyFS(dir, files)
		for _, app := range []string{"hdfs", "datanode", "router", "static"} {
			err = errors.Join(err, os.MkdirAll(filepath.Join(dir, "webapps", app), 0o755))
		}
		if err != nil {
			return err
		}
		resolve := exec.CommandContext(ctx, mvn, "--quiet", "--batch-mode", "-Dhadoop.version="+version,
			"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib")
		resolve.Dir, resolve.Env = dir, append(os.Environ(), "JAVA_HOME="+filepath.Dir(bin))
		// Java takes the home from the user database, which in a container may have none.
		if home, err := os.UserHomeDir(); err == nil {
			resolve.Env = append(resolve.Env, "MAVEN_OPTS=-Duser.home="+home+" "+os.Getenv("MAVEN_OPTS"))
		}
		if err := run(resolve); err != nil {
			return err
		}
		compile := exec.CommandContext(ctx, filepath.Join(bin, "javac"), "--release", "11", "-proc:none", "-cp", "lib/*", "Launcher.java", "Batch.java")
		compile.Dir = dir
		return run(compile)
	})
	return &Hadoop{Java: filepath.Join(bin, "java"), ClassPath: dir + ":" + filepath.Join(dir, "lib", "*")}, err
}

// JavaArgs are the JVM's arguments for a program whose site files are in confDir.
func (h *Hadoop) JavaArgs(confDir string) []string {
	return []string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms128m", "-Xmx1g", "-Djava.net.preferIPv4Stack=true", "-Daudit=WARN", "-Dfile.encoding=UTF-8",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", confDir + ":" + h.ClassPath,
	}
}

// jvm starts Hadoop servers in one JVM. files gives the site files for the
// JVM's own directory.
func (l *Lab) jvm(ctx context.Context, release Release, name string, servers []string, files func(dir string) map[string]site.Conf, ready func(context.Context) error) (*Daemon, error) {
	hadoop, err := release.install(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := l.Mkdir(name)
	if err != nil {
		return nil, err
	}
	// Redirects and node ids carry the machine's name, which must lead to loopback.
	hostname, err := os.Hostname()
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "hosts"), []byte("127.0.0.1 localhost "+hostname+"\n"), 0o644), site.Conf{
		"hadoop.tmp.dir":                           filepath.Join(dir, "tmp"),
		"hadoop.security.group.mapping":            "org.apache.hadoop.security.NullGroupsMapping",
		"hadoop.proxyuser." + Superuser + ".hosts": "127.0.0.1",
		"hadoop.proxyuser." + Superuser + ".users": "*",
	}.Write(filepath.Join(dir, "core-site.xml")))
	for file, conf := range files(dir) {
		err = errors.Join(err, conf.Write(filepath.Join(dir, file)))
	}
	if err != nil {
		return nil, err
	}
	return l.Run(ctx, dir, func() *exec.Cmd {
		args := append(hadoop.JavaArgs(dir), "-Djdk.net.hosts.file=hosts", "-Djava.io.tmpdir="+dir, "-Dhadoop.home.dir="+dir)
		if slices.Contains(servers, "resourcemanager") {
			args = append(args, "-Xms512m") // each mutation copies the configuration once for each queue
		}
		if release.Audit {
			args = append(args, "-Daudit=INFO")
		}
		cmd := exec.Command(hadoop.Java, slices.Concat(args, []string{"Launcher"}, servers)...)
		cmd.Env = append(os.Environ(), "HADOOP_USER_NAME="+Superuser, "JAVA_HOME="+filepath.Dir(filepath.Dir(hadoop.Java)))
		return cmd
	}, ready)
}

// Restart stops a Hadoop server, changes settings in one of its site files, and starts it.
func (d *Daemon) Restart(ctx context.Context, file string, settings site.Conf) error {
	d.Kill()
	conf, err := site.Load(d.Dir, file)
	if err == nil {
		err = merged(conf, settings).Write(filepath.Join(d.Dir, file))
	}
	if err != nil {
		return err
	}
	return d.Start(ctx)
}

func merged(confs ...site.Conf) site.Conf {
	all := site.Conf{}
	for _, conf := range confs {
		maps.Copy(all, conf)
	}
	return all
}
