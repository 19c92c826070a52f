package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (c *cli) wait() *cobra.Command {
	var team, timeout string
	cmd := &cobra.Command{
		Use: "wait", Short: "Wait until every resource is live", Args: cobra.NoArgs,
		Long:    "Wait until every resource is live. Exit 1, listing what is not, at the timeout or when only failed resources are left.",
		Example: "  lakeform wait --team growth --timeout 2m",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			var limit schemas.Duration
			if err := limit.UnmarshalText([]byte(timeout)); err != nil {
				return fmt.Errorf("--timeout %q %w", timeout, err)
			}
			progress, err := awaitLive(ctx, api, team, time.Now().Add(time.Duration(limit)))
			switch {
			case err != nil:
				return err
			case progress.Count == 0:
				return c.print(progress, table{{"All is live."}})
			}
			t := table{{"KIND", "ID", "PHASE", "REASON"}}
			for _, item := range progress.Items {
				t.Row(item.Kind, item.ID, string(item.Status.Phase), item.Status.Reason)
			}
			t.Row(fmt.Sprintf("%d not live.", progress.Count))
			if err := c.print(progress, t); err != nil {
				return err
			}
			return exitError
		}),
	}
	cmd.Flags().StringVar(&team, "team", "", "wait only for this team's resources")
	cmd.Flags().StringVar(&timeout, "timeout", "10m", "when to give up")
	return cmd
}

func awaitLive(ctx context.Context, api *client.Client, team string, deadline time.Time) (wire.Progress, error) {
	// A misspelt team has nothing to wait for, and would pass at once.
	if team != "" {
		if _, err := api.Get(ctx, schemas.TeamKind.Ref(team), 0); err != nil {
			return wire.Progress{}, err
		}
	}
	for {
		progress, err := api.Progress(ctx, team, min(time.Until(deadline), 30*time.Second))
		if err != nil || progress.Count == progress.Failed || time.Now().After(deadline) {
			return progress, err
		}
		// The server does not hold the call for what is blocked.
		select {
		case <-ctx.Done():
			return progress, ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}
