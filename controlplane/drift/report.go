// Package drift writes a drift report for people.
package drift

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
)

// page is a report in the form that every format shows.
type page struct {
	State             wire.DriftState
	Headline, Summary string
	Sections          []section
	Advice            string
}

type section struct {
	Title string
	Table render.Table
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

func newPage(r wire.DriftReport) page {
	p := page{State: r.State, Headline: "No drift", Summary: fmt.Sprintf("%s compared at %s", wire.Count(r.Compared, "object"), stamp(r.ScannedAt))}
	switch r.State {
	case wire.Drifted:
		p.Headline = wire.Count(len(r.Drift), "hand edit")
		p.Advice = "The next apply of a resource undoes its edits, unless it is paused. `lakeform export KIND ID --observed` writes the HCL that would keep them."
		if len(r.Unknown) > 0 {
			p.Headline += ", and not all could be read"
		}
	case wire.Uncertain:
		p.Headline = "Unknown: not all could be read"
	}
	for _, filter := range [][2]string{{"team", r.Filter.Team}, {"kind", r.Filter.Kind}, {"IDC", r.Filter.IDC}} {
		if filter[1] != "" {
			p.Summary += fmt.Sprintf(", for the %s `%s`", filter[0], filter[1]) // the server has checked the name
		}
	}
	if p.Summary += "."; r.Pending > 0 {
		p.Summary += fmt.Sprintf(" A change has yet to reach %d more.", r.Pending)
	}
	for _, s := range []section{edits(r.Drift), unknowns(r.Unknown), pauses(r.Pauses), strays(r.Unmanaged)} {
		if len(s.Table) > 1 {
			p.Sections = append(p.Sections, s)
		}
	}
	return p
}

func name(s wire.Subject) string { return strings.Trim(s.Kind+"/"+s.ID, "/") }

func value(text string) string {
	switch {
	case text == "":
		return "(unset)"
	case strings.TrimSpace(text) == "":
		return "(nobody)"
	}
	return text
}

func edits(all []wire.Edit) section {
	t := render.Table{{"Team", "Resource", "IDC", "Object", "Field", "Declared", "Observed", "First seen", "Note"}}
	for _, e := range all {
		var notes []string
		if e.Field == wire.FieldExists {
			notes = append(notes, "missing")
		}
		if e.Paused {
			notes = append(notes, "paused")
		}
		if e.Blocks {
			notes = append(notes, "holds back a change")
		}
		t.Row(e.Team, name(e.Subject), e.IDC, e.Object, e.Field, value(e.Declared), value(e.Observed), stamp(e.Since), strings.Join(notes, ", "))
	}
	return section{"Drift", t}
}

// unknowns has one row for the objects of a nameservice that is down.
func unknowns(all []wire.Unknown) section {
	t, first, more := render.Table{{"Cluster", "Resource", "Why"}}, map[[2]string]int{}, map[int]int{}
	for _, u := range all {
		if row, seen := first[[2]string{u.Backend, u.Reason}]; seen {
			more[row]++
			continue
		}
		first[[2]string{u.Backend, u.Reason}] = len(t)
		t.Row(u.Backend, name(u.Subject), u.Reason)
		if u.ID == "" {
			t[len(t)-1][1] = "all"
		}
	}
	for row, count := range more {
		t[row][1] += fmt.Sprintf(" and %d more", count)
	}
	return section{"Unknown", t}
}

// PauseTable lists pauses.
func PauseTable(all []wire.Pause) render.Table {
	t := render.Table{{"What", "By", "Until", "Reason"}}
	for _, p := range all {
		t.Row(p.Scope(), p.By, stamp(p.Until), p.Reason)
	}
	return t
}

func pauses(all []wire.Pause) section { return section{"Paused", PauseTable(all)} }

func strays(all []wire.Stray) section {
	t := render.Table{{"IDC", "Object", "What", "Within team"}}
	for _, s := range all {
		t.Row(s.IDC, s.Object, s.Detail, s.Team)
	}
	return section{"Managed by nobody", t}
}

// Text is the report for a terminal. What matters most comes last.
func Text(r wire.DriftReport) string {
	p, out := newPage(r), ""
	for _, s := range p.Sections {
		out = s.Title + ":\n" + s.Table.Text("  ") + "\n" + out
	}
	return out + strings.TrimSpace(p.Headline+". "+p.Summary+"\n"+p.Advice) + "\n"
}

// Markdown is the report for a ticket or a chat.
func Markdown(r wire.DriftReport) string {
	p := newPage(r)
	out := "### lakeform: " + p.Headline + "\n\n" + strings.TrimSpace(p.Summary+" "+p.Advice) + "\n"
	for _, s := range p.Sections {
		out += "\n#### " + s.Title + "\n\n" + s.Table.Markdown()
	}
	return out
}

//go:embed report.html
var pageTemplate string

// WriteHTML writes the report as one page, with no script and no outside request.
func WriteHTML(w io.Writer, r wire.DriftReport) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"printable": render.Printable,
		"spans":     func(text string) []string { return strings.Split(text, "`") },
		"odd":       func(i int) bool { return i%2 == 1 },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, newPage(r))
}
