package yarn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sort"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// rejection is YARN's refusal of one queue's change. It stands until the
// queue is applied again or it is a minute old.
type rejection struct {
	reason   string
	revision int64
	at       time.Time
}

// maxSearches bounds the rejected queues that one pass looks for.
const maxSearches = 4

// pass is one Plan: an observation, and what has been asked about applications.
type pass struct {
	*Backend
	s *state.Snapshot
	c *cluster

	drained, used func(path string) bool
	live          *rm.Scheduler
	err           error // of the first question that YARN did not answer
}

func (b *Backend) newPass(ctx context.Context, s *state.Snapshot, c *cluster) *pass {
	p := &pass{Backend: b, s: s, c: c}
	p.drained = p.asking(func(path string) (bool, error) { return p.isDrained(ctx, path) })
	p.used = p.asking(func(path string) (bool, error) { return b.hasApps(ctx, path, "") })
	return p
}

// asking lets the renderer put a question to YARN once for each queue.
func (p *pass) asking(ask func(path string) (bool, error)) func(string) bool {
	answers := map[string]bool{}
	return func(path string) bool {
		if _, asked := answers[path]; !asked && p.err == nil {
			answers[path], p.err = ask(path)
		}
		return answers[path]
	}
}

// isDrained asks the cheap question first, since a drain can take hours.
func (p *pass) isDrained(ctx context.Context, path string) (bool, error) {
	if p.c.field(path, keyState) != stopped {
		return false, nil
	}
	if busy, err := p.hasApps(ctx, path, rm.Unfinished); busy || err != nil {
		return false, err
	}
	if p.live == nil {
		live, err := p.client.Scheduler(ctx)
		if err != nil {
			return false, err
		}
		p.live = &live
	}
	// With no applications left, a stop that waited for some may still say DRAINING.
	q, known := p.live.Queues[path]
	return known && q.State != running && q.Applications == 0, nil
}

func (p *pass) renderer(aside map[string]wire.Status) *renderer {
	return &renderer{s: p.s, c: p.c, backend: p.Name(), idc: p.config.IDC, drained: p.drained, used: p.used, aside: aside}
}

// Plan implements backend.Backend. The whole configuration is one read, so
// every pass covers all of it.
func (b *Backend) Plan(ctx context.Context, s *state.Snapshot, _ int64) (*backend.Plan, error) {
	c, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return nil, err
	}
	steps, err := b.newPass(ctx, s, c).acceptable(ctx)
	if err != nil {
		return nil, b.explain(err)
	}
	for record := range s.Objects(b.Name(), "") {
		if s.Get(record.Owner) == nil { // purged while this cluster was not configured
			steps = append(steps, backend.Diff(backend.Item{Key: record.Key, Record: record, End: backend.Forget}))
		}
	}
	return &backend.Plan{Steps: steps, Apply: func(ctx context.Context) error { return b.apply(ctx, c, c.mutation(steps)) }}, nil
}

// apply sends a validated mutation. YARN has no compare-and-set, so a look at
// the version narrows the time in which someone else's change can slip in.
func (b *Backend) apply(ctx context.Context, c *cluster, m rm.Mutation) error {
	if version, err := b.client.ConfVersion(ctx); err != nil || version != c.version {
		return backend.ErrStale
	}
	if err := b.client.Apply(ctx, m); err != nil {
		return fmt.Errorf("the ResourceManager did not take a change that it had validated: %w", err)
	}
	return nil
}

// acceptable returns steps that YARN accepts as a whole. It sets aside each
// queue that YARN rejects, so that the rest go on.
func (p *pass) acceptable(ctx context.Context) ([]*backend.Step, error) {
	aside := map[string]wire.Status{}
	for path, r := range p.rejections {
		if owner := p.s.Get(schemas.ResourceGroupKind.Ref(idOf(path))); owner != nil && owner.Revision == r.revision && time.Since(r.at) < time.Minute {
			aside[path] = backend.Failed(r.reason)
		} else {
			delete(p.rejections, path)
		}
	}
	for searches := 0; ; searches++ {
		t := p.try(ctx, aside)
		switch {
		case t.err != nil || t.refusal == "":
			return t.steps, t.err
		case len(t.suspects) == 0:
			return nil, &rm.Error{Status: http.StatusBadRequest, Message: t.refusal}
		case searches >= maxSearches:
			aside = with(aside, t.suspects)
			continue
		}
		// The culprit is the first suspect with which the mutation fails.
		refusal := t.refusal
		var err error
		culprit := t.suspects[sort.Search(len(t.suspects)-1, func(i int) bool {
			part := p.try(ctx, with(aside, t.suspects[i+1:]))
			if err = errors.Join(err, part.err); part.refusal != "" {
				refusal = part.refusal
			}
			return part.refusal != ""
		})]
		if err != nil {
			return nil, err
		}
		p.rejections[culprit.Key] = rejection{"YARN rejects it: " + refusal, culprit.Owner.Revision, time.Now()}
		aside[culprit.Key] = backend.Failed(p.rejections[culprit.Key].reason)
	}
}

func with(aside map[string]wire.Status, more []*backend.Step) map[string]wire.Status {
	aside = maps.Clone(aside)
	for _, step := range more {
		aside[step.Key] = backend.Waiting("waits while the queues that YARN rejects are found")
	}
	return aside
}

type trial struct {
	steps []*backend.Step
	// refusal is YARN's reason, and suspects the steps that may have caused it.
	refusal  string
	suspects []*backend.Step
	err      error
}

// try renders and validates. Before it stops a queue, it also validates what
// is to follow the drain, so that no queue is stopped in vain.
func (p *pass) try(ctx context.Context, aside map[string]wire.Status) (t trial) {
	_, t.steps = p.renderer(aside).steps()
	if t.err = p.err; t.err != nil || p.Observing() {
		return t
	}
	tried := t.steps
	stops := func(step *backend.Step) bool { return step.Set[keyState] == stopped }
	if slices.ContainsFunc(t.steps, stops) {
		ahead := p.renderer(aside)
		ahead.drained = func(string) bool { return true }
		queues, steps := ahead.steps()
		m := p.c.mutation(steps)
		for _, q := range queues {
			if q.Exists && (!q.present || q.parent && p.c.isLeaf(q.Key)) {
				m.Update = append(m.Update, rm.QueueChange{Path: q.Key, Keys: map[string]string{keyState: stopped}})
			}
		}
		if t.refusal, t.err = p.validate(ctx, m); t.refusal != "" {
			tried = steps
		}
	}
	if t.refusal == "" && t.err == nil {
		t.refusal, t.err = p.validate(ctx, p.c.mutation(t.steps))
	}
	for _, step := range tried {
		// A share that only makes room for a sibling's follows that sibling.
		if step.Writes() && (step.Fresh() || len(step.Set) != 1 || step.Set[keyCapacity] == "") {
			t.suspects = append(t.suspects, step)
		}
	}
	return t
}

// validate returns YARN's reason if it would refuse the mutation.
func (b *Backend) validate(ctx context.Context, m rm.Mutation) (refusal string, err error) {
	if m.Empty() {
		return "", nil
	}
	err = b.client.Validate(ctx, m)
	if reply, refused := rm.Replied(err, http.StatusBadRequest); refused {
		return reply.Message, nil
	}
	return "", err
}
