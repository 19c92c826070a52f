package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

func (c *call) actor() change.Actor {
	return change.Actor{Subject: c.token.Subject, Role: c.token.Role}
}

// present is a request as the caller sees it now.
func (a *API) present(c *call, stored *wire.Approval) *wire.Approval {
	approval, scheme := stored.At(time.Now()), "http://"
	if c.TLS != nil {
		scheme = "https://"
	}
	approval.URL = strings.TrimRight(cmp.Or(a.URL, scheme+c.Host), "/") + "/v1/approvals/" + approval.ID
	return &approval
}

func (a *API) approvals(c *call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	in, team := c.query("state"), c.query("team")
	if in != "" && !slices.Contains(wire.ApprovalStates, in) {
		return problem(http.StatusUnprocessableEntity, fmt.Sprintf("%.100q is not a state of a request. %s", in, schemas.Suggest(in, wire.ApprovalStates)))
	}
	// The place in the list is a time and an id, so it outlasts the request that had it.
	place := func(s *wire.Approval) string { return fmt.Sprintf("%015d.%s", s.RequestedAt.UnixMilli(), s.ID) }
	all, after := c.s.Approvals(), c.query("after")
	slices.SortFunc(all, func(x, y *wire.Approval) int {
		return cmp.Or(y.RequestedAt.Compare(x.RequestedAt), cmp.Compare(y.ID, x.ID))
	})
	var page wire.Page[wire.Approval]
	var last *wire.Approval
	for _, stored := range all {
		approval := a.present(c, stored)
		if after != "" && place(stored) >= after || in != "" && string(approval.State) != in || team != "" && !approval.Concerns(team) {
			continue
		}
		if len(page.Items) == limit {
			page.Next = place(last)
			break
		}
		page.Items, last = append(page.Items, *approval), stored
	}
	return c.reply(&page)
}

func (a *API) approval(c *call) error {
	stored := c.s.Approval(chi.URLParam(c.Request, "id"))
	if stored == nil {
		return approvalProblem(change.ErrNoApproval)
	}
	return c.reply(a.present(c, stored))
}

func answering(answer wire.ApprovalState) func(*API, *call) error {
	return func(a *API, c *call) error {
		var decision wire.Decision
		if err := c.read(&decision, maxResourceBytes); err != nil {
			return err
		}
		id := chi.URLParam(c.Request, "id")
		var stored *wire.Approval
		if err := a.commit(c, func(d *state.Draft) (err error) {
			stored, err = change.Answer(d, c.actor(), id, answer, decision.Reason)
			return approvalProblem(err)
		}); err != nil {
			return err
		}
		return c.reply(a.present(c, stored))
	}
}

func approvalProblem(err error) error {
	for cause, status := range map[error]int{
		change.ErrNoApproval: http.StatusNotFound, change.ErrNotEligible: http.StatusForbidden, change.ErrAnswered: http.StatusUnprocessableEntity,
		change.ErrBadReason: http.StatusUnprocessableEntity, change.ErrTooMany: http.StatusRequestEntityTooLarge,
	} {
		if errors.Is(err, cause) {
			text := err.Error()
			return problem(status, strings.ToUpper(text[:1])+text[1:])
		}
	}
	return err
}

// ask opens the request for an impact, or finds the one that waits.
func (a *API) ask(c *call, reason string, impact wire.Impact) (*wire.Approval, error) {
	var stored *wire.Approval
	if err := a.commit(c, func(d *state.Draft) (err error) {
		stored, err = change.Ask(d, c.token.Subject, reason, impact)
		return approvalProblem(err)
	}); err != nil {
		return nil, err
	}
	return a.present(c, stored), nil
}

// hold is the refusal of a change that lacks only an approval.
func (a *API) hold(c *call, body wire.Change, result wire.Result) error {
	s, _ := a.Store.Current()
	now, detail := time.Now(), "The change needs an approval, and nothing was changed"
	if rejected := change.Covering(s, now, c.token.Subject, wire.Rejected, result.Impact); rejected != nil {
		detail += fmt.Sprintf(". %s rejected the earlier request %s: %q", rejected.DecidedBy, rejected.ID, rejected.DecisionReason)
	}
	var request *wire.Approval
	if waiting := change.Covering(s, now, c.token.Subject, wire.Awaiting, result.Impact); waiting != nil {
		request = a.present(c, waiting)
	} else if !body.DryRun && !body.NoRequest {
		var err error
		if request, err = a.ask(c, body.Reason, a.widen(c, s, body, result.Impact)); err != nil {
			return err
		}
	}
	if request == nil {
		return problem(http.StatusConflict, detail, result.Verdicts...)
	}
	held := problem(http.StatusConflict, fmt.Sprintf("%s. Request %s waits for an approver, at %s", detail, request.ID, request.URL), result.Verdicts...)
	held.ApprovalID, held.ApprovalURL = request.ID, request.URL
	return held
}
