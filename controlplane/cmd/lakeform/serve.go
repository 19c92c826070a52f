package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"runtime/debug"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/api"
	"lakeform.local/lakeform/controlplane/config"
	"lakeform.local/lakeform/controlplane/server"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/postgres"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) serve() *cobra.Command {
	var path, listen string
	var dev bool
	cmd := &cobra.Command{
		Use: "serve --config FILE | --dev", Short: "Run the control plane", Args: cobra.NoArgs,
		Example: "  lakeform serve --config /etc/lakeform/server.hcl\n  lakeform serve --dev",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			conf := config.Dev()
			if path != "" {
				if conf, err = config.Load(path, !dev); err != nil {
					return err
				}
			}
			conf.Listen = cmp.Or(listen, conf.Listen)
			if !dev {
				return c.run(cmd.Context(), conf, false)
			}
			return withPrivateDatabase(cmd.Context(), conf, func() error { return c.run(cmd.Context(), conf, true) })
		},
	}
	cmd.Flags().StringVar(&path, "config", "", "the server's HCL config")
	cmd.Flags().BoolVar(&dev, "dev", false, "use a private PostgreSQL that is deleted on exit, and print an admin token")
	cmd.Flags().StringVar(&listen, "listen", "", "HOST:PORT, in place of the config's (default "+config.DefaultListen+")")
	cmd.MarkFlagsOneRequired("config", "dev")
	return cmd
}

func withPrivateDatabase(ctx context.Context, conf *config.Config, run func() error) error {
	bin, err := postgres.Find()
	if err != nil {
		return err
	}
	db, err := postgres.New(ctx, bin)
	if err != nil {
		return err
	}
	if conf.Database, err = db.NewDatabase(ctx); err == nil {
		err = run()
	}
	return errors.Join(err, db.Close())
}

func (c *cli) logger() *slog.Logger {
	if c.format == asJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}

func (c *cli) run(ctx context.Context, conf *config.Config, printToken bool) error {
	// Each commit leaves its copied tree nodes and its policy input behind.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	s, err := server.Open(ctx, conf, c.logger())
	if err != nil {
		return err
	}
	defer s.Close()
	listener, err := s.Listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	addr := "https://" + listener.Addr().String()
	if conf.CertFile == "" {
		if addr = "http://" + listener.Addr().String(); !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			s.Log.Warn("tokens cross the network in clear: add a tls block, unless a proxy in front does TLS")
		}
	}
	s.Log.Info("serving", "addr", addr, "backends", len(s.Backends))
	if printToken {
		token, err := createToken(ctx, s, wire.TokenRequest{Subject: "admin", Role: wire.Admin})
		if err != nil {
			return err
		}
		if err := c.print(map[string]string{"addr": addr, "token": token.Secret}, table{
			{fmt.Sprintf("export %s=%s", client.AddrVariable, addr)}, {fmt.Sprintf("export %s=%s", client.TokenVariable, token.Secret)},
		}); err != nil {
			return err
		}
	}
	return s.Serve(ctx, listener)
}

// localSubject stands in the log for whoever holds the config and so needs no token.
func localSubject() string {
	if me, err := user.Current(); err == nil {
		return "local:" + me.Username
	}
	return "local"
}

func createToken(ctx context.Context, s *server.Server, request wire.TokenRequest) (wire.Token, error) {
	var token wire.Token
	if err := s.Store.Commit(ctx, func(d *state.Draft) (err error) {
		token, err = api.CreateToken(d, localSubject(), request)
		return err
	}); err != nil {
		return wire.Token{}, err
	}
	return token, nil
}
