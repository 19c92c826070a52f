package api

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// scanTimeout outlasts a change of leader, and a call to a cluster that hangs.
const scanTimeout = 90 * time.Second

// scan has the leaders read their clusters anew, so that a report and the next
// plan agree. It leaves the outcome in c.s, and says by backend why one is missing.
func (a *API) scan(c *call, filter wire.DriftFilter) (unread map[string]string, err error) {
	asked := map[string]int64{}
	if err := a.commit(c, func(d *state.Draft) error {
		for _, b := range a.Backends {
			if backend.Covers(b, filter) {
				asked[b.Name()] = d.AskScan(b.Name())
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	c.s, _ = a.Store.Current()
	err = a.awaitFor(c, scanTimeout, func() bool {
		maps.DeleteFunc(asked, func(name string, number int64) bool { return c.s.Backend(name).Scanned >= number })
		return len(asked) == 0
	})
	unread = map[string]string{}
	for name := range asked {
		unread[name] = fmt.Sprintf("its scan has not ended within %s", scanTimeout)
	}
	return unread, err
}

// checkFilter refuses a misspelt name, under which all would look clean.
func (a *API) checkFilter(c *call, f wire.DriftFilter) error {
	var found schemas.Findings
	if f.Team != "" && c.s.Get(schemas.TeamKind.Ref(f.Team)) == nil {
		found.Invalid("team", schemas.Str(f.Team), "is not a team", "Check the spelling")
	}
	if f.Kind != "" && schemas.Lookup(f.Kind) == nil {
		found.UnknownKind(f.Kind)
	}
	if f.IDC != "" && a.Decider.Site.IDC(f.IDC) == nil {
		found.Invalid("idc", schemas.Str(f.IDC), "is not a data centre of this server", schemas.Suggest(f.IDC, a.Decider.Site.Names()))
	}
	if len(found.Verdicts) > 0 {
		return problem(http.StatusUnprocessableEntity, strings.TrimSuffix(found.Verdicts[0].Detail(), "."))
	}
	return nil
}

func (a *API) drift(c *call) error {
	filter := wire.DriftFilter{Team: c.query("team"), Kind: c.query("kind"), IDC: c.query("idc")}
	if err := a.checkFilter(c, filter); err != nil {
		return err
	}
	began := time.Now()
	unread, err := a.scan(c, filter)
	if err != nil {
		return err
	}
	strays, unlisted := a.Backends.Strays(c.Context(), c.s, filter)
	maps.Copy(unread, unlisted)
	report := a.Backends.Report(c.s, filter, unread)
	report.ScannedAt, report.Unmanaged = began.UTC().Truncate(time.Second), strays
	if len(c.s.Installation.Strange) > 0 {
		report.Unknown = append(report.Unknown, wire.Unknown{Backend: "database", Reason: c.s.Installation.Mismatch()})
	}
	if len(a.Backends) == 0 {
		report.Unknown = append(report.Unknown, wire.Unknown{Backend: "hadoop", Reason: "the server's config has no cluster"})
	}
	report.Conclude()
	return c.reply(&report)
}
