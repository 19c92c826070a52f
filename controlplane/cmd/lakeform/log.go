package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (c *cli) history() *cobra.Command {
	return c.logCommand(&cobra.Command{
		Use: "history KIND ID", Short: "Show what has happened to a resource, newest first", Args: cobra.ExactArgs(2),
		Long:    "Show what has happened to a resource, newest first: changes, hand edits, pauses and ranks.\n`lakeform export KIND ID --revision N` prints an earlier version.",
		Example: "  lakeform history resource_group etl.growth",
	}, new(schemas.Ref))
}

func (c *cli) audit() *cobra.Command {
	var ref schemas.Ref
	cmd := &cobra.Command{
		Use: "audit", Short: "Show who changed what, newest first", Args: cobra.NoArgs,
		Example: "  lakeform audit --subject growth-dev --limit 20\n  lakeform audit --kind dataset --since 36h",
	}
	cmd.Flags().StringVar(&ref.Kind, "kind", "", "only this kind, or token or approval")
	return c.logCommand(cmd, &ref)
}

func (c *cli) logCommand(cmd *cobra.Command, ref *schemas.Ref) *cobra.Command {
	subject := cmd.Flags().String("subject", "", "only this subject's changes")
	since := cmd.Flags().String("since", "", "only this far back, such as 36h")
	limit := cmd.Flags().Int("limit", 100, "the most entries to show")
	cmd.RunE = c.calling(func(ctx context.Context, api *client.Client, args []string) error {
		if len(args) == 2 {
			ref.Kind, ref.ID = args[0], args[1]
		}
		var back schemas.Duration
		if err := back.UnmarshalText([]byte(*since)); *since != "" && err != nil {
			return fmt.Errorf("--since %q %w", *since, err)
		}
		ref.Kind = kindName(ref.Kind)
		entries, err := api.Log(ctx, *ref, *subject, *limit)
		if err != nil {
			return err
		}
		if len(entries) == 0 && len(args) == 2 {
			return errors.New("the log has nothing on " + ref.String())
		}
		details := detailsOf(entries, *subject == "")
		if old := slices.IndexFunc(entries, func(e wire.LogEntry) bool { return back > 0 && time.Since(e.At) > time.Duration(back) }); old >= 0 {
			entries = entries[:old]
		}
		t := table{{"REVISION", "AT", "SUBJECT", "OP", "KIND", "ID", "DETAILS"}}
		for i, e := range entries {
			t.Row(strconv.FormatInt(e.Revision, 10), e.At.Format(time.RFC3339), e.Subject, string(e.Op), e.Kind, e.ID, details[i])
		}
		return c.print(wire.Page[wire.LogEntry]{Items: entries}, t)
	})
	return cmd
}

// detailsOf shows each put as a change of the one before it, if the entries have no gaps.
func detailsOf(entries []wire.LogEntry, gapless bool) []string {
	details, last := make([]string, len(entries)), map[schemas.Ref]schemas.Value{}
	for i, e := range slices.Backward(entries) {
		ref, kind := schemas.Ref{Kind: e.Kind, ID: e.ID}, schemas.Lookup(e.Kind)
		before, known := last[ref]
		switch {
		case e.Op == wire.Delete || e.Op == wire.Purge:
			delete(last, ref)
		case e.Op == wire.Put && known && gapless && kind != nil:
			var changes []string
			for _, name := range kind.Differences(before, e.Attributes) {
				changes = append(changes, fmt.Sprintf("%s: %s → %s", name, before.Get(name), e.Attributes.Get(name)))
			}
			if details[i] = strings.Join(changes, ", "); len(changes) == 0 {
				details[i] = "the same again"
			}
		case len(e.Attributes.Fields) > 0:
			details[i] = e.Attributes.String()
		}
		if e.Op == wire.Put {
			last[ref] = e.Attributes
		}
	}
	return details
}
