package lab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/proc"
)

const module = "lakeform.local/lakeform"

// Build compiles the CLI and the provider into a directory.
func Build(ctx context.Context, bin string) error {
	return errors.Join(
		run(exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(bin, "lakeform"), module+"/controlplane/cmd/lakeform")),
		run(exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(bin, "terraform-provider-lakeform"), module)))
}

// Server is one replica of lakeform.
type Server struct {
	*Daemon
	URL, Config, Database string
	// Token is an admin's, with the subject "admin".
	Token string
}

// ServerOptions says what a replica manages.
type ServerOptions struct {
	// Bin is the directory that Build filled.
	Bin string
	// Database is a URL. Without it the replica gets an empty database.
	Database string
	HDFS     *HDFS
	// YARN is by data centre. The site always has "east" and "west".
	YARN map[string]*YARN
	// Settings is HCL for the top of the config, such as the mode.
	Settings string
	// StampDir is "" for the default.
	StampDir string
	// TLS, if set, is the replica's certificate.
	TLS *Certificate
}

// IDCs lists the lab's data centres. Each has a nameservice of its own name.
var IDCs = []string{"east", "west"}

// Server starts a replica.
func (l *Lab) Server(ctx context.Context, options ServerOptions) (s *Server, err error) {
	dir, err := l.Mkdir("lakeform")
	if err == nil && options.Database == "" {
		options.Database, err = l.Database(ctx)
	}
	if err != nil {
		return nil, err
	}
	listen, program := proc.FreeAddr(), filepath.Join(options.Bin, "lakeform")
	s = &Server{URL: "http://" + listen, Database: options.Database, Config: filepath.Join(dir, "server.hcl")}
	caller := http.DefaultClient
	if options.TLS != nil {
		s.URL, caller = "https://"+listen, options.TLS.Client
		options.Settings += fmt.Sprintf("\ntls {\n  cert_file = %q\n  key_file = %q\n}", options.TLS.CertFile, options.TLS.KeyFile)
	}
	if err := writeServerConfig(s.Config, listen, options); err != nil {
		return nil, err
	}
	create := exec.CommandContext(ctx, program, "token", "create", "--config", s.Config, "--subject", "admin", "--role", "admin")
	create.Stderr = os.Stderr
	token, err := create.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", create, err)
	}
	s.Token = strings.TrimSpace(string(token))
	s.Daemon, err = l.Run(ctx, dir, func() *exec.Cmd { return exec.Command(program, "serve", "--config", s.Config) },
		func(ctx context.Context) error { return Probe(ctx, caller, http.MethodGet, s.URL+"/healthz") })
	return s, err
}

func writeServerConfig(path, listen string, options ServerOptions) (err error) {
	dir := filepath.Dir(path)
	text := fmt.Sprintf("listen = %q\ndatabase = %q\n%s\n", listen, options.Database, options.Settings)
	confDir := ""
	for _, idc := range IDCs {
		yarnDir := ""
		if options.YARN[idc] != nil {
			yarnDir, confDir = "conf."+idc, "conf."+idc
			err = errors.Join(err, WriteConf(filepath.Join(dir, yarnDir), nil, options.YARN[idc]))
		}
		text += fmt.Sprintf("idc %q {\n  nameservices = [%[1]q]\n  yarn_conf_dir = %q\n}\n", idc, yarnDir)
	}
	routers := ""
	if options.HDFS != nil {
		confDir = "conf"
		err = errors.Join(err, WriteConf(filepath.Join(dir, confDir), options.HDFS, nil))
		for _, router := range options.HDFS.Routers {
			routers += fmt.Sprintf("%q, ", router.Admin)
		}
	}
	if confDir != "" {
		text += fmt.Sprintf("hadoop {\n  conf_dir = %q\n  user = %q\n  router_admin = [%s]\n  stamp_dir = %q\n}\n", confDir, Superuser, routers, options.StampDir)
	}
	return errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
}

// Env is the environment in which the CLI and the provider call the server with a token.
func (s *Server) Env(token string) []string {
	return []string{client.AddrVariable + "=" + s.URL, client.TokenVariable + "=" + token}
}
