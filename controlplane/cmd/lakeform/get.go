package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// kindName takes a kind as Terraform spells it too.
func kindName(arg string) string { return strings.TrimPrefix(arg, "lakeform_") }

func (c *cli) get() *cobra.Command {
	var team string
	cmd := &cobra.Command{
		Use: "get KIND [ID]", Short: "Show one resource, or list a kind", Args: cobra.RangeArgs(1, 2),
		Long:    "Show one resource, or list a kind: " + strings.Join(schemas.KindNames(), ", ") + ".",
		Example: "  lakeform get resource_group etl.growth\n  lakeform get dataset --team growth --format json",
		RunE: c.calling(func(ctx context.Context, api *client.Client, args []string) error {
			if len(args) == 2 {
				r, err := api.Get(ctx, schemas.Ref{Kind: kindName(args[0]), ID: args[1]}, 0)
				if err != nil {
					return err
				}
				return c.print(r, describe(r))
			}
			resources, err := api.List(ctx, kindName(args[0]), team)
			if err != nil {
				return err
			}
			t := table{{"ID", "TEAM", "PHASE", "DRIFT", "REASON"}}
			for _, r := range resources {
				drift := strconv.Itoa(len(r.Drift))
				if r.Status.Unknown != "" {
					drift = "unknown"
				}
				t.Row(r.ID, r.Attributes.Get("team").Text, string(r.Status.Phase), drift, cmp.Or(r.Status.Reason, r.Status.Paused))
			}
			return c.print(wire.Page[wire.Resource]{Items: resources}, t)
		}),
	}
	cmd.Flags().StringVar(&team, "team", "", "list only this team's")
	return cmd
}

func describe(r wire.Resource) table {
	t := table{{"id", r.ID}, {"status", strings.TrimSuffix(string(r.Status.Phase)+": "+r.Status.Reason, ": ")}}
	if s := r.Status; s.Rank != "" {
		t.Row("runs", strings.TrimSuffix(fmt.Sprintf("in %s at %s, promoted by %s", s.RunsIn, s.Rank, s.PromotedBy), ", promoted by "))
	}
	if r.Status.Paused != "" {
		t.Row("paused", r.Status.Paused)
	}
	if r.Status.Unknown != "" {
		t.Row("drift", "unknown: "+r.Status.Unknown)
	}
	for _, field := range r.Attributes.Fields {
		t.Row(field.Name, field.Value.String())
	}
	for _, d := range r.Drift {
		t.Row("drift", fmt.Sprintf("%s %s: %s is %q, declared %q, since %s", d.Backend, d.Object, d.Field, d.Observed, d.Declared, d.Since.Format(time.RFC3339)))
	}
	return t
}
