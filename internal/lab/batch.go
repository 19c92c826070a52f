package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Release says which Hadoop to run.
type Release struct {
	// Version is HadoopVersion if it is empty.
	Version string
	// Audit puts the server's audit log into its log.
	Audit bool
}

func (r Release) install(ctx context.Context) (*Hadoop, error) {
	return InstallHadoop(ctx, cmp.Or(r.Version, HadoopVersion))
}

// Tools runs commands such as {"hdfs", "dfs", "-ls", "/"} with Hadoop's own
// classes, as the superuser, and returns what they print. All share one JVM,
// whose start is most of a command's time.
func (l *Lab) Tools(ctx context.Context, release Release, h *HDFS, y *YARN, commands ...[]string) (string, error) {
	hadoop, err := release.install(ctx)
	if err != nil {
		return "", err
	}
	dir, err := l.Mkdir("tools")
	if err == nil {
		err = WriteConf(dir, h, y)
	}
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, words := range commands {
		known := scripts[words[0]]
		class := known[slices.IndexFunc(known, func(command [2]string) bool { return command[0] == words[1] })][1]
		lines.WriteString(class + "\t" + strings.Join(words[2:], "\t") + "\n")
	}
	cmd := exec.CommandContext(ctx, hadoop.Java, append(hadoop.JavaArgs(dir), "Batch")...)
	cmd.Stdin, cmd.Env = strings.NewReader(lines.String()), append(os.Environ(), "HADOOP_USER_NAME="+Superuser)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out[max(0, len(out)-3000):])
	}
	return string(out), nil
}
