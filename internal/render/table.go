// Package render writes reports in which users' text stays text.
package render

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table is rows of plain text. Where it has a header, that is the first.
type Table [][]string

// Row adds a row.
func (t *Table) Row(cells ...string) { *t = append(*t, cells) }

// Text is the table in aligned columns, with each line indented.
func (t Table) Text(indent string) string {
	var aligned, out strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, cells := range t {
		for i, cell := range cells {
			if i > 0 {
				fmt.Fprint(w, "\t")
			}
			fmt.Fprint(w, Printable(cell))
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // a Builder takes all
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(indent+line, " \n") + "\n")
	}
	return out.String()
}

// Printable keeps text from steering a terminal, breaking a line, or turning what follows around.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, s)
}
