package check

import (
	"fmt"
	"strconv"
	"strings"

	"lakeform.local/lakeform/internal/render"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// section is a part of a report that is a table in every format for people.
type section struct {
	title string
	table render.Table
}

func (s section) empty() bool { return len(s.table) < 2 }

func jobSection(impact wire.Impact) section {
	t := render.Table{{"Job", "Team", "Effect", "Rank", "Runs in", "Because of"}}
	for _, r := range impact.Ranks {
		team, because := r.Team, chainText(r)
		if r.PreviousTeam != "" {
			team = r.PreviousTeam + " → " + team
		}
		if r.To == schemas.Ordinary && because != "" {
			because = "until now " + because
		}
		t.Row(r.Job, team, effectOf(r), string(r.From)+" → "+string(r.To), r.RunsIn, because)
	}
	return section{"Jobs", t}
}

func effectOf(r wire.RankChange) string {
	switch {
	case r.To.Height() > r.From.Height():
		return "promoted"
	case r.PreviousTeam != "":
		return "handed over"
	case r.To == r.From:
		return "moved"
	case r.RunsIn == "":
		return "deleted"
	}
	return "demoted"
}

func chainText(r wire.RankChange) string {
	steps := r.Chain
	if skipped := r.Hops - len(steps); skipped > 0 {
		last := len(steps) - 1
		steps = append(steps[:last:last], fmt.Sprintf("(%d more)", skipped), steps[last])
	}
	if len(steps) == 0 && r.To != schemas.Ordinary {
		return "its own declaration"
	}
	return strings.Join(steps, " → ")
}

func loadSection(impact wire.Impact) section {
	t, total := render.Table{{"Group", "p0 jobs", "p1 jobs", "Teams", "Most running"}}, 0
	change := func(before, after int) string {
		if before == after {
			return strconv.Itoa(after)
		}
		return fmt.Sprintf("%d → %d", before, after)
	}
	for _, l := range impact.Load {
		limit := "no limit"
		if l.MaxRunning != nil {
			limit = strconv.FormatInt(*l.MaxRunning, 10)
		}
		t.Row(l.Group, change(l.Before.P0, l.After.P0), change(l.Before.P1, l.After.P1), change(l.Before.Teams, l.After.Teams), limit)
		total += l.After.P0 + l.After.P1
	}
	return section{fmt.Sprintf("The KPI tier would hold %d of %s", total, wire.Count(int(impact.Jobs), "job")), t}
}

// ruleSection lists the needs that the owners' policies have raised.
func ruleSection(impact wire.Impact) section {
	t := render.Table{{"Resource", "Team", "Rule", "Effect"}}
	for _, need := range impact.Needs {
		if need.Rule != wire.PromotionRule {
			t.Row(need.Ref().Short(), need.Team, need.Rule, need.Effect)
		}
	}
	return section{"Held by a policy", t}
}

// shareSection has one row for the data centres in which a queue fares alike.
func shareSection(shares []wire.ShareChange) section {
	t, rows := render.Table{{"Queue", "Team", "Before", "After", "Data centres"}}, map[[4]string]int{}
	percent := func(share *float64) string {
		if share == nil {
			return "none"
		}
		return strconv.FormatFloat(*share, 'g', 4, 64) + "%"
	}
	for _, s := range shares {
		key, idc := [4]string{s.Queue, s.Team, percent(s.Before), percent(s.After)}, s.IDC
		if s.Declared {
			idc += " (declared queues only)"
		}
		if i, seen := rows[key]; seen {
			t[i][len(key)] += ", " + idc
		} else {
			rows[key] = len(t)
			t.Row(append(key[:], idc)...)
		}
	}
	return section{"Guaranteed share of the cluster", t}
}

func changeSection(changes []Change) section {
	t := render.Table{{"Action", "Resource", "Attribute", "Before", "After"}}
	for _, c := range changes {
		verb := map[wire.Action]string{wire.Created: "add", wire.Updated: "change", wire.Deleted: "destroy"}[c.Action]
		if c.Action == wire.Updated && len(c.Edits) == 0 {
			verb = "write again"
		} else if c.Imported {
			verb = "import"
		}
		if len(c.Edits) == 0 {
			t.Row(verb, c.Address, "", "", "")
		}
		for _, edit := range c.Edits {
			t.Row(verb, c.Address, edit.Attribute, edit.From, edit.To)
		}
	}
	return section{"Changes", t}
}
