package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/check"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

func (c *cli) approval() *cobra.Command {
	cmd := group("approval", "List, show, approve and reject requests")
	cmd.Long = "A change that promotes a job waits for an approval. `terraform apply` and `lakeform check --request` open the request."
	cmd.AddCommand(c.approvalList(), &cobra.Command{
		Use: "show ID", Short: "Show what a request would allow", Args: cobra.ExactArgs(1), Example: "  lakeform approval show apr-k3v7q2m4xa",
		RunE: c.calling(func(ctx context.Context, api *client.Client, args []string) error {
			return c.showApproval(api.Approval(ctx, args[0]))
		}),
	}, c.answer(wire.Approve, "Allow what a request lists, for 7 days"), c.answer(wire.Reject, "Refuse a request, or take back an approval that is not yet used"))
	return cmd
}

func (c *cli) approvalList() *cobra.Command {
	var state, team string
	cmd := &cobra.Command{
		Use: "list", Short: "List requests, newest first", Args: cobra.NoArgs, Example: "  lakeform approval list --state pending",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			approvals, err := api.Approvals(ctx, state, team)
			if err != nil {
				return err
			}
			t := table{{"ID", "STATE", "REQUESTED", "BY", "FOR"}}
			for _, a := range approvals {
				var needs []string
				for _, need := range a.Needs[:min(len(a.Needs), 5)] {
					needs = append(needs, need.ID+": "+need.Effect)
				}
				if more := len(a.Needs) - len(needs); more > 0 {
					needs = append(needs, fmt.Sprintf("and %d more", more))
				}
				t.Row(a.ID, string(a.State), a.RequestedAt.Format(time.RFC3339), a.RequestedBy, strings.Join(needs, ", "))
			}
			return c.print(wire.Page[wire.Approval]{Items: approvals}, t)
		}),
	}
	cmd.Flags().StringVar(&state, "state", "", "only these: "+strings.Join(wire.ApprovalStates, ", "))
	cmd.Flags().StringVar(&team, "team", "", "only those that this team asks for, or that promote its jobs")
	return cmd
}

func (c *cli) answer(op wire.Op, short string) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use: string(op) + " ID --reason TEXT", Short: short, Args: cobra.ExactArgs(1),
		Example: "  lakeform approval " + string(op) + ` apr-k3v7q2m4xa --reason "discussed with finance"`,
		RunE: c.calling(func(ctx context.Context, api *client.Client, args []string) error {
			return c.showApproval(api.Answer(ctx, args[0], op, reason))
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the team and the audit trail (required)")
	return cmd
}

func (c *cli) showApproval(a wire.Approval, err error) error {
	if err != nil {
		return err
	}
	event := func(by string, at time.Time, reason string) string {
		return strings.TrimSuffix(fmt.Sprintf("by %s at %s: %s", by, at.Format(time.RFC3339), reason), ": ")
	}
	t := table{{"id", a.ID}, {"state", string(a.State)}, {"requested", event(a.RequestedBy, a.RequestedAt, a.Reason)}, {"for", strings.Join(a.Teams, ", ")}}
	if a.DecidedBy != "" {
		t.Row("answered", event(a.DecidedBy, a.DecidedAt, a.DecisionReason))
	}
	if !a.UsedAt.IsZero() {
		t.Row("used", a.UsedAt.Format(time.RFC3339))
	} else if slices.Contains([]wire.ApprovalState{wire.Awaiting, wire.Approved}, a.State) {
		t.Row("expires", a.ExpiresAt.Format(time.RFC3339))
	}
	if err := c.print(a, t); err != nil || c.format == asJSON {
		return err
	}
	_, err = fmt.Print("\n" + strings.TrimSuffix(check.ImpactText(a.Impact), "\n"))
	return err
}
