package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/drift"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) drift() *cobra.Command {
	var filter wire.DriftFilter
	cmd := &cobra.Command{
		Use: "drift", Short: "Scan the clusters, and report what was changed by hand", Args: cobra.NoArgs,
		Long: "Scan the clusters, and report what was changed by hand, what is missing, and what nobody manages.\n\n" +
			"Exit 2 on drift. Exit 1 if there is none to see and something could not be read.",
		Example:     "  lakeform drift\n  lakeform drift --team growth --idc east\n  lakeform drift --format html > drift.html",
		Annotations: formats(asMarkdown, asHTML),
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			filter.Kind = kindName(filter.Kind)
			report, err := api.Drift(ctx, filter)
			if err == nil {
				err = c.printDrift(report)
			}
			if err != nil {
				return err
			}
			return map[wire.DriftState]error{wire.Drifted: exitAttention, wire.Uncertain: exitError}[report.State]
		}),
	}
	cmd.Flags().StringVar(&filter.Team, "team", "", "only this team's")
	cmd.Flags().StringVar(&filter.Kind, "kind", "", "only this kind")
	cmd.Flags().StringVar(&filter.IDC, "idc", "", "only this data centre")
	return cmd
}

func (c *cli) printDrift(report wire.DriftReport) (err error) {
	switch c.format {
	case asJSON:
		return printJSON(os.Stdout, report)
	case asHTML:
		return drift.WriteHTML(os.Stdout, report)
	case asMarkdown:
		_, err = fmt.Print(drift.Markdown(report))
	default:
		_, err = fmt.Print(drift.Text(report))
	}
	return err
}
