package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) release() *cobra.Command {
	var request wire.ReleaseRequest
	cmd := &cobra.Command{
		Use: "release (KIND ID | --team NAME | --all)", Short: "Forget resources, and leave their queues, mounts and data as they are",
		Long: "Forget resources, and leave their queues, quotas, mounts and data as they are. Admins only.\n\n" +
			"Then take their blocks out of the repo, or its next plan would create them. `lakeform discover` brings them back.",
		Example: "  lakeform release resource_group etl.growth\n  lakeform release --team growth --dry-run",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			released, err := api.Release(ctx, request)
			if err != nil {
				return err
			}
			var t table
			for _, ref := range released.Resources {
				t.Row(ref.Short())
			}
			for _, r := range released.Ranks {
				t.Row(fmt.Sprintf("The job %s of team %s goes from %s to %s, and the KPI queue's ACL follows.", r.Job, r.Team, r.From, r.To))
			}
			for _, warning := range released.Warnings {
				t.Row(warning.String())
			}
			t.Row(map[bool]string{true: "Would release ", false: "Released "}[request.DryRun] + wire.Count(len(released.Resources), "resource") + ".")
			return c.print(released, t)
		}),
	}
	cmd.Flags().StringVar(&request.Team, "team", "", "release all of this team's resources, but not the team")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only list what would be released")
	return targeting(cmd, &request.Target, "release everything", func() bool { return request.Team != "" })
}

func (c *cli) takeOver() *cobra.Command {
	return &cobra.Command{
		Use: "take-over", Short: "Go on with this database, when the right one is lost", Args: cobra.NoArgs,
		Long: "Go on with a database that is empty, restored or another installation's. Admins only.\n\n" +
			"Any server on the earlier database then stops writing. What this one was still removing is left alone, and all is paused for a day.\n" +
			"Apply each repo, the platform's first: Terraform declares again, and adopts, what the database lacks. Then run `lakeform resume --all`.",
		Example: "  lakeform take-over",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			done, err := api.TakeOver(ctx)
			if err != nil {
				return err
			}
			var t table
			for _, stamp := range done.Superseded {
				t.Row(fmt.Sprintf("Took over from installation %s, at its revision %d.", stamp.Installation, stamp.Revision))
			}
			for _, ref := range done.Forgotten {
				t.Row(ref.Short() + " was being removed, and is left as it is.")
			}
			return c.print(done, append(t, []string{done.Pause.String()}))
		}),
	}
}
