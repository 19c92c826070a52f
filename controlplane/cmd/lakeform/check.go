package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/controlplane/check"
	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

// checking is the flags of the check command.
type checking struct {
	options    tfconfig.Options
	proposal   wire.Proposal
	offline    bool
	policyDirs []string
}

func (c *cli) check() *cobra.Command {
	var k checking
	cmd := &cobra.Command{
		Use: "check [DIR | PLAN.json]", Short: "Judge a Terraform configuration as one change, and show its effect", Args: cobra.MaximumNArgs(1),
		Long: "Judge a directory of HCL, or the output of `terraform show -json`, as one change against the live state.\n" +
			"It changes nothing, unless --request opens an approval.\n\n" +
			"Exit 1 if the apply would fail, and 2 if it needs an approval or a resource could not be evaluated.",
		Example:     "  lakeform check\n  lakeform check --base ../main --format markdown\n  lakeform check --request --reason \"the board reads it at 07:00\"\n  lakeform check --offline",
		Annotations: formats(asMarkdown, asSARIF),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Nearly all that is read stays in use until the end.
			debug.SetGCPercent(400)
			path := append(args, ".")[0]
			config, report, err := k.run(cmd.Context(), c.addr, path)
			if err == nil {
				err = c.printReport(report, cmp.Or(firstFile(config), path))
			}
			if err != nil {
				return err
			}
			return map[check.Outcome]error{check.Failed: exitError, check.NeedsApproval: exitAttention, check.Incomplete: exitAttention}[report.Outcome]
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&k.proposal.Request, "request", false, "open the approval that the change needs")
	flags.StringVar(&k.proposal.Reason, "reason", os.Getenv(client.ReasonVariable), "what --request tells the approver")
	flags.BoolVar(&k.offline, "offline", false, "check what needs no server or token")
	flags.StringArrayVar(&k.policyDirs, "policy-dir", nil, "with --offline, also run the Rego in this `directory`")
	flags.StringVar(&k.options.Base, "base", "", "the same `directory` before the change, to see what is destroyed")
	flags.Func("var", "set a variable, as `NAME=VALUE`", func(text string) error {
		k.options.Vars = append(k.options.Vars, tfconfig.VarSource{Assignment: text})
		return nil
	})
	flags.Func("var-file", "read variables from a `file`", func(path string) error {
		k.options.Vars = append(k.options.Vars, tfconfig.VarSource{File: path})
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("offline", "request")
	return cmd
}

func (k *checking) run(ctx context.Context, addr, path string) (config *tfconfig.Config, report *check.Report, err error) {
	k.options.Environ = os.Environ()
	judge := k.judgeOffline
	if !k.offline {
		if judge, err = k.connect(ctx, addr); err != nil {
			return nil, nil, err
		}
	}
	if config, err = tfconfig.Load(path, k.options); err == nil {
		report, err = judge(ctx, config)
	}
	return config, report, err
}

func (k *checking) connect(ctx context.Context, addr string) (func(context.Context, *tfconfig.Config) (*check.Report, error), error) {
	if len(k.policyDirs) > 0 {
		return nil, errors.New("--policy-dir needs --offline: the server runs only its own policies")
	}
	api, err := client.New(addr, os.Getenv(client.TokenVariable))
	if err != nil {
		return nil, fmt.Errorf("%w. --offline needs no server", err)
	}
	k.options.Lookup = func(ref schemas.Ref) (schemas.Value, error) {
		r, err := api.Get(ctx, ref, 0)
		if client.Missing(err) || r.Status.Phase == wire.Retiring {
			return schemas.Value{}, nil
		}
		return r.Attributes, err
	}
	return func(ctx context.Context, config *tfconfig.Config) (*check.Report, error) {
		return check.Online(ctx, config, func(ctx context.Context, ops []wire.Operation) (wire.Assessment, error) {
			k.proposal.Operations = ops
			return api.Check(ctx, k.proposal)
		})
	}, nil
}

func (k *checking) judgeOffline(ctx context.Context, config *tfconfig.Config) (*check.Report, error) {
	engine, err := policies.Compile(ctx, k.policyDirs...)
	if err == nil {
		err = engine.Status().Problem
	}
	if err != nil {
		return nil, fmt.Errorf("--policy-dir %s: %w", strings.Join(k.policyDirs, ", "), err)
	}
	return check.Offline(ctx, config, engine)
}

func firstFile(config *tfconfig.Config) string {
	if len(config.Resources) == 0 {
		return ""
	}
	return config.Resources[0].Place.File
}

func (c *cli) printReport(report *check.Report, file string) (err error) {
	switch c.format {
	case asJSON:
		return printJSON(os.Stdout, report)
	case asSARIF:
		return report.WriteSARIF(os.Stdout, file)
	case asMarkdown:
		_, err = fmt.Print(report.Markdown())
	default:
		_, err = fmt.Print(report.Text())
	}
	return err
}
