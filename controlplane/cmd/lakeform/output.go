package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
)

// The values of --format. Every command takes the first two.
const text, asJSON, asMarkdown, asSARIF, asHTML = "text", "json", "markdown", "sarif", "html"

const formatsKey = "formats"

// formats is the annotation of a command that takes more.
func formats(more ...string) map[string]string {
	return map[string]string{formatsKey: strings.Join(more, " ")}
}

func (c *cli) checkFormat(cmd *cobra.Command, _ []string) error {
	if allowed := append([]string{text, asJSON}, strings.Fields(cmd.Annotations[formatsKey])...); !slices.Contains(allowed, c.format) {
		return fmt.Errorf("--format %q: write %s", c.format, strings.Join(allowed, " or "))
	}
	return nil
}

type table = render.Table

// print writes the value as JSON, or else the table.
func (c *cli) print(value any, t table) error {
	if c.format == asJSON {
		return printJSON(os.Stdout, value)
	}
	_, err := fmt.Print(t.Text(""))
	return err
}

func printJSON(out *os.File, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), value)
}

func (c *cli) printError(err error) {
	if c.format != asJSON {
		fmt.Fprintln(os.Stderr, "lakeform:", err)
		return
	}
	problem, ok := errors.AsType[*wire.Problem](err)
	if !ok {
		problem = &wire.Problem{Title: "Error", Detail: strings.ToValidUTF8(err.Error(), "?")}
	}
	_ = printJSON(os.Stderr, problem) // there is nowhere left to report to
}
