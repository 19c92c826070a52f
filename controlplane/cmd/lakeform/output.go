package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"lakeform.local/lakeform/internal/wire"
)

// format is the --format flag.
type format string

const text, asJSON format = "text", "json"

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != text && *f != asJSON {
		return errors.New("write text or json")
	}
	return nil
}

// table is text in aligned columns.
type table [][]string

func (t *table) row(cells ...string) { *t = append(*t, cells) }

// print writes the value as JSON, or else the table.
func (c *cli) print(value any, t table) error {
	if c.format == asJSON {
		return printJSON(os.Stdout, value)
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, cells := range t {
		for i, cell := range cells {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	err := w.Flush()
	for line := range strings.Lines(aligned.String()) {
		_, writeErr := fmt.Println(strings.TrimRight(line, " \n"))
		err = errors.Join(err, writeErr)
	}
	return err
}

func printJSON(out *os.File, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), value)
}

// printable keeps users' text from steering the terminal or breaking a row.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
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
