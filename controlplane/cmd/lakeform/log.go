package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (c *cli) history() *cobra.Command {
	return c.logCommand(&cobra.Command{
		Use: "history KIND ID", Short: "Show each version of a resource, newest first", Args: cobra.ExactArgs(2),
		Example: "  lakeform history resource_group etl.growth",
	})
}

func (c *cli) audit() *cobra.Command {
	return c.logCommand(&cobra.Command{
		Use: "audit", Short: "Show who changed what, newest first", Args: cobra.NoArgs,
		Example: "  lakeform audit --subject growth-dev --limit 20",
	})
}

func (c *cli) logCommand(cmd *cobra.Command) *cobra.Command {
	subject := cmd.Flags().String("subject", "", "only this subject's changes")
	limit := cmd.Flags().Int("limit", 100, "the most entries to show")
	cmd.RunE = c.calling(func(ctx context.Context, api *client.Client, args []string) error {
		var ref schemas.Ref
		if len(args) == 2 {
			ref = schemas.Ref{Kind: kindName(args[0]), ID: args[1]}
		}
		entries, err := api.Log(ctx, ref, *subject, *limit)
		if err != nil {
			return err
		}
		if len(entries) == 0 && len(args) == 2 {
			return errors.New("the log has nothing on " + ref.String())
		}
		t := table{{"REVISION", "AT", "SUBJECT", "OP", "KIND", "ID", "ATTRIBUTES"}}
		for _, e := range entries {
			attributes := ""
			if e.Op != wire.Delete && len(e.Attributes.Fields) > 0 {
				attributes = e.Attributes.String()
			}
			t.Row(strconv.FormatInt(e.Revision, 10), e.At.Format(time.RFC3339), e.Subject, string(e.Op), e.Kind, e.ID, attributes)
		}
		return c.print(wire.Page[wire.LogEntry]{Items: entries}, t)
	})
	return cmd
}
