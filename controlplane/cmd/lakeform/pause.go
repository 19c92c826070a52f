package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/drift"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

// targeting gives a command the choice of KIND ID or --all. Other reports
// whether another flag has made the choice, and may be nil.
func targeting(cmd *cobra.Command, target *wire.Target, all string, other func() bool) *cobra.Command {
	cmd.Flags().BoolVar(&target.All, "all", false, all)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 2 {
			target.Kind, target.ID = kindName(args[0]), args[1]
		}
		choices := 0
		for _, chosen := range []bool{len(args) > 0, target.All, other != nil && other()} {
			if chosen {
				choices++
			}
		}
		if choices != 1 || len(args) != 0 && len(args) != 2 {
			return errors.New("usage: lakeform " + cmd.Use)
		}
		return nil
	}
	return cmd
}

func (c *cli) pause() *cobra.Command {
	var request wire.PauseRequest
	var list bool
	cmd := &cobra.Command{
		Use: "pause (KIND ID | --all | --list)", Short: "Stop writing to the clusters for a resource, a team, or all",
		Long: "Stop writing to the clusters for a resource, for a team's resources, or for all.\n\n" +
			"Hand edits then stay out of `terraform plan`, and no apply undoes them. Changes are stored, and wait for the end of the pause.",
		Example: "  lakeform pause resource_group etl.growth --for 12h --reason \"INC-4711: backfill\"\n  lakeform pause --all --reason \"NameNode upgrade\"",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			if list {
				pauses, err := api.Pauses(ctx)
				if err != nil {
					return err
				}
				return c.print(wire.Page[wire.Pause]{Items: pauses}, drift.PauseTable(pauses))
			}
			pause, err := api.Pause(ctx, request)
			if err != nil {
				return err
			}
			return c.print(pause, table{{pause.String()}})
		}),
	}
	cmd.Flags().StringVar(&request.For, "for", "8h", "how long, up to 90d")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for whoever finds it paused")
	cmd.Flags().BoolVar(&list, "list", false, "show the pauses in force")
	return targeting(cmd, &request.Target, "pause everything", func() bool { return list })
}

func (c *cli) resume() *cobra.Command {
	var target wire.Target
	return targeting(&cobra.Command{
		Use: "resume (KIND ID | --all)", Short: "End a pause",
		Long:    "End a pause. Changes that have waited are written. Hand edits show in the plan again, and with on_drift = \"revert\" are undone at once.",
		Example: "  lakeform resume resource_group etl.growth",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			ended, err := api.Resume(ctx, target)
			if err != nil {
				return err
			}
			t := table{{"Nothing was paused."}}
			if len(ended) > 0 {
				t = nil
			}
			for _, pause := range ended {
				t.Row("Resumed " + pause.Scope() + ".")
			}
			return c.print(wire.Page[wire.Pause]{Items: ended}, t)
		}),
	}, &target, "end every pause", nil)
}
