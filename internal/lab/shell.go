package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The commands of the lab's hdfs and yarn scripts, and their classes.
var scripts = map[string][][2]string{
	"hdfs": {
		{"dfs", "org.apache.hadoop.fs.FsShell"},
		{"dfsadmin", "org.apache.hadoop.hdfs.tools.DFSAdmin"},
		{"dfsrouteradmin", "org.apache.hadoop.hdfs.tools.federation.RouterAdmin"},
		{"fsck", "org.apache.hadoop.hdfs.tools.DFSck"},
	},
	"yarn": {
		{"application|app", "org.apache.hadoop.yarn.client.cli.ApplicationCLI application"},
		{"node", "org.apache.hadoop.yarn.client.cli.NodeCLI"},
		{"queue", "org.apache.hadoop.yarn.client.cli.QueueCLI"},
		{"rmadmin", "org.apache.hadoop.yarn.client.cli.RMAdminCLI"},
		{"schedulerconf", "org.apache.hadoop.yarn.client.cli.SchedConfCLI"},
	},
}

// Shell writes the programs that a user of the lab needs, and returns the
// environment in which they reach it.
func (l *Lab) Shell(ctx context.Context, bin string, w *World) ([]string, error) {
	hadoop, err := InstallHadoop(ctx, HadoopVersion)
	if err != nil {
		return nil, err
	}
	dir, err := l.Mkdir("bin")
	if err != nil {
		return nil, err
	}
	for _, idc := range IDCs {
		err = errors.Join(err, WriteConf(filepath.Join(l.Dir, "conf."+idc), w.HDFS, w.YARN[idc]))
	}
	for name, commands := range scripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(l.script(hadoop, name, commands)), 0o755))
	}
	for _, name := range []string{"terraform", "tofu"} {
		path, toolErr := Tool(ctx, name)
		err = errors.Join(err, toolErr, os.Symlink(path, filepath.Join(dir, name)))
	}
	env, envErr := l.TerraformEnv(filepath.Join(bin, "terraform-provider-lakeform"))
	env = append(env, w.Server.Env(w.Server.Token)...)
	for _, idc := range IDCs {
		env = append(env, "LAB_YARN_"+strings.ToUpper(idc)+"="+w.YARN[idc].URL, "LAB_HDFS_"+strings.ToUpper(idc)+"=hdfs://"+w.HDFS.NameNodes[idc].RPC)
	}
	return append(env, "LAB_WEBHDFS="+w.HDFS.Routers[0].URL, "LAB_HADOOP_USER="+Superuser, "PATH="+bin+":"+dir+":"+os.Getenv("PATH")), errors.Join(err, envErr)
}

// script starts Hadoop's command classes, whose own scripts Maven Central lacks.
// LAB_IDC chooses the YARN cluster.
func (l *Lab) script(hadoop *Hadoop, name string, commands [][2]string) string {
	text, names := "#!/bin/sh\ncase \"$1\" in\n", []string{}
	for _, command := range commands {
		text, names = text+fmt.Sprintf("  %s) main=%q ;;\n", command[0], command[1]), append(names, command[0])
	}
	const hole = "CONF-DIR"
	java := strings.Replace(shellWords(append([]string{hadoop.Java}, hadoop.JavaArgs(hole)...)...), hole,
		"'"+shellWords(filepath.Join(l.Dir, "conf."))+`"${LAB_IDC:-`+IDCs[0]+`}"'`, 1)
	return text + fmt.Sprintf("  *) echo 'usage: %s %s ARGS' >&2; exit 1 ;;\nesac\nshift\nexport HADOOP_USER_NAME=\"${HADOOP_USER_NAME:-%s}\"\nexec %s $main \"$@\"\n",
		name, strings.Join(names, "|"), Superuser, java)
}

// Exports is an environment as a script for a shell to source.
func Exports(env []string) string {
	var text strings.Builder
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&text, "export %s=%s\n", name, shellWords(value))
	}
	return text.String()
}
