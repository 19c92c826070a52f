package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

func (a *API) tokens(c *call) error {
	var page wire.Page[wire.Token]
	for _, token := range c.s.Tokens() {
		page.Items = append(page.Items, token.Token)
	}
	slices.SortFunc(page.Items, func(a, b wire.Token) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return c.reply(&page)
}

func (a *API) createToken(c *call) error {
	var request wire.TokenRequest
	if err := c.read(&request, maxResourceBytes); err != nil {
		return err
	}
	var token wire.Token
	if err := a.commit(c, func(d *state.Draft) (err error) {
		token, err = CreateToken(d, c.token.Subject, request)
		return err
	}); err != nil {
		return err
	}
	c.w.Header().Set("Cache-Control", "no-store")
	return c.reply(&token)
}

// CreateToken adds a token to a draft, or returns the problem with the request.
func CreateToken(d *state.Draft, by string, request wire.TokenRequest) (wire.Token, error) {
	token, verdicts := change.CreateToken(d, by, request)
	return token, refusal(verdicts)
}

func (a *API) revokeToken(c *call) error {
	id := chi.URLParam(c.Request, "id")
	if err := a.commit(c, func(d *state.Draft) error {
		if !change.RevokeToken(d, c.token.Subject, id) {
			// The id is not echoed: it may be a secret pasted by mistake.
			return problem(http.StatusNotFound, "No token has that id. `lakeform token list` shows the ids")
		}
		return nil
	}); err != nil {
		return err
	}
	return c.done()
}

func (a *API) doctor(c *call) error {
	if _, err := a.latest(c); err != nil {
		return err
	}
	checks, err := a.Doctor(c.Context(), c.token.Subject, c.Method == http.MethodPost)
	if err != nil {
		return err
	}
	return c.reply(&wire.Page[wire.Check]{Items: checks})
}

// Doctor tests the database and each cluster. With fix it makes the repairs,
// and logs them in a subject's name.
func (a *API) Doctor(ctx context.Context, subject string, fix bool) ([]wire.Check, error) {
	s, _ := a.Store.Current()
	durable, err := a.Store.Durable(ctx)
	if err != nil {
		return nil, err
	}
	checks := []wire.Check{{System: "database", Name: "commits", Health: wire.OK, Message: fmt.Sprintf("durable; %d resources", s.Len())}}
	if !durable {
		checks[0].Health, checks[0].Message, checks[0].Fix = wire.Warning, "a crash can lose changes that were applied", "Set fsync and synchronous_commit to on"
	}
	checks = append(append(checks, a.Guard.Doctor(ctx)...), checkPolicies(a.Decider.Policies))
	fix = fix && !slices.ContainsFunc(checks, func(c wire.Check) bool { return c.System == "database" && c.Health == wire.Broken })
	if len(a.Backends) == 0 {
		checks = append(checks, wire.Check{System: "hadoop", Name: "config", Health: wire.Warning,
			Message: "no cluster is configured, so changes are checked and stored only", Fix: "Add a hadoop block with conf_dir to the server's config"})
	}
	for _, b := range a.Backends {
		if b.Observing() {
			checks = append(checks, wire.Check{System: b.Name(), Name: "mode", Health: wire.OK, Message: `observe: nothing is written until mode = "manage"`})
		}
	}
	for _, p := range s.Pauses() {
		checks = append(checks, wire.Check{System: "lakeform", Name: "pause", Health: wire.OK, Message: p.String()})
	}
	checks = append(checks, a.Backends.Doctor(ctx, s, fix)...)
	return checks, a.Store.Commit(context.WithoutCancel(ctx), func(d *state.Draft) error {
		for _, check := range checks {
			if check.Repaired {
				d.Log(subject, wire.Repair, schemas.Ref{Kind: "cluster", ID: check.System}, settings(check.Repair))
			}
		}
		return nil
	})
}

// checkPolicies says whether the files in policy_dirs are the ones that run.
func checkPolicies(engine *policies.Engine) wire.Check {
	status := engine.Status()
	check := wire.Check{System: "policies", Name: "rules", Health: wire.Broken, Fix: "Mend the file; the server reads it again within a second"}
	switch {
	case status.Problem != nil && status.Running:
		check.Message = "the files in policy_dirs do not load, so the earlier ones still run: " + status.Problem.Error()
	case status.Problem != nil:
		check.Message = "the files in policy_dirs do not load, so every change is denied: " + status.Problem.Error()
	case len(status.Dirs) > 0 && len(status.Rules) == 0:
		check.Health, check.Message = wire.Warning, "the files in policy_dirs have no deny, warn or needs_approval rule"
		check.Fix = "Add one, or remove policy_dirs from the server's config"
	default:
		check.Health, check.Message, check.Fix = wire.OK, strings.Join(append([]string{"built in"}, status.Rules...), ", "), ""
	}
	check.Message = strings.ToValidUTF8(check.Message, "?")
	return check
}

func settings(repair []wire.Setting) schemas.Value {
	fields := make([]schemas.Field, len(repair))
	for i, s := range repair {
		fields[i] = schemas.Field{Name: s.Key, Value: schemas.Obj().With("from", schemas.Str(s.From)).With("to", schemas.Str(s.To))}
	}
	return schemas.Obj(fields...)
}
