package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/config"
	"lakeform.local/lakeform/controlplane/server"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) token() *cobra.Command {
	cmd := group("token", "Create, list and revoke tokens")
	cmd.AddCommand(c.tokenCreate(), &cobra.Command{
		Use: "list", Short: "List tokens, without their secrets", Args: cobra.NoArgs, Example: "  lakeform token list",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			tokens, err := api.Tokens(ctx)
			if err != nil {
				return err
			}
			t := table{{"ID", "SUBJECT", "ROLE", "EXPIRES", "CREATED BY"}}
			for _, token := range tokens {
				t.Row(token.ID, token.Subject, string(token.Role), token.ExpiresAt.Format(time.RFC3339), token.CreatedBy)
			}
			return c.print(wire.Page[wire.Token]{Items: tokens}, t)
		}),
	}, &cobra.Command{
		Use: "revoke ID", Short: "End a token at once", Args: cobra.ExactArgs(1), Example: "  lakeform token revoke 3f9c1a27b04de815",
		RunE: c.calling(func(ctx context.Context, api *client.Client, args []string) error {
			if err := api.RevokeToken(ctx, args[0]); err != nil {
				return err
			}
			return c.print(map[string]string{"revoked": args[0]}, table{{"Revoked."}})
		}),
	})
	return cmd
}

func (c *cli) tokenCreate() *cobra.Command {
	var request wire.TokenRequest
	var path string
	show := func(token wire.Token, err error) error {
		if err != nil {
			return err
		}
		return c.print(token, table{{token.Secret}})
	}
	cmd := &cobra.Command{
		Use: "create --subject NAME", Short: "Make a token, and print only that", Args: cobra.NoArgs,
		Example: "  lakeform token create --subject growth-dev --ttl 90d\n  lakeform token create --config server.hcl --subject ana --role admin",
		RunE: func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
					return show(api.CreateToken(ctx, request))
				})(cmd, args)
			}
			conf, err := config.Load(path, true)
			if err != nil {
				return err
			}
			s, err := server.Open(cmd.Context(), conf, c.logger())
			if err != nil {
				return err
			}
			defer s.Close()
			return show(createToken(cmd.Context(), s, request))
		},
	}
	cmd.Flags().StringVar(&request.Subject, "subject", "", "who the token stands for; a member acts for the teams that list it")
	cmd.Flags().StringVar((*string)(&request.Role), "role", string(wire.Member), strings.Join(wire.Roles, ", "))
	cmd.Flags().StringVar(&request.TTL, "ttl", "30d", "how long it lasts")
	cmd.Flags().StringVar(&path, "config", "", "write straight to the database of this server config, as for the first token")
	cobra.CheckErr(cmd.MarkFlagRequired("subject"))
	return cmd
}
