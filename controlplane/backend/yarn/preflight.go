package yarn

import (
	"context"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/rm"
	"lakeform.local/lakeform/schemas"
)

// Preflight implements backend.Backend.
func (b *Backend) Preflight(ctx context.Context, check *backend.Check) error {
	group, ok := check.New.Spec.(*schemas.ResourceGroup)
	if !ok || !group.ExistsIn(check.Draft, b.config.IDC) {
		return nil
	}
	began := time.Now()
	c, q, err := b.renderOne(ctx, check, backend.Lately())
	if err == nil && len(q.faults.Verdicts) > 0 {
		c, q, err = b.renderOne(ctx, check, began)
	}
	if err != nil {
		return err
	}
	// The reconciler may have made the queue since the draft began.
	justMade := check.Old != nil && q.Tenure() == backend.Foreign && q.Record == nil && check.Draft.Backend(b.Name()).Revision < check.Old.Revision
	if !justMade {
		for _, fault := range q.faults.Verdicts {
			check.Add(fault, schemas.Value{})
		}
	}
	if group.IsKPI(check.Draft) && (check.Old == nil || check.Old.Spec.(*schemas.ResourceGroup).Tier != group.Tier) && q.Exists {
		check.Warn("", schemas.Value{}, "joins the KPI tier, so "+q.Key+" in "+b.config.IDC+" will admit only the teams whose approved jobs run there", "")
	}
	parent := schemas.SpecOf[*schemas.ResourceGroup](check.Draft, schemas.ResourceGroupKind, group.Parent)
	if parent != nil && parent.Shared && c.isLeaf(parentOf(q.Key)) && len(check.Facts) == 0 && c.field(parentOf(q.Key), keyState) != stopped {
		used, err := b.hasApps(ctx, parentOf(q.Key), "")
		if err != nil {
			return err
		}
		if used {
			check.Facts = append(check.Facts, schemas.Field{Name: "splits_used_queue", Value: schemas.Flag(true)})
			check.Warn("parent", schemas.Str(group.Parent), "is a queue that has had applications in "+b.config.IDC+
				". It will be stopped until they finish, and as a parent it will take no more", "Point them at a group below it")
		}
	}
	return b.probeSettings(ctx, check, c, q)
}

func (b *Backend) renderOne(ctx context.Context, check *backend.Check, since time.Time) (*cluster, *queue, error) {
	c, err := b.checked.Get(ctx, since, b.observe)
	if err != nil {
		return nil, nil, err
	}
	path := check.New.Spec.(*schemas.ResourceGroup).OutsideName()
	render := func(focus string) map[string]*queue {
		r, queues := c.foresee(check.Draft, b.Name(), b.config.IDC), map[string]*queue{}
		r.focus = focus
		for _, q := range r.render() {
			queues[q.Key] = q
		}
		return queues
	}
	var q *queue
	if check.Memo == nil {
		q = render(path)[path]
	} else { // or many siblings would each render all the others
		q = schemas.Once(check.Memo, c, func() map[string]*queue { return render("") })[path]
	}
	if q == nil {
		return nil, nil, backend.ErrStale // its parent is not declared
	}
	return c, q, nil
}

// foresee makes a renderer of the queues as they will be once all have drained.
func (c *cluster) foresee(s *state.Snapshot, backendName, idc string) *renderer {
	return &renderer{s: s, c: c, backend: backendName, idc: idc, drained: func(string) bool { return true }, used: func(string) bool { return false }}
}

// probeSettings has YARN validate changed yarn_settings, whose bounds depend
// on the cluster. A new queue's are tried on a stand-in under root.
func (b *Backend) probeSettings(ctx context.Context, check *backend.Check, c *cluster, q *queue) error {
	const attribute = "yarn_settings"
	typed := check.Attributes.Get(attribute)
	if b.Observing() || len(typed.Fields) == 0 || check.Old != nil && check.Old.Attributes.Get(attribute).Equal(typed) {
		return nil
	}
	// A validation takes seconds on a large tree, so none is spent on what YARN has already.
	keys := map[string]string{}
	for _, field := range typed.Fields {
		if !q.Exists || c.get(q.Key, field.Name) != field.Value.Text {
			keys[field.Name] = field.Value.Text
		}
	}
	if len(keys) == 0 {
		return nil
	}
	m, path := rm.Mutation{Update: []rm.QueueChange{{Path: q.Key, Keys: keys}}}, q.Key
	if !q.Exists {
		keys[keyCapacity], path = share{form: parseShare(c.get(c.children[root][0], keyCapacity)).form}.String(), root+".lakeform-dry-run"
		m = rm.Mutation{Add: []rm.QueueChange{{Path: path, Keys: keys}}}
	}
	type answer struct {
		refusal string
		err     error
	}
	said := schemas.Once(check.Memo, [3]string{b.Name(), path, typed.String()}, func() (a answer) {
		a.refusal, a.err = b.validate(ctx, m)
		return a
	})
	if said.refusal != "" {
		check.Invalid(attribute, typed, "is rejected by YARN in "+b.config.IDC+": "+said.refusal, "Change the setting that it names")
	}
	return said.err
}
