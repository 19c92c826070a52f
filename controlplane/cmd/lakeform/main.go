// Command lakeform is the control plane and its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
)

// exitStatus ends a command that has printed all it has to say.
type exitStatus int

const (
	exitError     exitStatus = 1
	exitAttention exitStatus = 2
)

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// cli holds the flags that every command takes.
type cli struct {
	addr   string
	format string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	c := &cli{}
	err := c.root().ExecuteContext(ctx)
	stop()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		c.printError(err)
		os.Exit(int(exitError))
	}
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lakeform",
		Short: "Declare YARN queues and HDFS datasets in Terraform",
		Long: "lakeform is the control plane behind the lakeform Terraform provider.\n\n" +
			"Commands that call the server take its URL from " + client.AddrVariable + " and a token from " + client.TokenVariable + ".\n" +
			"Exit status: 0 fine, 1 error or denied, 2 needs attention.",
		SilenceUsage: true, SilenceErrors: true, PersistentPreRunE: c.checkFormat,
	}
	root.PersistentFlags().StringVar(&c.addr, "addr", os.Getenv(client.AddrVariable), "the server's URL")
	root.PersistentFlags().StringVar(&c.format, "format", text, "text or json; for check also markdown or sarif, and for drift markdown or html")
	root.AddCommand(c.serve(), c.check(), c.approval(), c.get(), c.wait(), c.history(), c.audit(), c.token(), c.doctor(),
		c.drift(), c.pause(), c.resume(), c.release(), c.takeOver(), c.discover(), c.export())
	return root
}

// group is a command that only holds others.
func group(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// calling adapts a command that needs the server.
func (c *cli) calling(run func(ctx context.Context, api *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		api, err := client.New(c.addr, os.Getenv(client.TokenVariable))
		if err != nil {
			return err
		}
		return run(cmd.Context(), api, args)
	}
}
