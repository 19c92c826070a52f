package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/config"
	"lakeform.local/lakeform/controlplane/server"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) doctor() *cobra.Command {
	var path string
	var fix bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Test each configured system, and name what to change", Args: cobra.NoArgs,
		Long: "Test each configured system, and name what to change. Exit 1 on an error and 2 on a warning.\n\n" +
			"Two YARN faults can be repaired: root's open ACLs, and a level that undeclared percentages fill.\n" +
			"Without --fix the repairs are only shown.",
		Example: "  lakeform doctor\n  lakeform doctor --config server.hcl --fix",
		RunE: func(cmd *cobra.Command, args []string) error {
			if path != "" {
				return c.showChecks(c.doctorLocally(cmd.Context(), path, fix))
			}
			return c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
				return c.showChecks(api.Doctor(ctx, fix))
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "make the repairs")
	cmd.Flags().StringVar(&path, "config", "", "test this server config from here, without a running server")
	return cmd
}

func (c *cli) doctorLocally(ctx context.Context, path string, fix bool) ([]wire.Check, error) {
	conf, err := config.Load(path, true)
	if err != nil {
		return nil, err
	}
	s, err := server.Open(ctx, conf, c.logger())
	if err != nil {
		// Without the records nothing can be repaired, but the clusters can be tested.
		broken := wire.Check{System: "database", Name: "connection", Health: wire.Broken, Message: err.Error(), Fix: "Start PostgreSQL, or correct database in " + path}
		return append([]wire.Check{broken}, server.Backends(conf).Doctor(ctx, state.Empty(), false)...), nil
	}
	defer s.Close()
	return s.Doctor(ctx, localSubject(), fix)
}

func (c *cli) showChecks(checks []wire.Check, err error) error {
	if err != nil {
		return err
	}
	var t table
	for _, check := range checks {
		t.Row(string(check.Health), check.System, check.Name, check.Message)
		if check.Fix != "" {
			t.Row("", "", "", "Fix: "+check.Fix+".")
		}
		verb := map[bool]string{true: "set", false: "--fix would set"}[check.Repaired]
		for _, setting := range check.Repair {
			t.Row("", "", "", fmt.Sprintf("%s %s from %q to %q", verb, setting.Key, setting.From, setting.To))
		}
		if check.Health == wire.Broken {
			err = exitError
		} else if check.Health == wire.Warning && err == nil {
			err = exitAttention
		}
	}
	if printErr := c.print(wire.Page[wire.Check]{Items: checks}, t); printErr != nil {
		return printErr
	}
	return err
}
