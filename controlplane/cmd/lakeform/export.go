package main

import (
	"context"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/hclout"
)

func (c *cli) export() *cobra.Command {
	var team, revision string
	var observed bool
	cmd := &cobra.Command{
		Use: "export [KIND [ID]]", Short: "Print resources as HCL: as declared, as observed, or as they were", Args: cobra.MaximumNArgs(2),
		Long: "Print resources as HCL. With --observed they include the hand edits, so that a pull request can accept those.\n" +
			"With --revision, a number from `lakeform history` or `audit`, they are as they were, so that one can roll back.",
		Example: "  lakeform export --team growth\n  lakeform export resource_group etl.growth --observed\n  lakeform export dataset orders --revision 41",
		RunE: c.calling(func(ctx context.Context, api *client.Client, args []string) error {
			args = append(args, "", "")
			query := url.Values{"kind": {kindName(args[0])}, "id": {args[1]}, "team": {team}, "revision": {revision}}
			if observed {
				query.Set("observed", "true")
			}
			export, err := api.Export(ctx, query)
			switch {
			case err != nil:
			case c.format == asJSON:
				err = printJSON(os.Stdout, export)
			default:
				_, err = os.Stdout.Write(hclout.NewModule(export.Blocks).File(export.Blocks))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&team, "team", "", "only this team's")
	cmd.Flags().BoolVar(&observed, "observed", false, "scan the clusters, and include the hand edits")
	cmd.Flags().StringVar(&revision, "revision", "", "as they were after this `revision`")
	return cmd
}
