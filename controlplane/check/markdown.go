package check

import (
	"fmt"
	"strings"
	"unicode"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Markdown is the report for a pull request. It always fits in one comment.
func (r *Report) Markdown() string {
	var out strings.Builder
	part := func(title, body string) { fmt.Fprintf(&out, "\n#### %s\n\n%s", title, body) }
	table := func(s section) {
		if !s.empty() {
			part(s.title, s.table.Markdown())
		}
	}
	fmt.Fprintf(&out, "### lakeform: %s\n\n%s\n", r.headline(), r.summary())
	// Faults go first, so that warnings cannot crowd them out.
	var faults, warnings []Finding
	for _, f := range r.Findings {
		if f.Level == schemas.Warning {
			warnings = append(warnings, f)
		} else {
			faults = append(faults, f)
		}
	}
	if len(r.Findings) > 0 {
		part("Findings", render.Block(texts(append(faults, warnings...))))
	}
	if lines := r.approvalLines(render.Code); len(lines) > 0 {
		part("Who must approve", strings.Join(lines, "\n\n")+"\n")
	}
	table(ruleSection(r.Impact))
	if table(jobSection(r.Impact)); len(r.Ranks) > 0 {
		out.WriteString("\n" + mermaid(r.Ranks))
	}
	table(loadSection(r.Impact))
	table(shareSection(r.Shares))
	table(changeSection(r.Changes))
	if len(r.Unchecked) > 0 {
		part("Unchecked", render.Block(texts(r.Unchecked)))
	}
	return out.String()
}

// maxGraphBytes is some sixty jobs, beyond which a graph cannot be read.
const maxGraphBytes = 5000

// graph draws data flowing from each job that moves to what gives it its rank.
type graph struct {
	strings.Builder
	ranks map[string]wire.RankChange
	nodes map[string]string
	edges map[[2]string]bool
}

func mermaid(ranks []wire.RankChange) string {
	g := &graph{ranks: map[string]wire.RankChange{}, nodes: map[string]string{}, edges: map[[2]string]bool{}}
	for _, r := range ranks {
		g.ranks[schemas.JobKind.Ref(r.Job).Short()] = r
	}
	note := ""
	for i, r := range ranks {
		if g.Len() > maxGraphBytes {
			note = fmt.Sprintf("\nThe graph shows the chains of the first %d of %d jobs.\n", i, len(ranks))
			break
		}
		from := g.node(schemas.JobKind.Ref(r.Job).Short())
		for j, step := range r.Chain {
			to, arrow := g.node(step), "-->"
			if j == len(r.Chain)-1 && r.Hops > len(r.Chain) {
				arrow = "-.->"
			}
			if !g.edges[[2]string{from, to}] {
				g.edges[[2]string{from, to}] = true
				fmt.Fprintf(g, "  %s %s %s\n", from, arrow, to)
			}
			from = to
		}
	}
	return "```mermaid\nflowchart LR\n" + g.String() +
		"  classDef up stroke:#d97706,stroke-width:3px\n  classDef down stroke-dasharray:4\n```\n" + note
}

// node declares KIND/ID once, under a name that no user has chosen.
func (g *graph) node(ref string) string {
	if name, declared := g.nodes[ref]; declared {
		return name
	}
	name := fmt.Sprintf("n%d", len(g.nodes))
	g.nodes[ref] = name
	kind, id, _ := strings.Cut(ref, "/")
	switch r, moves := g.ranks[ref]; {
	case moves:
		fmt.Fprintf(g, "  %s[\"%s<br>%s: %s → %s\"]:::%s\n", name, label(id), label(r.Team), r.From, r.To, map[bool]string{true: "up", false: "down"}[r.Rises])
	case kind == schemas.DatasetKind.Name:
		fmt.Fprintf(g, "  %s[(\"%s\")]\n", name, label(id))
	default:
		fmt.Fprintf(g, "  %s[\"%s\"]\n", name, label(id))
	}
	return name
}

// label writes all but letters and digits as Mermaid's entity codes. Even an
// underscore could start emphasis.
func label(text string) string {
	var out strings.Builder
	for i, r := range []rune(render.Printable(text)) {
		switch {
		case i == 64:
			return out.String() + "…"
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
